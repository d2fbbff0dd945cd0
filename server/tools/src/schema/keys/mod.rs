//! The keys between tables: those that are declared, and those that names and rows suggest.

mod evidence;
mod graph;
mod guesses;
mod names;
mod parent;
mod parts;
mod probe;
mod roles;
mod tenant;

pub(super) use evidence::Evidence;
pub(super) use graph::{Key, Keys};
pub(super) use guesses::Guesses;
pub(super) use probe::check;
