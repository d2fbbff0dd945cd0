//! `pgwright export`.

use super::exporting::names_in;
use crate::support::*;

const TOOLS: &str = "
name: numbers
description: Counts.
params: { upto: integer }
sql: SELECT generate_series(1, {{ upto }}) AS n
---
name: purge
description: Deletes.
access: write
sql: DELETE FROM orders RETURNING id
";

fn shell(db: &Database) -> (Home, impl Fn(&[&str]) -> Pgwright) {
    let (home, url) = (Home::new(), db.url());
    home.write("tools.yaml", TOOLS);
    (home.clone(), move |args: &[&str]| {
        home.pgwright(&["export", "--url", &url, "--tools", "tools.yaml", "--allow-writes"])
            .args(args)
    })
}

#[test]
fn it_exports_a_statement_or_any_read_tool() {
    let (home, export) = shell(Database::shared_demo());
    let said = export(&["SELECT id FROM orders WHERE id < $1 ORDER BY 1", "[3]", "-o", "a.csv"])
        .run()
        .success();
    assert_eq!(home.read("a.csv"), "id\n1\n2\n");
    assert_contains(said, &format!("Wrote 2 row(s), 7 B, to {}", home.path("a.csv")));

    export(&["numbers", r#"{"upto": 30000}"#, "-o", "b.jsonl"]).run().success();
    assert!(home.read("b.jsonl").lines().eq((1..=30_000).map(|n| format!("{{\"n\":{n}}}"))));
    export(&["run_query", r#"{"sql": "SELECT generate_series(1, 5000)"}"#, "-o", "c.csv"])
        .run()
        .success();
    assert_eq!(home.read("c.csv").lines().count(), 5_001);

    let page = r#"{"sql": "SELECT generate_series(1, 9) AS n", "limit": 2}"#;
    let said = export(&["run_query", page, "-o", "page.csv"]).run().exits(0);
    assert_eq!(home.read("page.csv"), "n\n1\n2\n");
    assert_contains(said, "has more rows than the file");

    let said = export(&["describe_table", r#"{"table": "orders"}"#, "-o", "d.csv"]).run().exits(0);
    assert_contains(home.read("d.csv"), "\ncustomer_id,integer,false,");
    assert_contains(said, "The file holds the first table, and not:");
}

#[test]
fn it_refuses_what_it_cannot_do_and_writes_nothing() {
    let (home, export) = shell(Database::shared_demo());
    for (args, code, cause) in [
        (["purge", "-o", "a.csv"], 2, "only a read is exported"),
        (["numbres", "-o", "a.csv"], 2, "Did you mean `numbers`?"),
        (["SELECT 1", "-o", "a.xlsx"], 2, ".csv, .jsonl or .parquet"),
        (["SELECT 1", "-o", "none/a.csv"], 1, "cannot write in"),
        (["DELETE FROM orders", "-o", "a.csv"], 1, "sql_rejected_by_policy"),
    ] {
        assert_contains(export(&args).run().exits(code), cause);
    }
    home.write("kept.csv", "mine");
    assert_contains(export(&["SELECT 1", "-o", "kept.csv"]).run().exits(2), "replaces no file");
    assert_eq!(names_in(home.root()), [".local", "kept.csv", "tools.yaml"]);
}

#[test]
fn ctrl_c_stops_the_statement_and_leaves_no_file() {
    let db = Database::new("");
    let (home, export) = shell(&db);
    let mut running = export(&["SELECT pg_sleep(100)", "-o", "a.csv"]).spawn();
    db.wait_for_backends(1, "wait_event = 'PgSleep'");
    running.signal(Signal::SIGINT);
    running.wait().exits(130);
    db.wait_for_backends(0, "wait_event = 'PgSleep'");
    assert_eq!(names_in(home.root()), [".local", "tools.yaml"]);
}
