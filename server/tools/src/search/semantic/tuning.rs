//! The settings of pgvector's index scans, applied for one search only.

use serde_json::{Map, Value};

use crate::search::compose::{Part, emit, joined, part, statement};
use pgwright_runtime::result::Table;
use pgwright_runtime::sql::{Bind, Statement};

pub(super) const EF_SEARCH: &str = "hnsw.ef_search";
pub(super) const PROBES: &str = "ivfflat.probes";
pub(super) const ITERATIVE_SCAN: [&str; 2] = ["hnsw.iterative_scan", "ivfflat.iterative_scan"];

#[derive(Clone, Copy)]
pub(super) enum Level {
    Exactly(usize),
    /// Leaves a higher value that the database's owner chose.
    AtLeast(usize),
    /// Lets the scan go on until it has enough rows. They are sorted again afterwards.
    RelaxedOrder,
    Off,
}

/// Settings by name.
#[derive(Default)]
pub(in crate::search) struct Tuning(pub(super) Vec<(&'static str, Level)>);

impl Tuning {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The statements that go before the search. The last one's row is for [`Self::applied`].
    ///
    /// The settings end with the transaction, so they are safe behind a pooler. Cloudberry passes
    /// an extension's setting only to segment workers that already run, and they forget a local
    /// one at once. So there the workers are started first, and the setting is the session's.
    pub fn apply(&self, is_cloudberry: bool) -> Vec<Statement> {
        let is_local = if is_cloudberry { "false" } else { "true" };
        let calls =
            self.0.iter().map(|&(name, level)| set_config(name, value(name, level), is_local));
        let set = statement!("SELECT ", joined(calls, ", "));
        match is_cloudberry {
            _ if self.is_empty() => Vec::new(),
            true => vec![Statement::new("SELECT count(*) FROM gp_dist_random('gp_id')", []), set],
            false => vec![set],
        }
    }

    /// What follows the search on Cloudberry, where a rollback does not reach the workers' settings.
    pub fn reset(&self, is_cloudberry: bool) -> Option<Statement> {
        let calls = self.0.iter().map(|&(name, _)| set_config(name, "NULL", "false"));
        (is_cloudberry && !self.is_empty()).then(|| statement!("SELECT ", joined(calls, ", ")))
    }

    /// The values that held, by name.
    pub fn applied(&self, table: &Table) -> Map<String, Value> {
        let values = table.rows().flat_map(|row| row.cells()).flatten();
        let typed = values
            .map(|cell| cell.text.parse::<u64>().map_or_else(|_| cell.text.into(), Value::from));
        self.0.iter().map(|(name, _)| (*name).to_owned()).zip(typed).collect()
    }
}

fn set_config(name: &'static str, value: impl Part, is_local: &'static str) -> impl Part {
    part(move |sql| emit!(sql, "set_config('", name, "', ", value, ", ", is_local, ")"))
}

fn value(name: &'static str, level: Level) -> impl Part {
    part(move |sql| match level {
        Level::Exactly(number) => emit!(sql, Bind::text(number.to_string())),
        // The setting is null or empty until the backend has loaded pgvector.
        Level::AtLeast(number) => emit!(
            sql,
            ("greatest(nullif(current_setting('", name, "', true), '')::int, "),
            (Bind::text(number.to_string()), ")::text"),
        ),
        Level::Off => emit!(sql, "'off'"),
        Level::RelaxedOrder => emit!(sql, "'relaxed_order'"),
    })
}
