//! The part of a table that a reply shows, and the count of what was cut from its cells.

use crate::result::{Cut, Group};

/// The state of writing cells.
pub(super) struct Cells {
    pub max_chars: usize,
    /// How many cells were cut so far.
    pub cut: usize,
    /// How many of those were JSON that stayed JSON.
    pub cut_json: usize,
    pub scratch: String,
}

impl Cells {
    pub fn new(max_chars: usize) -> Self {
        Self { max_chars, cut: 0, cut_json: 0, scratch: String::new() }
    }
}

/// The rows of a group that will be shown.
pub(super) struct Page<'r> {
    pub group: &'r Group,
    pub body: &'r str,
    pub rows: usize,
    pub cut: Option<Cut>,
    pub cut_cells: usize,
    /// By index.
    pub rows_with_cut_json: &'r [usize],
}
