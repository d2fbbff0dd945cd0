//! Runs a tool's statements as one write, and reports what changed.

use super::Call;
use crate::result::{Output, Table};
use crate::sql::Statement;
use crate::{Code, Result};

/// How many rows a write may change, and who said so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaxRows {
    /// The caller's own number. Nothing lifts it.
    Set(u64),
    /// What the tool takes when the caller names none.
    Default(u64),
    /// The operator's `max_changed_rows`, which bounds the other two as well.
    Operators,
}

impl From<Option<u64>> for MaxRows {
    fn from(set: Option<u64>) -> Self {
        set.map_or(Self::Operators, Self::Set)
    }
}

/// What happens between the statements of a write. An error rolls all of them back.
pub trait Steps: Sync {
    /// Completes a statement's binds from the results of those before it.
    fn bind(&self, _index: usize, _statement: &mut Statement, _earlier: &[Table]) -> Result<()> {
        Ok(())
    }

    /// Judges a statement's result.
    fn check(&self, _index: usize, _table: &Table) -> Result<()> {
        Ok(())
    }
}

/// Statements that need nothing of each other.
struct Independent;

impl Steps for Independent {}

impl Call {
    /// Runs statements in one write transaction, all or nothing. The output holds what was changed.
    pub async fn write(
        &self,
        statements: Vec<Statement>,
        max_rows: impl Into<MaxRows>,
        dry_run: bool,
    ) -> Result<(Vec<Table>, Output)> {
        self.write_in_steps(statements, max_rows.into(), dry_run, &Independent).await
    }

    /// The same, with a say before and after each statement.
    pub async fn write_in_steps(
        &self,
        statements: Vec<Statement>,
        max_rows: MaxRows,
        dry_run: bool,
        steps: &dyn Steps,
    ) -> Result<(Vec<Table>, Output)> {
        let max_rows = match max_rows {
            MaxRows::Set(rows) | MaxRows::Default(rows) => Some(rows),
            MaxRows::Operators => None,
        };
        let dry_run = dry_run || self.caller.rehearses;
        let mut writing = self.database()?.begin_write(max_rows).await?;
        let (several, mut tables) = (statements.len() > 1, Vec::new());
        for (index, mut statement) in statements.into_iter().enumerate() {
            steps.bind(index, &mut statement, &tables)?;
            // Among several, the failure of a deferred check would be laid on the last.
            let outcome = match several {
                true => writing.run(statement).await,
                false => writing.run_last(statement).await,
            };
            match outcome {
                Ok(table) => {
                    steps.check(index, &table)?;
                    tables.push(table);
                }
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
        let change = if dry_run {
            writing.rehearse().await?
        } else {
            self.committing(writing.commit()).await?
        };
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
