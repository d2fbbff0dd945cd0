//! One query of a spec, and what is asked of its result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::message::Message;
use super::template::Template;

/// What a section that may fail has in place of columns once it has: the message, code and hint.
pub const ERROR_FIELDS: [&str; 3] = ["error", "error_code", "error_hint"];

/// One query of a spec.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    /// Its heading in the result, and what later sections call it.
    pub title: Option<String>,
    /// Its one statement.
    pub sql: Template,
    /// Empty when the spec declares none.
    pub columns: Vec<Column>,
    /// Where its rows go.
    pub show: Show,
    /// How many rows it must give or change.
    pub expect: Option<Expect>,
    /// The errors that the call survives.
    pub may_fail: Option<MayFail>,
    /// The last section whose row its SQL needs, by index.
    pub waits_for: Option<usize>,
    /// The columns that later sections or messages read from its one row.
    pub read_columns: Vec<String>,
}

impl Section {
    /// Whether its rows are shown as they are.
    pub fn is_table(&self) -> bool {
        matches!(self.show, Show::Table | Show::TableIfAny | Show::Code)
    }
}

/// Where a section's rows go in the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Show {
    /// A table.
    #[default]
    Table,
    /// A table, left out when it has no rows.
    TableIfAny,
    /// The first column as a fenced block, a row to a line. Only the byte limit cuts its cells.
    Code,
    /// Each column of the first row becomes a key of the preamble, or of the JSON object.
    Facts,
    /// The first cell of each row becomes a notice.
    Notices,
    /// Nowhere: the section is there for its `expect`, its effect or the sections after it.
    None,
}

/// A declared column of a section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// As the query returns it.
    pub name: String,
    /// A PostgreSQL type, as written in SQL.
    pub sql_type: String,
    /// Whether a typed row holds an `Option` here.
    pub nullable: bool,
    /// What it means.
    pub doc: Option<String>,
}

/// The rows that a section must return, or change if it is a write.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Expect {
    /// The fewest.
    pub min: u64,
    /// The most.
    pub max: Option<u64>,
    /// What the error says.
    pub message: Option<Message>,
    /// What the caller should do about it.
    pub hint: Option<Message>,
    /// The error's code.
    pub error: Unmet,
    /// A parameter, and the index of the spec's lookup that gives what it may have meant.
    pub nearest: Option<(String, usize)>,
}

impl Expect {
    /// Whether so many rows meet it.
    pub fn allows(&self, rows: u64) -> bool {
        rows >= self.min && self.max.is_none_or(|max| rows <= max)
    }

    /// The count in words, as in `exactly 1 row`.
    pub fn wanted(&self) -> String {
        let (words, last) = match (self.min, self.max) {
            (min, Some(max)) if min == max => ("exactly".to_owned(), max),
            (0, Some(max)) => ("at most".to_owned(), max),
            (min, Some(max)) => (format!("{min} to"), max),
            (min, None) => ("at least".to_owned(), min),
        };
        format!("{words} {last} row{}", if last == 1 { "" } else { "s" })
    }
}

/// The code of the error of an [`Expect`] that does not hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unmet {
    /// The data is not as the operation needs it.
    #[default]
    ExpectationFailed,
    /// What the caller named does not exist.
    ObjectNotFound,
    /// An argument is wrong.
    InvalidParameter,
}

/// What becomes of a section's error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MayFail {
    /// The errors that the call survives.
    pub with: Vec<Survivable>,
    /// What the caller is told.
    pub notice: Option<Message>,
    /// Whether its own SQL tests its `error`, and so has another branch to try.
    pub tries_again: bool,
}

/// The code of an error after which a call can go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Survivable {
    /// PostgreSQL refused the statement.
    PostgresError,
    /// It ran past its timeout.
    QueryTimeout,
    /// It waited too long for a lock.
    LockTimeout,
    /// The gate refused it.
    SqlRejectedByPolicy,
    /// It is of a kind that the operator has not allowed.
    WritesDisabled,
}

/// The section whose rows a caller can page through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Paging {
    /// Its index.
    pub section: usize,
    /// Whether the parameter `limit` is the size of a page, rather than the spec's own.
    pub has_limit: bool,
}
