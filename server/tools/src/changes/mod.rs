//! The tools that change rows and definitions.

pub(crate) mod execute;
mod plan;
