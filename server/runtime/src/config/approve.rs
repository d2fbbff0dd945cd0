//! When a person is asked before a write.

use schemars::JsonSchema;
use serde::Deserialize;

/// Before which writes a person is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Approve {
    /// DDL that loses data, and a write of over 1000 rows.
    Destructive,
    /// Every write.
    Writes,
    /// Only where a spec has `confirm`.
    Never,
}
