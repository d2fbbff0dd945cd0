//! The limits on bodies, sessions and calls.

use super::{SLEEP, SLEEPING, configured};
use crate::support::*;

#[test]
fn a_body_past_the_limit_is_refused() {
    let server = configured(Database::shared_demo(), "max_body_bytes: 400000").http();
    let client = server.client().without("MCP-");
    let ping = |length: usize| {
        let request = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
        client.post(&(" ".repeat(length - request.len()) + request))
    };
    // More of them than may be read at once, so each must have given its turn back.
    for _ in 0..6 {
        assert_eq!(ping(400_000).reply().result(), json!({}));
    }
    for length in [400_001, 2_000_000] {
        assert_contains(ping(length).is(413), "http.max_body_bytes");
    }
}

#[test]
fn headers_past_the_limit_are_refused() {
    let server = pgwright(&["serve"]).http();
    let padded = |bytes| server.client().with("X-Padding", &"x".repeat(bytes));
    padded(65_000).get("/health").is(200);
    padded(65_536).get("/health").is(431);
    let crowded =
        (0..101).fold(server.client(), |client, n| client.with(&format!("X-{n:03}"), "1"));
    crowded.get("/health").is(431);
}

#[test]
fn the_flag_for_threads_has_the_range_of_its_key() {
    assert_contains(pgwright(&["serve", "--http", "--threads", "257"]).run().exits(2), "256");
}

#[test]
fn a_full_table_of_sessions_refuses_the_next() {
    let server = configured(Database::shared_demo(), "max_sessions: 2").http();
    let (first, second) = (server.client().session(), server.client().session());
    assert_contains(server.client().initialize("2025-11-25").is(503), "http.max_sessions");
    assert_eq!(first.query("SELECT 1").rows(), json!([[1]]));
    second.start("DELETE", "").response().is(200);
    server.client().session();
}

#[test]
fn calls_past_the_limit_are_refused_but_can_still_be_cancelled() {
    let db = Database::new("");
    let server = configured(&db, "max_calls: 1").http();
    let client = server.client().session();
    let call = client.send_query(SLEEP);
    db.wait_for_backends(1, SLEEPING);
    let refused = server.client().send_query("SELECT 1").response();
    assert_contains(refused.is(503), "http.max_calls");
    assert_contains(&refused.body, r#""id":1"#);
    assert_eq!(refused.header("retry-after"), Some("1"));
    client.get("/health").is(200);
    client.notify("notifications/cancelled", json!({"requestId": 1})).is(202);
    call.response();
    assert_eq!(client.query("SELECT 1").rows(), json!([[1]]));
}
