//! Masks and callers' roles hold on the workers, and nothing reaches a shard around them.

use super::{DISTRIBUTED, on_citus, reader};
use crate::support::*;

#[test]
#[ignore = "needs Citus"]
fn masks_hold_on_shards() {
    let db = on_citus(DISTRIBUTED);
    let flags = [
        "--mask",
        "orders.status=hash",
        "--mask",
        "customers.email=redact",
        "--deny-table",
        "items",
    ];
    let mut client = reader(&db, &flags);
    let grouped = client.query("SELECT status, count(*) FROM orders GROUP BY 1");
    assert_eq!(grouped.column("count"), json!([10000, 10000]));
    assert_lacks(grouped.text(), "paid");
    let joined = "SELECT c.* FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id = 6";
    let joined = client.query(joined).text();
    assert_contains(&joined, "Québec");
    assert_lacks(&joined, "@example.com");

    let shard = db.value("SELECT shard_name(logicalrelid, shardid) FROM pg_dist_shard WHERE logicalrelid = 'customers'::regclass");
    for sql in [
        &format!("SELECT email FROM {shard}"),
        "SELECT most_common_vals FROM citus_stats",
        "SELECT * FROM run_command_on_workers('SELECT min(status) FROM orders')",
        "SELECT * FROM run_command_on_shards('orders', 'SELECT max(status) FROM %s')",
        "TABLE pg_dist_authinfo",
        "TABLE items",
    ] {
        let reply = client.query(sql);
        assert!(reply.is_error(), "{sql}: {}", reply.text());
    }
}

#[test]
#[ignore = "needs Citus"]
fn a_callers_role_and_settings_reach_the_workers() {
    let db = on_citus(DISTRIBUTED);
    db.execute("CREATE POLICY own ON orders USING (tenant = nullif(current_setting('app.tenant', true), '')::int)");
    db.execute("ALTER TABLE orders ENABLE ROW LEVEL SECURITY");
    let support = db.role("GRANT SELECT ON orders TO {role}").name;
    let login = db.role(&format!("GRANT {support} TO {{role}}"));
    let session = format!("{{ role: {support}, settings: {{ app.tenant: {{ claim: tenant }} }} }}");
    let config =
        format!("connections: [{{ name: db, dsn: '{}', session: {session} }}]", db.url_as(&login));
    for tenant in [3, 4] {
        let run =
            pgwright(&["serve", "--config", "c.yaml", "--claim", &format!("tenant={tenant}")]);
        let mut client = run.file("c.yaml", &config).mcp();
        let all = client.query("SELECT tenant, count(*) FROM orders GROUP BY 1");
        assert_eq!(all.rows(), json!([[tenant, 1000]]));
        let one = client.query("SELECT count(*) FROM orders WHERE id = 3");
        assert_eq!(one.rows(), json!([[u8::from(tenant == 3)]]));
        let stats = client.call_json("table_stats", json!({ "table": "orders" }));
        assert_eq!(stats.column("approx_rows"), json!([null]));
    }
}
