//! The Cloudberry MCP server.

use super::{assert_has_columns, with_variables};
use crate::support::*;

const VARIABLES: [&str; 5] = ["DB_HOST", "DB_PORT", "DB_USER", "DB_PASSWORD", "DB_NAME"];

fn client(db: &Database) -> Client {
    with_variables(pgwright(&["--toolset", "cloudberry", "--mode", "stdio"]), db, VARIABLES).mcp()
}

#[test]
fn each_tool_takes_its_old_arguments_and_keeps_its_old_fields() {
    let db = Database::demo();
    db.execute("CREATE EXTENSION pg_stat_statements");
    let mut client = client(&db);
    let (none, limit) = (json!({}), json!({"limit": 3}));
    let (public, reporting) = (json!({"schema": "public"}), json!({"schema": "reporting"}));
    let table = json!({"schema": "public", "table": "products"});
    let session = "pid username application client_addr state";
    for (tool, arguments, fields) in [
        ("get_table_stats", &table, "total_size table_size indexes_size row_count"),
        ("list_large_tables", &limit, "schema table size size_bytes"),
        ("list_users", &none, "name"),
        (
            "list_user_permissions",
            &json!({"username": "postgres"}),
            "schema object type permission",
        ),
        ("list_table_privileges", &table, "user privilege"),
        ("list_constraints", &table, "name type definition foreign_table foreign_schema"),
        (
            "list_foreign_keys",
            &table,
            "constraint_name column foreign_schema foreign_table foreign_column",
        ),
        ("list_referenced_tables", &table, "schema table constraint"),
        ("get_table_ddl", &table, "ddl"),
        ("get_slow_queries", &limit, "query calls total_time mean_time rows"),
        ("get_index_usage", &none, "schema table index scans tup_read tup_fetch"),
        ("get_table_bloat_info", &none, "schema table total_size bloat_ratio"),
        ("get_database_activity", &none, &format!("{session} query_start query")),
        ("list_active_connections", &none, &format!("{session} backend_start")),
        ("get_vacuum_info", &none, "last_vacuum last_autovacuum dead_tuples live_tuples"),
        ("get_vacuum_info", &table, "vacuum_count autovacuum_count"),
        ("list_functions", &public, "name arguments return_type type"),
        (
            "get_function_definition",
            &json!({"schema": "public", "function": "order_total"}),
            "definition",
        ),
        ("list_triggers", &table, "name event timing action"),
        ("list_materialized_views", &reporting, "name"),
        ("list_columns", &table, "column_name data_type is_nullable column_default"),
        ("list_indexes", &table, "name definition"),
        (
            "list_searchable_columns",
            &public,
            "schema table column kind type dimension full_text_indexed indexes",
        ),
    ] {
        let reply = client.call(tool, arguments.clone());
        assert_has_columns(&reply, fields);
        assert_ne!(reply.json()["row_count"], 0, "{tool}");
    }
}

#[test]
fn execute_query_binds_its_params_and_is_judged_by_the_parser() {
    let mut client = client(Database::shared_demo());
    let query = "SELECT replace(name, $1, 'drop table') FROM categories WHERE id = $2";
    let arguments = json!({"query": query, "params": ["Wheel", 2], "readonly": true});
    assert_eq!(client.call("execute_query", arguments).rows(), json!([["drop tables"]]));
    let any = json!({"query": "SELECT id FROM orders WHERE id = ANY($1) ORDER BY 1", "params": ["{1,2}"]});
    assert_eq!(client.call("execute_query", any).rows(), json!([[1], [2]]));
    for query in ["SELECT 1 INTO made", "SELECT setval('orders_id_seq', 1)"] {
        let refused = client.call("execute_query", json!({"query": query}));
        assert_eq!(refused.error_code(), "sql_rejected_by_policy", "{query}");
    }
}

#[test]
fn a_search_argument_out_of_its_bounds_is_refused() {
    let db = Database::new(
        "CREATE EXTENSION vector;
         CREATE TABLE articles AS SELECT 'Brakes squeal' AS body, '[1,2,3]'::vector(3) AS embedding",
    );
    let mut client = client(&db);
    let search = json!({
        "schema": "public", "table": "articles", "vector_column": "embedding", "text_column": "body",
        "query": "brakes", "query_vector": [1, 1, 1], "limit": 10
    });
    assert_ne!(client.call("hybrid_search", search.clone()).json()["row_count"], 0);
    for (name, value) in [
        ("limit", 0),
        ("limit", 1001),
        ("rrf_k", 0),
        ("rrf_k", 10_001),
        ("candidates", 9),
        ("candidates", 10_001),
        ("probes", 32_769),
    ] {
        let mut search = search.clone();
        search[name] = value.into();
        let reply = client.call("hybrid_search", search);
        assert_eq!(reply.error_code(), "invalid_parameter", "{name} = {value}");
        assert_contains(reply.error(), name);
    }
}

#[test]
fn its_dotenv_starts_an_http_server_that_lists_its_resources_and_prompts() {
    let db = Database::shared_demo();
    // The user is `postgres` unless DB_USER says otherwise.
    let dotenv = format!(
        "# Database\nDB_HOST=127.0.0.1\nDB_PORT={}\nDB_NAME={}\nDB_PASSWORD={}\n\n\
         MCP_HOST=localhost\nMCP_PORT=0\nMCP_PATH=/berry/\nMCP_DEBUG=true\n",
        db.server.port(),
        db.name,
        db.server.password()
    );
    let run = pgwright(&["--toolset", "cloudberry", "--mode", "http"]);
    let server = run.file(".env", dotenv).listening();
    let client = server.client().at("/berry/").session();
    let who = client.call("execute_query", json!({"query": "SELECT current_user"}));
    assert_eq!(who.rows(), json!([["postgres"]]));
    server.wait_for_stderr(r#"tool="execute_query""#);

    let listed = |kind: &str, key: &str| -> Value {
        let list = client.request(&format!("{kind}/list"), json!({})).reply().result();
        list[kind].as_array().unwrap().iter().map(|entry| entry[key].clone()).collect()
    };
    assert_eq!(
        listed("resources", "uri"),
        json!(["postgres://database/info", "postgres://schemas", "postgres://database/summary"])
    );
    assert_eq!(
        listed("prompts", "name"),
        json!(["analyze_query_performance", "database_health_check", "suggest_indexes"])
    );
}

#[test]
fn its_host_and_version_flags_work() {
    let server =
        pgwright(&["--host", "localhost", "--port", "0"]).env("MCP_HOST", "0.0.0.0").listening();
    assert_contains(server.stderr(), "http://127.0.0.1:");
    assert_contains(pgwright(&["--version"]).run().success(), env!("CARGO_PKG_VERSION"));
}
