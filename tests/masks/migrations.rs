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
        ("", "TABLE child", json!([[5]])),
        ("ALTER TABLE child INHERIT parent", "TABLE child", json!([["[masked]"]])),
    ] {
        db.execute(change);
        assert_eq!(client.query(sql).rows(), rows, "{change}");
    }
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
