//! Keeps rows in a scratch file, as row groups that are read back one column at a time.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, Write};

use pgwright_runtime::result::Table;

use crate::export::meter::Metered;

/// The text of one row group, which is what the export holds in memory.
const GROUP_BYTES: usize = 8 << 20;
/// Stands in place of a cell's length.
const NULL: u32 = u32::MAX;

pub(super) struct Spool {
    out: Metered,
    /// The group that is being filled: in each column, every cell behind its length.
    columns: Vec<Vec<u8>>,
    /// The bytes of each column of each group in the file.
    lengths: VecDeque<usize>,
}

/// A spool that is being read.
pub(super) struct Spooled {
    file: File,
    lengths: VecDeque<usize>,
    column: Vec<u8>,
}

impl Spool {
    pub fn new(out: Metered, columns: usize) -> Self {
        Self { out, columns: vec![Vec::new(); columns], lengths: VecDeque::new() }
    }

    pub fn add(&mut self, rows: &Table) -> io::Result<()> {
        for row in rows.rows() {
            for (column, cell) in self.columns.iter_mut().zip(row.cells()) {
                column.extend(cell.map_or(NULL, |cell| cell.text.len() as u32).to_le_bytes());
                column.extend_from_slice(cell.map_or(&[], |cell| cell.text.as_bytes()));
            }
        }
        if self.columns.iter().map(Vec::len).sum::<usize>() >= GROUP_BYTES {
            self.end_group()?;
        }
        Ok(())
    }

    fn end_group(&mut self) -> io::Result<()> {
        for column in self.columns.iter_mut().filter(|column| !column.is_empty()) {
            self.out.write_all(column)?;
            self.lengths.push_back(column.len());
            column.clear();
        }
        Ok(())
    }

    pub fn rewind(mut self) -> io::Result<Spooled> {
        self.end_group()?;
        self.out.file.rewind()?;
        Ok(Spooled { file: self.out.file, lengths: self.lengths, column: Vec::new() })
    }
}

impl Spooled {
    pub fn has_more(&self) -> bool {
        !self.lengths.is_empty()
    }

    /// The cells of the next column, in the next group once a group's columns are used up.
    pub fn next_column(&mut self) -> io::Result<impl Iterator<Item = Option<&str>>> {
        self.column.resize(self.lengths.pop_front().ok_or(io::ErrorKind::UnexpectedEof)?, 0);
        self.file.read_exact(&mut self.column)?;
        let mut rest = self.column.as_slice();
        Ok(std::iter::from_fn(move || {
            match u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?) {
                NULL => Some(None),
                length => str::from_utf8(rest.split_off(..length as usize)?).ok().map(Some),
            }
        }))
    }
}
