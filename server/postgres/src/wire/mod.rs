//! PostgreSQL's extended protocol, on a socket that tokio-postgres has authenticated.
//!
//! tokio-postgres gives either binary values with types or text without them. Here a batch of
//! statements goes out in one write, with real binds, and comes back as text with type OIDs.

mod batch;
mod messages;
mod notices;
mod request;
mod rows;
mod session;
mod stream;

pub use batch::{BatchError, Stage};
pub use notices::Notices;
pub use session::Session;
