//! The model that runs in process, against the vectors of sentence-transformers.

use std::fs;

use super::assert_close;
use crate::support::*;

const MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// Made by `bench/search/reference_vectors.py`.
const REFERENCE: &str = include_str!("../fixtures/embeddings/reference.json");
const TABLE: &str =
    "CREATE EXTENSION vector; CREATE TABLE texts (id serial PRIMARY KEY, body text, v vector)";

fn embed(home: &Home, db: &Database, model: &str) -> Pgwright {
    let command =
        home.pgwright(&["embed", "--allow-writes", "--table", "texts", "--text-column", "body"]);
    command.env("DATABASE_URL", db.url()).env("EMBEDDING_MODEL", format!("local:{model}"))
}

#[test]
#[ignore = "needs to download a model from Hugging Face"]
fn vectors_match_the_reference_from_the_hub_the_cache_and_a_folder() {
    let (home, db) = (Home::new(), Database::new(TABLE));
    let reference: Value = serde_json::from_str(REFERENCE).unwrap();
    db.execute(&format!(
        "INSERT INTO texts (body) SELECT json_array_elements_text($json${}$json$)",
        reference["texts"]
    ));
    let matches = |command: Pgwright, expected: &Value| {
        db.execute("UPDATE texts SET v = NULL");
        command.run().success();
        let stored = super::expected(&db, "SELECT v::text::json FROM texts ORDER BY id");
        for (stored, expected) in
            stored.as_array().unwrap().iter().zip(expected.as_array().unwrap())
        {
            assert_close(stored, expected, 1e-4);
        }
    };
    matches(embed(&home, &db, MODEL).online(), &reference["as_published"]);

    // The cached copy becomes a folder with another pooling and length, and no normalisation.
    let cached = ".cache/huggingface/hub/models--sentence-transformers--all-MiniLM-L6-v2";
    let folder = format!("{cached}/snapshots/{}", home.read(&format!("{cached}/refs/main")));
    home.write(
        &format!("{folder}/modules.json"),
        r#"[{"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}]"#,
    );
    home.write(&format!("{folder}/1_Pooling/config.json"), r#"{"pooling_mode_cls_token": true}"#);
    home.write(&format!("{folder}/sentence_bert_config.json"), r#"{"max_seq_length": 16}"#);
    matches(embed(&home, &db, MODEL).env("HF_HUB_OFFLINE", "1"), &reference["first_of_16_tokens"]);
    fs::rename(home.path(&folder), home.path("my model")).unwrap();
    matches(embed(&home, &db, "my model"), &reference["first_of_16_tokens"]);
    prompts_are_used_and_a_cut_is_told(&home, &db);
}

/// The model in the folder `my model` reads 16 tokens.
fn prompts_are_used_and_a_cut_is_told(home: &Home, db: &Database) {
    let store = |text: &str, command: Pgwright| {
        db.execute(&format!("TRUNCATE texts; INSERT INTO texts (body) VALUES ('{text}')"));
        (command.run().success(), db.value("SELECT v FROM texts"))
    };
    let command = || embed(home, db, "my model");
    assert_lacks(store(&"a ".repeat(14), command()).0, "cut");
    assert_contains(
        store(&"a ".repeat(15), command()).0,
        "1 row(s) was cut to the model's 16 tokens",
    );

    let [bare, passage, question] =
        ["tyre", "passage: tyre", "question: tyre"].map(|text| store(text, command()).1);
    let prompts =
        json!({ "prompts": { "query": "question: ", "document": "", "passage": "passage: " } });
    home.write("my model/config_sentence_transformers.json", prompts.to_string());
    assert_eq!(store("tyre", command()).1, passage);
    assert_eq!(store("tyre", command().env("EMBEDDING_DOCUMENT_PREFIX", " ")).1, bare);
    db.execute(&format!("UPDATE texts SET v = '{question}'"));
    let server = home.pgwright(&[&db.url()]).env("EMBEDDING_MODEL", "local:my model");
    let mut client = server.mcp();
    let search = |text: &str| json!({ "table": "texts", "embedding_column": "v", "query": text, "metric": "l2" });
    assert_close(
        &client.call("vector_search", search("tyre")).column("distance"),
        &json!([0]),
        1e-4,
    );
    assert_contains(
        client.call("vector_search", search(&"a ".repeat(20))).text(),
        "first 16 tokens",
    );
}

#[test]
fn nothing_is_fetched_until_a_tool_needs_it_and_a_missing_model_is_explained() {
    let (home, db) =
        (Home::new(), Database::new(&format!("{TABLE}; INSERT INTO texts (body) VALUES ('x')")));
    let hub = format!("http://127.0.0.1:{}", free_port().unwrap());
    let server = home.pgwright(&["serve"]).env("DATABASE_URL", db.url()).env("HF_ENDPOINT", &hub);
    let mut client = server.env("EMBEDDING_MODEL", format!("local:{MODEL}")).mcp();
    let search = json!({ "table": "texts", "embedding_column": "v" });
    client.call("vector_search", super::with(&search, json!({ "query_vector": [1] }))).text();
    assert!(!home.root().join(".cache").exists());
    assert_contains(
        client.call("vector_search", super::with(&search, json!({ "query": "x" }))).error(),
        "could not fetch",
    );

    home.write("other/config.json", r#"{"model_type": "llama"}"#);
    for (model, cause) in [
        (MODEL, "not in the Hugging Face cache, and HF_HUB_OFFLINE is set"),
        ("../nowhere", "there is no such folder"),
        (".", "there is no config.json"),
        ("other", "unknown variant `llama`"),
    ] {
        assert_contains(
            embed(&home, &db, model)
                .env("HF_HUB_OFFLINE", "1")
                .env("HF_ENDPOINT", &hub)
                .run()
                .exits(1),
            cause,
        );
    }
}

#[test]
#[ignore = "needs to download a model from Hugging Face"]
fn the_demo_searches_by_meaning_with_no_key() {
    let demo = pgwright(&["demo", "--search"]).env("PGWRIGHT_PG_BIN", Server::postgres().bin());
    let shown = demo.online().env("EMBEDDING_DIMENSIONS", "1536").run().success();
    let (_, found) = shown.split_once("## Results for I want my money back").unwrap();
    let first_row = found.lines().filter(|line| line.starts_with('|')).nth(2).unwrap();
    assert_contains(first_row, "Returns and refunds");
    assert_contains(&shown, "serve --demo --search");
}
