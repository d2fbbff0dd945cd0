//! Runs a spec's `render` template.
//!
//! Invariant: a tool's template sees only escaped text, so a value cannot add markdown's structure.

use minijinja::{ErrorKind, Value};
use pgwright_language::RENDER_ENVIRONMENT;
use pgwright_language::model::{Arguments, Spec};
use serde_json::Value as Json;

use super::json::json_cell;
use super::layout::Written;
use super::markdown::{self, Markdown};
use super::page::Cells;
use crate::config::Limits;
use crate::result::{Cell, ColumnType, Group, Output, Row, Scalar};
use crate::{Error, Result};

/// Replaces the output's tables, in markdown, with the text of the spec's `render`, if it has one.
pub fn apply(
    spec: &Spec,
    output: &mut Output,
    arguments: &Arguments,
    limits: Limits,
) -> Result<()> {
    let Some(template) = &spec.render else { return Ok(()) };
    let mut cells = Cells::new(limits.cell_chars);
    let sections: Vec<_> = output
        .groups
        .iter()
        .map(|group| (group.title.as_deref(), section(group, limits, &mut cells)))
        .collect();
    let titled =
        sections.iter().filter_map(|(title, keys)| Some(((*title)?, map(keys.iter().cloned()))));
    let mut context = sections.first().map(|(_, keys)| keys.clone()).unwrap_or_default();
    context.extend([
        ("sections", map(titled)),
        ("args", object(arguments, markdown::escape)),
        ("facts", object(&output.facts, markdown::escape)),
    ]);
    output.markdown = match RENDER_ENVIRONMENT.render_str(template, map(context)) {
        // `{{ row.name }}` has nothing to show, and the empty table says why.
        Err(error)
            if error.kind() == ErrorKind::UndefinedError
                && output.groups.iter().any(|group| group.table.is_empty()) =>
        {
            None
        }
        text => Some(text.map_err(failed)?),
    };
    if cells.cut > 0 {
        output.truncated = true;
        output.notices.push("Long values were cut.".to_owned());
    }
    Ok(())
}

/// The text of a spec's `reply`, if it has one, and that fits. It is not markdown, so nothing is escaped.
pub fn reply(
    spec: &Spec,
    output: &Output,
    arguments: &Arguments,
    limits: Limits,
) -> Option<String> {
    let (template, table) = (spec.reply.as_ref()?, &output.groups.first()?.table);
    let row = |row: Row<'_>| {
        let cells = table.columns.iter().zip(row.cells());
        map(cells.map(|(column, cell)| {
            (column.name.as_str(), from_json(&json_cell(cell, &column.ty), str::to_owned))
        }))
    };
    let rows: Vec<_> = table.rows().map(row).collect();
    let context = [
        ("row", rows.first().cloned().unwrap_or(Value::from(()))),
        ("row_count", rows.len().into()),
        ("rows", rows.into()),
        ("args", object(arguments, str::to_owned)),
        ("facts", object(&output.facts, str::to_owned)),
    ];
    // Plain text has no place to say that it was cut, so then the usual reply stands.
    let is_whole = table.cut.is_none()
        && table.rows().flat_map(Row::cells).flatten().all(|cell| cell.full_chars.is_none());
    let text = RENDER_ENVIRONMENT.render_str(template, map(context)).ok()?;
    (is_whole && text.len() <= limits.bytes).then_some(text)
}

/// A prompt's text, with its arguments as they were given.
pub fn prompt(template: &str, arguments: &Arguments) -> Result<String> {
    RENDER_ENVIRONMENT.render_str(template, object(arguments, str::to_owned)).map_err(failed)
}

fn failed(error: minijinja::Error) -> Error {
    Error::internal(format!("the spec's `render` template failed: {error}"))
}

fn section(group: &Group, limits: Limits, cells: &mut Cells) -> Vec<(&'static str, Value)> {
    let table = &group.table;
    let rows: Vec<_> = table
        .rows()
        .map(|row| {
            map(table
                .columns
                .iter()
                .zip(row.cells())
                .map(|(column, cell)| (column.name.as_str(), value(cell, &column.ty, cells))))
        })
        .collect();
    let mut default = String::new();
    markdown::write_page(
        &Written::new(&Markdown, group, limits).page(usize::MAX, limits.rows),
        &mut default,
    );
    vec![
        ("row", rows.first().cloned().unwrap_or(Value::from(()))),
        ("row_count", rows.len().into()),
        ("rows", rows.into()),
        ("columns", table.columns.iter().map(|column| markdown::escape(&column.name)).collect()),
        ("truncated", table.cut.is_some().into()),
        ("table", default.into()),
    ]
}

/// Integers and booleans keep their kind, so that a template can test and add them.
fn value(cell: Option<Cell<'_>>, ty: &ColumnType, cells: &mut Cells) -> Value {
    match (cell.map(|cell| cell.text), ty.scalar, ty.array_delimiter) {
        (None, ..) => Value::from(()),
        (Some(text), Scalar::Boolean, None) => (text == "t").into(),
        (Some(text), Scalar::Integer, None) if let Ok(number) = text.parse::<i64>() => {
            number.into()
        }
        _ => {
            let mut text = String::new();
            markdown::write_cell(cell, ty, cells, &mut text);
            text.into()
        }
    }
}

fn object(fields: &Arguments, escape: fn(&str) -> String) -> Value {
    map(fields.iter().map(|(name, field)| (name.as_str(), from_json(field, escape))))
}

fn from_json(json: &Json, escape: fn(&str) -> String) -> Value {
    match json {
        Json::Null => Value::from(()),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| number.to_string().into(), Value::from)
        }
        Json::String(text) => escape(text).into(),
        Json::Array(items) => items.iter().map(|item| from_json(item, escape)).collect(),
        Json::Object(fields) => object(fields, escape),
    }
}

fn map<'k>(pairs: impl IntoIterator<Item = (&'k str, Value)>) -> Value {
    Value::from_pairs(pairs)
}
