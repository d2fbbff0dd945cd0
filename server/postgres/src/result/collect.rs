//! Fills a table from the wire, and drops what no reply within the limits could show.
//!
//! Invariant: memory follows the limits, whatever the number of rows or the size of a cell.

use std::string::FromUtf8Error;

use super::{Column, Cut, Origin, Table};
use crate::sql::Budget;
use crate::{Code, Encoding, Error, Result};

/// The most that pgwright holds of a result that it reads itself.
const MAX_WHOLE_BYTES: usize = 256 << 20;
/// Rendering can shrink a value: UTF-8 has up to 4 bytes a character, and WKB in hex has 16 bytes
/// for a coordinate that may print as 2 characters.
const BYTES_PER_SHOWN_CHAR: usize = 8;
/// What is still kept of each cell of a row that has used up the budget.
const MIN_CELL_BYTES: usize = 256;
/// About how much of a streamed result is passed on at a time.
const PIECE_BYTES: usize = 256 << 10;

pub(crate) struct Collector {
    table: Table,
    bytes: Vec<u8>,
    skip_rows: usize,
    max_rows: usize,
    max_bytes: usize,
    max_cell_bytes: usize,
    limited: bool,
    encoding: Encoding,
}

impl Collector {
    pub fn new(budget: Budget, encoding: Encoding) -> Self {
        let limits = budget.limits;
        Self {
            table: Table::default(),
            bytes: Vec::new(),
            skip_rows: budget.skip_rows,
            max_rows: limits.map_or(usize::MAX, |limits| limits.rows),
            max_bytes: limits.map_or(MAX_WHOLE_BYTES, |limits| limits.bytes * BYTES_PER_SHOWN_CHAR),
            max_cell_bytes: limits
                .map_or(usize::MAX, |limits| limits.cell_chars * BYTES_PER_SHOWN_CHAR),
            limited: limits.is_some(),
            encoding,
        }
    }

    pub fn set_columns(&mut self, columns: Vec<Column>, origin: Origin) {
        (self.table.columns, self.table.origin) = (columns, origin);
    }

    pub fn set_parameters(&mut self, parameters: Vec<Column>) {
        self.table.parameters = parameters;
    }

    pub fn is_cut(&self) -> bool {
        self.table.cut.is_some()
    }

    pub fn has_piece(&self) -> bool {
        self.bytes.len() + size_of_val(self.table.spans.as_slice()) >= PIECE_BYTES
    }

    /// Gives up the rows so far, and goes on with the same columns.
    pub fn take_piece(&mut self) -> Result<Table> {
        let mut next = Self::new(Budget::default(), self.encoding);
        next.table.columns.clone_from(&self.table.columns);
        let piece = std::mem::replace(self, next).finish("")?;
        self.table.is_garbled = piece.is_garbled;
        Ok(piece)
    }

    /// Starts a row, or says that it is not wanted.
    pub fn admit_row(&mut self) -> bool {
        if self.skip_rows > 0 {
            self.skip_rows -= 1;
            return false;
        }
        if self.table.row_count >= self.max_rows {
            self.table.cut = Some(Cut::Rows);
        } else if self.bytes.len() + self.table.spans.len() >= self.max_bytes {
            self.table.cut = Some(Cut::Bytes);
        } else {
            self.table.row_count += 1;
        }
        !self.is_cut()
    }

    /// How many bytes of the next cell are worth keeping.
    pub fn cell_allowance(&self) -> usize {
        // A row that began within the budget is finished in full, unless it is itself that large.
        let left = (2 * self.max_bytes).saturating_sub(self.bytes.len());
        self.max_cell_bytes.min(left.max(MIN_CELL_BYTES))
    }

    pub fn push_null(&mut self) {
        self.table.spans.push(None);
    }

    pub fn push_cell(&mut self, value: &[u8]) {
        match value.split_at_checked(self.cell_allowance()) {
            Some((kept, rest)) if !rest.is_empty() => {
                self.push_start(kept, self.count_chars(value))
            }
            _ => self.store(value),
        }
    }

    /// Adds the start of a cell that has `full_chars` characters in all.
    pub fn push_start(&mut self, start: &[u8], full_chars: usize) {
        // In UTF-8 the cut may lie inside a character.
        let last = start.utf8_chunks().last().filter(|_| self.encoding == Encoding::Utf8);
        let whole_chars = start.len() - last.map_or(0, |chunk| chunk.invalid().len());
        self.table.partial.insert(self.table.spans.len(), full_chars);
        self.store(&start[..whole_chars]);
    }

    fn store(&mut self, value: &[u8]) {
        let start = self.bytes.len() as u32;
        self.bytes.extend_from_slice(value);
        self.table.spans.push(Some((start, self.bytes.len() as u32)));
    }

    pub fn finish(self, tag: &str) -> Result<Table> {
        if !self.limited && (self.is_cut() || !self.table.partial.is_empty()) {
            let message =
                format!("the tool would have to read more than {} MiB", MAX_WHOLE_BYTES >> 20);
            return Err(Error::new(Code::ResultTooLarge, message).with_hint("Narrow the call."));
        }
        let mut table = Table { tag: tag.to_owned(), ..self.table };
        let text = match self.encoding {
            Encoding::Utf8 => String::from_utf8(self.bytes).map_err(FromUtf8Error::into_bytes),
            _ => Err(self.bytes),
        };
        // Two broken cells side by side can make one valid character.
        let splits_none = |text: &String| {
            table.spans.iter().flatten().all(|(start, _)| text.is_char_boundary(*start as usize))
        };
        match text {
            Ok(text) if splits_none(&text) => table.text = text,
            Ok(text) => decode_cells(&mut table, text.as_bytes(), self.encoding),
            Err(bytes) => decode_cells(&mut table, &bytes, self.encoding),
        }
        Ok(table)
    }

    /// The characters in a run of text, which may start or end inside one.
    pub fn count_chars(&self, bytes: &[u8]) -> usize {
        match self.encoding {
            Encoding::Utf8 => bytes.iter().filter(|byte| (**byte as i8) >= -0x40).count(),
            _ => bytes.len(),
        }
    }
}

/// Gives a table its text one cell at a time, since decoding moves the cells.
fn decode_cells(table: &mut Table, bytes: &[u8], encoding: Encoding) {
    table.is_garbled = encoding == Encoding::Utf8;
    for (start, end) in table.spans.iter_mut().flatten() {
        let cell = bytes.get(*start as usize..*end as usize).unwrap_or_default();
        *start = table.text.len() as u32;
        table.text.push_str(&encoding.decode(cell));
        *end = table.text.len() as u32;
    }
}
