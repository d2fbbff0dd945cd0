//! `pgwright spec check`: every mistake of some specs, in one run.

use std::process::ExitCode;

use anyhow::Result;
use pgwright_language::{Origin, read_readable_sources};
use pgwright_runtime::config::Overrides;
use pgwright_runtime::specs;

use super::inputs::{Paths, bare_engine, counted, no_specs};
use crate::commands::{block_on, print};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    paths: Paths,
    /// Also have the database prepare each branch; nothing is run
    #[arg(long)]
    live: bool,
    /// The connection for specs that name none
    #[arg(long, value_name = "NAME", requires = "live")]
    connection: Option<String>,
    /// Check specs that a build script will compile, and that may therefore have hooks
    #[arg(long)]
    compiled: bool,
}

pub fn run(arguments: Arguments, overrides: &Overrides) -> Result<ExitCode> {
    let Arguments { paths, live, connection, compiled } = arguments;
    let engine = bare_engine(paths.settings(overrides)?)?;
    let (sources, mut mistakes) = read_readable_sources(&engine.settings.tools);
    let (all, found) = specs::analyse(
        &sources,
        if compiled { Origin::Compiled } else { Origin::Loaded },
        Some(engine.library()),
    );
    mistakes.extend(found);
    mistakes.extend(
        all.iter().filter(|_| !compiled).filter_map(|found| specs::check_names(&engine, found)),
    );
    mistakes.extend(no_specs(&engine.settings.tools, all.is_empty() && mistakes.is_empty()));
    for warning in all.iter().flat_map(specs::warnings) {
        eprintln!("warning: {}: {warning}; {}", warning.place(), warning.mistake.help);
    }
    let tried = block_on(async {
        for found in all.iter().filter(|_| live) {
            let notes =
                specs::check_live(&engine, found, connection.as_deref(), &mut mistakes).await?;
            notes.iter().for_each(|note| eprintln!("note: {note}"));
        }
        engine.shut_down().await;
        Ok(())
    });
    if let (Err(error), false) = (&tried, mistakes.is_empty()) {
        eprintln!("{error:#}\n");
    }
    mistakes.or(())?;
    tried?;
    print(format!("{}, no mistakes.", counted(all.len(), "spec")))
}
