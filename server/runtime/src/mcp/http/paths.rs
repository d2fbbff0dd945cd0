//! The paths that the server keeps for itself.

pub(super) const DEFAULT_PATH: &str = "/mcp";
pub(super) const HEALTH: &str = "/health";
pub(super) const METRICS: &str = "/metrics";
pub(super) const METADATA: &str = "/.well-known/oauth-protected-resource";
