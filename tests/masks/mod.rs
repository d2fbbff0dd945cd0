//! Hidden tables and columns, masks, and the credentials that are masked unasked.

mod commands;
mod credentials;
mod migrations;
mod reads;
mod secrets;
mod tools;
mod twins;
mod writes;

use crate::support::*;

/// What every protected value of the clinic starts with.
const SECRET: &str = "zq";

const RULES: &str = "denied_tables: [audit_log], denied_columns: [people.ssn, '*.internal_note'], \
    masked_columns: { people.email: email, '*.name': hash, '*.phone': last4, people.bio: redact, people.pay: redact, old_notes.bio: redact }";

/// One of two databases that differ only in what `RULES` protect. `twin` is 1 or -1.
fn clinic(twin: i32) -> Database {
    Database::new(
        &include_str!("../fixtures/masks/clinic.sql").replace("{twin}", &twin.to_string()),
    )
}

/// The binary with a config of one connection, under `RULES` and these further keys.
fn ruled(url: &str, keys: &str, args: &[&str]) -> Pgwright {
    let config = format!(
        "connections: [{{ name: db, dsn: '{url}', allow_privileged_role: true, {RULES}, {keys} }}]"
    );
    let command = pgwright(args).args(&["--config", "config.yaml"]).file("config.yaml", config);
    command.env("PGWRIGHT_SECRET", "a secret of enough length")
}

fn client(db: &Database) -> Client {
    ruled(&db.url(), "access: ddl", &["serve", "--toolset", "all"]).mcp()
}

#[track_caller]
fn assert_protected(reply: &Reply, sql: &str) {
    let text = reply.any_text();
    assert!(reply.is_error() && text.contains("protected_column"), "{sql}: {text}");
}

/// Fails if a reply holds a protected value, as text or in hexadecimal.
#[track_caller]
fn assert_discreet(reply: &Reply, what: &str) {
    let text = reply.any_text().to_lowercase();
    let is_shown = ["4", "5"].iter().any(|digit| {
        text.contains(&format!("{SECRET}{digit}")) || text.contains(&format!("7a713{digit}"))
    });
    assert!(!is_shown, "{what}: {text}");
}
