//! The operator's notes, with the tables that each is about.

use pgwright_language::model::Kind;
use pgwright_runtime::Result;
use pgwright_runtime::engine::Call;

use super::tables::{Catalog, TableId};

/// A spec of `kind: note`.
pub(super) struct Note {
    pub text: String,
    /// Empty for a note on the whole database.
    pub tables: Vec<TableId>,
}

/// The notes of the call's connection. One whose tables the caller cannot see is not for the caller.
pub(super) fn notes(call: &Call, catalog: &Catalog) -> Result<Vec<Note>> {
    let connection = call.database()?.name();
    let entries = call.engine().listed(Kind::Note, call.caller());
    let specs = entries.iter().map(|entry| entry.spec());
    let notes =
        specs.filter(|spec| spec.connection.as_deref().is_none_or(|name| name == connection));
    let notes = notes.filter_map(|spec| {
        let tables = spec.tables.iter().filter_map(|name| catalog.named(name));
        let tables: Vec<_> =
            tables.filter(|table| table.is_listed()).map(|table| table.id).collect();
        let text = spec.text.split_whitespace().collect::<Vec<_>>().join(" ");
        (tables.is_empty() == spec.tables.is_empty()).then_some(Note { text, tables })
    });
    Ok(notes.collect())
}
