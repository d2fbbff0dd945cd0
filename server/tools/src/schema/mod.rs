//! What a database holds: its tables, how they join, and what is in their columns.

mod joins;
mod keys;
mod known;
mod map;
mod notes;
mod rank;
mod rows;
mod survey;
mod values;
mod words;

pub(crate) use known::Memory;
