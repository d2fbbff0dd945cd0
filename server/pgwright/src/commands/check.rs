//! `pgwright check`: whether the settings are valid, and each connection works and is safe.

use std::process::ExitCode;

use anyhow::Result;
use pgwright_runtime::config::{Overrides, Settings};

use super::findings::{self, Probe};
use super::inventory;

pub fn run(overrides: &Overrides) -> Result<ExitCode> {
    let settings = Settings::load(overrides)?;
    findings::print(&findings::of_source(&settings))?;
    let engine = super::engine_of(settings)?;
    super::block_on(async {
        let probes = Probe::all(engine.databases()).await;
        let mut report = Vec::new();
        for probe in &probes {
            report.extend(probe.findings());
            report.extend(inventory::examine(probe, engine.secret()).await);
        }
        engine.shut_down().await;
        findings::print(&report)?;
        Ok(Probe::exit_code(&probes))
    })
}
