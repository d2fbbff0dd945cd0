//! The settings that make a client start pgwright itself.

use std::collections::BTreeSet;

use anyhow::Result;
use pgwright_runtime::config::Settings;
use serde_json::{Value, json};

use super::client::Client;
use super::launch::Launch;

/// The client's entry. What else the user must see to goes to standard error.
pub fn entry(client: Client, settings: &Settings, launch: &Launch) -> Result<Value> {
    let (exported, in_dotenv) = needed_variables(settings);
    let (command, args) = (&launch.command, &launch.args);
    let mut server = match client {
        Client::ClaudeDesktop | Client::Codex | Client::Gemini => {
            json!({"command": command, "args": args})
        }
        _ => json!({"type": "stdio", "command": command, "args": args}),
    };
    match client {
        _ if exported.is_empty() => {}
        Client::ClaudeDesktop => {}
        Client::Codex => server["env_vars"] = json!(exported),
        _ => server["env"] = exported.iter().map(|name| (*name, client.reference(name))).collect(),
    }

    if client == Client::ClaudeCode {
        eprintln!("Run: claude mcp add --transport stdio pgwright -- {}", launch.line()?);
        eprintln!("Or else:");
    }
    eprintln!("Add this to {}.\n{}", client.place(), launch.advice);
    let names = |names: &BTreeSet<&str>| Vec::from_iter(names.iter().copied()).join(", ");
    if !exported.is_empty() {
        eprintln!("{}", client.advice_on(&names(&exported)));
    }
    if !in_dotenv.is_empty() {
        eprintln!(
            "A client may start pgwright away from this .env: add {} to the server's `env`.",
            names(&in_dotenv)
        );
    }
    Ok(server)
}

/// The variables in use that no argument stands for: those of the process, and those of `.env`.
/// Most clients start a server with only a few of their own.
fn needed_variables(settings: &Settings) -> (BTreeSet<&str>, BTreeSet<&str>) {
    let (mut exported, mut in_dotenv) = (BTreeSet::new(), BTreeSet::new());
    for (name, is_exported) in settings.environment.names() {
        if name == "PGPASSWORD"
            || name.starts_with("EMBEDDING_")
            || settings.referenced_variables.contains(name)
        {
            if is_exported { &mut exported } else { &mut in_dotenv }.insert(name);
        }
    }
    (exported, in_dotenv)
}
