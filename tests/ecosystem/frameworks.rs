//! Agent frameworks offer every tool to a model, and carry its call to the database and back.

use std::collections::BTreeMap;

use super::model::{Api, LAST_WORD, Model};
use super::programs::{isolated, listed, run, serving};
use crate::support::*;

/// What a model needs of a schema, in whichever case its types are spelt.
fn outline(schema: &Value) -> Value {
    let properties = schema["properties"].as_object().into_iter().flatten();
    json!({
        "type": schema["type"].as_str().map(str::to_lowercase),
        "description": schema["description"],
        "enum": schema["enum"],
        "required": schema["required"].as_array().filter(|names| !names.is_empty()),
        "properties": Value::from_iter(properties.map(|(name, inner)| (name, outline(inner)))),
        "items": schema.get("items").map(outline),
        "anyOf": schema["anyOf"].as_array().map(|all| Value::from_iter(all.iter().map(outline))),
    })
}

/// Each tool's description and outline, by its name.
fn outlines(tools: &[Value], schema: &str) -> BTreeMap<String, Value> {
    let entry = |tool: &Value| {
        let name = tool["name"].as_str().unwrap().to_owned();
        (name, json!([tool["description"], outline(&tool[schema])]))
    };
    tools.iter().map(entry).collect()
}

fn converse(interpreter: &str, script: &str, api: Api) {
    let db = Database::new("CREATE TABLE stock AS SELECT 7 AS id, 'brass bell' AS item");
    let home = Home::new();
    let args = serving(&db, &home, "all");
    let model =
        Model::start(api, json!({"sql": "SELECT item FROM stock WHERE id = $1", "params": ["7"]}));
    let mut agent = isolated(interpreter, &home);
    agent.arg(repository("tests/fixtures/frameworks").join(script));
    agent.args([&model.url, env!("CARGO_BIN_EXE_pgwright")]).args(&args);
    assert_eq!(run(&mut agent).success().trim(), LAST_WORD);

    let [first, second] = model.requests().try_into().unwrap();
    let offered = outlines(&api.functions(&first), "parameters");
    let tools = outlines(&listed(&home, &args), "inputSchema");
    assert_eq!(Vec::from_iter(offered.keys()), Vec::from_iter(tools.keys()));
    for (name, tool) in &tools {
        assert_eq!(&offered[name], tool, "{name}");
    }
    assert_contains(api.last_turn(&second).to_string(), "| brass bell |");
}

#[test]
#[ignore = "needs google-genai"]
fn google_genai() {
    converse("python", "with_gemini.py", Api::Gemini);
}

#[test]
#[ignore = "needs LangChain"]
fn langchain_in_python() {
    converse("python", "with_langchain.py", Api::ChatCompletions);
}

#[test]
#[ignore = "needs Node and LangChain"]
fn langchain_in_javascript() {
    converse("node", "with_langchain.cjs", Api::ChatCompletions);
}

#[test]
#[ignore = "needs the OpenAI Agents SDK"]
fn openai_agents() {
    converse("python", "with_openai_agents.py", Api::Responses);
}
