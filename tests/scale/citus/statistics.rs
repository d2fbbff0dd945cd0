//! Sizes, counts and advice come from the workers, since the coordinator's tables are empty shells.

use super::{DISTRIBUTED, NODES, on_citus, reader};
use crate::support::*;

#[test]
#[ignore = "needs Citus"]
fn rows_and_sizes_are_those_of_the_shards() {
    let db = on_citus(DISTRIBUTED);
    let mut client = reader(&db, &[]);
    let bytes = |table| -> u64 {
        db.value(&format!("SELECT citus_total_relation_size('{table}')")).parse().unwrap()
    };
    let tables = client.call_json("list_tables", json!({}));
    assert_eq!(tables.column("name"), json!(["customers", "items", "orders"]));
    assert_eq!(tables.column("approx_rows"), json!([100, 8000, 20000]));
    assert_eq!(tables.column("total_bytes"), json!(["customers", "items", "orders"].map(bytes)));
    let largest = client.call_json("list_large_tables", json!({ "limit": 1 }));
    assert_eq!(largest.column("size_bytes"), json!([bytes("orders")]));
    for (table, rows) in [("customers", 100), ("items", 8000), ("orders", 20000)] {
        for exact in [Value::Null, json!(true), json!(false)] {
            let stats = client.call("get_table_stats", json!({ "table": table, "exact": exact }));
            assert_eq!(stats.column("row_count"), json!([rows]));
            assert_eq!(stats.column("row_count_is_estimate"), json!([exact == json!(false)]));
        }
    }
    let map = client.call("schema_map", json!({})).text();
    assert_lacks(&map, "~0");
    assert_contains(&map, "~100");
    let own = client.query("SELECT citus_total_relation_size('orders')");
    assert_eq!(own.rows(), json!([[bytes("orders")]]));
}

#[test]
#[ignore = "needs Citus"]
fn advice_follows_what_the_workers_do() {
    let db = on_citus(DISTRIBUTED);
    let mut client = reader(&db, &[]);
    db.execute("SELECT count(*) FROM orders WHERE body = 'x'");
    db.execute("UPDATE orders SET status = status WHERE id <= 12000");
    // A worker's session reports its counts when it ends.
    wait_until("the workers' counts", || {
        let upkeep = client.call("get_vacuum_info", json!({ "table": "orders" }));
        let usage = client.call("get_index_usage", json!({ "table": "orders" })).rows();
        let is_used = |row: &Value| row[2] == "orders_body" && row[3].as_u64() >= Some(4);
        upkeep.column("dead_tuples") == json!([12000])
            && usage.as_array().unwrap().iter().any(is_used)
    });
    let report = client.call("health_report", json!({})).text();
    assert_lacks(&report, "orders_body");
    for part in ["orders_words", "About 12000 dead rows", "Stale statistics"] {
        assert_contains(&report, part);
    }
    assert_eq!(
        client.call("get_table_bloat_info", json!({ "limit": 1 })).column("table"),
        json!(["orders"])
    );

    let slow = "SELECT * FROM orders WHERE customer_id = 7";
    let advice = client.call("advise_indexes", json!({ "sql": slow })).text();
    assert_contains(advice, "ON public.orders (customer_id)");
}

#[test]
#[ignore = "needs Citus"]
fn what_a_node_does_not_report_is_null_with_a_notice() {
    let db = on_citus(DISTRIBUTED);
    let mut client = reader(&db, &[]);
    let closing = format!("ALTER DATABASE {} ALLOW_CONNECTIONS false", db.name);
    NODES[2].database("").execute(&closing);
    for (tool, column) in [("table_stats", "approx_rows"), ("get_vacuum_info", "dead_tuples")] {
        let reply = client.call_json(tool, json!({ "table": "orders" }));
        assert_eq!(reply.column(column), json!([null]));
        assert_contains(reply.text(), "1 of the cluster's nodes did not report");
    }
    let report = client.call("health_report", json!({})).text();
    assert_lacks(&report, "Unused");
    assert_contains(&report, "did not report");
}
