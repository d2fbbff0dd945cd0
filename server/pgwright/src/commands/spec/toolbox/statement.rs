//! Rewrites a Toolbox statement as a template.
//!
//! Toolbox splices a template parameter into the SQL as text. Here it becomes what its place shows
//! it to be: a choice between fixed texts, a value, or a name that the catalog must know.

use std::ops::Range;
use std::sync::LazyLock;

use pg_query::protobuf::Token;
use pgwright_runtime::gate;
use regex::Regex;
use serde_json::{Map, Value, json};

use super::fields::list;
use super::parameters;
use crate::commands::spec::draft::{Edits, literal, template};

type Params = Map<String, Value>;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns of this file are valid")
}

static ACTION: LazyLock<Regex> = LazyLock::new(|| regex(r"\{\{\s*(?:array\s+)?\.(\w+)\s*\}\}"));
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex(r"\$\{(\w+)(?::([^}]*))?\}"));
static BEFORE_TABLE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)\b(?:from|join|into|update|table)\s+(\{\{[^}]*\}\}\.)?$"));
static BEFORE_COLUMN: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)(?:\b(?:select|distinct|by)\s|,|\w\.)\s*$"));
static BEFORE_VALUE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)(?:\b(?:limit|offset|like|ilike)\s|[=<>])\s*$"));
static AFTER_COLUMN: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)^\s*(?:[=<>!]|(?:like|ilike|is|in)\b)"));
static BEFORE_TEXT: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)(?:\|\||\bi?like)\s*$"));
static AFTER_TEXT: LazyLock<Regex> = LazyLock::new(|| regex(r"^\s*(?:\|\||::)"));
static FIRST_TABLE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?i)\b(?:from|update|into)\s+([\w."]+)"#));

/// The statement as a template, and the parameters that it uses.
pub fn convert(
    text: &str,
    tool: &Value,
    notes: &mut Vec<String>,
) -> Result<(String, Params), String> {
    let text = &with_defaults(text, notes)?;
    let mut params = Params::new();
    let mut edits = numbered(text, list(&tool["parameters"]), &mut params, notes)?;
    for action in ACTION.captures_iter(text) {
        let (at, wanted) = (action.get_match().range(), &action[1]);
        let given = find(list(&tool["templateParameters"]), wanted)?;
        let (name, mut param) = parameters::convert(given, notes)?;
        let unsafe_place = || {
            format!(
                "the template parameter `{wanted}` is spliced in as SQL; give it `allowedValues`, or write it as a `predicate` or an `enum`"
            )
        };
        edits.push(spliced(text, at, &name, given, &mut param).ok_or_else(unsafe_place)?);
        let ty = param["items"]["type"].as_str().or(param["type"].as_str()).unwrap_or_default();
        notes.push(format!(
            "template parameter `{wanted}`: is now a checked `{ty}`, not spliced text"
        ));
        params.insert(name, param);
    }
    own_columns(text, &mut params)?;
    let mut seen = std::collections::HashSet::new();
    notes.retain(|note| seen.insert(note.clone()));
    let sql = template(text, edits);
    admit_other_types(&sql, &mut params);
    Ok((sql, params))
}

/// Toolbox fills each `${NAME:default}` from its environment, which a spec never reads.
fn with_defaults(text: &str, notes: &mut Vec<String>) -> Result<String, String> {
    for variable in VARIABLE.captures_iter(text) {
        let cause = format!("a spec does not read the environment variable `{}`", &variable[1]);
        if variable.get(2).is_none() {
            return Err(format!("{cause}; write its value into the statement, and import again"));
        }
        notes.push(format!("{cause}, so its default stands in the SQL; change that if you set it"));
    }
    Ok(VARIABLE.replace_all(text, "$2").into_owned())
}

/// Toolbox lets a string stand for a number or a boolean, and only the database knows where one
/// does. A `pattern` tells the live check that this is meant. `scalar` would too, but it reads `""`
/// as left out, so that a tool could store NULL where it stored empty text.
fn admit_other_types(sql: &str, params: &mut Params) {
    for (name, param) in params {
        let is_settled =
            sql.split_once(&format!("{{{{ {name} }}}}")).is_some_and(|(before, after)| {
                BEFORE_TEXT.is_match(before) || AFTER_TEXT.is_match(after)
            });
        let rules = item_rules(param);
        if !is_settled && rules["type"] == "string" && rules["pattern"].is_null() {
            rules["pattern"] = ".*".into();
        }
    }
}

/// A prompt's text as a template, and the parameters that it uses.
pub fn convert_prompt(
    text: &str,
    arguments: &[Value],
    notes: &mut Vec<String>,
) -> Result<(String, Params), String> {
    let (mut params, mut edits) = (Params::new(), Edits::new());
    for action in ACTION.captures_iter(text) {
        let (name, param) = parameters::convert(find(arguments, &action[1])?, notes)?;
        edits.push((action.get_match().range(), slot(&name, &param, "")));
        params.insert(name, param);
    }
    Ok((template(text, edits), params))
}

/// The declaration of a list's items, or else of the parameter itself.
fn item_rules(param: &mut Value) -> &mut Value {
    if param["type"] == "list" { &mut param["items"] } else { param }
}

fn find<'d>(declared: &'d [Value], name: &str) -> Result<&'d Value, String> {
    let found = declared.iter().find(|given| given["name"] == name);
    found.ok_or_else(|| format!("`{name}` is used but not declared"))
}

/// Replaces `$1`, `$2`… with the parameters in their order, wherever PostgreSQL reads them as such.
fn numbered(
    text: &str,
    declared: &[Value],
    params: &mut Params,
    notes: &mut Vec<String>,
) -> Result<Edits, String> {
    let blanked = ACTION.replace_all(text, |action: &regex::Captures| " ".repeat(action[0].len()));
    let tokens = gate::significant(&blanked).map_err(|error| error.message.clone())?;
    let mut uses: Vec<_> = declared.iter().map(|given| (given, Vec::new())).collect();
    for token in tokens.iter().filter(|token| token.kind == Token::Param) {
        let at = token.span.clone();
        let word = text.get(at.clone()).unwrap_or_default();
        let index = word.trim_start_matches('$').parse().ok().and_then(|n: usize| n.checked_sub(1));
        let found = index.and_then(|index| uses.get_mut(index));
        found.ok_or_else(|| format!("`{word}` has no parameter"))?.1.push(at);
    }
    let mut edits = Edits::new();
    for (given, places) in uses {
        if places.is_empty() {
            notes.push(format!(
                "parameter {}: is left out, since the SQL never uses it",
                given["name"]
            ));
            continue;
        }
        let (name, param) = parameters::convert(given, notes)?;
        // Toolbox binds NULL for an optional parameter that is not given.
        edits.extend(places.into_iter().map(|at| (at, slot(&name, &param, "NULL"))));
        params.insert(name, param);
    }
    Ok(edits)
}

fn slot(name: &str, param: &Value, absent: &str) -> String {
    let value = format!("{{{{ {name} }}}}");
    if param["optional"] != true {
        return value;
    }
    format!("{{% if {name} is defined %}}{value}{{% else %}}{absent}{{% endif %}}")
}

/// Decides what a template parameter is, sets its type to that, and gives the edit for it.
fn spliced(
    text: &str,
    mut at: Range<usize>,
    name: &str,
    given: &Value,
    param: &mut Value,
) -> Option<(Range<usize>, String)> {
    let (before, after) = (text.get(..at.start)?, text.get(at.end..)?);
    let quote = match given["escape"].as_str().or(given["items"]["escape"].as_str()) {
        Some("double-quotes") => "\"",
        Some("single-quotes") => "'",
        _ => "",
    };
    if param["type"] == "enum" {
        let arm = |(index, value): (usize, &Value)| {
            let fixed = literal(&format!("{quote}{}{quote}", value.as_str().unwrap_or_default()));
            format!("{{% {} {name} == {value} %}}{fixed}", if index == 0 { "if" } else { "elif" })
        };
        let arms: String = list(&param["values"]).iter().enumerate().map(arm).collect();
        return Some((at, arms + "{% endif %}"));
    }
    let (mut before, mut after, mut quote) = (before, after, quote);
    for written in ["'", "\""] {
        if let Some(inside) = before.strip_suffix(written).zip(after.strip_prefix(written)) {
            ((before, after), quote, at) = (inside, written, at.start - 1..at.end + 1);
        }
    }
    let is_list = param["type"] == "list";
    let rules = item_rules(param);
    let is_value = quote == "'" || rules["type"] != "string";
    if is_value || (quote.is_empty() && BEFORE_VALUE.is_match(before)) {
        let each = format!(
            "{{% for item in {name} %}}{{{{ item }}}}{{{{ \", \" if not loop.last }}}}{{% endfor %}}"
        );
        return Some((at, if is_list { each } else { slot(name, param, "") }));
    }
    rules["type"] = match BEFORE_TABLE.is_match(before) {
        true if after.starts_with(".{{") => "schema",
        true if !after.starts_with('.') => "table",
        false if BEFORE_COLUMN.is_match(before) || AFTER_COLUMN.is_match(after) => "column",
        _ => return None,
    }
    .into();
    Some((at, slot(name, param, "")))
}

/// Gives each column its table: the one table parameter, or else the first table of the statement.
fn own_columns(text: &str, params: &mut Params) -> Result<(), String> {
    let tables: Vec<_> = params.iter().filter(|(_, param)| param["type"] == "table").collect();
    let table = match tables.as_slice() {
        [] => FIRST_TABLE.captures(text).map(|found| found[1].to_owned()),
        [(only, _)] => Some((*only).clone()),
        _ => None,
    };
    for (name, param) in params {
        let rules = item_rules(param);
        if rules["type"] == "column" {
            let unclear = || format!("it is not clear which table the column `{name}` is of");
            rules["of"] = json!(table.as_ref().ok_or_else(unclear)?);
        }
    }
    Ok(())
}
