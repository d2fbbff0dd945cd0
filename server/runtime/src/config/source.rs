//! Chooses the one source that the connections come from.

use std::fmt;
use std::path::PathBuf;

use super::environment::Environment;
use super::error::ConfigError;
use super::overrides::Overrides;
use super::variables::{Family, LIBPQ_LOCATORS};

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
    /// Variables of the process.
    Environment(Family),
    /// Variables of `.env`.
    Dotenv(Family),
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

        let in_process = Family::IN_ORDER.into_iter().find_map(|family| {
            Some((family, family.first_set(|name| environment.in_process(name))?))
        });
        if !overrides.no_config {
            for variable in ["PGWRIGHT_CONFIG", "PG_MCP_CONFIG"] {
                if let Some(path) = environment.in_process(variable) {
                    return Ok(Self::File { path: path.into(), named_by: Some(variable) });
                }
            }
            if let Some(path) = environment.default_config_path().filter(|path| path.exists()) {
                return match in_process {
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
            return Ok(Self::Environment(family));
        }

        for family in Family::IN_ORDER {
            // A variable that the process sets to nothing hides the one in `.env`.
            let Some(variable) = family.first_set(|name| environment.get(name)) else { continue };
            let Some(sign) = family.foreign_sign(|name| environment.get(name)) else {
                return Ok(Self::Dotenv(family));
            };
            warnings.push(format!("{variable} in .env is ignored: {sign}"));
        }
        let has_libpq = LIBPQ_LOCATORS.iter().any(|name| environment.in_process(name).is_some());
        let in_dotenv = LIBPQ_LOCATORS.iter().find(|name| environment.in_dotenv(name).is_some());
        warnings.extend(in_dotenv.filter(|_| !has_libpq).map(|variable| {
            format!("{variable} in .env is ignored: export libpq's variables, or write DATABASE_URL there")
        }));
        Ok(if has_libpq { Self::Libpq } else { Self::None })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, named_by } => {
                write!(f, "{} ({})", path.display(), named_by.unwrap_or("the default config file"))
            }
            Self::Argument => f.write_str("the URL argument"),
            Self::Environment(family) => write!(f, "{} in the environment", family.name()),
            Self::Dotenv(family) => write!(f, "{} in .env", family.name()),
            Self::Libpq => f.write_str("libpq's PG* variables (PGHOST, PGDATABASE, …)"),
            Self::None => f.write_str("none"),
        }
    }
}
