//! The Model Context Protocol. `dispatch` answers every tool call, and rmcp the other methods.

mod changes;
mod dispatch;
mod handler;
pub mod http;
mod lines;
mod listing;
mod peer;
mod pipes;
mod results;
mod revision;
pub mod stdio;

pub use listing::{tools, tools_with_values};
pub use tokio_util::sync::CancellationToken;
