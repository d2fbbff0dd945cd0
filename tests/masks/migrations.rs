//! A table that changed a moment ago is judged as it is now.

use super::assert_protected;
use crate::support::*;

#[test]
fn a_column_is_masked_from_the_moment_that_a_rule_matches_it() {
    let db = Database::new(
        "CREATE TABLE t (id int, a text); INSERT INTO t VALUES (1, 'x'); CREATE VIEW v AS SELECT id, 'y' AS b FROM t;
        CREATE TABLE parent (id int); CREATE TABLE child (id int); INSERT INTO child VALUES (5)",
    );
    let mut client = db.mcp(&["--mask", "parent.id=redact"]);
    for (change, sql, rows) in [
        ("", "TABLE t", json!([[1, "x"]])),
        ("ALTER TABLE t RENAME a TO password", "TABLE t", json!([[1, "[masked]"]])),
        (
            "ALTER TABLE t ADD api_key text DEFAULT 'k'",
            "TABLE t",
            json!([[1, "[masked]", "[masked]"]]),
        ),
        ("", "TABLE v", json!([[1, "y"]])),
        (
            "CREATE OR REPLACE VIEW v AS SELECT id, password AS b FROM t",
            "TABLE v",
            json!([[1, "[masked]"]]),
        ),
        ("ALTER TABLE t RENAME password TO a", "SELECT b FROM v WHERE b = 'x'", json!([["x"]])),
        ("", "SELECT id FROM t WHERE a = 'x'", json!([[1]])),
        ("ALTER TABLE t RENAME a TO token", "TABLE v", json!([[1, "[masked]"]])),
        ("ALTER TABLE t ADD note text", "SELECT note FROM t", json!([[null]])),
        (
            "ALTER TABLE t DROP note, ADD note text GENERATED ALWAYS AS (token) STORED",
            "SELECT note FROM t",
            json!([["[masked]"]]),
        ),
        ("CREATE VIEW heir AS TABLE child", "TABLE heir", json!([[5]])),
        ("", "TABLE child", json!([[5]])),
        ("ALTER TABLE child INHERIT parent", "TABLE child", json!([["[masked]"]])),
        ("", "TABLE heir", json!([["[masked]"]])),
        ("ALTER TABLE child NO INHERIT parent", "TABLE heir", json!([[5]])),
    ] {
        db.execute(change);
        assert_eq!(client.query(sql).rows(), rows, "{change}");
    }
}

#[test]
fn a_table_is_refused_for_as_long_as_it_has_a_hidden_child() {
    let db = Database::new(
        "CREATE TABLE t (id int); INSERT INTO t VALUES (1); CREATE TABLE hidden (id int); INSERT INTO hidden VALUES (2)",
    );
    let fresh = || db.mcp(&["--deny-table", "hidden"]);
    let mut client = fresh();
    for _ in 0..2 {
        assert_eq!(client.query("SELECT id FROM t").rows(), json!([[1]]));
        assert_eq!(fresh().query("SELECT id FROM t").rows(), json!([[1]]));
        db.execute("ALTER TABLE hidden INHERIT t");
        assert_protected(&client.query("SELECT id FROM t"), "with the child");
        db.execute("ALTER TABLE hidden NO INHERIT t");
    }
}

#[test]
fn a_view_is_judged_by_all_that_lies_beneath_it_now() {
    const TABLES: &str = "DROP SCHEMA IF EXISTS s, vault CASCADE; CREATE SCHEMA s;
        CREATE TABLE s.t (a text, pwd text, made text GENERATED ALWAYS AS ('') STORED); INSERT INTO s.t VALUES ('x', 'hunter2');
        CREATE VIEW s.inner_view AS SELECT a, made FROM s.t; CREATE VIEW v AS SELECT a AS b, made FROM s.inner_view";
    let db = Database::new("");
    let mut client = db.mcp(&["--mask", "vault.*.a=redact", "--mask", "cards.a=redact"]);
    let mut changes = vec![
        "CREATE OR REPLACE VIEW s.inner_view AS SELECT pwd AS a, made FROM s.t",
        "CREATE OR REPLACE RULE \"_RETURN\" AS ON SELECT TO s.inner_view DO INSTEAD SELECT pwd AS a, made FROM s.t",
        "ALTER TABLE s.inner_view RENAME a TO token",
        "ALTER TABLE s.inner_view RENAME TO cards",
        "ALTER TABLE s.t RENAME TO cards",
        "ALTER SCHEMA s RENAME TO vault",
        "CREATE TABLE s.cards () INHERITS (s.t)",
        "CREATE TABLE s.cards (a text); ALTER TABLE s.t INHERIT s.cards",
    ];
    if db.server.version() >= 17 {
        changes.push("ALTER TABLE s.t ALTER made SET EXPRESSION AS (pwd)");
    }
    for change in changes {
        db.execute(TABLES);
        assert_eq!(client.query("TABLE v").rows(), json!([["x", ""]]));
        db.execute(change);
        let reply = client.query("TABLE v").rows().to_string();
        assert!(reply.contains("[masked]") && !reply.contains("hunter2"), "{change}: {reply}");
    }
}

#[test]
fn a_migration_that_a_call_has_waited_for_is_seen_whatever_the_isolation() {
    const SPECS: &str = "{ name: several, description: Two., sections: [{ title: One, sql: 'SELECT 1' }, { title: Two, sql: 'TABLE v' }] }
---
{ name: isolated, description: One., settings: { transaction_isolation: serializable }, sql: 'TABLE v' }";
    let db = Database::new(
        "CREATE TABLE t (id int, a text, pin text); INSERT INTO t VALUES (1, 'x', 'hunter2'); CREATE TABLE log (n int)",
    );
    db.execute(&format!(
        "ALTER DATABASE {} SET default_transaction_isolation = 'repeatable read'",
        db.name
    ));
    let flags = ["serve", "--tools", "specs.yaml", "--allow-writes", "--mask", "t.pin=redact"];
    let mut client = db.pgwright(&flags).file("specs.yaml", SPECS).mcp();
    let write = json!({ "sql": "INSERT INTO log SELECT 1 RETURNING (SELECT b FROM v)" });
    let calls = [
        ("run_query", json!({ "sql": "TABLE v" })),
        ("several", json!({})),
        ("isolated", json!({})),
        ("execute", write),
    ];
    let migrations = [
        "CREATE OR REPLACE VIEW v AS SELECT pin AS b FROM t",
        "SAVEPOINT s; CREATE OR REPLACE VIEW v AS SELECT pin AS b FROM t; RELEASE s",
        "DROP VIEW v; CREATE VIEW v AS SELECT pin AS b FROM t",
    ];
    let migrator = db.session();
    for ((tool, arguments), migration) in
        calls.iter().flat_map(|call| migrations.map(|one| (call, one)))
    {
        // One that was rolled back leaves its mark on the catalog's rows, and must stop no call.
        migrator.execute("CREATE OR REPLACE VIEW v AS SELECT a AS b FROM t");
        migrator.execute(&format!("BEGIN; {migration}; ROLLBACK"));
        assert_lacks(client.call(tool, arguments.clone()).text(), "[masked]");
        migrator.execute(&format!("BEGIN; {migration}"));
        let id = client.send_call(tool, arguments.clone());
        db.wait_for_backends(1, "wait_event_type = 'Lock'");
        migrator.execute("COMMIT");
        let reply = client.reply(id);
        assert_lacks(reply.text(), "hunter2");
        assert_contains(reply.text(), "[masked]");
    }
}

#[test]
fn a_new_view_that_the_snapshot_lacks_is_not_taken_for_a_plain_table() {
    const SPECS: &str = "{ name: several, description: Two., sections: [{ title: One, sql: 'SELECT 1' }, { title: Two, sql: 'SELECT b::int FROM v' }] }";
    let db = Database::new("CREATE TABLE t AS SELECT 'hunter2' AS pin; CREATE TABLE v (b text)");
    let flags = ["serve", "--tools", "specs.yaml", "--mask", "t.pin=redact"];
    let mut client = db.pgwright(&flags).file("specs.yaml", SPECS).mcp();
    let migrator = db.session();
    migrator.execute("BEGIN; DROP TABLE v; CREATE VIEW v AS SELECT pin AS b FROM t");
    let id = client.send_call("several", json!({}));
    db.wait_for_backends(1, "wait_event_type = 'Lock'");
    migrator.execute("COMMIT");
    assert_lacks(client.reply(id).error(), "hunter2");
}

#[test]
fn what_a_transaction_finds_between_its_own_changes_is_not_kept() {
    let db = Database::new(
        "CREATE TABLE t AS SELECT 'x' AS a; CREATE VIEW v AS SELECT a AS b FROM t; CREATE TABLE log (b text)",
    );
    let mut client = db.mcp(&["--allow-ddl"]);
    let statements = [
        "ALTER TABLE t RENAME a TO c",
        "INSERT INTO log TABLE v",
        "ALTER TABLE t RENAME c TO token",
    ];
    let statements = statements.map(|sql| json!({ "sql": sql }));
    client.call("execute_transaction", json!({ "statements": statements })).text();
    assert_eq!(client.query("TABLE v").rows(), json!([["[masked]"]]));
}

#[test]
fn a_later_statement_of_a_transaction_is_judged_as_its_table_is_now() {
    let db = Database::new(
        "CREATE TABLE log (n int); CREATE TABLE t (id int, a text); INSERT INTO t VALUES (1, 'x')",
    );
    let mut client = db.mcp(&["--allow-writes"]);
    let mut run = |second: &str| {
        let statements = json!([{ "sql": "INSERT INTO log VALUES (1)" }, { "sql": second }]);
        client.call_json("execute_transaction", json!({ "statements": statements }))
    };
    run("UPDATE t SET id = 1 RETURNING *").text();
    db.execute("ALTER TABLE t RENAME a TO token");
    assert_contains(run("UPDATE t SET id = 1 RETURNING *").text(), "[masked]");
    assert_protected(&run("UPDATE t SET id = 2 WHERE token = 'x'"), "a later statement");
    assert_eq!(db.value("SELECT count(*) FROM log"), "2");
}

#[test]
fn a_prepared_spec_does_not_outlive_a_migration() {
    let db = Database::new(
        "CREATE SCHEMA first; CREATE TABLE events (id int, at date); INSERT INTO events VALUES (1, '2024-01-01');
        CREATE FUNCTION label(int) RETURNS text LANGUAGE sql STABLE AS $$ SELECT 'old' $$",
    );
    let specs = "{ name: since, description: Events., params: { t: string }, settings: { search_path: 'first, public' },
  sql: 'SELECT id FROM events WHERE at >= {{ t }}' }
---
{ name: labels, description: A label., settings: { search_path: 'first, public' }, sql: 'SELECT label(1)' }";
    let mut client =
        db.pgwright(&["serve", "--tools", "specs.yaml"]).file("specs.yaml", specs).mcp();
    let mut call =
        |tool, arguments: Value| [(); 8].map(|()| client.call_json(tool, arguments.clone()).rows());
    let noon = json!({ "t": "2024-01-01 12:00" });
    assert_eq!(call("since", noon.clone())[7], json!([[1]]));
    db.execute("ALTER TABLE events ALTER at TYPE timestamptz");
    assert_eq!(call("since", noon.clone())[0], json!([]));
    db.execute("CREATE TABLE first.events AS SELECT 2 AS id, now() AS at");
    assert_eq!(call("since", noon)[0], json!([[2]]));
    assert_eq!(call("labels", json!({}))[7], json!([["old"]]));
    db.execute(
        "CREATE FUNCTION first.label(int) RETURNS text LANGUAGE sql STABLE AS $$ SELECT 'new' $$",
    );
    assert_eq!(call("labels", json!({}))[0], json!([["new"]]));
}

#[test]
fn a_result_that_row_security_thins_says_so() {
    const NOTICE: &str = "Row-level security applies";
    let db = Database::new(
        "CREATE TABLE t AS SELECT 1 AS id; CREATE TABLE open (id int); CREATE VIEW owners AS TABLE t",
    );
    let (reader, owner) = (db.reader(), db.reader());
    db.execute(&format!("CREATE VIEW bound AS TABLE t; ALTER VIEW bound OWNER TO {}", owner.name));
    let mut filtered = vec!["t", "bound", "open JOIN t USING (id)"];
    if db.server.version() >= 15 {
        db.execute("CREATE VIEW invokers WITH (security_invoker) AS TABLE t");
        filtered.push("invokers");
    }
    let mut client = db.mcp_configured(&db.url_as(&reader), "");
    let mut count = |from: &str| client.query(&format!("SELECT count(*) FROM {from}")).text();
    filtered.iter().for_each(|from| assert_lacks(count(from), NOTICE));
    db.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY");
    filtered.iter().for_each(|from| assert_contains(count(from), NOTICE));
    ["open", "owners"].iter().for_each(|from| assert_lacks(count(from), NOTICE));
    assert_contains(db.mcp_configured(&db.url_as(&reader), "").query("TABLE t").text(), NOTICE);
}
