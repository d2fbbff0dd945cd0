//! Lowers a spec's parameters, and checks them against each other.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::report::{Report, join};
use super::rules;
use super::syntax::{self, Either, Named, TypeName, Words, entries, list};
use super::typed::as_typed;
use crate::model::{Param, Type};
use crate::{Mistake, arguments, nearest, suggest};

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

/// A spec's parameters, and what its templates have made of them so far.
#[derive(Default)]
pub(super) struct Declared {
    pub params: Vec<Param>,
    /// For each parameter, the step from `params` to it.
    pub steps: Vec<String>,
    /// The names whose declarations were refused; `None` when all of `params` was.
    refused: Option<HashSet<String>>,
    used: HashSet<String>,
    /// A template could not be read, so that any parameter may be used there.
    pub all_used: bool,
}

impl Declared {
    pub fn get(&self, name: &str) -> Option<&Param> {
        self.params.iter().find(|param| param.name == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.params.iter().map(|param| param.name.as_str())
    }

    pub fn was_refused(&self, name: &str) -> bool {
        self.refused.as_ref().is_none_or(|refused| refused.contains(name))
    }

    pub fn is_whole(&self) -> bool {
        self.refused.as_ref().is_some_and(HashSet::is_empty)
    }

    pub fn mark_used(&mut self, name: &str) {
        self.used.insert(name.to_owned());
    }

    pub fn is_used(&self, name: &str) -> bool {
        let owns = |param: &Param| param.rules.item_type().owner() == Some(name);
        self.all_used || self.used.contains(name) || self.params.iter().any(owns)
    }

    /// The repair for a name that is not declared. The parameter it resembles counts as used.
    pub fn repair(&mut self, name: &str) -> String {
        let aliased = self.params.iter().find(|param| param.aliases.iter().any(|a| a == name));
        let meant = aliased.map(|param| param.name.as_str());
        let Some(meant) = meant.or_else(|| nearest(name, self.names()).first().copied()) else {
            return format!("declare it under `params`, as in `{name}: {{ type: string }}`");
        };
        let meant = meant.to_owned();
        self.mark_used(&meant);
        format!("did you mean `{meant}`?")
    }
}

type Params = Named<Either<TypeName, syntax::Param>>;

pub(super) fn lower(
    written: Option<Params>,
    aliases: Option<IndexMap<String, Words>>,
    report: &mut Report<'_, '_>,
) -> Declared {
    if written.is_none() && report.document.has(&["params"]) {
        return Declared::default();
    }
    let mut declared = lower_all(written, &["params"], report);
    add_aliases(&mut declared, aliases, report);
    check_unique(&declared, &["params"], report);
    link_names(&mut declared, report);
    let predicate = declared.params.iter().find(|p| *p.rules.item_type() == Type::Predicate);
    for (param, step) in declared.params.iter().zip(&declared.steps) {
        if let (Some(_), Some(predicate)) = (&param.from_claim, predicate) {
            let message = format!("the predicate `{}` could read past this claim", predicate.name);
            let help = "replace the predicate with parameters that are values";
            report.at_key(&["params", step, "from_claim"], "claim_beside_predicate", message, help);
        }
    }
    declared
}

/// The mistake of using an optional parameter, written as `variable`, where it may be absent.
pub(super) fn unguarded(variable: &str) -> Mistake {
    let message = format!("`{variable}` is optional, so it may have no value here");
    let help = format!("put it inside `{{% if {variable} %}}`, or give it a `default`");
    Mistake::new("unguarded_optional", message, help)
}

/// Lowers the parameters of a spec, or the fields of an object.
pub(super) fn lower_all(
    written: Option<Params>,
    path: &[&str],
    report: &mut Report<'_, '_>,
) -> Declared {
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
        if let Some(param) = lower_one(name, param, &path, report) {
            refused.remove(&param.name);
            declared.params.push(param);
            declared.steps.push(step.clone());
        }
    }
    declared.refused = Some(refused);
    declared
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
    let mut param = Param {
        name,
        doc: written.doc.take().map(|doc| doc.trim().to_owned()),
        optional: default.is_none() && written.optional.unwrap_or(null_default),
        default: None,
        aliases: list(written.aliases.take()),
        from_claim: written.from_claim.take(),
        rules: rules::lower(written, path, report)?,
    };
    if is_field {
        report.misplaced(&join(path, "from_claim"), "a field", "make it a parameter of its own");
        if !param.rules.item_type().is_value() {
            let help = "make it a parameter of its own, or a `string`";
            report.at(&join(path, "type"), "misplaced_key", "a field holds a plain value", help);
        }
    } else if param.from_claim.is_some() {
        for key in ["default", "optional", "aliases"] {
            report.misplaced(&join(path, key), "a value that comes from a token", "remove it");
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
pub(super) fn check_unique(declared: &Declared, path: &[&str], report: &mut Report<'_, '_>) {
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
