//! The `pgwright` command.

mod cli;
mod commands;
mod dispatch;
mod logging;
mod workbench;

use std::process::ExitCode;

fn main() -> ExitCode {
    keep_candle_on_one_thread();
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    keep_the_heap_between_calls();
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

/// glibc hands a large reply's buffers back to the kernel, and faults them in again for the next.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn keep_the_heap_between_calls() {
    use libc::{M_MMAP_THRESHOLD, M_TRIM_THRESHOLD, mallopt};
    // SAFETY: it takes two numbers, and no other thread is allocating yet.
    unsafe {
        mallopt(M_MMAP_THRESHOLD, 4 << 20);
        mallopt(M_TRIM_THRESHOLD, 8 << 20);
    }
}
