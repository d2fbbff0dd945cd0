//! `vector_search` with a vector: types, metrics, filters and indexes.

use std::sync::LazyLock;

use super::{
    assert_close, assert_scans, expected, index_settings, lacks_hnsw, overlap, pgvector, portable,
    vector_indexes, with,
};
use crate::scale::pgbouncer::PgBouncer;
use crate::support::*;

const POINTS: &str = "CREATE EXTENSION vector;
    CREATE TABLE points (id int PRIMARY KEY, kind text, tags text[], whole vector(3), half halfvec(3), sparse sparsevec(3));
    INSERT INTO points SELECT id, kind, tags::text[], v::vector, v::halfvec, v::vector::sparsevec FROM (VALUES
        (1, 'a', '{x}', '[1,0,0]'), (2, 'b', '{x,y}', '[3,3,0]'), (3, '', '{}', '[0,2,0]'), (4, NULL, NULL, '[9,1,0]'),
        (5, 'a', NULL, '[0,0,0]'), (6, 'a', NULL, NULL)) given (id, kind, tags, v)";

/// 20,000 random points under HNSW.
static CLOUD: LazyLock<Database> = LazyLock::new(|| {
    let index = vector_indexes(
        "CREATE INDEX cloud_hnsw ON cloud USING hnsw (v vector_l2_ops) WITH (m = 6, ef_construction = 12)",
    );
    Database::new(&format!(
        "CREATE EXTENSION vector; SELECT setseed(0.6);
        CREATE TABLE cloud AS SELECT id, ARRAY[random(), random(), random()]::vector(3) AS v FROM generate_series(1, 20000) id;
        {index}; CREATE VIEW cloud_view AS TABLE cloud;
        CREATE VIEW cloud_most AS SELECT * FROM cloud WHERE id % 4 > 0; ANALYZE",
    ))
});

fn near_middle(table: &str) -> Value {
    json!({ "include_sql": true, "table": table, "vector_column": "v", "query_vector": [0.5, 0.5, 0.5] })
}

fn nearest(condition: &str, limit: usize) -> Value {
    expected(
        &CLOUD,
        &format!(
            "SELECT id FROM cloud WHERE {condition} ORDER BY (v <-> '[0.5,0.5,0.5]') + 0 LIMIT {limit}"
        ),
    )
}

#[test]
fn every_type_ranks_by_every_metric() {
    let db = Database::new(&portable(POINTS));
    let mut client = db.mcp(&[]);
    for column in ["whole", "half", "sparse"] {
        for (metric, ids, distances) in [
            ("l2", json!([1, 5, 3]), json!([1.0, 2.0, 8f64.sqrt()])),
            ("l1", json!([1, 5, 2]), json!([1, 2, 4])),
            ("ip", json!([4, 2, 1]), json!([-18, -6, -2])),
            ("inner_product", json!([4, 2, 1]), json!([-18, -6, -2])),
            (
                "cosine",
                json!([1, 4, 2]),
                json!([0.0, 1.0 - 9.0 / 82f64.sqrt(), 1.0 - 0.5f64.sqrt()]),
            ),
        ] {
            let search = json!({ "table": "points", "vector_column": column, "query_vector": [2, 0, 0], "metric": metric, "limit": 3 });
            let reply = client.call("vector_search", search);
            if metric == "l1" && pgvector() < 7 {
                assert_eq!(reply.error_code(), "extension_missing");
                continue;
            }
            assert_eq!(reply.column("id"), ids, "{column} by {metric}");
            assert_close(&reply.column("distance"), &distances, 1e-6);
        }
    }
}

#[test]
fn a_row_without_a_distance_is_not_ranked() {
    let db = Database::new(&portable(POINTS));
    let search = json!({ "table": "points", "vector_column": "whole", "query_vector": [2, 0, 0], "metric": "cosine" });
    let reply = db.mcp(&[]).call("vector_search", search);
    assert_eq!(reply.column("id"), json!([1, 4, 2, 3]));
    assert_eq!(reply.json()["columns"], json!(["id", "kind", "tags", "distance"]));
    assert_eq!(reply.json()["search"]["approximate"], false);
}

#[test]
fn every_filter_operator_selects_its_rows() {
    let db = Database::new(&portable(POINTS));
    let mut client = db.mcp(&[]);
    let search = json!({ "table": "points", "vector_column": "whole", "query_vector": [2, 0, 0] });
    for (column, operator, value, ids) in [
        ("kind", "eq", json!("a"), json!([1, 5])),
        ("kind", "eq", json!(""), json!([3])),
        ("kind", "eq", json!("a' OR 'x' = 'x"), json!([])),
        ("tags", "eq", json!(["x", "y"]), json!([2])),
        ("kind", "ne", json!("a"), json!([3, 2])),
        ("id", "lt", json!(2), json!([1])),
        ("id", "lte", json!("2"), json!([1, 2])),
        ("id", "gt", json!(4), json!([5])),
        ("id", "gte", json!(4), json!([5, 4])),
        ("id", "in", json!([2, 3, 6]), json!([3, 2])),
        ("kind", "not_in", json!(["a", ""]), json!([2])),
        ("kind", "like", json!("B%"), json!([])),
        ("kind", "ilike", json!("B%"), json!([2])),
        ("kind", "is_null", json!(null), json!([4])),
        ("tags", "is_not_null", json!(null), json!([1, 3, 2])),
    ] {
        let filters =
            json!({ "filters": [{ "column": column, "operator": operator, "value": value }] });
        assert_eq!(
            client.call("vector_search", with(&search, filters)).column("id"),
            ids,
            "{column} {operator} {value}"
        );
    }
    let both = json!({ "filters": [{ "column": "kind", "value": "a" }], "where": "points.id = 5 OR id = 2 -- either" });
    assert_eq!(client.call("vector_search", with(&search, both)).column("id"), json!([5]));
}

#[test]
fn a_wrong_argument_is_named() {
    let db = Database::new(&portable(POINTS));
    let mut client = db.mcp(&[]);
    let search = json!({ "table": "points", "vector_column": "half", "query_vector": [2, 0, 0] });
    for (change, code, cause) in [
        (
            json!({ "query_vector": [1, 2] }),
            "invalid_parameter",
            "has 2 dimensions, but the column `half` has 3",
        ),
        (
            json!({ "query_vector": [1e39, 0, 0], "vector_column": "whole" }),
            "invalid_parameter",
            "too large for vector",
        ),
        (
            json!({ "query_vector": [0, 0, 0], "metric": "cosine" }),
            "invalid_parameter",
            "all zeros",
        ),
        (json!({ "query_vector": null }), "invalid_parameter", "give `query`"),
        (json!({ "query": "x" }), "invalid_parameter", "hybrid_search"),
        (json!({ "lexical": "fts" }), "invalid_parameter", "needs `text_column`"),
        (json!({ "limit": 1001 }), "invalid_parameter", "from 1 to 1000"),
        (json!({ "ef_search": 1001 }), "invalid_parameter", "from 1 to 1000"),
        (json!({ "vector_column": "kind" }), "invalid_parameter", "`whole`, `half`, `sparse`"),
        (json!({ "select_columns": ["knd"] }), "object_not_found", "`kind`"),
        (json!({ "table": "pints" }), "object_not_found", "`points`"),
        (json!({ "filters": [{ "column": "id", "value": null }] }), "invalid_parameter", "is_null"),
        (
            json!({ "filters": [{ "column": "id", "operator": "in", "value": [] }] }),
            "invalid_parameter",
            "at least one",
        ),
        (json!({ "where": "true) OR (true" }), "sql_rejected_by_policy", "syntax"),
        (json!({ "where": "pg_read_file('x') = ''" }), "sql_rejected_by_policy", "pg_read_file"),
    ] {
        let reply = client.call("vector_search", with(&search, change.clone()));
        assert_eq!(reply.error_code(), code, "{change}");
        assert_contains(reply.error(), cause);
    }
    let large = client.call("vector_search", with(&search, json!({ "query_vector": [1e5, 0, 0] })));
    assert_eq!(large.any_text().contains("too large for halfvec"), pgvector() >= 7);
}

#[test]
fn the_index_is_used_and_gives_more_rows_than_its_default_breadth() {
    let reply =
        CLOUD.mcp(&[]).call("vector_search", with(&near_middle("cloud"), json!({ "limit": 120 })));
    assert_scans(&CLOUD, &reply, "cloud_hnsw");
    assert!(overlap(&reply.column("id"), &nearest("true", 120)) >= 110);
    let search = &reply.json()["search"];
    let settings = index_settings(json!({ "hnsw.ef_search": 120 }));
    assert_eq!((&search["settings"], &search["approximate"]), (&settings, &json!(!lacks_hnsw())));
}

#[test]
fn a_view_uses_its_tables_index() {
    let reply = CLOUD
        .mcp(&[])
        .call("vector_search", with(&near_middle("cloud_view"), json!({ "limit": 60 })));
    assert_scans(&CLOUD, &reply, "cloud_hnsw");
    assert_eq!(
        (&reply.json()["row_count"], &reply.json()["search"]["approximate"]),
        (&json!(60), &json!(!lacks_hnsw()))
    );
}

#[test]
fn a_metric_that_matches_no_index_is_reported() {
    let reply = CLOUD
        .mcp(&[])
        .call("vector_search", with(&near_middle("cloud"), json!({ "metric": "cosine" })));
    assert_contains(
        reply.text(),
        "No index matches the metric `cosine`, so every row was compared.",
    );
    assert_eq!(reply.text().contains(" The column's index is for `l2`."), !lacks_hnsw());
    assert_eq!(reply.json()["search"]["approximate"], false);
}

#[test]
fn a_filtered_search_fills_its_limit_nearest_first() {
    let mut client = CLOUD.mcp(&[]);
    let mut search = |more| {
        client
            .call("vector_search", with(&with(&near_middle("cloud"), json!({ "limit": 20 })), more))
    };
    // 100 rows match, so all are compared.
    assert_eq!(
        search(json!({ "where": "id % 200 = 0" })).column("id"),
        nearest("id % 200 = 0", 20)
    );
    // The query's neighbours pass the view's filter, so the index is scanned until it has enough.
    let broad = search(json!({ "table": "cloud_most", "limit": 40 }));
    assert_eq!(
        broad.json()["search"]["settings"]["hnsw.iterative_scan"] == "relaxed_order",
        pgvector() >= 8
    );
    assert!(overlap(&broad.column("id"), &nearest("id % 4 > 0", 40)) >= 38);
    assert!(super::numbers(&broad.column("distance")).is_sorted());
    // The index is asked for, but runs out before the limit.
    let short = search(json!({ "where": "id % 2000 = 0", "ef_search": 5 }));
    assert_eq!(short.column("id"), nearest("id % 2000 = 0", 20));
    assert_eq!(short.json()["search"]["scan"], "exact");
    assert_eq!(
        short.text().contains("pgvector 0.8 can continue a scan"),
        (5..8).contains(&pgvector())
    );
    let many =
        json!({ "filters": [{ "column": "id", "operator": "in", "value": vec![1; 20_001] }] });
    assert_contains(search(many).error(), "at most 20000 values");
}

#[test]
fn settings_are_reported_and_do_not_outlast_the_search() {
    let mut client = CLOUD.mcp(&[]);
    let reply = client.call(
        "vector_search",
        with(&near_middle("cloud"), json!({ "ef_search": 77, "probes": 20 })),
    );
    assert_eq!(
        reply.json()["search"]["settings"],
        json!({ "hnsw.ef_search": 77, "ivfflat.probes": 20 })
    );
    assert_eq!(client.query("SHOW ivfflat.probes").rows(), json!([["1"]]));
}

#[test]
fn a_higher_setting_of_the_owners_is_left() {
    let role =
        CLOUD.role("GRANT SELECT ON cloud TO {role}; ALTER ROLE {role} SET hnsw.ef_search = 333");
    let mut client = pgwright(&[&CLOUD.url_as(&role)]).mcp();
    for (limit, held) in [(120, 333), (500, 500)] {
        let search = with(&near_middle("cloud"), json!({ "limit": limit }));
        let settings = client.call("vector_search", search).json()["search"]["settings"].take();
        assert_eq!(settings, index_settings(json!({ "hnsw.ef_search": held })));
    }
}

#[test]
#[ignore = "needs PgBouncer"]
fn settings_hold_through_a_pooler_and_reach_no_other_client() {
    let pooler = PgBouncer::start(&CLOUD, 1);
    let (mut searcher, mut other) =
        (pgwright(&[&pooler.url]).mcp(), pgwright(&[&pooler.url]).mcp());
    for _ in 0..2 {
        let reply = searcher
            .call("vector_search", with(&near_middle("cloud"), json!({ "limit": 120 })))
            .json();
        // Had the setting been lost, the scan would have stopped at 40 rows and been repeated.
        assert_eq!(
            (&reply["row_count"], &reply["search"]["settings"]),
            (&json!(120), &index_settings(json!({ "hnsw.ef_search": 120 })))
        );
        let left = other.query("SELECT current_setting('hnsw.ef_search', true)");
        assert_eq!(left.rows(), json!([[(!lacks_hnsw()).then_some("40")]]));
    }
}

#[test]
fn a_partial_index_is_not_reported_for_rows_outside_it() {
    let db = Database::new(&portable(POINTS));
    db.execute(vector_indexes(
        "CREATE INDEX ON points USING hnsw (whole vector_l2_ops) WHERE id < 5",
    ));
    let search = json!({ "table": "points", "vector_column": "whole", "query_vector": [2, 0, 0], "limit": 2 });
    let search = db.mcp(&[]).call("vector_search", search).json()["search"].take();
    assert_eq!((&search["vector_index"], &search["approximate"]), (&json!(null), &json!(false)));
}

#[test]
fn ivfflat_and_an_index_on_a_cast_are_used() {
    let db = Database::new(
        "CREATE EXTENSION vector; SELECT setseed(0.6);
        CREATE TABLE listed AS SELECT id, ARRAY[random(), random(), random()]::vector(3) AS v FROM generate_series(1, 3000) id;
        CREATE TABLE halved AS TABLE listed",
    );
    db.execute(&portable(vector_indexes(
        "CREATE INDEX listed_ivf ON listed USING ivfflat (v) WITH (lists = 25);
        CREATE INDEX halved_hnsw ON halved USING hnsw ((v::halfvec(3)) halfvec_l2_ops) WITH (m = 6, ef_construction = 12); ANALYZE",
    )));
    let mut client = db.mcp(&[]);
    let listed = client.call("vector_search", near_middle("listed"));
    assert_scans(&db, &listed, "listed_ivf");
    assert_eq!(listed.json()["search"]["settings"], index_settings(json!({ "ivfflat.probes": 5 })));
    assert_scans(&db, &client.call("vector_search", near_middle("halved")), "halved_hnsw");
    // One list holds fewer rows than this.
    let many = client
        .call("vector_search", with(&near_middle("listed"), json!({ "probes": 1, "limit": 500 })));
    assert_eq!(many.json()["row_count"], 500);
}

#[test]
fn a_result_that_is_cut_says_so() {
    let reply = CLOUD.mcp(&["--row-limit", "5"]).call("vector_search", near_middle("cloud")).json();
    assert_eq!(
        (&reply["row_count"], &reply["truncated"], &reply["search"]["scan"]),
        (&json!(5), &json!(true), &json!(if lacks_hnsw() { "exact" } else { "index" }))
    );
}

#[test]
fn a_missing_extension_is_named_and_keywords_need_none() {
    let db = Database::new("CREATE TABLE notes AS SELECT 'river' AS body");
    let mut client = db.mcp(&["--toolset", "all", "--allow-writes"]);
    for (tool, arguments) in [
        ("list_vector_tables", json!({})),
        ("vector_search", near_middle("notes")),
        (
            "hybrid_search",
            with(&near_middle("notes"), json!({ "text_column": "body", "query": "x" })),
        ),
        ("resolve_mentions", json!({ "table": "notes", "text_column": "body", "mentions": "x" })),
        (
            "vector_execute",
            json!({ "operation": "insert", "table": "notes", "embedding_column": "v", "text": "x" }),
        ),
    ] {
        assert_eq!(client.call(tool, arguments).error_code(), "extension_missing", "{tool}");
    }
    let found = client.call(
        "fulltext_search",
        json!({ "table": "notes", "text_column": "body", "query": "rivers" }),
    );
    assert_eq!(found.column("body"), json!(["river"]));
    assert_eq!(client.call("list_searchable_columns", json!({})).rows(), json!([]));
}
