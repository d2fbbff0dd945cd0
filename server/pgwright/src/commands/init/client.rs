//! The MCP clients, and the form in which each keeps a server's settings.

use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
}

impl Client {
    /// Where its settings go.
    pub fn place(self) -> &'static str {
        match self {
            Self::ClaudeCode => "the project's .mcp.json",
            Self::ClaudeDesktop => {
                "~/Library/Application Support/Claude/claude_desktop_config.json, and restart Claude"
            }
            Self::Cursor => "~/.cursor/mcp.json, or the project's .cursor/mcp.json",
            Self::Vscode => "the project's .vscode/mcp.json",
            Self::Codex => "~/.codex/config.toml",
            Self::Gemini => "~/.gemini/settings.json, or the project's .gemini/settings.json",
        }
    }

    /// How its settings refer to a variable.
    pub fn reference(self, variable: &str) -> String {
        match self {
            Self::Cursor | Self::Vscode => format!("${{env:{variable}}}"),
            _ => format!("${{{variable}}}"),
        }
    }

    /// What to do so that the settings find these variables.
    pub fn advice_on(self, variables: &str) -> String {
        match self {
            Self::ClaudeDesktop => format!(
                "Claude Desktop does not pass on {variables}: add an `env` object with each value."
            ),
            _ => format!("Start the client with {variables} set, as here."),
        }
    }

    /// The text of its settings, given the keys of pgwright's entry.
    pub fn document(self, server: &Value) -> String {
        match self {
            // A string or a list of strings in JSON is also one in TOML.
            Self::Codex => {
                let keys = server.as_object().into_iter().flatten();
                let lines: String = keys.map(|(key, value)| format!("\n{key} = {value}")).collect();
                format!("[mcp_servers.pgwright]{lines}")
            }
            Self::Vscode => format!("{:#}", json!({"servers": {"pgwright": server}})),
            _ => format!("{:#}", json!({"mcpServers": {"pgwright": server}})),
        }
    }
}
