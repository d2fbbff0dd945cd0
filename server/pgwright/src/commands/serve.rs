//! `pgwright serve`: the MCP server.

use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::Result;
use pgwright_runtime::config::Overrides;
use pgwright_runtime::mcp::http::HttpSettings;
use pgwright_runtime::mcp::{self, CancellationToken};

use super::arguments::UrlArgument;

#[derive(clap::Args)]
#[group(id = "serving")]
pub struct Arguments {
    #[command(flatten)]
    pub database: UrlArgument,
    /// Serve the sample database, from a private PostgreSQL that stops with pgwright
    #[arg(long)]
    demo: bool,
    /// With --demo: embed the sample's articles, with a model that is run in process
    #[arg(long, requires = "demo")]
    search: bool,
    #[command(flatten)]
    transport: super::transport::Options,
}

pub fn run(arguments: Arguments, overrides: Overrides) -> Result<ExitCode> {
    let mut overrides = arguments.database.apply(overrides);
    let _sample = arguments
        .demo
        .then(|| super::demo::database::start(&mut overrides, arguments.search))
        .transpose()?;
    overrides.http = arguments.transport.http_options();
    let engine = super::engine(&overrides)?;
    let is_http = arguments.transport.is_http(&engine.settings.environment)?;
    anyhow::ensure!(
        !is_http || engine.settings.claims.is_none(),
        "--claim cannot be used with HTTP, where each caller's token gives its claims"
    );
    let http = is_http.then(|| HttpSettings::new(&engine.settings)).transpose()?;
    if !is_http && std::io::stdin().is_terminal() {
        eprintln!(
            "Waiting for an MCP client on standard input. To look around, press Ctrl-C and run `pgwright demo` or `pgwright --help`."
        );
    }
    super::block_on_threads(http.as_ref().map_or(1, |http| http.threads), async {
        pgwright_runtime::specs::watch(&engine);
        let stop = CancellationToken::new();
        let (interrupted, stopper) = (super::interrupted()?, stop.clone());
        tokio::spawn(async move {
            interrupted.await;
            stopper.cancel();
        });
        match http {
            Some(settings) => mcp::http::serve(engine, settings, stop).await?,
            None => mcp::stdio::serve(engine, stop).await?,
        }
        Ok(ExitCode::SUCCESS)
    })
}
