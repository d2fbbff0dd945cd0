//! The shape of the schemas that clients pass on to their models.

use crate::support::*;

const EVERY_TYPE: &str = "
name: own
description: d
params:
  one: scalar
  any: json
  open: object
  many: { type: list, items: scalar }
  nested: { type: object, fields: { inner: { type: json, optional: true } } }
sql: SELECT {{ one }}::text, {{ any }}, {{ open }}, {{ many }}::text[], {{ nested }}
";

/// Checks a schema and those within it, and returns how many there are.
fn check(schema: &Value) -> usize {
    assert!(schema["type"].is_string(), "{schema}");
    assert_eq!(schema.get("additionalProperties"), None, "{schema}");
    let properties = schema["properties"].as_object().into_iter().flat_map(|all| all.values());
    1 + properties.chain(schema.get("items")).map(check).sum::<usize>()
}

#[test]
fn each_type_is_one_word_and_no_schema_has_additional_properties() {
    let flags = ["--toolset", "all", "--allow-ddl", "--tools", "own.yaml"];
    let mut client = Database::shared_demo().pgwright(&flags).file("own.yaml", EVERY_TYPE).mcp();
    let listing = client.request("tools/list", json!({})).result();
    let tools = listing["tools"].as_array().unwrap();
    assert!(tools.iter().map(|tool| check(&tool["inputSchema"])).sum::<usize>() > 200);
}
