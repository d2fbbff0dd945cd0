//! Reaching a database: connection strings, passwords, TLS, several hosts, and faults.

mod certificates;
mod config_keys;
mod dialects;
mod dotenv;
mod hosts;
mod password_command;
mod passwords;
mod recipes;
mod schemas;
mod tls;
mod tunnel;

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use certificates::{Identity, authority, named};

use crate::support::*;

/// The one value that a query gives on this connection, or the error that the caller sees.
#[track_caller]
fn ask(run: Pgwright, sql: &str) -> Result<Value, String> {
    let reply = run.mcp().query(sql);
    if reply.is_error() { Err(reply.error()) } else { Ok(reply.rows()[0][0].clone()) }
}

/// A server where `agent` signs in by certificate, with the authority and that certificate.
fn server_for_certificates() -> (Server, Identity, Identity) {
    let root = Identity::self_signed(authority("root"));
    let [own, client] = ["server", "agent"].map(|name| root.issue(named(name, &["127.0.0.1"])));
    let server = Server::private(
        ClusterOptions::default()
            .setting("ssl", "on")
            .setting("ssl_ca_file", "clients.crt")
            .file("server.crt", own.pem)
            .file("server.key", own.key.serialize_pem())
            .file("clients.crt", root.pem.clone())
            .hba("hostssl all agent all cert"),
    );
    server.run_script("postgres", "CREATE ROLE agent LOGIN").unwrap();
    (server, root, client)
}

/// Writes a file with these permissions, and returns its path.
fn write_with_mode(home: &Home, name: &str, contents: &str, mode: u32) -> String {
    let path = home.write(name, contents);
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(mode)).unwrap();
    path
}

/// Whether a process exists, and is not merely waiting to be reaped.
fn is_running(pid: u32) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    state.stdout.trim_ascii().first().is_some_and(|letter| *letter != b'Z')
}
