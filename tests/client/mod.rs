//! A call's route to its client: progress, questions, and what happens when either side stops.

mod answers;
mod asking;
mod commits;
mod progress;
mod sdks;
mod shop;
mod stalls;
mod traces;

use crate::support::*;

const AUDIT_LOG: &str = ".local/state/pgwright/pgwright.log";

/// The audit log's line for each call so far.
fn audited(home: &Home) -> Vec<Value> {
    let lines = home.read(AUDIT_LOG);
    lines.lines().map(parse_json).filter(|line| line["event"] == "tool_call").collect()
}

/// The `_meta` of the stateless revision.
fn stateless(capabilities: Value) -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": STATELESS,
        "io.modelcontextprotocol/clientCapabilities": capabilities,
    })
}
