//! Plans statements and proposes indexes for them, in two round trips however many they are.

use pgwright_runtime::Result;
use pgwright_runtime::engine::Call;
use pgwright_runtime::gate::Gated;
use pgwright_runtime::sql::{Ident, Statement};

use super::candidates::{self, Candidate};
use super::catalog;
use super::plan::Node;
use super::planner::{MAX_CANDIDATES, Planner};
use super::workload;

/// Reading a table of fewer rows whole is about as quick as using an index.
const MIN_ROWS: f64 = 1_000.0;

const HYPOPG: &str = "SELECT n.nspname FROM pg_catalog.pg_extension e
    JOIN pg_catalog.pg_namespace n ON n.oid = e.extnamespace WHERE e.extname = 'hypopg'";

/// What the plan of one statement suggests.
pub(super) struct Study {
    pub planner: Planner,
    pub cost: f64,
    pub candidates: Vec<Candidate>,
    /// The tables that would have a candidate if they were larger.
    pub too_small: Vec<String>,
    /// Whether it reads any table that could have an index.
    pub reads_tables: bool,
}

/// An outcome for each statement, and the schema of HypoPG if it is installed.
pub(super) async fn study(
    call: &Call,
    gated: Vec<Result<Gated>>,
) -> Result<(Vec<Result<Study>>, Option<Ident>)> {
    let refusals: Vec<_> = gated.iter().map(|gated| gated.as_ref().err().cloned()).collect();
    let planners = gated.into_iter().flatten().map(|gated| Planner::new(call, gated));
    let planners = planners.collect::<Result<Vec<_>>>()?;
    let plans = Planner::plans(&planners).await?;

    let queries = plans.iter().flatten().map(catalog::query);
    let mut found = call.read(queries.chain([Statement::new(HYPOPG, [])]).collect()).await?;
    let hypopg = found.pop().and_then(|table| table.rows().next()?.get(0).ok());
    // A hypothetical index exists only in this session, where no worker's plan is made.
    let hypopg = hypopg.filter(|_| !plans.iter().flatten().any(Node::is_distributed));
    let profile = call.database()?.profile().await?;
    let trigram = profile.extension("pg_trgm").map(|extension| &extension.schema);

    let mut found = found.into_iter();
    let mut studies = planners.into_iter().zip(plans).map(|(planner, plan)| {
        let plan = plan?;
        let tables = catalog::tables(call, &plan, &found.next().unwrap_or_default())?;
        let is_small =
            |candidate: &Candidate| candidate.table.rows.is_some_and(|rows| rows < MIN_ROWS);
        let (small, mut candidates): (Vec<_>, Vec<_>) =
            candidates::propose(&plan, &tables, trigram).into_iter().partition(is_small);
        candidates.truncate(MAX_CANDIDATES);
        let mut too_small: Vec<_> =
            small.iter().map(|candidate| candidate.table.name.clone()).collect();
        too_small.sort();
        too_small.dedup();
        Ok(Study {
            planner,
            cost: plan.cost,
            candidates,
            too_small,
            reads_tables: !tables.is_empty(),
        })
    });
    let outcomes =
        refusals.into_iter().filter_map(|refusal| refusal.map(Err).or_else(|| studies.next()));
    Ok((outcomes.collect(), hypopg))
}

/// Of these candidates, those that the plan's own estimates speak for. None serves as another does.
pub(super) fn likely<'c>(
    candidates: impl IntoIterator<Item = &'c Candidate>,
) -> Vec<&'c Candidate> {
    let mut widest_first: Vec<_> =
        candidates.into_iter().filter(|candidate| candidate.likely).collect();
    widest_first.sort_by_key(|candidate| std::cmp::Reverse(candidate.width()));
    let mut kept = Vec::<&Candidate>::new();
    for candidate in widest_first {
        kept.extend((!kept.iter().any(|earlier| earlier.covers(candidate))).then_some(candidate));
    }
    kept
}

/// For each recorded statement, the SQL and the reason of each index that its plan speaks for.
/// `None` where it cannot be planned.
pub(crate) async fn indexes_for(
    call: &Call,
    recorded: &[&str],
) -> Result<Vec<Option<Vec<(String, String)>>>> {
    let database = call.database()?;
    let profile = database.profile().await?;
    let gate = |sql: &&str| Ok(workload::gated(sql, &profile, &database.settings.policy)?.0);
    let (studies, _) = study(call, recorded.iter().map(gate).collect()).await?;
    let indexes = |study: Study| {
        likely(&study.candidates)
            .iter()
            .map(|index| (index.create_sql(), index.reason.clone()))
            .collect()
    };
    Ok(studies.into_iter().map(|study| study.ok().map(indexes)).collect())
}
