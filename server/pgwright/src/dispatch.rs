//! Hands a command line to the command that it names.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use pgwright_runtime::config::ConfigError;

use crate::cli::{Cli, Command};
use crate::commands::{
    call, check, completions, demo, doctor, embed, export, grants, info, init, plan, print, serve,
    spec, tools, ui,
};

pub fn run(cli: Cli) -> Result<ExitCode> {
    // As an error of the runtime, a mistake in the settings prints with its stable code.
    dispatch(cli).map_err(|error| match error.downcast::<ConfigError>() {
        Ok(mistake) => pgwright_runtime::Error::from(mistake).into(),
        Err(other) => other,
    })
}

fn dispatch(cli: Cli) -> Result<ExitCode> {
    cli.check_command()?;
    cli.options.logging.start();
    // A URL before the command counts too, or another source would silently take its place.
    let overrides = cli.serve.database.clone().apply(cli.options.into());
    match cli.command.unwrap_or(Command::Serve(cli.serve)) {
        Command::Serve(arguments) => serve::run(arguments, overrides),
        Command::Demo { search, ui: false } => demo::run(search, is_demo),
        Command::Demo { search, ui: true } => demo::ui::run(overrides, search),
        Command::Ui(arguments) => ui::run(arguments, overrides),
        Command::Export(arguments) => export::run(arguments, overrides),
        Command::Call(arguments) => call::run(arguments, &overrides),
        Command::Tools(arguments) => tools::run(&arguments, &overrides),
        Command::Completions { shell } => completions::run(shell, Cli::command()),
        Command::Init(arguments) => init::run(arguments, overrides, Cli::repeated_options()?),
        Command::Check(url) => check::run(&url.apply(overrides)),
        Command::Doctor(url) => doctor::run(&url.apply(overrides)),
        Command::Info(name) => info::run(name, overrides),
        Command::Grants(arguments) => grants::run(arguments, overrides),
        Command::Spec(command) => spec::run(command, &overrides),
        Command::Plan(arguments) => plan::run(&arguments, &overrides),
        Command::Embed(arguments) => embed::run(&arguments, &overrides),
        Command::Version => print(concat!("pgwright ", env!("CARGO_PKG_VERSION"))),
    }
}

fn is_demo(words: &[OsString]) -> bool {
    Cli::try_parse_from(words).is_ok_and(|cli| matches!(cli.command, Some(Command::Demo { .. })))
}
