//! The commands, and the start-up that they share.

pub mod call;
mod check;
mod completions;
mod demo;
mod doctor;
pub mod embed;
mod findings;
pub mod grants;
mod info;
pub mod init;
pub mod serve;
pub mod spec;
pub mod tools;
mod transport;

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;

use pgwright_runtime::config::{ConfigError, Overrides, Settings};
use pgwright_runtime::engine::Engine;
use pgwright_runtime::standalone;
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};

use crate::cli::{Cli, Command};

/// What a shell reports for a command that Ctrl-C ended.
const EXIT_INTERRUPTED: u8 = 130;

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
        Command::Demo { search } => demo::run(search),
        Command::Call(arguments) => call::run(arguments, &overrides),
        Command::Tools(arguments) => tools::run(&arguments, &overrides),
        Command::Completions { shell } => completions::run(shell),
        Command::Init(arguments) => init::run(arguments, &overrides),
        Command::Check(url) => check::run(&url.apply(overrides)),
        Command::Doctor(url) => doctor::run(&url.apply(overrides)),
        Command::Info(name) => info::run(name, overrides),
        Command::Grants(arguments) => grants::run(arguments, overrides),
        Command::Spec(command) => spec::run(command, &overrides),
        Command::Embed(arguments) => embed::run(&arguments, &overrides),
        Command::Version => print(concat!("pgwright ", env!("CARGO_PKG_VERSION"))),
    }
}

/// The engine with the built-ins and the user's specs.
fn engine(overrides: &Overrides) -> Result<Arc<Engine>> {
    let settings = Settings::load(overrides)?;
    settings.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    engine_of(settings)
}

/// The same, for a command that reports the warnings itself.
fn engine_of(settings: Settings) -> Result<Arc<Engine>> {
    let engine = Engine::new(settings, pgwright_tools::built_ins())?;
    pgwright_runtime::specs::load(&engine)?;
    Ok(engine)
}

/// Runs async work on this thread alone: a hand-off between threads costs more than a small call.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    block_on_threads(1, work)
}

/// Runs async work, and the tasks that it spawns, on this many threads.
fn block_on_threads<T>(threads: usize, work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = match threads {
        1 => Builder::new_current_thread().enable_all().build(),
        _ => Builder::new_multi_thread().worker_threads(threads).enable_all().build(),
    }?;
    standalone::run_last(runtime, work)
}

/// Resolves at Ctrl-C or SIGTERM.
fn interrupted() -> Result<impl Future<Output = ()> + Send + use<>> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Prints a line. A reader that has gone, such as `head`, is no error.
fn print(text: impl std::fmt::Display) -> Result<ExitCode> {
    match writeln!(std::io::stdout().lock(), "{text}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}
