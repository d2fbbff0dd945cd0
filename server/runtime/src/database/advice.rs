//! Adds to an error of PostgreSQL's what the caller can do about it.

use std::time::Duration;

use crate::{Code, Error, Missing};

/// How long a failed batch ran, and what it was allowed.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub taken: Duration,
    pub limit: Duration,
    /// Whether the limit is for a whole write, and not for each statement.
    pub is_deadline: bool,
}

pub(super) fn advise(mut error: Error, timing: Timing, writes: bool) -> Error {
    if error.code == Code::QueryTimeout {
        return cancelled(error, timing);
    }
    let hint = match error.sqlstate.as_deref() {
        Some("55P03") => "Another session has locked the table. Try again later.",
        Some("25001") => {
            "Each call is one transaction. Rebuild a partitioned table's indexes with REINDEX … CONCURRENTLY."
        }
        Some("2D000") => {
            "A call is one transaction, so a procedure cannot COMMIT or ROLLBACK within it, and nothing was changed. The operator can take those statements out of the procedure."
        }
        Some("25006") if writes => {
            error.code = Code::WritesDisabled;
            "The server is a standby, or `default_transaction_read_only` is on for the role or the database. Only its owner can change that."
        }
        Some("40001" | "40P01") if writes => {
            "It conflicted with another transaction, and nothing was changed. Call again."
        }
        Some("40001" | "40P01") => {
            "It conflicted with another transaction, or with a standby's replay of the primary. Call again."
        }
        Some("55000") if error.message.contains("shared_preload_libraries") => {
            error.code = Code::ExtensionMissing;
            "The operator can add it to that setting, and restart PostgreSQL."
        }
        _ => return error,
    };
    error.with_hint(hint)
}

/// PostgreSQL gives a timeout and a cancel one code, and words their messages in its own language.
fn cancelled(mut error: Error, Timing { taken, limit, is_deadline }: Timing) -> Error {
    // The server's clock rounds a limit to milliseconds, once for each statement.
    if taken + Duration::from_millis(20) < limit || error.message.ends_with("user request") {
        error.code = Code::PostgresError;
        return error.with_hint("It was cancelled on the server, by an administrator or a watchdog. Ask before you run it again.");
    }
    let limit = limit.as_millis();
    let hint = match is_deadline {
        true => format!(
            "A write may take {limit} ms in all, and nothing was changed. Change fewer rows in each call."
        ),
        false => format!("The limit is {limit} ms. Add a filter or a LIMIT."),
    };
    error.with_hint(hint).with_missing(Missing::Plan)
}
