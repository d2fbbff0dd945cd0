//! A transaction: its `BEGIN` rides with the first batch, and its `ROLLBACK` with the last.
//!
//! Invariant: no statement runs without a timeout or ahead of its guards, and none outside a
//! transaction unless PostgreSQL demands that (see `write/alone.rs`).

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use pgwright_postgres::result::only;
use pgwright_postgres::wire::{BatchError, Notices, Stage};

use super::advice::{self, Timing};
use super::control::{self, Extent};
use super::lease::Lease;
use super::opening::Opening;
use super::profile::Profile;
use super::retry::{Failed, Retries};
use super::scoped::ScopedDatabase;
use super::suggest;
use super::timeouts::{self, Timeouts};
use crate::config::Permission;
use crate::result::Table;
use crate::sql::Statement;
use crate::{Code, Error, Result, gate};

/// How long past the statement timeout pgwright waits before it gives up on the server.
const GRACE: Duration = Duration::from_secs(2);

const GARBLED: &str = "Some text is not UTF-8, and has \u{fffd} in place of those bytes. The operator can name its encoding in the connection, as in client_encoding=LATIN1.";

pub(super) struct Transaction<'d> {
    pub database: &'d ScopedDatabase,
    profile: Arc<Profile>,
    pub lease: Lease,
    pub writes: bool,
    /// When its `BEGIN` was sent.
    pub begun: Option<Instant>,
    /// Whether a failure must cost the connection.
    pub fragile: bool,
    pub notices: Notices,
}

/// Statements that are ready to be sent, some of them made for this batch.
type Batch<'s> = Vec<Cow<'s, Statement>>;

impl<'d> Transaction<'d> {
    pub async fn new(database: &'d ScopedDatabase, profile: Arc<Profile>) -> Result<Self> {
        let (lease, notices) = (database.shared.lease().await?, Notices::default());
        Ok(Self { database, profile, lease, writes: false, begun: None, fragile: false, notices })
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

    /// Runs the only statements of a read, each behind a savepoint, in one round trip.
    pub async fn run_each(mut self, statements: Vec<Statement>) -> Result<Vec<Result<Table>>> {
        let statements: Vec<_> = statements.into_iter().map(Statement::unprepared).collect();
        self.database.record(&statements);
        let mut first = self.opening(true)?;
        first.push(Cow::Borrowed(&*control::SAVEPOINT));
        let (mut batches, again) =
            (vec![first], || Cow::Borrowed(&*control::ROLLBACK_TO_SAVEPOINT));
        self.begun = Some(Instant::now());
        for statement in &statements {
            let guards = self.guards(std::slice::from_ref(statement));
            batches.push(
                [again()].into_iter().chain(guards).chain([Cow::Borrowed(statement)]).collect(),
            );
        }
        batches.push([again()].into_iter().chain(self.closing(&statements)).collect());

        let sent: Vec<Vec<_>> =
            batches.iter().map(|batch| batch.iter().map(AsRef::as_ref).collect()).collect();
        let (patience, interruption) =
            (self.patience(statements.len()), self.database.shared.interruption());
        let running = tokio::time::timeout(patience, self.lease.run_each(&sent, &mut self.notices));
        let mut outcomes = match interruption.run_until_cancelled(running).await {
            Some(Ok(outcomes)) => outcomes.into_iter(),
            Some(Err(_)) => {
                return Err(self.database.shared.pool.cause_of_silence(&self.lease).await);
            }
            None => return Err(interrupted()),
        };
        let (opened, closed) = (outcomes.next(), outcomes.next_back());
        opened.transpose().map_err(|failure| failure.error)?;
        self.lease.pooled_mut().is_pinned = self.lease.direct;
        self.note_closing(
            &closed.transpose().map_err(|failure| failure.error)?.unwrap_or_default(),
        );

        let mut results = Vec::with_capacity(statements.len());
        for (outcome, batch) in outcomes.zip(sent.iter().skip(1)) {
            results.push(match outcome {
                Ok(mut tables) => {
                    let mut own = tables.split_off(batch.len() - 1);
                    self.complete(&mut own, true).await.and_then(|()| only(own))
                }
                Err(failure) if failure.index + 1 < batch.len() => {
                    Err(gate::refusal(failure.error))
                }
                Err(failure) => Err(advice::advise(failure.error, self.timing(), false)),
            });
        }
        Ok(results)
    }

    /// Names the columns' types, which may take one more query, and flags text that was not valid.
    async fn complete(&mut self, tables: &mut [Table], last: bool) -> Result<()> {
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

    /// Runs a batch. A first batch that failed before it had any effect is tried again.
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
        let mut retries = Retries::default();
        loop {
            let failed = match self.attempt(&statements, last).await {
                Ok(tables) => return Ok(tables),
                Err(failed) => failed,
            };
            if failed.stage == Stage::Unanswered {
                self.database.shared.pool.distrust_sessions();
            }
            let timing = self.timing();
            let again = match gate::refused_as_volatile(&failed.error) {
                _ if !first => false,
                Some(name) => Box::pin(self.learn_argument_types(name, &mut statements)).await,
                None => retries.allow(&failed, &mut statements, self.writes),
            };
            if !again {
                self.lease.roll_back().await;
                let index = failed.statement;
                let statement = index.and_then(|index| statements.get(index));
                let mut error = advice::advise(retries.last_word(failed), timing, self.writes);
                error.statement = index;
                return Err(Box::pin(self.locate(error, statement)).await);
            }
            Box::pin(self.restart()).await?;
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

    /// One round trip.
    pub async fn attempt(
        &mut self,
        statements: &[Statement],
        last: bool,
    ) -> Result<Vec<Table>, Failed> {
        let mut batch = self.opening(statements.len() > 1 || !last)?;
        let guards_from = batch.len();
        batch.extend(self.guards(statements));
        let own = batch.len()..batch.len() + statements.len();
        batch.extend(statements.iter().map(Cow::Borrowed));
        if last {
            batch.extend(self.closing(statements));
        }
        self.begun.get_or_insert_with(Instant::now);
        self.lease.fragile = self.fragile;
        self.lease.soiled |= self.writes;

        let expendable = own.end.checked_sub(1).filter(|_| last);
        let sent: Vec<_> = batch.iter().map(AsRef::as_ref).collect();
        let outcome = self.send(&sent, statements.len(), expendable).await;
        if outcome.as_ref().err().is_none_or(|failure| failure.index >= guards_from) {
            self.lease.pooled_mut().is_pinned = self.lease.direct;
        }
        match outcome {
            Ok(mut tables) => {
                self.note_closing(tables.get(own.end..).unwrap_or_default());
                tables.truncate(own.end);
                Ok(tables.split_off(own.start))
            }
            Err(BatchError { index, stage, error }) => Err(Failed {
                // The statements have run by the time that the closing ones fail.
                stage: if index >= own.end { Stage::Later } else { stage },
                statement: own.contains(&index).then(|| index - own.start),
                error: match (guards_from..own.start).contains(&index) {
                    true => gate::refusal(error),
                    false => error,
                },
            }),
        }
    }

    /// Sends `COMMIT`, as the first statement of a batch that leaves nothing in the backend.
    pub async fn commit(&mut self) -> Result<(), BatchError> {
        let tidying = control::tidying(self.lease.direct);
        let batch: Vec<_> = [&*control::COMMIT].into_iter().chain(&tidying).collect();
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
        Ok(Opening { database: self.database, baseline: self.lease.baseline()?, role })
    }

    fn patience(&self, slow: usize) -> Duration {
        // A write's statements share one timeout.
        let slow = if self.writes { 1 } else { u32::try_from(slow).unwrap_or(u32::MAX) };
        self.statement_timeout().saturating_mul(slow) + GRACE
    }

    fn timing(&self) -> Timing {
        let taken = self.begun.map(|begun| begun.elapsed()).unwrap_or_default();
        Timing { taken, limit: self.statement_timeout(), is_deadline: self.writes }
    }

    /// What must run ahead of a batch: `BEGIN` for the first, and the settings wherever they may not hold.
    fn opening<'s>(&self, several: bool) -> Result<Batch<'s>> {
        let (settings, is_direct) = (self.settings()?, self.lease.direct);
        let mut opening = Vec::new();
        let local = match self.begun {
            Some(_) if !self.writes => return Ok(opening),
            // A trigger may have changed a setting, and the locks that a write holds have a deadline.
            Some(begun) => {
                let left = self.statement_timeout().checked_sub(begun.elapsed());
                let overdue = || Error::new(Code::QueryTimeout, "the write ran out of time");
                settings.pin_transaction(true, Some(left.ok_or_else(overdue)?))?
            }
            None => {
                if is_direct && !self.lease.pooled().is_pinned {
                    opening.extend(settings.pin_session()?.into_iter().map(Cow::Owned));
                }
                opening.push(Cow::Borrowed(match (self.writes, several) {
                    (true, _) if settings.role.is_some_and(|role| role.is_read_only) => {
                        &*control::BEGIN_READ
                    }
                    (true, _) => &*control::BEGIN_WRITE,
                    (false, true) => &*control::BEGIN_SNAPSHOT,
                    (false, false) => &*control::BEGIN_READ,
                }));
                // Through a pooler nothing of ours lasts, and the backend comes as its last user left it.
                opening.extend((!is_direct).then(|| Cow::Borrowed(&*control::DISCARD_SEQUENCES)));
                settings.pin_transaction(!is_direct, None)?
            }
        };
        opening.extend(local.into_iter().map(Cow::Owned));
        if self.writes {
            let limit = timeouts::milliseconds(self.lock_timeout());
            opening.push(Cow::Owned(control::set(Extent::Transaction, timeouts::LOCK, &limit)?));
        }
        Ok(opening)
    }

    fn guards<'s>(&self, statements: &[Statement]) -> Batch<'s> {
        let (settings, exposure) = (&self.database.settings, self.profile.exposure());
        let guards = statements.iter().flat_map(|statement| {
            gate::guards(&statement.checks, &settings.policy, &settings.allowed_functions, exposure)
        });
        let is_late = self.begun.is_some();
        guards.map(|guard| Cow::Owned(if is_late { guard.unprepared() } else { guard })).collect()
    }

    /// Ends a read, and removes what a function or a view may have left in the session.
    fn closing<'s>(&self, statements: &[Statement]) -> Batch<'s> {
        let mut closing = Vec::new();
        if self.begun.is_none() && statements.iter().all(Statement::is_own) {
            closing.push(Cow::Borrowed(&*control::UNLOCK));
        } else {
            closing.extend(control::tidying(self.lease.direct).into_iter().map(Cow::Owned));
        }
        closing.push(Cow::Borrowed(&*control::ROLLBACK));
        closing
    }

    fn note_closing(&mut self, tables: &[Table]) {
        self.lease.soiled |= tables.iter().any(control::is_prepared_left);
    }
}

fn interrupted() -> Error {
    Error::new(Code::ConnectionUnavailable, "the call was stopped by `reconnect`")
}
