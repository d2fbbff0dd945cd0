//! The only ways to put text that is not fixed into a statement.
//!
//! They are for the gate, which has parsed the text, and for the engine, whose text is a spec's.
//! The runtime does not export them, so no hook can call them.

use super::checks::Checks;
use super::{Builder, Predicate, Statement};

/// A statement of this text.
pub fn statement(text: String, checks: Checks) -> Statement {
    Statement { text, checks, ..Statement::default() }
}

/// The same statement, to be sent with no mask and no catalog filtered. Its result must reach no caller.
pub fn unfiltered(mut statement: Statement) -> Statement {
    statement.checks.is_unfiltered = true;
    statement
}

/// An expression of this text.
pub fn predicate(text: String, checks: Checks) -> Predicate {
    Predicate { text, checks }
}

/// A statement's text, to be edited.
pub fn text_of(statement: &mut Statement) -> &mut String {
    statement.checks.named_columns = None;
    &mut statement.text
}

/// Writes text as it is.
pub fn push<'b>(builder: &'b mut Builder, text: &str) -> &'b mut Builder {
    builder.push(text)
}
