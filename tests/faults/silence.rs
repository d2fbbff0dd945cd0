//! A statement that ends without an answer of its own is given its real cause.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::support::*;

/// A relay to the database. Each step of its counter silences the connections that it has.
fn relay(db: &Database) -> (String, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (own, port) = (listener.local_addr().unwrap().port(), db.server.port());
    let failovers = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&failovers);
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
            let born = counter.load(Ordering::SeqCst);
            let back = (server.try_clone().unwrap(), client.try_clone().unwrap());
            for (mut from, mut to) in [(client, server), back] {
                let (counter, mut buffer) = (Arc::clone(&counter), [0; 8192]);
                thread::spawn(move || {
                    while let Ok(length @ 1..) = from.read(&mut buffer) {
                        if counter.load(Ordering::SeqCst) == born {
                            let _ = to.write_all(&buffer[..length]);
                        }
                    }
                });
            }
        }
    });
    (db.url().replace(&format!(":{port}/"), &format!(":{own}/")), failovers)
}

#[test]
fn one_silent_session_costs_one_failure_and_not_one_each() {
    let db = Database::new("");
    let (url, failovers) = relay(&db);
    let keys = "allow_privileged_role: true, statement_timeout_ms: 1500, pool: { min_size: 4 }";
    let mut client = db.mcp_configured(&url, keys);
    db.wait_for_backends(4, "state = 'idle' AND query <> ''");
    client.query("SELECT 1").rows();

    failovers.fetch_add(1, Ordering::SeqCst);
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
