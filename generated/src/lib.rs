//! pgwright's built-in tools, resources and prompts, compiled from their specs.
//!
//! Each spec is a module with its typed arguments and rows, its handler and, if it has one, the
//! trait of its hook. [`tools`] lists them all for an engine.

#![warn(missing_docs)]

include!(concat!(env!("OUT_DIR"), "/specs.rs"));
