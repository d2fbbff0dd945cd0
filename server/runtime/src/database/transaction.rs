//! A transaction: its `BEGIN` rides with the first batch, and its `ROLLBACK` with the last.
//!
//! Invariant: no statement runs without a timeout or ahead of its guards, and none outside a
//! transaction unless PostgreSQL demands that (see `write/alone.rs`).

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use pgwright_postgres::result::only;
use pgwright_postgres::wire::{BatchError, Notices, Stage};

use super::advice::{self, Timing};
use super::control;
use super::lease::Lease;
use super::opening::Opening;
use super::profile::Profile;
use super::retry::Retries;
use super::scoped::ScopedDatabase;
use super::shield::Shield;
use super::suggest;
use super::timeouts::{self, Timeouts};
use crate::config::Permission;
use crate::gate::Finding;
use crate::result::Table;
use crate::sql::{Bind, Statement};
use crate::{Code, Error, Result, gate};

/// How long past the statement timeout pgwright waits before it gives up on the server.
const GRACE: Duration = Duration::from_secs(2);

const GARBLED: &str = "Some text is not UTF-8, and has \u{fffd} in place of those bytes. The operator can name its encoding in the connection, as in client_encoding=LATIN1.";

pub(super) struct Transaction<'d> {
    pub database: &'d ScopedDatabase,
    pub profile: Arc<Profile>,
    pub shield: Shield<'d>,
    pub lease: Lease,
    pub writes: bool,
    /// When its `BEGIN` was sent.
    pub begun: Option<Instant>,
    /// Whether a failure must cost the connection.
    pub fragile: bool,
    pub notices: Notices,
}

impl<'d> Transaction<'d> {
    pub async fn new(database: &'d ScopedDatabase, profile: Arc<Profile>) -> Result<Self> {
        let (lease, notices) = (database.shared.lease().await?, Notices::default());
        let shield = Shield::new(database, &profile, lease.direct);
        Ok(Self {
            database,
            profile,
            shield,
            lease,
            writes: false,
            begun: None,
            fragile: false,
            notices,
        })
    }

    /// The longest that a statement may run. A write has this long for all of its statements.
    pub fn statement_timeout(&self) -> Duration {
        let own = self.database.settings.statement_timeout;
        self.settings().map_or(own, |settings| settings.statement_timeout())
    }

    /// The longest that a write waits for a lock: the lowest of the operator's limit, the owner's
    /// and the call's own.
    pub fn lock_timeout(&self) -> Duration {
        let calls = self.database.local_settings.iter().map(|(name, value)| (&**name, &**value));
        let owners = self.settings().ok().and_then(|own| own.owners_limit(timeouts::LOCK));
        let others = Timeouts::among(calls).of(timeouts::LOCK).into_iter().chain(owners);
        others.fold(self.database.settings.writes.lock_timeout, Duration::min)
    }

    /// Runs a batch, and names the types of its columns.
    ///
    /// Boxed, so that its code exists once and is no part of each hook's own future.
    pub fn run(
        &mut self,
        statements: Vec<Statement>,
        last: bool,
    ) -> BoxFuture<'_, Result<Vec<Table>>> {
        self.database.record(&statements);
        Box::pin(async move {
            let mut tables = self.exchange(statements, last).await?;
            self.complete(&mut tables, last).await?;
            Ok(tables)
        })
    }

    /// Names the columns' types, which may take one more query, and flags text that was not valid.
    pub async fn complete(&mut self, tables: &mut [Table], last: bool) -> Result<()> {
        if tables.iter().any(|table| table.is_garbled) {
            self.database.remark(GARBLED);
        }
        let types = &self.database.shared.types;
        if let Some(lookup) = types.name_columns(tables) {
            Box::pin(async {
                let notices = std::mem::take(&mut self.notices);
                if last {
                    self.restart().await?;
                }
                let found = self.exchange(vec![lookup], last).await.and_then(only)?;
                self.notices = notices;
                types.learn(&found)
            })
            .await?;
            types.name_columns(tables);
        }
        Ok(())
    }

    /// Runs a batch. A first one that failed before it had any effect is tried again, and so is a
    /// later one in which a parameter needs another type.
    async fn exchange(&mut self, mut statements: Vec<Statement>, last: bool) -> Result<Vec<Table>> {
        let first = self.begun.is_none();
        if !first {
            if !self.lease.is_open() {
                return Err(Error::internal(
                    "a statement was sent to a transaction that has ended",
                ));
            }
            // A prepared statement that turns out to be outdated would cost the whole transaction.
            statements.iter_mut().for_each(|statement| statement.reusable = false);
        }
        if self.database.identity()?.is_some() {
            // A kept plan holds the value of any function that is wrongly declared IMMUTABLE.
            statements.iter_mut().for_each(|statement| statement.reusable &= statement.is_own());
        }
        let is_open = |statement: &Statement| {
            !statement.is_own() && statement.binds.iter().any(Bind::is_untyped)
        };
        let saved = usize::from(!first && statements.iter().any(is_open));
        statements.splice(..0, (saved > 0).then(|| control::BEFORE_TYPES.clone()));
        let mut retries = Retries::default();
        loop {
            let failed = match self.attempt(&statements, last).await {
                Ok(mut tables) => {
                    tables.drain(..saved);
                    return Ok(tables);
                }
                Err(failed) => failed,
            };
            if failed.stage == Stage::Unanswered {
                self.database.shared.pool.distrust_sessions();
            }
            let timing = self.timing();
            let again = match &failed.finding {
                _ if !first => {
                    saved > 0
                        && matches!(failed.stage, Stage::Parsing | Stage::Binding(_))
                        && retries.allow(&failed, &mut statements, self.writes)
                        && self.send(&[&control::BACK_TO_BEFORE_TYPES], 1, None).await.is_ok()
                }
                Some(Finding::Volatile(name)) => {
                    Box::pin(self.learn_argument_types(name, &mut statements)).await
                }
                _ => retries.allow(&failed, &mut statements, self.writes),
            };
            if !again {
                self.lease.roll_back().await;
                let index = failed.statement;
                let statement = index.and_then(|index| statements.get(index));
                let mut error = advice::advise(retries.last_word(failed), timing, self.writes);
                error.statement = index.and_then(|index| index.checked_sub(saved));
                return Err(Box::pin(self.locate(error, statement)).await);
            } else if first {
                Box::pin(self.restart()).await?;
            }
        }
    }

    /// Whether a statement's guard now has more to tell its calls from this volatile function by.
    async fn learn_argument_types(&mut self, name: &str, statements: &mut [Statement]) -> bool {
        // A caller who may alter tables could change a type after the probe.
        if self.database.settings.permission == Permission::Ddl {
            return false;
        }
        let mut probes = statements
            .iter_mut()
            .filter_map(|statement| Some((gate::Probe::new(statement, name)?, statement)));
        let Some((probe, statement)) = probes.next() else { return false };
        let described = self.ask_afresh(&probe.statement).await;
        described.map(|described| probe.inform(statement, &described)).is_some()
    }

    /// Adds the real names that are nearest to an unknown one, and places the error in its author's text.
    async fn locate(&mut self, mut error: Error, statement: Option<&Statement>) -> Error {
        self.withhold_detail(&mut error, statement).await;
        let Some(statement) = statement else { return error };
        if let Some(search) = suggest::search(&error, statement) {
            let found = self.ask_afresh(&search.candidates).await;
            error = search.advise(error, found.as_ref(), &self.database.settings.policy);
        }
        error.position =
            error.position.and_then(|position| position.checked_sub(statement.prefix_chars));
        error
    }

    /// Runs one statement in a transaction of its own, after this one has failed.
    pub async fn ask_afresh(&mut self, statement: &Statement) -> Option<Table> {
        self.restart().await.ok()?;
        let answer = self.attempt(std::slice::from_ref(statement), true).await;
        self.lease.roll_back().await;
        answer.ok()?.pop()
    }

    /// Returns to the state before `BEGIN`, on another session if this one is spent.
    pub async fn restart(&mut self) -> Result<()> {
        self.lease.roll_back().await;
        if !self.lease.is_idle() {
            self.lease.release();
            self.lease = self.database.shared.lease().await?;
        }
        (self.begun, self.notices) = (None, Notices::default());
        Ok(())
    }

    /// Sends `COMMIT`, as the first statement of a batch that leaves nothing in the backend.
    pub async fn commit(&mut self) -> Result<(), BatchError> {
        let tidying = control::tidying(self.lease.direct);
        let mut batch = vec![&*control::COMMIT];
        // A direct session is reset before its next use.
        if !self.lease.direct {
            batch.extend([&*control::CLOSE_CURSORS, &*control::DISCARD_TEMP]);
        }
        batch.extend(&tidying);
        self.send(&batch, 1, None).await.map(drop)
    }

    /// Sends a batch in which `slow` statements may each take the whole timeout.
    pub async fn send(
        &mut self,
        batch: &[&Statement],
        slow: usize,
        expendable: Option<usize>,
    ) -> Result<Vec<Table>, BatchError> {
        let (patience, shared) = (self.patience(slow), &self.database.shared);
        let interruption = shared.interruption();
        let is_silent = tokio::select! {
            biased;
            outcome = self.lease.run(batch, expendable, &mut self.notices) => return outcome,
            () = tokio::time::sleep(patience) => true,
            () = interruption.cancelled() => false,
        };
        let error = match is_silent {
            true => Box::pin(shared.pool.cause_of_silence(&self.lease)).await,
            false => interrupted(),
        };
        Err(BatchError { index: 0, stage: Stage::Later, error })
    }

    pub fn settings(&self) -> Result<Opening<'_>> {
        let role = self.database.identity()?.and_then(|identity| identity.role.as_deref());
        let role = role.map(|role| self.profile.roles.takeable(role)).transpose()?;
        let has_workers = self.profile.extension("citus").is_some();
        Ok(Opening { database: self.database, baseline: self.lease.baseline()?, role, has_workers })
    }

    pub fn patience(&self, slow: usize) -> Duration {
        // A write's statements share one timeout.
        let slow = if self.writes { 1 } else { u32::try_from(slow).unwrap_or(u32::MAX) };
        self.statement_timeout().saturating_mul(slow) + GRACE
    }

    pub fn timing(&self) -> Timing {
        let taken = self.begun.map(|begun| begun.elapsed()).unwrap_or_default();
        Timing { taken, limit: self.statement_timeout(), is_deadline: self.writes }
    }
}

pub(super) fn interrupted() -> Error {
    Error::new(Code::ConnectionUnavailable, "the call was stopped by `reconnect`")
}
