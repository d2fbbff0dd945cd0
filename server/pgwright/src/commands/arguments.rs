//! The positional arguments that several commands take.

use clap::Args;
use pgwright_runtime::config::Overrides;
use pgwright_runtime::connect::Parameters;

// A database given in place of `--url`.
#[derive(Args, Clone)]
pub struct UrlArgument {
    /// The database, as a URL or a libpq connection string
    #[arg(value_name = "URL", conflicts_with = "url")]
    pub database: Option<String>,
}

impl UrlArgument {
    pub fn apply(self, overrides: Overrides) -> Overrides {
        Overrides { url: self.database.or(overrides.url), ..overrides }
    }
}

// A connection given by its name, or in place of `--url`.
#[derive(Args)]
pub struct NameArgument {
    /// The name of a connection, or a URL
    name: Option<String>,
}

impl NameArgument {
    /// Returns the name, unless it was a URL and has moved into the overrides.
    pub fn apply(mut self, overrides: Overrides) -> (Option<String>, Overrides) {
        let database = self.name.take_if(|name| Parameters::is_connection_string(name));
        (self.name, UrlArgument { database }.apply(overrides))
    }
}
