//! A statement that ends without an answer of its own is given its real cause.

use crate::support::*;

#[test]
fn one_silent_session_costs_one_failure_and_not_one_each() {
    let db = Database::new("");
    let relay = Relay::to(&db);
    let keys = "allow_privileged_role: true, statement_timeout_ms: 1500, pool: { min_size: 4 }";
    let mut client = db.mcp_configured(&relay.url, keys);
    db.wait_for_backends(4, "state = 'idle' AND query <> ''");
    client.query("SELECT 1").rows();

    relay.go_silent();
    let reply = client.query("SELECT 1");
    assert_eq!(reply.error_code(), "connection_unavailable");
    assert_lacks(reply.error(), "filter");
    for _ in 0..4 {
        assert_eq!(client.query("SELECT 1").rows(), json!([[1]]));
    }
}

#[test]
fn an_administrators_cancel_is_not_called_a_timeout() {
    let db = Database::new("");
    let mut client = db.mcp(&[]);
    let query = json!({ "sql": "SELECT pg_sleep(600)", "response_format": "json" });
    let call = client.send_call("run_query", query);
    db.wait_for_backends(1, "wait_event = 'PgSleep'");
    db.execute("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'");
    let reply = client.reply(call);
    assert_eq!(reply.error_code(), "postgres_error");
    assert_contains(reply.error(), "administrator");
    assert_lacks(reply.error(), "LIMIT");
}

#[test]
fn a_standbys_conflict_says_to_call_again() {
    let primary = Server::private(ClusterOptions::default());
    let db = primary.database("CREATE TABLE stock AS SELECT 1 AS qty");
    let standby = primary.standby();
    let replica = db.on(&standby);
    replica.execute("ALTER SYSTEM SET max_standby_streaming_delay = 0");
    replica.execute("SELECT pg_reload_conf()");
    let mut client = replica.mcp(&[]);
    let call = client.send_call("run_query", json!({ "sql": "SELECT pg_sleep(600) FROM stock" }));
    replica.wait_for_backends(1, "wait_event = 'PgSleep'");
    db.execute("TRUNCATE stock");
    let error = client.reply(call).error();
    assert_contains(&error, "40001");
    assert_contains(&error, "Call again");
}
