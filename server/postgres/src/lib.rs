//! The way to PostgreSQL: connecting, the wire, statements and rows. It knows nothing of tools.

#![warn(missing_docs)]

mod abridge;
pub mod connect;
mod encoding;
mod error;
mod limits;
mod locking;
pub mod result;
pub mod sql;
pub mod wire;

pub use abridge::abridged;
pub use encoding::Encoding;
pub use error::{Code, Error, ErrorFields, Missing, Reason, Result};
pub use limits::Limits;
pub use locking::lock;
