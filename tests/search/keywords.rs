//! `fulltext_search`: what matches, BM25, and the indexes behind it.

use std::sync::LazyLock;

use super::{assert_close, expected, overlap, plan, with};
use crate::support::*;

const NOTES: &str = "CREATE TABLE notes (id int PRIMARY KEY, body text);
    INSERT INTO notes VALUES (1, 'query latency is high'), (2, 'latency dashboard for every query of the day'),
        (3, 'a slow dashboard'), (4, 'latency latency latency'), (5, 'the well-known fix'), (6, NULL), (7, ''),
        (8, 'o''clock c:\\temp النهر')";

/// Documents whose words follow Zipf's law, as `w1`, `w2`…
fn documents(table: &str, count: usize) -> String {
    format!(
        "SELECT setseed(0.6);
        CREATE TABLE {table} WITH (autovacuum_enabled = off) AS SELECT id, body, to_tsvector('english', body) AS words FROM (
            SELECT id, (SELECT string_agg('w' || floor(300 ^ random()), ' ') FROM generate_series(1, 5 + id % 20)) AS body
            FROM generate_series(1, {count}) id) made;"
    )
}

pub static LARGE: LazyLock<Database> = LazyLock::new(|| {
    Database::new(
        &(documents("docs", 30_000)
            + "CREATE INDEX docs_gin ON docs USING gin (words); ANALYZE docs"),
    )
});

/// Textbook BM25 by another route: every lexeme of every document is unnested.
fn textbook(db: &Database, from: &str, query: &str, condition: &str, column: &str) -> Value {
    let sql = format!(
        "WITH docs AS MATERIALIZED ({from}),
        postings AS (SELECT id, lexeme, coalesce(cardinality(positions), 1) AS tf FROM docs, unnest(words)),
        lengths AS (SELECT id, sum(tf) AS length FROM postings GROUP BY id),
        corpus AS MATERIALIZED (SELECT count(words)::float8 AS n, (SELECT sum(length) FROM lengths) / count(words) AS average FROM docs),
        matched AS (SELECT id, tf, cardinality(positions) AS repeats, count(*) OVER (PARTITION BY lexeme) AS df
            FROM postings JOIN unnest(to_tsvector('english', '{query}')) USING (lexeme)),
        scores AS (SELECT id, sum(repeats * ln(1 + (n - df + 0.5) / (df + 0.5)) * tf * 2.2
                / (tf + 1.2 * (0.25 + 0.75 * length / average))) AS score
            FROM matched JOIN lengths USING (id), corpus GROUP BY id)
        SELECT {column} FROM scores WHERE {condition} ORDER BY round(score::numeric, 9) DESC, id LIMIT 10"
    );
    expected(db, &sql)
}

fn notes(query: &str) -> Value {
    json!({ "table": "notes", "text_column": "body", "query": query })
}

fn sorted_ids(reply: &Reply) -> Vec<f64> {
    let mut ids = super::numbers(&reply.column("id"));
    ids.sort_by(f64::total_cmp);
    ids
}

#[test]
fn widening_happens_only_without_a_typed_operator_and_is_always_reported() {
    let db = Database::new(NOTES);
    let mut client = db.mcp(&[]);
    for (query, query_mode, match_mode, ids, matched_with, widened, refused) in [
        ("query latency", "websearch", "all_then_any", &[1, 2][..], "all", false, false),
        ("query latency slow", "websearch", "all_then_any", &[1, 2, 3, 4], "any", true, false),
        ("query latency slow", "websearch", "all", &[], "all", false, false),
        ("query slow", "websearch", "any", &[1, 2, 3], "any", false, false),
        ("slow -dashboard", "websearch", "all_then_any", &[], "all", false, true),
        ("latency -dashboard", "websearch", "all_then_any", &[1, 4], "all", false, false),
        ("latency -dashboard", "websearch", "any", &[1, 4], "all", false, true),
        ("\"latency query\"", "websearch", "all_then_any", &[], "all", false, true),
        ("high - slow", "websearch", "all_then_any", &[1, 3], "any", true, false),
        ("(high)-slow --fix", "websearch", "all_then_any", &[1, 3, 5], "any", true, false),
        ("5\" high slow", "websearch", "all_then_any", &[1, 3], "any", true, false),
        ("latency -\"query latency\"", "websearch", "all", &[2, 4], "all", false, false),
        ("slow or high", "websearch", "all", &[1, 3], "all", false, false),
        ("well-known slow", "websearch", "all_then_any", &[3, 5], "any", true, false),
        ("\"high slow\" -dashboard", "plain", "all_then_any", &[1, 2, 3], "any", true, false),
        ("query latency", "phrase", "all_then_any", &[1], "all", false, false),
        ("latency query", "phrase", "any", &[], "all", false, true),
        ("the of", "websearch", "all_then_any", &[], "all", false, false),
        ("o'clock c:\\temp النهر & | ! ( zzz", "plain", "any", &[8], "any", false, false),
    ] {
        for ranker in ["bm25", "ts_rank"] {
            let modes =
                json!({ "query_mode": query_mode, "match_mode": match_mode, "ranker": ranker });
            let reply = client.call("fulltext_search", with(&notes(query), modes));
            let (case, search) =
                (format!("{query} as {query_mode}, {match_mode}"), &reply.json()["search"]);
            assert_eq!(
                sorted_ids(&reply),
                ids.iter().copied().map(f64::from).collect::<Vec<_>>(),
                "{case}"
            );
            let said =
                json!([search["matched_with"], search["widened"], search["widening_refused"]]);
            assert_eq!(said, json!([matched_with, widened, refused]), "{case}");
        }
    }
}

#[test]
fn a_column_that_was_parsed_in_another_language_says_so() {
    let db = Database::new(&format!(
        "{NOTES}; ALTER TABLE notes ADD words tsvector GENERATED ALWAYS AS (to_tsvector('simple', body)) STORED"
    ));
    let reply = db
        .mcp(&[])
        .call("fulltext_search", with(&notes("latency"), json!({ "text_column": "words" })));
    assert_contains(reply.text(), "`words` was parsed as 'simple'");
}

#[test]
fn a_citext_filter_ignores_case_wherever_the_extension_is() {
    let db = Database::new(&format!(
        "{NOTES}; CREATE SCHEMA aside; CREATE EXTENSION citext SCHEMA aside; ALTER TABLE notes ADD tag aside.citext DEFAULT 'Red'"
    ));
    let mut client = db.mcp(&[]);
    for (operator, value, rows) in [
        ("eq", json!("RED"), 1),
        ("in", json!(["RED"]), 1),
        ("like", json!("r%"), 1),
        ("not_in", json!(["RED"]), 0),
    ] {
        let filters =
            json!({ "filters": [{ "column": "tag", "operator": operator, "value": value }] });
        assert_eq!(
            client.call("fulltext_search", with(&notes("slow"), filters)).json()["row_count"],
            rows,
            "{operator}"
        );
    }
}

#[test]
fn the_filters_decide_whether_to_widen_and_markdown_says_so() {
    let db = Database::new(NOTES);
    let more = json!({ "where": "id > 2", "response_format": "markdown" });
    let text = db.mcp(&[]).call("fulltext_search", with(&notes("query latency"), more)).text();
    assert_contains(&text, "widened: true");
    assert_contains(&text, "latency latency latency");
}

#[test]
fn scores_are_textbook_bm25_however_the_text_is_stored() {
    let db = Database::new(&format!(
        "{} UPDATE plain SET body = NULL, words = NULL WHERE id % 50 = 0;
        CREATE TABLE indexed AS TABLE plain; CREATE INDEX ON indexed USING gin (words);
        CREATE INDEX ON indexed USING gin (to_tsvector('english', body));
        CREATE VIEW viewed AS TABLE indexed;
        CREATE TABLE weighted AS SELECT id, setweight(words, 'A') AS words FROM plain;
        CREATE TABLE stripped AS SELECT id, strip(words) AS words FROM plain",
        documents("plain", 400)
    ));
    let mut client = db.mcp(&[]);
    // The repeated term counts twice.
    let query = "w2 w17 w17 w120 absent";
    let columns = [
        ("plain", "body"),
        ("plain", "words"),
        ("indexed", "body"),
        ("indexed", "words"),
        ("viewed", "body"),
    ];
    for (table, column) in columns.into_iter().chain([("weighted", "words"), ("stripped", "words")])
    {
        for condition in ["true", "id % 3 = 0"] {
            let search = json!({ "table": table, "text_column": column, "query": query, "match_mode": "any", "where": condition });
            let reply = client.call("fulltext_search", search);
            let textbook = |what| {
                textbook(&db, &format!("SELECT id, words FROM {table}"), query, condition, what)
            };
            assert_eq!(reply.column("id"), textbook("id"), "{table}.{column} where {condition}");
            assert_close(&reply.column("rank"), &textbook("score"), 1e-9);
            assert_eq!(reply.json()["search"]["approximate"], false);
        }
    }
}

#[test]
fn one_word_scores_as_textbook_bm25_however_often_it_occurs() {
    let db = Database::new(
        "CREATE TABLE docs AS SELECT id, to_tsvector('english', repeat('w1 ', id) || repeat('w2 w3 ', id % 7)) AS words
            FROM generate_series(1, 300) id",
    );
    let mut client = db.mcp(&[]);
    for condition in ["id < 11", "id BETWEEN 120 AND 129", "id BETWEEN 250 AND 259"] {
        for query in ["w1", "w1 w2"] {
            let search = json!({ "table": "docs", "text_column": "words", "query": query, "match_mode": "any", "where": condition });
            let scores = textbook(&db, "TABLE docs", query, condition, "score");
            assert_close(&client.call("fulltext_search", search).column("rank"), &scores, 1e-12);
        }
    }
}

#[test]
fn the_other_rankers_give_postgresqls_own_order() {
    let db = Database::new(&documents("docs", 300));
    let mut client = db.mcp(&[]);
    for ranker in ["ts_rank", "ts_rank_cd"] {
        let search = json!({ "table": "docs", "text_column": "body", "query": "w3 w9", "match_mode": "any", "ranker": ranker });
        let sql = format!(
            "SELECT id FROM docs WHERE words @@ 'w3 | w9' ORDER BY {ranker}(words, 'w3 | w9') DESC, id LIMIT 10"
        );
        assert_eq!(client.call("fulltext_search", search).column("id"), expected(&db, &sql));
    }
}

#[test]
fn a_large_table_is_pruned_says_so_and_keeps_the_best() {
    let (mut client, query) = (LARGE.mcp(&[]), "w2 w5 w11 w30 w70");
    let search = json!({ "table": "docs", "text_column": "words", "query": query, "match_mode": "any", "include_sql": true });
    let reply = client.call("fulltext_search", search.clone());
    assert_contains(plan(&LARGE, &reply), "Bitmap Index Scan on docs_gin");
    assert_eq!(reply.json()["search"]["approximate"], true);
    assert_eq!(reply.json()["columns"], json!(["id", "body", "words", "rank"]));
    assert!(
        overlap(&reply.column("id"), &textbook(&LARGE, "TABLE docs", query, "true", "id")) >= 9
    );
    // The few rows with the rare word are sure to win, so those with only the common one are not scored.
    let rare = client.call("fulltext_search", with(&search, json!({ "query": "w2 w299" })));
    assert_contains(rare.json()["sql"].as_str().unwrap(), "scored");
    assert!(
        overlap(&rare.column("id"), &textbook(&LARGE, "TABLE docs", "w2 w299", "true", "id")) >= 9
    );
    // A filter leaves few of the best candidates, so more are taken in.
    let filtered =
        client.call("fulltext_search", with(&search, json!({ "where": "id % 1000 = 7" })));
    assert!(
        overlap(
            &filtered.column("id"),
            &textbook(&LARGE, "TABLE docs", query, "id % 1000 = 7", "id")
        ) >= 9
    );
    assert_eq!(filtered.json()["row_count"], 10);
}

#[test]
fn statistics_that_are_out_of_date_are_not_used() {
    let db = Database::new(
        "CREATE TABLE docs WITH (autovacuum_enabled = off) AS SELECT id, 'old:1'::tsvector AS words FROM generate_series(1, 21000) id;
        CREATE INDEX ON docs USING gin (words); ANALYZE docs",
    );
    let mut client = db.mcp(&[]);
    let search = json!({ "table": "docs", "text_column": "words", "query": "old", "limit": 1 });
    assert_eq!(
        client.call("fulltext_search", search.clone()).json()["search"]["approximate"],
        true
    );
    db.execute("INSERT INTO docs SELECT id, 'new:1' FROM generate_series(21001, 42000) id");
    let reply = client.call("fulltext_search", search);
    assert_eq!(reply.json()["search"]["approximate"], false);
    assert_close(&reply.column("rank"), &json!([2f64.ln()]), 1e-9);
}

#[test]
fn every_usual_kind_of_index_is_used() {
    let db = Database::new(&format!(
        "{} CREATE EXTENSION citext;
        CREATE TABLE kinds AS SELECT body AS plain, body::varchar(999) AS \"Short\", body::citext AS caseless, body AS nullable,
            body::varchar AS either, body AS twinned, body AS simple FROM docs;
        ALTER TABLE kinds ADD twin tsvector GENERATED ALWAYS AS (to_tsvector('english', twinned)) STORED;
        CREATE INDEX on_plain ON kinds USING gin (to_tsvector('english', plain));
        CREATE INDEX on_short ON kinds USING gin (to_tsvector('english', \"Short\"));
        CREATE INDEX on_caseless ON kinds USING gin (to_tsvector('english', caseless));
        CREATE INDEX on_nullable ON kinds USING gin (to_tsvector('english', coalesce(nullable, '')));
        CREATE INDEX on_either ON kinds USING gin (to_tsvector('english', coalesce(either, '')));
        CREATE INDEX on_twinned ON kinds USING gin (twin);
        CREATE INDEX on_simple ON kinds USING gin (to_tsvector('simple', simple)); ANALYZE",
        documents("docs", 1_000)
    ));
    let mut client = db.mcp(&[]);
    let search = |column: &str, language| json!({ "table": "kinds", "text_column": column, "query": "w200", "language": language, "include_sql": true });
    for column in ["plain", "Short", "caseless", "nullable", "either", "twinned", "simple"] {
        let reply = client.call(
            "fulltext_search",
            search(column, if column == "simple" { "simple" } else { "english" }),
        );
        let index = format!("on_{}", column.to_lowercase());
        assert_contains(plan(&db, &reply), &format!("Bitmap Index Scan on {index}"));
        assert_eq!(reply.json()["search"]["text_index"], index);
    }
    assert_contains(
        client.call("fulltext_search", search("simple", "english")).text(),
        "It has one for the language 'simple'.",
    );
    assert_contains(
        client.call("fulltext_search", search("plain", "englsh")).error(),
        "Did you mean `english`?",
    );
    assert_eq!(
        client.call("fulltext_search", search("plain", "english'); --")).error_code(),
        "invalid_parameter"
    );
}

#[test]
fn rare_words_that_few_rows_have_give_way_to_the_common_ones() {
    let db = Database::new(
        "CREATE TABLE notes AS SELECT id, CASE WHEN id <= 12 THEN 'rare' || id ELSE 'common' || id % 2 END AS body
            FROM generate_series(1, 4000) id",
    );
    let rare: String = (1..=12).map(|id| format!("rare{id} ")).collect();
    let search = with(&notes(&(rare + "common0 common1")), json!({ "limit": 20 }));
    let reply = db.mcp(&[]).call("fulltext_search", search);
    assert_eq!(sorted_ids(&reply), Vec::from_iter((1..=20).map(f64::from)));
}
