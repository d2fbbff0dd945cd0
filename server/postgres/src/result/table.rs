//! The rows of one statement, held as one run of text.

use std::collections::BTreeMap;

use super::{ColumnType, FromCell};
use crate::{Error, Result};

/// A statement's result.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// Empty for a statement that returns no rows.
    pub columns: Vec<Column>,
    /// Why rows are missing from the end, if any are.
    pub cut: Option<Cut>,
    /// PostgreSQL's command tag, such as `UPDATE 3`.
    pub tag: String,
    /// The types of `$1`, `$2`…, for a statement that was only described.
    pub parameters: Vec<Column>,
    /// Where its last column is taken from.
    pub origin: Origin,
    /// Whether some value was not UTF-8, and has U+FFFD in place of those bytes.
    pub is_garbled: bool,
    pub(super) text: String,
    /// Row after row, where each cell lies in `text`.
    pub(super) spans: Vec<Option<(u32, u32)>>,
    /// The full length in characters of each cell that is held only in part, by its index.
    pub(super) partial: BTreeMap<usize, usize>,
    pub(super) row_count: usize,
}

/// A column of a result. Two may share a name.
#[derive(Clone, Debug)]
pub struct Column {
    /// As the statement gives it.
    pub name: String,
    /// How its text is read.
    pub ty: ColumnType,
    /// 0 for a column that pgwright made.
    pub type_oid: u32,
    /// What a declaration such as `numeric(8,2)` adds to the type, as PostgreSQL packs it.
    pub type_modifier: Option<u32>,
}

/// A column of a table or view. Both numbers are 0 for a value that is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    /// In `pg_class`.
    pub relation_oid: u32,
    /// Its `attnum`. No number is given twice, so that of the last column shows any that was added.
    pub number: i16,
}

/// The limit that ended a result early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// The limit on rows.
    Rows,
    /// The limit on bytes.
    Bytes,
}

/// One row of a [`Table`].
#[derive(Clone, Copy, Debug)]
pub struct Row<'t> {
    table: &'t Table,
    first: usize,
}

/// A typed row, as generated from a spec's `columns`.
pub trait FromRow: Sized {
    /// Reads the cells by position.
    fn from_row(row: Row<'_>) -> Result<Self>;
}

/// A value that is not null.
#[derive(Clone, Copy, Debug)]
pub struct Cell<'t> {
    /// As PostgreSQL writes it.
    pub text: &'t str,
    /// The value's length in characters, when `text` is only its start.
    pub full_chars: Option<usize>,
}

impl<'t> From<&'t str> for Cell<'t> {
    fn from(text: &'t str) -> Self {
        Self { text, full_chars: None }
    }
}

impl Table {
    /// An empty table with these columns, for a hook to fill.
    pub fn new<N: Into<String>>(columns: impl IntoIterator<Item = (N, ColumnType)>) -> Self {
        let columns = columns.into_iter().map(|(name, ty)| Column {
            name: name.into(),
            ty,
            type_oid: 0,
            type_modifier: None,
        });
        Self { columns: columns.collect(), ..Self::default() }
    }

    /// Adds a row of PostgreSQL's text forms, where `t` is true. Missing cells are null.
    pub fn push<'c, C: Into<Cell<'c>>>(&mut self, cells: impl IntoIterator<Item = Option<C>>) {
        let mut cells = cells.into_iter();
        for _ in 0..self.columns.len() {
            let span = cells.next().flatten().map(Into::into).map(|cell: Cell<'_>| {
                self.partial.extend(cell.full_chars.map(|chars| (self.spans.len(), chars)));
                let start = self.text.len() as u32;
                self.text.push_str(cell.text);
                (start, self.text.len() as u32)
            });
            self.spans.push(span);
        }
        self.row_count += 1;
    }

    /// Drops the rows outside this range.
    pub fn keep_rows(&mut self, rows: std::ops::Range<usize>) {
        let end = rows.end.min(self.row_count);
        let (width, start) = (self.columns.len(), rows.start.min(end));
        let cells = start * width..end * width;
        self.spans.truncate(cells.end);
        self.spans.drain(..cells.start);
        let partial = self.partial.range(cells.clone());
        self.partial = partial.map(|(index, chars)| (index - cells.start, *chars)).collect();
        self.row_count = end - start;
    }

    /// Drops every column after the first `count`.
    pub fn keep_columns(&mut self, count: usize) {
        if count >= self.columns.len() {
            return;
        }
        let mut narrow = Self { columns: self.columns.clone(), cut: self.cut, ..Self::default() };
        narrow.columns.truncate(count);
        self.rows().for_each(|row| narrow.push(row.cells()));
        *self = narrow;
    }

    /// The number of rows held.
    pub fn len(&self) -> usize {
        self.row_count
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.row_count == 0
    }

    /// The rows in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.row_count).map(|index| Row { table: self, first: index * self.columns.len() })
    }

    /// The first row of a query that always has one.
    pub fn one(&self) -> Result<Row<'_>> {
        self.rows()
            .next()
            .ok_or_else(|| Error::internal("a query gave no row where one is certain"))
    }

    /// The rows as values of a typed row.
    pub fn typed<R: FromRow>(&self) -> Result<Vec<R>> {
        self.rows().map(R::from_row).collect()
    }

    /// The command without its counts, such as `UPDATE` or `CREATE TABLE`.
    pub fn command(&self) -> &str {
        self.tag.trim_end_matches(|character: char| character.is_ascii_digit() || character == ' ')
    }

    /// The rows that an `INSERT`, `UPDATE`, `DELETE` or `MERGE` itself changed.
    pub fn rows_affected(&self) -> Option<u64> {
        self.tag.rsplit(' ').next().filter(|_| self.command() != "SELECT")?.parse().ok()
    }

    /// The bytes of all its cells.
    pub fn text_bytes(&self) -> usize {
        self.text.len()
    }
}

/// The table of a batch's last statement.
pub fn only(mut tables: Vec<Table>) -> Result<Table> {
    tables.pop().ok_or_else(|| Error::internal("a statement gave no result"))
}

impl<'t> Row<'t> {
    /// The cells in order.
    pub fn cells(self) -> impl Iterator<Item = Option<Cell<'t>>> {
        (0..self.table.columns.len()).map(move |column| self.cell(column))
    }

    /// A cell, or `None` for a null.
    #[inline]
    pub fn cell(self, column: usize) -> Option<Cell<'t>> {
        let index = (column < self.table.columns.len()).then_some(self.first + column)?;
        let (start, end) = (*self.table.spans.get(index)?)?;
        let text = self.table.text.get(start as usize..end as usize)?;
        Some(Cell { text, full_chars: self.table.partial.get(&index).copied() })
    }

    /// A cell's text, or `None` for a null.
    pub fn text(self, column: usize) -> Option<&'t str> {
        self.cell(column).map(|cell| cell.text)
    }

    /// A cell as a Rust value. Use an `Option` where it can be null.
    pub fn get<T: FromCell>(self, column: usize) -> Result<T> {
        let (declared, cell) = (self.table.columns.get(column), self.cell(column));
        let whole = declared.is_some() && cell.is_none_or(|cell| cell.full_chars.is_none());
        whole.then(|| T::from_cell(self.text(column))).flatten().ok_or_else(|| {
            let name = declared.map_or("(missing)", |column| &column.name);
            Error::internal(format!(
                "column {column}, `{name}`, does not hold a {}",
                std::any::type_name::<T>()
            ))
        })
    }
}
