//! What each rule does to a read, and that ordinary reads go on working.

use super::{assert_discreet, assert_protected, client, clinic, ruled};
use crate::support::*;

#[test]
fn each_mask_shows_what_it_says_and_a_notice_names_the_columns() {
    let db = clinic(1);
    let mut client = client(&db);
    let reply = client.query("SELECT * FROM people WHERE id IN (1, 4, 5) ORDER BY id");
    assert_lacks(reply.json()["columns"].to_string(), "ssn");
    assert_eq!(
        reply.column("email"),
        json!(["***@site1.test", "***@site0.test", "***@site1.test"])
    );
    assert_eq!(reply.column("phone"), json!(["****0001", "****0004", "****0000"]));
    assert_eq!(reply.column("bio"), json!(["[masked]", null, "[masked]"]));
    assert_eq!(reply.column("password_hash"), json!(["[masked]", "[masked]", null]));
    assert_eq!(reply.column("shout"), json!(["[masked]", "[masked]", "[masked]"]));
    assert_eq!(reply.column("token_count"), json!([1, 0, 1]));
    let names = reply.column("name");
    assert!(names[0] == names[2] && names[0] != names[1] && names[0].as_str().unwrap().len() == 20);
    assert_contains(reply.text(), "people.email (email)");
    assert_lacks(client.query("SELECT id, city FROM people").text(), "asked");
}

#[test]
fn a_hash_depends_on_the_secret_which_no_statement_can_read() {
    let db = clinic(1);
    let name = |secret: &str| {
        let mut client = ruled(&db.url(), "", &["serve"]).env("PGWRIGHT_SECRET", secret).mcp();
        client
            .query("SELECT name, current_setting('pgwright.mask_secret') FROM people WHERE id = 1")
            .rows()[0]
            .take()
    };
    let one = name("one secret of some length");
    assert_eq!(one[1], "[masked]");
    assert_eq!(one, name("one secret of some length"));
    assert_ne!(one, name("another secret of some length"));
}

#[test]
fn ordinary_reads_of_protected_tables_give_what_they_would_without_rules() {
    let db = clinic(1);
    let (mut masked, mut plain) = (client(&db), db.mcp(&["--reveal", "*.*"]));
    for sql in [
        "SELECT public.people.id, people.city FROM public.people WHERE public.people.email IS NOT NULL ORDER BY 1",
        "SELECT p.id, p.city, p.doc, count(v.id) FROM people p LEFT JOIN visits v ON v.person_id = p.id GROUP BY p.id ORDER BY 1",
        "SELECT id, n FROM (SELECT p.*, count(*) AS n FROM people p JOIN visits v ON v.person_id = p.id GROUP BY p.id) s ORDER BY 1",
        "SELECT p.id, v.id FROM people p JOIN visits v USING (name) ORDER BY 1, 2",
        "SELECT count(*), count(DISTINCT name), count(password_hash) FROM people GROUP BY name ORDER BY 1, 3",
        "SELECT id, city FROM cards ORDER BY id",
        "SELECT id, city FROM totals ORDER BY id",
        "SELECT ctid, tableoid::regclass, id FROM visits WHERE phone IS NOT NULL ORDER BY id",
        "SELECT count(*) FROM people TABLESAMPLE system (100) REPEATABLE (1) WHERE bio IS NULL",
        "WITH RECURSIVE up AS (SELECT * FROM people WHERE id = 1 UNION ALL SELECT p.* FROM people p JOIN up ON p.id = up.id + 1) SELECT id FROM up",
    ] {
        assert_eq!(masked.query(sql).rows(), plain.query(sql).rows(), "{sql}");
    }
    db.execute("INSERT INTO people (id) SELECT generate_series(100, 5000); ANALYZE people");
    assert_contains(
        masked.query("EXPLAIN SELECT * FROM people WHERE id = 7").text(),
        "people_pkey",
    );
    assert_contains(masked.query("EXPLAIN SELECT * FROM cards WHERE id = 7").text(), "people_pkey");
}

#[test]
fn the_name_of_a_plain_column_reaches_no_protected_one() {
    let db = Database::new(
        "CREATE TABLE users (id int, email text, city text); INSERT INTO users VALUES (1, 'zq5@a.test', 'Oslo');
        CREATE TABLE guesses (id int, email text, to_json text); INSERT INTO guesses VALUES (1, 'zq5@a.test', '')",
    );
    let mut client = db.mcp(&["--mask", "users.email=redact"]);
    for (sql, rows) in [
        ("SELECT city FROM users WHERE id = 1", json!([["Oslo"]])),
        ("SELECT city FROM users city", json!([["Oslo"]])),
        ("SELECT city FROM users u(id, city, town)", json!([["[masked]"]])),
        ("SELECT city FROM (users CROSS JOIN (SELECT) s) j(id, city, town)", json!([["[masked]"]])),
        ("SELECT city FROM (TABLE users) u(id, city, town)", json!([["[masked]"]])),
        ("WITH w(id, city, town) AS (TABLE users) SELECT city FROM w", json!([["[masked]"]])),
        ("SELECT city FROM users JOIN guesses USING (email)", json!([])),
        ("SELECT city FROM users NATURAL JOIN guesses", json!([])),
        ("SELECT count(*) FROM users u WHERE u::text ~ 'zq5'", json!([[0]])),
        ("SELECT count(*) FROM users u, guesses WHERE u.to_json::text ~ 'zq5'", json!([[0]])),
        (
            "SELECT city FROM users UNION ALL SELECT email FROM users",
            json!([["Oslo"], ["[masked]"]]),
        ),
    ] {
        assert_eq!(client.query(sql).rows(), rows, "{sql}");
    }
    let sql = "SELECT city FROM users city";
    db.execute("ALTER TABLE users RENAME city TO town");
    assert_discreet(&client.query(sql), sql);
}

#[test]
fn what_is_denied_seems_not_to_exist() {
    let db = clinic(1);
    let mut client = client(&db);
    for (denied, absent, sql) in
        [("audit_log", "audit_lox", "SELECT 1 FROM {}"), ("ssn", "ssx", "SELECT {} FROM people")]
    {
        let mut error =
            |name: &str| client.query(&sql.replace("{}", name)).error().replace(name, "");
        assert_eq!(error(denied), error(absent));
    }
    let names = "SELECT string_agg(table_name || '.' || column_name, ' ') FROM information_schema.columns WHERE table_schema = 'public'";
    let names = client.query(names).text();
    assert_contains(&names, "people.email");
    ["ssn", "audit_log", "internal_note"].iter().for_each(|name| assert_lacks(&names, name));
    for sql in ["TABLE rich", "TABLE ranked", "TABLE everything"] {
        assert_protected(&client.query(sql), sql);
    }
}

#[test]
fn an_error_points_into_the_callers_own_text() {
    let db = clinic(1);
    let sql = "SELECT * FROM people p WHERE p.nothing = 1";
    let error = parse_json(&client(&db).query(sql).error());
    assert_eq!(error["error"]["position"], sql.find("p.nothing").unwrap() + 1);
}

#[test]
fn every_listed_read_is_answered_under_rules() {
    let db = Database::shared_cases();
    let rules = [
        "--mask",
        "t.name=hash",
        "--deny-column",
        "Order Lines.note",
        "--deny-table",
        "spatial_ref_sys_*",
    ];
    let (mut masked, mut plain) = (db.mcp(&rules), db.mcp(&[]));
    let reads =
        [include_str!("../fixtures/cases/reads.sql"), include_str!("../fixtures/gate/reads.sql")];
    for sql in reads.iter().flat_map(|file| file.lines()).filter(|line| !line.starts_with("--")) {
        let reply = masked.query(sql);
        assert!(!reply.is_error() || plain.query(sql).is_error(), "{sql}: {}", reply.any_text());
    }
}

#[test]
fn a_read_is_one_round_trip_whether_or_not_it_is_masked() {
    let db = clinic(1);
    let relay = Relay::to(&db);
    let mut client = ruled(&relay.url, "", &["serve"]).mcp();
    client.query("SELECT 1").text();
    let mut trips = |sql: &str| relay.count(|| drop(client.query(sql).text()));
    assert_eq!([trips("TABLE cities"), trips("TABLE cities")], [1, 1]);
    for sql in ["SELECT * FROM people WHERE id = 1", "TABLE cards", "TABLE visits"] {
        trips(sql);
        assert_eq!(trips(sql), 1, "{sql}");
    }
}

#[test]
fn a_spec_obeys_the_operators_rules_except_for_what_it_reveals() {
    let db = clinic(1);
    let specs = "{ name: plain, description: A person., sql: 'SELECT email, password_hash FROM people WHERE id = 1' }
---
{ name: open, description: A person., reveals: [people.email, people.ssn], sql: 'SELECT email, ssn, bio FROM people WHERE id = 1' }
---
{ name: free, description: Any query., params: { sql: statement }, sql: '{{ sql }}' }";
    let mut client =
        ruled(&db.url(), "", &["serve", "--tools", "specs.yaml"]).file("specs.yaml", specs).mcp();
    assert_eq!(
        client.call_json("open", json!({})).rows(),
        json!([["zq501@site1.test", "zq501", "[masked]"]])
    );
    assert_eq!(client.call_json("plain", json!({})).rows(), json!([["***@site1.test", "zq501"]]));
    let sql = "SELECT email, password_hash FROM people WHERE id = 1";
    assert_eq!(
        client.call_json("free", json!({ "sql": sql })).rows(),
        json!([["***@site1.test", "[masked]"]])
    );
    assert_eq!(client.query(sql).rows(), json!([["***@site1.test", "[masked]"]]));
}
