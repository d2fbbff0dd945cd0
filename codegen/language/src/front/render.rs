//! Checks a `render` template: its syntax, and the names that it uses.

use std::collections::HashSet;
use std::ops::Range;

use minijinja::machinery::Token;
use minijinja::{Template, Value, context};

use super::declared::{Declared, unguarded};
use super::jinja::{Found, bytes, check_size, syntax_mistake, tokens};
use super::report::Report;
use crate::model::{Kind, Spec};
use crate::{Mistake, RENDER_ENVIRONMENT, suggest};

/// What the engine gives a tool's template.
const CONTEXT: [&str; 9] =
    ["rows", "row", "columns", "row_count", "truncated", "args", "table", "sections", "facts"];
/// What it gives a `reply`.
const REPLY_CONTEXT: [&str; 5] = ["rows", "row", "row_count", "args", "facts"];
const MAX_TEMPLATE_BYTES: usize = 100_000;

pub(super) fn check(spec: &Spec, declared: &mut Declared, report: &mut Report<'_, '_>) {
    for (key, text) in [("render", &spec.render), ("reply", &spec.reply)] {
        match text {
            Some(text) => check_one(key, text, spec, declared, report),
            None => declared.all_used |= report.document.has(&[key]),
        }
    }
}

fn check_one(
    key: &str,
    text: &str,
    spec: &Spec,
    declared: &mut Declared,
    report: &mut Report<'_, '_>,
) {
    if text.len() > MAX_TEMPLATE_BYTES {
        declared.all_used = true;
        return report.at_key(&[key], "too_large", "the template is over 100 KB", "shorten it");
    }
    let environment = &*RENDER_ENVIRONMENT;
    let parse =
        |()| environment.template_from_str(text).map_err(|error| syntax_mistake(&error, text));
    let found = match check_size(text).and_then(parse) {
        Ok(template) => {
            let mut found = check_names(key, spec, &template, declared);
            if found.is_empty() && spec.kind == Kind::Prompt && declared.is_whole() {
                found.extend(try_without_optional(&template, declared));
            }
            found
        }
        Err(found) => {
            declared.all_used = true;
            vec![found]
        }
    };
    let document = report.document;
    let placed = found.into_iter().map(|(at, mistake)| document.within(&[key], at, mistake));
    report.mistakes.extend(placed);
}

fn check_names(
    key: &str,
    spec: &Spec,
    template: &Template<'_, '_>,
    declared: &mut Declared,
) -> Vec<Found> {
    let environment = &*RENDER_ENVIRONMENT;
    let context = if key == "reply" { &REPLY_CONTEXT[..] } else { &CONTEXT };
    let mut outside = template.undeclared_variables(false);
    outside.retain(|name| environment.globals().all(|(global, _)| global != name));
    let (tokens, spans): (Vec<_>, Vec<_>) = tokens(template.source()).unzip();
    let columns: Vec<_> = match spec.sections.as_slice() {
        [only] if !spec.hook => only.columns.iter().map(|column| column.name.as_str()).collect(),
        _ => Vec::new(),
    };
    let mut found = unknown_columns(template.source(), &columns, "among the `columns`");
    for (index, span) in spans.iter().enumerate() {
        let (before, from) = tokens.split_at(index);
        let Some(Token::Ident(word)) = from.first() else { continue };
        let mistake = match (before, from) {
            ([.., Token::Pipe], _) => {
                let known =
                    environment.render_str("{{ 1 if f is filter else 0 }}", context!(f => *word));
                known.is_ok_and(|known| known == "0").then(|| {
                    let help = "use one of minijinja's, such as `upper`, `join` or `length`";
                    Mistake::new("unknown_filter", format!("there is no filter `{word}`"), help)
                })
            }
            ([.., Token::Ident("args"), Token::Dot], _) if outside.contains("args") => {
                let is_bare =
                    declared.get(word).is_some_and(|p| p.optional) && !is_tested(&tokens, word);
                use_param(word, spec, declared)
                    .or_else(|| is_bare.then(|| unguarded(&format!("args.{word}"))))
            }
            ([.., Token::Dot], _) => None,
            _ if !outside.contains(*word) => None,
            _ if spec.kind == Kind::Prompt => use_param(word, spec, declared),
            (_, [Token::Ident("args"), Token::Dot, ..]) => None,
            _ if context.contains(word) => {
                declared.all_used |= *word == "args";
                None
            }
            _ => {
                declared.mark_used(word);
                let help = match declared.get(word) {
                    Some(_) => format!("write `args.{word}`"),
                    None if columns.contains(word) => format!("write `row.{word}`"),
                    None => suggest(word, context.iter().copied()),
                };
                Some(Mistake::new("unknown_variable", format!("`{key}` has no `{word}`"), help))
            }
        };
        found.extend(mistake.map(|m| (bytes(*span), m)));
    }
    found
}

/// Each column that the template reads from a row and that is not among `columns`, if any are known.
pub(super) fn unknown_columns(text: &str, columns: &[&str], known_as: &str) -> Vec<Found> {
    if columns.is_empty() {
        return Vec::new();
    }
    let unknown = columns_read(text).into_iter().filter(|(_, name)| !columns.contains(name));
    let mistake = |name| {
        let help = suggest(name, columns.iter().copied());
        Mistake::new("unknown_column", format!("`{name}` is not {known_as}"), help)
    };
    unknown.map(|(at, name)| (at, mistake(name))).collect()
}

/// The columns that a template needs. One that it asks about, or has a default for, may be absent.
fn columns_read(text: &str) -> Vec<(Range<usize>, &str)> {
    use Token::{BlockEnd, BracketClose, BracketOpen, Dot, Ident, Int, Pipe};
    let (tokens, spans): (Vec<_>, Vec<_>) = tokens(text).unzip();
    let mut rows = HashSet::from(["row"]);
    let (mut read, mut optional) = (Vec::new(), HashSet::new());
    for (index, span) in spans.iter().enumerate() {
        let (before, from) = tokens.split_at(index);
        let [Ident(word), after @ ..] = from else { continue };
        let is_column = match (before, after) {
            ([.., Ident("for")], [Ident("in"), Ident("rows"), BlockEnd | Ident("if"), ..]) => {
                rows.insert(*word);
                false
            }
            ([.., Ident("for" | "set" | "with")], _) => {
                rows.remove(word);
                false
            }
            ([.., Dot, Ident(_), Dot], _) => false,
            ([.., Ident(row), Dot], _) => rows.contains(row),
            ([.., Ident("rows"), BracketOpen, Int(_), BracketClose, Dot], _) => true,
            _ => false,
        };
        match after {
            _ if !is_column => {}
            [Pipe, Ident("default" | "d"), ..]
            | [Ident("is"), Ident("defined" | "undefined"), ..]
            | [Ident("is"), Ident("not"), Ident("defined"), ..] => {
                optional.insert(*word);
            }
            _ => read.push((bytes(*span), *word)),
        }
    }
    read.retain(|(_, name)| !optional.contains(name));
    read
}

fn use_param(name: &str, spec: &Spec, declared: &mut Declared) -> Option<Mistake> {
    declared.mark_used(name);
    (declared.get(name).is_none() && !declared.was_refused(name)).then(|| {
        let message = format!("`{name}` is not a parameter of `{}`", spec.name);
        Mistake::new("unknown_parameter", message, declared.repair(name))
    })
}

/// A prompt needs no database, so it can simply be tried.
fn try_without_optional(template: &Template<'_, '_>, declared: &Declared) -> Option<Found> {
    let present = declared.params.iter().filter(|param| !param.optional);
    let arguments = Value::from_pairs(present.map(|param| (param.name.as_str(), "text")));
    let error = template.render(arguments).err()?;
    let at = error.range()?;
    let name = template.source().get(at.clone())?;
    declared.get(name).filter(|param| param.optional).map(|_| (at, unguarded(name)))
}

/// Whether the template anywhere does more with `args.NAME` than print it, as a test or a fallback would.
fn is_tested(tokens: &[Token<'_>], name: &str) -> bool {
    tokens.windows(5).any(|window| match window {
        [before, Token::Ident("args"), Token::Dot, Token::Ident(word), after] if *word == name => {
            !matches!((before, after), (Token::VariableStart, Token::VariableEnd))
        }
        _ => false,
    })
}
