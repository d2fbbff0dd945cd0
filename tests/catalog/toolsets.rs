//! Which tools each toolset lists, and how much of an agent's context that takes.

use std::collections::BTreeSet;

use super::*;

const DEFAULT: &str =
    "list_schemas list_tables list_views describe_table describe_view
    sample_rows run_query explain_query search_schema table_stats schema_map join_path health_report plan_change
    profile_table find_value
    fulltext_search resolve_mentions";
const WITH_MODEL: &str = "list_searchable_columns vector_search hybrid_search";
const WITH_CHOICE: &str = "list_connections reconnect";
const MINIMAL: &str = "run_query schema_map describe_table";
const ADMINISTRATION: &str = "list_users list_user_permissions list_table_privileges get_table_stats list_large_tables
    get_slow_queries get_index_usage get_table_bloat_info get_database_activity get_vacuum_info list_active_connections
    explain_query";
const DIAGNOSIS: &str = "health_report advise_indexes";
const PGVECTOR: &str =
    "connect_db disconnect query validate_sql list_schemas list_tables describe_tables
    list_vector_tables resolve_mentions vector_search";
const CLOUDBERRY: &str = "list_searchable_columns vector_search fulltext_search hybrid_search execute_query
    list_constraints list_foreign_keys list_referenced_tables get_table_ddl list_functions get_function_definition
    list_triggers list_materialized_views list_tables list_views list_columns list_indexes";
const WRITES: &str = "execute execute_transaction vector_execute";

#[test]
fn each_toolset_lists_its_tools_within_its_size() {
    let all = [
        DEFAULT,
        WITH_CHOICE,
        ADMINISTRATION,
        DIAGNOSIS,
        PGVECTOR,
        CLOUDBERRY,
        WRITES,
        "chart_query export_query",
    ];
    let cases: [(&[&str], &[&str], usize); 10] = [
        (&[], &[DEFAULT], 11_000),
        (&["--allow-writes"], &[DEFAULT, WRITES], 20_000),
        (&["--toolset", "minimal", "--allow-writes"], &[MINIMAL], 2_500),
        (&["--toolset", "admin"], &[ADMINISTRATION, DIAGNOSIS], 20_000),
        (&["--toolset", "minimal,admin"], &[MINIMAL, ADMINISTRATION, DIAGNOSIS], 20_000),
        (&["--toolset", "pgvector"], &[PGVECTOR], 20_000),
        (&["--toolset", "pgvector", "--allow-writes"], &[PGVECTOR, WRITES], 20_000),
        (&["--toolset", "cloudberry"], &[CLOUDBERRY, ADMINISTRATION], 64_000),
        (&["--toolset", "all", "--allow-writes"], &all, 64_000),
        (&["--toolset", "none"], &[], 200),
    ];
    for (flags, expected, max_bytes) in cases {
        let mut client = Database::shared_demo().mcp(flags);
        let expected = expected.iter().flat_map(|names| names.split_whitespace()).map(String::from);
        assert_eq!(BTreeSet::from_iter(client.tool_names()), expected.collect(), "{flags:?}");
        let bytes = client.request("tools/list", json!({})).result().to_string().len();
        assert!(bytes <= max_bytes, "{flags:?} take {bytes} bytes");
    }
}

#[test]
fn a_tool_of_no_use_as_the_server_is_set_up_is_not_listed_and_can_be_called() {
    let db = Database::shared_demo();
    let keys = format!("dsn: '{}', allow_privileged_role: true", db.url());
    let two = format!("connections: [{{name: a, {keys}}}, {{name: b, {keys}}}]");
    for (server, more) in [
        (pgwright(&[&db.url(), "--toolset", "default,minimal"]), ""),
        (pgwright(&[&db.url()]).env("EMBEDDING_MODEL", "local:absent"), WITH_MODEL),
        (pgwright(&["--config", "c.yaml"]).file("c.yaml", two), WITH_CHOICE),
    ] {
        let mut client = server.mcp();
        let expected =
            [DEFAULT, more].into_iter().flat_map(str::split_whitespace).map(String::from);
        assert_eq!(BTreeSet::from_iter(client.tool_names()), expected.collect());
        let tools = client.tools();
        let takes_one = |tool: &Value| tool["inputSchema"]["properties"]["connection"].is_object();
        assert_eq!(tools.iter().any(takes_one), more == WITH_CHOICE);
        let connection = client.call_json("list_connections", json!({})).column("name")[0].take();
        client.call("list_searchable_columns", json!({ "connection": connection })).text();
    }
}

#[test]
fn what_is_not_listed_cannot_be_used() {
    let mut client = Database::shared_demo().mcp(&["--toolset", "none"]);
    assert!(client.call("list_tables", json!({})).is_error());
    assert_eq!(client.request("resources/list", json!({})).result()["resources"], json!([]));
    assert_eq!(client.request("prompts/list", json!({})).result()["prompts"], json!([]));
    assert!(client.request("resources/read", json!({"uri": "postgres://schemas"})).is_error());
}
