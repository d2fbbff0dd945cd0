//! The tools that answer in one call what would take an agent many.

mod advice;
mod health;
mod health_server;
mod hypopg;
mod joins;
mod keys;
mod map;
mod plan_notes;
mod privacy;
mod questions;
mod round_trips;
mod slow;
mod values;

use std::sync::LazyLock;

use crate::catalog::{AWKWARD, awkward, both_roles, client_of, notices};
use crate::support::*;

const BILLING: &str = include_str!("billing.sql");

fn billing() -> &'static Database {
    static SHARED: LazyLock<Database> = LazyLock::new(|| Database::new(BILLING));
    &SHARED
}

/// A client with every tool, whose schema policy denies `vault`.
fn without_vault(db: &Database) -> Client {
    let keys = "denied_schemas: [vault], allow_privileged_role: true";
    let config = format!("connections: [{{ name: db, dsn: '{}', {keys} }}]", db.url());
    pgwright(&["serve", "--config", "c.yaml", "--toolset", "all"]).file("c.yaml", config).mcp()
}

/// The cells of a column of text.
#[track_caller]
fn texts(reply: &Reply, column: &str) -> Vec<String> {
    serde_json::from_value(reply.column(column)).unwrap()
}

#[test]
fn the_tools_take_little_room_in_the_list() {
    let tools = Database::shared_demo().mcp(&[]).tools();
    let bytes = |name| tools.iter().find(|tool| tool["name"] == name).unwrap().to_string().len();
    assert!(bytes("schema_map") <= 750, "{}", bytes("schema_map"));
    let together = bytes("schema_map") + bytes("join_path") + bytes("health_report");
    assert!(together <= 2_000, "{together}");
}
