//! `schema_map`: the tables that a question needs, or a whole database, in as much detail as fits.

mod diagram;
mod fit;
mod focus;
mod page;
mod rows;
mod select;
mod text;

use std::sync::Arc;

use pgwright_generated::schema_map;
use pgwright_language::model::Format;
use pgwright_runtime::Result;
use pgwright_runtime::engine::Call;
use pgwright_runtime::gate::unquoted;
use pgwright_runtime::result::{ColumnType, Output, Table};

use self::fit::Fitting;
use self::page::{Page, Shown, asked_columns};
use self::select::Selection;
use super::cache::Cached;
use super::keys::{self, Keys};
use super::notes::notes;
use super::rows::row_security;
use super::tables::{Link, TableInfo};
use crate::Hooks;
use crate::markdown::block;

/// Kept free for the preamble, the frame and the notices about what was dropped.
const FRAME_BYTES: usize = 800;
/// The most that a question's or a focus's reply takes.
const RANKED_BYTES: usize = 8_000;
/// In markdown, its weaker tables gain detail only up to here.
const BRIEF_BYTES: usize = 3_500;

impl schema_map::Hook for Hooks {
    async fn call(&self, call: &Call, args: schema_map::Args) -> Result<Output> {
        let (mut known, mut state) = self.schemas.current(call).await?;
        let mut schema = args.schema.clone();
        let is_in = |table: &TableInfo, schema: &Option<String>| {
            schema.as_ref().is_none_or(|name| unquoted(&table.about.schema) == *name)
        };
        if let Some(name) = &args.schema
            && !known.catalog.all().iter().any(|table| is_in(table, &schema))
        {
            // It is written as in SQL, or is empty, or is one of PostgreSQL's own.
            schema = Some(call.database()?.schema(name).await?.name.name().to_owned());
            if !known.catalog.all().iter().any(|table| is_in(table, &schema)) {
                (known, state) = Cached::read(call, call.arguments()).await?;
            }
        }
        let in_view = known.catalog.all().iter().filter(|table| is_in(table, &schema));
        let notes = notes(call, &known.catalog)?;
        let listed = in_view.clone().filter(|table| table.is_listed()).collect();
        let selection =
            Selection::new(call, &args, listed, (&known, &self.schemas.vectors), &notes).await?;

        let mut keys = known.keys();
        let mut chosen = selection.choose(&keys);
        if keys::check(call, &state, &keys, doubted(&keys, &chosen)).await? {
            keys = known.keys();
            chosen = selection.choose(&keys);
        }
        let question = selection.asked.as_ref().map(|asked| &asked.question);
        let columns = |question| {
            chosen.iter().map(|(table, _)| (table.id, asked_columns(question, table))).collect()
        };
        let page = Page {
            keys: &keys,
            notes: &notes,
            asked: question.map(|question| (question, columns(question))),
        };

        let mut notices = limitations(in_view, &chosen, &state.role);
        notices.extend(selection.notices.iter().cloned());
        let general = notes.iter().filter(|note| note.tables.is_empty());
        let general = general.filter(|note| question.is_none() || page.is_touched(&note.text));
        notices.extend(general.map(|note| format!("Note: {}", note.text)));
        let output = written(call, &page, chosen.clone(), args.diagram == Some(true), notices);
        let is_part = chosen.len() < selection.total();
        Ok(if is_part { output.with_fact("tables_in_all", selection.total()) } else { output })
    }
}

/// The inferred keys that the map would show, those of the weightiest tables first.
fn doubted(keys: &Keys<'_>, chosen: &[(&TableInfo, f32)]) -> Vec<Arc<Link>> {
    let mut chosen = chosen.to_vec();
    chosen.sort_by(|a, b| a.0.seems_empty().cmp(&b.0.seems_empty()).then(b.1.total_cmp(&a.1)));
    let links = chosen.iter().flat_map(|(table, _)| keys.references(table.id)).map(|key| &key.link);
    links.filter(|link| link.is_inferred()).cloned().collect()
}

/// What the role's grants and row security keep from the map.
fn limitations<'s>(
    in_view: impl Iterator<Item = &'s TableInfo>,
    chosen: &[(&TableInfo, f32)],
    role: &str,
) -> Vec<String> {
    let mut notices = Vec::new();
    if let count @ 1.. = in_view.filter(|table| !table.about.readable).count() {
        notices.push(format!("Left out: {count} table(s) that role {role} may not read."));
    }
    let chosen = || chosen.iter().map(|(table, _)| &table.about);
    if let count @ 1.. = chosen().filter(|about| !about.every_column).count() {
        notices.push(format!(
            "Of {count} table(s), only the columns that role {role} may read are shown."
        ));
    }
    notices.extend(row_security(
        role,
        chosen().filter(|about| about.row_security).map(|about| about.name.as_str()),
    ));
    notices
}

/// The map in the call's format, within its limits.
fn written<'m>(
    call: &Call,
    page: &Page<'m>,
    chosen: Vec<(&'m TableInfo, f32)>,
    as_diagram: bool,
    mut notices: Vec<String>,
) -> Output {
    let (limits, format) = (call.limits(), call.format());
    let bytes = if page.asked.is_some() { limits.bytes.min(RANKED_BYTES) } else { limits.bytes };
    let said = FRAME_BYTES + notices.iter().map(|notice| notice.len() + 16).sum::<usize>();
    let room = bytes.saturating_sub(said).max(bytes / 4);
    let fitting = Fitting::new(chosen, |shown: &[Shown<'m>], room| match format {
        _ if as_diagram => diagram::fits(page, shown, room),
        Format::Json => shown.len() <= limits.rows && rows::fits(page, shown, room),
        Format::Markdown => text::fits(page, shown, room),
    });
    let fitted = match page.asked {
        Some(_) if format == Format::Markdown && !as_diagram => {
            fitting.ranked(room, room.min(BRIEF_BYTES))
        }
        Some(_) => fitting.ranked(room, room),
        None => fitting.whole(room),
    };
    let shown = fitted.shown();
    let output = if as_diagram { drawn(page, &shown) } else { listed(page, &shown) };
    let advice = if page.asked.is_some() {
        "Pass a table as `focus` for more of it."
    } else {
        "Pass `question`, `focus` or `schema` for more."
    };
    let losses = fitted.losses().map(|losses| format!("{losses} {advice}"));
    let truncated = losses.is_some();
    notices.extend(losses);
    Output { notices, truncated, ..output }
}

fn listed<'m>(page: &Page<'m>, shown: &[Shown<'m>]) -> Output {
    let text = text::write(page, shown);
    let markdown = match shown {
        [] => "No tables or views to show.".to_owned(),
        _ => format!("{}\n{}", text::legend(&text), block("", &text)),
    };
    Output { markdown: Some(markdown), ..rows::table(page, shown).into() }
}

fn drawn<'m>(page: &Page<'m>, shown: &[Shown<'m>]) -> Output {
    let source = diagram::write(page, shown);
    let mut table = Table::new([("mermaid", ColumnType::TEXT)]);
    table.push([Some(source.as_str())]);
    let mut output = Output { markdown: Some(block("mermaid", &source)), ..table.into() };
    output.groups.iter_mut().for_each(|group| group.code = true);
    output
}
