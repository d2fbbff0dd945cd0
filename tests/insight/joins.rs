//! `join_path`.

use super::*;

const TRAVEL: &str = "
    CREATE TABLE airport (code text PRIMARY KEY);
    CREATE TABLE flight (id int PRIMARY KEY, origin text NOT NULL REFERENCES airport, destination text NOT NULL REFERENCES airport);
    CREATE TABLE manifest (flight int PRIMARY KEY REFERENCES flight);
    CREATE TABLE crew (id int PRIMARY KEY, flight int REFERENCES flight, chief int REFERENCES crew);
    CREATE TABLE meal (flight int NOT NULL REFERENCES flight);
    CREATE SCHEMA old;
    CREATE TABLE old.flight (successor int REFERENCES flight);
    CREATE TABLE ticket (flight int, day int) PARTITION BY LIST (day);
    CREATE TABLE ticket_1 PARTITION OF ticket (FOREIGN KEY (flight) REFERENCES flight) FOR VALUES IN (1);
    CREATE TABLE ticket_2 PARTITION OF ticket (FOREIGN KEY (flight) REFERENCES flight) FOR VALUES IN (2);
    CREATE TABLE island ()";

fn travel() -> &'static Database {
    static SHARED: LazyLock<Database> = LazyLock::new(|| Database::new(TRAVEL));
    &SHARED
}

/// The clauses, each of which has been run, and all the notes.
#[track_caller]
pub(super) fn paths(client: &mut Client, tables: &[&str]) -> (Vec<String>, String) {
    let reply = client.call_json("join_path", json!({ "tables": tables }));
    let clauses = texts(&reply, "sql");
    clauses.iter().for_each(|clause| _ = client.query(&format!("SELECT count(*) {clause}")).rows());
    (clauses, reply.column("notes").to_string())
}

#[test]
fn joins_awkward_names_and_composite_keys() {
    for mut client in both_roles() {
        let (clauses, notes) = paths(&mut client, &["seat", r#""LineItem""#]);
        let expected = r#"FROM seat
JOIN "Sales Dept"."Order" ON "Order"."seat num" = seat.num AND "Order"."seat hall" = seat.hall
JOIN "LineItem" ON "LineItem"."orderId" = "Order".id"#;
        assert_eq!(clauses, [expected]);
        assert_eq!(notes.matches("multiplies").count(), 2);
    }
}

#[test]
fn a_key_to_a_partitioned_table_is_one_path() {
    let args = json!({ "tables": ["remarks", "PGBENCH.accounts"] });
    let text = Database::new(AWKWARD).mcp(&[]).call("join_path", args).text();
    assert_contains(&text, "```sql\nFROM remarks\nJOIN events ON events.day = remarks.day AND");
    assert_lacks(&text, "Alternative");
    assert_lacks(&text, "multiplies");
}

#[test]
fn shows_equal_alternatives() {
    let mut client = travel().mcp(&[]);
    let joined = |column| format!("FROM flight\nJOIN airport ON airport.code = flight.{column}");
    assert_eq!(paths(&mut client, &["flight", "airport"]).0, ["destination", "origin"].map(joined));
    let (both, _) = paths(&mut client, &["flight", "airport", "airport"]);
    assert_eq!(both.len(), 2);
    assert!(both.iter().all(|clause| clause.contains("origin") && clause.contains("destination")));
}

#[test]
fn says_what_a_join_does_to_the_rows() {
    let mut client = travel().mcp(&[]);
    let mut notes = |tables: &[&str]| paths(&mut client, tables).1;
    assert_eq!(notes(&["meal", "flight"]), r#"[["Each meal row gives at most one row."]]"#);
    assert_contains(notes(&["flight", "meal"]), "meal multiplies rows");
    assert_lacks(notes(&["flight", "manifest"]), "multiplies");
    assert_contains(notes(&["crew", "flight"]), "crew rows with no flight are dropped");
    assert_contains(notes(&["flight", "crew", "meal"]), "meal and crew repeat each other's rows");
    assert_lacks(notes(&["airport", "meal"]), "repeat");
}

#[test]
fn gives_an_alias_where_names_clash() {
    let mut client = travel().mcp(&[]);
    let joined = |on| format!("FROM crew\nJOIN crew AS crew_2 ON {on}");
    let expected = ["crew_2.id = crew.chief", "crew_2.chief = crew.id"].map(joined);
    assert_eq!(paths(&mut client, &["crew", "crew"]).0, expected);
    assert_contains(
        &paths(&mut client, &["flight", "old.flight"]).0[0],
        "old.flight AS flight_2 ON",
    );
}

#[test]
fn follows_keys_that_only_the_partitions_declare() {
    let mut client = travel().mcp(&[]);
    for table in ["ticket", "ticket_1"] {
        let expected = format!("FROM {table}\nJOIN flight ON flight.id = {table}.flight");
        assert_eq!(paths(&mut client, &[table, "flight"]).0, [expected]);
    }
}

#[test]
fn says_when_there_is_no_path() {
    let mut client = travel().mcp(&[]);
    let text = client.call("join_path", json!({ "tables": ["crew", "meal", "island"] })).text();
    assert_contains(text, "No path of declared or inferred keys leads from crew to island");
    assert_eq!(
        client.call("join_path", json!({ "tables": ["crew"] })).error_code(),
        "invalid_parameter"
    );

    let role = travel().role("GRANT SELECT ON crew, meal TO {role}");
    let reply = client_of(&travel().url_as(&role))
        .call_json("join_path", json!({ "tables": ["crew", "meal"] }));
    assert_eq!(reply.rows(), json!([]));
    assert_contains(notices(&reply), "may not read were not tried");
}

#[test]
fn never_passes_through_a_hidden_schema() {
    let (db, _) = awkward();
    let args = json!({ "tables": ["badge", "LineItem"] });
    assert_contains(db.mcp(&[]).call("join_path", args.clone()).text(), "vault.secret_keys");
    let mut client = without_vault(db);
    assert_contains(client.call("join_path", args).text(), "No path");
    let refused = client.call("join_path", json!({ "tables": ["badge", "vault.secret_keys"] }));
    assert_eq!(refused.error_code(), "sql_rejected_by_policy");
}
