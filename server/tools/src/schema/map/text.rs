//! Writes a map as a line for each table.

use std::collections::HashSet;

use pgwright_runtime::abridged;

use super::page::{Detail, MAX_COMMENT_CHARS, Page, Shown, within};
use crate::markdown::one_line;
use crate::schema::rows::{listed, quoted};
use crate::schema::tables::{Column, Link, Origin, TableInfo};

/// What has been said once, and need not be again.
#[derive(Default)]
struct Said<'m> {
    enums: HashSet<&'m str>,
    notes: HashSet<usize>,
}

/// How to read this text.
pub(super) fn legend(text: &str) -> String {
    let inferred = if text.contains(" ~> ") { ", ~> inferred reference" } else { "" };
    format!("table ~estimated rows: column type (? nullable, -> references{inferred})")
}

/// Whether the text takes at most `room` bytes.
pub(super) fn fits<'m>(page: &Page<'m>, shown: &[Shown<'m>], room: usize) -> bool {
    within(room, pieces(page, shown).map(|piece| piece.len()))
}

pub(super) fn write<'m>(page: &Page<'m>, shown: &[Shown<'m>]) -> String {
    pieces(page, shown).collect::<String>().trim_end_matches([',', ' ']).to_owned()
}

/// Each table with what ends it. Bare names come last, and share a line.
fn pieces<'m>(page: &Page<'m>, shown: &[Shown<'m>]) -> impl Iterator<Item = String> {
    let mut said = Said::default();
    shown.iter().map(move |shown| {
        if shown.1 == Detail::Name {
            return format!("{}, ", one_line(&shown.0.about.name));
        }
        let mut text = format!("{}\n", one_line(&line(page, *shown, &mut said)));
        for (_, note) in page.notes(*shown).filter(|(place, _)| said.notes.insert(*place)) {
            let names: Vec<_> =
                note.tables.iter().map(|id| &*page.keys.catalog[*id].about.name).collect();
            text += &format!(
                "  {}\n",
                one_line(&format!("Note on {}: {}", names.join(", "), note.text))
            );
        }
        text
    })
}

fn line<'m>(page: &Page<'m>, shown @ (table, detail): Shown<'m>, said: &mut Said<'m>) -> String {
    let about = &table.about;
    let mut line = about.name.clone();
    if !matches!(about.kind.as_str(), "table" | "partitioned_table") {
        line += &format!(" ({})", about.kind.replace('_', " "));
    }
    line.extend(about.approx_rows.map(|rows| format!(" ~{rows}")));
    line.extend(about.row_security.then_some(" (row security)"));
    if about.kind == "partitioned_table" {
        line += &format!(" ({} partitions)", about.partitions);
    }

    let references: Vec<_> = page.references(shown).collect();
    let mut parts = Vec::new();
    for column in &table.columns {
        let marks = marks(page, table, column, &references);
        if detail >= Detail::Types || page.is_asked_for(table, column) {
            let remarks = page.remarks(column, detail);
            parts.push(format!("{} {}{marks}{remarks}", column.name, sql_type(column, said)));
        } else if detail == Detail::Columns && !column.always_null || !marks.is_empty() {
            parts.push(format!("{}{marks}", column.name));
        }
    }
    let omitted = table.columns.len() - parts.len();
    let keys = [("PK", &table.primary_key)].into_iter();
    let keys = keys
        .chain(table.unique.iter().filter(|_| detail >= Detail::Types).map(|key| ("UNIQUE", key)));
    let wide_keys = keys.filter(|(_, key)| key.len() > 1);
    parts.extend(wide_keys.map(|(kind, key)| format!("{kind}({})", key.join(", "))));
    for link in references.iter().filter(|link| link.columns.len() > 1) {
        parts.push(format!("FK({}){}", link.columns.join(", "), target(page, link)));
    }
    parts.extend((omitted > 0).then(|| format!("+{omitted} more")));
    if !parts.is_empty() {
        line += &format!(": {}", parts.join(", "));
    }
    let is_wanted = |comment: &&String| detail == Detail::Comments || page.is_touched(comment);
    if let Some(comment) = about.comment.as_ref().filter(is_wanted) {
        line += &format!(" -- {}", abridged(comment, MAX_COMMENT_CHARS));
    }
    line
}

/// An enum's labels are given where its type is first met.
fn sql_type<'m>(column: &'m Column, said: &mut Said<'m>) -> String {
    let mut text = column.sql_type.clone();
    if text.starts_with("timestamp") {
        // Six digits are the default.
        text = text.replace("(6)", "");
    }
    if let Some(labels) = &column.labels
        && said.enums.insert(&column.sql_type)
    {
        text += &format!("{{{}}}", listed(labels.iter()));
    }
    text + if column.nullable { "?" } else { "" }
}

/// The keys that consist of this column alone.
fn marks(page: &Page<'_>, table: &TableInfo, column: &Column, references: &[&Link]) -> String {
    let mut marks = String::new();
    marks.extend(column.is_all_of(&table.primary_key).then_some(" PK"));
    marks.extend(table.unique.iter().any(|key| column.is_all_of(key)).then_some(" UNIQUE"));
    let own = references.iter().filter(|link| column.is_all_of(&link.columns));
    marks.extend(own.map(|link| target(page, link)));
    marks
}

fn target(page: &Page<'_>, link: &Link) -> String {
    let parent = &page.keys.catalog[link.parent];
    let mut text =
        format!(" {} {}", if link.is_inferred() { "~>" } else { "->" }, parent.about.name);
    if link.parent_columns.len() > 1 || link.parent_columns != parent.primary_key {
        text += &format!("({})", link.parent_columns.join(", "));
    }
    if let Origin::Polymorphic { column, value } = &link.origin {
        text += &format!(" if {column}={}", quoted(value));
    }
    text
}
