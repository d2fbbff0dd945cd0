//! Search, embeddings and vector writes.

mod backfill;
mod embeddings;
mod endpoint;
mod expansion;
mod hybrid;
mod in_specs;
mod keywords;
mod listing;
mod local_model;
mod masks;
mod recall;
mod replaced;
mod round_trips;
mod row_security;
mod tables;
mod vectors;
mod views;
mod writes;

use std::sync::LazyLock;

use endpoint::Endpoint;

use crate::support::*;

/// The `x` of the test server's pgvector 0.x: 5 brought HNSW, 7 more types, and 8 iterative scans.
fn pgvector() -> u32 {
    static RELEASE: LazyLock<u32> = LazyLock::new(|| {
        let sql = "SELECT split_part(default_version, '.', 2) FROM pg_available_extensions WHERE name = 'vector'";
        Database::shared_demo().value(sql).parse().unwrap()
    });
    *RELEASE
}

/// Tests of vector indexes need HNSW. IVFFlat is no substitute: conda-forge's pgvector 0.3 needs
/// AVX-512 to build one, and crashes the server without it.
fn lacks_hnsw() -> bool {
    pgvector() < 5
}

/// The statements that build vector indexes, or none where that cannot be done.
fn vector_indexes(sql: &str) -> &str {
    if lacks_hnsw() { "" } else { sql }
}

/// The search went through this index; or, where there can be none, compared every row and said so.
#[track_caller]
fn assert_scans(db: &Database, reply: &Reply, index: &str) {
    assert_eq!(reply.json()["search"]["scan"], if lacks_hnsw() { "exact" } else { "index" });
    match lacks_hnsw() {
        true => assert_contains(reply.text(), "so every row was compared"),
        false => assert_contains(plan(db, reply), &format!("Index Scan using {index}")),
    }
}

/// The settings that a search needs for its index, which are none where it has no index.
fn index_settings(settings: Value) -> Value {
    if lacks_hnsw() { Value::Null } else { settings }
}

/// The text with `vector` in place of the types that an older pgvector lacks.
fn portable(text: &str) -> String {
    match pgvector() {
        ..7 => text.replace("halfvec", "vector").replace("sparsevec", "vector"),
        _ => text.to_owned(),
    }
}

/// `base` with the keys of `more` added or replaced.
fn with(base: &Value, more: Value) -> Value {
    let mut merged = base.as_object().unwrap().clone();
    merged.extend(more.as_object().unwrap().clone());
    merged.into()
}

/// PostgreSQL's plan for the `sql` of a search's result.
fn plan(db: &Database, reply: &Reply) -> String {
    let session = db.session();
    let sql = reply.json()["sql"].as_str().unwrap().to_owned();
    session.execute(&format!("SET plan_cache_mode = force_generic_plan; PREPARE search AS {sql}"));
    let binds = session.value("SELECT cardinality(parameter_types) FROM pg_prepared_statements");
    let nulls = vec!["NULL"; binds.parse().unwrap()].join(", ");
    let lines = session.rows(&format!("EXPLAIN EXECUTE search({nulls})"));
    lines.into_iter().flatten().flatten().collect::<Vec<_>>().join("\n")
}

/// The first column of a query, as the JSON of a result would have it.
fn expected(db: &Database, sql: &str) -> Value {
    serde_json::from_str(&db.value(&format!("SELECT to_json(ARRAY({sql}))"))).unwrap()
}

/// How many of the items of one list are in the other.
fn overlap(left: &Value, right: &Value) -> usize {
    left.as_array().unwrap().iter().filter(|item| right.as_array().unwrap().contains(item)).count()
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

#[track_caller]
fn assert_close(left: &Value, right: &Value, tolerance: f64) {
    let (got, wanted) = (numbers(left), numbers(right));
    let is_close = got.iter().zip(&wanted).all(|(got, wanted)| (got - wanted).abs() <= tolerance);
    assert!(got.len() == wanted.len() && is_close, "{left} is not {right}");
}
