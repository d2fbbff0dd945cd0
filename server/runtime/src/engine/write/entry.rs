//! The ways in which a tool writes.

use super::report::Report;
use super::run::Run;
use super::steps::{Independent, Steps};
use crate::database::MaxRows;
use crate::engine::parts::Call;
use crate::gate::changes::Shape;
use crate::result::{Output, Table};
use crate::sql::Statement;
use crate::{Error, Reason, Result};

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
        let shapes: Vec<_> = statements.iter().map(Shape::of).collect::<Result<_>>()?;
        let alone = shapes.iter().zip(1..).find_map(|(shape, number)| Some((shape.alone?, number)));
        if let Some((alone, number)) = alone.filter(|_| shapes.len() > 1) {
            let message =
                format!("{} cannot run inside a transaction; nothing was changed", alone.keyword());
            return Err(Error::refused(Reason::DisallowedStatement, message)
                .with_hint(format!("Send statement {number} by itself.")));
        }
        let writing = self.database()?.begin_write(max_rows).await?;
        let run = Run::new(self, writing, statements, dry_run || self.caller.rehearses);
        let report: Report = Box::pin(run.finish(&shapes, steps)).await?;
        self.note_rows_affected(if report.is_dry_run { 0 } else { report.effect.rows });
        Ok(report.into_output())
    }
}
