//! MCP Inspector's `--strict` finds nothing in the schemas that a model's provider could refuse.

use super::programs::{isolated, listed, run, serving};
use crate::support::*;

fn assert_portable(home: &Home, args: &[String]) {
    let server = json!({"command": env!("CARGO_BIN_EXE_pgwright"), "args": args});
    let servers = home.write("servers.json", json!({"mcpServers": {"it": server}}).to_string());
    let mut inspector = isolated("mcp-inspector", home);
    inspector.args(["--cli", "--config", &servers, "--server", "it"]);
    inspector.args(["--method", "tools/list", "--strict", "--format", "json"]);
    let seen = run(&mut inspector).json();
    assert_eq!(seen["result"]["tools"], json!(listed(home, args)));
    // A warning leaves the exit status at 0.
    assert!(seen["schemaFindings"].is_null(), "the first of them: {:#}", seen["schemaFindings"][0]);
}

#[test]
#[ignore = "needs Node and MCP Inspector"]
fn no_toolset_has_a_warning() {
    let (db, home) = (Database::shared_demo(), Home::new());
    let refusal = pgwright(&["tools", "--toolset", "unheard_of"]).run().stderr;
    let known = refusal.split_once("one of").unwrap().1.split('`').skip(1).step_by(2);
    let toolsets: Vec<_> = known.collect();
    assert!(toolsets.contains(&"all") && toolsets.len() >= 8, "{refusal}");
    for toolset in toolsets {
        assert_portable(&home, &serving(db, &home, toolset));
    }
}

#[test]
#[ignore = "needs Node and MCP Inspector"]
fn nor_has_a_choice_of_connections_or_a_structured_result() {
    let (db, home) = (Database::shared_demo(), Home::new());
    let connections =
        ["a", "b"].map(|name| json!({"name": name, "dsn": db.url(), "access": "ddl"}));
    let config = home.write("c.yaml", json!({"connections": connections}).to_string());
    let mut args = serving(db, &home, "all");
    args.splice(1..2, ["--config".to_owned(), config, "--structured".to_owned()]);
    assert_portable(&home, &args);
}
