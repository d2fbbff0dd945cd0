//! Puts a reply into the shape that the page draws.
//!
//! Every value becomes text here, since JavaScript would round the numbers inside JSON.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use pgwright_runtime::engine::Reply;
use pgwright_runtime::result::Attachment;
use pgwright_runtime::sql::Statement;
use serde_json::{Value, json};

/// The keys of a JSON result that are not facts about it.
const STRUCTURE: [&str; 8] =
    ["columns", "types", "rows", "row_count", "groups", "text", "truncated", "notices"];

pub fn for_page(reply: Reply, statements: &[Statement], duration: Duration) -> Value {
    let result = reply.structured.unwrap_or_default();
    let tables = items(&result["groups"])
        .chain([&result])
        .filter(|table| items(&table["columns"]).next().is_some());
    let table = |table: &Value| {
        let rows = items(&table["rows"]).map(|row| items(row).map(shown).collect::<Value>());
        json!({ "title": table["title"], "columns": table["columns"], "types": table["types"], "rows": rows.collect::<Value>() })
    };
    let facts = result
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| !STRUCTURE.contains(&key.as_str()));
    let images = reply.attachments.iter().filter_map(|attachment| match attachment {
        Attachment::Image { mime_type, bytes } => {
            Some(format!("data:{mime_type};base64,{}", BASE64_STANDARD.encode(bytes)))
        }
        Attachment::Link { .. } => None,
    });
    let statement = |statement: &Statement| json!({ "text": statement.text(), "binds": statement.binds.iter().map(|bind| bind.text.as_deref()).collect::<Value>() });
    let error = reply.error.map(|error| {
        json!({ "code": error.code.name(), "message": error.message, "detail": error.detail, "hint": error.hint })
    });
    json!({
        "bytes": reply.text.len(),
        "text": reply.text,
        "duration_ms": duration.as_millis(),
        "error": error,
        "tables": tables.map(table).collect::<Value>(),
        "prose": result["text"].as_str().filter(|text| !text.is_empty()),
        "facts": facts.map(|(key, value)| json!([key, shown(value)])).collect::<Value>(),
        "notices": items(&result["notices"]).cloned().collect::<Value>(),
        "truncated": result["truncated"],
        "images": images.collect::<Value>(),
        "sql": statements.iter().map(statement).collect::<Value>(),
    })
}

/// A value as a person would type it. `None` for a null.
pub fn shown(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}
