//! Rows that row security hides are never missed in silence.

use crate::support::*;

const SCHEMA: &str = "
    CREATE TABLE closed AS SELECT generate_series(1, 30) AS id;
    CREATE TABLE half AS TABLE closed; CREATE TABLE open AS TABLE closed;
    ALTER TABLE closed ENABLE ROW LEVEL SECURITY; ALTER TABLE half ENABLE ROW LEVEL SECURITY;
    CREATE POLICY even ON half USING (id % 2 = 0); ANALYZE";

#[test]
fn an_estimate_says_that_it_counts_hidden_rows() {
    let db = Database::new(SCHEMA);
    let mut reader = db.mcp_configured(&db.url_as(&db.reader()), "");
    for tool in ["table_stats", "describe_table"] {
        assert_contains(reader.call(tool, json!({ "table": "half" })).text(), "Row-level security");
        assert_lacks(reader.call(tool, json!({ "table": "open" })).text(), "Row-level security");
    }
    assert_lacks(
        db.mcp(&[]).call("table_stats", json!({ "table": "half" })).text(),
        "Row-level security",
    );
}

#[test]
fn doctor_names_the_tables_that_look_empty() {
    let db = Database::new(SCHEMA);
    let report = pgwright(&["doctor", &db.url_as(&db.reader())]).run().stdout;
    assert_contains(
        &report,
        "[WARN] default: row-level security hides every row of 1 of those tables: closed",
    );
    assert_contains(&report, "may hide some rows of 1 of those tables: half");
}
