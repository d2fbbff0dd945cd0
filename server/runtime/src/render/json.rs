//! Writes cells and results as JSON, without passing any number through a float.

use serde_json::{Map, Value};

use super::layout::Layout;
use super::page::{Cells, Page};
use super::said::Said;
use super::{json_cut, value};
use crate::result::array::{self, Part};
use crate::result::{Cell, ColumnType, Group, Output, Row, Scalar};

/// The largest integer that every JSON reader holds exactly.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
/// Deeper JSON is passed on as a string, since common readers refuse a document past 128 levels.
const MAX_EMBEDDED_DEPTH: usize = 100;

pub(super) struct Json;

impl Layout for Json {
    fn row(&self, group: &Group, index: usize, row: Row<'_>, cells: &mut Cells, out: &mut String) {
        out.push_str(if index == 0 { "[" } else { ",[" });
        for (position, (column, cell)) in group.table.columns.iter().zip(row.cells()).enumerate() {
            out.push_str(if position == 0 { "" } else { "," });
            write_cell(cell, &column.ty, cells, out);
        }
        out.push(']');
    }

    fn assemble(&self, output: &Output, pages: &[Page<'_>], said: &Said) -> String {
        let mut out =
            String::with_capacity(pages.iter().map(|page| page.body.len()).sum::<usize>() + 512);
        out.push('{');
        match pages {
            [page] if !output.grouped && page.group.title.is_none() => {
                write_table(page, &mut out);
            }
            [] if !output.grouped => {
                write_key("text", &said.prose.as_deref().unwrap_or_default(), &mut out);
            }
            _ => {
                out.push_str("\"groups\":[");
                for (index, page) in pages.iter().enumerate() {
                    out.push_str(if index == 0 { "{" } else { ",{" });
                    page.group.title.iter().for_each(|title| write_key("title", title, &mut out));
                    write_table(page, &mut out);
                    write_key("truncated", &(page.cut.is_some() || page.cut_cells > 0), &mut out);
                    out.push('}');
                }
                out.push(']');
            }
        }
        write_key("truncated", &said.truncated(), &mut out);
        write_keys(&said.facts, &mut out);
        write_keys(&said.details, &mut out);
        if !said.notices.is_empty() {
            write_key("notices", &said.notices, &mut out);
        }
        out.push('}');
        out
    }
}

fn write_table(page: &Page<'_>, out: &mut String) {
    let columns = &page.group.table.columns;
    write_key("columns", &columns.iter().map(|column| &column.name).collect::<Vec<_>>(), out);
    write_key("types", &columns.iter().map(|column| &column.ty.name).collect::<Vec<_>>(), out);
    out.extend([",\"rows\":[", page.body, "]"]);
    write_key("row_count", &page.rows, out);
    write_keys(&page.group.details, out);
}

fn write_keys(keys: &Map<String, Value>, out: &mut String) {
    keys.iter().for_each(|(name, value)| write_key(name, value, out));
}

fn write_key(name: &str, value: &impl serde::Serialize, out: &mut String) {
    out.push_str(if out.ends_with('{') { "" } else { "," });
    write_string(name, out);
    out.push(':');
    out.push_str(&serde_json::to_string(value).expect("JSON values always serialize"));
}

/// A cell as a JSON value, with nothing cut.
pub fn json_cell(cell: Option<Cell<'_>>, ty: &ColumnType) -> Value {
    let mut text = String::new();
    write_cell(cell, ty, &mut Cells::new(usize::MAX), &mut text);
    serde_json::from_str(&text).unwrap_or(Value::String(text))
}

pub(super) fn write_cell(
    cell: Option<Cell<'_>>,
    ty: &ColumnType,
    cells: &mut Cells,
    out: &mut String,
) {
    let Some(cell) = cell else { return out.push_str("null") };
    let scalar = ty.whole();
    let text = value::normal(cell, scalar, &mut cells.scratch);
    if let Some(start) = value::shortened(text, cell.full_chars, cells.max_chars) {
        cells.cut += 1;
        return match json_cut::shortened(text, scalar, cells.max_chars) {
            Some(json) => {
                cells.cut_json += 1;
                write_scalar(&json, scalar, out);
            }
            None => write_string(&start, out),
        };
    }
    let Some(parts) = ty.array_delimiter.and_then(|delimiter| array::parts(cell.text, delimiter))
    else {
        return write_scalar(text, scalar, out);
    };
    for part in parts {
        match part {
            Part::Open => out.push('['),
            Part::Close => out.push(']'),
            Part::Delimiter => out.push(','),
            Part::Element(None) => out.push_str("null"),
            Part::Element(Some(element)) => {
                write_scalar(
                    value::normal(element.as_ref().into(), ty.scalar, &mut cells.scratch),
                    ty.scalar,
                    out,
                );
            }
        }
    }
}

fn write_scalar(text: &str, scalar: Scalar, out: &mut String) {
    let is_json = match scalar {
        Scalar::Boolean => true,
        Scalar::Json => is_embeddable(text),
        Scalar::Integer => {
            text.len() < 16
                || text.parse::<i64>().is_ok_and(|number| number.unsigned_abs() <= MAX_SAFE_INTEGER)
        }
        Scalar::Float => text.ends_with(|last: char| last.is_ascii_digit()),
        _ => false,
    };
    if is_json { out.push_str(text) } else { write_string(text, out) }
}

/// Whether any reader can take this JSON. The `json` type also lets half a surrogate pair through.
fn is_embeddable(json: &str) -> bool {
    let may_be_deep = json.len() > 2 * MAX_EMBEDDED_DEPTH
        && memchr::memchr2_iter(b'[', b'{', json.as_bytes()).nth(MAX_EMBEDDED_DEPTH).is_some();
    if !may_be_deep && !json.contains("\\u") {
        return true;
    }
    serde_json::from_str(json).is_ok_and(|value| depth(&value) <= MAX_EMBEDDED_DEPTH)
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn write_string(text: &str, out: &mut String) {
    if value::any_byte(text, |byte| (byte < b' ') | (byte == b'"') | (byte == b'\\')) {
        out.push_str(&serde_json::to_string(text).expect("a string always serializes"));
    } else {
        out.extend(["\"", text, "\""]);
    }
}
