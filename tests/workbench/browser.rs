//! Drives the page in headless Chromium, through the scenes of `fixtures/workbench/scenes.cjs`.

use crate::support::*;

const MARKUP: &str = r#"
    CREATE TABLE "<b>notes" (id int PRIMARY KEY, "<i>body" text, order_id int REFERENCES orders);
    COMMENT ON TABLE "<b>notes" IS '<img src=x onerror=alert(1)>';
    INSERT INTO "<b>notes" VALUES (1, '<img src=x onerror=alert(1)><script>alert(2)</script>'), (2, ''), (3, NULL)"#;
const SPEC: &str = "name: cheapest
description: The cheapest products.
params:
  count: { type: integer, default: 1 }
sql: SELECT name FROM products ORDER BY price, name LIMIT {{ count }}
examples:
  - args: { count: 2 }
    row_count: 2
";

fn play(db: &Database, flags: &[&str], scenes: &[&str]) {
    let run = db.pgwright(&["ui", "--tools", "tools"]).args(flags);
    let bench = Workbench::start(run.file("tools/cheapest.yaml", SPEC));
    let mut command = external("node");
    command.arg(repository("tests/fixtures/workbench/scenes.cjs"));
    command.args([&bench.link, &bench.process.home().path("tools/cheapest.yaml")]).args(scenes);
    Process::spawn(&mut command).finish().success();
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn a_person_tries_tools_and_mends_a_spec() {
    let db = Database::demo();
    db.execute(MARKUP);
    let flags = ["--allow-writes", "--toolset", "default,charts"];
    play(
        &db,
        &flags,
        &["runTool", "showMarkup", "drawChart", "mendSpec", "approveWrite", "readAuditLog"],
    );
    assert_eq!(db.value(r#"SELECT string_agg(id::text, ',' ORDER BY id) FROM "<b>notes""#), "1,2");
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn a_person_sees_what_is_hidden_or_masked() {
    let db = Database::demo();
    db.execute("CREATE TABLE logins AS SELECT id AS customer_id, md5(name) AS password_hash FROM customers; ANALYZE");
    let flags = ["--mask", "customers.email=email", "--deny-column", "customers.phone"];
    play(&db, &flags, &["showMasks", "switchTheme"]);
}

#[test]
#[ignore = "needs Chromium and Playwright"]
fn a_person_finds_a_table_among_five_thousand() {
    let db = Database::demo();
    let session = db.session();
    for thousand in 0..5 {
        let table = |n| format!("CREATE TABLE ledger_{thousand}_{n} (amount int);");
        session.execute(&(0..1_000).map(table).collect::<String>());
    }
    play(&db, &[], &["findTable"]);
}
