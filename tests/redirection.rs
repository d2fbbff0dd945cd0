//! `serve` with files, not pipes, as its standard input and output.

use crate::support::*;

#[test]
fn a_file_of_requests_is_answered_and_then_nothing_is_left() {
    let (db, home) = (Database::new(""), Home::new());
    let client = json!({"name": "tests", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let call = json!({"name": "run_query", "arguments": {"sql": "SELECT 41 + 1"}});
    let requests = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
    ];
    // The last line has no line break, as many editors leave it.
    home.write("requests.jsonl", requests.map(|request| request.to_string()).join("\n"));
    let run = home.shell("pgwright serve < requests.jsonl > replies.jsonl");
    run.env("DATABASE_URL", db.url()).run().success();

    let replies = home.read("replies.jsonl");
    let replies: Vec<_> =
        replies.lines().map(|line| Reply(serde_json::from_str(line).unwrap())).collect();
    assert_eq!(replies.len(), 2);
    assert_contains(replies[1].text(), "| 42 |");
    db.wait_for_backends(0, "true");
}
