//! A call that is stopped during its COMMIT is never called cancelled.

use super::audited;
use crate::support::*;

const COMMITTING: &str = "wait_event = 'SyncRep'";

/// A database whose commits wait for a standby that never comes.
struct Stalled {
    db: Database,
    _server: Server,
}

impl Stalled {
    fn new() -> Self {
        let server = Server::private(ClusterOptions::default());
        let db = server.database("CREATE TABLE stock (id int)");
        let options = ClusterOptions::default().setting("synchronous_standby_names", "absent");
        server.reconfigure(options.setting("synchronous_commit", "on"));
        Self { db, _server: server }
    }

    /// Lets the commit that waits succeed.
    fn release(&self) {
        self.db.execute(&format!(
            "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE {COMMITTING}"
        ));
    }
}

fn insert() -> Value {
    json!({"sql": "INSERT INTO stock VALUES (1)"})
}

/// The status, error, outcome and rows of the first call, once it is in the audit log.
fn outcome(home: &Home) -> Value {
    let line = wait_for("the audit line", || audited(home).into_iter().next());
    json!([line["status"], line["error_code"], line["outcome"], line["rows_affected"]])
}

#[test]
fn a_cancel_or_a_hang_up_lets_a_commit_finish() {
    let stalled = Stalled::new();
    let (db, committed) = (&stalled.db, json!(["ok", null, null, 1]));

    let mut client = db.mcp(&["--allow-writes"]);
    let id = client.send_call("execute", insert());
    db.wait_for_backends(1, COMMITTING);
    client.notify("notifications/cancelled", json!({"requestId": id}));
    client.request("ping", json!({})).result();
    stalled.release();
    assert_eq!(outcome(client.home()), committed);

    for hangs_up in [true, false] {
        let server = db.pgwright(&["serve", "--allow-writes"]).http();
        let client = server.client().session();
        let call = client.send_call("execute", insert());
        db.wait_for_backends(1, COMMITTING);
        if hangs_up {
            drop(call);
        } else {
            client.notify("notifications/cancelled", json!({"requestId": 1})).is(202);
            assert_eq!(call.response().is(200), "");
        }
        wait_until("the request to end", || {
            client.get("/metrics").body.contains("pgwright_http_calls_in_flight 0")
        });
        stalled.release();
        assert_eq!(outcome(server.home()), committed);
    }
    assert_eq!(db.value("SELECT count(*) FROM stock"), "3");
}

#[test]
fn a_commit_that_outlasts_the_process_is_called_unknown() {
    let stalled = Stalled::new();
    let db = &stalled.db;
    let config = format!(
        "{{connections: [{{name: a, dsn: '{}', access: write}}], http: {{drain_timeout_s: 0}}}}",
        db.url()
    );
    let [mut signalled, mut abandoned] = [(); 2].map(|()| db.mcp(&["--allow-writes"]));
    let mut server = pgwright(&["serve", "--config", "c.yaml"]).file("c.yaml", config).http();
    let mut command =
        db.pgwright(&["call", "execute", &insert().to_string(), "--allow-writes"]).spawn();
    let ids = [&mut signalled, &mut abandoned].map(|client| client.send_call("execute", insert()));
    let over_http = server.client().send_call("execute", insert());
    db.wait_for_backends(4, COMMITTING);

    abandoned.close_stdin();
    for process in [&*signalled, &*server, &command] {
        process.signal(Signal::SIGTERM);
    }
    let replies = [signalled.reply(ids[0]), abandoned.reply(ids[1]), over_http.response().reply()];
    for text in replies.iter().map(Reply::error).chain([command.wait().exits(1)]) {
        assert_contains(&text, "outcome_unknown");
        assert_contains(&text, "Check the data before you retry");
    }
    for process in [&mut *signalled, &mut *abandoned, &mut *server] {
        process.wait().exits(0);
    }
    for home in [signalled.home(), abandoned.home(), server.home(), command.home()] {
        assert_eq!(outcome(home), json!(["error", "outcome_unknown", "unknown", null]));
    }
}

#[test]
fn a_write_that_is_stopped_before_its_commit_is_cancelled() {
    let db = Database::new("CREATE TABLE stock (id int)");
    let mut client = db.mcp(&["--allow-writes"]);
    let id = client
        .send_call("execute", json!({"sql": "INSERT INTO stock SELECT 1 FROM pg_sleep(100)"}));
    db.wait_for_backends(1, "wait_event = 'PgSleep'");
    client.signal(Signal::SIGTERM);
    assert_eq!(client.reply(id).rpc_error()["message"], "the call was cancelled");
    assert_eq!(outcome(client.home()), json!(["error", "cancelled", null, null]));
    db.wait_for_backends(0, "true");
    assert_eq!(db.value("SELECT count(*) FROM stock"), "0");
}
