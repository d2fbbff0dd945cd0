//! Lowers one spec, and checks that its keys make sense together.

use super::params::{self, Declared};
use super::report::Report;
use super::sections::{self, Written};
use super::syntax::{self, list};
use super::template::Fragments;
use super::{Origin, examples, message, render};
use crate::model::{Access, Hints, Kind, Spec};

/// Settings that the server's guarantees rest on, and what to do in their place.
const PINNED_SETTINGS: [(&str, &str); 5] = [
    ("transaction_read_only", "use `access: write`"),
    ("default_transaction_read_only", "use `access: write`"),
    ("statement_timeout", "use `timeout_ms`"),
    ("standard_conforming_strings", "write `E'…'` for a string with escapes"),
    ("client_encoding", "remove it: results are always UTF-8"),
];

const NOTE_KEYS: [&str; 8] =
    ["name", "description", "kind", "text", "tables", "toolsets", "connection", "scopes"];

pub(super) fn lower<'s>(
    written: syntax::Spec,
    origin: Origin,
    fragments: &Fragments<'s>,
    report: &mut Report<'_, 's>,
) -> (Spec, Vec<Written<'s>>) {
    let name = written.name.unwrap_or_default();
    let kind = written.kind.unwrap_or_default();
    let access = written.access.unwrap_or_default();
    let hints = written.hints.unwrap_or_default();
    let help = "say what it does, and when an agent should use it";
    if written.description.as_deref().is_some_and(|text| text.trim().is_empty()) {
        report.at(&["description"], "missing_key", "the description is blank", help);
    } else if kind != Kind::Note && !report.document.has(&["description"]) {
        let help = format!("add `description:`, and {help}");
        report.at(&[], "missing_key", "the document has no `description`", help);
    }
    let mut declared = params::lower(written.params, written.aliases, report);
    let mut spec = Spec {
        uri: written.uri.or_else(|| (kind == Kind::Resource).then(|| format!("pgwright://{name}"))),
        name,
        description: written.description.unwrap_or_default().trim().to_owned(),
        kind,
        access,
        render: written.render,
        text: written.text.unwrap_or_default().trim().to_owned(),
        tables: list(written.tables),
        scopes: list(written.scopes),
        confirm: written
            .confirm
            .map(|text| message::lower(&text, &["confirm"], &mut declared, report)),
        reveals: list(written.reveals),
        toolsets: list(written.toolsets),
        connection: written.connection,
        offline: written.offline.unwrap_or_default(),
        timeout_ms: written.timeout_ms,
        requires: list(written.requires),
        settings: written.settings.into_iter().flatten().collect(),
        format: written.format.unwrap_or_default(),
        hints: Hints {
            read_only: hints.read_only.unwrap_or(access == Access::Read),
            destructive: hints.destructive.unwrap_or(access == Access::Write),
            open_world: hints.open_world.unwrap_or_default(),
        },
        hook: written.hook.unwrap_or_default(),
        ..Spec::default()
    };
    let syntax::Spec { sql, columns, show, .. } = written;
    let plain = syntax::Section { title: None, sql, columns, show };
    let queries = sections::gather(plain, written.sections, &spec, report);
    let (lowered, places) = sections::lower(queries, &mut declared, &spec, fragments, report);
    spec.sections = lowered;
    render::check(&spec, &mut declared, report);
    check_words(&spec, report);
    check_kind(&spec, origin, report);
    check_settings(&spec, report);
    check_params(&spec, &declared, report);
    spec.examples = examples::lower(written.examples, &spec, &declared, report);
    spec.params = declared.params;
    (spec, places)
}

fn check_words(spec: &Spec, report: &mut Report<'_, '_>) {
    let word = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if !word(&spec.name) || spec.name.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        let help = "start with a letter, and use only letters, digits, `_` and `-`";
        report.at(&["name"], "invalid_name", "clients would refuse this name", help);
    }
    if spec.toolsets.iter().any(|set| set.is_empty() || !word(set) || set == "all" || set == "none")
    {
        let help =
            "write `[one, other]`, with letters, digits, `_` and `-`; `all` and `none` are taken";
        report.at(&["toolsets"], "invalid_name", "this is not a name for a toolset", help);
    }
    if spec.requires.iter().any(|extension| extension.is_empty() || !word(extension)) {
        let help = "write `[one, other]`, with names as in `CREATE EXTENSION`";
        report.at(&["requires"], "invalid_name", "this is not the name of an extension", help);
    }
    // The characters that OAuth allows in a scope.
    let is_scope = |scope: &str| {
        !scope.is_empty() && scope.chars().all(|c| c.is_ascii_graphic() && !"\"\\,".contains(c))
    };
    let help = "write `[one, other]`, with each scope as the token spells it";
    check_each("scopes", &spec.scopes, is_scope, "a scope", help, report);
    let help = "write `[table, schema.table]`";
    check_each("tables", &spec.tables, |name| has_parts(name, 1), "a table's name", help, report);
    let help = "write `[table.column, schema.table.column]`";
    check_each(
        "reveals",
        &spec.reveals,
        |name| has_parts(name, 2),
        "a column's name",
        help,
        report,
    );
    let is_uri = |uri: &String| uri.contains(':') && !uri.contains([' ', '{']);
    if report.document.has(&["uri"]) && !spec.uri.as_ref().is_none_or(is_uri) {
        report.at(&["uri"], "invalid_name", "this is not a fixed URI", "write `scheme://path`");
    }
}

/// Whether a name has this many parts between its dots, or one more for a schema.
fn has_parts(name: &str, fewest: usize) -> bool {
    let is_part = |part: &str| !part.is_empty() && part.trim() == part && !part.contains(',');
    let outside_quotes: String = name.split('"').step_by(2).collect::<Vec<_>>().join("_");
    let parts: Vec<_> = outside_quotes.split('.').collect();
    (fewest..=fewest + 1).contains(&parts.len()) && parts.into_iter().all(is_part)
}

/// Reports each word of a list that is not `what` it should be.
fn check_each(
    key: &str,
    words: &[String],
    is_right: impl Fn(&str) -> bool,
    what: &str,
    help: &str,
    report: &mut Report<'_, '_>,
) {
    for (index, _) in words.iter().enumerate().filter(|(_, word)| !is_right(word)) {
        report.at(&[key, &index.to_string()], "invalid_name", format!("this is not {what}"), help);
    }
}

fn check_kind(spec: &Spec, origin: Origin, report: &mut Report<'_, '_>) {
    let has = |key| report.document.has(&[key]);
    let (has_query, has_render) = (has("sql") || has("sections"), has("render"));
    let refused_kind = has("kind") && report.document.to_json()["kind"] != "tool";
    let wants_hook = spec.hook || (has("hook") && report.document.to_json()["hook"].is_string());
    match spec.kind {
        _ if wants_hook => {}
        Kind::Tool if !has_query && !refused_kind => {
            report.at(&[], "missing_key", "the tool has no `sql`", "add `sql:`, or `sections:`");
        }
        Kind::Resource if !has_query && !has_render => {
            report.at(&[], "missing_key", "the resource has no content", "add `sql:` or `render:`");
        }
        Kind::Note if !has("text") && !has_render => {
            report.at(&[], "missing_key", "the note has no `text`", "add `text:`");
        }
        Kind::Prompt if !has_render && !has("text") => {
            report.at(&[], "missing_key", "the prompt has no text", "add `render:`");
        }
        _ => {}
    }
    if wants_hook && origin == Origin::Loaded {
        let help = "write the tool in `sql`, or compile it into a server of your own and use `spec check --compiled`";
        report.at_key(&["hook"], "hook_not_compiled", "a loaded spec cannot have a hook", help);
    }
    let (place, keys): (_, &[&str]) = match spec.kind {
        Kind::Tool if refused_kind => ("", &[]),
        Kind::Tool => ("a tool", &["uri", "tables"]),
        Kind::Resource => ("a resource", &["hints", "tables"]),
        Kind::Note => ("a note", &[]),
        Kind::Prompt => (
            "a prompt",
            &[
                "uri",
                "sql",
                "sections",
                "columns",
                "hook",
                "connection",
                "timeout_ms",
                "requires",
                "settings",
                "hints",
                "format",
                "tables",
                "reveals",
            ],
        ),
    };
    keys.iter().for_each(|key| report.misplaced(&[key], place, "remove it, or change `kind`"));
    if spec.kind == Kind::Note {
        let document = report.document;
        for key in document.keys(&[]).filter(|key| !NOTE_KEYS.contains(key)) {
            let help = if key == "render" { "write `text`" } else { "remove it, or change `kind`" };
            report.misplaced(&[key], place, help);
        }
        return;
    }
    if !place.is_empty() {
        report.misplaced(&["text"], place, "write `render`, or `kind: note`");
    }
    if spec.access == Access::Read {
        report.misplaced(
            &["confirm"],
            "a spec that only reads",
            "remove it, or add `access: write`",
        );
    }
    if spec.access == Access::Write && spec.kind != Kind::Tool {
        report.misplaced(&["access"], place, "only a tool can write");
    }
    if spec.offline && (has_query || spec.connection.is_some()) {
        report.misplaced(&["offline"], "a spec that uses a database", "remove it");
    }
    if spec.access == Access::Write && spec.hints.read_only {
        report.misplaced(&["hints", "read_only"], "a tool that writes", "remove it");
    }
}

fn check_settings(spec: &Spec, report: &mut Report<'_, '_>) {
    for (name, value) in &spec.settings {
        let path = ["settings", name.as_str()];
        let pinned = PINNED_SETTINGS.iter().find(|(pinned, _)| name.eq_ignore_ascii_case(pinned));
        if let Some((_, help)) = pinned {
            report.at_key(&path, "invalid_setting", format!("a spec cannot set `{name}`"), *help);
        } else if !name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c)) {
            let help = "write it as `SHOW` takes it, such as `work_mem`";
            report.at_key(&path, "invalid_setting", "this is not the name of a setting", help);
        } else if value.contains("{{") || value.contains('\0') {
            let help = "write a fixed value, or call `set_config` in a section";
            report.at(&path, "invalid_setting", "a setting takes plain text, not a template", help);
        }
    }
}

fn check_params(spec: &Spec, declared: &Declared, report: &mut Report<'_, '_>) {
    for (param, step) in declared.params.iter().zip(&declared.steps) {
        let (name, path) = (&param.name, ["params", step.as_str()]);
        let reserved = std::iter::once(name)
            .chain(&param.aliases)
            .find(|name| *name == "response_format" || (*name == "connection" && !spec.offline));
        if let Some(reserved) = reserved.filter(|_| spec.kind == Kind::Tool) {
            let message = format!("every tool already takes `{reserved}`");
            report.at_key(&path, "reserved_name", message, "choose another name");
        } else if !spec.hook && !declared.is_used(name) {
            let help = format!("write `{{{{ {name} }}}}` where it belongs, or remove it");
            report.at_key(&path, "unused_parameter", format!("`{name}` is never used"), help);
        }
        if spec.kind == Kind::Prompt {
            report.misplaced(&["params", step, "from_claim"], "a prompt", "remove it");
        }
        if spec.kind == Kind::Resource && param.is_required() {
            let message = format!("a resource is read without arguments, but `{name}` is required");
            report.at_key(&path, "misplaced_key", message, "give it a `default`, or make a tool");
        }
    }
}
