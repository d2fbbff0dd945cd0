//! Lowers one spec.

use super::declared::Declared;
use super::keys::Origin;
use super::params;
use super::report::Report;
use super::sections::{self, Written};
use super::syntax::{self, list};
use super::template::Fragments;
use super::{cases, examples, keys, message, placeholders, render};
use crate::model::{Access, Action, Hints, Kind, Param, Section, Spec};
use crate::suggest;

pub(super) fn lower<'s>(
    written: syntax::Spec,
    origin: Origin,
    fragments: &Fragments<'s>,
    groups: &[Spec],
    report: &mut Report<'_, 's>,
) -> (Spec, Vec<Written<'s>>) {
    let name = written.name.unwrap_or_default();
    let kind = written.kind.unwrap_or_default();
    let access = written.access.unwrap_or_default();
    let hints = written.hints.unwrap_or_default();
    let help = "say what it does, and when an agent should use it";
    if written.description.as_deref().is_some_and(|text| text.trim().is_empty()) {
        report.at(&["description"], "missing_key", "the description is blank", help);
    } else if !matches!(kind, Kind::Note | Kind::Params) && !report.document.has(&["description"]) {
        let help = format!("add `description:`, and {help}");
        report.at(&[], "missing_key", "the document has no `description`", help);
    }
    let (shared, lookups) = shared(&list(written.shares), groups, report);
    let is_whole = shared.is_some();
    let mut declared =
        params::lower(written.params, written.aliases, shared.unwrap_or_default(), report);
    declared.refused.take_if(|_| !is_whole);
    if kind == Kind::Params {
        declared.all_used = true;
    } else {
        params::link(&mut declared, report);
    }
    let common = cases::Common { uses: written.uses, with: written.with, access };
    let cases = cases::lower(common, written.cases, &mut declared, report);
    let writes = access == Access::Write
        || cases.iter().any(|case| matches!(&case.action, Action::Use(used) if used.may_write));
    let mut spec = Spec {
        uri: written.uri.or_else(|| (kind == Kind::Resource).then(|| format!("pgwright://{name}"))),
        name,
        description: written.description.unwrap_or_default().trim().to_owned(),
        title: written.title.map(|title| title.trim().to_owned()),
        kind,
        access,
        lookups,
        cases,
        internal: written.internal.unwrap_or_default(),
        listed_with: written.listed_with,
        reply: written.reply,
        instructions: written.instructions.map(|text| text.trim().to_owned()),
        shows: list(written.shows),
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
            read_only: hints.read_only.unwrap_or(!writes),
            destructive: hints.destructive.unwrap_or(writes),
            idempotent: hints.idempotent,
            open_world: hints.open_world.unwrap_or_default(),
        },
        hook: written.hook.unwrap_or_default(),
        ..Spec::default()
    };
    let syntax::Spec { sql, columns, show, expect, paged, .. } = written;
    let plain = syntax::Section { sql, columns, show, expect, paged, ..Default::default() };
    let queries = sections::gather(plain, written.sections, &spec, report);
    let mut places = sections::lower(queries, &mut declared, &mut spec, fragments, report);
    placeholders::check(&spec, &mut places, &mut declared, report);
    render::check(&spec, &mut declared, report);
    keys::check(&spec, origin, report);
    check_params(&spec, &declared, report);
    spec.examples = examples::lower(written.examples, &spec, &declared, report);
    spec.params = declared.params;
    (spec, places)
}

/// The parameters of the groups that a spec shares, with their lookups. `None` if one is unknown.
fn shared(
    names: &[String],
    groups: &[Spec],
    report: &mut Report<'_, '_>,
) -> (Option<Vec<Param>>, Vec<Section>) {
    let (mut params, mut lookups, mut is_whole) = (Vec::new(), Vec::new(), true);
    for (index, name) in names.iter().enumerate() {
        let Some(group) = groups.iter().find(|group| group.name == *name) else {
            let help = match groups {
                [] => "write a spec of `kind: params` with this name".to_owned(),
                _ => suggest(name, groups.iter().map(|group| group.name.as_str())),
            };
            let message = format!("there are no shared parameters called `{name}`");
            report.at(&["shares", &index.to_string()], "unknown_group", message, help);
            is_whole = false;
            continue;
        };
        params.extend(group.params.iter().map(|param| Param {
            values_from: param.values_from.map(|lookup| lookup + lookups.len()),
            ..param.clone()
        }));
        lookups.extend_from_slice(&group.lookups);
    }
    (is_whole.then_some(params), lookups)
}

fn check_params(spec: &Spec, declared: &Declared, report: &mut Report<'_, '_>) {
    for (param, step) in declared.params.iter().zip(&declared.steps) {
        let (name, own) = (&param.name, ["params", step.as_str()]);
        let path = if report.document.mentions(&own) { &own[..] } else { &["shares"] };
        let reserved = std::iter::once(name)
            .chain(&param.aliases)
            .find(|name| *name == "response_format" || (*name == "connection" && !spec.offline));
        if let Some(reserved) = reserved.filter(|_| spec.kind == Kind::Tool) {
            let message = format!("every tool already takes `{reserved}`");
            report.at_key(path, "reserved_name", message, "choose another name");
        } else if !spec.hook && !declared.is_used(name) {
            let help = format!("write `{{{{ {name} }}}}` where it belongs, or remove it");
            report.at_key(path, "unused_parameter", format!("`{name}` is never used"), help);
        }
        if spec.kind == Kind::Prompt {
            for key in ["from_claim", "values_from"] {
                report.misplaced(&["params", step, key], "a prompt", "remove it");
            }
        }
        if spec.kind == Kind::Resource && param.is_required() {
            let message = format!("a resource is read without arguments, but `{name}` is required");
            report.at_key(path, "misplaced_key", message, "give it a `default`, or make a tool");
        }
    }
}
