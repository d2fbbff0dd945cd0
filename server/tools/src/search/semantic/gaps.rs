//! Finds out whether rows have no vector, since a search by vector cannot find those.
//!
//! Proving that none lacks one takes a scan. So only a tiny table is asked at each search; of any
//! other, a bounded part is read once in the life of its description.

use crate::search::compose::statement;
use crate::search::frame::Frame;
use crate::search::memory::Unembedded;
use crate::search::table::SearchedTable;
use pgwright_runtime::result::Table;
use pgwright_runtime::sql::{Bind, Ident, Statement};
use pgwright_runtime::{Result, lock};

const MOST_READ_PAGES: usize = 20_000;
/// Where pages cannot be sampled. Citus reads this many from each shard.
const MOST_READ_ROWS: usize = 50_000;

/// The rows with no vector in one column.
#[derive(Clone, Copy)]
pub(in crate::search) struct Gaps<'s> {
    pub table: &'s SearchedTable<'s>,
    pub frame: &'s Frame<'s>,
    pub column: &'s Ident,
}

impl Gaps<'_> {
    /// The statement that counts them and says if it read every row, unless that was done lately.
    pub fn count(self) -> Option<Statement> {
        let Self { frame, column, .. } = self;
        let source = frame.source;
        if self.remembered().is_some() {
            return None;
        }
        let is_null = (" WHERE ", column, " IS NULL");
        let all = ("SELECT count(*), true FROM ", source, is_null);
        Some(match source.shape.pages {
            _ if source.is_tiny() => statement!(all, frame.scope),
            Some(pages) if pages <= MOST_READ_PAGES => statement!(all),
            Some(pages) if source.has_pages() => {
                let percent = (100.0 * MOST_READ_PAGES as f64 / pages as f64).to_string();
                let sample = (" TABLESAMPLE SYSTEM (", Bind::text(percent), ") REPEATABLE (0)");
                statement!("SELECT count(*), false FROM ", source, sample, is_null)
            }
            // A limit would have every vector sent from the other server.
            _ if source.shape.is_remote => statement!(all),
            _ => statement!(
                ("SELECT count(*) FILTER (WHERE lacks), count(*) < ", MOST_READ_ROWS),
                (" FROM (SELECT ", column, " IS NULL AS lacks FROM ", source),
                (" LIMIT ", MOST_READ_ROWS, ") first"),
            ),
        })
    }

    /// What to tell the caller, given the result of [`Self::count`].
    pub fn notice(self, counted: Option<&Table>) -> Result<Option<String>> {
        let (source, name) = (self.frame.source, self.column.name());
        let read = |table: &Table| -> Result<_> {
            Ok(Unembedded { rows: table.one()?.get(0)?, is_all: table.one()?.get(1)? })
        };
        let counted = counted.map(read).transpose()?;
        if let Some(counted) = counted.filter(|_| !source.is_tiny()) {
            lock(self.table.gaps()).insert(name.to_owned(), counted);
        }
        let Some(Unembedded { rows, is_all }) = counted.or_else(|| self.remembered()) else {
            return Ok(None);
        };
        let is_exact = source.is_tiny() || is_all && self.frame.scope.is_everything();
        let rows = match rows {
            0 => return Ok(None),
            _ if !is_exact => "Some rows of the table have".to_owned(),
            1 => "1 row has".to_owned(),
            count => format!("{count} rows have"),
        };
        Ok(Some(format!(
            "{rows} no vector in `{name}`, and cannot be found by meaning. `pgwright embed` fills them."
        )))
    }

    fn remembered(self) -> Option<Unembedded> {
        lock(self.table.gaps()).get(self.column.name()).copied()
    }
}
