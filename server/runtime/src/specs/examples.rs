//! Runs a spec's examples, and says how an outcome differs from the one written.

use std::sync::Arc;

use pgwright_language::model::{Access, Arguments, Example, Kind};
use serde_json::Value;
use similar::{Algorithm, ChangeTag};

use crate::engine::{Caller, Engine, Entry};
use crate::{Code, Error, Result};

/// The most lines of a difference, or of a result's text, that are shown.
const MAX_SHOWN_LINES: usize = 40;

/// How an example went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It gave what is written.
    Passed,
    /// With what differs, in lines for a person.
    Failed(String),
    /// It writes, and the connection does not allow that.
    Skipped,
}

/// Runs one example of `entry` as a call. Whatever it writes is rolled back.
///
/// It uses `connection` where neither the spec nor the example names one, and fails only if that
/// cannot be reached.
pub async fn run(
    engine: &Arc<Engine>,
    entry: &Arc<Entry>,
    example: &Example,
    connection: Option<&str>,
) -> Result<Outcome> {
    let spec = entry.spec();
    let mut arguments = example.args.clone();
    if let Some(name) = connection.filter(|_| spec.takes_connection()) {
        arguments.entry("connection").or_insert_with(|| name.into());
    }
    // An example has no token, so it gives a claim as it would an argument.
    let claims = spec.params.iter().filter_map(|param| {
        Some((param.from_claim.clone()?, arguments.shift_remove(&param.name)?))
    });
    let claims = engine.settings.claims.as_deref().cloned().into_iter().flatten().chain(claims);
    let caller =
        Caller { claims: Some(Arc::new(claims.collect())), rehearses: true, ..Caller::operator() };
    let answer = async |mut arguments: Arguments, as_json: bool| match spec.kind {
        Kind::Note | Kind::Params => Ok(spec.text.clone()),
        Kind::Prompt => engine.prompt(entry, arguments),
        Kind::Resource => engine.read_resource(Arc::clone(entry), caller.clone()).await,
        Kind::Tool => {
            arguments.extend(as_json.then(|| ("response_format".to_owned(), "json".into())));
            let reply = engine.call(Arc::clone(entry), arguments, caller.clone()).await;
            reply.error.map_or(Ok(reply.text), Err)
        }
    };
    // The default format is tried too, since that is where a `render` template would fail.
    let text = answer(arguments.clone(), false).await;
    let mut differences = Vec::new();
    match (&text, &example.error) {
        (Err(error), Some(expected)) if is_expected(error, expected) => {}
        (Err(error), _) if error.code == Code::WritesDisabled && spec.access == Access::Write => {
            return Ok(Outcome::Skipped);
        }
        (Err(error), _) if is_unreachable(error) => return Err(error.clone()),
        (Err(error), Some(expected)) => {
            differences.push(format!("expected the error `{expected}`, but got {error}"));
        }
        (Err(error), None) => return Ok(Outcome::Failed(format!("the call failed with {error}"))),
        (Ok(_), Some(expected)) => {
            differences.push(format!("expected the error `{expected}`, but the call succeeded"));
        }
        (Ok(_), None) if example.rows.is_some() || example.row_count.is_some() => {
            match answer(arguments, true).await {
                Ok(json) => differences
                    .extend(compare(example, &serde_json::from_str(&json).unwrap_or_default())),
                Err(error) => differences.push(format!("the call failed with {error}")),
            }
        }
        (Ok(_), None) => {}
    }
    let text = text.unwrap_or_else(|error| error.to_string());
    if let Some(part) = example.contains.iter().find(|part| !text.contains(part.as_str())) {
        differences
            .push(format!("expected {part:?} in:\n{}", shown(text.lines().map(str::to_owned))));
    }
    Ok(if differences.is_empty() {
        Outcome::Passed
    } else {
        Outcome::Failed(differences.join("\n"))
    })
}

/// An error may be expected by its code, its sub-code, its SQLSTATE or words of its message.
fn is_expected(error: &Error, expected: &str) -> bool {
    [Some(error.code.name()), error.code.reason(), error.sqlstate.as_deref()]
        .contains(&Some(expected))
        || error.message.contains(expected)
}

fn is_unreachable(error: &Error) -> bool {
    matches!(
        error.code,
        Code::ConnectionUnavailable | Code::ConnectionUnsafe | Code::UnknownConnection
    )
}

fn compare(example: &Example, result: &Value) -> Vec<String> {
    let table = result["groups"].get(0).unwrap_or(result);
    let actual = table["rows"].as_array().map_or(&[][..], Vec::as_slice);
    let returns_rows = table["columns"].get(0).is_some();
    let count =
        result["rows_affected"].as_u64().filter(|_| !returns_rows).unwrap_or(actual.len() as u64);
    let mut differences = Vec::new();
    if let Some(expected) = example.row_count.filter(|expected| *expected != count) {
        differences.push(format!("expected {expected} rows, but got {count}"));
    }
    if let Some(expected) = &example.rows {
        let expected: Vec<Value> = expected.iter().map(|row| row.clone().into()).collect();
        let keys =
            |rows: &[Value]| rows.iter().map(|row| loosened(row).to_string()).collect::<Vec<_>>();
        let (old, new) = (keys(&expected), keys(actual));
        if old != new {
            let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
            let changes = steps.iter().flat_map(|step| step.iter_changes(&old, &new));
            let line = |change: similar::Change<String>| {
                let row = change.new_index().and_then(|at| actual.get(at));
                let row = row.or(change.old_index().and_then(|at| expected.get(at)))?;
                let is_crowd =
                    change.tag() == ChangeTag::Equal && actual.len() > MAX_SHOWN_LINES / 2;
                (!is_crowd).then(|| format!("{} {row}", change.tag()))
            };
            let lines = shown(changes.filter_map(line));
            differences.push(format!(
                "the rows differ (- expected, + actual), in {}:\n{lines}",
                table["columns"]
            ));
        }
    }
    if !differences.is_empty() && result["truncated"] == true {
        differences
            .push("the result was cut by a limit; see --row-limit and --byte-limit".to_owned());
    }
    differences
}

/// Numbers as their digits, so that an author need not know which ones JSON sends as strings.
fn loosened(value: &Value) -> Value {
    match value {
        Value::Number(number) => number.as_str().into(),
        Value::Array(items) => items.iter().map(loosened).collect(),
        Value::Object(fields) => {
            let mut fields: Arguments =
                fields.iter().map(|(k, v)| (k.clone(), loosened(v))).collect();
            fields.sort_keys();
            fields.into()
        }
        other => other.clone(),
    }
}

fn shown(mut lines: impl Iterator<Item = String>) -> String {
    let mut kept: Vec<_> = lines.by_ref().take(MAX_SHOWN_LINES).collect();
    kept.extend(
        Some(lines.count()).filter(|more| *more > 0).map(|more| format!("… and {more} more lines")),
    );
    kept.join("\n")
}
