//! Tells the page of the connections and the tools.

use axum::Json;
use axum::extract::State;
use pgwright_language::model::Kind;
use pgwright_runtime::config::ConnectionSettings;
use pgwright_runtime::gate::Mask;
use pgwright_runtime::mcp;
use serde_json::{Map, Value, json};

use super::bench::Shared;
use super::reply::shown;

pub async fn connections(State(bench): Shared) -> Json<Value> {
    let describe = |settings: &ConnectionSettings| json!({ "name": settings.name, "access": settings.permission.name(), "rules": rules(settings) });
    Json(bench.engine.settings.connections.iter().map(describe).collect())
}

/// What the operator hides or masks, as triples of the kind of object, its name and the effect.
fn rules(settings: &ConnectionSettings) -> Vec<Value> {
    let policy = &settings.policy;
    let allowed = policy
        .allowed
        .iter()
        .map(|names| json!(["schemas", format!("all but {}", names.join(", ")), "hidden"]));
    let denied = policy.denied.iter().map(|name| json!(["schema", name, "hidden"]));
    let tables =
        policy.rules.tables().iter().map(|name| json!(["table", name.to_string(), "hidden"]));
    let columns = policy.rules.columns().iter().map(|rule| {
        let effect = match rule.mask {
            None => "revealed",
            Some(Mask::Denied) => "hidden",
            Some(mask) => mask.name(),
        };
        json!(["column", rule.pattern.to_string(), effect])
    });
    allowed.chain(denied).chain(tables).chain(columns).collect()
}

/// The tools as an agent is told of them, each with what only the page needs.
pub async fn tools(State(bench): Shared) -> Json<Value> {
    let caller = bench.caller();
    let describe = |mut tool: Value| {
        let entry = bench.engine.find(Kind::Tool, tool["name"].as_str()?, &caller).ok()?;
        // Only the workbench's own setting puts this there.
        tool.as_object_mut()?.remove("outputSchema");
        tool["listed_bytes"] = tool.to_string().len().into();
        tool["is_own"] = entry.is_loaded().into();
        let examples = entry.spec().examples.iter().filter(|_| entry.is_loaded() || bench.is_demo);
        let fields = examples.filter(|example| !example.args.is_empty()).map(|example| {
            Map::from_iter(
                example
                    .args
                    .iter()
                    .map(|(name, value)| (name.clone(), shown(value).unwrap_or_default().into())),
            )
        });
        tool["examples"] = fields.collect();
        Some(tool)
    };
    let listed = mcp::tools_with_values(&bench.engine, &caller).await;
    Json(listed.iter().filter_map(|tool| describe(json!(tool))).collect())
}
