//! Every built-in tool works under rules, and shows nothing that they protect.

use super::{assert_discreet, client, clinic};
use crate::support::*;

/// What the tools must not name, unless they were asked about it.
const DENIED: [&str; 3] = ["audit_log", "ssn", "internal_note"];

/// An argument for a parameter of this name.
fn argument(name: &str, table: &str) -> Option<Value> {
    Some(match name {
        "table" | "table_name" | "view" | "view_name" | "from" | "from_table" | "focus" => {
            json!(table)
        }
        "to" | "to_table" => json!("visits"),
        "tables" | "table_names" => json!([table, "visits"]),
        "schema" | "schema_name" => json!("public"),
        "sql" => json!(format!("SELECT * FROM {table}")),
        "text" | "query" | "question" | "pattern" | "term" => json!("zq"),
        _ => return None,
    })
}

#[test]
fn no_tool_shows_a_protected_value_or_a_denied_name() {
    let db = clinic(1);
    db.execute(
        "CREATE POLICY own ON people USING (ssn <> ''); ALTER TABLE people ADD CHECK (length(ssn) > 1);
        CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
        CREATE TRIGGER watch BEFORE UPDATE OF ssn ON people FOR EACH ROW EXECUTE FUNCTION nothing();
        DROP FUNCTION secret",
    );
    let (mut masked, mut plain) = (client(&db), db.mcp(&["--toolset", "all", "--reveal", "*.*"]));
    let (mut answered, mut faults) = (0, Vec::new());
    for tool in plain.tools() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        let mut asked = Vec::new();
        for table in ["people", "visits", "contacts", "copies"] {
            let parameters = schema["properties"].as_object().unwrap().keys();
            let arguments = Value::Object(
                parameters.filter_map(|key| Some((key.clone(), argument(key, table)?))).collect(),
            );
            if asked.contains(&arguments) || plain.call(name, arguments.clone()).is_error() {
                continue;
            }
            let reply = masked.call(name, arguments.clone());
            let (text, what) = (reply.any_text(), format!("{name} {arguments}"));
            assert_discreet(&reply, &what);
            let is_broken = reply.is_error() && !text.contains("protected_column");
            if is_broken || DENIED.iter().any(|denied| text.contains(denied)) {
                faults.push(format!("{what}: {text}"));
            }
            answered += usize::from(!reply.is_error());
            asked.push(arguments);
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(answered > 50, "{answered} calls were answered");
    assert_contains(
        masked.call("describe_view", json!({ "view": "everything" })).text(),
        "Left out",
    );
    for tool in ["describe_table", "sample_rows", "get_table_ddl"] {
        assert_eq!(
            masked.call(tool, json!({ "table": "audit_log" })).error_code(),
            "object_not_found"
        );
    }
}

#[test]
fn a_search_finds_nothing_by_a_protected_column() {
    let db = clinic(1);
    let mut client = client(&db);
    let mut search = |column: &str, query: &str| {
        client.call_json(
            "fulltext_search",
            json!({ "table": "people", "text_column": column, "query": query }),
        )
    };
    let found = search("city", "oslo");
    assert_eq!(found.column("id").as_array().unwrap().len(), 4);
    assert_discreet(&found, "a search of another column");
    let masked = search("bio", "zq501");
    assert!(masked.is_error() || masked.rows() == json!([]), "{}", masked.any_text());
    assert_contains(search("password_hash", "zq501").error(), "protected_column");
    assert_eq!(search("ssn", "zq501").error_code(), "object_not_found");
}
