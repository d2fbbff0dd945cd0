//! `pgwright completions`: a completion script for a shell.

use std::process::ExitCode;

use anyhow::Result;
use clap_complete::Shell;

pub fn run(shell: Shell, mut grammar: clap::Command) -> Result<ExitCode> {
    // The generator panics if its reader goes away, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut grammar, "pgwright", &mut script);
    super::print(String::from_utf8(script)?.trim_end())
}
