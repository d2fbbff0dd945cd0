//! Runs a caller's own writes.

use pgwright_generated::run_writes;
use pgwright_runtime::engine::{Call, MaxRows};
use pgwright_runtime::result::{Group, Output, Table};
use pgwright_runtime::sql::Statement;
use pgwright_runtime::{Error, Result};
use serde_json::{Map, Value};

use crate::Hooks;

const DEFAULT_MAX_ROWS: u64 = 1_000;

impl run_writes::Hook for Hooks {
    async fn call(&self, call: &Call, args: run_writes::Args) -> Result<Output> {
        let numbered = args.numbered || args.statements.len() > 1;
        let gated = args.statements.into_iter().zip(1..).map(|(item, number)| {
            gate(call, &item.sql, item.params).map_err(|error| match numbered {
                true => {
                    error.with_hint(format!("Statement {number} was refused, and none was run."))
                }
                false => error,
            })
        });
        let (tables, mut output) = call
            .write(gated.collect::<Result<_>>()?, cap(call, args.max_rows)?, args.dry_run)
            .await?;
        for (table, number) in tables.into_iter().zip(1..) {
            let mut group = Group { details: summary(&table), table, ..Group::default() };
            match numbered {
                true => group.title = Some(format!("Statement {number}")),
                false => output.details = std::mem::take(&mut group.details),
            }
            output.groups.push(group);
        }
        Ok(Output { grouped: numbered, ..output })
    }
}

fn gate(call: &Call, sql: &str, params: Option<Vec<Value>>) -> Result<Statement> {
    let database = call.database()?;
    database.check_writable()?;
    Ok(call
        .gate(sql, &params.unwrap_or_default(), database.settings.permission)?
        .into_statement()
        .within(call.limits()))
}

/// The default gives way to a lower cap of the operator's; a number that the caller chose does not.
fn cap(call: &Call, max_rows: Option<i64>) -> Result<MaxRows> {
    let Some(max_rows) = max_rows else { return Ok(MaxRows::Default(DEFAULT_MAX_ROWS)) };
    let most = call.database()?.settings.writes.most_rows();
    let asked = u64::try_from(max_rows).ok().filter(|asked| *asked <= most);
    asked.map(MaxRows::Set).ok_or_else(|| {
        Error::invalid(format!("`max_rows` must be from 0 to {most}"))
            .with_hint("The operator can raise `max_changed_rows`.")
    })
}

/// The keys by which mcp-postgres-pgvector reports a statement.
fn summary(table: &Table) -> Map<String, Value> {
    let count = table.rows_affected().map(|count| ("rowCount".to_owned(), count.into()));
    // A statement that a dry run only planned has none.
    let command = Some(table.command()).filter(|command| !command.is_empty());
    command.map(|command| ("command".to_owned(), command.into())).into_iter().chain(count).collect()
}
