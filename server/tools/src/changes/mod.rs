//! The tools that change rows and definitions.

mod execute;
mod plan;
