//! The size of a result.

/// How much one result may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// In each table.
    pub rows: usize,
    /// In the whole reply.
    pub bytes: usize,
    /// In each cell.
    pub cell_chars: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { rows: 1_000, bytes: 40_000, cell_chars: 8_192 }
    }
}

impl Limits {
    /// The limits for one text that comes as rows, such as a plan or a definition.
    #[must_use]
    pub fn bytes_only(self) -> Self {
        Self { rows: self.bytes, cell_chars: self.bytes, ..self }
    }

    /// These limits, with each one that is given in its place.
    #[must_use]
    pub fn with(
        self,
        rows: Option<usize>,
        bytes: Option<usize>,
        cell_chars: Option<usize>,
    ) -> Self {
        Self {
            rows: rows.unwrap_or(self.rows),
            bytes: bytes.unwrap_or(self.bytes),
            cell_chars: cell_chars.unwrap_or(self.cell_chars),
        }
    }
}
