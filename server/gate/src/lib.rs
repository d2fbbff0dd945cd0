//! The gate: reads a caller's SQL with PostgreSQL's own parser, and refuses what it may not do.
//!
//! Invariant: a caller's text becomes a `Statement` or a `Predicate` only here, and what the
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
pub mod masks;
mod order;
mod overloads;
mod page;
mod placement;
mod policy;
mod relations;
mod rules;
mod statements;
#[cfg(test)]
mod tests;
pub mod tokens;
mod tree;
mod walk;

pub use analysis::Analysis;
pub use entry::{predicate, spec_statement, statement};
pub use gated::Gated;
pub use generic::GenericPlan;
pub use guard::{Exposure, Finding, finding, guards, outdated, refusal};
pub use order::{Order, Repeatability};
pub use overloads::Probe;
pub use placement::parameters_placed_like;
pub use policy::{Permission, Policy};
pub use relations::{check_nameable, check_visible, is_catalog};
pub use rules::{Mask, Pattern, Rule, Rules};
pub use statements::Command;
pub use tokens::{Lexeme, significant, unquoted, without_explain, words};
pub use walk::{analyse, survey};
