//! Stands in for the demo in a build without the feature `demo`, and says so.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};

const LEFT_OUT: &str = "this build has no demo; build pgwright with the cargo feature `demo`";

pub fn run(_search: bool, _is_demo: fn(&[OsString]) -> bool) -> Result<ExitCode> {
    bail!(LEFT_OUT)
}

pub mod ui {
    use std::process::ExitCode;

    use pgwright_runtime::config::Overrides;

    pub fn run(_overrides: Overrides, _search: bool) -> anyhow::Result<ExitCode> {
        anyhow::bail!(super::LEFT_OUT)
    }
}

pub mod database {
    use pgwright_runtime::config::Overrides;

    pub fn start(_overrides: &mut Overrides, _search: bool) -> anyhow::Result<()> {
        anyhow::bail!(super::LEFT_OUT)
    }
}
