//! Lost connections heal, and a call that ends for any reason stops its statement.

use crate::support::*;

const SLEEP: &str = "SELECT pg_sleep(600)";
const SLEEPING: &str = "wait_event = 'PgSleep'";
const OURS: &str = "application_name LIKE 'pgwright%'";

fn start_sleeping(db: &Database, client: &mut Client) -> u64 {
    let id = client.send_call("run_query", json!({ "sql": SLEEP }));
    db.wait_for_backends(1, SLEEPING);
    id
}

#[test]
fn a_url_is_not_connected_to_before_the_first_call() {
    let db = Database::new("");
    let relay = Relay::to(&db);
    let mut client = pgwright(&["serve", &relay.url]).mcp();
    client.tools();
    client.finish().success();
    // The relay accepts in order, so by the end of this query it has counted any earlier connection.
    pgwright(&["serve", &relay.url]).mcp().query("SELECT 1").rows();
    assert_eq!(relay.connections(), 1);
}

#[test]
fn a_config_opens_the_minimum_of_each_pool_at_start() {
    let (eager, lazy) = (Database::new(""), Database::new(""));
    let relay = Relay::to(&lazy);
    let connection = |name, url: &str, minimum| {
        let pool = format!("{{ min_size: {minimum} }}");
        format!("{{ name: {name}, dsn: '{url}', allow_privileged_role: true, pool: {pool} }}")
    };
    let config = format!(
        "connections: [{}, {}]",
        connection("a", &relay.url, 0),
        connection("b", &eager.url(), 3)
    );
    let _client = pgwright(&["serve", "--config", "c.yaml"]).file("c.yaml", config).mcp();
    eager.wait_for_backends(3, OURS);
    assert_eq!(relay.connections(), 0);
}

#[test]
fn a_cancellation_in_the_same_write_as_its_call_is_heeded() {
    let db = Database::new("");
    let mut client = db.mcp(&[]);
    let call = json!({ "name": "run_query", "arguments": { "sql": "SELECT 1" } });
    let call = json!({ "jsonrpc": "2.0", "id": "gone", "method": "tools/call", "params": call });
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": "gone" } });
    client.send_line(format!("{call}\n{cancel}"));
    let next = client.send_call("run_query", json!({ "sql": "SELECT pg_sleep(0.2)" }));
    assert_eq!(client.next_message().0["id"], next);
}

#[test]
fn a_database_that_comes_and_goes_needs_no_restart() {
    let server = Server::private(ClusterOptions::default());
    let (flaky, steady) = (server.database(""), Database::shared_cases());
    let connection =
        |name, url| format!("{{ name: {name}, dsn: '{url}', allow_privileged_role: true }}");
    let config = format!(
        "connections: [{}, {}]",
        connection("flaky", flaky.url()),
        connection("steady", steady.url())
    );
    server.stop().unwrap();
    let mut client = pgwright(&["serve", "--config", "c.yaml"]).file("c.yaml", config).mcp();
    let select = |client: &mut Client, name: &str| {
        client.call_json("run_query", json!({ "sql": "SELECT 1", "connection": name }))
    };

    assert_eq!(select(&mut client, "flaky").error_code(), "connection_unavailable");
    assert_eq!(select(&mut client, "steady").rows(), json!([[1]]));
    assert_eq!(
        client.call_json("list_connections", json!({})).column("status"),
        json!(["unavailable", "available"])
    );
    assert_contains(client.query("SELECT 1").error(), "flaky, steady");
    server.start().unwrap();
    assert_eq!(select(&mut client, "flaky").rows(), json!([[1]]));
    server.restart().unwrap();
    assert_eq!(select(&mut client, "flaky").rows(), json!([[1]]));
    flaky.execute(&format!(
        "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE {OURS}"
    ));
    assert_eq!(select(&mut client, "flaky").rows(), json!([[1]]));
}

#[test]
fn a_statement_that_an_administrator_kills_is_not_run_again() {
    let db = Database::new("");
    let mut client = db.mcp(&[]);
    let id = start_sleeping(&db, &mut client);
    db.execute(&format!("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND {SLEEPING}"));
    assert_contains(client.reply(id).error(), "57P01");
    assert_eq!(client.query("SELECT 1").rows(), json!([[1]]));
}

#[test]
fn a_cancel_stops_its_own_statement_and_no_other() {
    let db = Database::new("");
    let mut client = db.mcp(&[]);
    let sql = "SELECT count(*) FROM generate_series(1, 99999) a, generate_series(1, 99999) b";
    let busy = client.send_call("run_query", json!({ "sql": sql }));
    db.wait_for_backends(1, "state = 'active' AND query LIKE '%99999) b%'");
    assert_eq!(client.query("SELECT 1").rows(), json!([[1]]), "a slow call holds up no other");
    client.notify("notifications/cancelled", json!({ "requestId": busy }));
    db.wait_for_backends(0, &format!("state = 'active' AND {OURS}"));

    for round in 0..20 {
        let doomed = client.send_call("run_query", json!({ "sql": SLEEP }));
        // Half are cancelled on their way, and half once they run.
        if round % 2 == 1 {
            db.wait_for_backends(1, SLEEPING);
        }
        client.notify("notifications/cancelled", json!({ "requestId": doomed }));
        assert_eq!(client.query("SELECT 1 FROM pg_sleep(0.01)").rows(), json!([[1]]));
        db.wait_for_backends(0, SLEEPING);
    }
    assert_contains(client.home().read(".local/state/pgwright/pgwright.log"), "\"cancelled\"");
}

#[test]
fn a_timeout_stops_even_a_statement_that_resists() {
    let db = Database::new(
        "CREATE FUNCTION stubborn() RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN
           LOOP BEGIN PERFORM pg_sleep(600); EXCEPTION WHEN query_canceled THEN END; END LOOP; END $$",
    );
    let mut client =
        db.mcp_configured(&db.url(), "allow_privileged_role: true, statement_timeout_ms: 300");
    assert_contains(client.query(SLEEP).error(), "57014");
    assert_eq!(client.query("SELECT stubborn()").error_code(), "query_timeout");
    if cfg!(target_os = "linux") {
        db.wait_for_backends(0, SLEEPING);
    }
}

#[test]
fn the_end_of_input_answers_quick_calls_and_stops_slow_ones() {
    let db = Database::new("");
    let mut client = db.mcp(&[]);
    start_sleeping(&db, &mut client);
    client.send_call("run_query", json!({ "sql": "SELECT 'answered' FROM pg_sleep(0.1)" }));
    assert_contains(client.finish().success(), "| answered |");
    db.wait_for_backends(0, OURS);
}

#[test]
fn a_signal_leaves_no_backend() {
    let db = Database::new("");
    for signal in [Signal::SIGTERM, Signal::SIGKILL]
        .into_iter()
        .filter(|signal| cfg!(target_os = "linux") || *signal == Signal::SIGTERM)
    {
        let mut client = db.mcp(&[]);
        start_sleeping(&db, &mut client);
        client.signal(signal);
        client.wait();
        db.wait_for_backends(0, OURS);
    }
}

#[test]
fn a_full_pool_says_so_and_reconnect_frees_it() {
    let db = Database::new("");
    let mut client = {
        let connection = format!(
            "{{ name: db, dsn: '{}', allow_privileged_role: true, pool: {{ max_size: 1 }} }}",
            db.url()
        );
        let config =
            format!("{{ defaults: {{ acquire_timeout_s: 1 }}, connections: [{connection}] }}");
        pgwright(&["serve", "--config", "c.yaml"]).file("c.yaml", config).mcp()
    };
    let sleeper = start_sleeping(&db, &mut client);
    assert_eq!(client.query("SELECT 1").error_code(), "connection_pool_exhausted");
    assert_contains(client.call("reconnect", json!({})).text(), "new_status: available");
    assert_contains(client.reply(sleeper).error(), "stopped by `reconnect`");
    db.wait_for_backends(0, SLEEPING);
}

#[test]
fn a_prepared_statement_follows_its_table_and_the_clock() {
    let db = Database::new("CREATE TABLE stock AS SELECT 1 AS id");
    let specs = "{ name: find, description: d, params: { id: string }, sql: 'SELECT * FROM stock WHERE id = {{ id }}' }\n---\n\
                 { name: clock, description: d, sql: \"SELECT 'now'::timestamptz = now()\" }";
    let mut client = db.pgwright(&["serve", "--tools", "t.yaml"]).file("t.yaml", specs).mcp();
    assert_eq!(client.call_json("find", json!({ "id": "1" })).rows(), json!([[1]]));
    db.execute("ALTER TABLE stock ADD qty int DEFAULT 7");
    assert_eq!(client.call_json("find", json!({ "id": "1" })).rows(), json!([[1, 7]]));
    db.execute("ALTER TABLE stock ALTER id TYPE text USING 'a'");
    assert_eq!(client.call_json("find", json!({ "id": "a" })).rows(), json!([["a", 7]]));
    for _ in 0..2 {
        assert_eq!(client.call_json("clock", json!({})).rows(), json!([[true]]));
    }
}

#[test]
fn an_extension_that_was_not_preloaded_is_missing() {
    let server = Server::private(ClusterOptions::default());
    let db = server.database("CREATE SCHEMA ext; CREATE EXTENSION pg_stat_statements SCHEMA ext");
    db.execute("ALTER SYSTEM SET shared_preload_libraries = auto_explain");
    server.restart().unwrap();
    let connection = format!(
        "{{ name: db, dsn: '{}', allow_privileged_role: true, allowed_schemas: [public] }}",
        db.url()
    );
    let mut client = pgwright(&["serve", "--toolset", "admin", "--config", "c.yaml"])
        .file("c.yaml", format!("connections: [{connection}]"))
        .mcp();
    let reply = client.call("get_slow_queries", json!({}));
    assert_eq!(reply.error_code(), "extension_missing");
    assert_contains(reply.error(), "shared_preload_libraries");
}

#[test]
fn a_function_that_drops_the_prepared_statements_costs_one_error() {
    let db = Database::new(
        "CREATE FUNCTION tidy() RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'DEALLOCATE ALL'; END $$",
    );
    let mut client = db.mcp_configured(&db.url_as(&db.reader()), "");
    client.query("SELECT 1").rows();
    assert_contains(client.query("SELECT tidy()").error(), "26000");
    assert_eq!(client.query("SELECT 1").rows(), json!([[1]]));
}
