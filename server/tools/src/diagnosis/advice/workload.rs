//! Turns a statement that pg_stat_statements recorded into one that can be planned.

use pgwright_runtime::config::{Permission, Policy};
use pgwright_runtime::database::Profile;
use pgwright_runtime::gate::{self, Command, Gated};
use pgwright_runtime::{Error, Result};

/// The types that are commonly written before a literal.
const LITERAL_TYPES: [&str; 5] = ["interval", "date", "timestamp", "timestamptz", "time"];

/// The statement after the gate, and its text on one line, without comments.
///
/// An `UPDATE` or a `DELETE` gains from an index as a `SELECT` does. It is planned in a read-only
/// transaction and never run, but even that takes a role that may write.
pub(super) fn gated(recorded: &str, profile: &Profile, policy: &Policy) -> Result<(Gated, String)> {
    let sql = repaired(recorded);
    let permission = if profile.is_privileged() { Permission::Write } else { Permission::Read };
    let gated = gate::statement(&sql, false, permission, policy)?;
    match gated.command() {
        Command::Select | Command::Write(_) => Ok((gated, sql)),
        _ => Err(Error::invalid("the statement has no plan")),
    }
}

/// Recording puts `$n` in place of every constant, even where SQL allows no parameter.
fn repaired(recorded: &str) -> String {
    let words = gate::words(recorded);
    let is = |word: &str, keyword: &str| word.eq_ignore_ascii_case(keyword);
    let (mut sql, mut rest) = (String::new(), words.as_slice());
    while let [word, after @ ..] = rest {
        let joined = sql.is_empty() || sql.ends_with(['(', '.']) || [".", ",", ")"].contains(word);
        sql.push_str(if joined { "" } else { " " });
        rest = match after {
            [value, tail @ ..]
                if value.starts_with('$') && LITERAL_TYPES.iter().any(|ty| is(word, ty)) =>
            {
                sql += &format!("{value}::{word}");
                tail
            }
            ["(", field, from, tail @ ..]
                if is(word, "extract") && field.starts_with('$') && is(from, "from") =>
            {
                sql += &format!("pg_catalog.extract({field},");
                tail
            }
            _ => {
                sql.push_str(word);
                after
            }
        };
    }
    sql
}
