//! The gate: reads a caller's SQL with PostgreSQL's own parser, and refuses what it may not do.
//!
//! Invariant: a caller's text becomes a [`Statement`] or a [`Predicate`] only here, and what the
//! text alone cannot settle goes with it, to be settled by a guard before it runs.

#![warn(missing_docs)]

mod analysis;
pub mod changes;
mod ddl;
mod entry;
mod functions;
mod gated;
mod generic;
mod guard;
mod order;
mod overloads;
mod page;
mod placement;
mod policy;
mod relations;
mod statements;
mod statistics;
#[cfg(test)]
mod tests;
pub mod tokens;
mod tree;
mod walk;

pub use analysis::Analysis;
pub use entry::{predicate, spec_statement, statement};
pub use gated::Gated;
pub use generic::GenericPlan;
pub use guard::{Exposure, guards, refusal, refused_as_volatile};
pub use order::{Order, Repeatability};
pub use overloads::Probe;
pub use placement::parameters_placed_like;
pub use policy::{Permission, SchemaPolicy};
pub use relations::{check_nameable, check_visible, is_catalog};
pub use statements::Command;
pub use tokens::{Lexeme, significant, unquoted, without_explain, words};
pub use walk::analyse;
