//! Gives cells the form that they have in a reply, with nothing cut, for what is not a reply.

use super::page::Cells;
use super::{json, value};
use crate::result::{Cell, ColumnType, Scalar};

/// Holds the scratch space that many cells can share.
pub struct WholeCells(Cells);

impl Default for WholeCells {
    fn default() -> Self {
        Self(Cells::new(usize::MAX))
    }
}

impl WholeCells {
    /// A value's text: `true` for `t`, ISO 8601 for a timestamp, EWKT for a geometry.
    pub fn text<'t>(&'t mut self, cell: Cell<'t>, scalar: Scalar) -> &'t str {
        value::normal(cell, scalar, &mut self.0.scratch)
    }

    /// Appends a value as JSON.
    pub fn write_json(&mut self, cell: Option<Cell<'_>>, ty: &ColumnType, out: &mut String) {
        json::write_cell(cell, ty, &mut self.0, out);
    }
}
