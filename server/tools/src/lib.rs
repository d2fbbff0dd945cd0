//! The Rust behind the built-in tools that SQL alone cannot express.

#![warn(missing_docs)]

mod changes;
#[cfg_attr(not(feature = "charts"), path = "chart/left_out.rs")]
mod chart;
#[cfg(any(feature = "charts", feature = "parquet"))]
mod clock;
mod connections;
mod diagnosis;
pub mod export;
mod markdown;
mod schema;
pub mod search;

use pgwright_runtime::compiled::Compiled;

/// Implements the `Hook` of each spec that has one. A missing one does not compile.
#[derive(Default)]
struct Hooks {
    schemas: schema::Memory,
    searches: search::memory::Memory,
}

/// The built-in tools, resources and prompts.
pub fn built_ins() -> Vec<Compiled> {
    let tools = pgwright_generated::tools(Hooks::default()).into_iter();
    tools.map(|tool| Compiled { is_built_in: true, ..tool }).collect()
}
