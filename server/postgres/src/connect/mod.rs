//! Reaches PostgreSQL as libpq would: from a connection string to an authenticated socket.
//!
//! No type here shows a password, or text that could be part of one, in `Debug` or `Display`.

mod cancel;
mod certificate;
mod conninfo;
mod defaults;
mod dialects;
mod error;
mod handshake;
mod host;
mod link;
mod methods;
mod parameters;
mod passfile;
mod password_command;
mod socket;
mod startup;
mod target;
mod tls;
mod tunnel;
mod vocabulary;

pub use cancel::Canceller;
pub use error::ConnectError;
pub use host::{DEFAULT_PORT, unbracketed};
pub use link::Link;
pub use parameters::{ParameterError, Parameters, Variables};
pub use password_command::PasswordCommand;
pub use socket::Socket;
pub use target::{Programs, Target};
pub use tunnel::Bastion;

#[cfg(test)]
mod tests;
