//! Reads a default or an example's argument as the type of its parameter.
//!
//! YAML reads `+49` and `1.10` as numbers where their author may mean text, and `no` as text where
//! its author may mean false.

use serde_json::Value;

use super::report::join;
use crate::model::{Rules, Type};
use crate::yaml::{Document, parse_as};

/// The value at `path`, with each of its scalars read again from what was typed.
pub(super) fn as_typed(
    rules: &Rules,
    value: Value,
    path: &[&str],
    document: &Document<'_>,
) -> Value {
    match (&rules.ty, value) {
        (Type::List { items }, Value::Array(values)) => {
            let item = |(index, value): (usize, _)| {
                as_typed(items, value, &join(path, &index.to_string()), document)
            };
            values.into_iter().enumerate().map(item).collect()
        }
        (Type::List { items }, value) => as_typed(items, value, path, document),
        (Type::Object { fields }, Value::Object(mut keys)) => {
            for field in fields {
                if let Some(value) = keys.get_mut(&field.name) {
                    *value =
                        as_typed(&field.rules, value.take(), &join(path, &field.name), document);
                }
            }
            keys.into()
        }
        (Type::Boolean, Value::String(text)) => parse_as("boolean", &text).unwrap_or(text.into()),
        (ty, value @ (Value::Number(_) | Value::Bool(_))) if ty.is_text() => {
            document.spelling(path).map_or_else(|| value.to_string().into(), Value::from)
        }
        (_, value) => value,
    }
}
