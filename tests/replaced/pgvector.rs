//! mcp-postgres-pgvector.

use super::{assert_has_columns, with_variables};
use crate::support::*;

const VARIABLES: [&str; 5] = ["PG_HOST", "PG_PORT", "PG_USER", "PG_PASSWORD", "PG_DATABASE"];
const PLACES: &str = "CREATE TABLE places (id int PRIMARY KEY, name varchar(9), tags jsonb);
    INSERT INTO places VALUES (1, 'Harbour', '{\"sea\": 1}'), (2, 'Old Town', '{}')";

fn client(db: &Database) -> Client {
    with_variables(pgwright(&["--toolset", "pgvector", "--allow-writes"]), db, VARIABLES).mcp()
}

#[test]
fn query_reads_and_execute_writes_with_either_placeholder() {
    let db = Database::new(PLACES);
    let mut client = client(&db);
    let mut call = |tool, sql, params| client.call(tool, json!({"sql": sql, "params": params}));
    for sql in [
        "SELECT name FROM places WHERE id = $1",
        "SELECT name FROM places WHERE id = ? AND tags ? 'sea' AND name <> '?'",
        "WITH found AS (SELECT name FROM places WHERE id = ?) SELECT * FROM found",
    ] {
        assert_eq!(call("query", sql, json!([1])).rows(), json!([["Harbour"]]), "{sql}");
    }
    assert_contains(call("query", "EXPLAIN TABLE places", json!([])).text(), "Seq Scan on places");
    for sql in ["DELETE FROM places", "WITH gone AS (DELETE FROM places RETURNING 1) TABLE gone"] {
        assert_eq!(call("query", sql, json!([])).error_code(), "sql_rejected_by_policy");
    }

    for (sql, params, command, rows) in [
        ("INSERT INTO places VALUES ($1, $2)", json!([3, null]), "INSERT", 1),
        ("UPDATE places SET name = ? WHERE id > ?", json!(["Pier", 1]), "UPDATE", 2),
        ("DELETE FROM places WHERE id = ?", json!([1]), "DELETE", 1),
    ] {
        let result = call("execute", sql, params).json();
        assert_eq!(json!([result["command"], result["rowCount"]]), json!([command, rows]));
    }
    assert_eq!(call("execute", "DROP TABLE places", json!([])).error_code(), "writes_disabled");
    assert_eq!(
        db.value("SELECT string_agg(id || name, ' ' ORDER BY id) FROM places"),
        "2Pier 3Pier"
    );
}

#[test]
fn the_schema_is_inspected_with_no_extension_and_few_arguments() {
    let db = Database::new(PLACES);
    let mut client = client(&db);
    assert_contains(client.call("list_schemas", json!({})).text(), "\n| public |");
    for arguments in [json!({}), json!({"schema": "public"})] {
        assert_contains(client.call("list_tables", arguments).text(), "\n| places |");
    }
    // An empty `response_format` is how that server's callers ask for JSON.
    let described =
        client.call("describe_tables", json!({"tables": "places", "response_format": ""}));
    assert_has_columns(
        &described,
        "column_name data_type is_nullable column_default is_primary_key max_len",
    );
    assert_eq!(described.column("is_primary_key"), json!([true, false, false]));
}

#[test]
fn the_client_names_the_database_and_dotenv_the_model() {
    let db = Database::new("CREATE EXTENSION vector; CREATE TABLE docs (v vector(3))");
    let nowhere = format!("http://127.0.0.1:{}/v1/embeddings", free_port().unwrap());
    let dotenv = format!("PG_DATABASE=other\nEMBEDDING_URL={nowhere}\nEMBEDDING_MODEL=m\n");
    let run = pgwright(&["--toolset", "pgvector"]).file(".env", dotenv);
    let search = json!({"table": "docs", "embedding_column": "v", "query": ["river"]});
    let reply = with_variables(run, &db, VARIABLES).mcp().call("vector_search", search);
    // It found the table, and then went to the endpoint of the file.
    assert_eq!(reply.error_code(), "embedding_failed");
    assert_contains(reply.error(), &nowhere);
}
