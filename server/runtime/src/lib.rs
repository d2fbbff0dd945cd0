//! The engine of pgwright: calls, pools, rendering, audit, config and MCP.
//!
//! Load [`config::Settings`], build an [`engine::Engine`] from them and the compiled specs, and
//! hand it to [`mcp::stdio::serve`] or [`mcp::http::serve`].

#![warn(missing_docs)]

pub mod audit;
pub mod compiled;
pub mod config;
pub mod database;
pub mod embeddings;
pub mod engine;
mod expiring;
pub mod mcp;
pub mod render;
pub mod result;
pub mod secret;
pub mod specs;
pub mod standalone;
pub mod telemetry;
mod web;

pub use pgwright_gate as gate;
pub use pgwright_language::nearest;
pub use pgwright_postgres::{
    Code, Error, ErrorFields, Missing, Reason, Result, abridged, connect, lock,
};

/// Statements on their way to PostgreSQL. A caller's text enters one only through the [`gate`].
pub mod sql {
    pub use pgwright_postgres::sql::{Bind, Builder, Ident, Placeholder, Predicate, Statement};
}
