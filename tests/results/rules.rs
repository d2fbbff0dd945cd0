//! Files and pictures hold only what `run_query` would show the same caller.

use super::exporting::*;
use crate::support::*;

const STAFF: &str = "
    CREATE TABLE staff AS
    SELECT n AS id, 'p' || n || '@team' || n % 2 || '.example' AS email, 'ssn' || n AS ssn,
        'hash' || n AS password_hash, n * 1000 AS pay
    FROM generate_series(1, 20000) n;
    CREATE TABLE ledger (id int)";
const RULES: [&str; 8] = [
    "--mask",
    "staff.email=email",
    "--mask",
    "staff.pay=redact",
    "--deny-column",
    "staff.ssn",
    "--deny-table",
    "ledger",
];

#[track_caller]
fn assert_masked(csv: &str) {
    let rows = (1..=20_000).map(|n| format!("{n},***@team{}.example,[masked],[masked]", n % 2));
    let expected = std::iter::once("id,email,password_hash,pay".to_owned()).chain(rows);
    assert!(csv.lines().eq(expected), "{:?}", csv.lines().take(3).collect::<Vec<_>>());
}

#[test]
fn an_export_is_masked_and_says_so() {
    let db = Database::new(STAFF);
    let mut client = exporter(&db, &RULES);
    let reply = export(&mut client, "SELECT * FROM staff ORDER BY id", "csv");
    assert_masked(&contents(&reply));
    assert_contains(reply.json()["notices"].to_string(), "email");
    assert!(export(&mut client, "TABLE ledger", "csv").is_error());

    let home = Home::new();
    let sql = "SELECT * FROM staff ORDER BY id";
    let run = home.pgwright(&["export", "--url", &db.url(), sql, "-o", "a.csv"]).args(&RULES).run();
    assert_contains(run.exits(0), "password_hash");
    assert_masked(&home.read("a.csv"));
}

#[test]
fn a_credential_that_appears_later_is_masked_in_the_next_export() {
    let db = Database::new("CREATE TABLE keys AS SELECT generate_series(1, 50000) AS id");
    let mut client = exporter(&db, &[]);
    export(&mut client, "TABLE keys", "csv").result();
    db.execute("ALTER TABLE keys ADD api_key text DEFAULT 'sesame'");
    let csv = contents(&export(&mut client, "TABLE keys", "csv"));
    assert_eq!(csv.lines().skip(1).filter(|line| line.ends_with(",[masked]")).count(), 50_000);
    assert_lacks(csv, "sesame");
}

#[test]
fn a_chart_is_masked_and_says_so() {
    let db = Database::new(STAFF);
    let mut client = db.pgwright(&["serve", "--toolset", "charts"]).args(&RULES).mcp();
    let sql = "SELECT email, count(*) FROM staff WHERE id < 4 GROUP BY 1";
    let bars = json!({"sql": sql, "kind": "bar", "x": "email", "y": "count"});
    let text = client.call("chart_query", bars).text();
    assert_contains(&text, "2 value(s)");
    assert_contains(&text, "staff.email");
    assert_lacks(&text, "p2@");
    let pay = json!({"sql": "SELECT pay FROM staff", "kind": "histogram", "x": "pay"});
    assert_contains(client.call("chart_query", pay).error(), "must hold numbers");
}

#[test]
fn an_export_runs_as_its_caller() {
    let db = Database::new(
        "CREATE TABLE notes AS SELECT n AS id, 't' || n % 2 AS tenant FROM generate_series(1, 4) n;
        ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON notes USING (tenant = current_setting('app.tenant'))",
    );
    let config = format!(
        "connections: [{{name: db, dsn: '{}', session: {{settings: {{app.tenant: {{claim: tenant}}}}}}}}]",
        db.url_as(&db.reader())
    );
    let serve = |claims: &[&str]| {
        let run = pgwright(&["serve", "--export-dir", "out", "--config", "c.yaml"]);
        run.file("c.yaml", &config).args(claims).mcp()
    };
    let sql = "SELECT id FROM notes ORDER BY 1";
    let mut tenant = serve(&["--claim", "tenant=t1"]);
    assert_eq!(contents(&export(&mut tenant, sql, "csv")), "id\n1\n3\n");
    assert_eq!(export(&mut serve(&[]), sql, "csv").error_code(), "not_authorized");
}
