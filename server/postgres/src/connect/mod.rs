//! Reaches PostgreSQL as libpq would: from a connection string to an authenticated socket.
//!
//! No type here shows a password, or text that could be part of one, in `Debug` or `Display`.

mod algorithms;
mod binding;
mod cancel;
mod certificate;
mod conninfo;
mod error;
mod link;
mod methods;
mod parameters;
mod passfile;
mod service;
mod socket;
mod startup;
mod target;
mod tls;
mod verifier;

pub use cancel::Canceller;
pub use error::ConnectError;
pub use link::Link;
pub use parameters::{ParameterError, Parameters, Variables};
pub use socket::Socket;
pub use target::Target;
pub use target::{DEFAULT_PORT, unbracketed};

#[cfg(test)]
mod tests;
