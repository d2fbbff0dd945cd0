//! The calls that mcp-postgres-pgvector and the Cloudberry MCP server document, as their users make them.

use super::{Endpoint, portable, with};
use crate::support::*;

const SITE: &str = "CREATE EXTENSION vector; CREATE EXTENSION pg_trgm; CREATE SCHEMA catalog;
    CREATE TABLE places (id int, name text); INSERT INTO places VALUES (1, 'Harbor'), (2, 'The Old Town');
    CREATE TABLE documents (id serial, content text, status text, customer_id int, hash text, content_hash text, embedding vector(3));
    INSERT INTO documents (content, status, customer_id, embedding) VALUES
        ('river permits', 'active', 1, '[1,0,1]'), ('road works', 'active', 4, '[0,1,1]'), ('river survey', 'draft', 2, '[1,0,1]');
    CREATE TABLE catalog.documents (id int, body varchar, embedding halfvec(3));
    INSERT INTO catalog.documents VALUES (1, 'An archaeological site', '[1,0,1]'), (2, 'District boundary', '[0,1,1]'), (3, 'river', NULL)";

#[test]
fn the_pgvector_servers_calls_work() {
    let (db, endpoint) = (Database::new(&portable(SITE)), Endpoint::working());
    let mut client = endpoint.pgwright(&db, &["--toolset", "pgvector", "--allow-writes"]).mcp();
    let mentions = json!({ "table": "places", "text_column": "name", "mentions": ["harbour", "old town"], "operator": "trgm", "limit": 5, "response_format": "markdown" });
    let text = client.call("resolve_mentions", mentions).text();
    let (harbour, town) = text.split_once("## Results for old town").unwrap();
    assert_contains(harbour.split_once("## Results for harbour").unwrap().1, "Harbor");
    assert_contains(town, "The Old Town");

    let dense = json!({ "table": "documents", "embedding_column": "embedding", "query": ["permits near the river"], "where": "status = 'active'", "columns": ["id", "content"], "limit": 10 });
    let reply = client.call("vector_search", dense.clone());
    assert_eq!(
        (reply.column("id"), &reply.json()["search"]["metric"]),
        (json!([1, 2]), &json!("cosine"))
    );
    let reply = client
        .call("vector_search", with(&dense, json!({ "columns": null, "limit": 5000 })))
        .json();
    assert_eq!(
        (&reply["columns"], &reply["search"]["limit"]),
        (&json!(["id", "content", "status", "customer_id", "distance"]), &json!(100))
    );
    let reply = client.call(
        "vector_search",
        with(&dense, json!({ "columns": "id, hash", "responseFormat": "markdown" })),
    );
    assert_contains(reply.text(), "## Results for permits near the river");
    assert_contains(reply.text(), "hash");

    let hybrid = json!({ "schema": "catalog", "table": "documents", "embedding_column": "embedding", "text_column": "body", "lexical": "fts",
        "query": ["archaeological sites", "district boundaries"], "response_format": "markdown", "limit": 10 });
    assert_contains(
        client.call("vector_search", hybrid.clone()).text(),
        "## Results for district boundaries",
    );
    let groups = client.call_json("vector_search", hybrid).json()["groups"].take();
    assert_eq!(
        (&groups[0]["title"], &groups[0]["rows"][0][0]),
        (&json!("Results for archaeological sites"), &json!(1))
    );
    assert_eq!(
        (&groups[1]["title"], &groups[1]["rows"][0][0]),
        (&json!("Results for district boundaries"), &json!(2))
    );

    let insert = json!({ "operation": "insert", "table": "documents", "embedding_column": "embedding", "text": "River permit application",
        "text_column": "content", "fields": { "status": "active" } });
    assert_eq!(
        client.call("vector_execute", insert).rows(),
        json!([[4, "River permit application", "active", null, null, null]])
    );
    assert_eq!(db.value("SELECT embedding FROM documents WHERE id = 4"), "[1,0,1]");
    let update = json!({ "operation": "update", "schema": "catalog", "table": "documents", "embedding_column": "embedding", "text_column": "body",
        "where": "body IS NOT NULL AND embedding IS NULL", "limit": 10 });
    assert_eq!(client.call("vector_execute", update).rows(), json!([[3, "river"]]));
    assert_eq!(db.value("SELECT embedding FROM catalog.documents WHERE id = 3"), "[1,0,1]");
}

#[test]
fn the_cloudberry_servers_calls_work() {
    let db = Database::new(&portable(SITE));
    let mut client = db.mcp(&["--toolset", "cloudberry"]);
    let table = json!({ "schema": "public", "table": "documents", "filters": [{ "column": "customer_id", "operator": "in", "value": [1, 2, 3] }] });
    let vector = with(
        &table,
        json!({ "vector_column": "embedding", "query_vector": [1, 0, 0], "probes": 20 }),
    );
    let text = json!({ "text_column": "content", "query": "river permits slow" });
    let mut holds = |tool, arguments, wanted: Value| {
        let reply = client.call(tool, arguments);
        assert_eq!(reply.column("id"), json!([1, 3]));
        assert_contains(reply.json()["sql"].as_str().unwrap(), "FROM \"public\".\"documents\"");
        let search = reply.json()["search"].take();
        assert_eq!(with(&search, wanted), search);
        reply
    };
    let common = json!({ "schema": "public", "table": "documents", "limit": 10, "filters": 1 });
    let of_vector = with(
        &common,
        json!({ "vector_column": "embedding", "metric": "l2", "dimensions": 3, "settings": { "ivfflat.probes": 20 } }),
    );
    let of_text = json!({ "text_column": "content", "language": "english", "query_mode": "websearch", "match_mode": "all_then_any",
        "matched_with": "any", "widened": true, "widening_refused": false });
    let named = with(&vector, json!({ "select_columns": ["id", "embedding"] }));
    let reply = holds(
        "vector_search",
        named,
        with(&of_vector, json!({ "mode": "vector", "distance_column": "distance" })),
    );
    assert_eq!(reply.rows()[0], json!([1, "[1,0,1]", 1]));
    holds(
        "fulltext_search",
        with(&table, text.clone()),
        with(&with(&common, of_text.clone()), json!({ "mode": "fulltext", "rank_column": "rank" })),
    );
    let of_fusion = json!({ "mode": "hybrid", "score_column": "score", "vector_rank_column": "vector_rank", "text_rank_column": "text_rank",
        "rrf_k": 60, "candidates": 50, "row_key": ["tableoid", "ctid"] });
    holds("hybrid_search", with(&vector, text), with(&with(&of_vector, of_text), of_fusion));
}

#[test]
fn the_sql_is_shown_on_request_and_to_the_cloudberry_servers_users() {
    let db = Database::new(&portable(SITE));
    for (toolset, by_default) in [("default", false), ("all", false), ("default,cloudberry", true)]
    {
        let mut client = Endpoint::working().pgwright(&db, &["--toolset", toolset]).mcp();
        for (tool, more) in [
            ("fulltext_search", json!({ "query": "river" })),
            ("hybrid_search", json!({ "query": "river", "vector_column": "embedding" })),
            ("vector_search", json!({ "query": ["river", "the"], "vector_column": "embedding" })),
            ("resolve_mentions", json!({ "mentions": ["river", "road"] })),
        ] {
            for asked in [None, Some(true), Some(false)] {
                let search =
                    json!({ "table": "documents", "text_column": "content", "include_sql": asked });
                let reply = client.call(tool, with(&search, more.clone())).text();
                assert_eq!(
                    reply.contains("SELECT"),
                    asked.unwrap_or(by_default),
                    "{toolset} {tool}"
                );
            }
        }
    }
}
