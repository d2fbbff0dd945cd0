//! Ordinary reads that look like something else, and must be answered all the same.

use crate::support::*;

#[track_caller]
fn assert_volatile(reply: Reply, sql: &str) {
    assert!(reply.any_text().contains("is volatile"), "{sql}: {}", reply.any_text());
}

#[test]
fn further_reads_are_answered_and_further_statements_refused() {
    let db = Database::shared_cases();
    let (mut client, version) = (db.mcp(&[]), db.server.version());
    for sql in include_str!("fixtures/gate/reads.sql").lines().skip(1) {
        let since = sql.rsplit_once("-- since ").map_or(0, |(_, since)| since.parse().unwrap());
        let reply = client.query(sql);
        assert_eq!(reply.is_error(), version < since, "{sql}: {}", reply.any_text());
        assert_lacks(reply.any_text(), "sql_rejected_by_policy");
    }
    for sql in include_str!("fixtures/gate/refused.sql").lines().skip(1) {
        assert_eq!(client.query(sql).error_code(), "sql_rejected_by_policy", "{sql}");
    }
}

const OVERLOADS: &str = "
    CREATE DOMAIN label AS text; CREATE DOMAIN amount AS int;
    CREATE TABLE stock AS SELECT 100 AS qty, 'A'::text AS name, 'B'::label AS tag, 5::amount AS held;
    CREATE FUNCTION log(text) RETURNS float8 LANGUAGE sql AS 'SELECT -1';
    CREATE FUNCTION lower(int) RETURNS text LANGUAGE sql AS 'SELECT NULL';
    CREATE FUNCTION lower(text) RETURNS text LANGUAGE sql AS 'SELECT NULL';
    CREATE FUNCTION upper(label) RETURNS text LANGUAGE sql AS 'SELECT NULL';
    CREATE FUNCTION pi() RETURNS int LANGUAGE sql AS 'SELECT 3';
    CREATE FUNCTION show(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1';
    CREATE FUNCTION show(amount) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1::text';
    CREATE FUNCTION show(bigint) RETURNS int LANGUAGE sql AS 'SELECT -1';
    CREATE FUNCTION show(anyarray) RETURNS int LANGUAGE sql AS 'SELECT -1';
    CREATE FUNCTION sign(VARIADIC text[]) RETURNS int LANGUAGE sql AS 'SELECT -1'";

#[test]
fn a_call_is_told_from_a_volatile_function_of_its_name() {
    let db = Database::new(OVERLOADS);
    let mut client = db.mcp(&["--allow-writes"]);
    for (sql, row) in [
        ("SELECT log(10), lower('A'), pi() > 3", json!([1, "a", true])),
        ("SELECT log(log(qty) * 5), lower(name), show(qty) FROM stock", json!([1, "a", 100])),
        ("SELECT lower(tag), log(max(qty)) FROM stock GROUP BY lower(tag)", json!(["b", 2])),
        ("SELECT log( (ARRAY[1, 10])[2] -- )\n), log(2, 8)::int FROM log(1) l", json!([1, 3])),
        ("SELECT log(x) FROM (SELECT qty AS x FROM stock) s LIMIT 5000", json!([2])),
    ] {
        assert_eq!(client.query(sql).rows(), json!([row]), "{sql}");
    }
    let mut bound = |sql| client.call_json("run_query", json!({"sql": sql, "params": [10]}));
    assert_eq!(bound("SELECT log($1::int)").rows(), json!([[1]]));
    assert_volatile(bound("SELECT log($1)"), "an untyped parameter is text");
    let filter =
        json!({"table": "stock", "text_column": "name", "query": "x", "where": "log(qty) = 2"});
    client.call("fulltext_search", filter).text();
    client.call("execute", json!({"sql": "UPDATE stock SET qty = log(qty)"})).text();
    assert_eq!(db.value("SELECT qty FROM stock"), "2");

    for sql in [
        "SELECT log('10')",
        "SELECT log(NULL)",
        "SELECT log('a' COLLATE \"C\")",
        "SELECT log(10), log(name) FROM stock",
        "SELECT log(name::varchar) FROM stock",
        "SELECT log(tag) FROM stock",
        "SELECT log(show(held)) FROM stock",
        "SELECT show(log(1)::bigint)",
        "SELECT show(ARRAY[1])",
        "SELECT log(x), (SELECT log(x) FROM lower('A') x) FROM abs(10) x",
        "SELECT log(1), x.log FROM lower('A') x",
        "SELECT public.lower(name) FROM stock",
        "SELECT lower(1::int2)",
        "SELECT upper(tag) FROM stock",
        "SELECT public.pi()",
        "SELECT sign(name) FROM stock",
        "SELECT sign(VARIADIC ARRAY['a'])",
    ] {
        assert_volatile(client.query(sql), sql);
    }
    assert_volatile(db.mcp(&["--allow-ddl"]).query("SELECT log(10)"), "types may change");
    let shadowed = "allow_privileged_role: true, search_path: [public, pg_catalog]";
    assert_volatile(db.mcp_configured(&db.url(), shadowed).query("SELECT lower('A')"), shadowed);
}

#[test]
fn a_generic_plan_needs_no_values() {
    let db = Database::new(
        "CREATE TABLE log (day int) PARTITION BY LIST (day);
         CREATE TABLE log_1 PARTITION OF log FOR VALUES IN (1); CREATE TABLE log_2 PARTITION OF log DEFAULT",
    );
    let query = "SELECT * FROM log WHERE day = $1 LIMIT $2 -- done";
    let (mut client, sql) =
        (db.mcp(&[]), format!("/* c */ EXPLAIN (GENERIC_PLAN, COSTS OFF) {query}"));
    let explained = client.call("explain_query", json!({"sql": query}));
    if db.server.version() < 16 {
        assert_contains(client.query(&sql).error(), "unrecognized EXPLAIN option");
        assert_contains(explained.error(), "takes 2 parameter(s)");
    } else {
        assert_eq!(client.query(&sql).rows(), json!(db.rows(&sql)));
        for part in ["generic: true", "log_1.day = $1", "log_2.day = $1"] {
            assert_contains(explained.text(), part);
        }
    }
    client.query("EXPLAIN (GENERIC_PLAN, ANALYZE) SELECT $1::int").error();
    assert_contains(client.query("EXPLAIN SELECT $1::int").error(), "takes 1 parameter(s)");
    let left = "SELECT count(*) FROM pg_prepared_statements WHERE from_sql";
    assert_eq!(client.query(left).rows(), json!([[0]]));
}
