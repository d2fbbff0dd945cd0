//! What the commands share: an engine, a runtime to run it on, and a way to print and exit.

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use pgwright_runtime::config::{Overrides, Settings};
use pgwright_runtime::engine::Engine;
use pgwright_runtime::standalone;
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};

/// The exit code when the settings, the specs or the command line are wrong.
pub const EXIT_CONFIG_ERROR: u8 = 2;
/// What a shell reports for a command that Ctrl-C ended.
pub const EXIT_INTERRUPTED: u8 = 130;

/// The engine with the built-ins and the user's specs.
pub fn engine(overrides: &Overrides) -> Result<Arc<Engine>> {
    let settings = Settings::load(overrides)?;
    settings.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    engine_of(settings)
}

/// The same, for a command that reports the warnings itself.
pub fn engine_of(settings: Settings) -> Result<Arc<Engine>> {
    let engine = Engine::new(settings, pgwright_tools::built_ins())?;
    pgwright_runtime::specs::load(&engine)?;
    Ok(engine)
}

/// Runs async work on this thread alone: a hand-off between threads costs more than a small call.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    block_on_threads(1, work)
}

/// Runs async work, and the tasks that it spawns, on this many threads.
pub fn block_on_threads<T>(threads: usize, work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = match threads {
        1 => Builder::new_current_thread().enable_all().build(),
        _ => Builder::new_multi_thread().worker_threads(threads).enable_all().build(),
    }?;
    standalone::run_last(runtime, work)
}

/// Resolves at Ctrl-C or SIGTERM.
pub fn interrupted() -> Result<impl Future<Output = ()> + Send + use<>> {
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
pub fn print(text: impl std::fmt::Display) -> Result<ExitCode> {
    match writeln!(std::io::stdout().lock(), "{text}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}
