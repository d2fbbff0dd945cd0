//! Both eras of the protocol, sessions, cancellation and draining.

use super::{SLEEP, SLEEPING, configured};
use crate::support::*;

#[test]
fn every_revision_is_answered_in_json_at_both_paths() {
    let server = Database::shared_demo().pgwright(&["serve"]).http();
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let response = server.client().initialize(version);
        assert_eq!(response.reply().result()["protocolVersion"], version);
        assert_eq!(response.header("mcp-session-id").unwrap().len(), 32);
    }
    let older = server.client().session();
    let sessionless = older.without("Mcp-").with("Accept", "*/*");
    for client in [server.client(), server.client().at("/mcp/"), older.at("/mcp/"), sessionless] {
        let response = client.send_query("SELECT 12345678901234567.8900, 'é'").response();
        assert_eq!(response.header("content-type"), Some("application/json"));
        assert_eq!(response.reply().rows(), json!([["12345678901234567.8900", "é"]]));
        assert!(client.tool_names().contains(&"run_query".to_owned()));
        assert_eq!(client.query("DELETE FROM orders").error_code(), "sql_rejected_by_policy");
        assert_eq!(client.call("run_qury", json!({})).rpc_error()["code"], -32602);
    }
    assert_eq!(server.client().query("SELECT 1").result()["resultType"], "complete");
    assert_eq!(older.query("SELECT 1").result().get("resultType"), None);
}

#[test]
fn the_stateless_revision_checks_its_headers() {
    let server = Database::shared_demo().pgwright(&["serve"]).http();
    let client = server.client();
    let discovered = client.request("server/discover", json!({}));
    assert_contains(discovered.reply().result()["supportedVersions"].to_string(), STATELESS);
    assert_eq!(discovered.header("mcp-session-id"), None);
    for (header, value, code) in [
        ("Mcp-Name", "another_tool", "-32020"),
        ("Mcp-Method", "tools/list", "-32020"),
        ("MCP-Protocol-Version", "2099-01-01", "-32022"),
    ] {
        assert_contains(client.with(header, value).send_query("SELECT 1").response().is(400), code);
    }
    let bare = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"run_query"}}"#;
    client.with("Mcp-Method", "tools/call").with("Mcp-Name", "run_query").post(bare).is(400);
    client.with("MCP-Protocol-Version", "1999-01-01").post(bare).is(400);
    assert_contains(client.request("no/such", json!({})).is(404), "-32601");
    // This name is the Base64 of `run_query`.
    let encoded = client.with("Mcp-Name", "=?base64?cnVuX3F1ZXJ5?=");
    assert_eq!(encoded.query("SELECT 1").result()["resultType"], "complete");
    assert_eq!(client.with("Mcp-Session-Id", "ignored").query("SELECT 2").rows(), json!([[2]]));
    client.get("/mcp").is(405);
}

#[test]
fn a_prompts_enum_is_completed() {
    let spec = "{name: p, kind: prompt, description: A prompt., render: '{{ tone }}',
        params: {tone: {type: enum, values: [brief, blunt, warm]}}}";
    let server = pgwright(&["--tools", "p.yaml"]).file("p.yaml", spec).http();
    let asked = json!({"ref": {"type": "ref/prompt", "name": "p"}, "argument": {"name": "tone", "value": "b"}});
    let completed = server.client().request("completion/complete", asked).reply().result();
    assert_eq!(completed["completion"]["values"], json!(["brief", "blunt"]));
}

#[test]
fn both_eras_hear_of_an_edited_spec_until_the_server_drains() {
    let spec = |name: &str| format!("{{name: {name}, description: A tool., sql: SELECT 1}}");
    let run = pgwright(&["--toolset", "none", "--tools", "spec.yaml"]);
    let mut server = run.file("spec.yaml", spec("before")).http();
    let wanted = json!({"notifications": {"toolsListChanged": true}});
    let mut subscription = server.client().send("subscriptions/listen", wanted);
    subscription.head().is(200);
    assert_eq!(subscription.event().unwrap()["method"], "notifications/subscriptions/acknowledged");
    let mut stream = server.client().session().start("GET", "");
    stream.head().is(200);

    server.home().write("spec.yaml", spec("after"));
    for listener in [&mut subscription, &mut stream] {
        assert_eq!(listener.event().unwrap()["method"], "notifications/tools/list_changed");
    }
    assert_eq!(server.client().tool_names(), ["after"]);
    server.signal(Signal::SIGTERM);
    assert_eq!(subscription.event().unwrap()["result"]["resultType"], "complete");
    assert_lacks(server.wait().exits(0), "outlasted");
}

#[test]
fn a_malformed_request_is_told_what_is_wrong() {
    let server = pgwright(&["serve"]).http();
    let client = server.client();
    assert_contains(client.post("{").is(400), "-32700");
    assert_contains(client.post("[]").is(400), "-32600");
    assert_contains(client.request("tools/call", json!({"name": 5})).is(200), "-32602");
    for method in ["GET", "DELETE"] {
        let older = client.session().with("MCP-Protocol-Version", "1999-01-01");
        assert_contains(older.start(method, "").response().is(400), "1999-01-01");
    }
    assert_contains(client.post("").is(400), "no request");
    assert_contains(
        client.with("Content-Type", "text/plain").post("{}").is(415),
        "application/json",
    );
    assert_contains(client.with("Accept", "text/html").post("{}").is(406), "application/json");
    client.with("Accept", "text/*").post("{}").is(406);
    client.with("Accept", "application/*").request("tools/list", json!({})).is(200);
    assert_contains(client.get("/sse").is(404), "/mcp");
    client.start("PUT", "").response().is(405);
}

#[test]
fn a_session_lasts_until_it_is_deleted() {
    let db = Database::new("");
    let server = db.pgwright(&["serve"]).http();
    let health = |sessions| json!({"status": "ok", "transport": "streamable-http", "activeSessions": sessions});
    let (client, other) = (server.client().session(), server.client().session());
    assert_eq!(client.get("/health").json(), health(2));

    let mut stream = client.start("GET", "");
    assert_eq!(stream.head().header("content-type"), Some("text/event-stream"));
    let call = client.send_query(SLEEP);
    db.wait_for_backends(1, SLEEPING);
    client.start("DELETE", "").response().is(200);
    assert_eq!(call.response().is(200), "");
    assert_eq!(stream.event(), None);
    db.wait_for_backends(0, SLEEPING);

    assert_contains(client.send_query("SELECT 1").response().is(404), "initialize again");
    assert_eq!(other.query("SELECT 1").rows(), json!([[1]]));
    assert_eq!(client.get("/health").json(), health(1));
}

#[test]
fn an_unused_session_expires() {
    let server = configured(Database::shared_demo(), "idle_timeout_s: 2").http();
    let client = server.client().session();
    wait_until("the session to expire", || client.get("/health").json()["activeSessions"] == 0);
    client.send_query("SELECT 1").response().is(404);
}

#[test]
fn a_hang_up_stops_the_statement() {
    let db = Database::new("");
    let server = db.pgwright(&["serve"]).http();
    let through_rmcp = server.client().with("Mcp-Name", "=?base64?cnVuX3F1ZXJ5?=");
    for client in [server.client(), server.client().session(), through_rmcp] {
        let call = client.send_query(SLEEP);
        db.wait_for_backends(1, SLEEPING);
        drop(call);
        db.wait_for_backends(0, SLEEPING);
        assert_eq!(client.query("SELECT 1").rows(), json!([[1]]));
    }
    // A statement that ran into its timeout would have ended too.
    let audit = server.home().read(super::AUDIT_LOG);
    assert_eq!(audit.matches(r#""error_code":"cancelled""#).count(), 3, "{audit}");
}

#[test]
fn a_cancellation_reaches_only_its_own_session() {
    let db = Database::new("CREATE TABLE gate AS SELECT 7 AS n");
    let server = db.pgwright(&["serve"]).http();
    let (first, second) = (server.client().session(), server.client().session());
    let holder = db.session();
    holder.execute("BEGIN; LOCK gate");
    let (cancelled, kept) = (first.send_query("TABLE gate"), second.send_query("TABLE gate"));
    db.wait_for_backends(2, "wait_event_type = 'Lock'");
    first.notify("notifications/cancelled", json!({"requestId": 1})).is(202);
    assert_eq!(cancelled.response().is(200), "");
    db.wait_for_backends(1, "wait_event_type = 'Lock'");
    holder.execute("COMMIT");
    assert_eq!(kept.response().reply().rows(), json!([[7]]));
}

#[test]
fn sigterm_lets_calls_finish() {
    let db = Database::new("CREATE TABLE gate AS SELECT 7 AS n");
    let mut server = db.pgwright(&["serve"]).http();
    let client = server.client().session();
    let mut stream = client.start("GET", "");
    stream.head();
    let holder = db.session();
    holder.execute("BEGIN; LOCK gate");
    let call = client.send_query("TABLE gate");
    db.wait_for_backends(1, "wait_event_type = 'Lock'");

    server.signal(Signal::SIGTERM);
    assert_eq!(stream.event(), None);
    wait_until("the port to close", || {
        std::net::TcpStream::connect(("127.0.0.1", server.port)).is_err()
    });
    holder.execute("COMMIT");
    assert_eq!(call.response().reply().rows(), json!([[7]]));
    assert_lacks(server.wait().exits(0), "outlasted");
    db.wait_for_backends(0, "true");
}

#[test]
fn a_call_that_outlasts_the_drain_is_stopped() {
    let db = Database::new("");
    let mut server = configured(&db, "drain_timeout_s: 0").http();
    let mut call = server.client().send_query(SLEEP);
    db.wait_for_backends(1, SLEEPING);
    server.signal(Signal::SIGTERM);
    assert!(call.is_cut_off());
    server.wait().exits(0);
    db.wait_for_backends(0, "true");
}
