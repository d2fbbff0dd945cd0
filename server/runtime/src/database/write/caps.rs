//! How many rows a write may change, and the refusal of one that would change more.

use std::fmt::Display;

use crate::config::WriteLimits;
use crate::{Code, Error};

/// How many rows a write may change, and who said so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaxRows {
    /// The caller's own number. Nothing lifts it.
    Set(u64),
    /// What the tool takes when the caller names none.
    Default(u64),
    /// The operator's `max_changed_rows`, which bounds the other two as well.
    Operators,
}

impl From<Option<u64>> for MaxRows {
    fn from(set: Option<u64>) -> Self {
        set.map_or(Self::Operators, Self::Set)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Caps {
    /// The limit.
    pub rows: u64,
    /// The limit on DDL that a person has approved: the lowest that was set, and is no default.
    pub firm: u64,
    /// The most that the caller could ask for.
    most: u64,
}

impl Caps {
    pub(super) fn new(asked: MaxRows, limits: &WriteLimits) -> Self {
        let (most, operators) = (limits.most_rows(), limits.max_changed_rows.unwrap_or(u64::MAX));
        match asked {
            MaxRows::Set(rows) => Self { rows: rows.min(most), firm: rows.min(operators), most },
            MaxRows::Default(rows) => Self { rows: rows.min(most), firm: operators, most },
            MaxRows::Operators => Self { rows: most, firm: operators, most },
        }
    }

    /// The refusal of a write of `rows` rows. `effect` completes "this would".
    pub fn refusal(&self, effect: impl Display, rows: u64, limit: u64) -> Error {
        let message = format!("this would {effect}, and the limit is {limit}; nothing was changed");
        let most = self.most;
        Error::new(Code::TooManyRowsAffected, message).with_hint(match rows <= most {
            true => "If that many is right, call execute with a higher `max_rows`.".to_owned(),
            false => format!("No call may change over {most} rows, unless the operator raises `max_changed_rows`."),
        })
    }

    /// The same for rows that a `WHERE` clause chose.
    pub(super) fn refusal_of_rows(&self, count: impl Display, rows: u64) -> Error {
        let mut error = self.refusal(format_args!("change {count} rows"), rows, self.rows);
        let advice = error.hint.take().unwrap_or_default();
        error.with_hint("Narrow the WHERE clause.").with_hint(advice)
    }
}
