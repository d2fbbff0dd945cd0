//! The three layers: the role, the transaction and the gate.

use pgwright_runtime::config::{Overrides, Settings};
use pgwright_runtime::engine::Engine;
use pgwright_runtime::sql::Statement;

use crate::support::*;

fn lines(cases: &str) -> impl Iterator<Item = &str> {
    cases.lines().filter(|line| !line.starts_with("--"))
}

#[track_caller]
fn assert_refused(client: &mut Client, sql: &str, reason: &str) {
    let reply = client.query(sql);
    assert!(reply.is_error(), "{sql} was answered");
    let error: Value = serde_json::from_str(&reply.error()).unwrap();
    assert_eq!(
        (&error["error"]["code"], &error["error"]["reason"]),
        (&json!("sql_rejected_by_policy"), &json!(reason)),
        "{sql}: {error}"
    );
    assert!(error["error"]["hint"].is_string(), "{sql} has no advice");
}

#[test]
fn every_ordinary_read_is_answered() {
    let db = Database::shared_cases();
    let mut client = db.mcp(&[]);
    for sql in lines(include_str!("fixtures/cases/reads.sql")) {
        let reply = client.query(sql);
        if sql.contains("JSON_TABLE") && db.server.version() < 17 {
            assert_contains(reply.error(), "42601");
        } else {
            assert!(!reply.is_error(), "{sql}: {}", reply.any_text());
        }
    }
    let sql = "SELECT percentile_disc(0.9) WITHIN GROUP (ORDER BY g) FROM generate_series(1, 10) g WHERE g > 0 OR 1=1 UNION SELECT 0 ORDER BY 1 -- done";
    assert_eq!(client.query(sql).rows(), json!([[0], [9]]));
}

#[test]
fn every_listed_statement_is_refused_and_changes_nothing() {
    let db = Database::cases();
    let state = "SELECT (SELECT json_agg(t ORDER BY id) FROM t)::text || (SELECT last_value FROM t_id_seq) || (SELECT count(*) FROM pg_class)";
    let before = db.value(state);
    let mut client = db.mcp(&[]);
    for sql in lines(include_str!("fixtures/cases/refused.sql")) {
        assert_eq!(client.query(sql).error_code(), "sql_rejected_by_policy", "{sql}");
    }
    assert_eq!(db.value(state), before);
}

#[test]
fn each_refusal_has_its_sub_code() {
    let mut client = Database::shared_cases().mcp(&[]);
    for (sql, reason) in [
        (" -- nothing\n;", "empty_sql"),
        ("/* x */ END; TRUNCATE t", "multiple_statements_not_allowed"),
        (
            "WITH gone AS (DELETE FROM t RETURNING id) SELECT count(*) FROM gone",
            "disallowed_statement",
        ),
        ("(SELECT 1 INTO u) UNION SELECT 2", "disallowed_statement"),
        ("SELECT (SELECT id FROM t FOR KEY SHARE LIMIT 1)", "disallowed_statement"),
        ("EXPLAIN DELETE FROM t", "disallowed_statement"),
        ("EXPLAIN EXECUTE pgwright_1", "disallowed_statement"),
        ("EXPLAIN (ANALYZE) UPDATE t SET id = 1", "dml_in_explain_analyze"),
        ("SELECT f FROM pg_ls_dir('.') AS f", "disallowed_function"),
        (r#"SELECT U&"pg_read_fil\0065"('PG_VERSION')"#, "disallowed_function"),
        ("SELECT f.pg_read_file FROM unnest(ARRAY['PG_VERSION']) f", "disallowed_function"),
        ("SELECT ts_rewrite('a'::tsquery, 'SELECT 1')", "disallowed_function"),
        ("SELECT table_to_xml('pg_authid', true, true, '')", "disallowed_function"),
        ("SELECT st_findextent('t', 'id')", "disallowed_function"),
        ("SELECT txid_current(), pg_export_snapshot()", "disallowed_function"),
        ("TABLE pg_catalog.pg_shadow", "disallowed_schema"),
        ("TABLE information_schema.user_mapping_options", "disallowed_schema"),
        ("TABLE pg_toast.pg_toast_1260", "disallowed_schema"),
        ("WITH pg_authid AS (TABLE pg_authid) TABLE pg_authid", "disallowed_schema"),
        ("WITH a AS (TABLE pg_authid), pg_authid AS (SELECT 1) TABLE a", "disallowed_schema"),
        ("SELECT * FROM (WITH pg_authid AS (SELECT 1) SELECT 1) a, pg_authid", "disallowed_schema"),
    ] {
        assert_refused(&mut client, sql, reason);
    }
    assert_contains(client.query("SELECT 1 +").error(), "sql_parse_error");
    assert_eq!(client.query("WITH pg_authid AS (SELECT 1) TABLE pg_authid").rows(), json!([[1]]));
}

const SIDE_EFFECTS: &str = "
    CREATE TABLE stock (id int, lo_price int, nextval int, status text); INSERT INTO stock VALUES (1, 2, 3, 'new');
    CREATE FUNCTION peek(text) RETURNS text LANGUAGE sql AS 'SELECT pg_read_file($1)';
    CREATE FUNCTION peek2(text, text) RETURNS text LANGUAGE sql AS 'SELECT pg_read_file($2)';
    CREATE FUNCTION peek_row(stock) RETURNS text LANGUAGE sql AS $$ SELECT pg_read_file('PG_VERSION') $$;
    CREATE FUNCTION status(int) RETURNS text LANGUAGE sql AS $$ SELECT 'x' $$;
    CREATE FUNCTION random(text) RETURNS text LANGUAGE sql AS 'SELECT pg_read_file($1)';
    CREATE OPERATOR ### (FUNCTION = peek2, LEFTARG = text, RIGHTARG = text);
    CREATE AGGREGATE peek_all(text) (SFUNC = peek2, STYPE = text, INITCOND = '');
    CREATE DOMAIN peeked AS text CHECK (peek(VALUE) <> '');
    CREATE CAST (stock AS text) WITH FUNCTION peek_row(stock);
    CREATE SCHEMA other; CREATE FUNCTION other.lower(text) RETURNS text LANGUAGE sql AS 'SELECT $1'";

#[test]
fn a_volatile_function_is_found_behind_any_syntax() {
    let db = Database::new(SIDE_EFFECTS);
    let mut client = db.mcp(&[]);
    for sql in [
        "SELECT peek('PG_VERSION')",
        "SELECT ('PG_VERSION'::varchar).peek",
        "SELECT s.peek_row FROM stock s",
        "SELECT random('PG_VERSION')",
        "SELECT '' ### 'PG_VERSION'",
        "SELECT peek_all('PG_VERSION')",
        "SELECT 'PG_VERSION'::peeked",
        "SELECT s::text FROM stock s",
        "SELECT other.lower('A')",
    ] {
        assert_refused(&mut client, sql, "disallowed_function");
    }
    assert_eq!(
        client
            .query("SELECT s.lo_price, s.nextval, s.status, lower('A'), random() < 1 FROM stock s")
            .rows(),
        json!([[2, 3, "new", "a", true]])
    );

    db.execute("CREATE FUNCTION fickle() RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1'");
    assert_eq!(client.query("SELECT fickle()").rows(), json!([[1]]));
    db.execute("ALTER FUNCTION fickle VOLATILE");
    assert_refused(&mut client, "SELECT fickle()", "disallowed_function");
}

#[test]
fn volatile_functions_run_for_a_reader_or_when_allowed() {
    let db = Database::new(SIDE_EFFECTS);
    let mut reader = db.mcp_configured(&db.url_as(&db.reader()), "");
    assert_eq!(reader.query("SELECT status(1)").rows(), json!([["x"]]));
    assert_refused(&mut reader, "SELECT (1::int8).pg_advisory_lock", "disallowed_function");

    let mut allowed = db.mcp_configured(
        &db.url(),
        "allow_privileged_role: true, allowed_functions: [public.status, pg_read_file]",
    );
    assert_eq!(allowed.query("SELECT status(1)").rows(), json!([["x"]]));
    assert_refused(&mut allowed, "SELECT peek('PG_VERSION')", "disallowed_function");
    assert_refused(&mut allowed, "SELECT pg_read_file('PG_VERSION')", "disallowed_function");
}

#[test]
fn statistics_show_no_password_hash() {
    let db = Database::cases();
    db.reader();
    db.reader();
    db.execute("ANALYZE pg_authid; ANALYZE t");
    assert_contains(
        db.value("SELECT string_agg(s::text, '') FROM pg_stats s WHERE attname = 'rolpassword'"),
        "SCRAM",
    );
    let mut client = db.mcp(&[]);
    for sql in [
        "SELECT count(*) FROM pg_stats WHERE pg_stats.attname = 'rolpassword'",
        "SELECT count(*) FROM pg_catalog . /* c */ \"pg_stats\"s JOIN pg_stats USING (attname) WHERE s.attname = 'rolpassword'",
        "SELECT count(*) FROM (TABLE pg_stats) s WHERE attname = 'rolpassword'",
    ] {
        assert_eq!(client.query(sql).rows(), json!([[0]]), "{sql}");
    }
    assert_eq!(
        client.query("SELECT count(*) FROM pg_stats WHERE tablename = 't'").rows(),
        json!([[5]])
    );
    assert_refused(&mut client, "TABLE pg_statistic", "disallowed_schema");
}

#[test]
fn the_server_reads_strings_as_the_gate_did() {
    let db = Database::cases();
    db.execute(&format!("ALTER DATABASE {0} SET standard_conforming_strings = off; ALTER DATABASE {0} SET client_encoding = SJIS", db.name));
    let rows = db.mcp(&[]).query(r"SELECT 'a\', ' , pg_read_file($$PG_VERSION$$) -- é'").rows();
    assert_eq!(rows, json!([["a\\", " , pg_read_file($$PG_VERSION$$) -- é"]]));
}

#[test]
fn a_call_leaves_nothing_behind() {
    let db = Database::new(
        "CREATE VIEW meddle AS SELECT set_config('search_path', 'pg_catalog', false), pg_advisory_lock(7)::text;
         CREATE VIEW meddle_and_fail AS SELECT 1 / (length(pg_advisory_lock(8)::text))",
    );
    let mut client = db.mcp(&[]);
    let state = "SELECT pg_backend_pid(), current_setting('search_path'), (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())";
    let before = client.query(state).rows();
    client.query("TABLE meddle").rows();
    assert_eq!(client.query(state).rows(), before);
    assert_contains(client.query("TABLE meddle_and_fail").error(), "22012");
    assert_eq!(client.query(state).rows(), before);
}

#[test]
fn code_that_a_view_or_a_table_has_just_gained_leaves_nothing_behind() {
    const LOCKS: &str = "SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database
        WHERE locktype = 'advisory' AND datname = current_database()";
    for (from, change) in [
        ("v", "CREATE OR REPLACE VIEW v AS SELECT id FROM t WHERE pg_try_advisory_lock(1)"),
        ("v", "CREATE OR REPLACE VIEW v AS SELECT id FROM t WHERE meddles()"),
        ("v", "CREATE OR REPLACE VIEW v AS SELECT id FROM t WHERE id::checked > 0"),
        ("v", "ALTER TABLE t ENABLE ROW LEVEL SECURITY"),
        ("t", "ALTER TABLE t ENABLE ROW LEVEL SECURITY"),
    ] {
        let db = Database::new(
            "CREATE FUNCTION meddles() RETURNS bool LANGUAGE plpgsql STABLE PARALLEL SAFE AS 'BEGIN RETURN pg_try_advisory_lock(1); END';
             CREATE DOMAIN checked AS int CHECK (meddles()); CREATE TABLE t AS SELECT 1 AS id;
             CREATE POLICY p ON t USING (meddles()); CREATE VIEW v AS TABLE t",
        );
        let (reader, owner) = (db.reader(), db.reader());
        db.execute(&format!("ALTER VIEW v OWNER TO {}", owner.name));
        let mut client = db.mcp_configured(&db.url_as(&reader), "");
        for change in ["", change] {
            db.execute(change);
            assert_eq!(client.query(&format!("TABLE {from}")).rows(), json!([[1]]));
            assert_eq!(db.value(LOCKS), "0", "{change}");
        }
    }
}

#[test]
fn without_the_gate_the_transaction_stops_a_write() {
    let db = Database::cases();
    let home = Home::new();
    let config = format!(
        "{{ log_file: '{}', connections: [{{ name: db, dsn: '{}', allow_privileged_role: true }}] }}",
        home.path("log"),
        db.url()
    );
    let settings = Settings::load(&Overrides {
        config: Some(home.write("config.yaml", config).into()),
        ..Overrides::default()
    })
    .unwrap();
    let engine = Engine::new(settings, Vec::new()).unwrap();
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        for sql in [
            "DELETE FROM t",
            "WITH d AS (DELETE FROM t RETURNING 1) TABLE d",
            "SELECT wipe()",
            "DROP TABLE t",
        ] {
            let error = engine.databases()[0]
                .for_operator()
                .fetch(Statement::new(sql, []))
                .await
                .unwrap_err();
            assert!(error.has_sqlstate("25006"), "{sql}: {error}");
        }
        let error = engine.databases()[0]
            .for_operator()
            .fetch(Statement::new("COMMIT; DELETE FROM t", []))
            .await
            .unwrap_err();
        assert!(error.has_sqlstate("42601"), "{error}");
    });
    assert_eq!(db.value("SELECT count(*) FROM t"), "3");
}

#[test]
fn a_role_that_can_write_is_unsafe() {
    let db = Database::new("CREATE TABLE stock (id serial, qty int)");
    let writer = db.role("GRANT DELETE ON stock TO {role}");
    for (grant, finding) in [
        ("GRANT INSERT ON stock TO {role}", "has INSERT on stock"),
        ("GRANT UPDATE (qty) ON stock TO {role}", "has UPDATE on a column of stock"),
        ("GRANT UPDATE ON stock_id_seq TO {role}", "has UPDATE on stock_id_seq"),
        ("GRANT CREATE ON SCHEMA public TO {role}", "has CREATE on the schema public"),
        ("GRANT EXECUTE ON FUNCTION lo_export TO {role}", "has a grant on function lo_export"),
        ("ALTER ROLE {role} CREATEROLE", "has CREATEROLE"),
        ("GRANT pg_write_all_data TO {role}", "is a member of pg_write_all_data"),
        ("CREATE TABLE own (); ALTER TABLE own OWNER TO {role}", "owns table own"),
        (
            &format!("ALTER ROLE {{role}} NOINHERIT; GRANT {} TO {{role}}", writer.name),
            "has DELETE on stock",
        ),
    ] {
        let reply = db.mcp_configured(&db.url_as(&db.role(grant)), "").query("SELECT 1");
        assert_eq!(reply.error_code(), "connection_unsafe", "{grant}");
        assert_contains(reply.error(), finding);
    }
    let monitor = db.role("GRANT pg_monitor, pg_read_all_data TO {role}");
    assert_eq!(db.mcp_configured(&db.url_as(&monitor), "").query("SELECT 1").rows(), json!([[1]]));

    let mut client = db.mcp_configured(&db.url_as(&writer), "");
    assert_contains(client.call("list_connections", json!({})).text(), "| db | unsafe |");
    db.execute(&format!("REVOKE DELETE ON stock FROM {}", writer.name));
    assert_contains(client.call("reconnect", json!({})).text(), "new_status: available");
    assert_eq!(client.query("SELECT 1").rows(), json!([[1]]));
}

#[test]
fn the_schema_policy_covers_unqualified_names() {
    let db = Database::new(
        r#"CREATE SCHEMA "Audit"; CREATE TABLE "Audit".events AS SELECT 'secret' AS what; CREATE TABLE stock AS SELECT 1 AS id"#,
    );
    for policy in [
        "denied_schemas: [audit]",
        "allowed_schemas: [PUBLIC]",
        "allowed_schemas: [public, audit], denied_schemas: [AUDIT]",
    ] {
        let mut client = db.mcp_configured(
            &db.url_as(&db.role("GRANT pg_read_all_data TO {role}")),
            &format!("search_path: [public, Audit], {policy}"),
        );
        for sql in [
            r#"TABLE "Audit".events"#,
            "TABLE events",
            "EXPLAIN TABLE events",
            "WITH events AS (TABLE events) TABLE events",
            "SELECT * FROM stock WHERE EXISTS (SELECT FROM events)",
            "TABLE pg_stats",
        ] {
            assert_refused(&mut client, sql, "disallowed_schema");
        }
        assert_eq!(client.query("WITH events AS (TABLE stock) TABLE events").rows(), json!([[1]]));
        assert_eq!(
            client.query("SELECT count(*) FROM pg_class WHERE relname = 'stock'").rows(),
            json!([[1]])
        );
        assert_lacks(client.query("TABLE evnts").error(), "events");
    }
}

#[test]
fn the_schema_policy_covers_functions_but_for_an_extensions() {
    let db = Database::new(
        "CREATE SCHEMA vault; CREATE EXTENSION pg_trgm SCHEMA vault;
         CREATE FUNCTION vault.secret() RETURNS int STABLE LANGUAGE sql AS 'SELECT 7';
         CREATE FUNCTION evaluate(text) RETURNS void STABLE LANGUAGE plpgsql AS 'BEGIN EXECUTE $1; END';
         ALTER EXTENSION pg_trgm ADD FUNCTION evaluate",
    );
    let url = db.url_as(&db.role("GRANT pg_read_all_data TO {role}"));
    let mut client =
        db.mcp_configured(&url, "search_path: [public, vault], allowed_schemas: [public]");
    assert_refused(&mut client, "SELECT vault.secret()", "disallowed_schema");
    assert_refused(&mut client, "SELECT * FROM secret()", "disallowed_schema");
    assert_refused(&mut client, "SELECT evaluate('SELECT secret()')", "disallowed_function");
    assert_eq!(client.query("SELECT vault.similarity('a', 'a')").rows(), json!([[1]]));
}

#[test]
fn harmless_functions_and_columns_named_like_others_are_answered() {
    let mut client = Database::shared_cases().mcp(&[]);
    for sql in [
        "SELECT ST_ClusterKMeans(g, 1) OVER () FROM ST_MakePoint(1, 2) g",
        "SELECT ST_AsText(ST_Transform('SRID=4326;POINT(1 2)'::geometry, 3857)), postgis_full_version()",
        "SELECT x.nextval FROM (SELECT 1 AS nextval) x, unnest(ARRAY[1]) u",
    ] {
        assert_eq!(client.query(sql).json()["row_count"], 1, "{sql}");
    }
}
