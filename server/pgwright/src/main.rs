//! The `pgwright` command.

mod cli;
mod commands;
mod dispatch;
mod logging;
mod workbench;

use std::process::ExitCode;

fn main() -> ExitCode {
    keep_candle_on_one_thread();
    dispatch::run(cli::Cli::read()).unwrap_or_else(|error| {
        eprintln!("{error:#}");
        ExitCode::from(commands::EXIT_CONFIG_ERROR)
    })
}

/// A local model runs texts side by side, and candle's own threads would only get in their way.
/// This variable is its one switch, and also stops it reading `/proc/cpuinfo` for every product.
#[allow(unsafe_code)]
fn keep_candle_on_one_thread() {
    // SAFETY: `main` calls this first, while the process has one thread.
    unsafe { std::env::set_var("RAYON_NUM_THREADS", "1") };
}
