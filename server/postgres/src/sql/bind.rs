//! The values of a statement's parameters, sent as text.

use serde_json::{Number, Value};
use tokio_postgres::types::{Oid, Type};

/// Leaves a parameter's type to PostgreSQL.
const INFERRED: Oid = 0;

/// One parameter. It is typed as the same value would be if it were written as a literal.
#[derive(Clone, Debug, PartialEq)]
pub struct Bind {
    /// As it is sent. `None` is a null.
    pub text: Option<String>,
    pub(crate) declared: Oid,
    /// The type to use where the context gives none, as in `$1 IS NULL` or `unnest($1)`.
    fallback: Oid,
    fallen_back: bool,
}

impl Bind {
    /// Text that takes its type from the context, like a quoted literal.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::null() }
    }

    /// A null that takes its type from the context.
    pub fn null() -> Self {
        Self { text: None, declared: INFERRED, fallback: Type::TEXT.oid(), fallen_back: false }
    }

    /// An `integer`, or a `bigint` if it needs one.
    pub fn integer(value: i64) -> Self {
        let narrow = i32::try_from(value).is_ok();
        Self::typed(value.to_string(), &if narrow { Type::INT4 } else { Type::INT8 })
    }

    /// A `boolean`.
    pub fn boolean(value: bool) -> Self {
        Self::typed(value.to_string(), &Type::BOOL)
    }

    /// An `oid`.
    pub fn oid(value: u32) -> Self {
        Self::typed(value.to_string(), &Type::OID)
    }

    /// An array that takes its type from the context.
    pub fn array<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> Self {
        Self::nullable_array(items.into_iter().map(Some))
    }

    /// A caller's JSON value, typed by the context: a scalar as its text, anything else as JSON.
    pub fn from_json(value: &Value) -> Self {
        match value {
            Value::Null => Self::null(),
            Value::String(text) => Self::text(text),
            Value::Bool(flag) => Self::text(flag.to_string()).or(&Type::BOOL),
            Value::Number(number) => Self::text(number.to_string()).or(&number_type(number)),
            Value::Array(_) | Value::Object(_) => Self::text(value.to_string()).or(&Type::JSONB),
        }
    }

    /// A caller's list of JSON values, as an array typed by the context.
    pub fn from_json_list(items: &[Value]) -> Self {
        Self::nullable_array(items.iter().map(|item| Self::from_json(item).text))
    }

    /// Whether it holds what may be a JSON array, and leaves its type to PostgreSQL.
    pub fn may_be_json_array(&self) -> bool {
        self.declared == INFERRED && self.text.as_ref().is_some_and(|text| text.starts_with('['))
    }

    /// Turns a JSON array into one of PostgreSQL's. False if it is none.
    pub fn rewrite_as_array(&mut self) -> bool {
        let text = self.text.as_deref().filter(|_| self.may_be_json_array());
        let Some(Ok(items)) = text.map(serde_json::from_str::<Vec<Value>>) else { return false };
        let all = |is_such: fn(&Value) -> bool| {
            !items.is_empty() && items.iter().all(|item| item.is_null() || is_such(item))
        };
        let fallback = match () {
            () if all(Value::is_i64) => Type::INT8_ARRAY,
            () if all(Value::is_number) => Type::NUMERIC_ARRAY,
            () if all(Value::is_boolean) => Type::BOOL_ARRAY,
            () if all(Value::is_object) => Type::JSONB_ARRAY,
            () => Type::TEXT_ARRAY,
        };
        *self = Self::text(nested_array(&items)).or(&fallback);
        true
    }

    /// Text that is read as this type.
    pub fn typed(text: impl Into<String>, ty: &Type) -> Self {
        Self::text(text).cast(ty)
    }

    /// The same value, as this type.
    pub fn cast(self, ty: &Type) -> Self {
        Self { declared: ty.oid(), ..self.or(ty) }
    }

    /// The same value, as the type with this OID.
    pub fn declared_as(self, declared: Oid) -> Self {
        Self { declared, ..self }
    }

    pub(crate) fn or(self, ty: &Type) -> Self {
        Self { fallback: ty.oid(), ..self }
    }

    /// Whether its type is left to PostgreSQL.
    pub fn is_untyped(&self) -> bool {
        self.declared == INFERRED
    }

    /// Stops leaving the type to PostgreSQL. False if it was not left to it.
    pub fn fall_back(&mut self) -> bool {
        self.is_untyped() && !std::mem::replace(&mut self.fallen_back, true)
    }

    pub(crate) fn sent_type(&self) -> Oid {
        if self.fallen_back { self.fallback } else { self.declared }
    }

    fn nullable_array<S: AsRef<str>>(items: impl Iterator<Item = Option<S>>) -> Self {
        let quote =
            |item: S| format!("\"{}\"", item.as_ref().replace('\\', r"\\").replace('"', "\\\""));
        let items: Vec<_> =
            items.map(|item| item.map_or_else(|| "NULL".to_owned(), quote)).collect();
        Self::text(format!("{{{}}}", items.join(","))).or(&Type::TEXT_ARRAY)
    }
}

/// Arrays within an array are its further dimensions.
fn nested_array(items: &[Value]) -> String {
    let rows: Option<Vec<_>> =
        items.iter().map(|item| item.as_array().map(|row| nested_array(row))).collect();
    match rows {
        Some(rows) => format!("{{{}}}", rows.join(",")),
        None => Bind::from_json_list(items).text.unwrap_or_default(),
    }
}

fn number_type(number: &Number) -> Type {
    match number.as_i64().map(i32::try_from) {
        Some(Ok(_)) => Type::INT4,
        Some(Err(_)) => Type::INT8,
        None => Type::NUMERIC,
    }
}
