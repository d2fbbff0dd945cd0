//! Results, as tables of PostgreSQL's own text.

pub mod array;
mod collect;
mod table;
mod typed;
mod types;

pub(crate) use collect::Collector;
pub use table::{Cell, Column, Cut, FromRow, Origin, Row, Table, only};
pub use typed::FromCell;
pub use types::{ColumnType, Scalar};
