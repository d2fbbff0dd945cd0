//! The audit log: one line of JSON for each tool call.
//!
//! Only `log_sql: full` writes a literal or an argument's value, and no mode writes a secret
//! argument.

mod archive;
mod file;
mod flock;
mod record;
mod redact;
mod sql;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::Serialize;

use crate::config::{AuditSettings, ConfigError, SqlLogging};
use file::LogFile;
pub use record::{Approval, Entry};
pub use sql::Sql;

/// The size at which the log is rotated.
const MAX_FILE_BYTES: u64 = 50 * 1024 * 1024;
/// A writer holds the lock for microseconds, so one that takes this long is taken to be suspended.
const LOCK_PATIENCE: Duration = Duration::from_millis(100);

/// An open audit log, which other processes may be writing too.
pub struct AuditLog {
    file: Option<LogFile>,
    mode: SqlLogging,
    pid: u32,
    /// Whether the last write failed, so that a full disk is reported once and not for each call.
    is_failing: AtomicBool,
}

impl AuditLog {
    /// Opens the log. A path that the operator chose must work. If the default one does not,
    /// as in a container with no home folder, there is a warning and no log.
    pub fn open(settings: &AuditSettings) -> Result<Self, ConfigError> {
        let file = match Self::open_file(settings) {
            Ok(file) => Some(file),
            Err(error) if settings.is_required => return Err(error),
            Err(error) => {
                tracing::warn!("calls are not audited: {error}");
                None
            }
        };
        Ok(Self { file, mode: settings.sql, pid: std::process::id(), is_failing: false.into() })
    }

    fn open_file(settings: &AuditSettings) -> Result<LogFile, ConfigError> {
        const ADVICE: &str = "set XDG_STATE_HOME or `log_file` to a place that this user may write";
        let path = settings.path.as_ref().ok_or_else(|| {
            ConfigError::new(format!("there is no home folder for the audit log; {ADVICE}"))
        })?;
        LogFile::open(path.clone(), MAX_FILE_BYTES, LOCK_PATIENCE).map_err(|error| {
            let path = path.display();
            ConfigError::new(format!("cannot open the audit log {path}: {error}; {ADVICE}"))
        })
    }

    /// Records a call. The line is in the file when this returns.
    pub fn tool_call(&self, entry: &Entry) {
        self.write("tool_call", || record::ToolCall::new(entry, self.mode));
    }

    /// Records that this process began to serve.
    pub fn startup(&self) {
        self.write("startup", || serde_json::json!({ "version": env!("CARGO_PKG_VERSION") }));
    }

    /// Records that this process stops, and waits for any rotated file to be compressed.
    pub fn shutdown(&self) {
        self.write("shutdown", || ());
        if let Some(file) = &self.file {
            file.finish_archiving();
        }
    }

    fn write<T: Serialize>(&self, event: &str, details: impl FnOnce() -> T) {
        let Some(file) = &self.file else { return };
        let outcome = record::line(event, self.pid, details()).and_then(|line| file.append(&line));
        let was_failing = self.is_failing.swap(outcome.is_err(), Ordering::Relaxed);
        if let (Err(error), false) = (outcome, was_failing) {
            tracing::warn!("cannot write to the audit log: {error}");
        }
    }
}
