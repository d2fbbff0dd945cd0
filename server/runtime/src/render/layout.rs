//! Decides how many rows of each table fit the byte limit, in either format.

use super::page::{Cells, Page};
use super::said::Said;
use crate::config::Limits;
use crate::result::{Cut, Group, Output, Row};

/// Cells are not cut shorter than this to make a row fit.
const MIN_CELL_CHARS: usize = 16;

/// One of the two formats.
pub(super) trait Layout {
    /// Writes one row, with whatever separates it from the row before.
    fn row(&self, group: &Group, index: usize, row: Row<'_>, cells: &mut Cells, out: &mut String);
    /// Writes the whole reply around the rows.
    fn assemble(&self, output: &Output, pages: &[Page<'_>], said: &Said) -> String;
}

/// A group's rows, written as far as they could possibly fit.
pub(super) struct Written<'g> {
    group: &'g Group,
    text: String,
    /// After each row: the length of the text, and the number of cells cut.
    ends: Vec<(usize, usize)>,
    rows_with_cut_json: Vec<usize>,
    max_chars: usize,
}

impl<'g> Written<'g> {
    pub fn new(layout: &dyn Layout, group: &'g Group, limits: Limits) -> Self {
        Self::write(layout, group, if group.code { limits.bytes_only() } else { limits })
    }

    fn write(layout: &dyn Layout, group: &'g Group, limits: Limits) -> Self {
        let table = &group.table;
        let estimate = table.text_bytes() + table.len() * (3 * table.columns.len() + 2);
        let mut text = String::with_capacity(estimate.min(limits.bytes));
        let mut ends = Vec::with_capacity(table.len().min(limits.rows));
        let (mut cells, mut rows_with_cut_json) = (Cells::new(limits.cell_chars), Vec::new());
        for (index, row) in table.rows().take(limits.rows).enumerate() {
            layout.row(group, index, row, &mut cells, &mut text);
            rows_with_cut_json.extend((std::mem::take(&mut cells.cut_json) > 0).then_some(index));
            ends.push((text.len(), cells.cut));
            if text.len() > limits.bytes {
                break;
            }
        }
        Self { group, text, ends, rows_with_cut_json, max_chars: limits.cell_chars }
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// Cuts cells shorter until the first row fits, so that a reply is never empty for its size alone.
    pub fn squeeze(&mut self, layout: &dyn Layout, bytes: usize) {
        while let Some(&(first, _)) = self.ends.first()
            && first > bytes
            && self.max_chars > MIN_CELL_CHARS
        {
            let cell_chars = (self.max_chars.min(first) * 9 / 10).min(bytes).max(MIN_CELL_CHARS);
            *self = Self::write(layout, self.group, Limits { rows: 1, bytes, cell_chars });
        }
    }

    /// The rows that fit in `bytes`.
    pub fn page(&self, bytes: usize, row_limit: usize) -> Page<'_> {
        let rows = self.ends.partition_point(|(end, _)| *end <= bytes);
        let (end, cut_cells) = self.ends[..rows].last().copied().unwrap_or_default();
        let table = &self.group.table;
        let cut = match rows {
            _ if rows == table.len() => table.cut,
            _ if rows == row_limit => Some(Cut::Rows),
            _ => Some(Cut::Bytes),
        };
        let shown = self.rows_with_cut_json.partition_point(|index| *index < rows);
        let rows_with_cut_json = &self.rows_with_cut_json[..shown];
        Page {
            group: self.group,
            body: &self.text[..end],
            rows,
            cut,
            cut_cells,
            rows_with_cut_json,
        }
    }
}
