//! The limits that a database's owner has set hold, whatever pgwright's own are.

use crate::support::*;

const SPECS: &str = "{ name: patient, description: d, timeout_ms: 50000,
  settings: { lock_timeout: 1min, idle_in_transaction_session_timeout: '0' },
  sql: \"SELECT current_setting('statement_timeout'), current_setting('lock_timeout'),
    current_setting('idle_in_transaction_session_timeout')\" }";
const TIMEOUT: &str = "SELECT current_setting('statement_timeout')";

#[test]
fn the_lower_timeout_holds_wherever_it_was_set() {
    let db = Database::new("");
    let of_role = db.role("ALTER ROLE {role} SET statement_timeout = '7s'");
    let lenient = db.role("ALTER ROLE {role} SET statement_timeout = '1h'");
    for (url, held) in [
        (db.url_as(&of_role), "7s"),
        (db.url_as(&lenient), "30s"),
        (format!("{}?options=-c%20statement_timeout%3D8500", db.url()), "8500ms"),
    ] {
        assert_eq!(pgwright(&["serve", &url]).mcp().query(TIMEOUT).rows(), json!([[held]]));
    }

    db.execute(&format!(
        "ALTER DATABASE {0} SET statement_timeout = '9s'; ALTER DATABASE {0} SET lock_timeout = '300ms';
         ALTER DATABASE {0} SET idle_in_transaction_session_timeout = '4s'",
        db.name
    ));
    let mut client = db.pgwright(&["serve", "--tools", "t.yaml"]).file("t.yaml", SPECS).mcp();
    assert_eq!(client.call_json("patient", json!({})).rows(), json!([["9s", "300ms", "4s"]]));
}

#[test]
fn a_timeout_names_the_limit_that_held() {
    let db = Database::new("");
    let role = db.role("ALTER ROLE {role} SET statement_timeout = '2s'");
    let reply = pgwright(&["serve", &db.url_as(&role)]).mcp().query("SELECT pg_sleep(20)");
    assert_eq!(reply.error_code(), "query_timeout");
    assert_contains(reply.error(), "The limit is 2000 ms");
}

#[test]
fn a_role_that_is_read_only_by_default_writes_nothing() {
    let db = Database::new("CREATE TABLE stock (qty int)");
    let role = db.role(
        "GRANT ALL ON stock TO {role}; ALTER ROLE {role} SET default_transaction_read_only = on",
    );
    let by_option = format!("{}?options=-c%20default_transaction_read_only%3Don", db.url());
    for url in [db.url_as(&role), by_option] {
        let mut client = pgwright(&["serve", &url, "--allow-writes"]).mcp();
        let reply = client.call_json("execute", json!({ "sql": "INSERT INTO stock VALUES (1)" }));
        assert_eq!(reply.error_code(), "writes_disabled");
        assert_contains(reply.error(), "default_transaction_read_only");
    }
    assert_eq!(db.value("SELECT count(*) FROM stock"), "0");
}

#[test]
fn the_statements_of_a_write_share_one_timeout() {
    let db = Database::new("CREATE TABLE stock AS SELECT 0 AS qty");
    let mut client = db.mcp_configured(&db.url(), "access: write, statement_timeout_ms: 1000");
    let slow = json!({ "sql": "UPDATE stock SET qty = qty + 1 WHERE pg_sleep(0.4) IS NOT NULL" });
    let reply = client.call_json("execute_transaction", json!({ "statements": vec![slow; 8] }));
    assert_eq!(reply.error_code(), "query_timeout");
    assert_contains(reply.error(), "1000 ms in all");
    assert_eq!(db.value("TABLE stock"), "0");
}

#[test]
fn calls_wait_for_the_sessions_that_a_connection_limit_allows() {
    let db = Database::new("");
    let role = db.role("ALTER ROLE {role} CONNECTION LIMIT 2");
    let config = format!(
        "{{ defaults: {{ acquire_timeout_s: 60 }}, connections: [{{ name: db, dsn: '{}', pool: {{ max_size: 10 }} }}] }}",
        db.url_as(&role)
    );
    let mut client = pgwright(&["serve", "--config", "c.yaml"]).file("c.yaml", config).mcp();
    let query = json!({ "sql": "SELECT 1 FROM pg_sleep(0.05)", "response_format": "json" });
    let calls: Vec<_> = (0..20).map(|_| client.send_call("run_query", query.clone())).collect();
    for call in calls {
        assert_eq!(client.reply(call).rows(), json!([[1]]));
    }
}

#[test]
fn thousands_of_untyped_parameters_cost_a_few_failures() {
    let db = Database::new("");
    let mut client = db.mcp(&[]);
    let groups: Vec<_> = (0..400)
        .map(|group| {
            let [a, b, c, d, e] = [1, 2, 3, 4, 5].map(|place| group * 5 + place);
            format!("(${a} IS NULL, concat(${b}, ${c}), ${d} + ${e})")
        })
        .collect();
    let typed = "date '2025-01-01' = $2001 OR $2001 IS NULL";
    let sql = format!("SELECT *, {typed} FROM (VALUES {}) AS v", groups.join(", "));
    let mut params: Vec<_> = (1..=2000).map(|number| json!(number)).collect();
    params.push(json!("2025-01-01"));
    let rows = client.call_json("run_query", json!({ "sql": sql, "params": params })).rows();
    assert_eq!(
        (&rows[0], &rows[399]),
        (&json!([false, "23", 9, true]), &json!([false, "19971998", 3999, true]))
    );

    client.finish().success();
    db.wait_for_backends(0, "true");
    let undone = "SELECT xact_rollback FROM pg_stat_database WHERE datname = current_database()";
    let undone = wait_for("the statistics", || db.value(undone).parse().ok().filter(|n| *n > 0));
    assert!((1..12).contains(&undone), "{undone} transactions were rolled back");
}
