//! Words what the database says of a spec's SQL for its author.

use pgwright_language::Mistake;

use crate::{Code, Error, Result};

pub(super) const MISSING_GRANT: &str = "missing_grant";

/// An error as a mistake of the spec, unless it is the connection that failed.
pub(super) fn mistake(error: Error) -> Result<Mistake> {
    let (code, help) = match (error.code, error.sqlstate.as_deref()) {
        (Code::ObjectNotFound, _) => ("unknown_name", "correct the name"),
        (Code::SqlRejectedByPolicy(_) | Code::WritesDisabled, _) => {
            ("refused_by_policy", "change the SQL, or the connection")
        }
        (Code::PostgresError, Some("42P01" | "3F000")) => {
            ("unknown_table", "correct the name, or add its schema")
        }
        (Code::PostgresError, Some("42703")) => ("unknown_column", "correct the name"),
        (Code::PostgresError, Some("42501")) => {
            (MISSING_GRANT, "grant the privilege to the connection's role")
        }
        (Code::PostgresError, Some("42883")) if !error.message.starts_with("operator") => {
            ("unknown_function", "check its name, and the types of its arguments")
        }
        (Code::PostgresError, Some("42883" | "42804" | "42846" | "42P08" | "42P18")) => {
            let help = "change the parameter's `type` to fit, or add a cast";
            return Ok(Mistake::new("type_mismatch", &error.message, help));
        }
        (Code::PostgresError | Code::InvalidParameter, _) => ("sql_error", "correct the SQL"),
        _ => return Err(error),
    };
    // A hint that names a tool is meant for an agent.
    let hint = error.hint.as_deref().map(|hint| hint.split("Call ").next().unwrap_or(hint).trim());
    Ok(Mistake::new(code, &error.message, hint.filter(|hint| !hint.is_empty()).unwrap_or(help)))
}
