//! Writes a JSON object for each row, with the values that a JSON reply would hold.

use std::io::{self, Write};

use pgwright_runtime::render::WholeCells;
use pgwright_runtime::result::{Column, ColumnType, Table};
use serde_json::Value;

use super::encoder::Encoder;
use super::meter::Metered;

pub(super) struct JsonLines {
    out: Metered,
    /// For each column, all that comes before its value, and its type.
    fields: Vec<(String, ColumnType)>,
    lines: String,
}

impl JsonLines {
    pub fn new(columns: Vec<Column>, out: Metered) -> Self {
        let field = |(position, column): (usize, Column)| {
            let before = if position == 0 { '{' } else { ',' };
            (format!("{before}{}:", Value::String(column.name)), column.ty)
        };
        let fields = columns.into_iter().enumerate().map(field).collect();
        Self { out, fields, lines: String::new() }
    }
}

impl Encoder for JsonLines {
    fn write(&mut self, rows: &Table) -> io::Result<()> {
        let mut cells = WholeCells::default();
        self.lines.clear();
        for row in rows.rows() {
            for ((key, ty), cell) in self.fields.iter().zip(row.cells()) {
                self.lines.push_str(key);
                cells.write_json(cell, ty, &mut self.lines);
            }
            self.lines.push_str("}\n");
        }
        self.out.write_all(self.lines.as_bytes())
    }

    fn finish(self: Box<Self>) -> io::Result<Vec<String>> {
        Ok(Vec::new())
    }
}
