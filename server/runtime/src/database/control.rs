//! The statements that open, pin and close a session or a transaction.

use std::sync::LazyLock;
use std::time::Duration;

use crate::Result;
use crate::config::ConnectionSettings;
use crate::sql::{Bind, Builder, Ident, Statement};

macro_rules! fixed {
    ($($(#[$doc:meta])* $name:ident = $text:literal;)*) => {$(
        $(#[$doc])*
        pub(super) static $name: LazyLock<Statement> = LazyLock::new(|| Statement::new($text, []).for_effect());
    )*};
}

fixed! {
    BEGIN_READ = "BEGIN READ ONLY";
    BEGIN_SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
    BEGIN_WRITE = "BEGIN READ WRITE";
    COMMIT = "COMMIT";
    ROLLBACK = "ROLLBACK";
    /// A session's advisory locks outlive a rollback, and any view or function may take one.
    UNLOCK = "SELECT pg_catalog.pg_advisory_unlock_all()";
    DISCARD = "DISCARD ALL";
}

/// What makes the server read SQL as the gate did, and write values in the forms that we read.
const PINNED: [(&str, &str); 5] = [
    ("standard_conforming_strings", "on"),
    ("client_encoding", "UTF8"),
    ("extra_float_digits", "1"),
    ("bytea_output", "hex"),
    ("idle_in_transaction_session_timeout", "5000"),
];

/// The settings under which every statement of a connection runs.
pub(super) fn pinned(settings: &ConnectionSettings) -> Result<Vec<(String, String)>> {
    let mut pinned: Vec<_> =
        PINNED.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect();
    pinned.extend_from_slice(settings.target.settings());
    // This sets the output style alone, and keeps the order of day and month.
    pinned.push(("DateStyle".to_owned(), "ISO".to_owned()));
    pinned.push(timeout(settings.statement_timeout));
    if let Some(schemas) = &settings.search_path {
        let quoted: Vec<_> = schemas
            .iter()
            .map(|schema| Ok(Ident::new(schema)?.to_string()))
            .collect::<Result<_>>()?;
        pinned.push(("search_path".to_owned(), quoted.join(", ")));
    }
    Ok(pinned)
}

pub(super) fn timeout(limit: Duration) -> (String, String) {
    ("statement_timeout".to_owned(), limit.as_millis().to_string())
}

/// Applies settings until the transaction ends.
pub(super) fn set_local<'s>(settings: impl Iterator<Item = &'s (String, String)>) -> Statement {
    let mut sql = Builder::default();
    sql.text("SELECT true");
    set_each(&mut sql, settings, "true");
    sql.finish().own()
}

/// Applies settings to the session, but only if the backend is the one that greeted us: through
/// a pooler they would reach other clients. Its row holds whether it is, then each new value.
pub(super) fn set_up_session(pinned: &[(String, String)], announced_pid: i32) -> Statement {
    const POOLED: &str = "pg_catalog.pg_backend_pid() <> $1";
    let mut sql = Builder::default();
    sql.text("SELECT pg_catalog.pg_backend_pid() = ").bind(Bind::integer(announced_pid.into()));
    set_each(&mut sql, pinned.iter(), POOLED);
    sql.text(", pg_catalog.set_config('default_transaction_read_only', 'on', ")
        .text(POOLED)
        .text(")");
    // This stops a statement whose client was killed. Some other systems refuse it.
    sql.text(", CASE WHEN pg_catalog.strpos(pg_catalog.version(), '-linux') > 0");
    sql.text(
        " AND pg_catalog.current_setting('client_connection_check_interval', true) IS NOT NULL",
    );
    sql.text(" THEN pg_catalog.set_config('client_connection_check_interval', '1000', ")
        .text(POOLED)
        .text(") END");
    sql.finish().own().unprepared()
}

fn set_each<'s>(
    sql: &mut Builder,
    settings: impl Iterator<Item = &'s (String, String)>,
    is_local: &'static str,
) {
    for (name, value) in settings {
        sql.text(", pg_catalog.set_config(")
            .bind(Bind::text(name))
            .text(", ")
            .bind(Bind::text(value));
        sql.text(", ").text(is_local).text(")");
    }
}
