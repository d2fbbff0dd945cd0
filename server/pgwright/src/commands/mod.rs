//! The commands.

pub mod arguments;
pub mod call;
pub mod check;
pub mod completions;
#[cfg_attr(not(feature = "demo"), path = "no_demo.rs")]
pub mod demo;
pub mod doctor;
pub mod embed;
pub mod export;
mod findings;
pub mod grants;
pub mod info;
pub mod init;
mod inventory;
pub mod plan;
pub mod rules;
pub mod serve;
pub mod spec;
mod startup;
pub mod tools;
mod transport;
pub mod ui;

pub use startup::{EXIT_CONFIG_ERROR, print};
use startup::{EXIT_INTERRUPTED, block_on, block_on_threads, engine, engine_of, interrupted};
