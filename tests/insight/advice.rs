//! `advise_indexes` without HypoPG.

use super::*;

pub(super) const SHOP: &str = r#"
    CREATE EXTENSION pg_trgm; CREATE SCHEMA "Sales Dept"; CREATE SCHEMA vault;
    CREATE TABLE buyer AS SELECT g AS id, ('user' || g || '@example.com')::varchar(80) AS email, ARRAY[g] AS tags,
      jsonb_build_object('ref', g) AS extra FROM generate_series(1, 5000) g;
    ALTER TABLE buyer ADD PRIMARY KEY (id);
    CREATE TABLE "Sales Dept"."Order" AS SELECT g AS id, g % 5000 AS "buyer Id", g % 2 AS half, g * 7 % 9973 AS total,
      timestamptz '2024-01-01' + g * interval '1 hour' AS placed FROM generate_series(1, 20000) g;
    ALTER TABLE "Sales Dept"."Order" ADD PRIMARY KEY (id);
    CREATE TABLE visit (day int, buyer int) PARTITION BY RANGE (day);
    CREATE TABLE visit_1 PARTITION OF visit FOR VALUES FROM (0) TO (5);
    CREATE TABLE visit_2 PARTITION OF visit FOR VALUES FROM (5) TO (10);
    INSERT INTO visit SELECT g % 10, g FROM generate_series(1, 10000) g;
    CREATE TABLE tiny AS SELECT 1 AS one;
    CREATE TABLE vault.secret_rows AS SELECT g AS n FROM generate_series(1, 5000) g;
    CREATE VIEW numbers AS SELECT n FROM vault.secret_rows;
    ANALYZE"#;
pub(super) const ORDER: &str = r#""Sales Dept"."Order""#;

/// Statements in which `{o}` stands for the orders, with the keys of the indexes that they need.
pub(super) const CASES: &[(&str, &[&str])] = &[
    (r#"SELECT * FROM {o} WHERE "buyer Id" = 7"#, &[r#"{o} ("buyer Id")"#]),
    (r#"SELECT * FROM {o} o WHERE $1 = o."buyer Id""#, &[r#"{o} ("buyer Id")"#]),
    (r#"EXPLAIN ANALYZE SELECT * FROM {o} WHERE "buyer Id" IN (?, ?);"#, &[r#"{o} ("buyer Id")"#]),
    ("SELECT * FROM {o} WHERE placed BETWEEN '2024-02-01' AND '2024-02-02'", &["{o} (placed)"]),
    ("SELECT * FROM {o} ORDER BY total DESC LIMIT 5", &["{o} (total)"]),
    ("SELECT * FROM {o} ORDER BY half, total DESC LIMIT 5", &["{o} (half, total DESC)"]),
    (
        r#"SELECT * FROM {o} WHERE total = 7 OR "buyer Id" = 7"#,
        &[r#"{o} ("buyer Id")"#, "{o} (total)"],
    ),
    (
        r#"SELECT * FROM buyer b JOIN {o} o ON o."buyer Id" = b.id WHERE b.id < 3"#,
        &[r#"{o} ("buyer Id")"#],
    ),
    ("SELECT * FROM buyer WHERE email = 'a'", &["public.buyer (email)"]),
    ("SELECT * FROM buyer WHERE lower(email) = 'a'", &["public.buyer (lower((email)::text))"]),
    (
        "SELECT * FROM buyer WHERE extra ->> 'ref' = '7'",
        &["public.buyer ((extra ->> 'ref'::text))"],
    ),
    ("SELECT * FROM buyer WHERE email LIKE 'user77@%'", &["public.buyer (email text_pattern_ops)"]),
    (
        "SELECT * FROM buyer WHERE email ILIKE '%r77@%'",
        &[r#"public.buyer USING gin (email "public".gin_trgm_ops)"#],
    ),
    ("SELECT * FROM buyer WHERE tags @> '{7}'", &["public.buyer USING gin (tags)"]),
    ("SELECT * FROM visit WHERE buyer = $1", &["public.visit (buyer)"]),
    ("SELECT * FROM numbers WHERE n = 7", &["vault.secret_rows (n)"]),
    ("SELECT * FROM {o} WHERE id = 7", &[]),
    ("SELECT * FROM {o} WHERE half = 1", &[]),
    ("SELECT * FROM {o} WHERE total = id", &[]),
    ("SELECT * FROM {o} WHERE placed::date = '2024-02-01' OR placed::text = ''", &[]),
    (r#"SELECT count(*) FROM buyer b JOIN {o} o ON o."buyer Id" = b.id"#, &[]),
    ("SELECT * FROM tiny, pg_attribute WHERE one = 1 AND attlen = 7", &[]),
];

fn shop() -> &'static Database {
    static SHARED: LazyLock<Database> = LazyLock::new(|| Database::new(SHOP));
    &SHARED
}

pub(super) fn advise(client: &mut Client, sql: &str) -> Reply {
    client.call_json("advise_indexes", json!({ "sql": sql.replace("{o}", ORDER) }))
}

/// What follows `ON` in each advised statement, sorted.
#[track_caller]
pub(super) fn targets(reply: &Reply) -> Vec<String> {
    let target = |sql: &String| {
        sql.split_once(" ON ").unwrap().1.trim_end_matches(';').replace(ORDER, "{o}")
    };
    let mut targets: Vec<_> = texts(reply, "create_sql").iter().map(target).collect();
    targets.sort();
    targets
}

#[test]
fn advises_by_the_plan_alone_and_says_so() {
    let db = shop();
    for mut client in [db.url(), db.url_as(&db.reader())].map(|url| client_of(&url)) {
        for (sql, expected) in CASES {
            let reply = advise(&mut client, sql);
            assert_eq!(targets(&reply), *expected, "{sql}");
            assert!(texts(&reply, "status").iter().all(|status| status == "unverified"));
        }
        assert_contains(notices(&advise(&mut client, CASES[0].0)), "CREATE EXTENSION hypopg");
        let left = client.query("SELECT name FROM pg_prepared_statements WHERE from_sql");
        assert_eq!(left.rows(), json!([]));
    }
    assert_eq!(db.value("SELECT count(*) FROM pg_indexes WHERE schemaname <> 'pg_catalog'"), "2");
}

#[test]
fn each_advice_runs_and_is_then_not_given_again() {
    let db = Database::new(SHOP);
    let mut client = client_of(&db.url());
    for (sql, _) in CASES {
        texts(&advise(&mut client, sql), "create_sql")
            .iter()
            .for_each(|create| super::health::apply(&db, create));
        assert_eq!(advise(&mut client, sql).rows(), json!([]), "{sql}");
    }
}

#[test]
fn passes_the_sql_through_the_gate() {
    let mut client = without_vault(shop());
    for sql in [
        "DELETE FROM buyer",
        "SELECT 1; SELECT 2",
        "SELECT pg_read_file('x')",
        "SHOW ALL",
        "TABLE vault.secret_rows",
    ] {
        assert_eq!(advise(&mut client, sql).error_code(), "sql_rejected_by_policy", "{sql}");
    }
    assert_contains(advise(&mut client, "SELECT * FROM buyer WHERE emial = $1").error(), "email");
    assert_lacks(advise(&mut client, "SELECT * FROM numbers WHERE n = 7").text(), "secret");
}

#[test]
fn advises_on_this_database_s_workload_only() {
    let (db, other) = (Database::new(SHOP), shop());
    let mut client = without_vault(&db);
    assert_eq!(client.call("advise_indexes", json!({})).error_code(), "extension_missing");
    db.execute("CREATE SCHEMA stats; CREATE EXTENSION pg_stat_statements SCHEMA stats");
    other.execute("SELECT * FROM visit WHERE buyer = 7");
    for sql in [
        "SELECT extract(year FROM placed) FROM {o} WHERE total = 3 AND half + 1 > 0 AND now() > date '2020-01-01' + interval '1 day'",
        "/* app */ UPDATE buyer SET tags = NULL WHERE email = 'nobody'",
        "SELECT * FROM vault.secret_rows WHERE n = 7",
    ] {
        db.execute(&sql.replace("{o}", ORDER));
    }
    let reply = client.call_json("advise_indexes", json!({}));
    assert_eq!(targets(&reply), ["public.buyer (email)", "{o} (total)"]);
    assert_contains(reply.text(), "UPDATE buyer SET tags = $1 WHERE email = $2");
    assert_lacks(reply.text(), "secret");
    assert_contains(notices(&reply), "This connection cannot plan");

    let reply = client_of(&db.url_as(&db.reader())).call_json("advise_indexes", json!({}));
    assert_contains(notices(&reply), "sees only its own statements");
}
