//! What every form of a map is written from.

use std::collections::HashSet;

use pgwright_runtime::abridged;

use crate::schema::keys::Keys;
use crate::schema::notes::Note;
use crate::schema::rank::Question;
use crate::schema::rows::listed;
use crate::schema::tables::{Column, Link, TableId, TableInfo};

pub(super) const MAX_COMMENT_CHARS: usize = 120;
/// A column with more values than this has them shown only where the question names them.
const MAX_VALUES: usize = 8;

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
    /// What was asked, and the tables that were chosen for it. `None` for a whole map.
    pub asked: Option<(&'m Question, HashSet<TableId>)>,
}

impl<'m> Page<'m> {
    /// A table's keys. Where only keys are shown, those to itself and to tables off the page are left out.
    pub fn references(&self, (table, detail): Shown<'m>) -> impl Iterator<Item = &'m Link> {
        let links = self.keys.references(table.id).map(|key| &*key.link);
        links.filter(move |link| {
            detail > Detail::Keys
                || self.asked.as_ref().is_none_or(|(_, chosen)| {
                    chosen.contains(&link.parent) && link.parent != table.id
                })
        })
    }

    /// Whether the question has a word of this text.
    pub fn is_touched(&self, text: &str) -> bool {
        self.asked.as_ref().is_some_and(|(question, _)| question.touches(text))
    }

    /// Whether a column is worth showing even where most are not.
    pub fn is_asked_for(&self, column: &Column) -> bool {
        let holds =
            |value: &String| self.asked.as_ref().is_some_and(|(question, _)| question.holds(value));
        let is_named =
            self.asked.as_ref().is_some_and(|(question, _)| question.hints_at(&column.name));
        is_named && !column.always_null && !column.name.ends_with("_id")
            || column.known_values().iter().any(holds)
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

/// Whether the pieces come to at most `room` bytes. It reads no more of them than it must.
pub(super) fn within(room: usize, mut sizes: impl Iterator<Item = usize>) -> bool {
    sizes.try_fold(room, usize::checked_sub).is_some()
}
