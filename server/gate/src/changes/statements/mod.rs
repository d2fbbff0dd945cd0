//! What each kind of statement locks, does and leaves in the catalog.

mod alter_table;
mod alteration;
mod columns;
mod constraints;
mod create;
mod dispatch;
mod drop;
mod indexes;
mod partitions;
mod rename;
mod retype;
mod rows;
mod settings;
mod types;
mod upkeep;

pub(super) use dispatch::judge;
