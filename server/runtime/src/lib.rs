//! The engine of pgwright: connections, SQL gate, rendering, search and MCP transports.
//!
//! Load [`config::Settings`], build an [`engine::Engine`] from them and the compiled specs, and
//! hand it to [`mcp::stdio::serve`] or [`mcp::http::serve`].

#![warn(missing_docs)]

mod abridge;
pub mod audit;
pub mod compiled;
pub mod config;
pub mod connect;
pub mod database;
pub mod embeddings;
pub mod engine;
mod error;
mod expiring;
pub mod gate;
mod locking;
pub mod mcp;
pub mod render;
pub mod result;
pub mod search;
mod secret;
pub mod specs;
pub mod sql;
pub mod standalone;
mod web;
mod wire;

pub use abridge::abridged;
pub use error::{Code, Error, Failure, Reason, Result};
