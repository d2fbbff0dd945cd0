//! `pgwright demo --ui`: the workbench on the sample database, with a spec to edit.

use std::fs;
use std::process::ExitCode;

use anyhow::Result;
use pgwright_runtime::config::Overrides;

use super::database;

const SPEC: &str = include_str!("top_customers.yaml");

pub fn run(mut overrides: Overrides, search: bool) -> Result<ExitCode> {
    let _sample = database::start(&mut overrides, search)?;
    let folder = tempfile::Builder::new().prefix("pgwright-specs-").tempdir()?;
    if overrides.tools.is_empty() {
        fs::write(folder.path().join("top_customers.yaml"), SPEC)?;
        overrides.tools.push(folder.path().to_owned());
    }
    if overrides.toolsets.is_empty() && cfg!(feature = "charts") {
        overrides.toolsets = vec!["default".to_owned(), "charts".to_owned()];
    }
    crate::commands::ui::serve(&overrides, None, true)
}
