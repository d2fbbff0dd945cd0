//! Fusion, in `hybrid_search` and in `vector_search` with a text column; and `resolve_mentions`.

use super::{Endpoint, assert_close, assert_scans, index_settings, plan, vector_indexes, with};
use crate::support::*;

/// By distance from `[0,0,1]` the order is 1, 2, 3, 4, 5, and 6 has no vector.
const DOCS: &str = "CREATE EXTENSION vector; CREATE EXTENSION pg_trgm;
    CREATE TABLE docs (id int PRIMARY KEY, body text, v vector(3));
    INSERT INTO docs VALUES (1, 'permit office', '[0,0,1]'), (2, 'permit fee', '[0,1,1]'), (3, 'permit for a harbour', '[0,2,1]'),
        (4, 'harbour harbour', '[0,3,1]'), (5, 'ferry office', '[0,4,1]'), (6, 'harbour wall and ferry', NULL)";

fn by_text(query: &str) -> Value {
    json!({ "table": "docs", "embedding_column": "v", "text_column": "body", "query": query })
}

#[test]
fn ranks_are_fused_and_a_row_from_one_ranking_still_places() {
    let db = Database::new(DOCS);
    let search = with(
        &by_text("harbour"),
        json!({ "query_vector": [0, 0, 1], "candidates": 4, "limit": 4, "rrf_k": 10 }),
    );
    let mut client = db.mcp(&[]);
    let reply = client.call("hybrid_search", search.clone());
    assert_eq!(reply.json()["columns"], json!(["id", "body", "score", "vector_rank", "text_rank"]));
    assert_eq!(reply.column("id"), json!([4, 3, 1, 2]));
    assert_eq!(reply.column("vector_rank"), json!([4, 3, 1, 2]));
    assert_eq!(reply.column("text_rank"), json!([1, 2, null, null]));
    let scores = json!([1.0 / 14.0 + 1.0 / 11.0, 1.0 / 13.0 + 1.0 / 12.0, 1.0 / 11.0, 1.0 / 12.0]);
    assert_close(&reply.column("score"), &scores, 1e-15);
    let all = client.call("hybrid_search", with(&search, json!({ "candidates": 10, "limit": 10 })));
    assert_eq!(all.column("id"), json!([4, 3, 1, 2, 6, 5]));
}

#[test]
fn the_query_is_embedded_and_an_empty_ranking_is_reported() {
    let (db, endpoint) = (Database::new(DOCS), Endpoint::working());
    let mut client = endpoint.server(&db).mcp();
    let reply = client.call("hybrid_search", by_text("road road road road ferry"));
    assert_eq!(
        (&reply.column("id")[0], &reply.json()["search"]["widened"]),
        (&json!(5), &json!(true))
    );
    assert_eq!(endpoint.asked()[0].texts, ["road road road road ferry"]);
    for tool in ["hybrid_search", "vector_search"] {
        let reply = client.call(tool, by_text("of the"));
        assert_eq!(reply.column("id"), json!([1, 2, 3, 4, 5]));
        assert_contains(reply.text(), "only stop words");
    }
    let strict =
        client.call("hybrid_search", with(&by_text("ferry fee"), json!({ "match_mode": "all" })));
    assert_contains(strict.text(), "the order is by vector alone");
    let unfilled =
        client.call("hybrid_search", with(&by_text("wall"), json!({ "where": "id = 6" })));
    assert_contains(unfilled.text(), "No row searched has a vector in `v`");
}

#[test]
fn terms_in_over_forty_percent_of_the_filtered_rows_are_dropped() {
    let (db, endpoint) = (Database::new(DOCS), Endpoint::working());
    let mut client = endpoint.server(&db).mcp();
    db.execute(
        "INSERT INTO docs SELECT id, repeat(' ', id - 7), '[1,1,1]' FROM generate_series(7, 9) id",
    );
    for (query, condition, dropped, ranked) in [
        // Of the five rows with a vector and text, three have `permit`, and exactly 40% have `harbour`.
        ("permit harbour", "true", json!(["permit"]), &[4, 3][..]),
        ("permit harbour", "id > 2", json!(["harbour"]), &[3]),
        // When every term is common the rarest stays, and of equals the first in the alphabet.
        ("permit harbour", "id IN (2, 3, 4)", json!(["permit"]), &[4, 3]),
        ("permit unheard", "true", json!([]), &[1, 2, 3]),
    ] {
        let reply =
            client.call("vector_search", with(&by_text(query), json!({ "where": condition })));
        assert_eq!(reply.json()["search"]["dropped_terms"], dropped, "{query} where {condition}");
        let rows = reply.rows();
        let mut found: Vec<_> = rows
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|row| Some((row[5].as_i64()?, row[0].as_i64()?)))
            .collect();
        found.sort_unstable();
        assert_eq!(
            found.into_iter().map(|(_, id)| id).collect::<Vec<_>>(),
            ranked,
            "{query} where {condition}"
        );
    }
}

#[test]
fn trigrams_can_be_the_second_ranking_and_scores_can_be_left_out() {
    let (db, endpoint) = (Database::new(DOCS), Endpoint::working());
    let mut client = endpoint.server(&db).mcp();
    let search = with(&by_text("harbor"), json!({ "lexical": "trgm", "limit": 3 }));
    let reply = client.call("vector_search", search.clone());
    assert_eq!(
        reply.json()["columns"],
        json!(["id", "body", "distance", "rrf", "dense_rank", "lexical_rank"])
    );
    assert_eq!(reply.column("lexical_rank"), json!([1, 2, null]));
    assert_close(
        &reply.column("distance"),
        &json!([1.0 - 0.2f64.sqrt(), 1.0 - 0.1f64.sqrt(), 0]),
        1e-6,
    );
    let bare = client
        .call("vector_search", with(&search, json!({ "include_scores": false, "columns": "id" })));
    assert_eq!(bare.rows(), json!([[3], [4], [1]]));
}

#[test]
fn both_indexes_serve_a_hybrid_search() {
    let db = Database::new(
        "CREATE EXTENSION vector; CREATE EXTENSION pg_trgm;
        CREATE TABLE docs AS SELECT id, 'word' || id % 500 || ' ' || md5(id::text) AS body, ARRAY[random(), random(), 1]::vector(3) AS v
            FROM generate_series(1, 5000) id;
        CREATE INDEX docs_gin ON docs USING gin (to_tsvector('english', body));
        CREATE INDEX docs_trgm ON docs USING gist (body gist_trgm_ops); ANALYZE",
    );
    db.execute(vector_indexes(
        "CREATE INDEX docs_hnsw ON docs USING hnsw (v vector_cosine_ops) WITH (m = 6, ef_construction = 12)",
    ));
    let mut client = Endpoint::working().server(&db).mcp();
    let reply =
        client.call("hybrid_search", with(&by_text("word7"), json!({ "include_sql": true })));
    assert_scans(&db, &reply, "docs_hnsw");
    assert_contains(plan(&db, &reply), "Bitmap Index Scan on docs_gin");
    assert_eq!(reply.json()["search"]["settings"], index_settings(json!({ "hnsw.ef_search": 50 })));
    for operator in ["trgm", "word"] {
        let search = json!({ "table": "docs", "text_column": "body", "mentions": "word7", "operator": operator, "include_sql": true });
        assert_contains(plan(&db, &client.call("resolve_mentions", search)), "docs_trgm");
    }
}

#[test]
fn mentions_are_ranked_by_similarity_above_the_threshold() {
    let db = Database::new(DOCS);
    let mut client = db.mcp(&[]);
    let search = json!({ "table": "docs", "text_column": "body", "mentions": " harbour " });
    let whole = client.call("resolve_mentions", search.clone());
    assert_eq!(whole.json()["columns"], json!(["id", "body", "score"]));
    assert_eq!(whole.column("id"), json!([4, 3, 6]));
    let sql = "SELECT similarity(body, 'harbour') FROM docs WHERE body % 'harbour' ORDER BY 1 DESC";
    assert_eq!(whole.column("score"), super::expected(&db, sql));
    let within = client.call(
        "resolve_mentions",
        with(&search, json!({ "operator": "word", "where": "id <> 4", "limit": 0 })),
    );
    assert_eq!((within.column("id"), within.column("score")), (json!([3, 6]), json!([1, 1])));
    for mentions in [json!([]), json!(["a", " "]), json!(vec!["a"; 21])] {
        let reply = client.call("resolve_mentions", with(&search, json!({ "mentions": mentions })));
        assert_eq!(reply.error_code(), "invalid_parameter");
    }
}
