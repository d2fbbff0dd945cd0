//! The rows that DDL destroys or overwrites count, and the objects that go are named.

use super::*;

const MORE: &str = "
    CREATE SCHEMA app;
    CREATE TYPE app.mood AS ENUM ('calm');
    CREATE TABLE app.events (day int, feeling app.mood) PARTITION BY RANGE (day);
    CREATE TABLE app.early PARTITION OF app.events FOR VALUES FROM (0) TO (10);
    CREATE TABLE late PARTITION OF app.events DEFAULT;
    INSERT INTO app.events SELECT n, 'calm' FROM generate_series(1, 30) n;
    CREATE TABLE diary AS SELECT 'calm'::app.mood AS feeling FROM generate_series(1, 4);
    CREATE TABLE more_diary () INHERITS (diary);
    INSERT INTO more_diary VALUES ('calm'), (NULL);
    CREATE VIEW recent AS SELECT day FROM app.events;
    CREATE TYPE pair AS (a int, b int);
    CREATE TABLE pairs AS SELECT (1, NULL)::pair AS p";

#[test]
fn destroyed_rows_count_towards_the_cap() {
    let db = Database::new(&format!("{SHOP}; {MORE}"));
    let mut client = db.mcp(&["--allow-ddl"]);
    for (sql, rows) in [
        ("TRUNCATE customers CASCADE", 12_050),
        ("TRUNCATE app.events", 30),
        ("TRUNCATE ONLY diary", 4),
        ("DROP TABLE diary CASCADE", 6),
        ("DROP TABLE late, app.early", 30),
        ("DROP SCHEMA app CASCADE", 35),
        ("DROP TYPE app.mood CASCADE", 35),
        ("ALTER TYPE pair DROP ATTRIBUTE a", 1),
        ("ALTER TABLE orders DROP note", 300),
        ("ALTER TABLE orders DROP note, DROP total", 12_000),
        ("ALTER TABLE customers ALTER name TYPE text USING NULL", 50),
        ("ALTER TABLE orders ALTER total TYPE int", 7),
        ("ALTER TABLE orders ALTER total TYPE numeric(10, 0)", 7),
        ("ALTER TABLE customers ALTER id TYPE varchar(1) USING id::varchar(1)", 41),
    ] {
        let refused = client.call("execute", json!({ "sql": sql, "max_rows": rows - 1 }));
        assert_eq!(refused.error_code(), "too_many_rows_affected", "{sql}");
        assert_contains(refused.error(), &format!(" {rows} rows"));
        if !sql.contains("varchar") {
            let rehearsed =
                client.call("execute", json!({ "sql": sql, "max_rows": rows, "dry_run": true }));
            assert_eq!(rehearsed.json()["rows_affected"], rows, "{sql}");
        }
    }
    assert_eq!(execute(&mut client, "TRUNCATE orders").error_code(), "too_many_rows_affected");
    for sql in [
        "ALTER TABLE orders ALTER id TYPE bigint",
        "ALTER TABLE orders ADD x int",
        "ALTER TABLE orders DROP x",
        "DROP VIEW recent",
    ] {
        assert_eq!(
            client.call("execute", json!({ "sql": sql, "max_rows": 0 })).json()["rows_affected"],
            0
        );
    }
    let done = client
        .call("execute", json!({ "sql": "TRUNCATE customers CASCADE", "max_rows": 12_050 }))
        .json();
    assert_eq!(done["rows_by_table"], json!({ "public.orders": 12_000, "public.customers": 50 }));
    assert_eq!(db.value("SELECT count(*) FROM orders"), "0");
}

#[test]
fn what_goes_is_named() {
    let db = Database::new(MORE);
    let reply = db
        .mcp(&["--allow-ddl"])
        .call("execute", json!({ "sql": "DROP SCHEMA app CASCADE", "dry_run": true }));
    for object in [
        "table app.events",
        "table public.late",
        "view public.recent",
        "type app.mood",
        "table column public.diary.feeling",
    ] {
        assert_contains(reply.text(), object);
    }
}

#[test]
fn a_loss_is_counted_as_earlier_statements_have_left_it() {
    let db = Database::new(SHOP);
    let mut client = db.mcp(&["--allow-ddl"]);
    for script in [
        "ALTER TABLE customers RENAME TO x; TRUNCATE x CASCADE",
        "CREATE SCHEMA s; ALTER TABLE orders SET SCHEMA s; DROP SCHEMA s CASCADE",
        "CREATE DOMAIN d AS text; ALTER TABLE orders ALTER note TYPE d; DROP DOMAIN d CASCADE",
        "CREATE TABLE x (); ALTER TABLE orders INHERIT x; TRUNCATE x",
        "DELETE FROM orders WHERE id <= 200; ALTER TABLE orders DROP note",
    ] {
        let statements: Vec<_> = script.split(';').map(|sql| json!({ "sql": sql })).collect();
        let reply = client
            .call("execute_transaction", json!({ "statements": statements, "max_rows": 299 }));
        assert_eq!(reply.error_code(), "too_many_rows_affected", "{script}");
    }
    assert_eq!(db.value("SELECT count(note) FROM orders"), "300");
}

#[test]
fn rows_that_come_before_the_lock_are_counted() {
    let db = Database::new("CREATE TABLE log (n int)");
    let mut client = db.mcp_configured(&db.url(), "access: ddl, lock_timeout_ms: 25000");
    let (writer, _) = holder(&db, "INSERT INTO log VALUES (1)");
    let id = client.send_call("execute", json!({ "sql": "TRUNCATE log", "max_rows": 0 }));
    db.wait_for_backends(1, "wait_event_type = 'Lock'");
    writer.execute("COMMIT");
    assert_eq!(client.reply(id).error_code(), "too_many_rows_affected");
    assert_eq!(db.value("TABLE log"), "1");
}

#[test]
fn rows_that_row_security_hides_still_count() {
    let db = Database::new(SHOP);
    let role = db.role(
        "ALTER TABLE orders OWNER TO {role}, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
    );
    let mut client = db.mcp_configured(&db.url_as(&role), "access: ddl");
    assert_contains(execute(&mut client, "TRUNCATE orders").error(), "12000 rows");
}

#[test]
fn a_cascade_never_reaches_a_denied_schema() {
    let db = Database::new(&format!(
        "{SHOP}; CREATE SCHEMA hr; CREATE TABLE hr.pay (id int REFERENCES customers); CREATE VIEW hr.notes AS SELECT note FROM orders"
    ));
    let mut client = db.mcp_configured(&db.url(), "access: ddl, denied_schemas: [hr]");
    for sql in [
        "TRUNCATE customers CASCADE",
        "DROP TABLE customers CASCADE",
        "ALTER TABLE orders DROP note CASCADE",
    ] {
        let reply = client.call("execute", json!({ "sql": sql, "max_rows": 100_000 }));
        assert_contains(reply.error(), "disallowed_schema");
        let plan = client.call("plan_change", json!({ "sql": sql })).text();
        assert!(plan.contains("may not see") && !plan.contains("hr."), "{plan}");
    }
}

#[test]
fn a_dry_run_does_no_long_work_under_a_lock() {
    let db = Database::new(&format!("{SHOP}; CREATE SEQUENCE work"));
    let mut client = db.mcp(&["--allow-ddl"]);
    let mut rehearse = |script: &str| {
        let statements: Vec<_> = script.split(';').map(|sql| json!({ "sql": sql })).collect();
        client
            .call("execute_transaction", json!({ "statements": statements, "dry_run": true }))
            .text()
    };
    let text = rehearse(
        "DELETE FROM orders WHERE id = 1; ALTER TABLE orders ADD x int DEFAULT nextval('work'); UPDATE orders SET x = 0 WHERE id = 2",
    );
    assert_contains(&text, "Statements 2 to 3 were planned and not run");
    assert_contains(&text, "AccessExclusiveLock, rewrite");
    assert_eq!(db.value("SELECT is_called FROM work"), "f");
    assert_contains(
        rehearse(
            "ALTER TABLE orders ADD CONSTRAINT k CHECK (id < 0) NOT VALID; ALTER TABLE orders VALIDATE CONSTRAINT k",
        ),
        "Statement 2 was planned",
    );
    rehearse("ALTER TABLE customers ADD x int DEFAULT nextval('work')");
    assert_eq!(db.value("SELECT last_value FROM work"), "50", "a small table is really tried");
}

#[test]
fn statistics_stand_for_a_count_that_cannot_be_had_in_time() {
    let db = Database::new(&format!(
        "{MORE}; ANALYZE; UPDATE pg_class SET reltuples = 5000000 WHERE relname = 'late'"
    ));
    let mut client = db.mcp_configured(&db.url(), "access: ddl, lock_timeout_ms: 200");
    let mut truncate =
        || client.call("execute", json!({ "sql": "TRUNCATE app.events", "max_rows": 0 })).error();
    assert_contains(truncate(), " 30 rows");
    let (_holder, _) = holder(&db, "LOCK late");
    let error = truncate();
    assert!(error.contains(" 5000009 rows") && error.contains("statistics stand for"), "{error}");
}

#[test]
fn a_loss_with_neither_a_count_nor_statistics_is_refused() {
    let db = Database::new(
        "CREATE EXTENSION postgres_fdw; CREATE SERVER elsewhere FOREIGN DATA WRAPPER postgres_fdw;
         CREATE FOREIGN TABLE far (id int) SERVER elsewhere",
    );
    let role = db.role("GRANT TRUNCATE ON far TO {role}");
    let mut client = db.mcp_configured(&db.url_as(&role), "access: ddl");
    assert_contains(execute(&mut client, "TRUNCATE far").error(), "the role cannot count");
}

#[test]
fn a_change_of_type_counts_what_does_not_come_back_whatever_casts_there_are() {
    let db = Database::new(
        "CREATE EXTENSION vector; CREATE TYPE mood AS ENUM ('calm', 'furious');
        CREATE TABLE t (flag smallint, at timestamp, doc jsonb, ratio float8, feeling mood, list float8[]);
        INSERT INTO t VALUES (1, '2024-01-01', '1', 0.5, 'calm', '{0.1}'), (2, NULL, '1.5', 0.1::float8 + 0.2, 'furious', NULL)",
    );
    let mut client = db.mcp(&["--allow-ddl"]);
    for (change, rows) in [
        ("flag TYPE boolean USING flag::int::boolean", 1),
        ("at TYPE time", 1),
        ("doc TYPE int USING doc::int", 1),
        ("doc TYPE numeric(5, 2) USING doc::numeric(5, 2)", 0),
        ("ratio TYPE numeric", 1),
        ("feeling TYPE varchar(20) USING feeling::varchar(20)", 0),
        ("feeling TYPE varchar(4) USING feeling::varchar(4)", 1),
        ("list TYPE vector", 1),
    ] {
        let sql = format!("ALTER TABLE t ALTER {change}");
        let rehearsed = client.call("execute", json!({ "sql": sql, "dry_run": true }));
        assert_eq!(rehearsed.json()["rows_affected"], rows, "{sql}");
    }
}

#[test]
fn what_a_trigger_truncates_counts() {
    let db = Database::new(
        "CREATE TABLE log AS SELECT generate_series(1, 5000) n; CREATE TABLE requests (id int);
        CREATE FUNCTION purge() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN TRUNCATE log; RETURN NULL; END';
        CREATE TRIGGER purge AFTER INSERT ON requests EXECUTE FUNCTION purge()",
    );
    db.execute("ANALYZE log");
    wait_until("the statistics arrive", || {
        db.value("SELECT pg_stat_get_live_tuples('log'::regclass)") != "0"
    });
    let reply = execute(&mut db.mcp(&["--allow-writes"]), "INSERT INTO requests VALUES (1)");
    assert_eq!(reply.error_code(), "too_many_rows_affected");
    assert_eq!(db.value("SELECT count(*) FROM log"), "5000");
}

#[test]
fn a_later_statement_takes_the_same_parameters_as_a_first() {
    let db = Database::new("CREATE TABLE t (id int, note text)");
    let statements = json!([
        { "sql": "INSERT INTO t VALUES (1), (2), (3)" },
        { "sql": "UPDATE t SET note = concat($1, '!') WHERE id = ANY ($2)", "params": ["a", [1, 2]] },
        { "sql": "UPDATE t SET note = jsonb_build_object('k', $1)::text WHERE id = 3", "params": ["b"] },
    ]);
    db.mcp(&["--allow-writes"])
        .call("execute_transaction", json!({ "statements": statements }))
        .text();
    assert_eq!(db.value("SELECT string_agg(note, ' ' ORDER BY id) FROM t"), r#"a! a! {"k": "b"}"#);
}
