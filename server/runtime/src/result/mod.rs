//! What a tool returns, before it is rendered: tables of PostgreSQL's own text.

pub(crate) mod array;
mod collect;
mod output;
mod table;
mod typed;
mod types;

pub(crate) use collect::Collector;
pub use output::{Group, Output};
pub use table::{Cell, Column, Cut, Row, Table};
pub use typed::{FromCell, FromRow};
pub use types::{ColumnType, Scalar};
