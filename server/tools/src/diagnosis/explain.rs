//! `explain_query`: the plan of a caller's statement. A write is planned, and never run.

use pgwright_generated::explain_query;
use pgwright_runtime::config::Permission;
use pgwright_runtime::engine::Call;
use pgwright_runtime::gate::{self, Command, Gated};
use pgwright_runtime::result::Output;
use pgwright_runtime::sql::Bind;
use pgwright_runtime::{Code, Error, Reason, Result};

use super::plan_notes;
use crate::Hooks;

/// The first `server_version_num` whose `EXPLAIN` has `GENERIC_PLAN`.
const GENERIC_PLAN_SINCE: u32 = 160_000;

impl explain_query::Hook for Hooks {
    async fn call(&self, call: &Call, args: explain_query::Args) -> Result<Output> {
        let (sql, analyze) = match (args.sql, args.query) {
            (Some(sql), None) => (sql, args.analyze.unwrap_or(false)),
            (None, Some(query)) => (query, args.analyze.unwrap_or(true)),
            _ => return Err(Error::invalid("give exactly one of `sql` and `query`")),
        };
        let params = args.params.unwrap_or_default();
        let permission = if analyze { Permission::Read } else { Permission::Write };
        let gated = call
            .gate_unbound(gate::without_explain(&sql), !params.is_empty(), permission)
            .map_err(|mut error| {
                if analyze && error.code == Code::SqlRejectedByPolicy(Reason::DisallowedStatement) {
                    error.code = Code::SqlRejectedByPolicy(Reason::DmlInExplainAnalyze);
                    error.hint = Some(
                        "A write is only planned: pass it as `sql`, without `analyze`.".to_owned(),
                    );
                }
                error
            })?;
        check_plannable(&gated)?;
        let limits = call.limits();
        let lacks_values = params.is_empty() && gated.parameters() > 0;
        let writes = gated.command() != Command::Select;
        let output = if lacks_values
            && !analyze
            && call.database()?.profile().await?.version >= GENERIC_PLAN_SINCE
        {
            call.generic_plan(gated, limits.bytes_only(), 0)
                .await
                .map(|output| output.with_fact("generic", true))
        } else {
            let explain =
                if analyze { "EXPLAIN (ANALYZE, BUFFERS, VERBOSE) " } else { "EXPLAIN (VERBOSE) " };
            let gated = gated.bind(params.iter().map(Bind::from_json).collect())?;
            call.show(gated.into_statement().prefixed(explain).within(limits.bytes_only())).await
        };
        let output = output.map_err(|error| match writes && error.has_sqlstate("42501") {
            true => error.with_hint("To plan a write takes the right to run it. Explain a SELECT with the same FROM and WHERE."),
            false => error,
        })?;
        let mut output = output.with_fact("analyzed", analyze);
        output.groups.iter_mut().for_each(|group| group.code = true);
        plan_notes::append(&mut output, limits);
        Ok(output)
    }
}

/// Refuses a `SHOW`, or an `EXPLAIN` of an `EXPLAIN`.
pub(super) fn check_plannable(gated: &Gated) -> Result<()> {
    if matches!(gated.command(), Command::Select | Command::Write(_)) {
        return Ok(());
    }
    Err(Error::refused(Reason::DisallowedStatement, "this kind of statement has no plan")
        .with_hint("Send the statement that is slow."))
}
