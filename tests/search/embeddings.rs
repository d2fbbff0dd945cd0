//! The embeddings endpoint: what is sent to it, and what its faults lead to.

use std::thread;

use super::endpoint::{Answer, Asked, vector};
use super::{Endpoint, with};
use crate::support::*;

const DOCS: &str =
    "CREATE EXTENSION vector; CREATE TABLE docs (id int PRIMARY KEY, body text, v vector(3));
    INSERT INTO docs VALUES (1, 'river', '[1,0,1]'), (2, 'road', '[0,1,1]'), (3, 'sky', '[0,0,1]')";

fn search(query: Value) -> Value {
    json!({ "table": "docs", "embedding_column": "v", "query": query, "limit": 1, "columns": "id", "include_scores": false })
}

fn first_ids(reply: &Reply) -> Value {
    reply.json()["groups"]
        .as_array()
        .unwrap()
        .iter()
        .map(|group| group["rows"][0][0].clone())
        .collect()
}

#[test]
fn strings_are_embedded_in_one_request_and_remembered() {
    let (db, endpoint) = (Database::new(DOCS), Endpoint::working());
    let mut client =
        endpoint.server(&db).env("EMBEDDING_API_KEY", "k3y").env("EMBEDDING_DIMENSIONS", "3").mcp();
    let mut texts: Vec<_> = (0..19).map(|number| format!("road {number}")).collect();
    texts.push("river".into());
    assert_eq!(first_ids(&client.call("vector_search", search(json!(texts))))[19], 1);
    assert_eq!(
        first_ids(&client.call("vector_search", search(json!(["road 3", "sky", "river"])))),
        json!([2, 3, 1])
    );
    let asked = endpoint.asked();
    assert_eq!(
        asked[0].body,
        json!({ "model": "counts", "input": texts, "encoding_format": "float" })
    );
    assert_contains(&asked[0].head, "authorization: Bearer k3y");
    assert_eq!((asked.len(), &asked[1].body["input"]), (2, &json!(["sky"])));
}

#[test]
fn a_first_item_without_an_index_goes_to_the_first_text() {
    let endpoint = Endpoint::new(|asked| {
        let [first, second, third] = [0, 1, 2].map(|index| vector(&asked.texts[index]));
        Answer::data(
            json!([{ "embedding": first }, { "index": 2, "embedding": third }, { "index": 1, "embedding": second }]),
        )
    });
    let db = Database::new(DOCS);
    let reply =
        endpoint.server(&db).mcp().call("vector_search", search(json!(["sky", "river", "road"])));
    assert_eq!(first_ids(&reply), json!([3, 1, 2]));
}

#[test]
fn a_busy_endpoint_is_asked_again() {
    let endpoint = Endpoint::new(|asked| match asked.number {
        0 => Answer { headers: "retry-after-ms: 5\r\n", ..Answer::error(429, "slow down") },
        1 => Answer::error(503, "loading"),
        _ => Answer::vectors(asked),
    });
    let db = Database::new(DOCS);
    assert_eq!(
        endpoint.server(&db).mcp().call("vector_search", search(json!("road"))).rows(),
        json!([[2]])
    );
}

#[test]
fn a_passing_fault_is_not_blamed_on_the_text() {
    let db = Database::new(DOCS);
    for status in [408, 500, 529] {
        let endpoint = Endpoint::new(move |asked| match asked.number {
            0 => Answer::error(status, "try again"),
            _ => Answer::vectors(asked),
        });
        let reply = endpoint.server(&db).mcp().call("vector_search", search(json!("road")));
        assert_eq!((reply.rows(), endpoint.asked().len()), (json!([[2]]), 2), "{status}");
    }
}

#[test]
fn a_batch_that_the_model_fails_on_is_halved_and_not_repeated() {
    let db = Database::new(DOCS);
    for (status, message) in [(424, "CUDA out of memory"), (500, "input is too large to process")] {
        let endpoint = Endpoint::new(move |asked| match asked.texts.len() {
            1 => Answer::vectors(asked),
            _ => Answer::error(status, message),
        });
        let reply =
            endpoint.server(&db).mcp().call("vector_search", search(json!(["road", "sky"])));
        assert_eq!((first_ids(&reply), endpoint.asked().len()), (json!([2, 3]), 3), "{status}");
    }
}

#[test]
fn an_endpoint_that_refuses_the_format_is_not_told_it_again() {
    let endpoint = Endpoint::new(|asked| match asked.body.get("encoding_format") {
        Some(_) => Answer::error(400, "'float' is not valid for 'encoding_format'"),
        None => Answer::vectors(asked),
    });
    let db = Database::new(DOCS);
    let mut client = endpoint.server(&db).mcp();
    for (text, id) in [("road", 2), ("sky", 3)] {
        assert_eq!(client.call("vector_search", search(json!(text))).rows(), json!([[id]]));
    }
    assert_eq!(endpoint.asked().len(), 3);
}

#[test]
fn only_an_azure_deployment_gets_the_key_in_its_own_header() {
    let db = Database::new(DOCS);
    let deployment = "/openai/deployments/small/embeddings?api-version=2024-10-21";
    for (path, key, expected) in [
        (deployment, "k3y", true),
        (deployment, "eyJ.a.b", false),
        ("/v1/embeddings", "k3y", false),
    ] {
        let endpoint = Endpoint::working();
        let url = endpoint.url().replace("/v1/embeddings", path);
        let server = endpoint.server(&db).env("EMBEDDING_URL", url).env("EMBEDDING_API_KEY", key);
        server.mcp().call("vector_search", search(json!("road"))).rows();
        let head = &endpoint.asked()[0].head;
        assert_contains(head, &format!("POST {path} "));
        assert_eq!(head.contains(&format!("api-key: {key}")), expected, "{head}");
    }
}

#[test]
fn a_base_url_is_told_what_it_lacks() {
    let (db, endpoint) = (Database::new(DOCS), Endpoint::new(|_| Answer::error(404, "no page")));
    let server =
        endpoint.server(&db).env("EMBEDDING_URL", endpoint.url().replace("/embeddings", ""));
    assert_contains(
        server.mcp().call("vector_search", search(json!("road"))).error(),
        "must be the full URL",
    );
}

#[test]
fn each_fault_is_named_and_nothing_is_written() {
    type Fault = fn(&Asked) -> Answer;
    let db = Database::new(DOCS);
    let never: Fault = |_| loop {
        thread::park();
    };
    let working: Fault = Answer::vectors;
    let faults: [(Fault, (&str, &str), &str); 13] = [
        (never, ("EMBEDDING_TIMEOUT_MS", "100"), "timed out after 100 ms"),
        (working, ("EMBEDDING_URL", "localhost:11434"), "must be a full URL"),
        (working, ("EMBEDDING_MODEL", ""), "no embedding model is set"),
        (working, ("EMBEDDING_TIMEOUT_MS", "soon"), "EMBEDDING_TIMEOUT_MS must be a whole number"),
        (working, ("EMBEDDING_DIMENSIONS", "384"), "3 dimensions, but EMBEDDING_DIMENSIONS is 384"),
        (working, ("EMBEDDING_MAX_RESPONSE_BYTES", "10"), "more than 10 bytes"),
        (
            |_| Answer { headers: "retry-after: 0\r\n", ..Answer::error(429, "busy") },
            ("X", ""),
            "429 Too Many Requests: busy (attempt 4",
        ),
        (
            |_| Answer { headers: "retry-after: 900\r\n", ..Answer::error(429, "busy") },
            ("X", ""),
            "(attempt 1; it asks for a wait of 900s)",
        ),
        (
            |_| Answer {
                headers: "retry-after: Fri, 01 Jan 2100 00:00:00 GMT\r\n",
                ..Answer::error(503, "busy")
            },
            ("X", ""),
            "(attempt 1; it asks for a wait of",
        ),
        (
            |_| Answer {
                body: json!([{ "error": { "message": "no model" } }]),
                ..Answer::error(404, "")
            },
            ("X", ""),
            "404 Not Found: no model (check",
        ),
        (|_| Answer::error(400, "no such model"), ("X", ""), "400 Bad Request: no such model"),
        (
            |_| Answer::error(401, "wrong key s3cr3t"),
            ("EMBEDDING_API_KEY", "s3cr3t"),
            "wrong key *** (check EMBEDDING_API_KEY)",
        ),
        // Only the last vector is too short.
        (
            |asked| {
                Answer::data(
                    (1..=asked.texts.len())
                        .rev()
                        .map(|left| json!({ "embedding": vec![1; left.min(2) + 1] }))
                        .collect(),
                )
            },
            ("X", ""),
            "has 2 dimensions, but the column `v` has 3",
        ),
    ];
    let write = json!({ "table": "docs", "embedding_column": "v", "text_column": "body" });
    let calls = [
        ("vector_search", search(json!("road"))),
        ("vector_execute", with(&write, json!({ "operation": "update", "where": "true" }))),
        (
            "vector_execute",
            with(&write, json!({ "operation": "insert", "text": "new", "fields": { "id": 4 } })),
        ),
    ];
    let before = db.rows("SELECT xmin, * FROM docs");
    for (answer, (name, value), cause) in faults {
        let mut client = Endpoint::new(answer).server(&db).env(name, value).mcp();
        for (tool, arguments) in &calls {
            let reply = client.call(tool, arguments.clone());
            assert_eq!(reply.error_code(), "embedding_failed");
            assert_contains(reply.error(), cause);
        }
    }
    assert_eq!(db.rows("SELECT xmin, * FROM docs"), before);
}

#[test]
fn an_endpoint_that_is_down_is_named_without_its_password() {
    let db = Database::new(DOCS);
    let url =
        format!("http://me:s3cr3t@127.0.0.1:{}/v1/embeddings?key=s3cr3t", free_port().unwrap());
    let error = Endpoint::working()
        .server(&db)
        .env("EMBEDDING_URL", url)
        .mcp()
        .call("vector_search", search(json!("road")))
        .error();
    assert_contains(&error, "/v1/embeddings could not be reached: Connection refused");
    assert_lacks(&error, "s3cr3t");
}

#[test]
fn a_spec_can_take_text_as_an_embedding_with_settings_from_the_config() {
    let (db, endpoint) = (Database::new(DOCS), Endpoint::working());
    let spec = "name: closest\ndescription: The closest document.\nparams: { topic: embedding }\n\
        sql: SELECT id FROM docs ORDER BY v <=> {{ topic }} LIMIT 1";
    let config = format!(
        "connections: [{{ name: main, dsn: '{}' }}]\nembeddings: {{ url: '{}', model: counts, query_prefix: 'query: ' }}",
        db.url_as(&db.reader()),
        endpoint.url()
    );
    let mut client = pgwright(&["--config", "c.yaml", "--tools", "t.yaml"])
        .file("c.yaml", config)
        .file("t.yaml", spec)
        .mcp();
    assert_eq!(client.call_json("closest", json!({ "topic": "a road" })).rows(), json!([[2]]));
    assert_eq!(endpoint.asked()[0].texts, ["query: a road"]);
}

#[test]
fn a_model_finds_a_table_that_shares_no_word_with_the_question() {
    let db = Database::new(
        "CREATE TABLE ledger (); CREATE TABLE rivers AS SELECT 'Indus' AS name; CREATE TABLE roads (); ANALYZE",
    );
    let question = json!({ "question": "Which streams are there?", "limit": 1 });
    let endpoint = Endpoint::new(|asked| {
        let texts = asked.texts.iter().map(|text| text.replace("stream", "river")).collect();
        Answer::vectors(&Asked { texts, ..asked.clone() })
    });
    let reply = endpoint.server(&db).mcp().call_json("schema_map", question.clone());
    assert_eq!(
        (reply.column("table"), &reply.json()["notices"]),
        (json!(["rivers"]), &Value::Null)
    );
    assert!(endpoint.asked().iter().all(|asked| !asked.texts.concat().contains("Indus")));

    let broken = Endpoint::new(|_| Answer::error(401, "no key"));
    assert_contains(
        broken.server(&db).mcp().call("schema_map", question).text(),
        "Ranked by words alone",
    );
}
