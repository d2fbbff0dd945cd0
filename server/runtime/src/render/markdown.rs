//! Writes results as markdown.
//!
//! Invariant: no cell, name or notice can end a row, a fence or the preamble, and two values that
//! differ never look the same.

use std::fmt::Write;

use serde_json::Value;

use super::layout::Layout;
use super::page::{Cells, Page};
use super::said::Said;
use super::{json_cut, value};
use crate::result::{Cell, Column, ColumnType, Group, Output, Row, Scalar};

/// Wider rows are written as a block each.
const MAX_TABLE_COLUMNS: usize = 20;
/// `\x` and 128 hex digits.
const MAX_BYTEA_CHARS: usize = 130;

pub(super) struct Markdown;

impl Layout for Markdown {
    fn row(&self, group: &Group, index: usize, row: Row<'_>, cells: &mut Cells, out: &mut String) {
        let columns = group.table.columns.iter().zip(row.cells());
        if group.code {
            let cell = row.cell(0).unwrap_or("".into());
            let start = value::shortened(cell.text, cell.full_chars, cells.max_chars)
                .inspect(|_| cells.cut += 1);
            out.extend([start.as_deref().unwrap_or(cell.text).trim_end_matches('\n'), "\n"]);
        } else if group.table.columns.len() > MAX_TABLE_COLUMNS {
            let _ = writeln!(out, "{}**row {}**", if index == 0 { "" } else { "\n" }, index + 1);
            for (column, cell) in columns {
                out.push_str("- ");
                // The types are given once.
                if index == 0 {
                    write_heading(column, out)
                } else {
                    write_text(&column.name, out)
                }
                out.push_str(": ");
                write_cell(cell, &column.ty, cells, out);
                out.push('\n');
            }
        } else if !group.table.columns.is_empty() {
            for (column, cell) in columns {
                out.push_str("| ");
                write_cell(cell, &column.ty, cells, out);
                out.push(' ');
            }
            out.push_str("|\n");
        }
    }

    fn assemble(&self, output: &Output, pages: &[Page<'_>], said: &Said) -> String {
        let mut out =
            String::with_capacity(pages.iter().map(|page| page.body.len()).sum::<usize>() + 512);
        open_preamble(said.connection, &mut out);
        let rows: usize = pages.iter().map(|page| page.rows).sum();
        let _ = write!(
            out,
            "duration_ms: {}\nrows_returned: {}\ntruncated_rows: {}\ntruncated_bytes: {}\n",
            said.duration.as_millis(),
            if said.prose.is_some() { said.rows_behind_prose } else { rows },
            said.cut_by_rows,
            said.cut_by_bytes,
        );
        if said.cut_cells > 0 {
            let _ = writeln!(out, "truncated_cells: {}", said.cut_cells);
        }
        said.facts.iter().for_each(|(name, fact)| write_fact(name, fact, &mut out));
        write_fact("notices", &said.notices.as_slice().into(), &mut out);
        out.push_str("-->\n");

        for part in said.prose.iter() {
            out.extend(["\n", part.trim_end(), "\n"]);
        }
        for page in pages {
            out.push('\n');
            if let Some(title) = &page.group.title {
                out.extend(["## ", &escape(title), "\n\n"]);
            }
            let table = &page.group.table;
            if table.columns.is_empty() && !table.tag.starts_with("SELECT") {
                out.extend([&table.tag, "\n"]);
                continue;
            }
            write_page(page, &mut out);
            if pages.len() == 1 && !page.group.code || page.rows == 0 || page.cut.is_some() {
                let more = if page.cut.is_some() { ", more not shown" } else { "" };
                let _ = writeln!(
                    out,
                    "\n({} row{}{more})",
                    page.rows,
                    if page.rows == 1 { "" } else { "s" }
                );
            }
        }
        if let Some(epilogue) = &output.epilogue {
            out.extend(["\n", epilogue]);
        }
        out.truncate(out.trim_end().len());
        out
    }
}

pub(super) fn open_preamble(connection: Option<&str>, out: &mut String) {
    out.push_str("<!-- pgwright result\n");
    if let Some(connection) = connection {
        write_fact("connection", &connection.into(), out);
    }
}

/// A line of the preamble. Anything but plain words is written as JSON.
pub(super) fn write_fact(name: &str, fact: &Value, out: &mut String) {
    let is_plain = |text: &str| {
        !text.is_empty()
            && text.chars().all(|c| c.is_alphanumeric() || " _.,/()+:-".contains(c))
            && !text.contains("--")
    };
    let mut write = |value: &Value, end: &str| match value {
        Value::String(text) if is_plain(text) => out.extend([text, end]),
        other => out.extend([
            &other.to_string().replace("-->", "--\\u003e").replace("--!>", "--!\\u003e"),
            end,
        ]),
    };
    write(&name.into(), ": ");
    write(fact, "\n");
}

/// A table's heading and rows, or a fenced block.
pub(super) fn write_page(page: &Page<'_>, out: &mut String) {
    let columns = &page.group.table.columns;
    if page.group.code {
        return out.push_str(&fenced(page.body));
    }
    if !columns.is_empty() && (columns.len() <= MAX_TABLE_COLUMNS || page.rows == 0) {
        for column in columns {
            out.push_str("| ");
            write_heading(column, out);
            out.push(' ');
        }
        out.extend(["|\n", &"|---".repeat(columns.len()), "|\n"]);
    }
    out.push_str(page.body);
}

/// Text in a code block whose fence is longer than any run of backticks in it.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}\n", text.trim_end_matches('\n'))
}

fn write_heading(column: &Column, out: &mut String) {
    write_text(&column.name, out);
    out.push_str(" (");
    write_text(&column.ty.name, out);
    out.push(')');
}

pub(super) fn write_cell(
    cell: Option<Cell<'_>>,
    ty: &ColumnType,
    cells: &mut Cells,
    out: &mut String,
) {
    let Some(cell) = cell else { return out.push_str("NULL") };
    let scalar = ty.whole();
    let max_chars = if scalar == Scalar::Bytes {
        cells.max_chars.min(MAX_BYTEA_CHARS)
    } else {
        cells.max_chars
    };
    let text = value::normal(cell, scalar, &mut cells.scratch);
    let start = value::shortened(text, cell.full_chars, max_chars).inspect(|_| cells.cut += 1);
    let json = start.as_ref().and_then(|_| json_cut::shortened(text, scalar, max_chars));
    cells.cut_json += usize::from(json.is_some());
    let text = json.as_deref().or(start.as_deref()).unwrap_or(text);
    match scalar {
        Scalar::Text if needs_quotes(text) => {
            out.push('"');
            write_text(text, out);
            out.push('"');
        }
        Scalar::Text | Scalar::Json => write_text(text, out),
        _ => out.push_str(text),
    }
}

/// Whether text would be taken for a null, lose the blanks at its ends, or pass for such text in quotes.
fn needs_quotes(mut text: &str) -> bool {
    while let Some(inner) = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        text = inner;
    }
    text == "NULL" || text.starts_with(' ') || text.ends_with(' ')
}

/// Text that stays text on one line of markdown, in a table or outside one.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    write_text(text, &mut escaped);
    escaped
}

fn write_text(text: &str, out: &mut String) {
    // Unicode's own line breaks start with 0xC2 or 0xE2.
    if !value::any_byte(text, |byte| {
        (byte < b' ') | (byte == b'|') | (byte == b'\\') | (byte | 0x20 == 0xE2)
    }) {
        return out.push_str(text);
    }
    let is_escaped = |character: char| {
        character.is_control() || matches!(character, '|' | '\u{2028}' | '\u{2029}')
    };
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '|' => out.push_str("\\|"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            // A backslash is doubled only where it would otherwise start an escape.
            '\\' if characters
                .peek()
                .is_some_and(|next| is_escaped(*next) || "\\nrtu".contains(*next)) =>
            {
                out.push_str("\\\\")
            }
            '\u{7f}' => out.push(character),
            _ if is_escaped(character) => out.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => out.push(character),
        }
    }
}
