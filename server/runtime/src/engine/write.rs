//! Runs a tool's statements as one write, and reports what changed.

use super::Call;
use crate::result::{Output, Table};
use crate::sql::Statement;
use crate::{Code, Result};

impl Call {
    /// Runs statements in one write transaction, all or nothing. The output holds what was changed.
    pub async fn write(
        &self,
        statements: Vec<Statement>,
        max_rows: Option<u64>,
        dry_run: bool,
    ) -> Result<(Vec<Table>, Output)> {
        let dry_run = dry_run || self.caller.rehearses;
        let mut writing = self.database()?.begin_write(max_rows).await?;
        let (several, mut tables) = (statements.len() > 1, Vec::new());
        for statement in statements {
            // Among several, the failure of a deferred check would be laid on the last.
            let outcome = match several {
                true => writing.run(statement).await,
                false => writing.run_last(statement).await,
            };
            match outcome {
                Ok(table) => tables.push(table),
                Err(error) if several => {
                    return Err(error.with_hint(format!(
                        "Statement {} failed, and every statement was rolled back.",
                        tables.len() + 1
                    )));
                }
                Err(error) if error.code == Code::ConnectionUnavailable => {
                    return Err(error.with_hint("Nothing was changed."));
                }
                Err(error) => return Err(error),
            }
        }
        let change = if dry_run { writing.rehearse().await? } else { writing.commit().await? };
        self.note_rows_affected(if dry_run { 0 } else { change.rows });

        // A query that writes in a CTE or a function has no count of its own.
        let direct =
            tables.iter().map(Table::rows_affected).sum::<Option<u64>>().unwrap_or(change.rows);
        let mut output = Output { notices: change.notices, ..Output::default() }
            .with_fact("rows_affected", direct);
        if change.rows != direct {
            output = output.with_fact("rows_changed_in_all", change.rows);
        }
        if tables
            .iter()
            .any(|table| ["TRUNCATE TABLE", "DROP TABLE", "DROP SCHEMA"].contains(&table.command()))
        {
            output.notices.push("Rows that TRUNCATE or DROP removes are not counted.".to_owned());
        }
        if dry_run {
            output = output.with_fact("dry_run", true);
            output.notices.push(
                "Rolled back: no row was changed. A sequence that it advanced stays advanced."
                    .to_owned(),
            );
        }
        Ok((tables, output))
    }
}
