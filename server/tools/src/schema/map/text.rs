//! Writes a map as a line for each table.

use std::collections::HashSet;

use pgwright_runtime::abridged;

use super::fit::{Detail, Shown, within};
use super::model::{Column, Mapped, Reference};
use crate::markdown::one_line;

pub(super) const LEGEND: &str = "table ~estimated rows: column type (? nullable, -> references)";
pub(super) const MAX_COMMENT_CHARS: usize = 120;

/// Whether the text takes at most `room` bytes.
pub(super) fn fits(shown: &[Shown<'_>], room: usize) -> bool {
    within(room, pieces(shown).map(|piece| piece.len()))
}

pub(super) fn write(shown: &[Shown<'_>]) -> String {
    pieces(shown).collect::<String>().trim_end_matches([',', ' ']).to_owned()
}

/// Each table with what ends it. Bare names come last, and share a line.
fn pieces(shown: &[Shown<'_>]) -> impl Iterator<Item = String> {
    let mut explained = HashSet::new();
    shown.iter().map(move |(table, detail)| match detail {
        Detail::Name => format!("{}, ", one_line(&table.about.name)),
        _ => format!("{}\n", one_line(&line(table, *detail, &mut explained))),
    })
}

/// An enum's labels are given where its type is first met, which `explained` keeps track of.
fn line<'m>(table: &'m Mapped, detail: Detail, explained: &mut HashSet<&'m str>) -> String {
    let about = &table.about;
    let mut line = about.name.clone();
    if !matches!(about.kind.as_str(), "table" | "partitioned_table") {
        line += &format!(" ({})", about.kind.replace('_', " "));
    }
    line.extend(about.approx_rows.map(|rows| format!(" ~{rows}")));
    if about.kind == "partitioned_table" {
        line += &format!(" ({} partitions)", about.partitions);
    }

    let mut parts = Vec::new();
    for column in &table.columns {
        let marks = marks(table, column);
        if detail >= Detail::Types {
            parts.push(format!("{} {}{marks}", column.name, sql_type(column, explained)));
        } else if detail == Detail::Columns || !marks.is_empty() {
            parts.push(format!("{}{marks}", column.name));
        }
    }
    let keys = [("PK", &table.primary_key)].into_iter();
    let keys = keys.chain(table.unique.iter().map(|key| ("UNIQUE", key)));
    let wide_keys = keys.filter(|(_, key)| key.len() > 1);
    parts.extend(wide_keys.map(|(kind, key)| format!("{kind}({})", key.join(", "))));
    for reference in table.references.iter().filter(|reference| reference.key.columns.len() > 1) {
        parts.push(format!("FK({}){}", reference.key.columns.join(", "), target(reference)));
    }
    if !parts.is_empty() {
        line += &format!(": {}", parts.join(", "));
    }
    if let Some(comment) = about.comment.as_ref().filter(|_| detail == Detail::Comments) {
        line += &format!(" -- {}", abridged(comment, MAX_COMMENT_CHARS));
    }
    line
}

fn sql_type<'m>(column: &'m Column, explained: &mut HashSet<&'m str>) -> String {
    let mut text = column.sql_type.clone();
    if let Some(labels) = &column.labels
        && explained.insert(&column.sql_type)
    {
        let quoted: Vec<_> =
            labels.iter().map(|label| format!("'{}'", label.replace('\'', "''"))).collect();
        text += &format!("{{{}}}", quoted.join(","));
    }
    text + if column.nullable { "?" } else { "" }
}

/// The keys that consist of this column alone.
fn marks(table: &Mapped, column: &Column) -> String {
    let mut marks = String::new();
    marks.extend(column.is_all_of(&table.primary_key).then_some(" PK"));
    marks.extend(table.is_unique(column).then_some(" UNIQUE"));
    let own = table.references.iter().filter(|reference| column.is_all_of(&reference.key.columns));
    marks.extend(own.map(target));
    marks
}

fn target(Reference { key, to_primary_key }: &Reference) -> String {
    match key.parent_columns.as_slice() {
        [_] if *to_primary_key => format!(" -> {}", key.parent_name),
        columns => format!(" -> {}({})", key.parent_name, columns.join(", ")),
    }
}
