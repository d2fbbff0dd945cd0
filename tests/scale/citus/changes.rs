//! Writes to distributed tables are counted, or else refused.

use super::{DISTRIBUTED, on_citus};
use crate::support::*;

#[test]
#[ignore = "needs Citus"]
fn no_write_gets_past_max_rows() {
    let db = on_citus(DISTRIBUTED);
    db.execute("CREATE TABLE notes (order_id int); SELECT create_distributed_table('notes', 'order_id', colocate_with => 'orders')");
    db.execute("ALTER TABLE notes ADD FOREIGN KEY (order_id) REFERENCES orders ON DELETE CASCADE");
    db.execute("INSERT INTO notes SELECT 1 FROM generate_series(1, 500)");
    let mut client = db.mcp(&["--allow-ddl"]);
    for sql in [
        "WITH d AS (DELETE FROM notes RETURNING 1) SELECT count(*) FROM d",
        "WITH d AS (UPDATE customers SET name = '' RETURNING 1) SELECT count(*) FROM d",
        "DELETE FROM orders WHERE id = 1",
        "DELETE FROM notes",
        "INSERT INTO notes SELECT id FROM orders",
        "TRUNCATE notes",
        "DROP TABLE notes",
        "ALTER TABLE customers DROP COLUMN name",
    ] {
        let reply = client.call("execute", json!({ "sql": sql, "max_rows": 10 }));
        assert!(reply.is_error(), "{sql}: {}", reply.text());
        let left =
            "SELECT (SELECT count(*) FROM notes) + (SELECT count(DISTINCT name) FROM customers)";
        assert_eq!(db.value(left), "600", "{sql}");
    }
    for (sql, rows) in [
        ("UPDATE orders SET status = 'x' WHERE id <= 9", 9),
        ("UPDATE customers SET name = 'x' WHERE id <= 3", 3),
        ("INSERT INTO items VALUES (1, 1), (2, 2)", 2),
    ] {
        let reply = client.call_json("execute", json!({ "sql": sql, "max_rows": 10 }));
        assert_eq!(reply.json()["rows_affected"], rows, "{sql}");
    }
}

#[test]
#[ignore = "needs Citus"]
fn a_plan_never_takes_a_shell_for_an_empty_table() {
    let db = on_citus(DISTRIBUTED);
    let sql = "ALTER TABLE orders ALTER tenant TYPE bigint";
    let plan = db.mcp(&[]).call_json("plan_change", json!({ "sql": sql }));
    assert_eq!([plan.column("work"), plan.column("rows")], [json!(["rewrite"]), json!([null])]);
    db.pgwright(&["plan", "m.sql"]).file("m.sql", sql).run().exits(1);
}
