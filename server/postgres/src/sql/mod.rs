//! Statements on their way to PostgreSQL.
//!
//! Invariant: a statement's text holds only static text, a spec's text, quoted names and text that
//! the gate has read. Every other value is a bind.

mod bind;
mod builder;
pub mod checks;
mod ident;
mod statement;
pub mod trusted;

pub use bind::Bind;
pub use builder::{Builder, Placeholder};
pub use checks::Predicate;
pub use ident::Ident;
pub use statement::Statement;
pub use statement::{Budget, Wanted};
