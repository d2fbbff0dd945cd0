//! A SQL_ASCII database, whose text is whatever bytes its clients sent.

use crate::support::*;

fn legacy() -> Database {
    // The text of its statements would make `pg_stat_statements` unreadable in every other database.
    let server = Server::private(ClusterOptions::default());
    let other = server.database("");
    let name = format!("{}_ascii", other.name);
    other.execute(&format!(
        "CREATE DATABASE {name} TEMPLATE template0 ENCODING SQL_ASCII LOCALE 'C' {}",
        if server.version() >= 15 { "LOCALE_PROVIDER libc" } else { "" }
    ));
    let db = Database { name, server };
    db.execute(
        r#"CREATE TABLE menu (id int PRIMARY KEY, dish text);
           INSERT INTO menu VALUES (1, 'tea'), (2, E'caf\xe9'), (3, E'\xc3'), (4, E'\xa9');
           DO $$ BEGIN
             EXECUTE format('COMMENT ON TABLE menu IS %L', E'd\xe9j\xe0');
             EXECUTE format('CREATE TABLE odd AS SELECT 1 AS %I', E'ann\xe9e');
           END $$"#,
    );
    db
}

#[test]
fn bytes_that_are_not_utf8_are_flagged_and_fail_nothing() {
    let db = legacy();
    let mut client = db.mcp(&[]);
    let reply = client.query("SELECT dish FROM menu WHERE id < 3 ORDER BY id");
    assert_eq!(reply.column("dish"), json!(["tea", "caf\u{fffd}"]));
    assert_contains(reply.text(), "client_encoding");
    let halves = client.query("SELECT dish FROM menu WHERE id > 2");
    assert_eq!(halves.column("dish"), json!(["\u{fffd}", "\u{fffd}"]));
    assert_lacks(client.query("SELECT dish FROM menu WHERE id = 1").text(), "notices");
    assert_eq!(client.query("TABLE odd").json()["columns"], json!(["ann\u{fffd}e"]));

    let menu = json!({ "table": "menu" });
    for (tool, arguments) in [
        ("list_tables", json!({})),
        ("schema_map", json!({})),
        ("search_schema", json!({ "pattern": "menu" })),
        ("describe_table", menu.clone()),
        ("sample_rows", menu.clone()),
        ("table_stats", menu),
    ] {
        assert_contains(client.call(tool, arguments).text(), "e");
    }
}

#[test]
fn client_encoding_reads_and_matches_them_as_psql_does() {
    let db = legacy();
    for encoding in ["LATIN1", "win1252", "ISO-8859-15"] {
        let url = format!("{}?client_encoding={encoding}", db.url());
        let mut client = pgwright(&["serve", &url]).mcp();
        let sql = "SELECT id, dish, année FROM menu, odd WHERE dish = 'café' AND dish = $1";
        let reply = client.call_json("run_query", json!({ "sql": sql, "params": ["café"] }));
        assert_eq!(reply.rows(), json!([[2, "café", 1]]));
        assert_contains(client.call("list_tables", json!({})).text(), "déjà");
        assert_contains(client.query("SELECT '寿司'").error(), "client_encoding");
    }
    let mut client = pgwright(&["serve", &format!("{}?client_encoding=SJIS", db.url())]).mcp();
    assert_contains(client.query("SELECT 1").error(), "single-byte");
}
