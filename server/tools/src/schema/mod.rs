//! What a database holds: its tables, and how they join.

mod catalog;
mod joins;
mod map;
