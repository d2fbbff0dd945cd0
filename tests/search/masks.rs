//! Searches and vector writes on tables with hidden and masked columns.

use super::{Endpoint, with};
use crate::support::*;

const RULES: [&str; 6] =
    ["--deny-column", "*.ssn", "--mask", "*.bio=redact", "--mask", "*.face=redact"];

/// One of two databases whose protected values differ in their words, their order and their size.
/// All of those start with `zq`.
fn twin(sign: i32) -> Database {
    Database::new(&format!(
        "CREATE EXTENSION vector; CREATE EXTENSION pg_trgm;
        CREATE TABLE docs AS SELECT secret AS token, id, 'river w' || id % 7 || repeat(' x', id % 13) AS body,
            CASE WHEN id > 2 THEN ARRAY[id % 50, 0, 1] END::vector(3) AS v,
            repeat(secret || ' ', 5 + 4 * {sign}) AS bio, secret AS ssn, ARRAY[{sign} * id, 0, 1]::vector(3) AS face
            FROM generate_series(1, 2400) id, concat('zq', 5000 + {sign} * id) secret;
        CREATE TABLE keyed AS SELECT * FROM docs WHERE id < 200; ALTER TABLE keyed ADD PRIMARY KEY (token);
        ALTER TABLE docs ADD PRIMARY KEY (id), ADD bio_words tsvector GENERATED ALWAYS AS (to_tsvector('english', bio)) STORED;
        CREATE INDEX ON docs USING gin (bio_words); CREATE INDEX ON docs USING gin (to_tsvector('english', body));
        CREATE VIEW seen AS SELECT token, bio, id, body, v, face, bio AS about FROM docs WHERE id < 200; ANALYZE"
    ))
}

#[test]
fn a_reply_does_not_depend_on_protected_values() {
    let (twins, endpoint) = ([twin(1), twin(-1)], Endpoint::working());
    let mut clients = twins.each_ref().map(|db| endpoint.server(db).args(&RULES).mcp());
    let text = json!({ "text_column": "body", "query": "river w3 zq5004" });
    let both = with(&text, json!({ "vector_column": "v" }));
    for table in ["docs", "keyed", "seen"] {
        for (tool, search) in [
            ("fulltext_search", text.clone()),
            ("fulltext_search", with(&text, json!({ "where": "bio LIKE 'zq4%' OR id > 90" }))),
            ("hybrid_search", with(&both, json!({ "expand": true }))),
            ("hybrid_search", with(&both, json!({ "columns": ["id", "face", "token"] }))),
            ("vector_search", both.clone()),
            ("vector_search", json!({ "vector_column": "v", "query_vector": [7, 0, 1] })),
            ("resolve_mentions", json!({ "text_column": "body", "mentions": "rivers w3" })),
        ] {
            let search = with(&search, json!({ "table": table }));
            let [one, other] = clients.each_mut().map(|client| client.call(tool, search.clone()));
            let what = format!("{tool} {search}");
            assert_eq!(one.rows(), other.rows(), "{what}");
            assert_eq!(one.json()["search"], other.json()["search"], "{what}");
            assert!(one.json()["row_count"].as_u64() >= Some(5), "{what}");
            assert_eq!(one.column("token")[0], "[masked]", "{what}");
            for hidden in ["zq5", "zq4", "ssn"] {
                assert_lacks(one.text() + &other.text(), hidden);
            }
        }
    }
}

#[test]
fn a_protected_column_is_neither_searched_nor_embedded() {
    let (db, endpoint) = (twin(1), Endpoint::working());
    let mut client = endpoint.server(&db).args(&RULES).mcp();
    let search =
        json!({ "table": "docs", "text_column": "body", "vector_column": "v", "query": "river" });
    let fill = json!({ "operation": "update", "table": "docs", "embedding_column": "v", "text_column": "body", "id": 1 });
    for (tool, call, protected) in [
        ("hybrid_search", &search, json!({ "text_column": "bio" })),
        ("hybrid_search", &search, json!({ "text_column": "bio_words" })),
        ("hybrid_search", &search, json!({ "text_column": "token" })),
        ("hybrid_search", &search, json!({ "table": "seen", "text_column": "about" })),
        ("vector_search", &search, json!({ "text_column": "bio", "lexical": "trgm" })),
        ("vector_search", &search, json!({ "vector_column": "face" })),
        ("vector_execute", &fill, json!({ "text_column": "bio" })),
        ("vector_execute", &fill, json!({ "embedding_column": "face" })),
    ] {
        let reply = client.call(tool, with(call, protected.clone()));
        assert!(reply.error().contains("protected_column"), "{tool} {protected}");
    }
    let hidden = client.call("hybrid_search", with(&search, json!({ "text_column": "ssn" })));
    assert_eq!(hidden.error_code(), "object_not_found");
    assert_contains(hidden.error(), "Its text columns: `body`.");
    let embed = |table, column| {
        let command = ["embed", "--allow-writes", "--table", table, "--text-column", column];
        endpoint.pgwright(&db, &command).args(&RULES).args(&["--vector-column", "v"]).run()
    };
    assert_contains(embed("docs", "body,bio").exits(1), "`docs.bio` is masked");
    assert!(endpoint.asked().is_empty());

    assert_eq!(embed("keyed", "body").success(), "Embedded 2 of 2 rows.\n");
    assert_lacks(client.call("vector_execute", fill).text(), "zq");
    // A column is judged as it is now.
    client.call("hybrid_search", search.clone()).text();
    db.execute("DROP VIEW seen; ALTER TABLE docs RENAME body TO secret; ALTER TABLE docs RENAME bio TO body");
    let renamed = client.call("hybrid_search", with(&search, json!({ "text_column": "secret" })));
    assert_contains(renamed.error(), "protected_column");
    assert_lacks(client.call("hybrid_search", search).text(), "protected_column");
}
