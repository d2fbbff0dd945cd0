//! `pgwright ui`: serves the workbench until it is interrupted.

use std::net::Ipv4Addr;
use std::process::ExitCode;

use anyhow::{Context, Result};
use pgwright_runtime::config::{Overrides, Settings};
use pgwright_runtime::engine::Engine;
use tokio::net::TcpListener;

use super::arguments::UrlArgument;
use super::startup::{block_on, interrupted, print};
use crate::workbench;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    database: UrlArgument,
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long)]
    port: Option<u16>,
}

pub fn run(arguments: Arguments, overrides: Overrides) -> Result<ExitCode> {
    serve(&arguments.database.apply(overrides), arguments.port, false)
}

/// With `is_demo`, the built-ins' examples are offered, since they fit the database.
pub fn serve(overrides: &Overrides, port: Option<u16>, is_demo: bool) -> Result<ExitCode> {
    // One call must give both the agent's text and the rows: a write cannot be made twice.
    let settings = Settings { structured: true, ..Settings::load(overrides)? };
    settings.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    // The workbench loads the specs itself, since showing their mistakes is its job.
    let engine = Engine::new(settings, pgwright_tools::built_ins())?;
    block_on(async {
        let interrupted = interrupted()?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0)))
            .await
            .context("cannot listen; choose another --port")?;
        let (link, router) = workbench::open(&engine, is_demo, listener.local_addr()?.port())?;
        print(format_args!(
            "The workbench is at {link}\nWhoever has that link can call the tools. Ctrl-C stops it."
        ))?;
        tokio::select! {
            served = axum::serve(listener, router) => served?,
            () = interrupted => {}
        }
        engine.halt();
        engine.shut_down().await;
        Ok(ExitCode::SUCCESS)
    })
}
