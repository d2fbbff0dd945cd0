//! The part of the database's catalog that a script concerns, as its statements leave it.

mod conversion;
mod objects;
mod relation;
mod snapshot;
mod volatility;

pub(super) use objects::{Address, Class, Function, Going, Named, Oid, Type, Typed};
pub(super) use relation::{Column, Constraint, Index, Kind, Relation};
pub(super) use snapshot::{Catalog, Fix, Wants};
pub(super) use volatility::body_of;
