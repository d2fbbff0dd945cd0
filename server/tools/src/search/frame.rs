//! What every statement of a search has in common: its columns, its rows, and how ties are broken.

use super::compose::{Part, emit, joined, part};
use super::request::Request;
use super::scope::Scope;
use super::source::{Column, Source};
use super::table::SearchedTable;
use super::vector::is_vector;
use pgwright_runtime::sql::Ident;
use pgwright_runtime::{Error, Result};

#[derive(Clone)]
pub(super) struct Frame<'s> {
    pub source: &'s Source,
    pub scope: Scope<'s>,
    /// The table's columns in the result.
    pub payload: Vec<&'s Ident>,
    /// What the subqueries select: the payload, and what identifies a row.
    pub carried: Vec<&'s Ident>,
    /// Without a key, a row is known by its [`Self::content`].
    pub key: Option<&'s [Ident]>,
    tie_breaks: Vec<&'s Ident>,
}

impl<'s> Frame<'s> {
    pub fn new(table: &'s SearchedTable<'_>, request: &'s Request<'_>) -> Result<Self> {
        let source = table.source();
        let payload = match request.columns {
            Some(names) => named(source, names)?,
            None => {
                let is_noise = |column: &&Column| {
                    let last = column.name.name().rsplit('_').next().unwrap_or_default();
                    request.left_out.iter().any(|word| word.eq_ignore_ascii_case(last))
                };
                shown_by_default(source).filter(|column| !is_noise(column)).collect()
            }
        };
        let key = source.key();
        let tie_breaks: Vec<&Ident> = match key {
            Some(key) => key.iter().collect(),
            // The first column of a view is usually its key.
            None => {
                let first = source
                    .shape
                    .columns
                    .iter()
                    .find(|column| column.is_clear() && column.is_sortable());
                first.map(|column| &column.name).into_iter().collect()
            }
        };
        let payload: Vec<&Ident> = payload.into_iter().map(|column| &column.name).collect();
        let scope = Scope::new(source, &request.filters, request.predicate.as_ref())?;
        let mut frame = Self { source, scope, carried: payload.clone(), payload, key, tie_breaks };
        frame.tie_breaks.clone().into_iter().for_each(|name| frame.carry(name));
        Ok(frame)
    }

    /// The same rows, with other columns in the result.
    pub fn showing(&self, columns: &[&'s Ident]) -> Self {
        let mut frame = Self { payload: columns.to_vec(), ..self.clone() };
        columns.iter().for_each(|column| frame.carry(column));
        frame
    }

    /// Has the subqueries select this column too.
    pub fn carry(&mut self, column: &'s Ident) {
        if !self.carried.contains(&column) {
            self.carried.push(column);
        }
    }

    /// The carried columns, each followed by a comma.
    pub fn carried_list(&self) -> impl Part {
        joined(self.carried.iter().map(|name| (*name, ", ")), "")
    }

    /// What a row without a key is known by: all that is carried of it, less what is masked.
    pub fn content(&self) -> Vec<&'s Ident> {
        let is_masked = |name: &Ident| {
            self.source.column(name.name()).is_ok_and(|column| column.protection.is_some())
        };
        self.carried.iter().copied().filter(|name| !is_masked(name)).collect()
    }

    /// What follows a measure in `ORDER BY`, so that equal rows always come in the same order.
    pub fn tie_breaks(&self) -> impl Part {
        part(|sql| self.tie_breaks.iter().for_each(|name| emit!(sql, ", ", name)))
    }
}

/// The columns that the role may read, less the vectors, which are large and say nothing to a reader.
pub(super) fn shown_by_default(source: &Source) -> impl Iterator<Item = &Column> {
    source.shape.columns.iter().filter(|column| column.readable && !is_vector(column))
}

fn named<'s>(source: &'s Source, names: &[String]) -> Result<Vec<&'s Column>> {
    let mut columns: Vec<&Column> = Vec::new();
    for name in names {
        let column = source.column(name)?;
        if columns.iter().all(|earlier| earlier.name != column.name) {
            columns.push(column);
        }
    }
    if columns.is_empty() {
        return Err(Error::invalid(
            "the list of columns is empty; leave it out to get every column",
        ));
    }
    Ok(columns)
}
