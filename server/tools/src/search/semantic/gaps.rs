//! Finds out whether rows have no vector, since a search by vector cannot find those.
//!
//! Proving that none lacks one takes a scan. So only a tiny table is asked at each search; of any
//! other, a bounded part is read once in the life of its description.

use crate::search::compose::{emit, part, statement};
use crate::search::frame::Frame;
use crate::search::table::SearchedTable;
use pgwright_runtime::result::Table;
use pgwright_runtime::sql::{Bind, Ident, Statement};
use pgwright_runtime::{Result, lock};

const MOST_READ_PAGES: usize = 20_000;
/// For a view, whose pages cannot be sampled.
const MOST_READ_ROWS: usize = 200_000;

/// The rows with no vector in one column.
#[derive(Clone, Copy)]
pub(in crate::search) struct Gaps<'s> {
    pub table: &'s SearchedTable<'s>,
    pub frame: &'s Frame<'s>,
    pub column: &'s Ident,
}

impl Gaps<'_> {
    /// The statement that counts them, unless that was done lately.
    pub fn count(self) -> Option<Statement> {
        let Self { table, frame, column } = self;
        let source = frame.source;
        if self.remembered().is_some() {
            return None;
        }
        let rows = part(|sql| match source.shape.pages {
            Some(pages) if pages <= MOST_READ_PAGES => emit!(sql, source),
            Some(pages) if !source.is_opaque() => {
                let percent =
                    Bind::text((100.0 * MOST_READ_PAGES as f64 / pages as f64).to_string());
                emit!(sql, source, " TABLESAMPLE SYSTEM (", percent, ") REPEATABLE (0)");
            }
            // A limit would have every vector sent from the other server.
            _ if source.shape.is_remote || table.may_be_distributed() => emit!(sql, source),
            _ => emit!(
                sql,
                "(SELECT ",
                column,
                " FROM ",
                source,
                " LIMIT ",
                MOST_READ_ROWS,
                ") first"
            ),
        });
        let scope = source.is_tiny().then_some(&frame.scope);
        Some(statement!("SELECT count(*) FROM ", rows, " WHERE ", column, " IS NULL", scope))
    }

    /// What to tell the caller, given the result of [`Self::count`].
    pub fn notice(self, counted: Option<&Table>) -> Result<Option<String>> {
        let (source, name) = (self.frame.source, self.column.name());
        let counted = counted.map(|counted| counted.one()?.get(0)).transpose()?;
        if let Some(count) = counted.filter(|_| !source.is_tiny()) {
            lock(self.table.gaps()).insert(name.to_owned(), count);
        }
        let is_whole = self.frame.scope.is_everything()
            && source.shape.pages.is_some_and(|pages| pages <= MOST_READ_PAGES);
        let rows = match counted.or_else(|| self.remembered()) {
            None | Some(0) => return Ok(None),
            Some(_) if !source.is_tiny() && !is_whole => "Some rows of the table have".to_owned(),
            Some(1) => "1 row has".to_owned(),
            Some(count) => format!("{count} rows have"),
        };
        Ok(Some(format!(
            "{rows} no vector in `{name}`, and cannot be found by meaning. `pgwright embed` fills them."
        )))
    }

    fn remembered(self) -> Option<usize> {
        lock(self.table.gaps()).get(self.column.name()).copied()
    }
}
