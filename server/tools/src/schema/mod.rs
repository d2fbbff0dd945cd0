//! What a database holds: its tables, how they join, and what is in their columns.

mod cache;
mod joins;
mod keys;
mod map;
mod notes;
mod rank;
mod rows;
mod tables;
mod values;
mod words;

pub(crate) use cache::Memory;
