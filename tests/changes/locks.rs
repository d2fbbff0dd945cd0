//! A write gives up a lock that it cannot have, and names who holds it.

use super::*;

#[test]
fn a_blocked_write_names_the_holder_and_no_bystander() {
    let db = Database::new(SHOP);
    let mut client = db.mcp_configured(&db.url(), "access: ddl, lock_timeout_ms: 450");
    let (_bystander, innocent) = holder(&db, "SELECT FROM customers");
    for (held, sql, dry_run) in [
        ("SELECT FROM orders", "ALTER TABLE orders ADD x int", false),
        ("SELECT FROM orders", "ALTER TABLE orders ADD x int", true),
        ("SELECT FROM orders", "ALTER TABLE orders DROP note", false),
        ("UPDATE orders SET note = 'y' WHERE id = 1", "DELETE FROM orders WHERE id = 1", false),
        ("LOCK orders", "INSERT INTO orders VALUES (0)", false),
        ("LOCK orders", "DELETE FROM orders WHERE id = 1", false),
        ("LOCK orders", "TRUNCATE orders", false),
        ("LOCK orders IN SHARE MODE", "CREATE INDEX CONCURRENTLY ON orders (note)", false),
        ("LOCK orders", "CREATE INDEX CONCURRENTLY ON orders (note)", false),
    ] {
        let (session, name) = holder(&db, held);
        let reply = client.call("execute", json!({ "sql": sql, "dry_run": dry_run }));
        assert_eq!(reply.error_code(), "lock_timeout", "{sql}");
        let error = reply.error();
        assert!(error.contains(&name) && error.contains("450 ms"), "{sql}: {error}");
        assert!(!error.contains(&innocent) && !error.contains("LIMIT"), "{sql}: {error}");
        if !sql.contains("CONCURRENTLY") {
            let statements =
                json!([{ "sql": "DELETE FROM customers WHERE false" }, { "sql": sql }]);
            let late = client.call("execute_transaction", json!({ "statements": statements }));
            assert_eq!(late.error_code(), "lock_timeout", "{sql}");
            assert_contains(late.error(), &name);
        }
        session.execute("ROLLBACK");
    }
}

#[test]
fn the_holder_is_named_with_no_session_to_spare_and_the_owners_lower_limit_holds() {
    let db = Database::new(SHOP);
    db.execute(&format!("ALTER DATABASE {} SET lock_timeout = 50", db.name));
    let mut client = db.mcp_configured(&db.url(), "access: ddl, pool: { max_size: 1 }");
    let (_reader, reader) = holder(&db, "SELECT FROM customers");
    let (_writer, writer) = holder(&db, "UPDATE customers SET name = 'y' WHERE id = 1");
    let error = execute(&mut client, "UPDATE customers SET name = 'z'").error();
    assert!(
        error.contains(&writer) && !error.contains(&reader) && error.contains("50 ms"),
        "{error}"
    );
    assert_contains(execute(&mut client, "ALTER TABLE customers ADD x int").error(), &reader);
}

#[test]
fn by_default_a_reader_behind_blocked_ddl_is_let_through() {
    let db = Database::new(SHOP);
    let mut client = db.mcp(&["--allow-ddl"]);
    let (_reader, _) = holder(&db, "SELECT FROM orders");
    let id = client.send_call("execute", json!({ "sql": "ALTER TABLE orders ADD x int" }));
    db.wait_for_backends(1, "wait_event_type = 'Lock'");
    assert_eq!(db.value("SELECT count(*) FROM orders"), "12000");
    assert_contains(client.reply(id).error(), "at most 2000 ms");
}
