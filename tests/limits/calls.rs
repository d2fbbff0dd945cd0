//! The limits on what a caller sends.

use crate::support::*;

/// A tool, its arguments of a given size, the largest size that passes, and the refusal of the next.
type Limit = (&'static str, fn(usize) -> Value, usize, &'static str);

fn search(query: String) -> Value {
    json!({ "table": "docs", "text_column": "body", "query": query })
}

fn filtered(filters: Value) -> Value {
    json!({ "table": "docs", "text_column": "body", "query": "river", "filters": filters })
}

#[test]
fn an_argument_passes_at_each_limit_and_is_refused_past_it() {
    let name = "n".repeat(63);
    let db = Database::new(&format!(
        "CREATE TABLE docs (id int, body text); CREATE TABLE {name} (id int)"
    ));
    let mut client = db.mcp(&["--allow-writes"]);
    let limits: [Limit; 8] = [
        (
            "run_query",
            |n| json!({ "sql": format!("SELECT '{}'", "é".repeat(n - 9)) }),
            100_000,
            "100000 characters",
        ),
        (
            "run_query",
            |n| json!({ "sql": format!("SELECT 1 IN ({})", vec!["?"; n].join(",")), "params": vec![1; n] }),
            20_000,
            "at most 20000 items",
        ),
        ("describe_table", |n| json!({ "table": "n".repeat(n) }), 63, "1 to 63 bytes"),
        ("search_schema", |n| json!({ "pattern": "x".repeat(n) }), 200, "200 characters"),
        ("fulltext_search", |n| search(format!("{:n$}", "river")), 20_000, "20000 characters"),
        (
            "fulltext_search",
            |n| search((0..n).map(|i| format!("w{i}x ")).collect()),
            500,
            "500 distinct words",
        ),
        (
            "fulltext_search",
            |n| filtered(json!(vec![json!({ "column": "id", "value": 1 }); n])),
            100,
            "100 items",
        ),
        (
            "execute_transaction",
            |n| json!({ "statements": vec![json!({ "sql": "DELETE FROM docs" }); n] }),
            100,
            "100 items",
        ),
    ];
    for (tool, arguments, most, refusal) in limits {
        client.call(tool, arguments(most)).text();
        assert_contains(client.call(tool, arguments(most + 1)).error(), refusal);
    }
}

#[test]
fn a_line_may_be_16_mib_without_its_end() {
    let mut client = pgwright(&["serve"]).mcp();
    let mut ping = |bytes: usize| {
        let request = r#"{"jsonrpc":"2.0","id":900,"method":"ping"}"#;
        client.send_line(request.to_owned() + &" ".repeat(bytes - request.len()));
        client.reply(900)
    };
    assert_eq!(ping(16 << 20).result(), json!({}));
    assert_contains(ping((16 << 20) + 1).rpc_error().to_string(), "longer than 16 MiB");
}

#[test]
fn json_that_nests_too_deeply_is_refused() {
    let mut client = Database::shared_cases().mcp(&[]);
    for depth in [130, 1_000_000] {
        let nested = "[".repeat(depth) + &"]".repeat(depth);
        let params = format!(r#"{{"name":"run_query","arguments":{{"params":{nested}}}}}"#);
        client.send_line(format!(
            r#"{{"jsonrpc":"2.0","id":900,"method":"tools/call","params":{params}}}"#
        ));
        let error = client.reply(900).rpc_error().to_string();
        assert_contains(error, if depth == 130 { "recursion limit" } else { "200000 values" });
    }
}

#[test]
fn a_message_of_too_many_values_is_refused_before_it_is_parsed() {
    let mut client = Database::shared_cases().mcp(&[]);
    let zeros = |count: usize| format!("[{}0]", "0,".repeat(count - 1));
    let mut ping = |count| {
        let params = format!(r#"{{"_meta":{{"a":{}}}}}"#, zeros(count));
        client.send_line(format!(
            r#"{{"jsonrpc":"2.0","id":900,"method":"ping","params":{params}}}"#
        ));
        client.reply(900)
    };
    // The envelope holds six.
    assert_contains(ping(199_995).rpc_error().to_string(), "over 200000 values");
    assert_contains(ping(4_000_000).rpc_error().to_string(), "over 200000 values");
    let as_text =
        client.call("run_query", json!({ "sql": "SELECT 1", "params": zeros(4_000_000) }));
    assert_contains(as_text.error(), "`params` must hold at most 200000 values");
    // Parsed, each of the last two would take 400 MB.
    assert!(client.peak_rss_mb() < 150, "{} MB", client.peak_rss_mb());

    let array = zeros(300_000).replace('[', "{").replace(']', "}");
    let counted = json!({ "sql": "SELECT cardinality($1::int[])", "params": [array] });
    assert_eq!(client.call_json("run_query", counted).rows(), json!([[300_000]]));
}

#[test]
fn oversized_sql_is_refused_and_large_sql_is_answered() {
    let mut client = Database::shared_cases().mcp(&[]);
    // The planner removes these joins; inner ones would take it seconds to order.
    let joins: String = (1..60).map(|n| format!(" LEFT JOIN t t{n} USING (id)")).collect();
    assert_eq!(client.query(&format!("SELECT count(*) FROM t{joins}")).rows(), json!([[3]]));
    let unions: Vec<_> = (0..500).map(|n| format!("SELECT {n}")).collect();
    assert_eq!(client.query(&unions.join(" UNION ")).json()["row_count"], 500);
    for sql in [
        format!("SELECT '{}'", "x".repeat(100_000)),
        format!("SELECT {}1{}", "(".repeat(40_000), ")".repeat(40_000)),
        format!("SELECT 1{}", "+1".repeat(45_000)),
        format!("SELECT {}true", "NOT ".repeat(9_000)),
    ] {
        assert_contains(client.query(&sql).error(), "sql_too_long");
    }
}

#[test]
fn the_rate_limit_says_when_to_retry() {
    let db = Database::shared_cases();
    let mut client =
        db.mcp_configured(&db.url(), "allow_privileged_role: true, rate_limit_per_minute: 2");
    client.query("SELECT 1").rows();
    client.query("SELECT 1").rows();
    let refused = client.query("SELECT 1");
    assert_eq!(refused.error_code(), "rate_limited");
    assert_contains(refused.error(), "Retry after");
}
