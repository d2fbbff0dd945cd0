//! What every form of a map is written from.

use std::collections::HashMap;

use pgwright_runtime::abridged;

use crate::schema::keys::Keys;
use crate::schema::notes::Note;
use crate::schema::rank::Question;
use crate::schema::rows::listed;
use crate::schema::tables::{Column, Link, TableId, TableInfo};

pub(super) const MAX_COMMENT_CHARS: usize = 120;
/// A column with more values than this has them shown only where the question names them.
const MAX_VALUES: usize = 8;
const MAX_ASKED_COLUMNS: usize = 10;
/// The names of more columns than this may not fit into an answer.
const VERY_WIDE: usize = 200;

/// How much is said of a table. Each step holds all that the one before it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    Name,
    Keys,
    Columns,
    Types,
    Comments,
}

/// A table, and how much to say of it.
pub(super) type Shown<'m> = (&'m TableInfo, Detail);

pub(super) struct Page<'m> {
    pub keys: &'m Keys<'m>,
    pub notes: &'m [Note],
    /// What was asked, and the chosen tables with their [`asked_columns`]. `None` for a whole map.
    pub asked: Option<(&'m Question, HashMap<TableId, Vec<&'m str>>)>,
}

impl<'m> Page<'m> {
    /// A table's keys. Where only keys are shown, those to itself and to tables off the page are left out.
    pub fn references(&self, (table, detail): Shown<'m>) -> impl Iterator<Item = &'m Link> {
        let links = self.keys.references(table.id).map(|key| &*key.link);
        links.filter(move |link| {
            detail > Detail::Keys
                || self.asked.as_ref().is_none_or(|(_, chosen)| {
                    chosen.contains_key(&link.parent) && link.parent != table.id
                })
        })
    }

    /// Whether the question has a word of this text.
    pub fn is_touched(&self, text: &str) -> bool {
        self.asked.as_ref().is_some_and(|(question, _)| question.touches(text))
    }

    /// Whether a column is worth showing even where most are not.
    pub fn is_asked_for(&self, table: &TableInfo, column: &Column) -> bool {
        let columns = self.asked.as_ref().and_then(|(_, chosen)| chosen.get(&table.id));
        columns.is_some_and(|columns| columns.contains(&column.name.as_str()))
    }

    /// Whether a column is masked. For a question, also its values and comment: all of them where
    /// there is room, and otherwise those that it names.
    pub fn remarks(&self, column: &Column, detail: Detail) -> String {
        let mut remarks = if column.masked { " (masked)".to_owned() } else { String::new() };
        let Some((question, _)) = &self.asked else { return remarks };
        let has_room = detail == Detail::Comments;
        let is_short = has_room && column.has_no_others && column.common_values.len() <= MAX_VALUES;
        let values = column.common_values.iter().filter(|value| is_short || question.holds(value));
        let values = listed(values.take(MAX_VALUES));
        remarks.extend((!values.is_empty()).then(|| format!(" (e.g. {values})")));
        if let Some(comment) = column.comment.as_ref().filter(|it| has_room || question.touches(it))
        {
            remarks += &format!(" /* {} */", abridged(comment, MAX_COMMENT_CHARS));
        }
        remarks
    }

    /// The operator's notes on a table, each with its place among all.
    pub fn notes(&self, (table, detail): Shown<'m>) -> impl Iterator<Item = (usize, &'m Note)> {
        self.notes.iter().enumerate().filter(move |(_, note)| {
            note.tables.contains(&table.id)
                && (detail > Detail::Keys || detail == Detail::Keys && self.is_touched(&note.text))
        })
    }
}

/// The few columns that answer best to the question, or else the first of a very wide table.
pub(super) fn asked_columns<'m>(question: &Question, table: &'m TableInfo) -> Vec<&'m str> {
    let fit =
        |column: &Column| match column.known_values().iter().any(|value| question.holds(value)) {
            true => 1.0,
            false if column.always_null || column.name.ends_with("_id") => 0.0,
            false => question.share_of(&column.name),
        };
    let mut columns: Vec<_> =
        table.columns.iter().map(|column| (&*column.name, fit(column))).collect();
    columns.retain(|(_, fit)| *fit > 0.0 || table.columns.len() > VERY_WIDE);
    columns.sort_by(|a, b| b.1.total_cmp(&a.1));
    columns.into_iter().take(MAX_ASKED_COLUMNS).map(|(name, _)| name).collect()
}

/// Whether the pieces come to at most `room` bytes. It reads no more of them than it must.
pub(super) fn within(room: usize, mut sizes: impl Iterator<Item = usize>) -> bool {
    sizes.try_fold(room, usize::checked_sub).is_some()
}
