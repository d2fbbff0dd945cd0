//! Connection strings as frameworks and providers hand them out.

use super::ask;
use crate::support::*;

const SCHEMAS: &str = r#"CREATE TABLE t AS SELECT 'public' AS v; CREATE SCHEMA crm; CREATE SCHEMA "Crm";
    CREATE TABLE crm.t AS SELECT 'crm' AS v; CREATE TABLE "Crm".t AS SELECT 'Crm' AS v"#;

fn with_query(db: &Database, query: &str) -> String {
    let (port, password) = (db.server.port(), db.server.password());
    format!("postgresql://postgres:{password}@127.0.0.1:{port}/{}?{query}", db.name)
}

#[test]
fn a_parameter_that_bears_on_the_session_is_translated() {
    let db = Database::new(SCHEMAS);
    for (query, sql, expected) in [
        ("schema=crm", "TABLE t", "crm"),
        ("schema=Crm&pgbouncer=true&connection_limit=1", "TABLE t", "Crm"),
        ("search_path=crm,public", "TABLE t", "crm"),
        ("currentSchema=crm", "TABLE t", "crm"),
        ("statement_timeout=1500", "SHOW statement_timeout", "1500ms"),
        ("statement_timeout=10min", "SHOW statement_timeout", "30s"),
        ("query_timeout=2000", "SHOW statement_timeout", "2s"),
        ("socket_timeout=3", "SHOW statement_timeout", "3s"),
        ("work_mem=7MB&options=-c%20jit%3Doff", "SHOW work_mem", "7MB"),
        ("app.tenant=a%20b%5C", "SELECT current_setting('app.tenant')", "a b\\"),
        ("TimeZone=Asia/Tokyo", "SHOW TimeZone", "Asia/Tokyo"),
        ("ApplicationName=shop", "SHOW application_name", "shop"),
        ("database=postgres", "SELECT current_database()::text", "postgres"),
    ] {
        let url = with_query(&db, query);
        assert_eq!(ask(pgwright(&["serve", &url]), sql), Ok(json!(expected)), "{query}");
    }
}

#[test]
fn every_drivers_form_reaches_the_database() {
    let db = Database::new(SCHEMAS);
    let role = db.role("ALTER ROLE {role} PASSWORD 'a; b'; GRANT pg_read_all_data TO {role}").name;
    let (port, name) = (db.server.port(), &db.name);
    let place = format!("127.0.0.1:{port}/{name}");
    for text in [
        format!(
            "jdbc:postgresql://{place}?user={role}&password=a%3B+b&defaultRowFetchSize=5&currentSchema=crm"
        ),
        format!("postgis://{role}:a;%20b@{place}?serverVersion=16&charset=utf8&schema=crm"),
        format!(
            r#"Host=127.0.0.1:{port};Database={name};User ID={role};Password="a; b";Search Path=crm;Pooling=true;"#
        ),
        format!(
            "pgsql:host=127.0.0.1;port={port};dbname={name};user={role};password='a; b';schema=crm"
        ),
        format!(
            "host=127.0.0.1 port={port} user={role} password='a; b' dbname={name} search_path=crm"
        ),
    ] {
        assert_eq!(ask(pgwright(&["serve", &text]), "TABLE t"), Ok(json!("crm")), "{text}");
    }
}

/// Statements are prepared only in a session that is pgwright's own.
#[test]
fn prismas_word_for_a_pooler_leaves_nothing_in_the_session() {
    let spec = "{ name: kept, description: d, format: json, sql: SELECT count(*) > 0 FROM pg_prepared_statements }";
    for (query, is_kept) in [("pgbouncer=false", true), ("pgbouncer=true", false)] {
        let url = with_query(Database::shared_demo(), query);
        let mut client = pgwright(&["serve", &url, "--tools", "t.yaml"]).file("t.yaml", spec).mcp();
        client.call("kept", json!({})).text();
        assert_eq!(client.call("kept", json!({})).rows(), json!([[is_kept]]), "{query}");
    }
}

#[test]
fn check_mentions_what_is_passed_over() {
    let url =
        with_query(Database::shared_demo(), "supa=base-pooler.x&pool_max_conns=3&schema=public");
    let said = pgwright(&["check", &url]).run().success();
    assert_contains(said, "meant for another driver: `supa`, `pool_max_conns`\n");
}

#[test]
fn a_slip_or_a_weighty_parameter_without_a_translation_is_refused() {
    for (query, expected) in [
        ("sslmod=verify-full", "did you mean `sslmode`?"),
        ("ssl_mode=verify-full", "did you mean `sslmode`?"),
        ("pool=5?sslmode=require", "`sslmode` follows a second `?`"),
        ("shema=crm", "did you mean `schema`?"),
        ("ssl=maybe", "`ssl` must be"),
        ("sslidentity=client.p12", "it bears on TLS"),
        ("sslfactory=com.example.Pinned", "it bears on TLS"),
        ("cloudSqlInstance=a:b:c", "it bears on the server"),
        ("assumeRole=reader", "it bears on the user or the role"),
        ("lockWaitTimeout=1", "it bears on a limit on statements"),
        ("statement_timeout=soon", "must be milliseconds"),
        ("requirepeer=postgres", "does not support `requirepeer`"),
    ] {
        let url = format!("postgresql://u@db.test/d?{query}");
        assert_contains(pgwright(&["check", &url]).run().exits(2), expected);
    }
}

#[test]
fn a_read_only_string_beats_the_flag_that_allows_writes() {
    let db = Database::new(SCHEMAS);
    for query in ["readOnly=true", "default_transaction_read_only=on"] {
        let url = with_query(&db, query);
        let call =
            ["call", "execute", r#"{"sql": "DELETE FROM t"}"#, "--allow-writes", "--url", &url];
        assert_contains(pgwright(&call).run().exits(1), "says that it is read-only");
    }
    assert_eq!(db.value("SELECT count(*) FROM t"), "1");
}

#[test]
fn a_mistake_in_a_variable_is_not_blamed_on_the_url() {
    for name in ["PGSSLMODE", "PGPORT", "PGCONNECT_TIMEOUT", "PGREQUIREAUTH", "PGSERVICE"] {
        let run = pgwright(&["check", "postgresql://u@db.test/d"]).env("PGAPPNAME", "a");
        let said = run.env(name, "wrong").run().exits(2);
        assert_contains(&said, &format!("cannot use {name}:"));
        assert_lacks(&said, "URL");
    }
    let run = pgwright(&["check", "postgresql://u@db.test/d?sslnegotiation=direct"]);
    assert_contains(run.env("PGPORT", "6").run().exits(2), "cannot use the URL");
}
