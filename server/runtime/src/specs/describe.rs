//! Has a database describe SQL that is to become a spec's.

use pgwright_postgres::sql::trusted;

use crate::config::Permission;
use crate::database::ScopedDatabase;
use crate::result::Table;
use crate::sql::Bind;
use crate::{Result, gate};

/// What the statement needs, and its parameters and columns. It is the operator's, so it may call
/// anything, and it is not run.
pub async fn describe(database: &ScopedDatabase, sql: &str) -> Result<(Permission, Table)> {
    let analysis = gate::analyse(sql, Permission::Write)?;
    let statement = trusted::statement(sql.to_owned(), Default::default());
    let gated = gate::spec_statement(statement, &analysis, &database.settings.policy)?;
    let (needs, nulls) = (gated.command().needs(), vec![Bind::null(); gated.parameters()]);
    Ok((needs, database.fetch(gated.bind(nulls)?.into_statement().describe_only()).await?))
}
