//! Bad messages and bad calls get clear errors, and the next call works.

use crate::support::*;

#[test]
fn malformed_messages_are_answered() {
    let mut client = Database::shared_cases().mcp(&[]);
    let huge = "x".repeat(17 << 20);
    for (line, id, code) in [
        ("{not json".to_owned(), json!(null), -32700),
        ("[]".to_owned(), json!(null), -32600),
        ("42".to_owned(), json!(null), -32600),
        (r#"{"jsonrpc":"2.0","id":901}"#.to_owned(), json!(901), -32600),
        (r#"{"id":902,"method":"tools/list"}"#.to_owned(), json!(902), -32600),
        (r#"{"jsonrpc":"2.0","id":{},"method":"tools/list"}"#.to_owned(), json!(null), -32600),
        (r#"{"jsonrpc":"2.0","id":null,"method":"tools/list"}"#.to_owned(), json!(null), -32600),
        (r#"{"jsonrpc":"2.0","id":"a","method":"nothing"}"#.to_owned(), json!("a"), -32601),
        (r#"{"jsonrpc":"2.0","id":903,"method":"tools/call"}"#.to_owned(), json!(903), -32602),
        (r#"{"jsonrpc":"2.0","id":904,"method":"tools/call","params":{"name":"run_query","arguments":[]}}"#.to_owned(), json!(904), -32602),
        (format!(r#"{{"jsonrpc":"2.0","id":905,"method":"tools/call","params":{{"id":1,"name":"{huge}"}}}}"#), json!(905), -32600),
        (format!(r#"{{"method":"tools/call","params":{{"name":"{huge}","id":1}},"jsonrpc":"2.0","id":906}}"#), json!(906), -32600),
    ] {
        client.send_line(&line);
        let reply = client.next_message().0;
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)), "{line:.80}");
        assert_eq!(client.query("SELECT 1").rows(), json!([[1]]));
    }
}

#[test]
fn wrong_params_are_named_and_not_repeated() {
    let mut client = Client::new(pgwright(&["serve"]).spawn());
    let error = client.request("initialize", json!({})).rpc_error();
    assert_contains(error.to_string(), "missing field `protocolVersion`");
    client.initialize("2025-11-25").result();
    for (method, params, cause) in [
        ("prompts/get", json!({}), "missing field `name`"),
        ("resources/read", json!({ "uri": 5 }), "expected a string"),
        ("completion/complete", json!({}), "missing field `ref`"),
        ("tools/list", json!({ "cursor": [] }), "expected a string"),
        (
            "tools/call",
            json!({ "name": "connect_db", "arguments": r#"{"password": "s3cret"}"# }),
            "invalid type: string, expected a map",
        ),
    ] {
        let error = client.request(method, params).rpc_error();
        assert_eq!(error["code"], -32602, "{method}");
        assert_contains(error.to_string(), cause);
        assert_lacks(error.to_string(), "s3cret");
    }
    let unknown = client.request("resources/read", json!({ "uri": "x".repeat(100_000) }));
    assert!(unknown.rpc_error().to_string().len() < 3_000);
}

#[test]
fn what_is_no_request_gets_no_reply() {
    let mut client = pgwright(&["serve"]).mcp();
    client.send_line(r#"{"jsonrpc":"2.0","id":null,"method":"notifications/initialized"}"#);
    client.send_line(r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"?"}}"#);
    let id = client.send("ping", json!({}));
    assert_eq!(client.next_message().0["id"], id);
}

#[test]
fn wrong_names_get_the_nearest_right_ones() {
    let mut client = Database::shared_cases().mcp(&[]);
    let unknown = client.request("tools/run", json!({})).rpc_error().to_string();
    assert_contains(unknown, "has no method `tools/run`; `tools/list`");
    assert_contains(client.call("run_qery", json!({})).rpc_error().to_string(), "`run_query`");
    for (arguments, code, advice) in [
        (json!({ "sqll": "SELECT 1" }), "invalid_parameter", "`sql`"),
        (json!({}), "invalid_parameter", "`sql`"),
        (
            json!({ "sql": "SELECT 1", "response_format": "xml" }),
            "invalid_parameter",
            "`markdown` or `json`",
        ),
        (
            json!({ "sql": "SELECT 1", "connection": "defalt" }),
            "unknown_connection",
            "Did you mean `default`?",
        ),
        (
            json!({ "sql": "SELECT * FROM order_lines" }),
            "postgres_error",
            "Did you mean `\"Order Lines\"`?",
        ),
        (json!({ "sql": "SELECT createdat_x FROM t" }), "postgres_error", "created_at"),
    ] {
        let reply = client.call("run_query", arguments);
        assert_eq!(reply.error_code(), code);
        assert_contains(reply.error(), advice);
    }
}

#[test]
fn a_hint_names_only_a_tool_that_is_listed() {
    for (toolset, tool, key, for_columns, for_tables) in [
        ("minimal", "run_query", "sql", "describe_table", "schema_map"),
        ("pgvector", "query", "sql", "describe_tables", "list_tables"),
        ("cloudberry", "execute_query", "query", "list_columns", "list_tables"),
    ] {
        let mut client = Database::shared_cases().mcp(&["--toolset", toolset]);
        let mut error = |sql: &str| client.call(tool, json!({ key: sql })).error();
        assert_contains(error("SELECT zzzzzzzz FROM t"), &format!("Call {for_columns} for"));
        assert_contains(error("TABLE zzzzzzzz"), &format!("Call {for_tables} for"));
    }
}

#[test]
fn an_error_keeps_what_postgresql_said() {
    let mut client = Database::shared_cases().mcp(&[]);
    let mut error = |sql: &str| {
        serde_json::from_str::<Value>(&client.query(sql).error()).unwrap()["error"].clone()
    };
    let missing = error("SELECT * FROM no_such_table LIMIT 5000");
    assert_eq!((&missing["sqlstate"], &missing["position"]), (&json!("42P01"), &json!(15)));
    assert_eq!(missing["message"], "relation \"no_such_table\" does not exist");
    assert_contains(error("SELECT '{'::json")["detail"].as_str().unwrap(), "ended unexpectedly");
    assert_contains(error("SELECT lower(1, 2)")["hint"].as_str().unwrap(), "explicit type casts");
}

#[test]
fn the_stateless_revision_needs_no_initialize() {
    let mut client = Client::new(Database::shared_cases().pgwright(&["serve"]).spawn());
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    let reply = client.request(
        "tools/call",
        json!({ "name": "run_query", "arguments": { "sql": "SELECT 41 + 1" }, "_meta": meta }),
    );
    assert_contains(reply.text(), "| 42 |");
    assert_eq!(reply.result()["resultType"], "complete");
}

#[test]
fn a_call_has_the_shape_of_its_revision() {
    let mut client = Client::new(Database::shared_cases().pgwright(&["serve"]).spawn());
    assert_contains(client.query("SELECT 1").rpc_error().to_string(), "_meta");
    client.initialize("2025-06-18");
    let reply = client.query("SELECT 1");
    assert_eq!((reply.rows(), reply.result().get("resultType")), (json!([[1]]), None));
}

#[test]
fn the_command_line_calls_and_lists() {
    let db = Database::shared_cases();
    assert_contains(
        db.pgwright(&["call", "run_query", r#"{"sql": "SELECT 41 + 1"}"#]).run().success(),
        "| 42 |",
    );
    assert_contains(
        db.pgwright(&["call", "run_query", "-"]).stdin(r#"{"sql": "DROP TABLE t"}"#).run().exits(1),
        "sql_rejected_by_policy",
    );
    assert_contains(db.pgwright(&["call", "run_query", "SELECT 1"]).run().exits(2), "JSON object");
    assert_contains(
        pgwright(&["tools"]).run().success(),
        "| `run_query` | sql, params?, limit?, offset? |",
    );
    assert_contains(pgwright(&["tools", "--toolset", "minimall"]).run().exits(2), "`minimal`");
    assert_eq!(
        pgwright(&["version"]).run().success(),
        format!("pgwright {}\n", env!("CARGO_PKG_VERSION"))
    );
    assert_eq!(pgwright(&[&db.url()]).mcp().query("SELECT 1").rows(), json!([[1]]));
}

#[test]
fn validate_sql_runs_nothing() {
    let db = Database::cases();
    let mut client = db.mcp(&["--toolset", "pgvector"]);
    let mut validate = |sql: &str| client.call("validate_sql", json!({ "sql": sql })).text();
    for sql in [
        "SELECT * FROM t WHERE id = $1",
        "DELETE FROM t WHERE id > ?",
        "INSERT INTO t (name) VALUES ('x')",
        "SHOW work_mem",
    ] {
        assert_eq!(validate(sql), "true", "{sql}");
    }
    assert_contains(validate("SELECT nope FROM t"), "column \"nope\" does not exist");
    assert_contains(validate("ANALYZE DELETE FROM t"), "syntax error");
    assert_eq!(validate("EXPLAIN ANALYZE DELETE FROM t"), "true");
    assert_eq!(
        db.value("SELECT count(*) || ' ' || (SELECT last_value FROM t_id_seq) FROM t"),
        "3 3"
    );
}

#[test]
fn explain_query_runs_only_when_asked() {
    let mut client = Database::shared_cases().mcp(&[]);
    let mut explain = |arguments: Value| client.call("explain_query", arguments).any_text();
    assert_lacks(
        explain(json!({ "sql": "EXPLAIN (ANALYZE, FORMAT JSON) SELECT * FROM t" })),
        "actual time",
    );
    assert_contains(explain(json!({ "sql": "SELECT * FROM t", "analyze": true })), "actual time");
    assert_contains(
        explain(json!({ "query": "SELECT * FROM t WHERE id = $1", "params": [1] })),
        "actual time",
    );
    assert_contains(
        explain(json!({ "sql": "DELETE FROM t", "analyze": true })),
        "dml_in_explain_analyze",
    );
    assert_contains(
        explain(json!({ "sql": "SELECT 1", "query": "SELECT 2" })),
        "invalid_parameter",
    );
}
