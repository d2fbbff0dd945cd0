//! The settings that make an MCP client start pgwright as it is set up now, less any password.
//!
//! Standard output holds only the settings; where they go is said on standard error.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use pgwright_runtime::config::{Overrides, Settings, Source};
use serde_json::json;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    Codex,
}

pub fn print_settings(
    client: Client,
    overrides: &Overrides,
    options: Vec<String>,
) -> Result<ExitCode> {
    let settings = Settings::load(overrides)?;
    // A desktop client has neither the shell's PATH nor its working folder.
    let command = absolute(&std::env::current_exe()?)?;
    let (source, advice) = source_arguments(&settings)?;
    let args = [vec!["serve".to_owned()], source, options].concat();
    let (exported, in_dotenv) = needed_variables(&settings);
    // `opening` starts a reference to a variable of the client's own environment.
    let stdio = |key: &str, opening: &str| {
        let mut server = json!({"type": "stdio", "command": command, "args": args});
        for name in &exported {
            server["env"][*name] = format!("{opening}{name}}}").into();
        }
        format!("{:#}", json!({key: {"pgwright": server}}))
    };
    let (place, text) = match client {
        Client::ClaudeCode => {
            let line = shlex::try_join([&command].into_iter().chain(&args).map(String::as_str))?;
            eprintln!("Run: claude mcp add --transport stdio pgwright -- {line}");
            ("the project's .mcp.json instead, if you prefer a file", stdio("mcpServers", "${"))
        }
        Client::ClaudeDesktop => (
            "~/Library/Application Support/Claude/claude_desktop_config.json, and restart Claude",
            format!(
                "{:#}",
                json!({"mcpServers": {"pgwright": {"command": command, "args": args}}})
            ),
        ),
        Client::Cursor => {
            ("~/.cursor/mcp.json, or the project's .cursor/mcp.json", stdio("mcpServers", "${env:"))
        }
        Client::Vscode => ("the project's .vscode/mcp.json", stdio("servers", "${env:")),
        // A string or a list of strings in JSON is also one in TOML.
        Client::Codex => {
            let mut text = format!(
                "[mcp_servers.pgwright]\ncommand = {}\nargs = {}",
                json!(command),
                json!(args)
            );
            text.extend(
                (!exported.is_empty()).then(|| format!("\nenv_vars = {}", json!(exported))),
            );
            ("~/.codex/config.toml", text)
        }
    };
    eprintln!("Add this to {place}.\n{advice}");
    let names = |names: &BTreeSet<&str>| Vec::from_iter(names.iter().copied()).join(", ");
    match client {
        _ if exported.is_empty() => {}
        Client::ClaudeDesktop => {
            eprintln!(
                "Claude Desktop does not pass on {}: add an `env` object with each value.",
                names(&exported)
            );
        }
        _ => eprintln!("Start the client with {} set, as here.", names(&exported)),
    }
    if !in_dotenv.is_empty() {
        eprintln!(
            "A client may start pgwright away from this .env: add {} to the server's `env`.",
            names(&in_dotenv)
        );
    }
    eprintln!();
    crate::commands::print(text)
}

/// The arguments that name the database, and what else the user must see to.
fn source_arguments(settings: &Settings) -> Result<(Vec<String>, &'static str)> {
    Ok(match (&settings.source, settings.connections.first()) {
        (Source::File { path, .. }, _) => (
            vec!["--config".to_owned(), absolute(path)?],
            "It holds no password: that comes from the config, or from ~/.pgpass.",
        ),
        (_, Some(connection)) => (
            vec![connection.target.without_password()],
            "It holds no password: put that in ~/.pgpass, as host:port:database:user:password, \
             with mode 0600.",
        ),
        (_, None) => (Vec::new(), "No database is configured yet: run `pgwright init`."),
    })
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

fn absolute(path: &Path) -> Result<String> {
    let absolute = std::path::absolute(path)?;
    let text = absolute.to_str().with_context(|| format!("{} is not UTF-8", path.display()))?;
    Ok(text.to_owned())
}
