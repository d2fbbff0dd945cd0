//! The settings of pgvector's index scans, applied for one search only.
//!
//! They are made with `SET`, which Citus passes to its workers and Pgpool-II to its standbys.
//! Neither passes on a call of `set_config`.

use serde_json::{Map, Value};

use crate::search::compose::{Part, emit, statement};
use crate::search::table::SearchedTable;
use pgwright_runtime::sql::{Builder, Statement};

pub(super) const EF_SEARCH: &str = "hnsw.ef_search";
pub(super) const PROBES: &str = "ivfflat.probes";
pub(super) const ITERATIVE_SCAN: [&str; 2] = ["hnsw.iterative_scan", "ivfflat.iterative_scan"];

#[derive(Clone, Copy)]
pub(super) enum Level {
    Number(usize),
    /// Lets the scan go on until it has enough rows. They are sorted again afterwards.
    RelaxedOrder,
    Off,
}

/// Settings by name.
#[derive(Default)]
pub(in crate::search) struct Tuning(pub(super) Vec<(&'static str, Level)>);

impl Tuning {
    /// The statements that go before the search.
    ///
    /// The settings end with the transaction, so they are safe behind a pooler. Cloudberry passes
    /// an extension's setting only to segment workers that already run, and they forget a local
    /// one at once. So there the workers are started first, and the setting is the session's.
    pub fn apply(&self, table: &SearchedTable<'_>) -> Vec<Statement> {
        let (first, set) = match table.profile.is_cloudberry() {
            _ if self.0.is_empty() => return Vec::new(),
            true => (Some("SELECT count(*) FROM gp_dist_random('gp_id')"), "SET "),
            false => {
                let propagate = "SET LOCAL citus.propagate_set_commands TO local";
                (table.source().shape.is_in_citus.then_some(propagate), "SET LOCAL ")
            }
        };
        let settings = self.0.iter().map(|(name, level)| statement!(set, name, " TO ", level));
        let first = first.map(|text| statement!(text));
        first.into_iter().chain(settings).map(housekeeping).collect()
    }

    /// What follows the search on Cloudberry, where a rollback does not reach the workers' settings.
    pub fn reset(&self, table: &SearchedTable<'_>) -> Vec<Statement> {
        let settings = self.0.iter().filter(|_| table.profile.is_cloudberry());
        settings.map(|(name, _)| housekeeping(statement!("RESET ", name))).collect()
    }

    /// The values, by name.
    pub fn report(&self) -> Map<String, Value> {
        let value = |level: Level| match level {
            Level::Number(number) => Value::from(number),
            Level::RelaxedOrder => "relaxed_order".into(),
            Level::Off => "off".into(),
        };
        self.0.iter().map(|&(name, level)| (name.to_owned(), value(level))).collect()
    }
}

impl Part for Level {
    fn write_to(&self, sql: &mut Builder) {
        match self {
            Self::Number(number) => emit!(sql, number),
            Self::RelaxedOrder => emit!(sql, "relaxed_order"),
            Self::Off => emit!(sql, "off"),
        }
    }
}

fn housekeeping(statement: Statement) -> Statement {
    statement.own().for_effect().unprepared()
}
