//! How often each tool waits for the database.

use super::*;

#[test]
fn no_tool_takes_more_than_three_round_trips() {
    let calls = [
        ("join_path", json!({ "tables": ["plans", "invoices"] }), 2),
        ("schema_map", json!({ "question": "Invoices by customer" }), 3),
        ("find_value", json!({ "text": "Quebec" }), 3),
        ("profile_table", json!({ "table": "customers" }), 3),
        (
            "sample_rows",
            json!({ "table": "customers", "schema": "public", "columns": ["name"] }),
            3,
        ),
        ("health_report", json!({}), 3),
        ("advise_indexes", json!({}), 3),
        ("explain_query", json!({ "sql": "SELECT * FROM invoices" }), 3),
    ];
    let db = Database::new(BILLING);
    db.execute(
        "CREATE EXTENSION pg_stat_statements;
         SELECT pg_stat_statements_reset(0, oid, 0) FROM pg_database WHERE datname = current_database();
         SELECT pg_sleep(0.03) FROM ledger",
    );
    let mut excess = Vec::new();
    for (tool, args, most) in calls {
        let relay = Relay::to(&db);
        let mut client = client_of(&relay.url);
        client.query("SELECT 1").text();
        let mut count = || relay.count(|| _ = client.call(tool, args.clone()).text());
        // Statistics that arrive between two calls rightly cost a new reading of the catalog.
        for (call, trips) in [("first", count()), ("later", count().min(count()))] {
            excess.extend((trips > most).then(|| format!("{trips} for the {call} {tool}")));
        }
    }
    assert_eq!(excess, [""; 0]);
}
