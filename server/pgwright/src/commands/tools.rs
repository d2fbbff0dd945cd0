//! `pgwright tools`: the catalogue.

use std::process::ExitCode;

use anyhow::Result;
use pgwright_language::model::Kind;
use pgwright_runtime::config::Overrides;
use pgwright_runtime::engine::Caller;
use pgwright_runtime::{mcp, render};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the result of MCP's `tools/list`, with the schemas
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, overrides: &Overrides) -> Result<ExitCode> {
    let engine = super::engine(overrides)?;
    if arguments.json {
        return super::print(
            serde_json::json!({ "tools": mcp::tools(&engine, &Caller::operator()) }),
        );
    }
    let mut table = "| Tool | Arguments | Purpose |\n|---|---|---|".to_owned();
    for entry in engine.listed(Kind::Tool, &Caller::operator()) {
        let spec = entry.spec();
        let params = spec.params.iter().filter(|param| param.from_claim.is_none());
        let params: Vec<_> = params
            .map(|param| format!("{}{}", param.name, if param.is_required() { "" } else { "?" }))
            .collect();
        let purpose = spec.description.split_whitespace().collect::<Vec<_>>().join(" ");
        table += &format!(
            "\n| `{}` | {} | {} |",
            spec.name,
            params.join(", "),
            render::escape(&purpose)
        );
    }
    super::print(table)
}
