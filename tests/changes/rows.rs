//! A write far past its cap is refused before its work, and one within it is counted exactly.

use super::*;

#[test]
fn a_write_far_past_the_cap_leaves_no_dead_rows() {
    let db = Database::new(&format!("{SHOP}; CREATE TABLE copy (id int)"));
    let mut client = db.mcp(&["--allow-writes"]);
    // A row that was changed and rolled back keeps the mark of that transaction.
    let marks = "SELECT count(*) FILTER (WHERE xmax <> 0) + pg_relation_size('copy') FROM orders";
    for (sql, params, rows) in [
        ("UPDATE orders SET note = 'y'", json!([]), 12_000),
        (
            "UPDATE ONLY public.orders AS o SET note = $1, total = 1 WHERE o.id % $2 = 0 RETURNING id",
            json!(["y", 2]),
            6_000,
        ),
        (
            "UPDATE orders SET note = (note IS DISTINCT FROM 'x')::text FROM customers c WHERE c.id >= customer_id",
            json!([]),
            12_000,
        ),
        (
            "WITH c AS (SELECT id FROM customers) DELETE FROM orders USING c WHERE c.id = customer_id -- all",
            json!([]),
            12_000,
        ),
        ("DELETE FROM orders WHERE note IS NULL", json!([]), 11_700),
        ("INSERT INTO copy (id) SELECT id FROM orders", json!([]), 12_000),
    ] {
        let statement = json!({ "sql": sql, "params": params });
        let late = json!({ "statements": [{ "sql": "DELETE FROM copy" }, statement] });
        for reply in
            [client.call("execute", statement.clone()), client.call("execute_transaction", late)]
        {
            assert_eq!(reply.error_code(), "too_many_rows_affected", "{sql}");
            assert_contains(reply.error(), &format!("change {rows} rows"));
            assert_eq!(db.value(marks), "0", "{sql}");
        }
    }
}

#[test]
fn the_count_ahead_refuses_no_write_that_would_pass() {
    let db = Database::new(&format!(
        "{SHOP}; CREATE TABLE quiet AS TABLE orders; CREATE TABLE guarded AS TABLE orders; CREATE SEQUENCE calls;
         CREATE TRIGGER same BEFORE UPDATE ON quiet FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
         ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
         CREATE POLICY see ON guarded FOR SELECT USING (true); CREATE POLICY own ON guarded FOR DELETE USING (id = 1)"
    ));
    let role = db.role(
        "GRANT ALL ON orders, quiet, guarded, calls TO {role}; GRANT UPDATE ON customers TO {role}",
    );
    let mut client = db.mcp_configured(&db.url_as(&role), "access: write");
    for (sql, params, rows) in [
        ("UPDATE quiet SET total = 1", json!([]), 7),
        ("DELETE FROM guarded", json!([]), 1),
        ("UPDATE customers SET name = 'unread'", json!([]), 50),
        ("UPDATE orders SET note = 'y' FROM quiet WHERE orders.id = 1", json!([]), 1),
        ("INSERT INTO orders SELECT * FROM quiet ON CONFLICT DO NOTHING", json!([]), 0),
        ("UPDATE orders SET total = $1 WHERE id = 2", json!([3]), 1),
        ("DELETE FROM orders WHERE id = (SELECT nextval('calls'))", json!([]), 1),
    ] {
        let statements = json!([{ "sql": "SELECT 1" }, { "sql": sql, "params": params }]);
        assert_eq!(
            client.call("execute_transaction", json!({ "statements": statements })).json()["rows_affected"],
            rows,
            "{sql}"
        );
    }
    assert_eq!(db.value("SELECT last_value FROM calls"), "1");
    let untyped =
        json!({ "sql": "DELETE FROM orders WHERE $1 IS NULL AND id = 3", "params": [null] });
    assert_eq!(client.call("execute", untyped).json()["rows_affected"], 1);
}

#[test]
fn earlier_writes_of_the_session_are_not_counted_again() {
    let db = Database::new(&format!(
        "{SHOP}; CREATE TABLE tags (id int PRIMARY KEY); CREATE TABLE uses (tag int REFERENCES tags ON UPDATE CASCADE);
         INSERT INTO tags VALUES (1); INSERT INTO uses VALUES (1), (1)"
    ));
    for pooler in [false, true] {
        let keys = format!("access: write, pool: {{ max_size: 1 }}, pooler: {pooler}");
        let mut client = db.mcp_configured(&db.url(), &keys);
        let mut update = |sql: &str| client.call("execute", json!({ "sql": sql, "max_rows": 50 }));
        for round in 0..6 {
            let fails = "UPDATE customers SET name = (1 / (id - 40))::text";
            assert!(round % 2 == 1 || update(fails).is_error());
            let done = update("UPDATE customers SET name = 'x'").json();
            assert_eq!(
                json!([done["rows_affected"], done["rows_changed_in_all"]]),
                json!([50, null])
            );
            assert_eq!(update("UPDATE tags SET id = id + 1").json()["rows_changed_in_all"], 3);
        }
    }
}

#[test]
fn a_number_that_equals_the_default_is_still_the_callers_own() {
    let db = Database::new(SHOP);
    let mut client = db.mcp_configured(&db.url(), "access: write, max_changed_rows: 10");
    let sql = "DELETE FROM orders WHERE id = 1";
    assert_contains(
        client.call("execute", json!({ "sql": sql, "max_rows": 1000 })).error(),
        "from 0 to 10",
    );
    assert_eq!(execute(&mut client, sql).json()["rows_affected"], 1);
}

#[test]
fn every_spec_that_writes_takes_dry_run() {
    const SPECS: &str = r#"
{name: rename, description: Renames., access: write, sql: "UPDATE customers SET name = 'new'"}
---
{name: through, description: Renames., access: write, uses: execute, with: {sql: "UPDATE customers SET name = 'new'"}}
---
name: own
description: Has a parameter of that name.
access: write
params: {dry_run: boolean}
sql: UPDATE customers SET name = 'new' WHERE {{ dry_run }}
---
{name: look, description: Reads., sql: SELECT 1}
"#;
    let db = Database::new(SHOP);
    let run = db.pgwright(&["serve", "--allow-writes", "--tools", "s.yaml"]);
    let mut client = run.file("s.yaml", SPECS).mcp();
    let renamed = || db.value("SELECT count(*) FROM customers WHERE name = 'new'");
    for (tool, flag) in
        [("rename", json!(true)), ("rename", json!("true")), ("through", json!(true))]
    {
        let listed = client.tools().into_iter().find(|own| own["name"] == tool).unwrap();
        assert_eq!(listed["inputSchema"]["properties"]["dry_run"]["type"], "boolean");
        let reply = client.call_json(tool, json!({ "dry_run": flag })).json();
        assert_eq!(
            json!([reply["rows_affected"], reply["dry_run"], renamed()]),
            json!([50, true, "0"])
        );
    }
    for (tool, flag) in [("rename", json!("yes")), ("look", json!(true))] {
        assert_eq!(client.call(tool, json!({ "dry_run": flag })).error_code(), "invalid_parameter");
    }
    client.call("own", json!({ "dry_run": true })).text();
    assert_eq!(renamed(), "50");
}
