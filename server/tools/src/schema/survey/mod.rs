//! What the catalog says of a database, read once and kept until the catalog changes.

mod assemble;
mod model;
mod read;

pub(super) use model::{Column, Family, Link, Mapped, Origin, Survey, TableId};
pub(super) use read::{Moment, read, recheck};
