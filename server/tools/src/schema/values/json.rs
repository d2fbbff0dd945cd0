//! Looks inside JSON documents.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;
use serde_json::Value;

use super::summary::percent;
use crate::schema::rows::quoted;

const MAX_DEPTH: usize = 4;
/// A key with at most this many short strings has them shown.
const MAX_LABELS: usize = 4;
const MAX_LABEL_BYTES: usize = 24;

/// Calls `visit` for each value in a document, with its path, such as `items[].sku`.
pub(super) fn walk<'v>(
    value: &'v Value,
    path: &str,
    depth: usize,
    visit: &mut impl FnMut(&str, &'v Value),
) {
    visit(path, value);
    match (value, depth.checked_sub(1)) {
        (Value::Object(members), Some(depth)) => {
            for (key, member) in members {
                let is_plain =
                    !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '_');
                let key =
                    if is_plain { key.clone() } else { Value::from(key.as_str()).to_string() };
                let dot = if path.is_empty() { "" } else { "." };
                walk(member, &format!("{path}{dot}{key}"), depth, visit);
            }
        }
        (Value::Array(items), Some(depth)) => {
            let path = format!("{path}[]");
            items.iter().for_each(|item| walk(item, &path, depth, visit));
        }
        _ => {}
    }
}

#[derive(Default)]
struct Place<'v> {
    documents: usize,
    types: BTreeSet<&'static str>,
    strings: IndexMap<&'v str, usize>,
}

/// The `most` commonest paths in some documents, with the types there and the share that has each.
pub(super) fn describe<'t>(texts: impl Iterator<Item = &'t str>, most: usize) -> Option<String> {
    let documents: Vec<Value> = texts.filter_map(|text| serde_json::from_str(text).ok()).collect();
    let mut places = IndexMap::<String, Place<'_>>::new();
    for document in &documents {
        let mut seen = HashSet::new();
        walk(document, "", MAX_DEPTH, &mut |path, value| {
            let place = places.entry(path.to_owned()).or_default();
            place.documents += usize::from(seen.insert(path.to_owned()));
            place.types.insert(type_of(value));
            value
                .as_str()
                .into_iter()
                .for_each(|text| *place.strings.entry(text).or_default() += 1);
        });
    }
    if places.len() > 1
        && places.get("").is_some_and(|root| root.types == BTreeSet::from(["object"]))
    {
        places.shift_remove("");
    }
    places.sort_by(|_, a, _, b| b.documents.cmp(&a.documents));
    let written = places.iter().take(most).map(|(path, place)| {
        let mut text = if path.is_empty() { String::new() } else { format!("{path}: ") };
        text += &place.types.iter().copied().collect::<Vec<_>>().join(" or ");
        let is_label =
            |(label, count): (&&str, &usize)| label.len() <= MAX_LABEL_BYTES && *count > 1;
        if (1..=MAX_LABELS).contains(&place.strings.len()) && place.strings.iter().all(is_label) {
            let labels: Vec<_> = place.strings.keys().map(|label| quoted(label)).collect();
            text += &format!(" ({})", labels.join(","));
        }
        if place.documents < documents.len() {
            text += &format!(" {}", percent(place.documents as f64 / documents.len() as f64));
        }
        text
    });
    let more = (places.len() > most).then(|| format!("{} more keys", places.len() - most));
    let parts: Vec<_> = written.chain(more).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
