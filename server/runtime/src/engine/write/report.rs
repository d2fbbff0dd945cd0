//! What a write did, as its caller is told.

use serde_json::{Map, Value};

use crate::engine::approval::{Effect, TableEffect};
use crate::gate::changes::list;
use crate::result::{Output, Table};

/// How many tables' rows are given one by one.
const LISTED_TABLES: usize = 50;

#[derive(Default)]
pub(super) struct Report {
    /// Each statement's result.
    pub tables: Vec<Table>,
    /// The rows that the statements changed themselves, without cascades and triggers.
    pub direct_rows: u64,
    pub effect: Effect,
    pub notices: Vec<String>,
    pub is_dry_run: bool,
}

/// Each table's rows, the most first.
pub(super) fn rows_by_table(effect: &Effect) -> Vec<(&String, u64)> {
    let total = |own: &TableEffect| own.inserted + own.updated + own.deleted + own.destroyed;
    let mut tables: Vec<_> = effect.tables.iter().map(|(name, own)| (name, total(own))).collect();
    tables.sort_by_key(|(_, rows)| std::cmp::Reverse(*rows));
    tables
}

impl Report {
    pub fn into_output(self) -> (Vec<Table>, Output) {
        let Self { tables, direct_rows, effect, notices, is_dry_run } = self;
        let mut output =
            Output { notices, ..Output::default() }.with_fact("rows_affected", direct_rows);
        if effect.rows != direct_rows {
            output = output.with_fact("rows_changed_in_all", effect.rows);
        }
        if effect.loses_data || effect.tables.len() > 1 {
            let listed = rows_by_table(&effect).into_iter().take(LISTED_TABLES);
            let listed: Map<_, _> =
                listed.map(|(name, rows)| (name.clone(), Value::from(rows))).collect();
            output = output.with_fact("rows_by_table", listed);
            if effect.tables.len() > LISTED_TABLES {
                output.notices.push(format!(
                    "`rows_by_table` has the {LISTED_TABLES} largest of {} tables.",
                    effect.tables.len()
                ));
            }
        }
        if effect.loses_data {
            let verb =
                if is_dry_run { "would destroy or overwrite" } else { "destroyed or overwrote" };
            let rows: u64 = effect.tables.values().map(|table| table.destroyed).sum();
            output.notices.push(format!("This {verb} data in {rows} rows."));
        }
        if !effect.dropped.is_empty() {
            let verb = if is_dry_run { "would drop" } else { "dropped" };
            output.notices.push(format!("This {verb} {}.", list(&effect.dropped)));
        }
        if is_dry_run {
            output = output.with_fact("dry_run", true);
            if !effect.plan.is_empty() {
                output = output.with_fact("plan", list_of(effect.plan));
            }
            output.notices.push(
                "Rolled back: no row was changed. A sequence that it advanced stays advanced."
                    .to_owned(),
            );
        }
        (tables, output)
    }
}

fn list_of(mut lines: Vec<String>) -> Vec<String> {
    let more = lines.len().saturating_sub(LISTED_TABLES);
    lines.truncate(LISTED_TABLES);
    lines.extend((more > 0).then(|| format!("and {more} more")));
    lines
}
