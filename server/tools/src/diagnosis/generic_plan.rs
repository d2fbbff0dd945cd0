//! Runs the steps that give a plan for any values of a statement's parameters.

use pgwright_runtime::config::Limits;
use pgwright_runtime::database::ScopedDatabase;
use pgwright_runtime::engine::Call;
use pgwright_runtime::gate::{Gated, GenericPlan};
use pgwright_runtime::result::Output;
use pgwright_runtime::{Error, Result};

/// The steps for `gated`, with the settings that they need. See [`Gated::generic_plan`].
pub(super) async fn steps(
    call: &Call,
    gated: Gated,
    explain: &'static str,
) -> Result<(GenericPlan, ScopedDatabase)> {
    // A mistake that shows here costs no connection.
    call.fetch(gated.clone().into_statement().describe_only()).await?;
    let database = call.database()?.clone().with_setting("plan_cache_mode", "force_generic_plan");
    Ok((gated.generic_plan(explain), database))
}

/// One page of the plan. Its options must hold `GENERIC_PLAN`, or the nulls prune every partition.
pub(crate) async fn show(
    call: &Call,
    gated: Gated,
    limits: Limits,
    offset: usize,
) -> Result<Output> {
    let (plan, database) = steps(call, gated, "EXPLAIN (VERBOSE, GENERIC_PLAN) ").await?;
    let batch = vec![plan.prepare, plan.explain.page(limits, offset), plan.deallocate];
    let tables = database.begin_read().await?.finish_or_disconnect(batch).await?;
    tables.into_iter().nth(1).map(Output::from).ok_or_else(|| Error::internal("there is no plan"))
}
