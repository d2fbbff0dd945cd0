//! `hybrid_search` with `expand`.

use super::{portable, with};
use crate::support::*;

/// Row 7 is about the same thing as the first five, in other words, and its vector is far off.
const DOCS: &str = "CREATE EXTENSION vector;
    CREATE TABLE docs (id int PRIMARY KEY, body text, v vector(2));
    INSERT INTO docs SELECT id, 'a puncture needs a patch and glue', ARRAY[id, 1] FROM generate_series(1, 5) id;
    INSERT INTO docs VALUES (6, 'saddle height', '[30,1]'), (7, 'patch it with glue', '[99,1]');
    INSERT INTO docs SELECT id, 'chain oil', ARRAY[id + 30, 1] FROM generate_series(8, 30) id;
    CREATE VIEW sparse AS SELECT id, to_tsvector('english', body) AS body, v::sparsevec AS v FROM docs";

#[test]
fn the_best_rows_bring_in_others_like_them_within_the_filters_and_operators() {
    let db = Database::new(&portable(DOCS));
    let mut client = db.mcp(&[]);
    for table in ["docs", "sparse"] {
        let search = json!({ "table": table, "text_column": "body", "vector_column": "v", "query": "puncture",
            "query_vector": [0, 1], "limit": 6, "expand": true });
        let mut call = |more| client.call("hybrid_search", with(&search, more));
        assert_eq!(call(json!({ "expand": false })).column("id"), json!([1, 2, 3, 4, 5, 6]));
        let expanded = call(json!({}));
        assert_eq!(expanded.column("id")[5], 7);
        assert_eq!(expanded.json()["search"]["expanded_with"], json!(["need", "glue", "patch"]));
        for more in [
            json!({ "where": "id <> 7" }),
            json!({ "match_mode": "all" }),
            json!({ "query": "puncture -height" }),
        ] {
            assert_eq!(call(more.clone()).column("id")[5], 6, "{more}");
        }
        assert_eq!(call(json!({ "where": "false" })).rows(), json!([]));
        assert_contains(call(json!({ "ranker": "ts_rank" })).error(), "needs the ranker bm25");
    }
}

#[test]
fn the_best_rows_draw_the_vector_towards_them() {
    let db = Database::new(&portable(DOCS));
    for table in ["docs", "sparse"] {
        let search = json!({ "table": table, "text_column": "body", "vector_column": "v", "query": "chain",
            "query_vector": [0, 1], "limit": 30, "expand": true, "where": "id IN (1, 6) OR id > 7" });
        let reply = db.mcp(&[]).call("hybrid_search", search);
        // From 0 the first row is nearest, but the rows about chains lie around 40.
        let place =
            reply.column("vector_rank").as_array().unwrap().iter().position(|rank| rank == 1);
        assert_eq!(reply.column("id")[place.unwrap()], 6, "{table}");
    }
}
