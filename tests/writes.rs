//! Writes are off by default, and capped when they are on.

use crate::support::*;

const SHOP: &str = "
    CREATE TABLE stock (id serial PRIMARY KEY, qty int CHECK (qty >= 0));
    INSERT INTO stock (qty) SELECT 5 FROM generate_series(1, 10);
    CREATE TABLE moves (stock_id int REFERENCES stock ON DELETE CASCADE);
    INSERT INTO moves SELECT 1 FROM generate_series(1, 20);
    CREATE TABLE history (n int);
    CREATE FUNCTION remember() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      INSERT INTO public.history SELECT generate_series(1, 20); PERFORM set_config('search_path', 'pg_catalog', false); RETURN NULL; END $$;
    CREATE CONSTRAINT TRIGGER late AFTER INSERT ON moves INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION remember()";
const STATE: &str = "SELECT (SELECT json_agg(s ORDER BY id) FROM stock s)::text || (SELECT count(*) FROM moves) || (SELECT count(*) FROM history)";

#[test]
fn nothing_writes_by_default() {
    let db = Database::new(SHOP);
    let before = db.value(STATE);
    let mut client =
        db.pgwright(&["serve", "--toolset", "all"]).env("PGWRIGHT_ALLOW_WRITES", "1").mcp();
    let tools = client.tools();
    assert!(tools.iter().all(|tool| tool["annotations"]["destructiveHint"] != true && tool["name"] != "execute"));
    assert_contains(
        client.call("execute", json!({ "sql": "DELETE FROM stock" })).any_text(),
        "writes_disabled",
    );
    assert_eq!(
        client
            .call("execute_query", json!({ "query": "DELETE FROM stock", "readonly": false }))
            .error_code(),
        "writes_disabled"
    );

    let config =
        format!("connections: [{{ name: db, dsn: '{}', allow_privileged_role: true }}]", db.url());
    let mut flagged =
        pgwright(&["serve", "--allow-writes", "--config", "c.yaml"]).file("c.yaml", config).mcp();
    assert!(
        !flagged.tool_names().contains(&"execute".to_owned()),
        "a config's connection obeys only its own `access`"
    );
    assert_eq!(db.value(STATE), before);
}

#[test]
fn a_write_reports_what_it_changed() {
    let db = Database::new(SHOP);
    let mut client = db.mcp(&["--allow-writes", "--toolset", "all"]);
    let updated =
        client.call("execute", json!({ "sql": "UPDATE stock SET qty = 0 WHERE id <= 3" })).json();
    assert_eq!((&updated["rows_affected"], &updated["command"]), (&json!(3), &json!("UPDATE")));
    let inserted = client.call(
        "execute",
        json!({ "sql": "INSERT INTO stock (qty) VALUES (?) RETURNING *", "params": [9] }),
    );
    assert_eq!(inserted.rows(), json!([[11, 9]]));
    let deleted = client
        .call(
            "execute_query",
            json!({ "query": "DELETE FROM stock WHERE id = 1", "readonly": false }),
        )
        .json();
    assert_eq!(
        (&deleted["rows_affected"], &deleted["rows_changed_in_all"]),
        (&json!(1), &json!(21))
    );
    assert_eq!(db.value("SELECT sum(qty) FROM stock"), "44");
    assert_eq!(
        client.query("DELETE FROM stock").error_code(),
        "sql_rejected_by_policy",
        "run_query still only reads"
    );

    client.call("execute", json!({ "sql": "INSERT INTO moves VALUES (2)" })).json();
    assert_eq!(
        client.query("SELECT count(*) FROM history").rows(),
        json!([[20]]),
        "the trigger's search_path is gone"
    );
}

#[test]
fn the_cap_counts_ctes_cascades_and_triggers() {
    let db = Database::new(SHOP);
    let before = db.value(STATE);
    let mut client = db.mcp(&["--allow-writes"]);
    for (sql, rows) in [
        ("UPDATE stock SET qty = 1", 10),
        ("WITH gone AS (DELETE FROM moves RETURNING 1) SELECT count(*) FROM gone", 20),
        ("DELETE FROM stock WHERE id = 1", 21),
        ("INSERT INTO moves VALUES (2)", 21),
    ] {
        let reply = client.call("execute", json!({ "sql": sql, "max_rows": rows - 1 }));
        assert_eq!(reply.error_code(), "too_many_rows_affected", "{sql}");
        assert_contains(reply.error(), &format!("change {rows} rows"));
        let rehearsed =
            client.call("execute", json!({ "sql": sql, "max_rows": rows, "dry_run": true }));
        assert_contains(rehearsed.text(), "sequence");
        assert_eq!(db.value(STATE), before, "{sql}");
    }
    assert_contains(
        client.call("execute", json!({ "sql": "DELETE FROM moves", "max_rows": 100_001 })).error(),
        "100000",
    );
}

#[test]
fn a_transaction_is_all_or_nothing() {
    let db = Database::new(SHOP);
    let before = db.value(STATE);
    let mut client = db.mcp(&["--allow-writes"]);
    let take = |id: i32, qty: i32| json!({ "sql": "UPDATE stock SET qty = qty - $2 WHERE id = $1 RETURNING qty", "params": [id, qty] });
    let mut run = |statements: Value, max_rows: i32| {
        client
            .call("execute_transaction", json!({ "statements": statements, "max_rows": max_rows }))
    };

    assert_contains(run(json!([take(1, 1), take(2, 6)]), 10).error(), "Statement 2 failed");
    assert_eq!(run(json!([take(1, 1), take(2, 1)]), 1).error_code(), "too_many_rows_affected");
    assert_contains(run(json!([take(1, 1), { "sql": "COMMIT" }]), 10).error(), "Statement 2");
    assert_eq!(db.value(STATE), before);
    let done = run(json!([take(1, 1), take(1, 2)]), 10).json();
    assert_eq!((&done["groups"][1]["rows"], &done["rows_affected"]), (&json!([[2]]), &json!(2)));
    assert_eq!(db.value("SELECT qty FROM stock WHERE id = 1"), "2");
}

#[test]
fn ddl_has_its_own_switch_and_its_own_bounds() {
    let db =
        Database::new(&format!("{SHOP}; CREATE SCHEMA audit; CREATE TABLE audit.events (n int)"));
    let mut writer = db.mcp(&["--allow-writes"]);
    for sql in ["DROP TABLE history", "TRUNCATE history", "SELECT 1 INTO made"] {
        assert_eq!(
            writer.call("execute", json!({ "sql": sql })).error_code(),
            "writes_disabled",
            "{sql}"
        );
    }
    let mut client = db.mcp_configured(
        &db.url(),
        "access: ddl, search_path: [public, audit], denied_schemas: [audit]",
    );
    for sql in [
        "CREATE SCHEMA app",
        "CREATE TYPE app.mood AS ENUM ('a')",
        "CREATE TABLE app.notes (id serial, m app.mood DEFAULT 'a')",
        "ALTER TABLE app.notes ADD body text",
        "CREATE INDEX ON app.notes (lower(body))",
        "CREATE VIEW recent AS TABLE app.notes",
        "COMMENT ON COLUMN app.notes.body IS 'x'",
        "ALTER TABLE app.notes RENAME body TO text",
        "DROP VIEW recent",
        "DROP SCHEMA app CASCADE",
    ] {
        assert!(!client.call("execute", json!({ "sql": sql })).is_error(), "{sql}");
    }
    for sql in [
        "CREATE ROLE intruder",
        "GRANT ALL ON stock TO PUBLIC",
        "CREATE EXTENSION dblink",
        "ALTER SYSTEM SET work_mem = '1MB'",
        "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'",
        "DROP FUNCTION remember CASCADE",
        "CREATE TEMP TABLE scratch ()",
        "CREATE SCHEMA s GRANT ALL ON stock TO PUBLIC",
        "ALTER TABLE moves DISABLE TRIGGER ALL",
        "ALTER TABLE stock OWNER TO CURRENT_USER",
        "CREATE TABLE leak (t text DEFAULT pg_read_file('PG_VERSION'))",
        "CREATE VIEW settings AS TABLE pg_settings",
        "CALL anything()",
        "UPDATE pg_settings SET setting = '0' WHERE name = 'statement_timeout'",
        "DELETE FROM pg_catalog.pg_description",
        "WITH pg_description AS (SELECT 1) DELETE FROM pg_description",
        "DELETE FROM events",
        "DROP TABLE events",
        "TRUNCATE audit.events",
        "DROP SCHEMA audit CASCADE",
        "ALTER SCHEMA audit RENAME TO seen",
        "ALTER TABLE stock SET SCHEMA audit",
        "COMMENT ON COLUMN audit.events.n IS 'x'",
        "CREATE TYPE audit.mood AS ENUM ()",
        "INSERT INTO history SELECT n FROM events",
    ] {
        assert_eq!(
            client.call("execute", json!({ "sql": sql })).error_code(),
            "sql_rejected_by_policy",
            "{sql}"
        );
    }
}

#[test]
fn a_commit_that_is_cut_off_is_reported_as_unknown() {
    let server = Server::private(ClusterOptions::default());
    let db = server.database("CREATE TABLE stock (id int)");
    // A commit now waits for a standby that never comes.
    server.reconfigure(
        ClusterOptions::default()
            .setting("synchronous_standby_names", "absent")
            .setting("synchronous_commit", "on"),
    );
    let mut client = db.mcp(&["--allow-writes"]);
    let id = client.send_call("execute", json!({ "sql": "INSERT INTO stock VALUES (1)" }));
    db.wait_for_backends(1, "wait_event = 'SyncRep'");
    db.execute("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
    assert_contains(client.reply(id).error(), "The outcome is unknown");
    assert_eq!(db.value("SELECT count(*) FROM stock"), "1");
}

#[test]
fn rows_of_a_foreign_table_do_not_slip_past_the_cap() {
    let shard = Database::new(SHOP);
    let role = shard.role("GRANT ALL ON stock TO {role}");
    let db = Database::new(&format!(
        "CREATE EXTENSION postgres_fdw;
         CREATE SERVER shard FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '{}', dbname '{}');
         CREATE USER MAPPING FOR PUBLIC SERVER shard OPTIONS (user '{}', password '{}');
         CREATE FOREIGN TABLE stock (id int, qty int) SERVER shard",
        shard.server.port(), shard.name, role.name, role.password
    ));
    let mut client = db.mcp(&["--allow-writes"]);
    let mut execute = |sql: &str| client.call("execute", json!({ "sql": sql, "max_rows": 3 }));
    assert_eq!(execute("UPDATE stock SET qty = 0").error_code(), "too_many_rows_affected");
    for outer in ["SELECT 1", "UPDATE stock SET qty = 0 WHERE false"] {
        let reply = execute(&format!("WITH every AS (UPDATE stock SET qty = 0) {outer}"));
        assert_contains(reply.error(), "cannot be counted");
    }
    assert_eq!(execute("UPDATE stock SET qty = 4 WHERE id = 1").json()["rows_affected"], 1);
    assert_eq!(shard.value("SELECT sum(qty) FROM stock"), "49");
}

#[test]
fn a_write_may_draw_from_a_sequence_but_not_hide_in_a_plan() {
    let db = Database::new(SHOP);
    let mut client = db.mcp(&["--allow-ddl", "--row-limit", "5"]);
    let statements = json!([
        { "sql": "CREATE TABLE tags (id int DEFAULT nextval('stock_id_seq'))" },
        { "sql": "INSERT INTO stock VALUES (nextval('stock_id_seq'), 1)" },
        { "sql": "INSERT INTO tags VALUES (currval('stock_id_seq'))" },
    ]);
    client.call("execute_transaction", json!({ "statements": statements })).json();
    assert_eq!(db.value("TABLE tags"), "11");

    let mut execute = |sql: &str| client.call("execute", json!({ "sql": sql })).any_text();
    assert_contains(execute("EXPLAIN ANALYZE DELETE FROM moves"), "dml_in_explain_analyze");
    assert_contains(execute("SELECT setval('stock_id_seq', 1)"), "disallowed_function");
    assert_contains(execute("UPDATE stock SET qty = 2 RETURNING id"), "do not repeat the write");
}
