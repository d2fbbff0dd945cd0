//! What a line of the audit log holds.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use pgwright_language::model::Arguments;
use serde::{Serialize, Serializer};

use super::redact::redact;
use super::sql::Sql;
use crate::config::SqlLogging;

/// A refused call may carry names of any length and number, which must not flood the log.
const MAX_NAME_BYTES: usize = 128;
const MAX_ARGUMENTS: usize = 64;

/// One finished tool call.
pub struct Entry<'a> {
    /// The name of the tool or resource.
    pub tool: &'a str,
    /// `None` if the call had no database.
    pub connection: Option<&'a str>,
    /// The subject of the caller's token.
    pub caller: Option<&'a str>,
    /// Those that `audit_claims` names.
    pub claims: BTreeMap<&'a str, &'a serde_json::Value>,
    /// As they were checked, with their defaults.
    pub arguments: &'a Arguments,
    /// The arguments whose values are never logged, even in full mode.
    pub secret_arguments: &'a [&'a str],
    /// The statements that it ran.
    pub sql: &'a Sql,
    /// From its arrival to its reply.
    pub duration: Duration,
    /// The rows in the reply.
    pub rows_returned: Option<u64>,
    /// The rows that it changed.
    pub rows_affected: Option<u64>,
    /// Whether the row limit cut the reply.
    pub truncated_rows: bool,
    /// Whether the byte limit cut the reply.
    pub truncated_bytes: bool,
    /// `None` for a call that succeeded.
    pub error_code: Option<&'a str>,
    /// PostgreSQL's code, if the error was its own.
    pub sqlstate: Option<&'a str>,
    /// Whether a call that failed may have committed.
    pub is_outcome_unknown: bool,
    /// Present if a person was asked.
    pub approval: Option<Approval<'a>>,
    /// The trace that holds the call's span.
    pub trace_id: Option<String>,
}

/// Who approved what, or did not.
#[derive(Serialize)]
pub struct Approval<'a> {
    /// The same in the line of a question and in that of its answer.
    pub id: Option<&'a str>,
    /// What became of the question.
    pub answer: &'static str,
    /// Whose client was asked.
    pub by: Option<String>,
    /// What that client calls itself.
    pub client: Option<&'a str>,
    /// What was shown.
    pub effect: Option<serde_json::Value>,
}

/// One line, with its line feed.
pub(super) fn line(event: &str, pid: u32, details: impl Serialize) -> io::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Line<'a, T> {
        ts: String,
        event: &'a str,
        pid: u32,
        #[serde(flatten)]
        details: T,
    }
    let ts = format!("{:.3}", jiff::Timestamp::now());
    let mut line = Vec::with_capacity(640);
    serde_json::to_writer(&mut line, &Line { ts, event, pid, details })?;
    line.push(b'\n');
    Ok(line)
}

#[derive(Serialize)]
pub(super) struct ToolCall<'a> {
    request_id: String,
    tool: &'a str,
    connection: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    caller: Option<&'a str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    claims: &'a BTreeMap<&'a str, &'a serde_json::Value>,
    params: Params<'a>,
    sql_hash: Option<&'a str>,
    sql_preview: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sql_redacted: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sql_full: Option<&'a str>,
    duration_ms: u128,
    rows_returned: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rows_affected: Option<u64>,
    truncated_rows: bool,
    truncated_bytes: bool,
    status: &'static str,
    error_code: Option<&'a str>,
    sqlstate: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<&'a Approval<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace_id: Option<&'a str>,
}

impl<'a> ToolCall<'a> {
    pub fn new(entry: &'a Entry<'a>, mode: SqlLogging) -> Self {
        let sql_in = |wanted| entry.sql.text().filter(|_| mode == wanted);
        Self {
            request_id: format!("{:012x}", fastrand::u64(..1 << 48)),
            tool: shorten(entry.tool),
            connection: entry.connection.map(shorten),
            caller: entry.caller,
            claims: &entry.claims,
            params: Params { entry, shows_values: mode == SqlLogging::Full },
            sql_hash: entry.sql.summary().map(|summary| summary.hash.as_str()),
            sql_preview: entry.sql.summary().map(|summary| summary.preview.as_str()),
            sql_redacted: sql_in(SqlLogging::Redacted).map(|sql| redact(sql, usize::MAX)),
            sql_full: sql_in(SqlLogging::Full),
            duration_ms: entry.duration.as_millis(),
            rows_returned: entry.rows_returned,
            rows_affected: entry.rows_affected,
            truncated_rows: entry.truncated_rows,
            truncated_bytes: entry.truncated_bytes,
            status: if entry.error_code.is_some() { "error" } else { "ok" },
            error_code: entry.error_code,
            sqlstate: entry.sqlstate,
            outcome: entry.is_outcome_unknown.then_some("unknown"),
            approval: entry.approval.as_ref(),
            trace_id: entry.trace_id.as_deref(),
        }
    }
}

fn shorten(name: &str) -> &str {
    name.split_at(name.floor_char_boundary(MAX_NAME_BYTES)).0
}

/// The arguments by name, with `?` in place of each value that may not be shown.
struct Params<'a> {
    entry: &'a Entry<'a>,
    shows_values: bool,
}

impl Serialize for Params<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let hidden = serde_json::Value::from("?");
        // A password may also arrive under a name that the tool does not declare.
        let is_secret = |name: &str| {
            self.entry.secret_arguments.contains(&name) || name.to_lowercase().contains("passw")
        };
        let arguments = self.entry.arguments.iter().take(MAX_ARGUMENTS);
        serializer.collect_map(arguments.map(|(name, value)| {
            (shorten(name), if self.shows_values && !is_secret(name) { value } else { &hidden })
        }))
    }
}
