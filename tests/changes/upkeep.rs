//! Concurrent index builds, `VACUUM` and `ANALYZE` run, and a build that fails leaves nothing.

use super::*;

const INVALID: &str = "SELECT coalesce(string_agg(indexrelid::regclass::text, ' '), '') FROM pg_index WHERE NOT indisvalid";

#[test]
fn upkeep_runs_under_ddl_and_the_calls_settings() {
    let db = Database::new(&format!(
        "{SHOP}; CREATE SCHEMA app; CREATE TABLE app.orders AS SELECT 1 AS id; CREATE SCHEMA hr; CREATE TABLE hr.pay ()"
    ));
    let mut client = db.mcp_configured(
        &db.url(),
        "access: ddl, search_path: [app, hr], denied_schemas: [hr], pool: { max_size: 1 }",
    );
    let rehearsal = json!({ "sql": "CREATE INDEX CONCURRENTLY x ON orders (id)", "dry_run": true });
    assert_contains(client.call("execute", rehearsal).text(), "planned and not run");
    for sql in [
        "CREATE INDEX CONCURRENTLY x ON orders (id)",
        "REINDEX INDEX CONCURRENTLY x",
        "REINDEX TABLE orders",
        "ANALYZE orders",
        "VACUUM (FREEZE, ANALYZE) orders;",
    ] {
        execute(&mut client, sql).json();
    }
    assert_eq!(
        db.value("SELECT indrelid::regclass FROM pg_index WHERE indexrelid = 'app.x'::regclass"),
        "app.orders"
    );
    assert_contains(
        execute(&mut client, "DROP INDEX CONCURRENTLY x").text(),
        "dropped index app.x",
    );
    assert_eq!(client.query("SHOW statement_timeout").rows(), json!([["30s"]]));

    for sql in [
        "VACUUM FULL orders",
        "VACUUM (FULL) orders",
        "VACUUM pay",
        "ANALYZE hr.pay",
        "VACUUM pg_class",
        "REINDEX SCHEMA app",
        "REINDEX (TABLESPACE pg_default) TABLE orders",
        "CREATE INDEX CONCURRENTLY ON pay (tableoid)",
        "CLUSTER orders",
    ] {
        assert_eq!(execute(&mut client, sql).error_code(), "sql_rejected_by_policy", "{sql}");
    }
    let statements = json!([{ "sql": "ANALYZE orders" }, { "sql": "VACUUM orders" }]);
    assert_contains(
        client.call("execute_transaction", json!({ "statements": statements })).error(),
        "Send statement 2 by itself",
    );
    assert_eq!(
        execute(&mut db.mcp(&["--allow-writes"]), "ANALYZE orders").error_code(),
        "writes_disabled"
    );
}

#[test]
fn a_build_that_fails_leaves_no_invalid_index_and_spares_another() {
    let db = Database::new(SHOP);
    assert!(
        db.session().try_rows("CREATE UNIQUE INDEX CONCURRENTLY theirs ON orders (note)").is_err()
    );
    let mut client = db.mcp_configured(&db.url(), "access: ddl, pool: { max_size: 1 }");
    for sql in [
        "CREATE UNIQUE INDEX CONCURRENTLY ON orders (customer_id)",
        "REINDEX INDEX CONCURRENTLY theirs",
    ] {
        assert_contains(execute(&mut client, sql).error(), "could not create unique index");
        wait_until("the sweep", || db.value(INVALID) == "theirs");
    }
}

#[test]
fn a_build_outlasts_the_other_timeouts_and_reports_who_holds_it_up() {
    let db = Database::new(SHOP);
    let mut client = db
        .mcp_configured(&db.url(), "access: ddl, lock_timeout_ms: 100, statement_timeout_ms: 1500");
    let (writer, name) = holder(&db, "INSERT INTO orders VALUES (0)");
    let arguments = json!({ "sql": "CREATE INDEX CONCURRENTLY x ON orders (note)" });
    let id = client.send(
        "tools/call",
        json!({ "name": "execute", "arguments": arguments, "_meta": { "progressToken": 1 } }),
    );
    let mut reports =
        std::iter::repeat_with(|| client.notification("notifications/progress").to_string());
    assert!(
        reports
            .by_ref()
            .skip(4)
            .any(|report| report.contains("waiting for writers") && report.contains(&name))
    );
    writer.execute("COMMIT");
    client.reply(id).json();
    assert_eq!(db.value("SELECT indisvalid FROM pg_index WHERE indexrelid = 'x'::regclass"), "t");
}

#[test]
fn a_build_that_is_cancelled_or_times_out_is_swept_up() {
    let db = Database::new(SHOP);
    for keys in ["access: ddl", "access: ddl, maintenance_timeout_ms: 2500"] {
        let mut client = db.mcp_configured(&db.url(), keys);
        let (writer, _) = holder(&db, "DELETE FROM orders WHERE id = 1");
        let id = client
            .send_call("execute", json!({ "sql": "CREATE INDEX CONCURRENTLY x ON orders (note)" }));
        wait_until("the build", || db.value(INVALID) == "x");
        if !keys.contains("timeout") {
            client.notify("notifications/cancelled", json!({ "requestId": id }));
        }
        db.wait_for_backends(1, "query LIKE 'DROP INDEX CONCURRENTLY%'");
        writer.execute("ROLLBACK");
        wait_until("the sweep", || db.value("SELECT to_regclass('x') IS NULL") == "t");
        if keys.contains("timeout") {
            assert_contains(client.reply(id).error(), "maintenance_timeout_ms");
        }
    }
}
