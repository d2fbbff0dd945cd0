//! Which tools each toolset lists, and how much of an agent's context that takes.

use std::collections::BTreeSet;

use super::*;

const DEFAULT: &str =
    "list_connections reconnect list_schemas list_tables list_views describe_table describe_view
    sample_rows run_query explain_query search_schema table_stats schema_map join_path health_report plan_change
    profile_table find_value
    list_searchable_columns vector_search fulltext_search hybrid_search resolve_mentions";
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
    let all = [DEFAULT, ADMINISTRATION, DIAGNOSIS, PGVECTOR, CLOUDBERRY, WRITES, "chart_query"];
    let cases: [(&[&str], &[&str], usize); 10] = [
        (&[], &[DEFAULT], 20_000),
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
fn what_is_not_listed_cannot_be_used() {
    let mut client = Database::shared_demo().mcp(&["--toolset", "none"]);
    assert!(client.call("list_tables", json!({})).is_error());
    assert_eq!(client.request("resources/list", json!({})).result()["resources"], json!([]));
    assert_eq!(client.request("prompts/list", json!({})).result()["prompts"], json!([]));
    assert!(client.request("resources/read", json!({"uri": "postgres://schemas"})).is_error());
}
