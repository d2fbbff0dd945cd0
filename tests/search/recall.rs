//! What a search by vector could miss: rows far from a filter's, and rows with no vector.

use super::{expected, overlap, vector_indexes, with};
use crate::support::*;

#[test]
fn a_filter_that_rejects_the_querys_cluster_still_gives_the_nearest_rows() {
    // Six clusters on the axes. Each filter keeps the last three.
    let db = Database::new(
        "CREATE EXTENSION vector; SELECT setseed(0.6);
        CREATE TABLE points AS SELECT id, id % 6 AS cluster,
            ARRAY(SELECT random() + (6 + axis) * (axis = id % 6)::int FROM generate_series(0, 5) axis)::vector(6) AS v
            FROM generate_series(1, 21000) id;
        CREATE VIEW upper_points AS SELECT * FROM points WHERE cluster > 2;
        ALTER TABLE points ENABLE ROW LEVEL SECURITY; CREATE POLICY upper ON points USING (cluster > 2)",
    );
    db.execute(vector_indexes(
        "CREATE INDEX ON points USING hnsw (v vector_l2_ops) WITH (m = 8, ef_construction = 20); ANALYZE",
    ));
    let tenant = db.url_as(&db.role("GRANT SELECT ON points TO {role}"));
    for (url, rows) in [
        (db.url(), json!({ "table": "points", "where": "cluster > 2" })),
        (db.url(), json!({ "table": "upper_points" })),
        (tenant, json!({ "table": "points" })),
    ] {
        let mut client = pgwright(&[&url]).mcp();
        for cluster in 0..3 {
            let query: Value = (0..6)
                .map(|axis| if axis == cluster { 6.5 + f64::from(axis) } else { 0.5 })
                .collect();
            let search = json!({ "vector_column": "v", "query_vector": query, "limit": 20 });
            let reply = client.call("vector_search", with(&search, rows.clone()));
            let best =
                format!("SELECT id FROM upper_points ORDER BY (v <-> '{query}') + 0 LIMIT 20");
            assert!(overlap(&reply.column("id"), &expected(&db, &best)) >= 19, "{rows} {cluster}");
        }
    }
}

#[test]
fn rows_without_a_vector_are_mentioned() {
    let db = Database::new(
        "CREATE EXTENSION vector;
        CREATE TABLE few AS SELECT id, 'river' AS body, CASE WHEN id > 2 THEN '[1,0,1]' END::vector(3) AS v FROM generate_series(1, 9) id;
        CREATE TABLE many AS SELECT id, body, CASE WHEN id < 19998 THEN v END AS v FROM generate_series(1, 20000) id, (SELECT body, v FROM few WHERE id = 9) one;
        ANALYZE",
    );
    let mut client = db.mcp(&[]);
    let mut search = |tool, more| {
        let near = json!({ "table": "few", "vector_column": "v", "query_vector": [1, 0, 1] });
        client.call(tool, with(&near, more)).text()
    };
    assert_contains(search("vector_search", json!({})), "2 rows have no vector in `v`");
    assert_contains(search("vector_search", json!({ "where": "id > 1" })), "1 row has no vector");
    assert_lacks(search("vector_search", json!({ "where": "id > 2" })), "no vector");
    let text = json!({ "text_column": "body", "query": "river" });
    assert_contains(search("hybrid_search", text), "2 rows have no vector in `v`");
    assert_contains(search("vector_search", json!({ "table": "many" })), "3 rows have no vector");
    assert_contains(
        search("vector_search", json!({ "table": "many", "where": "id > 9" })),
        "Some rows of the table have no vector",
    );
    db.execute("UPDATE few SET v = '[0,1,1]'");
    assert_lacks(search("vector_search", json!({})), "no vector");
}
