//! Parameters of the type `embedding` in users' specs.

use super::Endpoint;
use crate::support::*;

const DOCS: &str = "CREATE EXTENSION vector; CREATE TABLE docs (id serial, body text, v vector(3))";

const SPECS: &str = "
name: store
description: d
access: write
params:
  body: string
  vector: { type: embedding, of: body }
sql: INSERT INTO docs (body, v) VALUES ({{ body }}, {{ vector }})
---
name: store_all
description: d
access: write
params:
  docs: { type: list, items: { type: object, fields: { title: string, text: embedding } } }
sql: |
  INSERT INTO docs (body, v) VALUES
  {% for doc in docs %} ({{ doc.title }}, {{ doc.text }}) {{ ',' if not loop.last }} {% endfor %}
---
name: nearest
description: d
params:
  topics: { type: list, items: embedding }
sql: SELECT (SELECT body FROM docs ORDER BY v <-> topic LIMIT 1) FROM unnest({{ topics }}::vector[]) topic
";

#[test]
fn a_write_stores_a_documents_vector_and_a_list_of_queries_is_an_array() {
    let (db, endpoint) = (Database::new(DOCS), Endpoint::working());
    let run = |command: &[&str]| {
        let run = endpoint.pgwright(&db, command).args(&["--tools", "t.yaml", "--allow-writes"]);
        let run = run.env("EMBEDDING_QUERY_PREFIX", "q: ").env("EMBEDDING_DOCUMENT_PREFIX", "d: ");
        run.file("t.yaml", SPECS)
    };
    run(&["spec", "check", "--live"]).run().success();
    let mut client = run(&["serve", "--toolset", "none"]).mcp();
    assert_eq!(client.tools()[1]["inputSchema"]["required"], json!(["body"]));
    client.call("store", json!({"body": "a river"})).text();
    let docs = json!([{"title": "one", "text": "road"}, {"title": "two", "text": "road road"}]);
    client.call("store_all", json!({"docs": docs})).text();
    assert_eq!(
        db.value("SELECT string_agg(body || v::text, ' ' ORDER BY id) FROM docs"),
        "a river[1,0,1] one[0,1,1] two[0,2,1]"
    );
    let found = client.call_json("nearest", json!({"topics": ["road, road", "river"]}));
    assert_eq!(found.rows(), json!([["two"], ["a river"]]));
    let texts: Vec<_> = endpoint.asked().into_iter().map(|asked| asked.texts.join("|")).collect();
    assert_eq!(texts, ["d: a river", "d: road|d: road road", "q: road, road|q: river"]);
}

#[test]
fn an_embedding_that_is_used_as_text_fails_the_live_check() {
    let db = Database::new(DOCS);
    for sql in [
        "SELECT id FROM docs WHERE body = {{ e }}",
        "SELECT id FROM docs WHERE to_tsvector(body) @@ plainto_tsquery({{ e }})",
        "SELECT id FROM docs WHERE body = {{ o.e }}",
        "SELECT id FROM docs WHERE body = ANY({{ l }})",
        "SELECT id FROM docs WHERE body ILIKE {{ e }} ORDER BY v <=> {{ e }}::vector",
        "SELECT id, v <=> {{ e }} FROM docs WHERE body ILIKE {{ e }}::text",
    ] {
        let declared = [
            ("{{ e", "e: embedding"),
            ("{{ o", "o: {type: object, fields: {e: embedding}}"),
            ("{{ l", "l: {type: list, items: embedding}"),
        ];
        let (_, param) = declared.iter().find(|(slot, _)| sql.contains(slot)).unwrap();
        let spec = format!("name: t\ndescription: d\nparams: {{{param}}}\nsql: {sql}");
        let run = db.pgwright(&["spec", "check", "--live", "t.yaml"]).file("t.yaml", spec).run();
        assert_contains(run.exits(1), "is a vector, but PostgreSQL reads it as text");
    }
}
