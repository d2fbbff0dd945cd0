//! Progress, and the rest of what every revision gets from the one dispatcher.

use super::stateless;
use crate::support::*;

fn report(mut meta: Value) -> Value {
    meta["progressToken"] = json!("mine");
    json!({"name": "health_report", "_meta": meta})
}

/// Reads up to the reply, and checks the progress before it.
#[track_caller]
fn follow(mut next: impl FnMut() -> Value) {
    let mut steps = Vec::new();
    let reply = loop {
        let message = next();
        if message["method"] != "notifications/progress" {
            break Reply(message);
        }
        let params = &message["params"];
        assert_eq!(params["progressToken"], "mine");
        assert!(!steps.is_empty() || params["message"].as_str().unwrap().ends_with(" checks"));
        assert!(params["progress"].as_u64() < params["total"].as_u64());
        steps.push(params["progress"].as_u64().unwrap());
    };
    assert_contains(reply.text(), "checks_passed");
    assert!(steps.len() > 1 && steps.is_sorted_by(|a, b| a < b), "{steps:?}");
}

#[test]
fn a_long_call_reports_progress_on_stdio() {
    let db = Database::shared_demo();
    let mut older = db.mcp(&[]);
    older.send("tools/call", report(json!({})));
    follow(|| older.next_message().0);
    let id = older.send_call("health_report", json!({}));
    assert_eq!(older.next_message().0["id"], id);

    let mut newer = Client::new(db.pgwright(&["serve"]).spawn());
    newer.send("tools/call", report(stateless(json!({}))));
    follow(|| newer.next_message().0);
}

#[test]
fn over_http_only_progress_makes_a_reply_a_stream() {
    let server = Database::shared_demo().pgwright(&["serve"]).http();
    let older = server.client().session();
    for client in [server.client(), older.without("Mcp-Session"), older] {
        let mut call = client.send("tools/call", report(json!({})));
        assert_eq!(call.head().header("content-type"), Some("text/event-stream"));
        follow(|| call.event().unwrap());
        assert_eq!(call.event(), None);

        let only_json = client.with("Accept", "application/json");
        only_json.request("tools/call", report(json!({}))).reply().text();
        let quick = json!({"name": "list_tables", "_meta": {"progressToken": 7}});
        client.request("tools/call", quick).reply().text();
    }
}

#[test]
fn a_stateless_result_names_its_server() {
    let server = Database::shared_demo().pgwright(&["serve"]).http();
    let ours = json!({"name": "pgwright", "version": env!("CARGO_PKG_VERSION")});
    let named = |client: &HttpClient, method, params| {
        let result = client.request(method, params).reply().result();
        result["_meta"]["io.modelcontextprotocol/serverInfo"].clone()
    };
    let older = server.client().session();
    for (method, params) in [
        ("tools/call", json!({"name": "list_tables"})),
        ("tools/list", json!({})),
        ("prompts/list", json!({})),
        ("resources/list", json!({})),
        ("resources/templates/list", json!({})),
    ] {
        assert_eq!(named(&server.client(), method, params.clone()), ours, "{method}");
        assert_eq!(named(&older, method, params), Value::Null, "{method}");
    }
}

#[test]
fn a_script_that_waits_for_nothing_is_answered_in_order() {
    let handshake = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "sh", "version": "1"}});
    let script = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": handshake}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "list_connections"}}),
    ];
    let script = script.map(|message| format!("{message}\n")).concat();
    let printed = Database::shared_demo().pgwright(&["serve"]).stdin(script).run().success();
    let replies: Vec<_> = printed.lines().map(parse_json).collect();
    assert_eq!(json!([replies[0]["id"], replies[1]["id"]]), json!([1, 2]));
    Reply(replies[1].clone()).text();
}

#[test]
fn a_call_with_no_steps_of_its_own_says_that_it_still_runs() {
    let db = Database::new("CREATE TABLE stock (id int)");
    let (mut client, holder) = (db.mcp(&[]), db.session());
    holder.execute("BEGIN; LOCK stock");
    let arguments = json!({"sql": "SELECT count(*) FROM stock"});
    let call = json!({"name": "run_query", "arguments": arguments, "_meta": {"progressToken": 1}});
    let id = client.send("tools/call", call);
    for step in [1.0, 2.0] {
        let report = client.notification("notifications/progress")["params"].take();
        assert_eq!(report["progress"].as_f64(), Some(step));
        assert_contains(report["message"].as_str().unwrap(), "Running (");
    }
    holder.execute("COMMIT");
    client.reply(id).text();
}
