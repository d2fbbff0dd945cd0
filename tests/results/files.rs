//! Where `export_query` writes, under which rules, and what it leaves when it cannot finish.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::exporting::*;
use crate::support::*;

const FORMATS: [&str; 3] = ["csv", "jsonl", "parquet"];
/// Sends several pieces of rows, and then waits.
const STALLING: &str = "SELECT n, repeat('x', 1000), CASE n WHEN 2000 THEN pg_sleep(100) END
    FROM generate_series(1, 2000) n";

#[test]
fn a_folder_lists_the_tool_and_a_cut_result_points_to_it() {
    let db = Database::shared_demo();
    let (mut without, mut with) =
        (db.mcp(&["--row-limit", "3"]), exporter(db, &["--row-limit", "3"]));
    assert!(!without.tool_names().contains(&"export_query".into()));
    assert_lacks(without.query("TABLE orders").text(), "export_query");
    assert!(with.tool_names().contains(&"export_query".into()));
    assert_contains(with.query("TABLE orders").text(), "export_query");
    assert_lacks(with.query("SELECT 1").text(), "export_query");

    let config = format!(
        "connections: [{{name: db, dsn: '{}'}}]\nexport_dir: files",
        db.url_as(&db.reader())
    );
    let mut client =
        pgwright(&["serve", "--config", "etc/c.yaml"]).file("etc/c.yaml", config).mcp();
    let path = path_of(&export(&mut client, "SELECT 1", "csv"));
    assert!(path.starts_with(&client.home().path("etc/files/export-")), "{path}");
}

#[test]
fn a_file_is_private_stays_in_the_folder_and_replaces_none() {
    let mut client = exporter(Database::shared_demo(), &[]);
    let home = client.home().clone();
    let mut named = |name: &str| {
        client.call_json("export_query", json!({"sql": "SELECT 1 AS n", "name": name}))
    };
    let first = path_of(&named("März report"));
    assert_eq!(first, home.path("out/März report.csv"));
    assert_eq!(fs::metadata(&first).unwrap().permissions().mode() & 0o777, 0o600);

    home.write("out/kept.csv", "mine");
    symlink(home.path("elsewhere.csv"), home.path("out/kept-2.csv")).unwrap();
    assert_eq!(path_of(&named("kept.csv")), home.path("out/kept-3.csv"));
    assert_eq!(home.read("out/kept.csv"), "mine");
    assert!(!home.root().join("elsewhere.csv").exists());

    for name in [
        "../up",
        &home.path("whole"),
        "a/b",
        "a\\b",
        ".hidden",
        "..",
        "-rf",
        "a\nb",
        &"n".repeat(300),
    ] {
        assert_eq!(named(name).error_code(), "invalid_parameter", "{name}");
    }
    assert_eq!(
        names_in(home.path("out")),
        ["März report.csv", "kept-2.csv", "kept-3.csv", "kept.csv"]
    );
}

#[test]
fn the_gate_and_the_audit_log_see_an_export() {
    let db = Database::new("CREATE TABLE stock AS SELECT generate_series(1, 1500) AS qty");
    let mut client = exporter(&db, &["--allow-writes"]);
    for sql in [
        "DELETE FROM stock RETURNING *",
        "COPY stock TO STDOUT",
        "TABLE pg_authid",
        "SELECT 1; SELECT 2",
    ] {
        assert_eq!(export(&mut client, sql, "csv").error_code(), "sql_rejected_by_policy", "{sql}");
    }
    export(&mut client, "TABLE stock", "csv").result();
    let log = client.home().read(".local/state/pgwright/pgwright.log");
    let line: Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
    assert_eq!(
        json!([line["tool"], line["sql_preview"], line["rows_returned"]]),
        json!(["export_query", "TABLE stock", 1500])
    );
}

#[test]
fn an_export_that_fails_leaves_nothing() {
    let db = Database::new("");
    let mut client = exporter(&db, &["--export-byte-limit", "2000000"]);
    for format in FORMATS {
        let late = "SELECT repeat('x', 1000), 1 / (1000 - n) FROM generate_series(1, 1000) n";
        assert_contains(export(&mut client, late, format).error(), "division by zero");
        let endless = export(
            &mut client,
            "SELECT generate_series(1, 1e15::bigint), repeat('x', 1000)",
            format,
        );
        assert_eq!(endless.error_code(), "result_too_large");
        assert_contains(endless.error(), "2000000 bytes");
        db.wait_for_backends(0, "state = 'active'");
    }
    assert!(names_in(client.home().path("out")).is_empty());
}

#[test]
fn the_operators_timeouts_hold() {
    let db = Database::shared_demo();
    let config = format!(
        "connections: [{{name: db, dsn: '{}', statement_timeout_ms: 700}}]",
        db.url_as(&db.reader())
    );
    for (flags, limit) in [(&[][..], "700 ms"), (&["--export-timeout-ms", "300"], "300 ms")] {
        let run = pgwright(&["serve", "--export-dir", "out", "--config", "c.yaml"])
            .file("c.yaml", &config);
        let mut client = run.args(flags).mcp();
        let reply = export(&mut client, STALLING, "csv");
        assert_eq!(reply.error_code(), "query_timeout");
        assert_contains(reply.error(), limit);
        assert!(names_in(client.home().path("out")).is_empty());
    }
}

#[test]
fn an_export_reports_progress_and_can_be_cancelled() {
    let db = Database::new("");
    let mut client = exporter(&db, &[]);
    let folder = client.home().path("out");
    for format in FORMATS {
        let arguments = json!({"sql": STALLING, "format": format, "name": "slow"});
        let call = json!({"name": "export_query", "arguments": arguments, "_meta": {"progressToken": format}});
        let id = client.send("tools/call", call);
        while client.notification("notifications/progress")["params"]["progressToken"] != format {}
        db.wait_for_backends(1, "wait_event = 'PgSleep'");
        assert!(names_in(&folder).iter().all(|name| name.starts_with('.')));
        client.notify("notifications/cancelled", json!({"requestId": id}));
        db.wait_for_backends(0, "wait_event = 'PgSleep'");
        wait_until("the draft to go", || names_in(&folder).is_empty());
    }
}

#[test]
fn memory_does_not_follow_the_result() {
    let mut client = exporter(Database::shared_demo(), &[]);
    let sql = |rows| format!("SELECT n, repeat('x', 20000) FROM generate_series(1, {rows}) n");
    export(&mut client, &sql(1), "parquet").result();
    let before = client.peak_rss_mb();
    assert_eq!(export(&mut client, &sql(4_000), "parquet").column("rows"), json!([4_000]));
    assert!(client.peak_rss_mb() < before + 40, "{before} MB became {}", client.peak_rss_mb());
}
