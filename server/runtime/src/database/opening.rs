//! The settings that a transaction runs under, and the statements that make them.

use std::borrow::Cow;
use std::time::Duration;

use super::baseline::Baseline;
use super::control::{self, Extent};
use super::roles::Role;
use super::scoped::ScopedDatabase;
use super::timeouts::{self, Timeouts};
use crate::Result;
use crate::sql::{Ident, Statement};

/// What makes the server read SQL as the gate did, and write values in the forms that we read.
const PINNED: [(&str, &str); 4] = [
    ("standard_conforming_strings", "on"),
    ("extra_float_digits", "1"),
    ("bytea_output", "hex"),
    ("idle_in_transaction_session_timeout", "5000"),
];

type Setting<'s> = (&'s str, Cow<'s, str>);

/// A call's settings on one session.
pub(super) struct Opening<'o> {
    pub database: &'o ScopedDatabase,
    pub baseline: &'o Baseline,
    /// The role that the call takes on.
    pub role: Option<&'o Role>,
    /// Whether the database has Citus, whose workers need the call's settings too.
    pub has_workers: bool,
}

impl<'o> Opening<'o> {
    /// The longest that a statement may run: the lower of pgwright's limit and the owner's.
    pub fn statement_timeout(&self) -> Duration {
        let own = self.database.timeout.unwrap_or(self.database.settings.statement_timeout);
        self.owners_limit(timeouts::STATEMENT).map_or(own, |owners| owners.min(own))
    }

    /// The lowest value that the owner has given a timeout.
    pub fn owners_limit(&self, name: &str) -> Option<Duration> {
        self.owners_timeouts(self.role).filter_map(|set| set.of(name)).min()
    }

    /// Gives a direct session the connection's settings, for all its transactions.
    pub fn pin_session(&self) -> Result<Vec<Statement>> {
        let mut settings = self.of_connection()?;
        if self.baseline.checks_clients {
            // This stops a statement whose client was killed.
            settings.push(("client_connection_check_interval", "1000".into()));
        }
        let mut statements = vec![control::BEGIN_READ.clone()];
        statements.extend(self.set(Extent::Session, settings, None)?);
        statements.push(control::COMMIT.clone());
        Ok(statements)
    }

    /// The call's own settings, after the connection's if the session does not hold those.
    /// `time_left` is what remains of a deadline.
    pub fn pin_transaction(
        &self,
        whole: bool,
        time_left: Option<Duration>,
    ) -> Result<Vec<Statement>> {
        self.pin_call(Extent::Transaction, whole, time_left)
    }

    /// The same, for as long as `extent` says.
    pub fn pin_call(
        &self,
        extent: Extent,
        whole: bool,
        time_left: Option<Duration>,
    ) -> Result<Vec<Statement>> {
        let mut settings = if whole { self.of_connection()? } else { Vec::new() };
        let of_role = self.role.iter().flat_map(|role| role.timeouts.settings());
        settings.extend(of_role.map(|(name, value)| (name, value.into())));
        let is_own_timeout = self.database.timeout.is_some() || self.role.is_some();
        settings
            .extend(time_left.or(is_own_timeout.then(|| self.statement_timeout())).map(timeout));
        let own = self.database.local_settings.iter();
        settings.extend(own.map(|(name, value)| (name.as_str(), value.into())));
        let identity = self.database.identity()?;
        // The caller's come last, so that no spec replaces them.
        settings
            .extend(identity.and_then(|own| own.role.as_ref()).map(|role| ("role", role.into())));
        let mut statements = self.set(extent, settings, self.role)?;
        let claimed = identity.into_iter().flat_map(|own| &own.settings);
        let claimed =
            claimed.map(|(name, value)| (name.as_str(), self.clamp(name, value.into(), self.role)));
        if !self.has_workers {
            statements.extend(control::set_unseen(extent, claimed));
            return Ok(statements);
        }
        // A policy or a default reads them on a worker, which gets only a `SET LOCAL` that follows this.
        let own = self.database.local_settings.iter().filter(|(name, _)| name.contains('.'));
        let read_there: Vec<_> =
            own.map(|(name, value)| (name.as_str(), value.into())).chain(claimed).collect();
        if !read_there.is_empty() {
            statements.push(control::set(extent, "citus.propagate_set_commands", "local")?);
            statements.extend(self.set(extent, read_there, self.role)?);
        }
        Ok(statements)
    }

    fn of_connection(&self) -> Result<Vec<Setting<'o>>> {
        let connection = &*self.database.settings;
        // SQL_ASCII converts nothing, and would fail a whole result for one byte that is not UTF-8.
        let encoding = if self.baseline.is_sql_ascii { "SQL_ASCII" } else { "UTF8" };
        let fixed = PINNED.into_iter().chain([("client_encoding", encoding)]);
        let libpqs = connection.target.settings().iter().map(|(name, value)| (&**name, &**value));
        // This sets the output style alone, and keeps the order of day and month.
        let style = [("DateStyle", "ISO")];
        let mut settings: Vec<_> =
            fixed.chain(libpqs).chain(style).map(|(name, value)| (name, value.into())).collect();
        settings.push(timeout(connection.statement_timeout));
        if let Some(schemas) = &connection.search_path {
            let quoted = schemas.iter().map(|schema| Ok(Ident::new(schema)?.to_string()));
            settings.push(("search_path", quoted.collect::<Result<Vec<_>>>()?.join(", ").into()));
        }
        Ok(settings)
    }

    fn set(
        &self,
        extent: Extent,
        settings: Vec<Setting<'_>>,
        role: Option<&Role>,
    ) -> Result<Vec<Statement>> {
        let set = |(name, value)| control::set(extent, name, &self.clamp(name, value, role));
        settings.into_iter().map(set).collect()
    }

    fn clamp<'v>(&self, name: &str, value: Cow<'v, str>, role: Option<&Role>) -> Cow<'v, str> {
        self.owners_timeouts(role).fold(value, |value, set| set.clamp(name, value))
    }

    fn owners_timeouts<'r>(&'r self, role: Option<&'r Role>) -> impl Iterator<Item = &'r Timeouts> {
        std::iter::once(&self.baseline.timeouts).chain(role.map(|role| &role.timeouts))
    }
}

fn timeout(limit: Duration) -> Setting<'static> {
    (timeouts::STATEMENT, timeouts::milliseconds(limit).into())
}
