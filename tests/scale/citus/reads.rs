//! The tools that read rows or definitions give the very rows that they give on plain tables.

use super::{DISTRIBUTED, on_citus, plain, reader};
use crate::support::*;

fn calls() -> Vec<(&'static str, Value)> {
    let joined = "SELECT c.name, sum(qty) FROM customers c JOIN orders o ON o.customer_id = c.id
        JOIN items ON order_id = o.id GROUP BY 1 ORDER BY 1";
    let words =
        json!({ "table": "orders", "text_column": "body", "query": "w17", "columns": ["id"] });
    let near = json!({ "table": "orders", "vector_column": "v", "query_vector": [50.2, 1, 1], "metric": "l2", "columns": ["id"] });
    let mut both = words.clone();
    both.as_object_mut().unwrap().extend(near.as_object().unwrap().clone());
    let mut calls = vec![
        ("run_query", json!({ "sql": joined })),
        ("run_query", json!({ "sql": "SELECT * FROM customers WHERE id = $1", "params": [7] })),
        (
            "run_query",
            json!({ "sql": "SELECT id FROM orders ORDER BY status", "offset": 1000, "limit": 50 }),
        ),
        ("run_query", json!({ "sql": "SELECT qty FROM items", "offset": 1000, "limit": 50 })),
        ("execute_query", json!({ "query": joined })),
        ("validate_sql", json!({ "sql": joined })),
        ("sample_rows", json!({ "table": "orders", "where": "id = 5" })),
        ("sample_rows", json!({ "table": "items", "where": "qty = 5" })),
        ("find_value", json!({ "text": "quebec" })),
        ("find_value", json!({ "text": "paid", "tables": ["orders"] })),
        ("profile_table", json!({ "table": "customers", "columns": ["password_hash"] })),
        ("join_path", json!({ "tables": ["items", "customers"] })),
        ("search_schema", json!({ "pattern": "customer" })),
        ("list_foreign_keys", json!({ "table": "orders" })),
        ("list_vector_tables", json!({})),
        (
            "resolve_mentions",
            json!({ "table": "customers", "text_column": "name", "mentions": ["Québec"] }),
        ),
        ("fulltext_search", words),
        ("vector_search", near),
        ("hybrid_search", both),
    ];
    for table in ["customers", "orders", "items"] {
        let tools = ["list_columns", "list_constraints", "list_indexes", "list_triggers"];
        calls.extend(tools.map(|tool| (tool, json!({ "table": table }))));
    }
    calls
}

#[test]
#[ignore = "needs Citus"]
fn rows_are_the_same_on_distributed_reference_and_columnar_tables() {
    let columnar =
        "ALTER TABLE items SET ACCESS METHOD columnar; SELECT create_reference_table('orders')";
    let (plain, mut differences) = (plain(), Vec::new());
    let mut expected = reader(&plain, &[]);
    let rows = |reply: Reply| match reply.is_error() {
        true => json!(reply.error()),
        false => {
            let whole = reply.json();
            let groups = whole["groups"].as_array().cloned().unwrap_or(vec![whole]);
            groups.iter().map(|group| group["rows"].clone()).collect()
        }
    };
    for layout in [DISTRIBUTED, columnar] {
        let db = on_citus(layout);
        let mut client = reader(&db, &[]);
        for (tool, arguments) in calls() {
            let wanted = expected.call_json(tool, arguments.clone());
            assert!(!wanted.is_error(), "{tool}: {}", wanted.error());
            let found = client.call_json(tool, arguments.clone());
            let (wanted, found) = match tool {
                // A score rests on a sample of the rows, and differs in its fifth digit.
                "fulltext_search" => (wanted.column("id"), found.column("id")),
                _ => (rows(wanted), rows(found)),
            };
            if wanted != found {
                differences
                    .push(format!("{tool} {arguments}\n  plain: {wanted}\n  Citus: {found}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
#[ignore = "needs Citus"]
fn results_can_be_profiled_drawn_and_exported() {
    let (db, folder) = (on_citus(DISTRIBUTED), Home::new());
    let mut client = reader(&db, &["--export-dir", &folder.path("")]);
    let profile = client.call("profile_table", json!({ "table": "orders" })).text();
    for part in ["approx_rows: 20000", "a sample of", "paid", "new"] {
        assert_contains(&profile, part);
    }
    assert_contains(
        client.call("profile_table", json!({ "table": "items" })).text(),
        "approx_rows: 8000",
    );

    let by_tenant = "SELECT tenant, count(*) AS n FROM orders GROUP BY 1 ORDER BY 1";
    let chart = json!({ "sql": by_tenant, "kind": "bar", "x": "tenant", "y": "n" });
    assert_contains(client.call("chart_query", chart).result().to_string(), "image/png");
    let export =
        client.call_json("export_query", json!({ "sql": "TABLE orders", "format": "csv" }));
    assert_eq!(export.column("rows"), json!([20000]));
    assert_contains(
        client.call("describe_table", json!({ "table": "orders" })).text(),
        "Citus, by id",
    );
    assert_contains(
        client.call("get_table_ddl", json!({ "table": "customers" })).text(),
        "create_reference_table",
    );
}
