//! Lowers a parameter's type with its bounds, and refuses the keys that the type has no use for.

use std::collections::HashSet;

use super::report::{Report, join};
use super::syntax::{self, Either, Params, TypeName, list};
use crate::arguments::{self, Decimal, MAX_LIST_ITEMS};
use crate::model::{Param, Rules, Type};

/// Lowers the fields of an object, which are parameters in their turn. `None` if one was refused.
type LowerFields = fn(Option<Params>, &[&str], &mut Report<'_, '_>) -> Option<Vec<Param>>;

/// The rules of a parameter, or `None` if its type was refused.
pub(super) fn lower(
    mut written: syntax::Param,
    path: &[&str],
    fields: LowerFields,
    report: &mut Report<'_, '_>,
) -> Option<Rules> {
    let ty = lower_type(&mut written, path, fields, report)?;
    let mut rules = Rules::from(ty);
    let is_list = rules.is_list();
    let is_numeric = |ty: &Type| matches!(ty, Type::Integer | Type::Number);
    let length = |n: Option<u32>| n.map(|n| n as usize);
    if is_numeric(&rules.ty) {
        (rules.min, rules.max) = (written.min.take(), written.max.take());
    } else if is_list || rules.ty.is_sql() || matches!(rules.ty, Type::String | Type::Embedding) {
        rules.min_length = length(written.min_length.take());
        rules.max_length = length(written.max_length.take());
        if is_list {
            rules.min_length = rules.min_length.or_else(|| length(written.min_items.take()));
            rules.max_length = rules.max_length.or_else(|| length(written.max_items.take()));
        }
        // On a list of numbers, `min` could as well mean the items, so it is refused below.
        if !is_numeric(rules.item_type()) {
            let count = |bound: &mut Option<serde_json::Number>| {
                bound.take_if(|n| n.is_u64()).and_then(|n| usize::try_from(n.as_u64()?).ok())
            };
            rules.min_length = rules.min_length.or_else(|| count(&mut written.min));
            rules.max_length = rules.max_length.or_else(|| count(&mut written.max));
        }
    }
    if rules.ty.is_text() {
        rules.pattern = written.pattern.take();
    }
    let bound_help = match is_list {
        true => "use `min_length` or `max_length` for the list, or move it under `items`",
        false => "remove it, or change the type",
    };
    let left = [
        ("min", written.min.is_some()),
        ("max", written.max.is_some()),
        ("min_length", written.min_length.is_some()),
        ("max_length", written.max_length.is_some()),
        ("min_items", written.min_items.is_some()),
        ("max_items", written.max_items.is_some()),
        ("pattern", written.pattern.is_some()),
        ("values", written.values.is_some()),
        ("items", written.items.is_some()),
        ("fields", written.fields.is_some()),
        ("of", written.of.is_some()),
        ("binds", written.binds.is_some()),
        ("run", written.run.is_some()),
        ("kinds", written.kinds.is_some()),
    ];
    for (key, _) in left.into_iter().filter(|(_, is_left)| *is_left) {
        report.misplaced(&join(path, key), &format!("the type `{}`", rules.ty.name()), bound_help);
    }
    check_bounds(&mut rules, path, report);
    Some(rules)
}

/// Takes from `written` the keys that belong to its type.
fn lower_type(
    written: &mut syntax::Param,
    path: &[&str],
    fields: LowerFields,
    report: &mut Report<'_, '_>,
) -> Option<Type> {
    let no_values = written.values.as_ref().is_some_and(Vec::is_empty);
    let mut missing = |key, help| {
        let refused = report.document.has(&join(path, key)) && !no_values;
        if !refused {
            report.at_key(path, "missing_key", format!("this type needs `{key}`"), help);
        }
        None
    };
    Some(match written.ty? {
        TypeName::String => Type::String,
        TypeName::Integer => Type::Integer,
        TypeName::Number => Type::Number,
        TypeName::Boolean => Type::Boolean,
        TypeName::Date => Type::Date,
        TypeName::Timestamp => Type::Timestamp,
        TypeName::Uuid => Type::Uuid,
        TypeName::Json => Type::Json,
        TypeName::Scalar => Type::Scalar,
        TypeName::Embedding => Type::Embedding,
        TypeName::Schema => Type::Schema,
        TypeName::Predicate => Type::Predicate,
        TypeName::Statement => Type::Statement {
            binds: written.binds.take(),
            is_only_planned: written.run.take() == Some(false),
        },
        TypeName::Table => Type::Table { of: written.of.take(), kinds: list(written.kinds.take()) },
        TypeName::Column => match written.of.take() {
            Some(of) => Type::Column { of },
            None => return missing("of", "add `of:`, with a `table` parameter or a table's name"),
        },
        TypeName::Enum => {
            let mut values = written.values.take().unwrap_or_default();
            let mut seen = HashSet::new();
            values.retain(|value| seen.insert(value.clone()));
            if values.is_empty() {
                return missing("values", "add `values: [one, other]`");
            }
            Type::Enum { values }
        }
        TypeName::Object => {
            Type::Object { fields: fields(written.fields.take(), &join(path, "fields"), report)? }
        }
        TypeName::List => match written.items.take() {
            Some(items) => {
                Type::List { items: Box::new(lower_items(*items, written, path, fields, report)?) }
            }
            None => return missing("items", "add `items: string`, or another type"),
        },
    })
}

fn lower_items(
    items: Either<TypeName, syntax::Param>,
    list: &mut syntax::Param,
    list_path: &[&str],
    fields: LowerFields,
    report: &mut Report<'_, '_>,
) -> Option<Rules> {
    let items_path = join(list_path, "items");
    for key in ["name", "optional", "default", "aliases", "from_claim", "doc", "values_from", "as"]
    {
        report.misplaced(&join(&items_path, key), "the items of a list", "move it to the list");
    }
    // `items: enum` has no room for `values`, so such keys may stand beside it.
    let mut items = items.param();
    let beside = list.values.is_some() || list.fields.is_some() || list.pattern.is_some();
    items.values = items.values.or_else(|| list.values.take());
    items.fields = items.fields.or_else(|| list.fields.take());
    items.pattern = items.pattern.or_else(|| list.pattern.take());
    items.of = items.of.or_else(|| list.of.take());
    items.kinds = items.kinds.or_else(|| list.kinds.take());
    let items = lower(items, if beside { list_path } else { &items_path }, fields, report)?;
    let nested = matches!(&items.ty, Type::List { items } if !items.item_type().is_value());
    if nested || items.ty.is_sql() {
        let help = "take one predicate or statement, or one flat list of names";
        report.at(&items_path, "misplaced_key", "a list cannot hold this type", help);
        return None;
    }
    Some(items)
}

/// Drops the rules that are themselves wrong, so that no default or example is blamed for them.
fn check_bounds(rules: &mut Rules, path: &[&str], report: &mut Report<'_, '_>) {
    let crossed = rules.min.as_ref().zip(rules.max.as_ref());
    if crossed.is_some_and(|(min, max)| Decimal::of(min) > Decimal::of(max))
        || rules.min_length.zip(rules.max_length).is_some_and(|(min, max)| min > max)
    {
        let keys = ["min", "min_length", "min_items"].map(|key| join(path, key));
        let at = keys.iter().find(|path| report.document.has(path)).map_or(path, Vec::as_slice);
        report.at(at, "invalid_bounds", "the lower bound is above the upper one", "swap them");
        (rules.min, rules.max, rules.min_length, rules.max_length) = (None, None, None, None);
    }
    if rules.is_list() && rules.max_length > Some(MAX_LIST_ITEMS) {
        let message = format!("no list takes over {MAX_LIST_ITEMS} items");
        report.at(&join(path, "max_length"), "invalid_bounds", message, "lower the bound");
    }
    if let Some(Err(cause)) = rules.pattern.as_deref().map(arguments::compile_pattern) {
        let help = "correct it; look-around and back-references are not supported";
        let message = format!("the pattern is not valid: {cause}");
        report.at(&join(path, "pattern"), "invalid_pattern", message, help);
        rules.pattern = None;
    }
}
