//! The set-ups that reach past one machine, each with the real programs.

mod citus;
mod crowd;
mod nginx;
pub(crate) mod pgbouncer;
mod pgpool;
mod round_trips;
mod shards;
mod standby;

use std::net::TcpStream;
use std::process::Command;

use crate::support::*;

/// Starts a server, and waits until it listens on this port of loopback.
fn start(command: &mut Command, port: u16) -> Process {
    let process = Process::spawn(command);
    wait_until("a server to listen", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    process
}
