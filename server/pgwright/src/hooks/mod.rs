//! The Rust behind the built-in tools that SQL alone cannot express.

mod catalog;
mod connections;
mod explain;
mod generic_plan;
mod guests;
mod insight;
mod query;
mod search;
mod vectors;
mod write;

use pgwright_runtime::compiled::Compiled;

/// Implements the `Hook` of each spec that has one. A missing one does not compile.
struct Hooks;

/// The built-in tools, resources and prompts.
pub fn built_ins() -> Vec<Compiled> {
    pgwright_generated::tools(Hooks)
}
