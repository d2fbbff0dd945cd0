//! What the workbench's server refuses, whatever a page sends it.

use crate::support::*;

fn call(tool: &str, arguments: Value) -> String {
    json!({"tool": tool, "connection": "", "arguments": arguments}).to_string()
}

#[test]
fn only_its_own_page_with_the_token_gets_in() {
    let bench = Workbench::start(pgwright(&["ui", &Database::shared_demo().url()]));
    let page = bench.get("");
    assert_contains(page.is(200), "<title>pgwright workbench</title>");
    assert_contains(page.header("content-security-policy").unwrap(), "default-src 'none'");

    let (client, query) =
        (bench.at("api/call"), call("run_query", json!({"sql": "SELECT 41 + 1"})));
    let own = format!("http://127.0.0.1:{}", bench.port);
    assert_contains(client.with("Origin", &own).post(&query).is(200), "| 42 |");
    for stranger in [
        client.at("/api/call"),
        client.at("//api/call"),
        client.at(&format!("/{}/api/call", "0".repeat(32))),
        client.with("Origin", "https://other.example"),
        client.with("Origin", "http://127.0.0.1:1"),
        client.with("Origin", "null"),
        client.with("Host", &format!("other.example:{}", bench.port)),
    ] {
        assert_lacks(stranger.post(&query).is(403), &bench.token);
    }
    client.get("/").is(403);
    bench.stop();
}

#[test]
fn it_has_no_more_rights_than_an_agent() {
    let bench = Workbench::start(Database::shared_demo().pgwright(&["ui", "--toolset", "minimal"]));
    let client = bench.at("api/call");
    let delete = json!({"sql": "DELETE FROM orders"});
    assert_contains(
        client.post(&call("run_query", delete.clone())).is(200),
        "sql_rejected_by_policy",
    );
    client.post(&call("execute", delete)).is(422);
    assert_contains(client.post(&call("list_users", json!({}))).is(422), "unknown tool");
    let log = bench.get("api/audit").json();
    assert_eq!(
        json!([log["calls"][0]["tool"], log["calls"][0]["caller"]]),
        json!(["run_query", "(workbench)"])
    );
}

#[test]
fn a_page_that_goes_away_stops_its_statement() {
    let db = Database::new("");
    let bench = Workbench::start(db.pgwright(&["ui"]));
    let pending = bench
        .at("api/call")
        .start("POST", &call("run_query", json!({"sql": "SELECT pg_sleep(100)"})));
    db.wait_for_backends(1, "wait_event = 'PgSleep'");
    drop(pending);
    db.wait_for_backends(0, "wait_event = 'PgSleep'");
}

#[test]
fn the_demo_opens_with_a_spec_whose_examples_pass() {
    let bench = Workbench::start(
        pgwright(&["demo", "--ui"]).env("PGWRIGHT_PG_BIN", Server::postgres().bin()),
    );
    bench.get("api/revision").json();
    let checked = bench.at("api/specs").post(r#"{"connection": ""}"#).json();
    assert_eq!(checked["mistakes"], json!([]));
    let example = json!({"spec": checked["specs"][0]["name"], "index": 0, "connection": "", "approved": false});
    assert_eq!(bench.at("api/example").post(&example.to_string()).json()["outcome"], "passed");
    bench.stop();
}
