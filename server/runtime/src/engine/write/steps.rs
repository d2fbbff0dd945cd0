//! A tool's say between the statements of its write.

use crate::Result;
use crate::result::Table;
use crate::sql::Statement;

/// What happens between the statements of a write. An error rolls all of them back.
pub trait Steps: Sync {
    /// Completes a statement's binds from the results of those before it.
    fn bind(&self, _index: usize, _statement: &mut Statement, _earlier: &[Table]) -> Result<()> {
        Ok(())
    }

    /// Judges a statement's result.
    fn check(&self, _index: usize, _table: &Table) -> Result<()> {
        Ok(())
    }
}

/// Statements that need nothing of each other.
pub(super) struct Independent;

impl Steps for Independent {}
