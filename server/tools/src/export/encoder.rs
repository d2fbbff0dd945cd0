//! What each format of file implements.

use std::io;

use pgwright_runtime::result::Table;

/// Turns rows into the bytes of one file.
pub(super) trait Encoder {
    /// Adds the next rows.
    fn write(&mut self, rows: &Table) -> io::Result<()>;

    /// Ends the file, and says where it differs from what a reader would assume.
    fn finish(self: Box<Self>) -> io::Result<Vec<String>>;
}

/// Names for a sentence, as in `` `a`, `b` ``.
pub(super) fn listed<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
