//! Runs the steps that give a plan for any values of a statement's parameters.

use super::parts::Call;
use crate::config::Limits;
use crate::gate::Gated;
use crate::result::Output;
use crate::{Error, Result};

impl Call {
    /// One page of the plan. Its options must hold `GENERIC_PLAN`, or the nulls prune every partition.
    pub async fn generic_plan(
        &self,
        gated: Gated,
        limits: Limits,
        offset: usize,
    ) -> Result<Output> {
        // A mistake that shows here costs no connection.
        self.fetch(gated.clone().into_statement().describe_only()).await?;
        let database =
            self.database()?.clone().with_setting("plan_cache_mode", "force_generic_plan");
        let plan = gated.generic_plan("EXPLAIN (VERBOSE, GENERIC_PLAN) ");
        let batch = vec![plan.prepare, plan.explain.page(limits, offset), plan.deallocate];
        let tables = database.begin_read().await?.finish_or_disconnect(batch).await?;
        tables
            .into_iter()
            .nth(1)
            .map(Output::from)
            .ok_or_else(|| Error::internal("there is no plan"))
    }
}
