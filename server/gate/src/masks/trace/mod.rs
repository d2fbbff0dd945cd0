//! Follows each protected column through a query: into which outputs it flows, and what it decides.
//!
//! For a view this gives its columns' masks, so it must err towards finding a flow. For a statement
//! it gives only refusals and notices, since the masks are put in whatever it finds.

mod expressions;
mod lineage;
mod queries;
mod ranges;
mod tracer;

pub(super) use lineage::lineage;
pub(super) use tracer::{Grouping, Origin, Output, Purpose, Tracer};
