//! One statement with its binds, and how much of its result to keep.

use tokio::sync::mpsc::{Sender, WeakSender};

use super::Bind;
use super::checks::Checks;
use crate::Error;
use crate::Limits;
use crate::result::Table;

/// Ends pgwright's own SQL. At the start, pg_stat_statements would drop it from PostgreSQL 18 on.
const OWN_MARK: &str = "\n/* pgwright */";

/// A statement that is ready to run.
#[derive(Clone, Debug, Default)]
pub struct Statement {
    pub(crate) text: String,
    /// The values of `$1`, `$2`…
    pub binds: Vec<Bind>,
    /// What the catalog must confirm before the statement may run.
    pub checks: Checks,
    /// How much of its result is kept.
    pub budget: Budget,
    /// Whether the same text is likely to come again, so that preparing it pays.
    pub reusable: bool,
    /// A digest of what its tables were found to be. It is prepared anew when that differs.
    pub assumptions: u64,
    /// What is asked of it.
    pub wanted: Wanted,
    /// The characters that pgwright put before the author's text, to correct error positions.
    pub prefix_chars: usize,
    /// Weak, so that no copy of the statement keeps the channel open.
    pub(crate) sink: Option<WeakSender<Table>>,
}

/// What is asked of a statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wanted {
    /// It is described and run.
    #[default]
    ColumnsAndRows,
    /// It is not run.
    ColumnsOnly,
    /// It is run for its effect.
    Effect,
}

/// How much of a result is kept in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    /// The rows at the start that are dropped.
    pub skip_rows: usize,
    /// `None` keeps everything, for results that pgwright itself reads.
    pub limits: Option<Limits>,
}

impl Statement {
    /// A statement of pgwright's own, whose text is fixed. Its whole result is kept.
    pub fn new(text: &'static str, binds: impl IntoIterator<Item = Bind>) -> Self {
        Self {
            text: text.to_owned(),
            binds: binds.into_iter().collect(),
            reusable: true,
            ..Self::default()
        }
        .own()
    }

    /// Marks it as pgwright's housekeeping, which is no part of the database's workload.
    #[must_use]
    pub fn own(mut self) -> Self {
        self.text += OWN_MARK;
        self
    }

    /// Whether it is marked as pgwright's housekeeping.
    pub fn is_own(&self) -> bool {
        self.text.ends_with(OWN_MARK)
    }

    /// Keeps only what a reply within `limits` could show. Use it for rows that go to the caller.
    #[must_use]
    pub fn within(mut self, limits: Limits) -> Self {
        self.budget.limits = Some(limits);
        self
    }

    /// Sends the rows to `sink` in pieces as they arrive, and reads no more while it is full. The
    /// statement's own table then holds only the last piece.
    #[must_use]
    pub fn streamed(self, sink: &Sender<Table>) -> Self {
        Self { sink: Some(sink.downgrade()), reusable: false, ..self }
    }

    /// Has PostgreSQL parse the statement and name its columns, without running it.
    #[must_use]
    pub fn describe_only(self) -> Self {
        Self { wanted: Wanted::ColumnsOnly, reusable: false, ..self }
    }

    /// Has it run without a description of its rows.
    #[must_use]
    pub fn for_effect(self) -> Self {
        Self { wanted: Wanted::Effect, ..self }
    }

    /// Has PostgreSQL plan the statement anew, for SQL whose best plan depends on its binds.
    #[must_use]
    pub fn unprepared(self) -> Self {
        Self { reusable: false, ..self }
    }

    /// Has it refused, with `protected_column`, where a mask would choose, sort or sum its rows.
    #[must_use]
    pub fn exact(mut self) -> Self {
        self.checks.is_exact = true;
        self
    }

    /// Puts fixed text in front, such as `EXPLAIN `.
    #[must_use]
    pub fn prefixed(mut self, prefix: &'static str) -> Self {
        self.text.insert_str(0, prefix);
        self.prefix_chars += prefix.chars().count();
        self
    }

    /// The SQL as PostgreSQL will get it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text from the character at which PostgreSQL placed an error.
    pub fn text_at(&self, position: usize) -> Option<&str> {
        let (offset, _) = self.text.char_indices().nth(position.checked_sub(1)?)?;
        self.text.get(offset..)
    }

    /// Gives a type to the bind whose lack of one caused `error`, and says which it is.
    pub fn settle_type(&mut self, error: &Error) -> Option<usize> {
        let suspects = match error.sqlstate.as_deref() {
            // The message names the parameter whose type is undetermined.
            Some("42P18") => Some(error.message.as_str()),
            // An ambiguous function, or a polymorphic one with only untyped arguments.
            Some("42725" | "42804" | "42P08") => {
                error.position.and_then(|at| self.text_at(at)).or(Some(&self.text))
            }
            _ => None,
        };
        let numbers = suspects.into_iter().flat_map(|text| text.split('$').skip(1));
        let index = |rest: &str| {
            rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()?.checked_sub(1)
        };
        let indexes: Vec<_> = numbers.filter_map(index).collect();
        indexes.into_iter().find(|index| self.binds.get_mut(*index).is_some_and(Bind::fall_back))
    }
}
