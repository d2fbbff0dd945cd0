//! The tools that run a caller's own read.

use pgwright_generated::{execute_query, query, run_query, validate_sql};
use pgwright_runtime::config::{Limits, Permission};
use pgwright_runtime::engine::Call;
use pgwright_runtime::gate::{self, Command};
use pgwright_runtime::result::{ColumnType, Output, Table};
use pgwright_runtime::sql::Bind;
use pgwright_runtime::{Code, Error, Result};
use serde_json::Value;

use crate::Hooks;

impl run_query::Hook for Hooks {
    async fn call(&self, call: &Call, args: run_query::Args) -> Result<Output> {
        read(call, &args.sql, args.params, args.limit, args.offset).await
    }
}

impl query::Hook for Hooks {
    async fn call(&self, call: &Call, args: query::Args) -> Result<Output> {
        read(call, &args.sql, args.params, None, None).await
    }
}

impl execute_query::Hook for Hooks {
    async fn call(&self, call: &Call, args: execute_query::Args) -> Result<Output> {
        if args.readonly {
            return read(call, &args.query, args.params, None, None).await;
        }
        crate::changes::execute::one(call, &args.query, args.params, None, false).await
    }
}

impl validate_sql::Hook for Hooks {
    async fn call(&self, call: &Call, args: validate_sql::Args) -> Result<Output> {
        let fault = match validate(call, &args.sql).await {
            Ok(()) => None,
            Err(error)
                if matches!(
                    error.code,
                    Code::PostgresError | Code::SqlRejectedByPolicy(_) | Code::WritesDisabled
                ) =>
            {
                Some(error.to_string())
            }
            Err(error) => return Err(error),
        };
        let mut table = Table::new([("valid", ColumnType::BOOLEAN), ("error", ColumnType::TEXT)]);
        table.push([Some(if fault.is_none() { "t" } else { "f" }), fault.as_deref()]);
        Ok(Output { bare: Some(fault.unwrap_or_else(|| "true".to_owned())), ..table.into() })
    }
}

/// Plans the statement with null parameters. A plain `EXPLAIN` runs nothing, even of a write.
async fn validate(call: &Call, sql: &str) -> Result<()> {
    let gated = call.gate_unbound(gate::without_explain(sql), true, Permission::Write)?;
    let (command, nulls) = (gated.command(), vec![Bind::null(); gated.parameters()]);
    let statement = gated.bind(nulls)?.into_statement().within(call.limits());
    call.fetch(if command == Command::Show { statement } else { statement.prefixed("EXPLAIN ") })
        .await
        .map(drop)
}

async fn read(
    call: &Call,
    sql: &str,
    params: Option<Vec<Value>>,
    limit: Option<i64>,
    offset: Option<i64>,
) -> Result<Output> {
    let count = |number: i64| usize::try_from(number).map_err(Error::internal);
    let limits = call.limits();
    let rows = limit.map_or(Ok(limits.rows), count)?;
    if rows > limits.rows {
        return Err(Error::invalid(format!("`limit` must be from 1 to {}", limits.rows))
            .with_hint("Page through more rows with `offset`."));
    }
    let (limits, offset) = (Limits { rows, ..limits }, offset.map(count).transpose()?);
    let params = params.unwrap_or_default();
    let gated = call.gate_unbound(sql, !params.is_empty(), Permission::Read)?;
    if params.is_empty() && gated.wants_generic_plan() {
        return Box::pin(crate::diagnosis::generic_plan::show(
            call,
            gated,
            limits,
            offset.unwrap_or(0),
        ))
        .await;
    }
    let gated = gated.bind(params.iter().map(Bind::from_json).collect())?;
    let is_exportable = call.engine().settings.export.dir.is_some();
    Ok(Output { is_exportable, ..call.page(gated, limits, offset).await? })
}
