//! Asks something on the side of a write: it leaves no trace, and its failure does not end the write.

use std::time::{Duration, Instant};

use super::caps::Caps;
use crate::Result;
use crate::database::control::{self, Extent};
use crate::database::timeouts;
use crate::database::transaction::Transaction;
use crate::gate::changes::Shape;
use crate::result::Table;
use crate::sql::Statement;

/// A write is far past its limit at twice the limit, and this many rows more.
const MARGIN_ROWS: u64 = 1_000;
/// How far the rows of a write that is refused ahead are counted, to say how many they are.
const MOST_COUNTED_AHEAD: u64 = 1_000_000;
/// The share of the write's time that a count ahead may take.
const SHARE_OF_TIME: u32 = 10;

impl Transaction<'_> {
    /// Runs one statement behind a savepoint. The outer error ends the transaction.
    pub(super) async fn aside(
        &mut self,
        settings: &[(&str, Duration)],
        statement: Statement,
    ) -> Result<Result<Table>> {
        let mut batch = vec![control::SAVEPOINT.clone()];
        for (name, limit) in settings {
            let limit = timeouts::milliseconds(*limit);
            batch.push(control::set(Extent::Transaction, name, &limit)?);
        }
        // Left open, it would catch the rollback of a later question that fails ahead of its own.
        let undoing = [&*control::ROLLBACK_TO_SAVEPOINT, &*control::RELEASE_SAVEPOINT];
        batch.push(statement.unprepared());
        batch.extend(undoing.map(Statement::clone));
        // A transaction's first batch is the one that can always be retried, so that place is kept for the write.
        let is_first = self.begun.is_none();
        let outcome = match self.attempt(&batch, is_first).await {
            Ok(mut tables) => Ok(tables.swap_remove(batch.len() - 3)),
            Err(failed) if is_first => Err(failed.error),
            Err(failed) if failed.statement.is_none() => return Err(failed.error),
            Err(failed) => {
                self.send(&undoing, 1, None).await.map_err(|_| failed.error.clone())?;
                Err(failed.error)
            }
        };
        if is_first {
            self.restart().await?;
        }
        Ok(outcome)
    }

    /// Refuses a plain write that is far past its limit, before it leaves a dead row for each that
    /// it changes. A count that is slow, blocked or in error decides nothing.
    pub(super) async fn count_ahead(
        &mut self,
        write: &Statement,
        shape: &Shape,
        caps: Caps,
        changed: u64,
    ) -> Result<()> {
        let settings = [
            (timeouts::STATEMENT, self.statement_timeout() / SHARE_OF_TIME),
            (timeouts::LOCK, Duration::ZERO),
        ];
        let mut count = async |most| -> Result<Option<u64>> {
            let Some(count) = shape.count_ahead(write, most) else { return Ok(None) };
            let started = Instant::now();
            match self.aside(&settings, count).await? {
                Ok(counted) => counted.one()?.get(0).map(Some),
                // A guard ahead of the count has waited as long as the write may.
                Err(error)
                    if error.is_lock_timeout() && started.elapsed() >= self.lock_timeout() =>
                {
                    Err(error)
                }
                Err(_) => Ok(None),
            }
        };
        let far = caps.rows.saturating_mul(2).saturating_add(MARGIN_ROWS);
        if count(far).await? != Some(far) {
            return Ok(());
        }
        let most = MOST_COUNTED_AHEAD.max(far);
        Err(match count(most).await? {
            Some(rows) if rows < most => caps.refusal_of_rows(rows + changed, rows + changed),
            rows => {
                let rows = rows.unwrap_or(far) + changed;
                caps.refusal_of_rows(format_args!("at least {rows}"), rows)
            }
        })
    }
}
