//! pgwright's spec language: from YAML to a checked model, and the check of a call's arguments.
//!
//! This crate touches no database and has no async code.

#![warn(missing_docs)]

pub mod arguments;
pub mod model;
pub mod schema;
pub mod yaml;

mod branches;
mod diagnostics;
mod front;
mod nearest;
mod render;
mod source;

pub use branches::{Branch, branches};
pub use diagnostics::{Diagnostic, Diagnostics, Mistake};
pub use front::{
    Analysed, Library, Linker, Origin, Places, Soundness, analyse, check_use, front_end,
    is_reserved, language_schema,
};
pub use nearest::{nearest, suggest};
pub use render::RENDER_ENVIRONMENT;
pub use source::{Source, read_readable_sources, read_sources};
