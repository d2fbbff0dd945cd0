//! `vector_execute`.

use std::sync::Arc;

use super::endpoint::Answer;
use super::{Endpoint, with};
use crate::support::*;

pub fn docs(count: usize) -> Database {
    Database::new(&format!(
        "CREATE EXTENSION vector; CREATE TABLE docs (id int PRIMARY KEY, body text, v vector(3));
        INSERT INTO docs SELECT id, repeat('river ', id) FROM generate_series(1, {count}) id"
    ))
}

/// How many rows have the vector of their own text, and how many have another.
pub fn tally(db: &Database) -> String {
    let is_own = "v = ARRAY[length(body) / 6, 0, 1]::vector";
    db.value(&format!("SELECT count(*) FILTER (WHERE {is_own}) || ' right, ' || count(*) FILTER (WHERE NOT {is_own}) || ' wrong' FROM docs"))
}

/// Refuses any request that holds the text of row 7.
pub fn refusing_row_7() -> Endpoint {
    Endpoint::new(|asked| match asked.texts.contains(&"river ".repeat(7)) {
        true => Answer::error(400, "input is too long"),
        false => Answer::vectors(asked),
    })
}

fn update(more: Value) -> Value {
    with(&json!({ "operation": "update", "table": "docs", "embedding_column": "v" }), more)
}

fn fill() -> Value {
    update(json!({ "text_column": "body", "where": "v IS NULL", "limit": 100 }))
}

#[test]
fn rows_are_filled_in_batches_that_the_endpoint_takes() {
    let endpoint = Endpoint::new(|asked| {
        if asked.texts.len() > 10 {
            Answer::error(400, "at most 10")
        } else {
            Answer::vectors(asked)
        }
    });
    let db = docs(35);
    assert_eq!(
        endpoint.server(&db).mcp().call("vector_execute", fill()).json()["rows_affected"],
        35
    );
    assert_eq!(tally(&db), "35 right, 0 wrong");
    let sizes: Vec<_> = endpoint.asked().iter().map(|asked| asked.texts.len()).collect();
    assert_eq!(sizes, [32, 16, 8, 8, 8, 8, 3]);
}

#[test]
fn a_row_that_the_model_refuses_is_named_and_not_sent_again() {
    let (db, endpoint) = (docs(20), refusing_row_7());
    let mut client = endpoint.server(&db).mcp();
    let reply = client.call("vector_execute", fill());
    assert_eq!(
        (&reply.json()["not_embedded"], tally(&db).as_str()),
        (&json!(["id = 7"]), "19 right, 0 wrong")
    );
    assert_contains(reply.text(), "400 Bad Request: input is too long");
    let requests = endpoint.asked().len();
    assert_contains(client.call("vector_execute", fill()).error(), "the row with id = 7");
    assert_eq!(endpoint.asked().len(), requests);
}

#[test]
fn a_fault_in_a_later_batch_leaves_every_row_as_it_was() {
    let endpoint = Endpoint::new(|asked| {
        if asked.number > 0 { Answer::error(404, "gone") } else { Answer::vectors(asked) }
    });
    let db = docs(40);
    assert_eq!(
        endpoint.server(&db).mcp().call("vector_execute", fill()).error_code(),
        "embedding_failed"
    );
    assert_eq!(tally(&db), "0 right, 0 wrong");
}

#[test]
fn no_transaction_is_open_meanwhile_and_a_changed_text_gets_no_vector() {
    let db = Arc::new(docs(3));
    let meddling = Arc::clone(&db);
    let endpoint = Endpoint::new(move |asked| {
        let open = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'";
        meddling.execute("UPDATE docs SET body = upper(body) WHERE id = 2");
        if meddling.value(open) == "0" {
            Answer::vectors(asked)
        } else {
            Answer::error(403, "a transaction is open")
        }
    });
    let mut client = endpoint.server(&db).mcp();
    let reply = client.call("vector_execute", fill());
    assert_eq!(reply.column("id"), json!([1, 3]));
    assert_contains(reply.text(), "1 row(s) changed while their text was embedded");
    assert_eq!(db.value("SELECT string_agg(id::text, ' ') FROM docs WHERE v IS NULL"), "2");
    client
        .call(
            "vector_search",
            json!({ "table": "docs", "embedding_column": "v", "query": "river" }),
        )
        .text();
}

#[test]
fn the_limit_holds_and_blank_text_is_skipped() {
    let db = docs(14);
    db.execute("UPDATE docs SET body = CASE id WHEN 1 THEN E' \\n' END WHERE id < 3");
    let reply = Endpoint::working()
        .server(&db)
        .mcp()
        .call("vector_execute", with(&fill(), json!({ "limit": null })));
    assert_eq!(
        (reply.column("id"), &reply.json()["has_more"]),
        (json!((3..13).collect::<Vec<_>>()), &json!(true))
    );
}

#[test]
fn an_update_that_finds_nothing_says_so() {
    let db = docs(0);
    let reply = Endpoint::working().server(&db).mcp().call("vector_execute", fill());
    assert_eq!(reply.json()["rowCount"], 0);
    assert_contains(reply.text(), "No row matches");
}

#[test]
fn a_literal_text_goes_to_exactly_one_row() {
    let db = docs(3);
    let mut client = Endpoint::working().server(&db).mcp();
    let mut write =
        |more| client.call("vector_execute", update(with(&json!({ "text": "road" }), more)));
    assert_eq!(write(json!({ "where": "id > 1" })).error_code(), "too_many_rows_affected");
    assert_contains(write(json!({ "id": 9 })).error(), "none matches");
    assert_contains(write(json!({ "id": 1, "dry_run": true })).text(), "Rolled back");
    assert_eq!(tally(&db), "0 right, 0 wrong");
    assert_eq!(write(json!({ "id": "2" })).rows(), json!([[2, "river river "]]));
    assert_eq!(db.value("SELECT string_agg(id || v::text, ' ') FROM docs"), "2[0,1,1]");
}

#[test]
fn arguments_that_do_not_go_together_are_refused_before_anything_is_embedded() {
    let (db, endpoint) = (docs(1), Endpoint::working());
    let mut client = endpoint.server(&db).mcp();
    for (arguments, cause) in [
        (json!({ "text": "x" }), "needs `id` or `where`"),
        (json!({ "text": "x", "id": 1, "where": "true" }), "not both"),
        (json!({ "id": 1 }), "exactly one of"),
        (json!({ "id": 1, "text": "x", "text_column": "body" }), "exactly one of"),
        (json!({ "id": 1, "text": "x", "fields": { "body": "y" } }), "only the vector"),
        (json!({ "text": "x", "where": "true; DELETE FROM docs" }), "sql_rejected_by_policy"),
        (json!({ "operation": "insert", "text": " " }), "not blank"),
        (
            json!({ "operation": "insert", "text": "x", "fields": { "v": "[1,2,3]" } }),
            "cannot set `v`",
        ),
        (json!({ "operation": "insert", "text": "x", "fields": { "bdy": "y" } }), "`body`"),
    ] {
        assert_contains(client.call("vector_execute", update(arguments)).error(), cause);
    }
    assert!(endpoint.asked().is_empty());
}

#[test]
fn nothing_is_written_unless_writes_are_allowed() {
    let (db, endpoint) = (docs(1), Endpoint::working());
    let mut client = endpoint.pgwright(&db, &["--toolset", "all"]).mcp();
    assert!(!client.tool_names().contains(&"vector_execute".to_owned()));
    assert!(client.call("vector_execute", fill()).is_error());
    assert_contains(
        endpoint
            .pgwright(&db, &["embed", "--table", "docs", "--text-column", "body"])
            .run()
            .exits(1),
        "--allow-writes",
    );
    assert_eq!(tally(&db), "0 right, 0 wrong");
}

#[test]
fn a_vector_of_zeros_is_never_stored() {
    let endpoint = Endpoint::new(|asked| {
        let item = |text: &String| json!({ "embedding": [text.len() / 12, 0, 0] });
        Answer::data(asked.texts.iter().map(item).collect())
    });
    let db = docs(2);
    let mut client = endpoint.server(&db).mcp();
    for write in [json!({ "operation": "insert", "fields": { "id": 3 } }), json!({ "id": 1 })] {
        let reply = client.call("vector_execute", update(with(&write, json!({ "text": "x" }))));
        assert_contains(reply.error(), "all zeros");
    }
    assert_eq!(client.call("vector_execute", fill()).json()["not_embedded"], json!(["id = 1"]));
    assert_eq!(db.value("SELECT string_agg(id || v::text, ' ') FROM docs"), "2[1,0,0]");
}
