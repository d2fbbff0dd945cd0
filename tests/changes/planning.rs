//! What `plan_change` and `pgwright plan` say beyond locks and work.

use super::*;

fn plan(client: &mut Client, sql: &str) -> Reply {
    client.call_json("plan_change", json!({ "sql": sql }))
}

#[test]
fn a_locked_table_is_planned_without_waiting() {
    let db = Database::new(&format!("{SHOP}; ALTER TABLE orders ADD CHECK (total > 0)"));
    let mut client = db.mcp_configured(&db.url_as(&db.reader()), "access: read");
    let (_holder, name) = holder(&db, "LOCK orders");
    let (_reader, reader) = holder(&db, "SELECT FROM customers");
    let reply = plan(
        &mut client,
        "ALTER TABLE orders DROP note; CREATE INDEX ON customers (name); DROP TABLE customers CASCADE",
    );
    assert_eq!(
        reply.json()["columns"],
        json!(["statement", "table", "lock", "work", "rows", "loses_data", "waits_for", "safer"])
    );
    let rows = reply.rows();
    assert_eq!(
        rows[0].as_array().unwrap()[..6],
        json!([1, "orders", "AccessExclusiveLock", "none", 12_000, true]).as_array().unwrap()[..]
    );
    assert_contains(rows[0][6].as_str().unwrap(), &name);
    assert_eq!(rows[1][6], Value::Null, "a reader is in no index's way");
    assert_contains(rows[2][6].as_str().unwrap(), &reader);
}

#[test]
fn only_what_destroys_a_value_loses_data() {
    let db = Database::new(SHOP);
    let mut client = db.mcp(&[]);
    for (sql, loses) in [
        ("ALTER TABLE orders ALTER id TYPE bigint", false),
        ("ALTER TABLE orders ALTER id TYPE smallint", false),
        ("ALTER TABLE orders ALTER id TYPE text USING id::text", false),
        ("ALTER TABLE orders ALTER note TYPE varchar(5)", false),
        ("ALTER TABLE orders ALTER note TYPE varchar(5) USING note::varchar(5)", true),
        ("ALTER TABLE orders ALTER note TYPE text USING upper(note)", true),
        ("ALTER TABLE orders ALTER total TYPE numeric(12, 4)", false),
        ("ALTER TABLE orders ALTER total TYPE numeric(12, 1)", true),
        ("ALTER TABLE orders ALTER total TYPE real", true),
        ("ALTER TABLE orders DROP CONSTRAINT orders_pkey", false),
        ("ALTER TABLE orders ADD x int; ALTER TABLE orders DROP x", false),
        ("CREATE TABLE x (); DROP TABLE x", false),
        ("TRUNCATE orders", true),
        ("DELETE FROM orders", true),
    ] {
        assert_eq!(
            plan(&mut client, sql).column("loses_data").as_array().unwrap().last().unwrap(),
            loses,
            "{sql}"
        );
    }
}

#[test]
fn it_says_what_it_cannot_judge_and_what_will_fail() {
    let db = Database::new(&format!(
        "{SHOP}; CREATE VIEW totals AS SELECT total FROM orders;
         CREATE FUNCTION pick(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
         CREATE OPERATOR !! (FUNCTION = pick, RIGHTARG = int)"
    ));
    let mut client = db.mcp(&[]);
    for sql in [
        "ALTER TABLE orders ADD x int DEFAULT (!! 1)",
        "CREATE SCHEMA x CREATE TABLE y ()",
        "DO $$ BEGIN END $$",
        "CALL migrate()",
        "SELECT create_hypertable('orders')",
        "ALTER TABLE ordrs ADD x int",
        "ALTER TABLE orders ALTER x TYPE int",
        "ALTER TABLE orders ADD x uuid DEFAULT uuid_generate_v4()",
        "ALTER TABLE orders ALTER note TYPE citext",
        "VACUUM FULL",
    ] {
        let reply = plan(&mut client, sql);
        assert_eq!(reply.column("work"), json!([null]), "{sql}");
        assert_contains(reply.text(), "cannot be judged");
    }
    for sql in [
        "ALTER TABLE orders ADD x int NOT NULL",
        "ALTER TABLE orders ALTER total TYPE numeric",
        "DROP TABLE customers",
        "TRUNCATE customers",
        "BEGIN; CREATE INDEX CONCURRENTLY ON orders (id); COMMIT",
    ] {
        assert_contains(plan(&mut client, sql).text(), "It will fail");
    }
    let freed = plan(&mut client, "DROP VIEW totals; ALTER TABLE orders ALTER total TYPE numeric");
    assert_lacks(freed.text(), "will fail");
    assert_contains(plan(&mut client, "ALTER TABLE").error(), "sql_parse_error");
    assert_contains(plan(&mut client, "-- nothing").error(), "empty_sql");
}

#[test]
fn locks_pile_up_until_a_commit() {
    let db = Database::new(SHOP);
    let mut client = db.mcp(&[]);
    let (add, validate) = (
        "ALTER TABLE orders ADD CONSTRAINT k CHECK (id > 0) NOT VALID",
        "ALTER TABLE orders VALIDATE CONSTRAINT k",
    );
    let together = plan(&mut client, &format!("BEGIN; {add}; {validate}; COMMIT"));
    assert_eq!(
        together.column("lock"),
        json!([null, "AccessExclusiveLock", "AccessExclusiveLock", null])
    );
    assert_contains(together.text(), "AccessExclusiveLock of statement 2 on orders is still held");
    assert_contains(
        plan(&mut client, &format!("{add}; {validate}")).text(),
        "If the script runs as one transaction",
    );
    let apart = plan(&mut client, &format!("BEGIN; {add}; COMMIT; {validate}"));
    assert_eq!(apart.column("lock")[3], "ShareUpdateExclusiveLock");
    assert!(!apart.text().contains("still held"));
}

#[test]
fn the_command_fails_on_blocking_work_on_a_large_table() {
    let db = Database::new(SHOP);
    let backfill = "ALTER TABLE orders ADD x int;\nUPDATE orders SET x = 1;";
    let run = |first: &str, second: &str, flags: &[&str]| {
        db.pgwright(&["plan", "1.sql", "2.sql"])
            .args(flags)
            .file("1.sql", first)
            .file("2.sql", second)
            .run()
    };
    let failed = run(
        "ALTER TABLE orders RENAME TO sales;",
        "\u{feff}-- an index\n\\set ON_ERROR_STOP on\nCREATE INDEX ON sales (note);",
        &[],
    );
    failed.exits(1);
    assert_contains(&failed.stdout, "[FAIL] 2.sql:3: sales: ShareLock, scan (about 12000 rows)");
    assert_contains(&failed.stdout, "CREATE INDEX CONCURRENTLY ON sales (note);");
    run("CREATE INDEX ON orders (note)", "", &["--large-rows", "12000"]).success();
    run(
        "CREATE INDEX CONCURRENTLY ON orders (note)",
        "CREATE INDEX ON customers (name); TRUNCATE orders",
        &[],
    )
    .success();
    run("CREATE TABLE x AS TABLE orders", "CREATE INDEX ON x (id)", &[]).success();
    assert_contains(run(backfill, "", &[]).success(), "Commit before it");
    run(backfill, "", &["--single-transaction"]).exits(1);
    assert_contains(run("", "SELECT 1;\nALTER TABEL x", &[]).stderr, "2.sql:2: syntax error");
}

#[test]
fn a_safer_script_runs_through_execute() {
    let db = Database::new(&format!(
        "{SHOP}; CREATE TABLE log (day int) PARTITION BY RANGE (day);
         CREATE TABLE log_rest PARTITION OF log DEFAULT; INSERT INTO log VALUES (1)"
    ));
    let mut client = db.mcp(&["--allow-ddl"]);
    for sql in [
        "CREATE INDEX ON orders (note)",
        "REINDEX TABLE orders",
        "DROP INDEX orders_note_idx",
        "ALTER TABLE orders ALTER total SET NOT NULL, ADD UNIQUE (id, note)",
        "ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers",
        "ALTER TABLE customers ADD key uuid NOT NULL DEFAULT gen_random_uuid() UNIQUE",
        "CREATE TABLE log_new PARTITION OF log FOR VALUES FROM (10) TO (20)",
        "CREATE INDEX ON log (day)",
    ] {
        let safer = plan(&mut client, sql).column("safer")[0].take();
        for statement in safer.as_str().expect(sql).split_inclusive(';') {
            execute(&mut client, statement).json();
        }
    }
    assert_eq!(db.value("SELECT count(DISTINCT key) FROM customers"), "50");
}
