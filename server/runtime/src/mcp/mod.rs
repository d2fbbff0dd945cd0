//! The Model Context Protocol, through rmcp.

mod calls;
mod changes;
mod handler;
pub mod http;
mod lines;
mod listing;
mod pipes;
pub mod stdio;

use handler::Handler;
pub use listing::tools;
pub use tokio_util::sync::CancellationToken;
