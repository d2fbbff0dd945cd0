//! A database that is far away: what each call costs in round trips.

use pgwright_language::model::{Access, Kind};

use crate::specs::built_in_specs;
use crate::support::*;

#[test]
fn a_read_is_one_round_trip_and_opening_a_session_adds_two() {
    let db = Database::demo();
    let relay = Relay::to(&db);
    let spec = "{ name: one, description: d, params: { id: string }, sql: 'SELECT id FROM orders WHERE id = {{ id }}' }";
    let mut client =
        pgwright(&["serve", &relay.url, "--tools", "t.yaml"]).file("t.yaml", spec).mcp();
    let mut query = |sql| relay.count(|| drop(client.query(sql).rows()));
    // One of these is the password's.
    assert_eq!(query("SELECT 1"), 4);
    for sql in ["SELECT id FROM orders WHERE id = 1", "SELECT count(*), max(name) FROM products"] {
        assert_eq!([query(sql), query(sql)], [1, 1], "{sql}");
    }
    for _ in 0..3 {
        assert_eq!(relay.count(|| drop(client.call("one", json!({ "id": "1" })).text())), 1);
    }
}

#[test]
fn no_read_tool_takes_more_than_three() {
    let db = Database::demo();
    let relay = Relay::to(&db);
    let mut client = pgwright(&["serve", &relay.url, "--toolset", "all"]).mcp();
    client.query("SELECT 1").rows();
    let (mut counted, mut over) = (0, Vec::new());
    let reads = built_in_specs()
        .iter()
        .filter(|spec| spec.kind == Kind::Tool && spec.access == Access::Read);
    for spec in reads.filter(|spec| !spec.offline && !spec.internal && spec.name != "reconnect") {
        for example in spec.examples.iter().filter(|example| example.error.is_none()) {
            let most = match spec.name.as_str() {
                "join_path" => 2,
                // Of a wrong statement: the plan, the names that are near, and the verdict.
                "validate_sql" => 4,
                _ => 3,
            };
            let mut failed = false;
            let mut call =
                || failed = client.call(&spec.name, example.args.clone().into()).is_error();
            // The first call may also learn the name of a type, or the shape of a view.
            let trips = [relay.count(&mut call), relay.count(&mut call)];
            counted += usize::from(!failed);
            if trips[0] > most + 1 || trips[1] > most {
                over.push(format!("{} {:?} took {trips:?}", spec.name, example.args));
            }
        }
    }
    let tables = json!({ "tables": "orders, products, customers, categories, articles" });
    assert_eq!(relay.count(|| drop(client.call("describe_tables", tables.clone()).text())), 2);
    assert!(over.is_empty(), "{}", over.join("\n"));
    assert!(counted > 50, "only {counted} calls were answered");
}
