//! What a statement is, reads and calls, as far as its text tells.

use std::sync::Arc;

use super::statements::Command;
use pgwright_postgres::sql::checks::{Form, Invocation, Mention};

/// What one statement does, as far as its text tells.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    /// What kind of statement it is.
    pub command: Command,
    /// The highest `$n`.
    pub parameters: usize,
    /// The statement's bytes, without a closing semicolon.
    pub span: std::ops::Range<usize>,
    /// Its own limit on rows.
    pub bound: Bound,
    /// What it reads or writes.
    pub relations: Vec<Mention>,
    /// Each name by which a query reads a column, unless it may read one unnamed, as `*` does.
    pub named_columns: Option<Arc<[String]>>,
    /// What it may call.
    pub invocations: Vec<Invocation>,
    /// The schemas that DDL names, other than as a relation's.
    pub schemas: Vec<String>,
    /// Whether a literal such as `'today'` would be frozen if the statement stayed prepared.
    pub reads_clock: bool,
    /// Whether it is an `EXPLAIN (GENERIC_PLAN)`.
    pub is_generic: bool,
    /// The bytes at which a lone `$n` is a key of `ORDER BY` or `GROUP BY`, where it has no effect.
    pub constant_keys: Vec<usize>,
}

/// The most rows that a `SELECT` returns by its own `LIMIT`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Bound {
    NoLimit,
    AtMost(usize),
    #[default]
    Unknown,
}

impl Analysis {
    /// Allows that an alias may stand for a plain value, as that of a function in `FROM` does.
    pub(super) fn doubt_rows(&mut self, doubted: impl Fn(&Invocation) -> bool) {
        let on_rows =
            self.invocations.iter_mut().filter(|call| call.form == Form::RowField && doubted(call));
        on_rows.for_each(|call| call.form = Form::Field);
    }
}
