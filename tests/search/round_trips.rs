//! How often a search waits for the database.

use super::keywords::LARGE;
use super::{Endpoint, lacks_hnsw, vector_indexes, with};
use crate::support::*;

#[test]
fn a_search_takes_at_most_three_round_trips_and_fewer_on_a_table_that_it_knows() {
    let db = Database::new(
        "CREATE EXTENSION vector; CREATE EXTENSION pg_trgm;
        CREATE TABLE docs AS SELECT id, 'river w' || id % 70 AS body, ARRAY[id, 0, 1]::vector(3) AS v FROM generate_series(1, 600) id;
        CREATE INDEX ON docs USING gin (to_tsvector('english', body))",
    );
    db.execute(vector_indexes(
        "CREATE INDEX ON docs USING hnsw (v vector_l2_ops) WITH (m = 6, ef_construction = 12)",
    ));
    let relay = Relay::to(&db);
    let mut client = Endpoint::working().server(&db).env("DATABASE_URL", &relay.url).mcp();
    client.query("SELECT v FROM docs LIMIT 1").text();
    let (text, vector) =
        (json!({ "text_column": "body" }), json!({ "vector_column": "v", "metric": "l2" }));
    let both = with(&with(&text, vector.clone()), json!({ "query": "river road" }));
    // The trips on a table that was searched lately. Any other costs one more.
    let searches = [
        ("fulltext_search", with(&text, json!({ "query": "river road", "where": "id > 3" })), 2),
        ("hybrid_search", both.clone(), 2),
        ("hybrid_search", with(&both, json!({ "where": "id > 3" })), 2),
        ("hybrid_search", with(&both, json!({ "expand": true })), 3),
        // Where it sees no index beneath a view, it asks the planner.
        (
            "vector_search",
            with(&vector, json!({ "query": "river" })),
            1 + usize::from(lacks_hnsw()),
        ),
        (
            "vector_search",
            with(&both, json!({ "query": ["river", "road w7"], "where": "id > 3" })),
            2,
        ),
        ("resolve_mentions", with(&text, json!({ "mentions": ["river", "road"] })), 1),
    ];
    for (place, (tool, search, trips)) in searches.into_iter().enumerate() {
        db.execute(&format!(r#"CREATE VIEW "Docs_{place}" AS TABLE docs"#));
        for expected in [trips + 1, trips] {
            relay.trips();
            client.call(tool, with(&search, json!({ "table": format!("Docs_{place}") }))).text();
            assert_eq!(relay.trips(), expected, "{tool} {search}");
        }
    }
}

#[test]
fn a_filter_costs_a_large_table_no_further_round_trip() {
    let relay = Relay::to(&LARGE);
    let mut client = pgwright(&[&relay.url]).mcp();
    let search = json!({ "table": "docs", "text_column": "words", "query": "w2 w5 w11 w30 w70", "match_mode": "any" });
    client.call("fulltext_search", search.clone()).text();
    for filter in ["id % 3 = 1", "id % 40 = 7", "id % 1000 = 7"] {
        relay.trips();
        client.call("fulltext_search", with(&search, json!({ "where": filter }))).text();
        assert_eq!(relay.trips(), 2, "{filter}");
    }
}
