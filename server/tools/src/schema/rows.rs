//! How the schema tools read rows that nobody wrote a query for.

use std::time::Duration;

use pgwright_runtime::Result;
use pgwright_runtime::database::ScopedDatabase;
use pgwright_runtime::engine::Call;

/// The call's database, for statements that give up rather than wait for a lock or run long.
pub(super) fn unobtrusive(call: &Call, time: Duration) -> Result<ScopedDatabase> {
    let database = call.database()?.clone();
    let time = time.min(database.settings.statement_timeout);
    let database = database.with_timeout(time).with_setting("lock_timeout", "50ms");
    // The same rows come first each time, and no other core is taken.
    Ok(database
        .with_setting("synchronize_seqscans", "off")
        .with_setting("max_parallel_workers_per_gather", "0"))
}

/// Text as a constant of SQL.
pub(super) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// Texts as constants, with commas between.
pub(super) fn listed<'t>(texts: impl Iterator<Item = &'t String>) -> String {
    texts.map(|text| quoted(text)).collect::<Vec<_>>().join(",")
}

/// Some names, and how many more there are.
pub(super) fn some_of<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    let mut names = names.into_iter();
    let shown = names.by_ref().take(8).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The notice for a read that does not see every row.
pub(super) fn row_security<'n>(
    role: &str,
    tables: impl IntoIterator<Item = &'n str>,
) -> Option<String> {
    let tables = some_of(tables);
    (!tables.is_empty()).then(|| {
        format!("Row-level security applies to {tables}: role {role} sees only the rows that its policies allow.")
    })
}
