//! The built-in specs: their SQL, their examples, their reference, and their parity when loaded.

use std::fs;

use pgwright_codegen::{self as emit, Files};
use pgwright_language::model::{Access, Arguments, Kind};
use pgwright_language::read_sources;

use super::built_in_specs;
use crate::support::*;

/// A test for each example, named after its spec.
mod examples {
    pgwright_generated::example_tests!(super::run_example);
}

fn run_example(name: &str, index: usize) {
    let spec = built_in_specs().iter().find(|spec| spec.name == name).unwrap();
    let own = (spec.access == Access::Write).then(Database::demo);
    let only = format!("{name}:{}", index + 1);
    let run = own.as_ref().unwrap_or_else(|| Database::shared_demo()).pgwright(&[
        "spec",
        "test",
        "--built-in",
        "--only",
        &only,
    ]);
    assert_contains(run.args(&["--allow-writes"]).run().success(), "1 passed");
}

#[test]
fn every_branch_parses_and_prepares() {
    let folder = repository("spec");
    let db = Database::demo();
    let extensions = built_in_specs().iter().flat_map(|spec| &spec.requires);
    extensions.for_each(|name| db.execute(&format!("CREATE EXTENSION IF NOT EXISTS {name}")));
    db.pgwright(&["spec", "check", "--compiled", "--live", folder.to_str().unwrap()])
        .run()
        .success();
}

#[test]
fn the_committed_reference_and_schemas_are_current() {
    let language = format!("{:#}\n", pgwright_language::language_schema().as_value());
    let folders = [
        ("docs/tools", emit::pages(built_in_specs())),
        ("generated/schemas/tools", emit::schemas(built_in_specs())),
        ("generated/schemas/language", Files::from([("spec.json".to_owned(), language)])),
    ];
    let mut stale = Vec::new();
    for (folder, files) in folders {
        let path = repository(folder);
        if std::env::var_os("UPDATE_EXPECT").is_some() {
            let _ = fs::remove_dir_all(&path);
            fs::create_dir_all(&path).unwrap();
            files.iter().for_each(|(name, text)| fs::write(path.join(name), text).unwrap());
        }
        for (name, text) in &files {
            match fs::read_to_string(path.join(name)) {
                Ok(committed) if committed == *text => {}
                Ok(_) => stale.push(format!("{folder}/{name} is stale")),
                Err(_) => stale.push(format!("{folder}/{name} is missing")),
            }
        }
        let present =
            listing(&path).into_iter().map(|file| file.file_name().unwrap().display().to_string());
        stale.extend(
            present
                .filter(|name| !files.contains_key(name))
                .map(|name| format!("{folder}/{name} is left over")),
        );
    }
    assert!(
        stale.is_empty(),
        "{}\nRun: UPDATE_EXPECT=1 scripts/test committed_reference",
        stale.join("\n")
    );
}

/// A copy of `spec/` without the specs that have hooks.
fn without_hooks() -> Home {
    let (home, root) = (Home::new(), repository(""));
    for source in read_sources(&[repository("spec")]).unwrap() {
        let loadable =
            |document: &&str| !document.lines().any(|line| line.starts_with("hook: true"));
        let documents: Vec<_> = source.text.split("\n---\n").filter(loadable).collect();
        home.write(
            source.path.strip_prefix(&root).unwrap().to_str().unwrap(),
            documents.join("\n\n---\n"),
        );
    }
    home
}

#[test]
fn a_built_in_without_a_hook_is_the_same_when_it_is_loaded() {
    let db = Database::demo();
    let common = ["--structured", "--allow-writes", "--url", &db.url()];
    let mut compiled = pgwright(&common).args(&["--toolset", "all"]).mcp();
    // With a model, it lists the searches that `all` does.
    let loaded = without_hooks().pgwright(&common).env("EMBEDDING_MODEL", "unused");
    let mut loaded = loaded.args(&["--toolset", "none", "--tools", "spec"]).mcp();
    let specs: Vec<_> = built_in_specs()
        .iter()
        .filter(|spec| !spec.hook && !spec.internal && spec.kind != Kind::Params)
        .collect();
    assert!(!specs.is_empty());
    for (method, key) in
        [("tools/list", "tools"), ("resources/list", "resources"), ("prompts/list", "prompts")]
    {
        let mut expected =
            compiled.request(method, json!({})).result()[key].as_array().unwrap().clone();
        expected.retain(|entry| specs.iter().any(|spec| entry["name"] == *spec.name));
        // Only `all` has connect_db, and so a choice of connections.
        for properties in
            expected.iter_mut().filter_map(|tool| tool.pointer_mut("/inputSchema/properties"))
        {
            properties.as_object_mut().unwrap().shift_remove("connection");
        }
        assert_eq!(loaded.request(method, json!({})).result()[key], json!(expected));
    }
    for spec in specs {
        // What the server counts changes from one call to the next, so only its columns can agree.
        let is_live = json!(spec.sections).to_string().contains("pg_stat")
            || json!(spec.sections).to_string().contains("_size(");
        let calls =
            spec.examples.iter().map(|example| example.args.clone()).chain([Arguments::new()]);
        for (arguments, format) in
            calls.flat_map(|args| [(args.clone(), "json"), (args, "markdown")])
        {
            let answer = |client: &mut Client| {
                let mut reply = match spec.kind {
                    Kind::Resource => client.request("resources/read", json!({"uri": spec.uri})),
                    Kind::Prompt => client
                        .request("prompts/get", json!({"name": spec.name, "arguments": arguments})),
                    Kind::Tool | Kind::Note | Kind::Params => {
                        let mut arguments = json!(arguments);
                        arguments["response_format"] = format.into();
                        client.call(&spec.name, arguments)
                    }
                };
                reply.0["id"].take();
                let timeless = |line: &&str| !line.contains("duration_ms");
                match is_live && !reply.is_error() {
                    true => reply.0["result"]["structuredContent"]["columns"].to_string(),
                    false => reply.any_text().lines().filter(timeless).collect(),
                }
            };
            assert_eq!(
                answer(&mut loaded),
                answer(&mut compiled),
                "{} with {arguments:?}",
                spec.name
            );
        }
    }
}
