//! Where exports go, and how far one may grow.

use std::path::PathBuf;
use std::time::Duration;

/// The operator's rules for exports.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExportSettings {
    /// The folder in which `export_query` writes.
    pub dir: Option<PathBuf>,
    /// The most bytes in one file, if the operator chose that.
    pub byte_limit: Option<u64>,
    /// The longest that an export's statement may run, if the operator chose that.
    pub timeout: Option<Duration>,
}

impl ExportSettings {
    /// How long an export may run where the operator set no timeout at all.
    pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
    const DEFAULT_BYTE_LIMIT: u64 = 4 << 30;

    /// The most bytes in one file.
    pub fn max_bytes(&self) -> u64 {
        self.byte_limit.unwrap_or(Self::DEFAULT_BYTE_LIMIT)
    }

    /// These settings, with `other` filling their gaps.
    pub(super) fn or(&self, other: &Self) -> Self {
        Self {
            dir: self.dir.clone().or_else(|| other.dir.clone()),
            byte_limit: self.byte_limit.or(other.byte_limit),
            timeout: self.timeout.or(other.timeout),
        }
    }
}
