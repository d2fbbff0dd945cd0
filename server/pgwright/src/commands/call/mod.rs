//! `pgwright call`: one tool call from a shell.

mod terminal;

use std::pin::pin;
use std::process::ExitCode;

use anyhow::{Context, Result};
use pgwright_language::model::Kind;
use pgwright_runtime::Code;
use pgwright_runtime::config::Overrides;
use pgwright_runtime::engine::Caller;
use pgwright_runtime::telemetry::TraceParent;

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
    let span = TraceParent::read(|field| engine.settings.environment.get(&field.to_uppercase()));
    let caller = Caller { spans: Vec::from_iter(span), ..Caller::local(&engine.settings) };
    let tool = match engine.find(Kind::Tool, &arguments.tool, &caller) {
        Ok(tool) => tool,
        Err(error) => {
            eprintln!("{error}\n`pgwright tools` lists the tools; --toolset and --tools add more.");
            return Ok(ExitCode::FAILURE);
        }
    };
    super::block_on(async {
        let interrupted = super::interrupted()?;
        let (client, bar) = terminal::client()?;
        let mut call = pin!(engine.call_from(client, tool, given, caller));
        let reply = tokio::select! {
            reply = &mut call => reply,
            () = interrupted => {
                engine.halt();
                call.await
            }
        };
        bar.finish_and_clear();
        let code = match &reply.error {
            Some(error) if error.code == Code::Cancelled => ExitCode::from(super::EXIT_INTERRUPTED),
            Some(_) => super::print(&reply.text).map(|_| ExitCode::FAILURE)?,
            None => super::print(&reply.text)?,
        };
        engine.shut_down().await;
        Ok(code)
    })
}
