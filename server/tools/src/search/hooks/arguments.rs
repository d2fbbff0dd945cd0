//! What searches and vector writes read in the same way.

use pgwright_runtime::Result;
use pgwright_runtime::engine::Call;
use pgwright_runtime::sql::Predicate;

pub(super) const DEFAULT_ROWS: usize = 10;
/// The most rows for each string.
pub(super) const MAX_ROWS_FOR_TEXT: usize = 100;

/// A limit as mcp-postgres-pgvector reads it: too high is lowered, and too low means the default.
pub(super) fn clamped(limit: i64, default: usize) -> usize {
    usize::try_from(limit).ok().filter(|limit| *limit > 0).unwrap_or(default).min(MAX_ROWS_FOR_TEXT)
}

pub(super) fn predicate(call: &Call, expression: Option<&str>) -> Result<Option<Predicate>> {
    expression.filter(|text| !text.trim().is_empty()).map(|text| call.predicate(text)).transpose()
}
