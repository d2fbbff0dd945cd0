//! `spec import toolbox`.

use expect_test::expect_file;

use crate::support::*;

/// The converted specs, pinned beside their source, and checked against the database.
fn import(name: &str) -> (String, Output) {
    let source = repository("tests/fixtures/toolbox").join(name);
    let output = pgwright(&["spec", "import", "toolbox", source.to_str().unwrap()]).run();
    let specs = output.success();
    expect_file![source.with_extension("imported.yaml")].assert_eq(&specs);
    assert_lacks(format!("{specs}{}", output.stderr), "made-up-password");
    Database::shared_demo()
        .pgwright(&["spec", "check", "--live", "t.yaml"])
        .file("t.yaml", &specs)
        .run()
        .success();
    (specs, output)
}

#[test]
fn the_old_layout_converts_and_names_what_it_leaves() {
    let (specs, output) = import("old.yaml");
    for left in ["run-any-sql", "mysql-report", "raw-filter", "authRequired", "excludedValues"] {
        assert_contains(&output.stderr, left);
    }
    let mut client =
        Database::shared_demo().pgwright(&["--tools", "t.yaml"]).file("t.yaml", specs).mcp();
    let mut rows = |tool, arguments| client.call_json(tool, arguments).rows();
    assert_eq!(
        rows("search-products", json!({"ids": [2, 1]})),
        json!([[1, "$1 {{x}}"], [2, "$1 {{x}}"]])
    );
    assert_eq!(rows("search-products", json!({"ids": [2, 1], "max-price": 0.5})), json!([]));
    let arguments =
        json!({"tableName": "orders", "columnNames": ["id"], "direction": "DESC", "rows": 1});
    assert_eq!(rows("select-columns", arguments), json!([[240]]));
    let spliced = json!({"tableName": "orders; SELECT 1", "columnNames": ["id"], "direction": "ASC", "rows": 1});
    assert_eq!(client.call("select-columns", spliced).error_code(), "object_not_found");
}

#[test]
fn the_layout_of_several_documents_converts() {
    let (specs, _) = import("new.yaml");
    let mut client = Database::shared_demo()
        .pgwright(&["--tools", "t.yaml", "--toolset", "shop"])
        .file("t.yaml", specs)
        .mcp();
    assert_eq!(client.call_json("order_status", json!({"id": 1})).rows(), json!([["delivered"]]));
    let prompt =
        client.request("prompts/get", json!({"name": "review", "arguments": {"order": "7"}}));
    assert_eq!(prompt.result()["messages"][0]["content"]["text"], "Review order 7.");
}

#[test]
fn a_tool_with_no_statement_to_speak_of_is_named() {
    let tools = "tools: {a: {kind: postgres-sql, statement: ''}, b: {kind: postgres-sql, statement: SELECT $2}}";
    let output = pgwright(&["spec", "import", "toolbox"]).file("tools.yaml", tools).run();
    assert_contains(&output.stderr, "tool `a`: not carried over: the SQL is empty");
    assert_contains(&output.stderr, "tool `b`: not carried over: `$2` has no parameter");
}

#[test]
fn a_file_that_is_not_yaml_is_refused_without_its_password() {
    let run = pgwright(&["spec", "import", "toolbox"])
        .file("tools.yaml", "sources:\n  a:\n    password: made-up: x\n");
    let report = run.run().exits(1);
    assert_contains(&report, "tools.yaml:3:22");
    assert_lacks(&report, "made-up");
}

#[test]
fn a_string_may_stand_for_a_number_and_a_name_is_made_to_fit() {
    let (specs, output) = import("loose.yaml");
    assert_contains(&output.stderr, "tool `orders.get`: is now called `orders_get`");
    assert_contains(&output.stderr, "tool `a.b`: not carried over: the name `a_b` is taken");
    let mut client = Database::shared_demo()
        .pgwright(&["--tools", "t.yaml", "--toolset", "shop_v2"])
        .file("t.yaml", specs)
        .mcp();
    let arguments = json!({"id": "1", "ids": ["1", "2"], "note": "", "most": "5"});
    assert_eq!(client.call_json("orders_get", arguments).rows(), json!([[1, ""]]));
}

#[test]
fn a_built_ins_name_a_variable_and_a_null_default_are_each_dealt_with() {
    let tools = r#"tools:
  list_tables: {kind: postgres-sql, statement: SELECT 1}
  count:
    kind: postgres-sql
    statement: SELECT count(*) FROM ${APP_SCHEMA:public}.orders WHERE id = coalesce($1, id)
    parameters: [{name: id, type: integer, default: null}]
  unset: {kind: postgres-sql, statement: "SELECT '${REGION}'"}"#;
    let output = pgwright(&["spec", "import", "toolbox"]).file("tools.yaml", tools).run();
    for note in [
        "tool `list_tables`: has the name of a built-in; rename it, or pass `--toolset none`",
        "tool `count`: a spec does not read the environment variable `APP_SCHEMA`",
        "tool `unset`: not carried over: a spec does not read the environment variable `REGION`",
    ] {
        assert_contains(&output.stderr, note);
    }
    let specs = output.success();
    let check = pgwright(&["spec", "check", "t.yaml", "--toolset", "none"]);
    check.file("t.yaml", &specs).run().success();
    let mut client = super::serve(Database::shared_demo(), &specs, &[]);
    assert_eq!(client.call_json("count", json!({})).rows(), json!([[240]]));
    assert_eq!(client.call_json("count", json!({"id": 7})).rows(), json!([[1]]));
}
