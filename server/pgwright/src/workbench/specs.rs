//! Loads and checks the user's specs for the page, and runs their examples.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use pgwright_language::model::Access;
use pgwright_language::{Analysed, Diagnostic, Origin, read_readable_sources};
use pgwright_runtime::engine::Engine;
use pgwright_runtime::specs;
use pgwright_runtime::specs::examples::{self, Outcome};
use serde::Deserialize;
use serde_json::{Value, json};

use super::bench::{Failure, Shared, failure};

/// Loads the specs if their files have changed, and gives a name that changes with the files.
pub async fn revision(State(bench): Shared) -> Json<String> {
    let (sources, unread) = read_readable_sources(&bench.engine.settings.tools);
    // `check` reports the mistakes.
    let _ = specs::load(&bench.engine);
    Json(
        BuildHasherDefault::<DefaultHasher>::new()
            .hash_one((sources, unread.to_string()))
            .to_string(),
    )
}

#[derive(Deserialize)]
pub struct Checking {
    connection: String,
}

/// The analysis of a spec cannot move between threads, so it gets one of its own.
pub async fn check(
    State(bench): Shared,
    Json(request): Json<Checking>,
) -> Result<Json<Value>, Failure> {
    let runtime = tokio::runtime::Handle::current();
    let checking = move || runtime.block_on(findings(&bench.engine, chosen(&request.connection)));
    tokio::task::spawn_blocking(checking).await.map(Json).map_err(failure)
}

/// What `pgwright spec check --live` finds, and the specs that are served.
async fn findings(engine: &Arc<Engine>, connection: Option<&str>) -> Value {
    let (sources, mut mistakes) = read_readable_sources(&engine.settings.tools);
    let (all, found) = specs::analyse(&sources, Origin::Loaded, Some(engine.library()));
    mistakes.extend(found);
    mistakes.extend(all.iter().filter_map(|found| specs::check_names(engine, found)));
    let are_served = mistakes.is_empty();
    let warn = |found: Diagnostic| format!("{}: {found}; {}", found.place(), found.mistake.help);
    let mut notes: Vec<_> = all.iter().flat_map(specs::warnings).map(warn).collect();
    for found in &all {
        match specs::check_live(engine, found, connection, &mut mistakes).await {
            Ok(more) => notes.extend(more),
            Err(error) => {
                notes.push(format!("The specs were not tried on the database: {error}"));
                break;
            }
        }
    }
    let catalogue = engine.changes().borrow().clone();
    let is_served = |name: &str| are_served && catalogue.get(name).is_some();
    let served = all.iter().filter(|found| is_served(&found.spec.name));
    json!({
        "paths": engine.settings.tools.iter().map(|path| path.display().to_string()).collect::<Value>(),
        "mistakes": mistakes.or(()).err().into_iter().flatten().map(mistake).collect::<Value>(),
        "notes": notes,
        "are_served": are_served,
        "specs": served.map(spec).collect::<Value>(),
    })
}

fn mistake(found: Diagnostic) -> Value {
    let excerpt = found.excerpt().map(|(line, marked)| {
        [line.get(..marked.start), line.get(marked.clone()), line.get(marked.end..)]
    });
    let (place, line, mistake) =
        (found.place(), found.position.map(|(line, _)| line), &found.mistake);
    json!({ "place": place, "line": line, "excerpt": excerpt, "code": mistake.code, "message": mistake.message, "help": mistake.help })
}

fn spec(Analysed { spec, places }: &Analysed<'_>) -> Value {
    let examples = spec.examples.iter().enumerate().map(|(index, example)| {
        json!({ "place": places.of_example(index), "args": json!(example.args).to_string() })
    });
    json!({
        "name": spec.name,
        "kind": spec.kind,
        "description": spec.description,
        "writes": spec.access == Access::Write,
        "examples": examples.collect::<Value>(),
    })
}

#[derive(Deserialize)]
pub struct Trying {
    spec: String,
    index: usize,
    connection: String,
    /// Whether the person agreed to a write that is rolled back.
    approved: bool,
}

pub async fn example(
    State(bench): Shared,
    Json(request): Json<Trying>,
) -> Result<Json<Value>, Failure> {
    let gone = || failure("the example is no longer served");
    let entry = bench
        .engine
        .changes()
        .borrow()
        .get(&request.spec)
        .filter(|entry| entry.is_loaded())
        .cloned()
        .ok_or_else(gone)?;
    let example = entry.spec().examples.get(request.index).ok_or_else(gone)?;
    if entry.spec().access == Access::Write && !request.approved {
        return Err(failure("an example that writes runs only once a person has approved it"));
    }
    let (outcome, detail) =
        match examples::run(&bench.engine, &entry, example, chosen(&request.connection)).await {
            Ok(Outcome::Passed) => ("passed", None),
            Ok(Outcome::Failed(difference)) => ("failed", Some(difference)),
            Ok(Outcome::Skipped) => {
                ("skipped", Some("It writes, and the connection does not allow that.".to_owned()))
            }
            Err(error) => ("skipped", Some(error.to_string())),
        };
    Ok(Json(json!({ "outcome": outcome, "detail": detail })))
}

fn chosen(connection: &str) -> Option<&str> {
    Some(connection).filter(|name| !name.is_empty())
}
