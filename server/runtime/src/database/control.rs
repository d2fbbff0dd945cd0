//! The statements that open, set up and close a session or a transaction.
//!
//! Settings are made with `SET`, which Pgpool-II passes to its standbys and Citus to its workers.
//! Neither passes on a call of `set_config`.

use std::borrow::Cow;
use std::sync::LazyLock;

use crate::Result;
use crate::gate::tokens;
use crate::result::Table;
use crate::sql::{Bind, Builder, Ident, Statement};

macro_rules! fixed {
    ($($(#[$doc:meta])* $name:ident = $text:literal;)*) => {$(
        $(#[$doc])*
        pub(super) static $name: LazyLock<Statement> = LazyLock::new(|| Statement::new($text, []).for_effect());
    )*};
}

fixed! {
    /// Whatever the default, each statement sees the catalogs as they are once it has its locks.
    BEGIN_READ = "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY";
    BEGIN_SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
    /// With no `READ WRITE`, so that the owner's `default_transaction_read_only` holds.
    BEGIN_WRITE = "BEGIN";
    COMMIT = "COMMIT";
    ROLLBACK = "ROLLBACK";
    SAVEPOINT = "SAVEPOINT pgwright";
    ROLLBACK_TO_SAVEPOINT = "ROLLBACK TO SAVEPOINT pgwright";
    RELEASE_SAVEPOINT = "RELEASE SAVEPOINT pgwright";
    /// This one stays open, so under the same name a rollback to the other could undo its work.
    BEFORE_TYPES = "SAVEPOINT pgwright_types";
    BACK_TO_BEFORE_TYPES = "ROLLBACK TO SAVEPOINT pgwright_types";
    /// A session's advisory locks outlive a rollback, and any view or function may take one.
    UNLOCK = "SELECT pg_catalog.pg_advisory_unlock_all()";
    /// What `lastval` and `currval` read outlives a rollback too.
    DISCARD_SEQUENCES = "DISCARD SEQUENCES";
    /// So does `PREPARE`. `DEALLOCATE ALL` would also drop what a pooler prepared for its clients.
    DEALLOCATE = "DO $$ DECLARE left_behind text; BEGIN
        FOR left_behind IN SELECT name FROM pg_catalog.pg_prepared_statements WHERE from_sql LOOP
            EXECUTE pg_catalog.format('DEALLOCATE %I', left_behind);
        END LOOP; END $$";
    /// To compile a large question about the catalog takes a hundred times as long as to run it.
    NO_JIT = "SET LOCAL jit TO off";
    DISCARD = "DISCARD ALL";
    /// A trigger's temporary table outlives a commit, and so does a cursor that it holds.
    DISCARD_TEMP = "DISCARD TEMP";
    CLOSE_CURSORS = "CLOSE ALL";
}

/// Removes what outlives a transaction: advisory locks, a `setseed`, a `PREPARE`, `lastval`.
///
/// A direct session is only asked whether a `PREPARE` is left, since it can be reset later.
pub(super) fn tidying(is_direct: bool) -> Vec<Statement> {
    // Pgpool-II would prepare it on a standby, and can hang if it must move it after a guard has failed.
    const TIDY: &str = "/*NO LOAD BALANCE*/
        SELECT pg_catalog.pg_advisory_unlock_all(), pg_catalog.setseed($1),
        EXISTS (SELECT FROM pg_catalog.pg_prepared_statement() WHERE from_sql)";
    let tidy = Statement::new(TIDY, [Bind::text(fastrand::f64().to_string())]);
    if is_direct { vec![tidy] } else { vec![DISCARD_SEQUENCES.clone(), DEALLOCATE.clone(), tidy] }
}

/// Reads the last result of [`tidying`].
pub(super) fn is_prepared_left(tidied: &Table) -> bool {
    tidied.rows().any(|row| row.text(2) == Some("t"))
}

/// How long a setting holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Session,
    Transaction,
}

/// Gives a setting a value, which is read as `set_config` would read it.
pub(super) fn set(extent: Extent, name: &str, value: &str) -> Result<Statement> {
    let mut sql = Builder::default();
    sql.text(if extent == Extent::Session { "SET " } else { "SET LOCAL " });
    for (index, part) in name.split('.').enumerate() {
        sql.text(if index == 0 { "" } else { "." }).ident(&Ident::new(part)?);
    }
    sql.text(" TO ");
    match name.to_ascii_lowercase().as_str() {
        // `SET` would take one string for one name.
        "search_path" | "temp_tablespaces" => {
            for (index, item) in names_in(value).iter().enumerate() {
                sql.text(if index == 0 { "" } else { ", " }).literal(item);
            }
        }
        _ => _ = sql.literal(value),
    }
    Ok(sql.finish().own().for_effect().unprepared())
}

/// Makes settings from binds, which PostgreSQL's statistics do not show.
pub(super) fn set_unseen<'s>(
    extent: Extent,
    settings: impl Iterator<Item = (&'s str, Cow<'s, str>)>,
) -> Option<Statement> {
    let mut sql = Builder::default();
    for (index, (name, value)) in settings.enumerate() {
        sql.text(if index == 0 { "SELECT " } else { ", " }).text("pg_catalog.set_config(");
        sql.bind(Bind::text(name))
            .text(", ")
            .bind(Bind::text(value))
            .text(if extent == Extent::Session { ", false" } else { ", true" });
        sql.text(") IS NULL");
    }
    (!sql.written().is_empty()).then(|| sql.finish().own().for_effect())
}

/// The names of a list such as `"$user", Public`. There is always one.
fn names_in(list: &str) -> Vec<String> {
    let mut is_quoted = false;
    let items = list.split(|character| {
        is_quoted ^= character == '"';
        character == ',' && !is_quoted
    });
    let name = |item: &str| match item.starts_with('"') {
        true => tokens::unquoted(item),
        false => item.to_ascii_lowercase(),
    };
    items.map(str::trim).map(name).collect()
}
