//! Reads the catalog, or just enough to tell whether an earlier reading still holds.

use std::time::{Duration, Instant};

use pgwright_generated::schema_map::{self, Rows};
use pgwright_language::model::Arguments;
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::Table;
use pgwright_runtime::sql::{Bind, Builder, Statement};
use pgwright_runtime::{Error, Result};

use super::assemble::assemble;
use super::model::{Catalog, TableInfo};

/// The state of a database at the start of a call.
#[derive(Clone)]
pub(crate) struct ServerState {
    snapshot: String,
    structure: String,
    /// The role and its search path.
    viewpoint: String,
    statistics: String,
    pub role: String,
    /// Whether the database's encoding is UTF-8.
    pub is_unicode: bool,
    /// The server's clock, in seconds since 1970, and ours at that time.
    clock: (f64, Instant),
    locked: Vec<u32>,
}

impl ServerState {
    fn statement(earlier: Option<&Self>) -> Statement {
        let known = [earlier.map(|it| &it.snapshot), earlier.map(|it| &it.structure)];
        Statement::new(
            include_str!("state.sql"),
            known.map(|it| it.map_or_else(Bind::null, Bind::text)),
        )
    }

    fn of(table: &Table) -> Result<Self> {
        let row = table.one()?;
        Ok(Self {
            snapshot: row.get(0)?,
            structure: row.get(1)?,
            viewpoint: row.get(2)?,
            statistics: row.get(3)?,
            role: row.get(4)?,
            is_unicode: row.get(5)?,
            clock: (row.get(6)?, Instant::now()),
            locked: row.get(7)?,
        })
    }

    /// Whether the role sees the same tables, columns and keys as it did then.
    pub fn agrees_with(&self, earlier: &Self) -> bool {
        self.structure == earlier.structure && self.viewpoint == earlier.viewpoint
    }

    pub fn has_statistics_of(&self, earlier: &Self) -> bool {
        self.statistics == earlier.statistics
    }

    /// Whether a read of the table would have to wait.
    pub fn is_locked(&self, table: &TableInfo) -> bool {
        self.locked.contains(&table.about.oid)
    }

    /// Writes a condition that holds for this long from now, which bounds a whole batch.
    pub fn write_deadline(&self, sql: &mut Builder, time: Duration) {
        let (server, ours) = self.clock;
        let deadline = server + (ours.elapsed() + time).as_secs_f64();
        sql.text("pg_catalog.clock_timestamp() < pg_catalog.to_timestamp(");
        sql.bind(Bind::text(deadline.to_string())).text("::float8)");
    }
}

/// The present state, in one round trip.
pub(crate) async fn recheck(call: &Call, earlier: &ServerState) -> Result<ServerState> {
    ServerState::of(&call.fetch(ServerState::statement(Some(earlier))).await?)
}

/// Reads the users' schemas in one round trip, or else the one schema that `arguments` names.
pub(crate) async fn read(call: &Call, arguments: &Arguments) -> Result<(Catalog, ServerState)> {
    let sections = call.statements(&schema_map::SPEC, arguments).await?.into_iter().flatten();
    let statements = sections.map(|gated| gated.into_statement());
    let batch = std::iter::once(ServerState::statement(None)).chain(statements).collect();
    let mut tables = call.read(batch).await?.into_iter();
    let mut next = || tables.next().ok_or_else(|| Error::internal("the catalog lacks a section"));
    let state = ServerState::of(&next()?)?;
    let rows = Rows {
        tables: next()?.typed()?,
        protected: next()?.typed()?,
        comments: next()?.typed()?,
        indexes: next()?.typed()?,
        references: next()?.typed()?,
        families: next()?.typed()?,
        enums: next()?.typed()?,
        statistics: next()?.typed()?,
    };
    Ok((assemble(rows), state))
}
