//! Checks each `uses` against the tool that it names, once every spec has been read.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::expression::REFUSED;
use crate::model::{Access, Action, Expr, Kind, Param, Rules, Spec, Type, Use};
use crate::nearest::listed;
use crate::yaml::Document;
use crate::{Diagnostics, Mistake, arguments, nearest, suggest};

/// The tools that a program has besides the specs being checked.
pub trait Library {
    /// All their names.
    fn names(&self) -> Vec<&str>;
    /// The one with this name.
    fn tool(&self, name: &str) -> Option<&Spec>;
}

/// Gathers specs, to check those that use another.
#[derive(Default)]
pub struct Linker<'s> {
    /// Without their SQL and their words.
    tools: HashMap<String, Spec>,
    users: Vec<(String, Document<'s>)>,
}

impl<'s> Linker<'s> {
    /// Takes note of a spec.
    pub fn add(&mut self, spec: &Spec, document: &Document<'s>) {
        if spec.kind != Kind::Tool {
            return;
        }
        self.users.extend((!spec.cases.is_empty()).then(|| (spec.name.clone(), document.clone())));
        let (name, params, cases) = (spec.name.clone(), spec.params.clone(), spec.cases.clone());
        let outline = Spec { name, params, cases, access: spec.access, ..Spec::default() };
        self.tools.entry(spec.name.clone()).or_insert(outline);
    }

    /// The mistakes. Without a `library`, a tool that is not among the specs is taken on trust.
    pub fn check(&self, library: Option<&dyn Library>) -> Diagnostics {
        let mut mistakes = Diagnostics::default();
        for (name, document) in &self.users {
            let Some(spec) = self.tools.get(name) else { continue };
            for (index, case) in spec.cases.iter().enumerate() {
                let Action::Use(used) = &case.action else { continue };
                let target = self.sibling(spec, used).or_else(|| library?.tool(&used.tool));
                let found = match (target, library) {
                    (Some(target), _) if self.leads_to(name, target, &mut HashSet::new()) => {
                        let message = format!("`{}` leads back to `{name}`", used.tool);
                        vec![(None, Mistake::new("circular_use", message, "use another tool"))]
                    }
                    (Some(target), _) => check_use(spec, used, target),
                    (None, Some(library)) => vec![(None, self.unknown(spec, used, library))],
                    (None, None) => Vec::new(),
                };
                let index = index.to_string();
                for (argument, mistake) in found {
                    let steps = argument.as_deref().map_or(vec!["uses"], |key| vec!["with", key]);
                    let in_case = [&["cases", index.as_str()], steps.as_slice()].concat();
                    let path = if document.mentions(&in_case) { in_case } else { steps };
                    mistakes.push(match mistake.code {
                        "unknown_parameter" => document.at_key(&path, mistake),
                        _ => document.at(&path, mistake),
                    });
                }
            }
        }
        mistakes
    }

    /// A spec that uses its own name means the library's tool.
    fn sibling(&self, spec: &Spec, used: &Use) -> Option<&Spec> {
        self.tools.get(&used.tool).filter(|_| used.tool != spec.name)
    }

    fn leads_to<'a>(&'a self, name: &str, from: &'a Spec, seen: &mut HashSet<&'a str>) -> bool {
        let mut open = vec![from];
        while let Some(spec) = open.pop() {
            for next in spec.uses().filter_map(|used| self.sibling(spec, used)) {
                open.extend(seen.insert(&next.name).then_some(next));
            }
        }
        self.tools.get(&from.name).is_some_and(|own| std::ptr::eq(own, from)) && seen.contains(name)
    }

    fn unknown(&self, spec: &Spec, used: &Use, library: &dyn Library) -> Mistake {
        let own = self.tools.keys().map(String::as_str).filter(|name| *name != spec.name);
        let help = match nearest(&used.tool, own.chain(library.names())).first() {
            Some(best) => format!("did you mean `{best}`?"),
            None => "name a built-in tool, or another of these specs".to_owned(),
        };
        Mistake::new("unknown_tool", format!("there is no tool `{}`", used.tool), help)
    }
}

/// The mistakes of one use of `target`, each with the argument that it is about.
pub fn check_use(spec: &Spec, used: &Use, target: &Spec) -> Vec<(Option<String>, Mistake)> {
    let mut found = Vec::new();
    let can_write = target.access == Access::Write || target.uses().any(|inner| inner.may_write);
    if can_write && !used.may_write {
        let message = format!("`{}` can write, but `{}` may only read", target.name, spec.name);
        let help = "add `access: write`, or use a tool that only reads";
        found.push((None, Mistake::new("write_in_read_tool", message, help)));
    }
    let mut open: Vec<_> = target.params.iter().filter(|param| param.is_open()).collect();
    let names = || target.params.iter().filter(|p| p.is_open()).map(|p| p.name.as_str());
    let mut has_unknown = false;
    for (key, expr) in &used.with {
        let mistake = match target.params.iter().find(|p| p.is_open() && p.is_called(key)) {
            Some(param) => {
                open.retain(|other| other.name != param.name);
                let always = spec.cases.len() == 1 && param.is_required();
                may_be_absent(spec, expr, key).filter(|_| always).or_else(|| fit(spec, expr, param))
            }
            None => {
                has_unknown = true;
                let message = format!("`{key}` is not an argument of `{}`", target.name);
                Some(Mistake::new("unknown_parameter", message, suggest(key, names())))
            }
        };
        found.extend(mistake.map(|mistake| (Some(key.clone()), mistake)));
    }
    open.retain(|param| param.is_required());
    if !open.is_empty() && !has_unknown {
        let missing = listed(open.iter().map(|param| param.name.as_str()));
        let message = format!("`{}` needs {missing}", target.name);
        found.push((None, Mistake::new("missing_key", message, "add that under `with`")));
    }
    found
}

fn may_be_absent(spec: &Spec, expr: &Expr, key: &str) -> Option<Mistake> {
    let Expr::Param(name) = expr else { return None };
    spec.param(name).filter(|param| param.optional)?;
    let message = format!("`{name}` is optional, but `{key}` is required");
    Some(Mistake::new("unguarded_optional", message, "make it required, or give it a `default`"))
}

/// The first respect in which a value does not fit a parameter or a field.
fn fit(spec: &Spec, expr: &Expr, param: &Param) -> Option<Mistake> {
    let name = &param.name;
    let wrong = |message| Some(Mistake::new("invalid_argument", message, "correct the value"));
    let as_item = || Param { rules: param.rules.item().clone(), ..param.clone() };
    match (expr, &param.rules.ty) {
        _ if *expr == REFUSED => None,
        (Expr::Literal(Value::Null), _) => None,
        (Expr::Literal(value), _) => {
            wrong(arguments::check_value(param, value.clone()).err()?.to_string())
        }
        (Expr::Param(own), _) => passes(spec.param(own)?, param),
        (Expr::Field(own, field), _) => passes(spec.param(own)?.rules.ty.field(field)?, param),
        (Expr::If(parts), _) => parts[1..].iter().find_map(|arm| fit(spec, arm, param)),
        (Expr::Or(pair) | Expr::Default(pair), _) => {
            pair.iter().find_map(|arm| fit(spec, arm, param))
        }
        (Expr::Defined(_) | Expr::Equal(_) | Expr::Less(..), _) => {
            fit(spec, &Expr::Literal(true.into()), param)
        }
        (_, Type::Json | Type::Scalar) => None,
        (Expr::List(items), Type::List { .. }) => {
            items.iter().find_map(|item| fit(spec, item, &as_item()))
        }
        (Expr::Object(_), Type::List { .. }) => fit(spec, expr, &as_item()),
        (Expr::Object(_), Type::Object { fields }) if fields.is_empty() => None,
        (Expr::Object(keys), Type::Object { fields }) => {
            let of_key = |(key, expr): &(String, Expr)| match fields
                .iter()
                .find(|f| f.is_called(key))
            {
                Some(field) => fit(spec, expr, field),
                None => {
                    let help = suggest(key, fields.iter().map(|field| field.name.as_str()));
                    Some(Mistake::new("invalid_argument", format!("`{name}` has no `{key}`"), help))
                }
            };
            keys.iter().find_map(of_key).or_else(|| {
                let is_given = |field: &Param| keys.iter().any(|(key, _)| field.is_called(key));
                let missing =
                    fields.iter().find(|field| field.is_required() && !is_given(field))?;
                wrong(format!("`{name}` needs `{}`", missing.name))
            })
        }
        (_, ty) => wrong(format!("`{name}` is of the type `{}`", ty.name())),
    }
}

/// Why the values of one parameter cannot be those of another.
fn passes(own: &Param, target: &Param) -> Option<Mistake> {
    let (from, to) = (own.rules.item_type(), target.rules.item_type());
    if !is_declared_sql(from, target) {
        let message = format!("`{}` would reach `{}` as SQL", own.name, target.name);
        let help = "write the SQL out and pass the value in `params` or `filters`, or declare it as a `statement` or a `predicate`";
        return Some(Mistake::new("value_as_sql", message, help));
    }
    if let (Type::Enum { values }, Type::Enum { values: known }) = (from, to) {
        let value = values.iter().find(|value| !known.contains(value))?;
        let message = format!("`{}` does not take the value `{value}`", target.name);
        let help = suggest(value, known.iter().map(String::as_str));
        return Some(Mistake::new("invalid_argument", message, help));
    }
    let is_loose = |ty: &Type| matches!(ty, Type::Json | Type::Scalar);
    let fits = is_loose(from)
        || is_loose(&target.rules.ty)
        || (target.rules.is_list() || !own.rules.is_list()) && is_read_as(own.rules.item(), to);
    (!fits && !is_loose(to)).then(|| {
        let (own_type, wanted) = (own.rules.ty.name(), target.rules.ty.name());
        let message =
            format!("`{}` is `{own_type}`, but `{}` is `{wanted}`", own.name, target.name);
        Mistake::new("invalid_argument", message, format!("declare it as `{wanted}`"))
    })
}

/// Whether some value of the one type is accepted for the other. Text may spell anything.
fn is_read_as(own: &Rules, target: &Type) -> bool {
    match (&own.ty, target) {
        (Type::Integer | Type::Number, Type::Integer | Type::Number) | (_, Type::Enum { .. }) => {
            true
        }
        (own, target) => own.is_text() || own.name() == target.name(),
    }
}

/// Whether each part of `own` that a tool would run as SQL is declared to be a caller's SQL.
fn is_declared_sql(own: &Type, target: &Param) -> bool {
    match (own, target.rules.item_type()) {
        (Type::Object { fields: own }, Type::Object { fields }) if !own.is_empty() => {
            own.iter().all(|own| {
                let mut same = fields.iter().filter(|field| field.is_called(&own.name));
                same.all(|field| is_declared_sql(own.rules.item_type(), field))
            })
        }
        (_, Type::Object { fields }) => {
            fields.iter().all(|field| is_declared_sql(&Type::Json, field))
        }
        (_, ty) => {
            own.is_sql() || !ty.is_sql() && !target.is_called("sql") && !target.is_called("where")
        }
    }
}
