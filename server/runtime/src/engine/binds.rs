//! Gives an argument the SQL type that its parameter declares.

use pgwright_language::model::Type;
use serde_json::Value;
use tokio_postgres::types::Type as SqlType;

use crate::sql::Bind;

/// A checked value, typed as its literal would be.
pub(super) fn bind(ty: &Type, value: &Value) -> Bind {
    let untyped = Bind::from_json(value);
    match (ty, value) {
        (_, Value::Null) if *ty != Type::Json => untyped,
        (Type::Integer, _) if let Some(integer) = value.as_i64() => Bind::integer(integer),
        (Type::Number, _) => untyped.cast(&SqlType::NUMERIC),
        (Type::Boolean, _) => untyped.cast(&SqlType::BOOL),
        (Type::Date, _) => untyped.cast(&SqlType::DATE),
        (Type::Timestamp, _) => untyped.cast(if has_offset(value) {
            &SqlType::TIMESTAMPTZ
        } else {
            &SqlType::TIMESTAMP
        }),
        (Type::Uuid, _) => untyped.cast(&SqlType::UUID),
        (Type::Json | Type::Object { .. }, _) => Bind::typed(value.to_string(), &SqlType::JSONB),
        (Type::List { items }, Value::Array(values)) => bind_list(&items.ty, values),
        _ => untyped,
    }
}

pub(super) fn bind_list(ty: &Type, values: &[Value]) -> Bind {
    let untyped = Bind::from_json_list(values);
    let narrow =
        |value: &Value| value.as_i64().is_some_and(|integer| i32::try_from(integer).is_ok());
    match ty {
        Type::Integer if values.iter().all(narrow) => untyped.cast(&SqlType::INT4_ARRAY),
        Type::Integer => untyped.cast(&SqlType::INT8_ARRAY),
        Type::Number => untyped.cast(&SqlType::NUMERIC_ARRAY),
        Type::Boolean => untyped.cast(&SqlType::BOOL_ARRAY),
        Type::Date => untyped.cast(&SqlType::DATE_ARRAY),
        Type::Timestamp if values.iter().any(has_offset) => {
            untyped.cast(&SqlType::TIMESTAMPTZ_ARRAY)
        }
        Type::Timestamp => untyped.cast(&SqlType::TIMESTAMP_ARRAY),
        Type::Uuid => untyped.cast(&SqlType::UUID_ARRAY),
        Type::Json | Type::Object { .. } => {
            Bind::array(values.iter().map(Value::to_string)).cast(&SqlType::JSONB_ARRAY)
        }
        _ => untyped,
    }
}

/// Whether a checked timestamp names its offset. The date's own hyphens lie in its first ten bytes.
fn has_offset(timestamp: &Value) -> bool {
    timestamp
        .as_str()
        .and_then(|text| text.get(10..))
        .is_some_and(|time| time.contains(['Z', 'z', '+', '-']))
}
