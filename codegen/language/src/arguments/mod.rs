//! The one validator of arguments: for calls, for defaults and for examples.
//!
//! Invariant: no error repeats a value, which may be long or secret.

mod decimal;
mod error;
mod pattern;
mod size;
mod value;

use serde_json::Value;

use crate::model::{Access, Arguments, Param, Spec, Type};
pub(crate) use decimal::Decimal;
pub use error::ArgumentError;
pub(crate) use pattern::compile_pattern;
pub use size::{MAX_JSON_VALUES, MAX_LIST_ITEMS, has_too_many_values};
pub(crate) use value::COMMON;
use value::{Level, check_keys};

/// Checks a call's arguments, and gives them under their parameters' names, with defaults applied.
///
/// Integers come back as `i64` numbers, other numbers with their digits, and lists as arrays.
/// A `from_claim` parameter is unknown to callers, and absent from the result.
pub fn check(spec: &Spec, mut given: Arguments) -> Result<Arguments, ArgumentError> {
    // A tool that can page takes the `offset` that its notices name, even if it does not list it.
    let is_unlisted = spec.paging.is_some() && spec.param("offset").is_none();
    let offset = is_unlisted.then(|| given.shift_remove_entry("offset")).flatten();
    let mut checked = check_all(&spec.params, given)?;
    if offset.is_some() {
        checked.extend(check_all(&[Param::offset()], offset.into_iter().collect())?);
    }
    for param in &spec.params {
        let Some((source, text)) = param.text_of.as_ref().and_then(|of| checked.get_key_value(of))
        else {
            continue;
        };
        let text = value::check(&param.rules, text.clone()).map_err(|error| error.under(source))?;
        checked.insert(param.name.clone(), text);
    }
    Ok(checked)
}

/// Removes what a model writes for an argument that it has no use for: `[]`, `[""]` and, unless it
/// could be stored, `""`. A required argument keeps its value, if it has only the one name.
pub fn omit_blanks(spec: &Spec, given: &mut Arguments) {
    given.retain(|key, value| {
        let Some(param) = spec.params.iter().find(|param| param.is_called(key)) else {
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

#[cfg(test)]
mod tests;
