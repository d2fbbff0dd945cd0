//! The same searches on every kind of table, under awkward names, roles and changes.

use super::{Endpoint, vector_indexes, with};
use crate::support::*;

const ROWS: &str = "SELECT id, CASE id % 3 WHEN 0 THEN 'river permit ' ELSE 'road ' END || repeat('x ', id) AS body,
    ARRAY[id, 0, 1]::vector(3) AS v FROM generate_series(1, 120) id";

fn searches(table: &str) -> [(&'static str, Value); 5] {
    let (vector, text) = (
        json!({ "table": table, "vector_column": "v" }),
        json!({ "table": table, "text_column": "body" }),
    );
    [
        (
            "vector_search",
            with(&vector, json!({ "query_vector": [60.2, 0, 1], "limit": 70, "where": "id > 3" })),
        ),
        (
            "vector_search",
            with(
                &vector,
                json!({ "query": "river permit", "text_column": "body", "metric": "l2" }),
            ),
        ),
        (
            "hybrid_search",
            with(
                &vector,
                json!({ "query_vector": [60.2, 0, 1], "text_column": "body", "query": "permit", "limit": 100 }),
            ),
        ),
        ("fulltext_search", with(&text, json!({ "query": "river road", "limit": 50 }))),
        ("resolve_mentions", with(&text, json!({ "mentions": "rivers", "operator": "word" }))),
    ]
}

#[test]
fn partitions_views_and_shards_give_what_a_plain_table_gives() {
    let shard = |rest| {
        let index = vector_indexes("CREATE INDEX ON part USING hnsw (v vector_l2_ops)");
        Database::new(&format!(
            "CREATE EXTENSION vector; CREATE TABLE part AS SELECT * FROM ({ROWS}) r WHERE id % 2 = {rest}; {index}"
        ))
    };
    let shards = [shard(0), shard(1)];
    let db = Database::new(&format!(
        "CREATE EXTENSION vector; CREATE EXTENSION pg_trgm; CREATE EXTENSION postgres_fdw;
        CREATE TABLE plain AS {ROWS}; ALTER TABLE plain ADD PRIMARY KEY (id);
        CREATE VIEW viewed AS TABLE plain; CREATE MATERIALIZED VIEW kept AS TABLE plain;
        CREATE TABLE parted (LIKE plain) PARTITION BY RANGE (id);
        CREATE TABLE parted_1 PARTITION OF parted FOR VALUES FROM (0) TO (61); CREATE TABLE parted_2 PARTITION OF parted DEFAULT;
        INSERT INTO parted TABLE plain; CREATE INDEX ON parted USING gin (to_tsvector('english', body));
        CREATE TABLE sharded (LIKE plain) PARTITION BY LIST ((id % 2))"
    ));
    for (rest, shard) in shards.iter().enumerate() {
        let (port, name, password) = (shard.server.port(), &shard.name, shard.server.password());
        db.execute(&format!(
            "CREATE SERVER s{rest} FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host '127.0.0.1', port '{port}', dbname '{name}', extensions 'vector', options '-c enable_seqscan=off');
            CREATE USER MAPPING FOR PUBLIC SERVER s{rest} OPTIONS (user 'postgres', password '{password}');
            CREATE FOREIGN TABLE sharded_{rest} PARTITION OF sharded FOR VALUES IN ({rest}) SERVER s{rest} OPTIONS (table_name 'part')"
        ));
    }
    let mut client = Endpoint::working().server(&db).mcp();
    let wanted = searches("plain").map(|(tool, arguments)| client.call(tool, arguments).rows());
    assert_eq!(wanted.each_ref().map(|rows| rows.as_array().unwrap().len()), [70, 10, 100, 50, 5]);
    for table in ["viewed", "kept", "parted", "sharded"] {
        for ((tool, arguments), wanted) in searches(table).into_iter().zip(&wanted) {
            assert_eq!(&client.call(tool, arguments).rows(), wanted, "{tool} on {table}");
        }
    }
    let near = json!({ "table": "sharded", "vector_column": "v", "query_vector": [60.2, 0, 1], "limit": 3 });
    assert_eq!(client.call("vector_search", near).column("id"), json!([60, 61, 59]));

    // Both shards hold a row at each address, and only the one that is named may change.
    for table in
        ["parted", "sharded"].into_iter().take(if db.server.version() < 15 { 1 } else { 2 })
    {
        let update = json!({ "operation": "update", "table": table, "embedding_column": "v", "text_column": "body", "id": 3 });
        assert_eq!(client.call("vector_execute", update).column("id"), json!([3]));
        assert_eq!(
            db.value(&format!(
                "SELECT string_agg(id::text, ' ' ORDER BY id) FROM {table} WHERE v = '[1,0,1]'"
            )),
            "1 3"
        );
    }
    let literal = json!({ "operation": "update", "table": "sharded", "embedding_column": "v", "text": "road", "id": 4 });
    assert_eq!(client.call("vector_execute", literal.clone()).column("id"), json!([4]));
    // Now postgres_fdw would update by address, which is not safe behind a partitioned table.
    db.execute("ALTER SERVER s0 OPTIONS (DROP extensions)");
    for update in [literal.clone(), with(&literal, json!({ "text": null, "text_column": "body" }))]
    {
        assert_contains(client.call("vector_execute", update).error(), "cannot be sent whole");
    }
}

#[test]
fn equal_rows_of_a_view_stay_apart() {
    let db = Database::new(
        "CREATE EXTENSION vector;
        CREATE VIEW twins AS SELECT 'river' AS body, '[1,0,1]'::vector(3) AS v, '{}'::json AS extra FROM generate_series(1, 3)",
    );
    let search = json!({ "table": "twins", "vector_column": "v", "text_column": "body", "query": "river", "query_vector": [1, 0, 1] });
    let reply = db.mcp(&[]).call("hybrid_search", search);
    assert_eq!(
        (reply.column("vector_rank"), reply.column("text_rank")),
        (json!([1, 2, 3]), json!([1, 2, 3]))
    );
}

#[test]
fn extensions_may_be_in_any_schema_and_columns_have_any_name() {
    let db = Database::new(
        r#"CREATE SCHEMA "Ext s"; CREATE EXTENSION vector SCHEMA "Ext s"; CREATE EXTENSION pg_trgm SCHEMA "Ext s";
        CREATE SCHEMA "My data"; CREATE DOMAIN embedding AS "Ext s".vector(3);
        CREATE TABLE "My data".terms (rank int PRIMARY KEY, score int, distance int, distance_2 int, term int, words int, weight int,
            v int, t int, "sel""ect $1" text, "Vec; tor" embedding);
        CREATE INDEX ON "My data".terms USING gin (to_tsvector('english', "sel""ect $1"));
        INSERT INTO "My data".terms VALUES (1, 2, 3, 4, 5, 6, 7, 8, 9, 'river', NULL)"#,
    );
    let mut client = Endpoint::working().server(&db).mcp();
    let text = json!({ "schema": "My data", "table": "terms", "text_column": "sel\"ect $1" });
    let both = with(&text, json!({ "embedding_column": "Vec; tor" }));
    client
        .call(
            "vector_execute",
            with(&both, json!({ "operation": "update", "id": 1, "id_column": "rank" })),
        )
        .text();
    for (tool, arguments, key, computed) in [
        (
            "vector_search",
            with(&both, json!({ "query": "river", "text_column": null })),
            "distance_column",
            "distance_3",
        ),
        (
            "vector_search",
            with(&both, json!({ "query": "river", "lexical": "trgm" })),
            "score_column",
            "rrf",
        ),
        ("hybrid_search", with(&both, json!({ "query": "river" })), "score_column", "score_2"),
        ("fulltext_search", with(&text, json!({ "query": "river" })), "rank_column", "rank_2"),
        (
            "resolve_mentions",
            with(&text, json!({ "mentions": "river" })),
            "score_column",
            "score_2",
        ),
    ] {
        let reply = client.call(tool, arguments);
        assert_eq!(
            reply.rows()[0].as_array().unwrap()[..10],
            json!([1, 2, 3, 4, 5, 6, 7, 8, 9, "river"]).as_array().unwrap()[..],
            "{tool}"
        );
        assert_eq!(reply.json()["search"][key], computed);
        assert!(reply.column(computed)[0].is_number());
    }
}

#[test]
fn a_change_to_the_table_is_seen_by_the_next_search() {
    let db = Database::new(&format!("CREATE EXTENSION vector; CREATE TABLE docs AS {ROWS}"));
    let mut client = db.mcp(&[]);
    let search =
        json!({ "table": "docs", "vector_column": "v", "query_vector": [1, 0, 1], "limit": 1 });
    let mut after = |change: &str, more| {
        db.execute(change);
        client.call("vector_search", with(&search, more))
    };
    assert_eq!(after("", json!({})).json()["columns"], json!(["id", "body", "distance"]));
    assert_eq!(
        after("ALTER TABLE docs ADD more int", json!({})).json()["columns"],
        json!(["id", "body", "more", "distance"])
    );
    assert_eq!(
        after("ALTER TABLE docs DROP body", json!({})).json()["columns"],
        json!(["id", "more", "distance"])
    );
    assert_eq!(
        after("ALTER TABLE docs RENAME id TO key", json!({ "columns": "key" })).rows(),
        json!([[1, 0]])
    );
    let indexed = after(
        "TRUNCATE docs; CREATE INDEX fresh ON docs USING ivfflat (v vector_l2_ops)",
        json!({}),
    );
    assert_eq!(indexed.json()["search"]["vector_index"], "fresh");
    assert_eq!(after("DROP TABLE docs", json!({})).error_code(), "object_not_found");
}

#[test]
fn a_role_finds_only_the_rows_and_columns_that_it_may_read() {
    let db = Database::new(&format!(
        "CREATE EXTENSION vector; CREATE EXTENSION pg_trgm; CREATE TABLE docs AS SELECT *, 'x' AS secret FROM ({ROWS}) r;
        ALTER TABLE docs ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON docs USING (id IN (6, 9))"
    ));
    let role = db.role("GRANT SELECT (id, body, v) ON docs TO {role}");
    let mut client = Endpoint::working().server(&db).env("DATABASE_URL", db.url_as(&role)).mcp();
    for (tool, arguments) in searches("docs") {
        let reply = client.call(tool, arguments);
        assert_eq!(super::overlap(&reply.column("id"), &json!([6, 9])), 2, "{tool}");
        assert_eq!(reply.json()["row_count"], 2, "{tool}");
        assert_lacks(reply.text(), "secret");
    }
}

#[test]
fn the_schema_policy_covers_the_table_and_the_condition() {
    let db = Database::new(&format!(
        "CREATE EXTENSION vector; CREATE EXTENSION pg_trgm; CREATE TABLE docs AS {ROWS}; CREATE SCHEMA vault; CREATE TABLE vault.docs AS TABLE docs"
    ));
    let config = format!(
        "connections:\n  - {{ name: main, dsn: '{}', denied_schemas: [vault] }}",
        db.url_as(&db.reader())
    );
    let mut client = Endpoint::working()
        .pgwright(&db, &["--config", "c.yaml", "--toolset", "all"])
        .file("c.yaml", config)
        .mcp();
    for (tool, arguments) in searches("docs") {
        for more in [
            json!({ "schema": "vault" }),
            json!({ "table": "vault.docs" }),
            json!({ "where": "id IN (SELECT id FROM vault.docs)" }),
        ] {
            assert_eq!(
                client.call(tool, with(&arguments, more)).error_code(),
                "sql_rejected_by_policy",
                "{tool}"
            );
        }
    }
    for tool in ["list_searchable_columns", "list_vector_tables"] {
        assert_eq!(client.call(tool, json!({})).column("schema"), json!(["public"]));
    }
}
