//! A search through a view, and the indexes of the table beneath it.

use super::{Endpoint, assert_scans, plan, portable, vector_indexes, with};
use crate::support::*;

#[test]
fn a_plain_view_uses_whatever_index_its_table_has() {
    let db = Database::new(
        r#"CREATE EXTENSION vector; SELECT setseed(0.6);
        CREATE TABLE docs AS SELECT id, 'word' || id % 500 AS body, 'name' || id % 500 AS title,
            ARRAY[random(), random(), 1]::vector(3) AS v FROM generate_series(1, 4000) id;
        ALTER TABLE docs ADD words tsvector GENERATED ALWAYS AS (to_tsvector('english', title)) STORED;
        CREATE INDEX docs_body ON docs USING gin (to_tsvector('english', coalesce(body, '')));
        CREATE INDEX docs_words ON docs USING gin (words);
        CREATE VIEW renamed AS SELECT id, title AS body, body AS "The text", words AS parsed, v AS meaning FROM docs;
        CREATE VIEW nested AS SELECT "The text", (SELECT body FROM docs WHERE id = 1) AS other, id, body, parsed, meaning FROM renamed;
        CREATE VIEW limited AS TABLE renamed LIMIT 3000"#,
    );
    db.execute(&portable(vector_indexes(
        "CREATE INDEX docs_hnsw ON docs USING hnsw ((v::halfvec(3)) halfvec_cosine_ops) WITH (m = 6, ef_construction = 12)",
    )));
    db.execute("ANALYZE");
    let mut client = Endpoint::working().server(&db).mcp();
    for view in ["renamed", "nested"] {
        for (column, query, index) in
            [("The text", "word7", "docs_body"), ("body", "name7", "docs_words")]
        {
            let search = json!({ "table": view, "text_column": column, "query": query, "columns": ["id"], "include_sql": true });
            let reply = client.call("fulltext_search", search.clone());
            assert_contains(plan(&db, &reply), &format!("Bitmap Index Scan on {index}"));
            assert_eq!(reply.json()["search"]["text_index"], index);
            assert_eq!(reply.json()["row_count"], 8);
            let both =
                client.call("hybrid_search", with(&search, json!({ "vector_column": "meaning" })));
            assert_scans(&db, &both, "docs_hnsw");
        }
    }
    let search = json!({ "table": "limited", "text_column": "body", "query": "name7" });
    let reply = client.call("fulltext_search", search).json();
    assert_eq!((&reply["row_count"], &reply["search"]["text_index"]), (&json!(6), &json!(null)));
}
