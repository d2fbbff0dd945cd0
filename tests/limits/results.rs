//! Results stay within their limits, say so, and cost no more memory than they show.

use crate::support::*;

#[test]
fn only_a_result_with_more_rows_is_flagged() {
    let mut client = Database::shared_cases().mcp(&["--row-limit", "50"]);
    for (sql, truncated) in [
        ("SELECT generate_series(1, 51)", true),
        ("SELECT generate_series(1, 50)", false),
        ("/* q */ WITH n AS (SELECT generate_series(1, 900)) SELECT *, 'speed limit' FROM n", true),
        ("SELECT generate_series(1, 900) LIMIT 800; -- done", true),
        ("SELECT generate_series(1, 900) LIMIT 50", false),
        ("SELECT generate_series(1, 900) LIMIT ALL", true),
        ("; (SELECT generate_series(1, 900) LIMIT 25 * 4)", true),
        ("SELECT 1 FROM generate_series(1, 900) ORDER BY 1 FETCH FIRST 1 ROW WITH TIES", true),
        ("SELECT generate_series(1, 900) OFFSET 5 -- comment", true),
        ("SHOW ALL", true),
    ] {
        let result = client.query(sql).json();
        assert_eq!(
            (&result["row_count"], &result["truncated"]),
            (&json!(50), &json!(truncated)),
            "{sql}"
        );
    }
    for limit in [0, -1, 51] {
        assert_eq!(
            client.call("run_query", json!({ "sql": "SELECT 1", "limit": limit })).error_code(),
            "invalid_parameter"
        );
    }
}

#[test]
fn a_limit_of_any_size_cuts_nothing() {
    let most = u64::MAX.to_string();
    let flags = ["--row-limit", &most, "--byte-limit", &most, "--cell-limit", &most];
    let result = Database::shared_cases().mcp(&flags).query("SELECT generate_series(1, 2)");
    assert_eq!((result.rows(), &result.json()["truncated"]), (json!([[1], [2]]), &json!(false)));
}

#[test]
fn following_the_offset_gives_every_row_once() {
    let mut client = Database::shared_cases().mcp(&["--byte-limit", "2000"]);
    let sql = "SELECT g, repeat('é', g % 40) FROM generate_series(1, 300) g ORDER BY g";
    let mut seen = Vec::new();
    loop {
        let reply = client.call_json("run_query", json!({ "sql": sql, "offset": seen.len() }));
        assert!(reply.text().len() <= 2000);
        seen.extend(reply.column("g").as_array().unwrap().iter().map(|g| g.as_u64().unwrap()));
        if reply.json()["truncated"] == false {
            break;
        }
        assert_contains(reply.text(), &format!("offset: {}.", seen.len()));
    }
    assert_eq!(seen, (1..=300).collect::<Vec<_>>());
}

#[test]
fn a_row_larger_than_the_byte_limit_is_shown_with_shorter_cells() {
    let mut client = Database::shared_cases().mcp(&[]);
    let columns = vec!["repeat('x', 8000)"; 300].join(", ");
    for format in ["json", "markdown"] {
        let text = client
            .call(
                "run_query",
                json!({ "sql": format!("SELECT {columns}"), "response_format": format }),
            )
            .text();
        assert!(text.len() <= 40_000);
        assert_eq!(text.matches("…(truncated, 8000 chars)").count(), 300);
    }
    let mut tiny = Database::shared_cases().mcp(&["--byte-limit", "1024"]);
    assert_eq!(tiny.query(&format!("SELECT {columns}")).error_code(), "result_too_large");
    assert!(tiny.query("SELECT repeat('x', 5000000)::int").error().len() <= 1024);
}

#[test]
fn memory_follows_the_limit() {
    let db = Database::new("");
    let mut client = db.mcp(&[]);
    // An unoptimised binary's own code takes some 40 MB, so what counts is the growth past a small call.
    client.query("SELECT md5('x')").rows();
    let before_mb = client.peak_rss_mb();
    for (sql, cut) in [
        ("SELECT generate_series(1, 5000000) AS g, md5('x')", "result_too_large"),
        ("SELECT repeat('x', 60000000)", "…(truncated, 60000000 chars)"),
        ("SELECT repeat(g::text, 1000000) FROM generate_series(1, 1000) g", "result_too_large"),
    ] {
        let reply = client.query(sql);
        assert_eq!(reply.json()["truncated"], true);
        assert_contains(reply.text(), cut);
    }
    let after_mb = client.peak_rss_mb();
    assert!(after_mb < before_mb + 15, "from {before_mb} MB to {after_mb} MB");
    assert_eq!(client.query("SELECT 1").rows(), json!([[1]]));
    db.wait_for_backends(0, "state = 'active'");
}

#[test]
fn the_row_cap_keeps_parallel_query() {
    let db = Database::new(
        "CREATE TABLE big AS SELECT generate_series(1, 20000) AS n; ANALYZE big;
         CREATE FUNCTION pid(int) RETURNS int STABLE PARALLEL SAFE LANGUAGE plpgsql AS 'BEGIN RETURN pg_backend_pid(); END'",
    );
    for setting in [
        "parallel_setup_cost = 0",
        "parallel_tuple_cost = 0",
        "min_parallel_table_scan_size = 0",
        "parallel_leader_participation = off",
    ] {
        db.execute(&format!("ALTER DATABASE {} SET {setting}", db.name));
    }
    let mut client = db.mcp(&[]);
    // Other tests share the server's workers, so one may not be free at once.
    wait_until("a worker to do the scan", || {
        client.query("SELECT max(pid(n)) <> pid(0) FROM big").rows() == json!([[true]])
    });
}

#[test]
fn the_row_limit_is_named_as_it_applied_and_cuts_no_plan() {
    let mut client = Database::shared_cases().mcp(&["--row-limit", "3"]);
    let page =
        client.call("run_query", json!({ "sql": "SELECT generate_series(1, 5)", "limit": 2 }));
    assert_contains(page.text(), "cut at 2 rows");
    let plan = client
        .call_json("explain_query", json!({ "sql": "SELECT * FROM t JOIN t u USING (name)" }))
        .json();
    assert!(plan["truncated"] == false && plan["row_count"].as_u64() > Some(3), "{plan}");
}
