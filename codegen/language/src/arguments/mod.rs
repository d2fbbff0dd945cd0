//! The one validator of arguments: for calls, for defaults and for examples.
//!
//! Invariant: no error repeats a value, which may be long or secret.

mod decimal;
mod pattern;
mod size;
mod value;

use std::fmt;

use serde_json::Value;

use crate::model::{Access, Arguments, Param, Spec, Type};
use crate::nearest::{listed, nearest};
pub(crate) use decimal::Decimal;
pub(crate) use pattern::compile_pattern;
pub use size::{MAX_JSON_VALUES, has_too_many_values};

/// The most items of any list. The widest vector that pgvector stores has 16,000.
pub const MAX_LIST_ITEMS: usize = 20_000;

/// The arguments that the engine takes for every tool, and removes before the rest are checked.
pub(crate) const COMMON: [&str; 2] = ["connection", "response_format"];

/// The keys that clients add to every call for their own use: n8n, Gemini CLI and Cline.
const BOOKKEEPING: [&str; 6] =
    ["toolCallId", "sessionId", "action", "chatInput", "wait_for_previous", "task_progress"];

/// Why an argument was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ArgumentError {
    /// The argument and the part of it, as in `filters[2].column`.
    path: String,
    cause: String,
}

impl ArgumentError {
    fn new(cause: impl Into<String>) -> Self {
        Self { path: String::new(), cause: cause.into() }
    }

    /// The same error, seen from what holds the value under this name or `[index]`.
    fn under(mut self, step: &str) -> Self {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        self.path = format!("{step}{dot}{}", self.path);
        self
    }

    /// The name of the argument, as the caller gave it.
    pub fn argument(&self) -> &str {
        self.path.split(['.', '[']).next().unwrap_or_default()
    }
}

impl fmt::Display for ArgumentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.path, self.cause)
    }
}

/// Checks a call's arguments, and gives them under their parameters' names, with defaults applied.
///
/// Integers come back as `i64` numbers, other numbers with their digits, and lists as arrays.
/// A `from_claim` parameter is unknown to callers, and absent from the result.
pub fn check(spec: &Spec, given: Arguments) -> Result<Arguments, ArgumentError> {
    check_all(&spec.params, given)
}

/// Removes what a model writes for an argument that it has no use for: `[]`, `[""]` and, unless it
/// could be stored, `""`. A required argument keeps its value, if it has only the one name.
pub fn omit_blanks(spec: &Spec, given: &mut Arguments) {
    given.retain(|key, value| {
        let Some(param) = spec.params.iter().find(|param| is_called(param, key)) else {
            return true;
        };
        let is_blank = match value {
            Value::Array(items) if param.rules.is_list() => {
                // The values of a statement's parameters count by their place.
                let may_be_blank = *param.rules.item_type() != Type::Scalar;
                items.iter().all(|item| may_be_blank && item == "")
            }
            value => value == "" && spec.access == Access::Read,
        };
        !is_blank || param.is_required() && param.aliases.is_empty()
    });
}

/// Checks one value that does not come from a caller's arguments, such as a claim.
pub fn check_value(param: &Param, value: Value) -> Result<Value, ArgumentError> {
    value::check(&param.rules, value).map_err(|error| error.under(&param.name))
}

pub(crate) fn check_all(params: &[Param], given: Arguments) -> Result<Arguments, ArgumentError> {
    check_keys(params, given, Level::Arguments)
}

/// Whether keys are a call's arguments or the fields of an object among them.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Arguments,
    Fields,
}

fn check_keys(
    params: &[Param],
    given: Arguments,
    level: Level,
) -> Result<Arguments, ArgumentError> {
    let open = || params.iter().filter(|param| param.from_claim.is_none());
    let mut checked = Arguments::with_capacity(params.len());
    for (key, value) in given {
        let Some(param) = open().find(|param| is_called(param, &key)) else {
            if level == Level::Arguments && BOOKKEEPING.contains(&key.as_str()) {
                continue;
            }
            return Err(unknown(&key, open().map(|param| param.name.as_str()).collect(), level));
        };
        if is_omitted(param, &value, level) {
            continue;
        }
        let value = value::check(&param.rules, value).map_err(|error| error.under(&key))?;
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

fn is_called(param: &Param, key: &str) -> bool {
    param.name == key || param.aliases.iter().any(|alias| alias == key)
}

/// Clients fill the arguments that they have no value for with null or `""`.
fn is_omitted(param: &Param, value: &Value, level: Level) -> bool {
    let keeps_empty = match param.rules.ty {
        Type::String => true,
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

#[cfg(test)]
mod tests;
