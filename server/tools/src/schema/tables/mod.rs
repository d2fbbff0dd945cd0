//! What the catalog says of a database, read once and kept until the catalog changes.

mod assemble;
mod model;
mod read;

pub(super) use model::{Catalog, Column, Family, Link, Origin, TableId, TableInfo};
pub(super) use read::{ServerState, read, recheck};
