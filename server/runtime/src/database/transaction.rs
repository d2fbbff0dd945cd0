//! A transaction: its `BEGIN` rides with the first batch, and its `ROLLBACK` with the last.
//!
//! Invariant: no statement runs outside a transaction, without a timeout, or ahead of its guards.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::pool::Lease;
use super::{Profile, ScopedDatabase, control};
use crate::Missing;
use crate::config::Permission;
use crate::result::Table;
use crate::sql::Statement;
use crate::{Code, Error, Result, gate};
use pgwright_postgres::wire::{BatchError, Stage};

/// How long past the statement timeout pgwright waits before it gives up on the server.
const GRACE: Duration = Duration::from_secs(2);

/// A read-only transaction. It is rolled back when it is dropped.
pub struct Reading<'d>(Transaction<'d>);

pub(super) struct Transaction<'d> {
    database: &'d ScopedDatabase,
    /// `None` while the role is being inspected, when only pgwright's own statements run.
    profile: Option<Arc<Profile>>,
    pub lease: Lease,
    pub writes: bool,
    begun: bool,
    /// Whether a failure must cost the connection.
    fragile: bool,
    pub notices: Vec<String>,
}

impl ScopedDatabase {
    /// Starts a read-only transaction whose statements all see one snapshot.
    pub async fn begin_read(&self) -> Result<Reading<'_>> {
        let profile = self.profile().await?;
        Transaction::new(self, Some(profile)).await.map(Reading)
    }

    /// Runs statements on one snapshot, in a read-only transaction and one round trip.
    pub async fn read(&self, statements: Vec<Statement>) -> Result<Vec<Table>> {
        Ok(self.begin_read().await?.finish_with(statements).await?.0)
    }

    /// Runs one statement in a read-only transaction.
    pub async fn fetch(&self, statement: Statement) -> Result<Table> {
        self.read(vec![statement]).await.and_then(super::only)
    }
}

impl Reading<'_> {
    /// Runs statements in one round trip. After an error the transaction is over.
    pub async fn run(&mut self, statements: Vec<Statement>) -> Result<Vec<Table>> {
        self.0.run(statements, false).await
    }

    /// Runs one statement.
    pub async fn fetch(&mut self, statement: Statement) -> Result<Table> {
        self.run(vec![statement]).await.and_then(super::only)
    }

    /// Runs the last statements and rolls back, in one round trip. Also gives the server's notices.
    pub async fn finish_with(
        mut self,
        statements: Vec<Statement>,
    ) -> Result<(Vec<Table>, Vec<String>)> {
        let tables = self.0.run(statements, true).await?;
        Ok((tables, self.0.notices))
    }

    /// Runs last statements that make something which outlives a rollback, and then remove it.
    ///
    /// If they fail or are cancelled, the connection is closed with its transaction open. That ends
    /// the backend, even behind a pooler, which would hand on one that was rolled back.
    pub async fn finish_or_disconnect(mut self, statements: Vec<Statement>) -> Result<Vec<Table>> {
        self.0.fragile = true;
        self.0.run(statements, true).await
    }
}

impl<'d> Transaction<'d> {
    pub async fn new(database: &'d ScopedDatabase, profile: Option<Arc<Profile>>) -> Result<Self> {
        let lease = database.shared.lease().await?;
        Ok(Self {
            database,
            profile,
            lease,
            writes: false,
            begun: false,
            fragile: false,
            notices: Vec::new(),
        })
    }

    /// Runs a batch, and names the types of its columns.
    ///
    /// Boxed, so that its code exists once and is no part of each hook's own future.
    pub fn run(
        &mut self,
        statements: Vec<Statement>,
        last: bool,
    ) -> BoxFuture<'_, Result<Vec<Table>>> {
        Box::pin(self.run_and_name(statements, last))
    }

    async fn run_and_name(&mut self, statements: Vec<Statement>, last: bool) -> Result<Vec<Table>> {
        let mut tables = self.exchange(statements, last).await?;
        if let Some(lookup) = self.database.shared.types.name_columns(&mut tables) {
            Box::pin(async {
                if last {
                    self.restart().await?;
                }
                let found = self.exchange(vec![lookup], last).await.and_then(super::only)?;
                self.database.shared.types.learn(&found)
            })
            .await?;
            self.database.shared.types.name_columns(&mut tables);
        }
        Ok(tables)
    }

    /// Runs a batch. A first batch that failed before it had any effect is tried again.
    async fn exchange(&mut self, mut statements: Vec<Statement>, last: bool) -> Result<Vec<Table>> {
        if self.begun && !self.lease.is_open() {
            return Err(Error::internal("a statement was sent to a transaction that has ended"));
        }
        let first = !self.begun;
        if !first {
            // A prepared statement that turns out to be outdated would cost the whole transaction.
            statements.iter_mut().for_each(|statement| statement.reusable = false);
        }
        let (mut reconnected, mut prepared_again) = (false, false);
        let mut original = None;
        loop {
            let (stage, own, error) = match self.attempt(&statements, last).await {
                Ok(tables) => return Ok(tables),
                Err(failure) => failure,
            };
            let statement = own.and_then(|index| statements.get_mut(index));
            let again = match stage {
                _ if !first => false,
                _ if let Some(name) = gate::refused_as_volatile(&error) => {
                    Box::pin(self.learn_argument_types(name, &mut statements)).await
                }
                Stage::Unanswered => !self.writes && !std::mem::replace(&mut reconnected, true),
                Stage::Outdated if self.writes && own.is_some_and(|index| index > 0) => false,
                Stage::Outdated => !std::mem::replace(&mut prepared_again, true),
                Stage::Parsing => statement.is_some_and(|statement| statement.settle_type(&error)),
                Stage::Later => false,
            };
            if !again {
                self.lease.roll_back().await;
                // If a fallback type did not help, the error that the author's own text gave is the clearer.
                let error = original.filter(|_| stage == Stage::Parsing).unwrap_or(error);
                return Err(Box::pin(
                    self.explain(error, own.and_then(|index| statements.get(index))),
                )
                .await);
            }
            if stage == Stage::Parsing && !error.has_sqlstate("42P18") {
                original.get_or_insert(error);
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
        if self.restart().await.is_err() {
            return false;
        }
        let described = self.attempt(std::slice::from_ref(&probe.statement), true).await;
        let described = described.ok().and_then(|mut tables| tables.pop());
        described.map(|described| probe.inform(statement, &described)).is_some()
    }

    /// Returns to the state before `BEGIN`, on another session if this one is spent.
    async fn restart(&mut self) -> Result<()> {
        self.lease.roll_back().await;
        if !self.lease.is_idle() {
            self.lease.release();
            self.lease = self.database.shared.lease().await?;
        }
        self.begun = false;
        Ok(())
    }

    /// One round trip. A failure comes with the index of the statement, if it is one of `statements`.
    async fn attempt(
        &mut self,
        statements: &[Statement],
        last: bool,
    ) -> Result<Vec<Table>, (Stage, Option<usize>, Error)> {
        let mut batch = self
            .opening(statements.len() > 1 || !last)
            .map_err(|error| (Stage::Later, None, error))?;
        let guards_from = batch.len();
        if let Some(profile) = &self.profile {
            let (settings, exposure) = (&self.database.settings, profile.exposure());
            let guards = statements.iter().flat_map(|statement| {
                gate::guards(
                    &statement.checks,
                    &settings.policy,
                    &settings.allowed_functions,
                    exposure,
                )
            });
            batch.extend(
                guards.map(|guard| Cow::Owned(if self.begun { guard.unprepared() } else { guard })),
            );
        }
        let own = batch.len()..batch.len() + statements.len();
        let mut batch: Vec<&Statement> =
            batch.iter().map(AsRef::as_ref).chain(statements).collect();
        if last {
            batch.extend([&*control::UNLOCK, &*control::ROLLBACK]);
        }
        self.begun = true;
        self.lease.fragile = self.fragile;

        let expendable = own.end.checked_sub(1).filter(|_| last);
        match self.send(&batch, statements.len(), expendable).await {
            Ok(mut tables) => {
                tables.truncate(own.end);
                Ok(tables.split_off(own.start))
            }
            Err(BatchError { index, stage, error }) => {
                let error = if (guards_from..own.start).contains(&index) {
                    gate::refusal(error)
                } else {
                    error
                };
                // The statements have run by the time that the closing ones fail.
                let stage = if index >= own.end { Stage::Later } else { stage };
                Err((stage, own.contains(&index).then(|| index - own.start), error))
            }
        }
    }

    /// Sends a batch in which `slow` statements may each take the whole timeout.
    pub async fn send(
        &mut self,
        batch: &[&Statement],
        slow: usize,
        expendable: Option<usize>,
    ) -> Result<Vec<Table>, BatchError> {
        let patience = self.timeout() * u32::try_from(slow).unwrap_or(u32::MAX) + GRACE;
        let interrupt = self.database.shared.known().interrupt.clone();
        let error = tokio::select! {
            biased;
            outcome = self.lease.run(batch, expendable, &mut self.notices) => return outcome,
            () = tokio::time::sleep(patience) => Error::new(Code::QueryTimeout, "the server did not answer in time"),
            () = interrupt.cancelled() => Error::new(Code::ConnectionUnavailable, "the call was stopped by `reconnect`"),
        };
        Err(BatchError { index: 0, stage: Stage::Later, error })
    }

    fn timeout(&self) -> Duration {
        self.database.timeout.unwrap_or(self.database.settings.statement_timeout)
    }

    /// What must run ahead of a batch: `BEGIN` for the first, and the settings wherever they may not hold.
    fn opening(&self, several: bool) -> Result<Vec<Cow<'static, Statement>>> {
        let mut opening = Vec::new();
        if !self.begun {
            opening.push(Cow::Borrowed(match (self.writes, several) {
                (true, _) => &*control::BEGIN_WRITE,
                (false, true) => &*control::BEGIN_SNAPSHOT,
                (false, false) => &*control::BEGIN_READ,
            }));
        } else if !self.writes {
            return Ok(opening);
        }
        // Through a pooler nothing lasts, and after a write a trigger may have changed a setting.
        let repin = !self.lease.direct || self.begun;
        let mut settings =
            if repin { control::pinned(&self.database.settings)? } else { Vec::new() };
        settings.extend(self.database.timeout.map(control::timeout));
        if !settings.is_empty() || !self.database.local_settings.is_empty() {
            opening.push(Cow::Owned(control::set_local(
                settings.iter().chain(&self.database.local_settings),
            )));
        }
        Ok(opening)
    }

    /// Adds to an error what the caller can do about it.
    async fn explain(&mut self, mut error: Error, statement: Option<&Statement>) -> Error {
        if error.code == Code::QueryTimeout {
            let limit = self.timeout().as_millis();
            let hint = format!("The limit is {limit} ms. Add a filter or a LIMIT.");
            return error.with_hint(hint).with_missing(Missing::Plan);
        }
        if error.is_lock_timeout() {
            return error.with_hint("Another session has locked the table. Try again later.");
        }
        if error.has_sqlstate("25001") {
            return error.with_hint(
                "Each call is one transaction. Leave out CONCURRENTLY, or run it in psql.",
            );
        }
        if error.has_sqlstate("55000") && error.message.contains("shared_preload_libraries") {
            error.code = Code::ExtensionMissing;
            return error
                .with_hint("The operator can add it to that setting, and restart PostgreSQL.");
        }
        let Some(statement) = statement else { return error };
        if let Some(search) = super::suggest::search(&error, statement)
            && self.restart().await.is_ok()
        {
            if let Ok(tables) = self.attempt(std::slice::from_ref(&search.candidates), true).await {
                error = search.advise(error, tables.first(), &self.database.settings.policy);
            }
            self.lease.roll_back().await;
        }
        error.position =
            error.position.and_then(|position| position.checked_sub(statement.prefix_chars));
        error
    }
}
