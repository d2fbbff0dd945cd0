//! Lowers a spec's parameters, and checks them against each other.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::declared::Declared;
use super::report::{Report, join};
use super::rules;
use super::syntax::{self, Either, Params, Purpose, TypeName, Words, entries, list};
use super::typed::as_typed;
use crate::model::{Param, Type};
use crate::{arguments, suggest};

/// Words that a template would not read as a variable.
const KEYWORDS: [&str; 15] = [
    "true", "false", "none", "True", "False", "None", "and", "or", "not", "in", "is", "if", "else",
    "loop", "self",
];
const MAX_PARAMS: usize = 200;

/// Whether a tool's parameter cannot have this name.
pub fn is_reserved(name: &str) -> bool {
    KEYWORDS.contains(&name) || arguments::COMMON.contains(&name)
}

/// A spec's own parameters, and then the `shared` ones whose names it does not have.
pub(super) fn lower(
    written: Option<Params>,
    aliases: Option<IndexMap<String, Words>>,
    shared: Vec<Param>,
    report: &mut Report<'_, '_>,
) -> Declared {
    if written.is_none() && report.document.has(&["params"]) {
        return Declared::default();
    }
    let mut declared = lower_all(written, &["params"], report);
    for param in shared {
        if declared.get(&param.name).is_none() && !declared.was_refused(&param.name) {
            declared.steps.push(param.name.clone());
            declared.params.push(param);
        }
    }
    add_aliases(&mut declared, aliases, report);
    check_unique(&declared, &["params"], report);
    declared
}

/// Ties parameters to those that they name, and refuses those that cannot stand together.
pub(super) fn link(declared: &mut Declared, report: &mut Report<'_, '_>) {
    link_names(declared, report);
    link_sources(declared, report);
    let sql = declared.params.iter().find(|param| param.rules.ty.holds_sql());
    for (param, step) in declared.params.iter().zip(&declared.steps) {
        if let (Some(_), Some(sql)) = (&param.from_claim, sql) {
            let what = sql.rules.ty.name();
            let message = format!("the {what} `{}` could read past this claim", sql.name);
            let help = format!("replace the {what} with parameters that are values");
            report.at_key(&["params", step, "from_claim"], "claim_beside_predicate", message, help);
        }
    }
}

/// Ties each embedding to its text, and each statement to its values.
fn link_sources(declared: &mut Declared, report: &mut Report<'_, '_>) {
    let (all, is_whole) = (declared.params.clone(), declared.is_whole());
    for (param, step) in declared.params.iter_mut().zip(&declared.steps) {
        let (key, name, is_list, item) = match (&param.rules.ty, &param.text_of) {
            (Type::Statement { binds: Some(name), .. }, _) => ("binds", name, true, Type::Scalar),
            (_, Some(name)) => ("of", name, param.rules.is_list(), Type::String),
            _ => continue,
        };
        let fitting =
            || all.iter().filter(|p| p.rules.is_list() == is_list && *p.rules.item_type() == item);
        match fitting().find(|source| source.name == *name) {
            Some(source) => param.optional |= key == "of" && source.optional,
            None if is_whole => {
                let what =
                    format!("{}`{}`", if is_list { "a list of " } else { "a " }, item.name());
                let help = match fitting().next() {
                    Some(_) => suggest(name, fitting().map(|source| source.name.as_str())),
                    None => format!("declare a parameter that is {what}"),
                };
                let message = format!("`{name}` is not a parameter that is {what}");
                report.at(&["params", step, key], "unknown_parameter", message, help);
            }
            None => {}
        }
    }
}

fn lower_fields(
    written: Option<Params>,
    path: &[&str],
    report: &mut Report<'_, '_>,
) -> Option<Vec<Param>> {
    let fields = lower_all(written, path, report);
    check_unique(&fields, path, report);
    fields.is_whole().then_some(fields.params)
}

/// Lowers the parameters of a spec, or the fields of an object.
fn lower_all(written: Option<Params>, path: &[&str], report: &mut Report<'_, '_>) -> Declared {
    let mut declared = Declared::default();
    let mut refused: HashSet<_> = report.document.keys(path).map(str::to_owned).collect();
    let written = entries(written);
    if written.len() > MAX_PARAMS {
        let message = format!("there are over {MAX_PARAMS} parameters");
        report.at_key(path, "too_large", message, "split the tool, or take a `json` value");
        return declared;
    }
    for (step, in_map, param) in written {
        let (path, mut param) = (join(path, &step), param.param());
        let Some(name) = report.name_of(&path, "name", in_map, param.name.take()) else { continue };
        refused.insert(name.clone());
        let values_from = param.values_from.take();
        if let Some(param) = lower_one(name, param, &path, report) {
            if path.len() > 2 || !has_plain_values(&param) {
                let help =
                    "use it on a parameter that is text, a number, a date or a list of those";
                report.misplaced(&join(&path, "values_from"), "this", help);
            } else {
                declared.values_from.extend(values_from.map(|sql| (declared.params.len(), sql)));
            }
            refused.remove(&param.name);
            declared.params.push(param);
            declared.steps.push(step.clone());
        }
    }
    declared.refused = Some(refused);
    declared
}

fn has_plain_values(param: &Param) -> bool {
    use Type::{Date, Integer, Number, Scalar, String, Timestamp, Uuid};
    matches!(param.rules.item_type(), String | Integer | Number | Date | Timestamp | Uuid | Scalar)
}

fn lower_one(
    name: String,
    mut written: syntax::Param,
    path: &[&str],
    report: &mut Report<'_, '_>,
) -> Option<Param> {
    let is_field = path.len() > 2;
    let identifier = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !identifier || name.len() > 64 || (!is_field && KEYWORDS.contains(&name.as_str())) {
        let help = "use up to 64 letters, digits and `_`, starting with a letter; `aliases` can give callers this name";
        report.at_key(path, "invalid_name", format!("a template cannot refer to `{name}`"), help);
        return None;
    }
    let default_path = join(path, "default");
    let null_default = written.default.is_none() && report.document.mentions(&default_path);
    let default = written.default.take();
    let items = written.items.as_deref();
    let is_embedding =
        [written.ty, items.and_then(Either::type_name)].contains(&Some(TypeName::Embedding));
    let in_write = || report.document.text_at(&["access"]) == Some("write");
    let mut param = Param {
        skips_unknown: written.skip_unknown.unwrap_or_default(),
        text_of: written.of.take_if(|_| is_embedding && !is_field),
        is_document: is_embedding
            && written.purpose.map_or_else(in_write, |purpose| purpose == Purpose::Document),
        doc: written.doc.take().map(|doc| doc.trim().to_owned()),
        optional: default.is_none() && written.optional.unwrap_or(null_default),
        aliases: list(written.aliases.take()),
        from_claim: written.from_claim.take(),
        ..Param::new(name, rules::lower(written, path, lower_fields, report)?)
    };
    if !param.rules.is_list() || !matches!(param.rules.item_type(), Type::Table { .. }) {
        report.misplaced(&join(path, "skip_unknown"), "what is not a list of tables", "remove it");
    }
    if !is_embedding {
        report.misplaced(&join(path, "as"), "what is not an `embedding`", "remove it");
    }
    if is_field {
        report.misplaced(&join(path, "from_claim"), "a field", "make it a parameter of its own");
        for key in ["binds", "run"] {
            report.misplaced(&join(path, key), "a field", "remove it");
        }
        // A statement among fields can only be handed to another tool.
        let ty = param.rules.item_type();
        if !ty.is_value() && !matches!(ty, Type::Statement { .. }) {
            let help = "make it a parameter of its own, or a `string`";
            report.at(&join(path, "type"), "misplaced_key", "a field holds a plain value", help);
        }
    } else if !param.is_open() {
        for key in ["default", "optional", "aliases"] {
            report.misplaced(&join(path, key), "a value that no caller gives", "remove it");
        }
    }
    if let Some(default) = default {
        match arguments::check_value(
            &param,
            as_typed(&param.rules, default.clone(), &default_path, report.document),
        ) {
            Ok(value) => param.default = Some(value),
            Err(error) => {
                let message = format!("the default is not valid: {error}");
                report.at(&default_path, "invalid_default", message, "change it or its rules");
                param.default = Some(default);
            }
        }
    }
    Some(param)
}

/// Applies a spec's own `aliases`, which may map either way between a parameter and its names.
fn add_aliases(
    declared: &mut Declared,
    aliases: Option<IndexMap<String, Words>>,
    report: &mut Report<'_, '_>,
) {
    for (key, words) in aliases.into_iter().flatten() {
        let words = list(Some(words));
        if let Some(param) = declared.params.iter_mut().find(|param| param.name == key) {
            param.aliases.extend(words);
        } else if let Some(param) = declared.params.iter_mut().find(|p| words == [p.name.as_str()])
        {
            param.aliases.push(key);
        } else if declared.is_whole() {
            let (message, help) =
                (format!("`{key}` is not a parameter"), suggest(&key, declared.names()));
            report.at_key(&["aliases", &key], "unknown_parameter", message, help);
        }
    }
}

/// Checks that each name and alias has one meaning.
fn check_unique(declared: &Declared, path: &[&str], report: &mut Report<'_, '_>) {
    let mut owners = HashMap::new();
    let all = || declared.params.iter().zip(&declared.steps);
    let names = all().map(|(param, step)| (&param.name, param, vec![step.as_str()]));
    let aliases = all().flat_map(|(param, step)| {
        param.aliases.iter().map(move |alias| (alias, param, vec![step.as_str(), "aliases"]))
    });
    for (name, param, steps) in names.chain(aliases) {
        let path = [path, &steps].concat();
        let plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        if let Some(owner) = owners.insert(name, &param.name) {
            let message = format!("`{name}` already means the parameter `{owner}`");
            report.at_key(&path, "duplicate_name", message, "give each name one meaning");
        } else if name.is_empty() || name.len() > 64 || !name.chars().all(plain) {
            let help = "use up to 64 letters, digits, `_`, `-` and `.`";
            report.at_key(&path, "invalid_name", "clients would refuse this name", help);
        }
    }
}

/// Ties each table to its schema parameter, and each column to its table.
fn link_names(declared: &mut Declared, report: &mut Report<'_, '_>) {
    let all = declared.params.clone();
    let whole = declared.is_whole();
    let of_type = |name: &'static str| {
        all.iter().filter(move |p| p.rules.ty.name() == name).map(|p| p.name.as_str())
    };
    for (param, step) in declared.params.iter_mut().zip(&declared.steps) {
        let (of, wanted) = match param.rules.item_type_mut() {
            Type::Table { of: of @ None, .. } => {
                let mut schemas = of_type("schema");
                *of = schemas.next().filter(|_| schemas.next().is_none()).map(str::to_owned);
                continue;
            }
            Type::Table { of: Some(of), .. } => (of, "schema"),
            Type::Column { of } => (of, "table"),
            _ => continue,
        };
        let names_a_param = all.iter().any(|other| other.name == *of);
        // A column may belong to a fixed table, but not to one that looks like a slip of the finger.
        let slip = of_type(wanted).any(|name| strsim::osa_distance(name, of) == 1);
        let fixed_table = wanted == "table" && !names_a_param && !slip;
        if whole && !fixed_table && of_type(wanted).all(|name| name != of) {
            let help = match of_type(wanted).next() {
                Some(_) => suggest(of, of_type(wanted)),
                None => format!("declare a parameter of the type `{wanted}`"),
            };
            let message = format!("`{of}` is not a parameter of the type `{wanted}`");
            report.at(&["params", step, "of"], "unknown_parameter", message, help);
        }
    }
}
