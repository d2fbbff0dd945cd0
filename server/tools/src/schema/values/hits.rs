//! The values that `find_value` has found, ranked and written as a table.

use std::cmp::Reverse;

use indexmap::IndexMap;
use pgwright_runtime::result::{ColumnType, Table};
use serde_json::Value;

use super::json;
use super::pattern::{Likeness, Sought};
use crate::schema::tables::{Column, Family, TableInfo};

const MAX_SHOWN: usize = 12;
/// Looser fits are shown only up to so many rows, and so many of one column.
const MAX_LOOSE: usize = 8;
const MAX_OF_A_COLUMN: usize = 3;
/// A longer value is cut to this many characters around what was found.
const MAX_CHARS: usize = 120;
const MAX_DEPTH: usize = 20;

#[derive(PartialEq, Eq, Hash)]
struct Place<'s> {
    table: &'s str,
    column: &'s str,
    /// Inside a document or an array.
    path: String,
    value: String,
}

pub(super) struct Hits<'s> {
    sought: &'s Sought,
    /// How well each fits, and in how many rows it was seen.
    found: IndexMap<Place<'s>, (Likeness, u64)>,
}

impl<'s> Hits<'s> {
    pub fn new(sought: &'s Sought) -> Self {
        Self { sought, found: IndexMap::new() }
    }

    /// Keeps a value that was seen in so many rows, if it fits.
    pub fn add(&mut self, table: &'s TableInfo, column: &'s Column, value: &str, rows: u64) {
        let is_nested = matches!(column.family, Family::Json | Family::Texts);
        let mut keep = |path: &str, value: &str| {
            let Some((likeness, at)) = self.sought.judge(value) else { return };
            // A number that is nearly the same is another number.
            if likeness > Likeness::Respelt
                && matches!(column.family, Family::Integer | Family::Uuid)
            {
                return;
            }
            let (path, value) = (path.to_owned(), excerpt(value, at));
            let place = Place { table: &table.about.name, column: &column.name, path, value };
            let (_, seen) = self.found.entry(place).or_insert((likeness, 0));
            *seen = if is_nested { *seen + rows } else { rows.max(*seen) };
        };
        match serde_json::from_str::<Value>(value).ok().filter(|_| is_nested) {
            Some(document) => {
                json::walk(&document, "", MAX_DEPTH, &mut |path, value| match value {
                    Value::String(text) => keep(path, text),
                    Value::Number(number) => keep(path, &number.to_string()),
                    _ => {}
                })
            }
            None => keep("", value),
        }
    }

    /// The best, and how many more there are.
    pub fn table(mut self) -> (Table, usize) {
        self.found.sort_by_cached_key(|place, (likeness, rows)| {
            (*likeness, Reverse(*rows), place.value.len())
        });
        let mut table =
            Table::new(["table", "column", "value", "match"].map(|name| (name, ColumnType::TEXT)));
        let mut shown = Vec::<&Place<'_>>::new();
        for (place, (likeness, _)) in &self.found {
            let same = shown
                .iter()
                .filter(|other| (other.table, other.column) == (place.table, place.column));
            let is_close = *likeness <= Likeness::Respelt;
            if shown.len() < MAX_SHOWN
                && (is_close || shown.len() < MAX_LOOSE && same.count() < MAX_OF_A_COLUMN)
            {
                let fit = match place.path.as_str() {
                    "" => likeness.name().to_owned(),
                    "[]" => format!("{}, as an item", likeness.name()),
                    path => format!("{}, at {path}", likeness.name()),
                };
                table.push([place.table, place.column, &place.value, &fit].map(Some));
                shown.push(place);
            }
        }
        (table, self.found.len() - shown.len())
    }
}

fn excerpt(value: &str, at: usize) -> String {
    let length = value.chars().count();
    if length <= 2 * MAX_CHARS {
        return value.to_owned();
    }
    let start = at.saturating_sub(MAX_CHARS / 3);
    let part: String = value.chars().skip(start).take(MAX_CHARS).collect();
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    format!("{}{part}{}", mark(start > 0), mark(start + MAX_CHARS < length))
}
