//! Reads values as their types, and holds them to their bounds. A call's arguments are one object.

use std::fmt::Display;

use jiff::fmt::temporal::Pieces;
use serde_json::{Number, Value};

use super::decimal::Decimal;
use super::error::ArgumentError;
use super::pattern::compile_pattern;
use super::size::{MAX_JSON_VALUES, MAX_LIST_ITEMS, has_too_many_values};
use crate::model::{Arguments, Param, Rules, Type};
use crate::nearest::{listed, nearest};

/// PostgreSQL cuts a longer name short, which could select another object.
const MAX_NAME_BYTES: usize = 63;
/// Two names in quotes, each with every character doubled, and the dot between them.
const MAX_QUALIFIED_BYTES: usize = 2 * (2 * MAX_NAME_BYTES + 2) + 1;

/// The arguments that the engine takes for every tool, and removes before the rest are checked.
pub(crate) const COMMON: [&str; 2] = ["connection", "response_format"];

/// The keys that clients add to every call for their own use: n8n, Gemini CLI and Cline.
const BOOKKEEPING: [&str; 6] =
    ["toolCallId", "sessionId", "action", "chatInput", "wait_for_previous", "task_progress"];

type Checked<T = Value> = Result<T, ArgumentError>;

pub(super) fn check(rules: &Rules, value: Value) -> Checked {
    match (&rules.ty, value) {
        (Type::Integer | Type::Number, value) => number(rules, value),
        (Type::Boolean, value @ Value::Bool(_)) => Ok(value),
        (Type::Boolean, value) => {
            let parsed = value.as_str().and_then(|text| text.trim().to_lowercase().parse().ok());
            parsed.map(Value::Bool).ok_or_else(|| must("be true or false"))
        }
        (Type::List { items }, value) => list(rules, items, value),
        (Type::Json, value) => unwrap_json(value),
        (Type::Object { fields }, value) => match unwrap_json(value)? {
            Value::Object(keys) if fields.is_empty() => Ok(keys.into()),
            Value::Object(keys) => check_keys(fields, keys, Level::Fields).map(Value::Object),
            _ => Err(must("be an object")),
        },
        (Type::Scalar, Value::Array(_) | Value::Object(_)) => {
            Err(must("be a string, number or boolean; pass an array or JSON as its text"))
        }
        (_, Value::String(text)) => check_text(rules, &text).map(|()| text.into()),
        (Type::Scalar, value) => Ok(value),
        (Type::Enum { .. }, value @ (Value::Number(_) | Value::Bool(_))) => {
            check(rules, value.to_string().into())
        }
        _ => Err(must("be a string")),
    }
}

fn must(what: impl Display) -> ArgumentError {
    ArgumentError::new(format!("must {what}"))
}

fn require(holds: bool, what: impl Display) -> Checked<()> {
    if holds { Ok(()) } else { Err(must(what)) }
}

/// Some clients send every array and object as its JSON text.
fn unwrap_json(value: Value) -> Checked {
    let text = value.as_str().filter(|text| text.trim_start().starts_with(['[', '{']));
    let is_too_large = text.is_some_and(|text| has_too_many_values(text.as_bytes()));
    require(!is_too_large, format_args!("hold at most {MAX_JSON_VALUES} values"))?;
    Ok(text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value))
}

fn number(rules: &Rules, value: Value) -> Checked {
    let noun = if rules.ty == Type::Integer { "an integer" } else { "a number" };
    let refuse =
        || must(format_args!("be {noun}{}", range(rules.min.as_ref(), rules.max.as_ref())));
    let number: Number = match value {
        Value::Number(number) => number,
        Value::String(text) => {
            let text = text.trim();
            text.parse::<i64>().map(Number::from).or_else(|_| text.parse()).map_err(|_| refuse())?
        }
        _ => return Err(refuse()),
    };
    let compare = |bound: &Number| match (number.as_i64(), bound.as_i64()) {
        (Some(number), Some(bound)) => number.partial_cmp(&bound),
        _ => Decimal::of(&number).partial_cmp(&Decimal::of(bound)),
    };
    if rules.min.as_ref().and_then(compare).is_some_and(|order| order.is_lt())
        || rules.max.as_ref().and_then(compare).is_some_and(|order| order.is_gt())
    {
        return Err(refuse());
    }
    if rules.ty == Type::Number || number.is_i64() {
        return Ok(number.into());
    }
    let decimal = Decimal::of(&number);
    let too_wide = || if decimal.is_whole() { must("fit in 64 bits") } else { refuse() };
    decimal.to_i64().map(Value::from).ok_or_else(too_wide)
}

fn range<T: Display>(min: Option<T>, max: Option<T>) -> String {
    match (min, max) {
        (Some(min), Some(max)) => format!(" from {min} to {max}"),
        (Some(min), None) => format!(" of at least {min}"),
        (None, Some(max)) => format!(" of at most {max}"),
        (None, None) => String::new(),
    }
}

fn check_length(length: usize, min: Option<usize>, max: Option<usize>, unit: &str) -> Checked<()> {
    if min.is_some_and(|min| length < min) || max.is_some_and(|max| length > max) {
        return Err(must(format_args!("have a length{} {unit}, not {length}", range(min, max))));
    }
    Ok(())
}

fn list(rules: &Rules, items: &Rules, value: Value) -> Checked {
    let values = match (value.as_str().map(str::trim_start), &items.ty) {
        (Some(text), _) if text.starts_with('[') => unwrap_json(value)?,
        (Some(text), Type::Enum { values }) if values.iter().any(|known| known == text) => value,
        (Some(text), Type::Enum { .. } | Type::Column { .. } | Type::Table { .. }) => {
            // A comma within double quotes is part of a name.
            let mut quoted = false;
            let is_separator = |character| {
                quoted ^= character == '"';
                character == ',' && !quoted
            };
            let parts = text.split(is_separator).map(str::trim).filter(|part| !part.is_empty());
            parts.take(MAX_LIST_ITEMS + 1).collect()
        }
        _ => value,
    };
    let values = match values {
        Value::Array(values) => values,
        one => vec![one],
    };
    check_length(values.len(), rules.min_length, rules.max_length, "items")?;
    check_length(values.len(), None, Some(MAX_LIST_ITEMS), "items")?;
    let check_item = |(index, value)| {
        let checked = match (&items.ty, value) {
            // Inside a list that has arrived as one, a string is meant as a string.
            (Type::Json, value) | (Type::Scalar, value @ (Value::Array(_) | Value::Object(_))) => {
                Ok(value)
            }
            (_, value) => check(items, value),
        };
        checked.map_err(|error| error.under(&format!("[{index}]")))
    };
    values.into_iter().enumerate().map(check_item).collect()
}

fn check_text(rules: &Rules, text: &str) -> Checked<()> {
    require(!text.contains('\0'), "not hold the NUL character, which PostgreSQL cannot store")?;
    match &rules.ty {
        Type::Enum { values } => one_of(values, text)?,
        Type::Date => require(text.len() == 10 && is_moment(text), "be a date, as in 2024-03-09")?,
        Type::Timestamp => require(
            is_moment(text),
            "be a timestamp, as in 2024-03-09T08:15:00 or 2024-03-09T08:15:00+01:00",
        )?,
        Type::Uuid => require(is_uuid(text), "be a UUID of 8-4-4-4-12 hexadecimal digits")?,
        Type::Embedding => require(!text.trim().is_empty(), "not be blank")?,
        ty if ty.is_name() => {
            let qualified = matches!(ty, Type::Table { .. }) && text.contains(['.', '"']);
            let most = if qualified { MAX_QUALIFIED_BYTES } else { MAX_NAME_BYTES };
            let fits = (1..=most).contains(&text.len());
            require(fits, format_args!("be a name of 1 to {MAX_NAME_BYTES} bytes"))?;
            require(!text.contains(char::is_control), "be a name without control characters")?;
        }
        _ => {}
    }
    if rules.min_length.is_some() || rules.max_length.is_some() {
        check_length(text.chars().count(), rules.min_length, rules.max_length, "characters")?;
    }
    rules.pattern.as_ref().map_or(Ok(()), |pattern| {
        let matches = compile_pattern(pattern).is_ok_and(|regex| regex.is_match(text));
        require(matches, format_args!("match the pattern `{pattern}`"))
    })
}

fn one_of(values: &[String], text: &str) -> Checked<()> {
    let values = || values.iter().map(String::as_str);
    if values().any(|value| value == text) {
        return Ok(());
    }
    let hint = nearest(text, values()).first().map(|best| format!("; did you mean `{best}`?"));
    Err(must(format_args!("be one of {}{}", listed(values()), hint.unwrap_or_default())))
}

/// A date, perhaps with a time and an offset, in the forms of ISO 8601 that PostgreSQL also reads.
fn is_moment(text: &str) -> bool {
    let separator = |index, wanted| text.as_bytes().get(index) == Some(&wanted);
    separator(4, b'-')
        && (text.len() == 10 || separator(13, b':'))
        && !text.contains(['[', ','])
        && Pieces::parse(text).is_ok()
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

/// Whether keys are a call's arguments or the fields of an object among them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level {
    Arguments,
    Fields,
}

pub(super) fn check_keys(
    params: &[Param],
    given: Arguments,
    level: Level,
) -> Result<Arguments, ArgumentError> {
    let open = || params.iter().filter(|param| param.is_open());
    let mut checked = Arguments::with_capacity(params.len());
    for (key, value) in given {
        let Some(param) = open().find(|param| param.is_called(&key)) else {
            if level == Level::Arguments && BOOKKEEPING.contains(&key.as_str()) {
                continue;
            }
            return Err(unknown(&key, open().map(|param| param.name.as_str()).collect(), level));
        };
        if is_omitted(param, &value, level) {
            continue;
        }
        let value = check(&param.rules, value).map_err(|error| error.under(&key))?;
        if checked.get(&param.name).is_some_and(|earlier| *earlier != value) {
            let names = listed([&param.name].into_iter().chain(&param.aliases).map(String::as_str));
            let cause = format!("conflicts with another of its names; give only one of {names}");
            return Err(ArgumentError::new(cause).under(&key));
        }
        checked.insert(if key == param.name { key } else { param.name.clone() }, value);
    }
    let mut missing = Vec::new();
    for param in open() {
        match &param.default {
            _ if param.optional || checked.contains_key(&param.name) => {}
            Some(default) => drop(checked.insert(param.name.clone(), default.clone())),
            None => missing.push(param.name.as_str()),
        }
    }
    match missing.as_slice() {
        [] => Ok(checked),
        [name] => Err(ArgumentError::new("is required").under(name)),
        [name, more @ ..] => {
            let cause = format!("is required, as well as {}", listed(more.iter().copied()));
            Err(ArgumentError::new(cause).under(name))
        }
    }
}

/// Clients fill the arguments that they have no value for with null or `""`.
fn is_omitted(param: &Param, value: &Value, level: Level) -> bool {
    let keeps_empty = match param.rules.ty {
        Type::String | Type::Statement { .. } => true,
        Type::Scalar | Type::Json => level == Level::Fields,
        _ => false,
    };
    value.is_null() || (!keeps_empty && value.as_str() == Some(""))
}

fn unknown(key: &str, known: Vec<&str>, level: Level) -> ArgumentError {
    let noun = if level == Level::Arguments { "argument" } else { "field" };
    let common = COMMON.into_iter().filter(|name| level == Level::Arguments && *name != key);
    let cause = match nearest(key, known.iter().copied().chain(common)).first() {
        Some(best) => format!("is an unknown {noun}; did you mean `{best}`?"),
        None if known.is_empty() => format!("is an unknown {noun}; none is needed"),
        None => format!("is an unknown {noun}; the {noun}s are {}", listed(known)),
    };
    let shown: String = key.chars().take(64).flat_map(char::escape_debug).collect();
    ArgumentError::new(cause).under(&shown)
}
