//! Why a call failed: a stable code, the cause, and what to do next.

use std::fmt;
use std::ops::{Deref, DerefMut};

/// The outcome of anything that can fail a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed call. Boxed, so that a `Result` stays small on the path that succeeds.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<ErrorFields>);

/// What an [`Error`] says.
#[derive(Clone, Debug, PartialEq)]
pub struct ErrorFields {
    /// What clients match on.
    pub code: Code,
    /// The cause.
    pub message: String,
    /// What to do next.
    pub hint: Option<String>,
    /// PostgreSQL's code, if the error is its own.
    pub sqlstate: Option<String>,
    /// PostgreSQL's `DETAIL`.
    pub detail: Option<String>,
    /// The schema and the table of a broken constraint.
    pub relation: Option<(String, String)>,
    /// The character of the SQL at which the error lies, counted from 1.
    pub position: Option<usize>,
    /// What the caller should look up next.
    pub missing: Option<Missing>,
    /// Which of the statements that were sent together failed, if one of them did.
    pub statement: Option<usize>,
    /// Whether a write may have been committed all the same.
    pub is_outcome_unknown: bool,
    /// Whether a table was altered under the call, which changed nothing and may simply run again.
    pub is_outdated: bool,
    /// For a caller who lacks a scope, all those that the request needs.
    pub needed_scopes: Vec<String>,
}

/// What a caller needs to know to mend its call. Which tool shows it depends on the toolset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// Which schemas there are.
    Schemas,
    /// Which tables there are.
    Tables,
    /// A table's columns.
    Columns,
    /// All about a table.
    Table,
    /// All about a view.
    View,
    /// A table's statistics.
    Statistics,
    /// How a statement is planned.
    Plan,
    /// How a change can be made in safer steps.
    Change,
    /// The rows, which only a query can give.
    Rows,
    /// The handle of a database that the caller names.
    Handle,
}

/// Clients match on these, so their names never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// An argument is missing or wrong.
    InvalidParameter,
    /// No connection or handle has that name.
    UnknownConnection,
    /// The server cannot be reached, or the session was lost.
    ConnectionUnavailable,
    /// The connection is read-only, and its role can write.
    ConnectionUnsafe,
    /// Every session stayed busy.
    ConnectionPoolExhausted,
    /// The gate refused the SQL.
    SqlRejectedByPolicy(Reason),
    /// A statement ran past its timeout.
    QueryTimeout,
    /// PostgreSQL refused a statement.
    PostgresError,
    /// The operator's settings are wrong.
    ConfigError,
    /// Not even one row fits the limits.
    ResultTooLarge,
    /// The catalog has no such name.
    ObjectNotFound,
    /// The tool needs an extension that the database lacks.
    ExtensionMissing,
    /// The connection has had its calls for this minute.
    RateLimited,
    /// The operator has not allowed this write.
    WritesDisabled,
    /// A write passed its `max_rows`, and was rolled back.
    TooManyRowsAffected,
    /// Text could not be made a vector.
    EmbeddingFailed,
    /// The caller lacks a claim, a scope or an allowed role.
    NotAuthorized,
    /// A write waited too long for a lock.
    LockTimeout,
    /// A person must approve the call, and the client cannot ask one.
    ApprovalRequired,
    /// The person did not approve.
    ApprovalDeclined,
    /// A spec's `expect` did not hold, and the call was rolled back.
    ExpectationFailed,
    /// The call was stopped, and changed nothing.
    Cancelled,
    /// The call was stopped after it had sent `COMMIT`.
    OutcomeUnknown,
    /// A fault of pgwright's own.
    InternalError,
}

/// Why the gate refused a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The text holds no statement.
    EmptySql,
    /// It is too long, or nests too deeply.
    SqlTooLong,
    /// PostgreSQL's parser refuses it.
    SqlParseError,
    /// It holds more than one statement.
    MultipleStatements,
    /// The statement is of a kind that is not allowed.
    DisallowedStatement,
    /// It calls a function that is not allowed.
    DisallowedFunction,
    /// It uses a hidden schema, or a catalog that holds credentials.
    DisallowedSchema,
    /// `EXPLAIN ANALYZE` would run a write.
    DmlInExplainAnalyze,
    /// It would tell more of a hidden or masked column than the mask does.
    ProtectedColumn,
}

impl Code {
    /// The name that clients see.
    pub fn name(self) -> &'static str {
        match self {
            Self::InvalidParameter => "invalid_parameter",
            Self::UnknownConnection => "unknown_connection",
            Self::ConnectionUnavailable => "connection_unavailable",
            Self::ConnectionUnsafe => "connection_unsafe",
            Self::ConnectionPoolExhausted => "connection_pool_exhausted",
            Self::SqlRejectedByPolicy(_) => "sql_rejected_by_policy",
            Self::QueryTimeout => "query_timeout",
            Self::PostgresError => "postgres_error",
            Self::ConfigError => "config_error",
            Self::ResultTooLarge => "result_too_large",
            Self::ObjectNotFound => "object_not_found",
            Self::ExtensionMissing => "extension_missing",
            Self::RateLimited => "rate_limited",
            Self::WritesDisabled => "writes_disabled",
            Self::TooManyRowsAffected => "too_many_rows_affected",
            Self::EmbeddingFailed => "embedding_failed",
            Self::NotAuthorized => "not_authorized",
            Self::LockTimeout => "lock_timeout",
            Self::ApprovalRequired => "approval_required",
            Self::ApprovalDeclined => "approval_declined",
            Self::ExpectationFailed => "expectation_failed",
            Self::Cancelled => "cancelled",
            Self::OutcomeUnknown => "outcome_unknown",
            Self::InternalError => "internal_error",
        }
    }

    /// The sub-code of a refusal by the gate.
    pub fn reason(self) -> Option<&'static str> {
        let Self::SqlRejectedByPolicy(reason) = self else { return None };
        Some(match reason {
            Reason::EmptySql => "empty_sql",
            Reason::SqlTooLong => "sql_too_long",
            Reason::SqlParseError => "sql_parse_error",
            Reason::MultipleStatements => "multiple_statements_not_allowed",
            Reason::DisallowedStatement => "disallowed_statement",
            Reason::DisallowedFunction => "disallowed_function",
            Reason::DisallowedSchema => "disallowed_schema",
            Reason::DmlInExplainAnalyze => "dml_in_explain_analyze",
            Reason::ProtectedColumn => "protected_column",
        })
    }
}

impl Error {
    /// An error with a code and its cause.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(ErrorFields {
            code,
            message,
            hint: None,
            sqlstate: None,
            detail: None,
            relation: None,
            position: None,
            missing: None,
            statement: None,
            is_outcome_unknown: false,
            is_outdated: false,
            needed_scopes: Vec::new(),
        }))
    }

    /// A wrong argument.
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(Code::InvalidParameter, message.to_string())
    }

    /// A refusal by the gate.
    pub fn refused(reason: Reason, message: impl Into<String>) -> Self {
        Self::new(Code::SqlRejectedByPolicy(reason), message)
    }

    /// A broken invariant of pgwright's own.
    pub fn internal(message: impl fmt::Display) -> Self {
        Self::new(Code::InternalError, message.to_string())
    }

    /// Adds advice on what to do next, after any that is already there.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        let hint = hint.into();
        self.hint = Some(match self.hint.take() {
            Some(earlier) => format!("{earlier} {hint}"),
            None => hint,
        });
        self
    }

    /// Notes what the caller should look up next.
    #[must_use]
    pub fn with_missing(mut self, missing: Missing) -> Self {
        self.missing = Some(missing);
        self
    }

    /// Notes that `COMMIT` was sent, and not answered.
    #[must_use]
    pub fn with_unknown_outcome(mut self) -> Self {
        self.is_outcome_unknown = true;
        self.with_hint("The outcome is unknown: the write may have been committed. Check the data before you retry.")
    }

    /// Adds the names that a misspelt one may have meant, if there are any.
    #[must_use]
    pub fn with_suggestions(self, names: &[&str]) -> Self {
        match names {
            [] => self,
            names => self.with_hint(format!("Did you mean `{}`?", names.join("`, `"))),
        }
    }

    /// Whether PostgreSQL gave up waiting for a lock.
    pub fn is_lock_timeout(&self) -> bool {
        self.has_sqlstate("55P03")
    }

    /// Whether PostgreSQL gave this SQLSTATE.
    pub fn has_sqlstate(&self, sqlstate: &str) -> bool {
        self.sqlstate.as_deref() == Some(sqlstate)
    }
}

impl Deref for Error {
    type Target = ErrorFields;

    fn deref(&self) -> &ErrorFields {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut ErrorFields {
        &mut self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.code.name(), self.message)?;
        self.hint.iter().try_for_each(|hint| write!(formatter, " ({hint})"))
    }
}

impl std::error::Error for Error {}
