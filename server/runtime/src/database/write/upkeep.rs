//! Runs a concurrent index build or a `VACUUM`, with progress, and cleans up after one that fails.

use std::time::Duration;

use super::holders::{self, Needs};
use super::sweep::Sweeper;
use crate::Result;
use crate::database::scoped::ScopedDatabase;
use crate::database::timeouts;
use crate::database::transaction::Transaction;
use crate::gate::changes::{Alone, Step};
use crate::result::Table;
use crate::sql::{Bind, Statement};

const PROGRESS: &str = "SELECT phase || coalesce(', ' || 100 * done / nullif(total, 0) || '%', '') FROM (
      SELECT relid, phase, CASE WHEN tuples_total > 0 THEN tuples_done ELSE blocks_done END,
        CASE WHEN tuples_total > 0 THEN tuples_total WHEN phase NOT LIKE 'waiting%' THEN blocks_total END, datname
      FROM pg_catalog.pg_stat_progress_create_index
      UNION ALL SELECT relid, phase, heap_blks_scanned, heap_blks_total, datname FROM pg_catalog.pg_stat_progress_vacuum
    ) own(relid, phase, done, total, datname) WHERE relid = ANY ($1::oid[]) AND datname = pg_catalog.current_database()";
const PAUSE: Duration = Duration::from_millis(500);
/// How long an error waits to say that the invalid index is gone.
const SWEEP_PATIENCE: Duration = Duration::from_secs(3);

/// Hears how a long statement is getting on. Its number grows with each report.
pub(crate) type Listener<'l> = &'l (dyn Fn(u64, &str) + Sync);

impl Transaction<'_> {
    /// Ends the transaction, and runs the statement outside any. Gives the server's notices too.
    pub(super) async fn run_upkeep(
        mut self,
        statement: Statement,
        (alone, step): (Alone, &Step),
        needs: &Needs,
        listener: Option<Listener<'_>>,
    ) -> Result<(Table, Vec<String>)> {
        let (database, lock_timeout) = (self.database, self.lock_timeout());
        self.check_can_run_alone(alone == Alone::Detach)?;
        // This runs its guards.
        self.run_watched(vec![statement.clone().describe_only()], needs).await?;
        if let Some(locking) = step.touches.first().and_then(|touch| touch.locking()) {
            match self.aside(&[(timeouts::LOCK, lock_timeout)], locking).await {
                Ok(Err(error)) | Err(error) if error.is_lock_timeout() => {
                    return Err(self.blame(error, None, needs).await);
                }
                outcome => drop(outcome?),
            }
        }
        let tables: Vec<_> = step.touches.iter().map(|touch| touch.oid).collect();
        let sweeper = match alone {
            Alone::Index => Some(Sweeper::new(&mut self, &tables).await?),
            Alone::Vacuum | Alone::Detach => None,
        };

        // A build waits for older transactions, but keeps nobody waiting. To give up would leave an
        // index that could not be dropped until they end either.
        let lock_timeout = Some(lock_timeout).filter(|_| alone != Alone::Index);
        let waiter = self.lease.direct.then_some(self.lease.announced_pid);
        let outcome = tokio::select! {
            biased;
            outcome = self.run_alone(statement, lock_timeout) => outcome,
            never = report(database, &tables, waiter, listener) => never,
        };
        let mut error = match outcome {
            Ok(table) => {
                sweeper.into_iter().for_each(Sweeper::dismiss);
                return Ok((table, self.notices.into()));
            }
            Err(error) if error.is_lock_timeout() => self.blame(error, None, needs).await,
            Err(error) => error,
        };
        drop(self);
        if let Some(sweeper) = sweeper
            && let Some(outcome) = sweeper.finish(SWEEP_PATIENCE).await
        {
            error = error.with_hint(outcome);
        }
        if alone == Alone::Detach && error.is_lock_timeout() {
            error.message = error.message.replace("; nothing was changed", "");
            error = error.with_hint("The partition may be left half detached. The same statement with FINALIZE for CONCURRENTLY then completes it.");
        }
        Err(error)
    }
}

async fn report<T>(
    database: &ScopedDatabase,
    tables: &[u32],
    waiter: Option<i32>,
    listener: Option<Listener<'_>>,
) -> T {
    let Some(listener) = listener else { return std::future::pending().await };
    let question = Statement::new(PROGRESS, [Bind::array(tables.iter().map(u32::to_string))]);
    let (mut number, mut phase) = (0, "starting".to_owned());
    loop {
        number += 1;
        listener(number, &phase);
        tokio::time::sleep(PAUSE).await;
        let found = holders::look(database, question.clone()).await;
        let found = found.as_ref().and_then(|found| found.rows().next()?.text(0));
        phase = found.unwrap_or("running").to_owned();
        if let Some(waiter) =
            waiter.filter(|_| found.is_none_or(|phase| phase.starts_with("waiting")))
            && let Some(holders) = holders::of(database, waiter).await
        {
            phase = format!("{phase}: held up by {holders}");
        }
    }
}
