//! Chooses the one source that the connections come from.

use std::fmt;
use std::path::PathBuf;

use super::environment::{Environment, Origin};
use super::error::ConfigError;
use super::family::{self, Family};
use super::overrides::Overrides;
use super::variables::LIBPQ_LOCATORS;

const MAX_UNREAD: usize = 5;

/// Where the connections came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A config file, and the flag or variable that named it; `None` for the default file.
    File {
        /// As it was given.
        path: PathBuf,
        /// Such as `--config` or `PGWRIGHT_CONFIG`.
        named_by: Option<&'static str>,
    },
    /// A connection string on the command line.
    Argument,
    /// Variables of the process, or of `.env`.
    Variables(Family),
    /// `PGHOST` and its kin.
    Libpq,
    /// Nothing names a database.
    None,
}

impl Source {
    /// The first source that is set.
    pub(super) fn choose(
        overrides: &Overrides,
        environment: &Environment,
        warnings: &mut Vec<String>,
    ) -> Result<Self, ConfigError> {
        match (&overrides.config, &overrides.url) {
            (Some(_), Some(_)) => {
                return Err(ConfigError::new(
                    "both --config and a URL name the connections; give only one of them",
                ));
            }
            (Some(_), None) if overrides.no_config => {
                return Err(ConfigError::new("give only one of --config and --no-config"));
            }
            (Some(path), None) => {
                return Ok(Self::File { path: path.clone(), named_by: Some("--config") });
            }
            (None, Some(_)) => return Ok(Self::Argument),
            (None, None) => {}
        }

        let in_process = Family::primary(environment);
        if !overrides.no_config {
            for variable in ["PGWRIGHT_CONFIG", "PG_MCP_CONFIG"] {
                if let Some(path) = environment.in_process(variable) {
                    return Ok(Self::File { path: path.into(), named_by: Some(variable) });
                }
            }
            if let Some(path) = environment.default_config_path().filter(|path| path.exists()) {
                return match &in_process {
                    None => Ok(Self::File { path, named_by: None }),
                    Some((_, variable)) => Err(ConfigError::new(format!(
                        "it is ambiguous which database is meant: {path} exists, and {variable} \
                         is set. Pass --config {path} to use the file, or --no-config to use \
                         {variable}",
                        path = path.display()
                    ))),
                };
            }
        }
        if let Some((family, _)) = in_process {
            return Ok(Self::Variables(family));
        }
        if LIBPQ_LOCATORS.iter().any(|name| environment.in_process(name).is_some()) {
            return Ok(Self::Libpq);
        }
        for origin in [Origin::Process, Origin::Dotenv] {
            for family in Family::all(environment, origin) {
                match family.foreign_sign(environment) {
                    Some(sign) => warnings.push(format!("{family} is ignored: {sign}")),
                    None => return Ok(Self::Variables(family)),
                }
            }
        }
        warnings.extend(family::unread(environment).into_iter().take(MAX_UNREAD).map(|variable| {
            format!("{variable} is not a name that pgwright reads; if that database is meant, set DATABASE_URL to it")
        }));
        Ok(Self::None)
    }

    /// The connections in `.env` that this source of variables won against.
    pub(super) fn beaten(&self, environment: &Environment) -> Vec<Family> {
        let is_exported = match self {
            Self::Variables(family) => !family.is_in_dotenv(),
            source => *source == Self::Libpq,
        };
        let all = if is_exported { Family::all(environment, Origin::Dotenv) } else { Vec::new() };
        let is_other =
            |family: &Family| !matches!(self, Self::Variables(own) if own.fills_from(family));
        all.into_iter()
            .filter(|family| is_other(family) && family.foreign_sign(environment).is_none())
            .collect()
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, named_by } => {
                write!(f, "{} ({})", path.display(), named_by.unwrap_or("the default config file"))
            }
            Self::Argument => f.write_str("the URL argument"),
            Self::Variables(family) => family.fmt(f),
            Self::Libpq => f.write_str("libpq's PG* variables (PGHOST, PGDATABASE, …)"),
            Self::None => f.write_str("none"),
        }
    }
}
