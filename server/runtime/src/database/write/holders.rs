//! Names who holds the lock that a write waits for.
//!
//! PostgreSQL tells that only while the wait lasts, so another session of the pool looks on.

use std::time::Duration;

use crate::database::scoped::ScopedDatabase;
use crate::database::transaction::Transaction;
use crate::gate::changes::{Holder, Lock};
use crate::result::Table;
use crate::sql::{Bind, Statement};
use crate::{Code, Error, Result};

/// The longest between two looks at a write that is slow.
const LONGEST_PAUSE: Duration = Duration::from_millis(700);

/// The tables that a statement needs, as SQL, each with the lock that it takes.
pub(crate) type Needs = Vec<(String, Lock)>;

fn question(waiter: Option<i32>, tables: &[&str]) -> Statement {
    let waiter = waiter.map_or_else(Bind::null, |pid| Bind::integer(pid.into()));
    Statement::new(include_str!("holders.sql"), [waiter, Bind::array(tables)])
}

/// Each holder, with the place of its table among those that were asked about.
fn read(answer: &Table) -> Vec<(Holder, usize)> {
    let holder = |row: crate::result::Row<'_>| {
        Some((serde_json::from_str(row.text(0)?).ok()?, row.get(1).ok()?))
    };
    answer.rows().filter_map(holder).collect()
}

/// Runs a statement on another session, if the pool has one to spare.
pub(super) async fn look(database: &ScopedDatabase, question: Statement) -> Option<Table> {
    let pool = database.shared.pool_use();
    if pool.idle == 0 && pool.open >= pool.max {
        return None;
    }
    database.fetch(question).await.ok()
}

/// The sessions that are in a backend's way now.
pub(super) async fn of(database: &ScopedDatabase, waiter: i32) -> Option<String> {
    let holders = read(&look(database, question(Some(waiter), &[])).await?);
    Holder::list(holders.iter().map(|(holder, _)| holder))
}

impl Transaction<'_> {
    /// Runs a batch. If it fails for a lock, the error names the holder.
    pub(super) async fn run_watched(
        &mut self,
        batch: Vec<Statement>,
        needs: &Needs,
    ) -> Result<Vec<Table>> {
        let (database, mut holders) = (self.database, None);
        // Through a pooler the backend is not known until it has answered.
        let waiter = self.lease.direct.then_some(self.lease.announced_pid);
        let pause = (self.lock_timeout().min(self.statement_timeout()) / 3).min(LONGEST_PAUSE);
        let watching = async {
            loop {
                tokio::time::sleep(pause).await;
                let Some(waiter) = waiter else { return std::future::pending().await };
                holders = Box::pin(of(database, waiter)).await;
            }
        };
        let outcome = tokio::select! {
            biased;
            outcome = self.run(batch, false) => outcome,
            never = watching => never,
        };
        match outcome {
            Err(error)
                if error.is_lock_timeout()
                    || error.code == Code::QueryTimeout && holders.is_some() =>
            {
                Err(Box::pin(self.blame(error, holders, needs)).await)
            }
            outcome => outcome,
        }
    }

    /// The error for a lock that was not had. Where nobody saw the wait, those who still have the
    /// statement's tables locked are named.
    pub(super) async fn blame(
        &mut self,
        cause: Error,
        holders: Option<String>,
        needs: &Needs,
    ) -> Error {
        let limit = self.lock_timeout().as_millis();
        let who = match holders {
            Some(holders) => format!("is held by {holders}"),
            None => {
                let tables: Vec<_> = needs.iter().map(|(table, _)| table.as_str()).collect();
                let found = self.ask_afresh(&question(None, &tables)).await;
                let found = found.as_ref().map(read).unwrap_or_default();
                // A write of rows is also in the way of those who have locked some of them.
                let is_in_the_way = |mode: Lock, needed: Lock| {
                    mode.conflicts_with(needed)
                        || needed == Lock::RowExclusive && mode >= Lock::RowShare
                };
                let suspects = found.iter().filter(|(holder, place)| {
                    holder
                        .mode
                        .zip(needs.get(*place))
                        .is_some_and(|(mode, (_, needed))| is_in_the_way(mode, *needed))
                });
                Holder::list(suspects.map(|(holder, _)| holder))
                    .map_or("was held by another session".to_owned(), |suspects| {
                        format!("is probably held by {suspects}")
                    })
            }
        };
        let mut error = Error::new(
            Code::LockTimeout,
            format!("a lock that this needs {who}; nothing was changed"),
        );
        error.sqlstate.clone_from(&cause.sqlstate);
        error.with_hint(format!(
            "A write waits at most {limit} ms for a lock, since others queue behind it. Call again once that transaction has ended. Only a person can end it sooner."
        ))
    }
}
