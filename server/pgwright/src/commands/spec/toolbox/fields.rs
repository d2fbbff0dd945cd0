//! Reads the fields of an entry of `tools.yaml`.

use serde_json::Value;

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The keys of `body` that have a value and are not among `known`.
pub fn left_over<'b>(body: &'b Value, known: &'b [&str]) -> impl Iterator<Item = &'b String> {
    let given = body.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    given.map(|(key, _)| key).filter(|key| !known.contains(&key.as_str()))
}
