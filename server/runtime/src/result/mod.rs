//! What a tool returns, before it is rendered.

mod attachment;
mod output;

pub use attachment::Attachment;
pub use output::{Group, NextPage, Output};
pub use pgwright_postgres::result::array;
pub use pgwright_postgres::result::{
    Cell, Column, ColumnType, Cut, FromCell, FromRow, Row, Scalar, Table,
};
