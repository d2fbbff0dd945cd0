//! Has PostgreSQL plan a statement, as things are or with hypothetical indexes.
//!
//! Invariant: a hypothetical index or a prepared statement outlives a rollback, so each is made and
//! removed within one batch, and a batch that does not finish costs its connection.

use pgwright_runtime::database::ScopedDatabase;
use pgwright_runtime::engine::Call;
use pgwright_runtime::gate::Gated;
use pgwright_runtime::result::Table;
use pgwright_runtime::sql::{Bind, Builder, Ident, Statement};
use pgwright_runtime::{Error, Result};

use super::candidates::Candidate;
use super::plan::Node;
use crate::diagnosis::generic_plan;

const EXPLAIN: &str = "EXPLAIN (VERBOSE, FORMAT JSON) ";
/// An index is worth its upkeep if the statement costs at least this much more without it.
const WORTHWHILE: f64 = 1.2;

pub(super) struct Planner {
    database: ScopedDatabase,
    /// The statements that give the plan: `EXPLAIN` alone, or between a `PREPARE` and its removal.
    statements: Vec<Statement>,
}

impl Planner {
    /// A statement with parameters gets the plan that holds for any values.
    pub async fn new(call: &Call, gated: Gated) -> Result<Self> {
        if gated.parameters() == 0 {
            let statements = vec![gated.into_statement().prefixed(EXPLAIN).own()];
            return Ok(Self { database: call.database()?.clone(), statements });
        }
        let (plan, database) = generic_plan::steps(call, gated, EXPLAIN).await?;
        // The nulls that stand in for the values would prune every partition.
        let database = database.with_setting("enable_partition_pruning", "off");
        let statements = vec![plan.prepare, plan.explain.into_statement().own(), plan.deallocate];
        Ok(Self { database, statements })
    }

    /// The plan as things are.
    pub async fn plan(&self) -> Result<Node> {
        match self.statements.as_slice() {
            [only] => plan_in(&[self.database.fetch(only.clone()).await?]),
            _ => plan_in(&self.run(self.statements.clone()).await?),
        }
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
        let (mut cost, mut used) = self.cost_with(hypopg, candidates).await?;
        let acceptable = cost * WORTHWHILE;
        if cost_before <= acceptable {
            return Ok((Vec::new(), cost_before));
        }
        let mut kept = candidates.to_vec();
        let mut widest_first = kept.clone();
        widest_first.sort_by_key(|candidate| std::cmp::Reverse(candidate.width()));
        for candidate in widest_first {
            let is_other = |other: &&Candidate| !std::ptr::eq(*other, candidate);
            let others: Vec<_> = kept.iter().copied().filter(is_other).collect();
            if !used.iter().all(is_other) {
                let trial = self.cost_with(hypopg, &others).await?;
                if trial.0 > acceptable {
                    continue;
                }
                (cost, used) = trial;
            }
            kept = others;
        }
        Ok((used, cost))
    }

    /// The cost with these indexes, and those of them that the plan uses.
    async fn cost_with<'i>(
        &self,
        hypopg: &Ident,
        indexes: &[&'i Candidate],
    ) -> Result<(f64, Vec<&'i Candidate>)> {
        let (mut create, mut reset) = (Builder::default(), Builder::default());
        create
            .text("SELECT made.indexname FROM pg_catalog.unnest(")
            .bind(Bind::array(indexes.iter().map(|index| index.create_sql())))
            .text("::text[]) WITH ORDINALITY wanted (sql, place), ")
            .ident(hypopg)
            .text(".hypopg_create_index(wanted.sql) made ORDER BY wanted.place");
        reset.text("SELECT ").ident(hypopg).text(".hypopg_reset()");
        let batch = [&[create.finish().own()], self.statements.as_slice(), &[reset.finish().own()]]
            .concat();

        let tables = self.run(batch).await?;
        let plan = plan_in(&tables)?;
        let in_plan: Vec<_> = plan.all().iter().filter_map(|node| node.index.as_deref()).collect();
        let names = tables.iter().take(1).flat_map(Table::rows).filter_map(|row| row.text(0));
        let used = indexes.iter().zip(names).filter(|(_, name)| in_plan.contains(name));
        Ok((plan.cost, used.map(|(index, _)| *index).collect()))
    }

    async fn run(&self, batch: Vec<Statement>) -> Result<Vec<Table>> {
        self.database.begin_read().await?.finish_or_disconnect(batch).await
    }
}

fn plan_in(tables: &[Table]) -> Result<Node> {
    let table = tables.iter().find(|table| table.tag == "EXPLAIN");
    let table = table.ok_or_else(|| Error::internal("the batch gave no plan"))?;
    Node::read(table.one()?.text(0).unwrap_or_default())
}
