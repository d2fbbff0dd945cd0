//! Writes CSV as PostgreSQL's `COPY` reads it: a null is nothing, and an empty string is `""`.
//!
//! The `csv` crate quotes by the field's text alone, and so cannot tell those two apart.

use std::io::{self, Write};

use pgwright_runtime::render::WholeCells;
use pgwright_runtime::result::{Column, Scalar, Table};

use super::encoder::{Encoder, listed};
use super::meter::Metered;

/// The types whose text may start with a sign, and holds nothing that a user wrote.
const SIGNED_TYPES: [&str; 4] = ["numeric", "money", "interval", "date"];

pub(super) struct Csv {
    out: Metered,
    fields: Vec<Field>,
    lines: String,
}

struct Field {
    column: Column,
    may_hold_formulas: bool,
    /// How many of its cells were marked as text, its name included.
    marked: u64,
}

impl Csv {
    pub fn new(columns: Vec<Column>, out: Metered) -> Self {
        let mut lines = String::new();
        let field = |(position, column): (usize, Column)| {
            lines.push_str(if position == 0 { "" } else { "," });
            let is_marked = is_formula(&column.name);
            write_field(&column.name, is_marked, &mut lines);
            let may_hold_formulas =
                column.ty.whole() == Scalar::Text && !SIGNED_TYPES.contains(&&*column.ty.name);
            Field { column, may_hold_formulas, marked: is_marked.into() }
        };
        let fields = columns.into_iter().enumerate().map(field).collect();
        lines.push('\n');
        Self { out, fields, lines }
    }
}

impl Encoder for Csv {
    fn write(&mut self, rows: &Table) -> io::Result<()> {
        let mut cells = WholeCells::default();
        for row in rows.rows() {
            for (position, (field, cell)) in self.fields.iter_mut().zip(row.cells()).enumerate() {
                if position > 0 {
                    self.lines.push(',');
                }
                let Some(cell) = cell else { continue };
                let text = cells.text(cell, field.column.ty.whole());
                let is_marked = field.may_hold_formulas && is_formula(text);
                field.marked += u64::from(is_marked);
                write_field(text, is_marked, &mut self.lines);
            }
            self.lines.push('\n');
        }
        self.out.write_all(self.lines.as_bytes())?;
        self.lines.clear();
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<Vec<String>> {
        let marked = || self.fields.iter().filter(|field| field.marked > 0);
        let count: u64 = marked().map(|field| field.marked).sum();
        let notice = format!(
            "{count} cell(s) of {} were marked as text with a leading ', since a spreadsheet would \
             run them as formulas. jsonl and parquet hold them unchanged.",
            listed(marked().map(|field| field.column.name.as_str()))
        );
        Ok(Vec::from_iter((count > 0).then_some(notice)))
    }
}

/// Whether a spreadsheet might evaluate the text. A lone sign and a negative number are harmless.
fn is_formula(text: &str) -> bool {
    if text.as_bytes().first().is_none_or(u8::is_ascii_alphanumeric) {
        return false;
    }
    let is_negative_number = text
        .strip_prefix('-')
        .is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'));
    let rest = text.trim_start().strip_prefix(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    text.starts_with(['\t', '\r'])
        || rest.is_some_and(|rest| !rest.is_empty()) && !is_negative_number
}

fn write_field(text: &str, is_marked: bool, out: &mut String) {
    // Some spreadsheets also split at `;` and tabs. To `COPY`, a line of `\.` ends the data.
    let is_special = |byte| (byte < b' ') | (byte == b',') | (byte == b'"') | (byte == b';');
    let has_special = text.bytes().fold(false, |found, byte| found | is_special(byte));
    if !(has_special || is_marked || text.is_empty() || text == "\\.") {
        return out.push_str(text);
    }
    out.push_str(if is_marked { "\"'" } else { "\"" });
    for piece in text.split_inclusive('"') {
        out.extend([piece, if piece.ends_with('"') { "\"" } else { "" }]);
    }
    out.push('"');
}
