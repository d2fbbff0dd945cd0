//! What must hold before vectors are written.

use crate::search::request::Target;
use crate::search::table::{Context, SearchedTable, explained};
use pgwright_runtime::sql::Statement;
use pgwright_runtime::{Error, Result};

/// Fails before anything is embedded, if the vectors could not be stored.
pub(super) async fn open<'c>(
    context: Context<'c>,
    target: Target<'_>,
) -> Result<SearchedTable<'c>> {
    context.database.check_writable()?;
    context.database.require_extension("vector").await?;
    SearchedTable::open(context, target).await
}

/// Refuses an update that postgres_fdw would make row by row. It finds each row by its `ctid`,
/// which names a row in every partition if the remote table is partitioned.
pub(super) async fn check_remote_update(
    table: &SearchedTable<'_>,
    update: &Statement,
) -> Result<()> {
    if !table.source().is_opaque() {
        return Ok(());
    }
    let is_by_address =
        |line: &str| line.contains("Remote SQL: UPDATE") && line.contains(" WHERE ctid = $1");
    let plan = table.fetch(explained(update.clone())).await?;
    if !plan.rows().filter_map(|row| row.text(0)).any(is_by_address) {
        return Ok(());
    }
    Err(Error::invalid("this update cannot be sent whole to the remote server, so it could change other rows; nothing was changed")
        .with_hint("It needs PostgreSQL 15, a plain `where`, and OPTIONS (extensions 'vector') on the foreign server. Or connect to that server itself."))
}
