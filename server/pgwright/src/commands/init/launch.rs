//! The command that starts pgwright as it is set up now, less any password.

use std::path::Path;

use anyhow::{Context, Result};
use pgwright_runtime::config::{Settings, Source};

pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
    /// What the user must see to, for the database to let it in.
    pub advice: &'static str,
}

impl Launch {
    /// `options` are the flags to carry over.
    pub fn new(settings: &Settings, options: Vec<String>) -> Result<Self> {
        // A desktop client has neither the shell's PATH nor its working folder.
        let command = absolute(&std::env::current_exe()?)?;
        let (source, advice) = source_arguments(settings)?;
        Ok(Self { command, args: [vec!["serve".to_owned()], source, options].concat(), advice })
    }

    /// As it is typed into a shell.
    pub fn line(&self) -> Result<String> {
        Ok(shlex::try_join([&self.command].into_iter().chain(&self.args).map(String::as_str))?)
    }
}

/// The arguments that name the database, and what else the user must see to.
fn source_arguments(settings: &Settings) -> Result<(Vec<String>, &'static str)> {
    Ok(match (&settings.source, settings.connections.first()) {
        (Source::File { path, .. }, _) => (
            vec!["--config".to_owned(), absolute(path)?],
            "It holds no password: that comes from the config, or from ~/.pgpass.",
        ),
        (_, Some(connection)) => (
            vec![connection.target.without_password()],
            "It holds no password: put that in ~/.pgpass, as host:port:database:user:password, \
             with mode 0600.",
        ),
        (_, None) => (Vec::new(), "No database is configured yet: run `pgwright init`."),
    })
}

fn absolute(path: &Path) -> Result<String> {
    let absolute = std::path::absolute(path)?;
    let text = absolute.to_str().with_context(|| format!("{} is not UTF-8", path.display()))?;
    Ok(text.to_owned())
}
