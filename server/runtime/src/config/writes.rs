//! The operator's bounds on a write.

use std::time::Duration;

/// What `max_changed_rows` is where the operator has not set it.
const DEFAULT_MAX_CHANGED_ROWS: u64 = 100_000;

/// How much a write may change, and how long it may wait and work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WriteLimits {
    /// As the operator set it. Only its default can be lifted by an approval.
    pub max_changed_rows: Option<u64>,
    /// The longest wait for a lock.
    pub lock_timeout: Duration,
    /// The longest that a concurrent index build or a `VACUUM` may run.
    pub maintenance_timeout: Duration,
}

impl Default for WriteLimits {
    fn default() -> Self {
        Self {
            max_changed_rows: None,
            lock_timeout: Duration::from_secs(2),
            maintenance_timeout: Duration::from_secs(3_600),
        }
    }
}

impl WriteLimits {
    /// The most that a caller may ask for in `max_rows`.
    pub fn most_rows(&self) -> u64 {
        self.max_changed_rows.unwrap_or(DEFAULT_MAX_CHANGED_ROWS)
    }
}
