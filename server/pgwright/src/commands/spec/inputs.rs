//! The specs that a `spec` command works on.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use pgwright_language::{Diagnostic, Diagnostics, Mistake};
use pgwright_runtime::config::{Overrides, Settings};
use pgwright_runtime::engine::Engine;

#[derive(clap::Args)]
pub struct Paths {
    /// Spec files or folders [default: those of --tools and the config]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Paths {
    /// The settings, with these paths as their specs.
    pub fn settings(self, overrides: &Overrides) -> Result<Settings> {
        let mut settings = Settings::load(overrides)?;
        if !self.paths.is_empty() {
            settings.tools = self.paths;
        } else if settings.tools.is_empty() {
            bail!("name a spec file, or a folder of them");
        }
        Ok(settings)
    }
}

/// An engine that has not loaded the user's specs.
pub fn bare_engine(settings: Settings) -> Result<Arc<Engine>> {
    Ok(Engine::new(settings, pgwright_tools::built_ins())?)
}

/// A command that found nothing to work on must not look as if it had passed.
pub fn no_specs(paths: &[PathBuf], is_empty: bool) -> Diagnostics {
    let help = "a spec is a `.yaml` or `.yml` file; `pgwright spec new` drafts one";
    let mistake = Mistake::new("no_specs", "this holds no spec", help);
    let mut mistakes = Diagnostics::default();
    mistakes.extend(
        paths.iter().filter(|_| is_empty).map(|path| Diagnostic::in_file(path, mistake.clone())),
    );
    mistakes
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
