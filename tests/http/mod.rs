//! The HTTP transport, and who may use it.

mod clients;
mod connect_db;
mod downloads;
mod headers;
pub mod issuer;
mod jwt;
mod limits;
mod observing;
mod protocol;
mod starting;
mod token;

use crate::support::*;

const TOKEN: &str = "a-token-for-the-tests";
const ALLOW_LOOPBACK: [&str; 2] = ["--allow-db-hosts", "127.0.0.1"];
const SLEEP: &str = "SELECT pg_sleep(100)";
const SLEEPING: &str = "wait_event = 'PgSleep'";
const WHERE_AM_I: &str = "SELECT current_database(), current_user";
const AUDIT_LOG: &str = ".local/state/pgwright/pgwright.log";

/// `serve` with a config whose one connection is this database, and whose `http:` holds these keys.
fn configured(db: &Database, http: &str) -> Pgwright {
    let connection = format!("{{name: main, dsn: '{}', allow_privileged_role: true}}", db.url());
    let config = format!("connections: [{connection}]\nhttp: {{{http}}}");
    pgwright(&["serve", "--config", "config.yaml"]).file("config.yaml", config)
}

/// The client, with the `X-PG-*` headers of a role.
fn naming(client: &HttpClient, db: &Database, role: &Role) -> HttpClient {
    client
        .with("X-PG-Host", "127.0.0.1")
        .with("X-PG-Port", &db.server.port().to_string())
        .with("X-PG-User", &role.name)
        .with("X-PG-Password", &role.password)
        .with("X-PG-Database", &db.name)
}
