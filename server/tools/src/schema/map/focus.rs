//! Reads a `focus` as the tables that it names, and the keywords that remain.

use pgwright_runtime::{Code, Error, Result, nearest};

use crate::schema::cache::Cached;
use crate::schema::notes::Note;
use crate::schema::rank::{Question, Scores};
use crate::schema::tables::{TableId, TableInfo};

#[derive(Default)]
pub(super) struct Focus {
    pub tables: Vec<TableId>,
    pub keywords: Vec<String>,
    unmatched: Vec<String>,
}

impl Focus {
    /// Looks for each term among `tables`.
    pub fn new(terms: &[String], tables: &[&TableInfo], known: &Cached, notes: &[Note]) -> Self {
        let mut focus = Self::default();
        for term in terms.iter().map(|term| term.trim()).filter(|term| !term.is_empty()) {
            // Several names are often sent as one string.
            let parts: Vec<_> = term.split([',', ' ']).filter(|part| !part.is_empty()).collect();
            let is_list =
                term.contains(',') || parts.iter().all(|part| !named(tables, part).is_empty());
            let is_name = !named(tables, term).is_empty();
            for term in if is_list && !is_name { parts } else { vec![term] } {
                let found = named(tables, term);
                let is_matched = || {
                    let scores = Scores::new(
                        &known.catalog,
                        known.index(),
                        &Question::of_keywords(term),
                        notes,
                    );
                    tables.iter().any(|table| scores.has(table.id))
                };
                match found.is_empty() {
                    true if is_matched() => focus.keywords.push(term.to_owned()),
                    true => focus.unmatched.push(term.to_owned()),
                    false => {}
                }
                let new: Vec<_> =
                    found.into_iter().filter(|id| !focus.tables.contains(id)).collect();
                focus.tables.extend(new);
            }
        }
        focus
    }

    /// A notice of the terms that match nothing, or an error if nothing else was asked.
    pub fn complaint(&self, tables: &[&TableInfo], has_question: bool) -> Result<Option<String>> {
        let Some(first) = self.unmatched.first() else { return Ok(None) };
        let message =
            format!("no table, column or comment matches `{}`", self.unmatched.join("`, `"));
        if has_question || !self.tables.is_empty() || !self.keywords.is_empty() {
            return Ok(Some(format!("In `focus`, {message}.")));
        }
        Err(Error::new(Code::ObjectNotFound, message)
            .with_suggestions(&nearest(first, tables.iter().map(|table| table.about.name.as_str())))
            .with_hint("Call schema_map without `focus` for every table."))
    }
}

/// The tables of that name, in any schema.
fn named(tables: &[&TableInfo], term: &str) -> Vec<TableId> {
    let is_named = |TableInfo { about, .. }: &TableInfo| {
        let rest = term.strip_prefix(&about.schema).and_then(|rest| rest.strip_prefix('.'));
        let mut names = [term].into_iter().chain(rest);
        names.any(|name| name == about.name || name.eq_ignore_ascii_case(&about.bare_name))
    };
    tables.iter().filter(|table| is_named(table)).map(|table| table.id).collect()
}
