//! Has PostgreSQL plan a statement, as things are or with hypothetical indexes.
//!
//! Invariant: a hypothetical index or a prepared statement outlives a rollback, so each is made and
//! removed within one batch, and a batch that could stop short of that costs its connection.

use std::collections::HashMap;

use pgwright_runtime::database::ScopedDatabase;
use pgwright_runtime::engine::Call;
use pgwright_runtime::gate::Gated;
use pgwright_runtime::result::Table;
use pgwright_runtime::sql::{Bind, Builder, Ident, Statement};
use pgwright_runtime::{Error, Result};

use super::candidates::Candidate;
use super::plan::Node;

const EXPLAIN: &str = "EXPLAIN (VERBOSE, FORMAT JSON) ";
/// An index is worth its upkeep if the statement costs at least this much more without it.
const WORTHWHILE: f64 = 1.2;

/// So many candidates have 31 choices.
const FEW: usize = 5;
pub(super) const MAX_CANDIDATES: usize = 24;

/// Some of a statement's candidates, as a bit for each.
type Choice = u32;

pub(super) struct Planner {
    database: ScopedDatabase,
    /// The statements that give the plan: `EXPLAIN` alone, or between a `PREPARE` and its removal.
    statements: Vec<Statement>,
}

impl Planner {
    /// A statement with parameters gets the plan that holds for any values.
    pub fn new(call: &Call, gated: Gated) -> Result<Self> {
        // Without workers, a plan's costs and rows are those of the whole statement.
        let database =
            call.database()?.clone().with_setting("max_parallel_workers_per_gather", "0");
        if gated.parameters() == 0 {
            let statements = vec![gated.into_statement().prefixed(EXPLAIN).own()];
            return Ok(Self { database, statements });
        }
        let plan = gated.generic_plan(EXPLAIN);
        let database = database.with_setting("plan_cache_mode", "force_generic_plan");
        // The nulls that stand in for the values would prune every partition.
        let database = database.with_setting("enable_partition_pruning", "off");
        let statements = vec![plan.prepare, plan.explain.into_statement().own(), plan.deallocate];
        Ok(Self { database, statements })
    }

    /// Each statement's plan as things are, in one round trip. What one prepares is removed even if
    /// its plan fails.
    pub async fn plans(planners: &[Self]) -> Result<Vec<Result<Node>>> {
        let Some(longest) = planners.iter().max_by_key(|planner| planner.statements.len()) else {
            return Ok(Vec::new());
        };
        let batch = planners.iter().flat_map(|planner| planner.statements.clone()).collect();
        let mut outcomes = longest.database.read_each_plain(batch).await?.into_iter();
        let plan = |planner: &Self| {
            let own: Vec<_> = outcomes.by_ref().take(planner.statements.len()).collect();
            plan_in(&own.into_iter().collect::<Result<Vec<_>>>()?)
        };
        Ok(planners.iter().map(plan).collect())
    }

    /// The fewest and narrowest candidates that give nearly all of the gain, and the cost with them.
    ///
    /// It starts from all and takes them away, since some help only together: the arms of an `OR`,
    /// or a filter and the join that follows it.
    pub async fn choose<'i>(
        &self,
        hypopg: &Ident,
        candidates: &[&'i Candidate],
        cost_before: f64,
    ) -> Result<(Vec<&'i Candidate>, f64)> {
        let all: Choice = (1 << candidates.len()) - 1;
        // Every choice among a few is tried at once, which spares the round trips.
        let first: Vec<_> = if candidates.len() <= FEW { (1..=all).collect() } else { vec![all] };
        let mut trials = self.trials(hypopg, candidates, &first).await?;
        trials.insert(0, (cost_before, 0));
        let (mut cost, mut used) = trials[&all];
        let acceptable = cost * WORTHWHILE;
        if cost_before <= acceptable {
            return Ok((Vec::new(), cost_before));
        }
        let mut kept = all;
        let mut widest_first: Vec<_> = candidates.iter().zip(0..).collect();
        widest_first.sort_by_key(|(candidate, _)| std::cmp::Reverse(candidate.width()));
        for (_, place) in widest_first {
            let others = kept & !(1 << place);
            if used >> place & 1 == 1 {
                if !trials.contains_key(&others) {
                    trials.extend(self.trials(hypopg, candidates, &[others]).await?);
                }
                if trials[&others].0 > acceptable {
                    continue;
                }
                (cost, used) = trials[&others];
            }
            kept = others;
        }
        Ok((chosen(candidates, used).map(|(candidate, _)| candidate).collect(), cost))
    }

    /// For each choice of indexes: the cost with them, and those of them that the plan uses.
    async fn trials(
        &self,
        hypopg: &Ident,
        candidates: &[&Candidate],
        choices: &[Choice],
    ) -> Result<HashMap<Choice, (f64, Choice)>> {
        let mut batch = Vec::new();
        for choice in choices {
            let (mut create, mut reset) = (Builder::default(), Builder::default());
            create
                .text("SELECT made.indexname FROM pg_catalog.unnest(")
                .bind(Bind::array(chosen(candidates, *choice).map(|(index, _)| index.create_sql())))
                .text("::text[]) WITH ORDINALITY wanted (sql, place), ")
                .ident(hypopg)
                .text(".hypopg_create_index(wanted.sql) made ORDER BY wanted.place");
            reset.text("SELECT ").ident(hypopg).text(".hypopg_reset()");
            batch.push(create.finish().own().unprepared());
            batch.extend(self.statements.iter().cloned());
            batch.push(reset.finish().own().unprepared());
        }
        let tables = self.database.begin_read().await?.finish_or_disconnect(batch).await?;
        let trial = |(choice, tables): (&Choice, &[Table])| {
            let plan = plan_in(tables)?;
            let in_plan: Vec<_> =
                plan.all().iter().filter_map(|node| node.index.as_deref()).collect();
            let names = tables.iter().take(1).flat_map(Table::rows).filter_map(|row| row.text(0));
            let used =
                chosen(candidates, *choice).zip(names).filter(|(_, name)| in_plan.contains(name));
            Ok((*choice, (plan.cost, used.map(|((_, place), _)| 1 << place).sum())))
        };
        choices.iter().zip(tables.chunks(self.statements.len() + 2)).map(trial).collect()
    }
}

/// The candidates of a choice, each with its place.
fn chosen<'i>(
    candidates: &[&'i Candidate],
    choice: Choice,
) -> impl Iterator<Item = (&'i Candidate, u32)> {
    candidates.iter().copied().zip(0..).filter(move |(_, place)| choice >> place & 1 == 1)
}

fn plan_in(tables: &[Table]) -> Result<Node> {
    let table = tables.iter().find(|table| table.tag == "EXPLAIN");
    let table = table.ok_or_else(|| Error::internal("the batch gave no plan"))?;
    Node::read(table.one()?.text(0).unwrap_or_default())
}
