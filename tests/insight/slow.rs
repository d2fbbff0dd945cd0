//! What `health_report` says of slow statements and waiting ones, and the plans of writes.

use super::health::seen;
use super::*;

const EVENTS: &str = "CREATE TABLE events AS SELECT id, id % 5000 AS device FROM generate_series(1, 60000) id; ANALYZE";

fn look_up_often(db: &Database) {
    db.execute(&"SELECT * FROM events WHERE device = 7;".repeat(40));
}

#[test]
fn finds_a_missing_index_by_the_statement_that_needs_it() {
    let db = Database::new(EVENTS);
    db.execute("CREATE EXTENSION pg_stat_statements");
    look_up_often(&db);
    let found = seen(&mut db.mcp(&[]), "slow_statement");
    assert_eq!(found[0].object, "SELECT * FROM events WHERE device = $1");
    assert_contains(&found[0].fix, "ON public.events (device)");
    db.execute(&found[0].fix);
    assert!(super::health::findings(&mut db.mcp(&[]), "slow_statement").is_empty());
}

#[test]
fn without_recorded_statements_finds_the_table_that_is_always_read_whole() {
    let db = Database::new(EVENTS);
    look_up_often(&db);
    let found = seen(&mut db.mcp(&[]), "sequential_scans");
    assert_eq!(found[0].object, "public.events");
    assert_contains(&found[0].evidence, "An index may be missing");
}

#[test]
fn a_role_that_could_examine_nothing_is_not_told_that_all_is_well() {
    let db = Database::new(EVENTS);
    db.execute("CREATE EXTENSION pg_stat_statements");
    look_up_often(&db);
    let text = client_of(&db.url_as(&db.role(""))).call("advise_indexes", json!({})).text();
    assert_contains(&text, "Nothing was examined");
    assert_lacks(&text, "No new index");
}

#[test]
fn the_holder_of_a_lock_is_listed_once_with_what_ending_it_would_lose() {
    let db = Database::new("CREATE TABLE stock AS SELECT 1 AS id");
    let (holder, mut client) = (db.session(), db.mcp(&[]));
    holder.execute("BEGIN; UPDATE stock SET id = 2");
    assert_contains(&seen(&mut client, "long_transaction")[0].evidence, "that work is lost");
    std::thread::scope(|scope| {
        scope.spawn(|| db.execute("UPDATE stock SET id = 3"));
        let blocking = seen(&mut client, "blocking_lock");
        let long = super::health::findings(&mut client, "long_transaction");
        holder.execute("ROLLBACK");
        assert_contains(&blocking[0].evidence, "that work is lost");
        assert!(long.is_empty(), "{long:?}");
    });
}

#[test]
fn a_write_is_planned_and_never_run() {
    let db = Database::new("CREATE TABLE stock AS SELECT 1 AS id; CREATE SEQUENCE numbers");
    for flags in [&[][..], &["--allow-writes"]] {
        let mut client = db.mcp(flags);
        for (sql, node) in [
            ("DELETE FROM stock", "Delete on"),
            ("UPDATE stock SET id = 2", "Update on"),
            ("INSERT INTO stock VALUES (3)", "Insert on"),
            ("WITH gone AS (DELETE FROM stock RETURNING id) TABLE gone", "Delete on"),
        ] {
            assert_contains(client.call("explain_query", json!({ "sql": sql })).text(), node);
            for args in [
                json!({ "sql": sql, "analyze": true }),
                json!({ "query": sql }),
                json!({ "sql": format!("EXPLAIN ANALYZE {sql}"), "analyze": true }),
            ] {
                assert_eq!(
                    client.call("explain_query", args).error_code(),
                    "sql_rejected_by_policy"
                );
            }
        }
        assert!(client.call("explain_query", json!({ "sql": "DROP TABLE stock" })).is_error());
    }
    assert_eq!(db.value("SELECT array_agg(id) FROM stock"), "{1}");
}
