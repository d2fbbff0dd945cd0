//! `pgwright call`: one tool call from a shell.

use std::process::ExitCode;

use anyhow::{Context, Result};
use pgwright_language::model::Kind;
use pgwright_runtime::config::Overrides;
use pgwright_runtime::engine::Caller;

#[derive(clap::Args)]
pub struct Arguments {
    /// The tool's name
    tool: String,
    /// Its arguments as a JSON object, or - to read them from standard input
    #[arg(default_value = "{}")]
    json: String,
}

pub fn run(arguments: Arguments, overrides: &Overrides) -> Result<ExitCode> {
    let json = if arguments.json == "-" {
        std::io::read_to_string(std::io::stdin())?
    } else {
        arguments.json
    };
    let given = serde_json::from_str(&json)
        .context(r#"the arguments must be a JSON object, such as '{"sql": "SELECT 1"}'"#)?;
    let engine = super::engine(overrides)?;
    let tool = match engine.find(Kind::Tool, &arguments.tool) {
        Ok(tool) => tool,
        Err(error) => {
            eprintln!("{error}\n`pgwright tools` lists the tools; --toolset and --tools add more.");
            return Ok(ExitCode::FAILURE);
        }
    };
    super::block_on(async {
        let interrupted = super::interrupted()?;
        let code = tokio::select! {
            reply = engine.call(tool, given, Caller::default()) => {
                super::print(&reply.text)?;
                if reply.error.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
            }
            () = interrupted => ExitCode::from(super::EXIT_INTERRUPTED),
        };
        engine.shut_down().await;
        Ok(code)
    })
}
