//! A connection's parameters as text, under libpq's keywords.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// Looks up a variable of the process environment.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Every keyword of libpq, with its environment variable.
pub(super) const KEYWORDS: &[(&str, Option<&str>)] = &[
    ("application_name", Some("PGAPPNAME")),
    ("channel_binding", Some("PGCHANNELBINDING")),
    ("client_encoding", None),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT")),
    ("dbname", Some("PGDATABASE")),
    ("fallback_application_name", None),
    ("gssdelegation", None),
    ("gssencmode", Some("PGGSSENCMODE")),
    ("gsslib", None),
    ("host", Some("PGHOST")),
    ("hostaddr", Some("PGHOSTADDR")),
    ("keepalives", None),
    ("keepalives_count", None),
    ("keepalives_idle", None),
    ("keepalives_interval", None),
    ("krbsrvname", None),
    ("load_balance_hosts", Some("PGLOADBALANCEHOSTS")),
    ("max_protocol_version", None),
    ("min_protocol_version", Some("PGMINPROTOCOLVERSION")),
    ("oauth_client_id", None),
    ("oauth_client_secret", None),
    ("oauth_issuer", None),
    ("oauth_scope", None),
    ("options", Some("PGOPTIONS")),
    ("passfile", Some("PGPASSFILE")),
    ("password", Some("PGPASSWORD")),
    ("port", Some("PGPORT")),
    ("replication", None),
    ("require_auth", Some("PGREQUIREAUTH")),
    ("requirepeer", Some("PGREQUIREPEER")),
    ("scram_client_key", None),
    ("scram_server_key", None),
    ("service", Some("PGSERVICE")),
    ("ssl_max_protocol_version", Some("PGSSLMAXPROTOCOLVERSION")),
    ("ssl_min_protocol_version", Some("PGSSLMINPROTOCOLVERSION")),
    ("sslcert", Some("PGSSLCERT")),
    ("sslcertmode", Some("PGSSLCERTMODE")),
    ("sslcompression", None),
    ("sslcrl", Some("PGSSLCRL")),
    ("sslcrldir", Some("PGSSLCRLDIR")),
    ("sslkey", Some("PGSSLKEY")),
    ("sslkeylogfile", None),
    ("sslmode", Some("PGSSLMODE")),
    ("sslnegotiation", Some("PGSSLNEGOTIATION")),
    ("sslpassword", None),
    ("sslrootcert", Some("PGSSLROOTCERT")),
    ("sslsni", Some("PGSSLSNI")),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS")),
    ("tcp_user_timeout", None),
    ("user", Some("PGUSER")),
];

// What other drivers can say and libpq cannot, under names that a connection string may use.
pub(super) const POOLED: &str = "pgbouncer";
pub(super) const READ_ONLY: &str = "readOnly";
pub(super) const SEARCH_PATH: &str = "search_path";
pub(super) const STATEMENT_TIMEOUT: &str = "statement_timeout";
pub(super) const TIME_ZONE: &str = "TimeZone";
const BORROWED: [&str; 5] = [POOLED, READ_ONLY, SEARCH_PATH, STATEMENT_TIMEOUT, TIME_ZONE];

/// The parameters that name a file.
const FILE_KEYWORDS: [&str; 5] = ["passfile", "sslcert", "sslcrl", "sslkey", "sslrootcert"];

/// Whether a parameter's value is a credential.
pub(super) fn is_password(keyword: &str) -> bool {
    keyword.ends_with("password") || keyword.ends_with("_secret") || keyword.starts_with("scram_")
}

/// A mistake in a connection's parameters. It names the parameter and never quotes a value,
/// since a badly escaped password can end up in any of them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ParameterError {
    message: String,
    variable: Option<&'static str>,
}

impl ParameterError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), variable: None }
    }

    pub(super) fn caused_by(self, variable: Option<&'static str>) -> Self {
        Self { variable, ..self }
    }

    /// The variable of libpq's that holds the mistake, if the parameters themselves do not.
    pub fn variable(&self) -> Option<&'static str> {
        self.variable
    }
}

/// Values by libpq keyword, not yet interpreted.
#[derive(Clone, Default)]
pub struct Parameters {
    values: BTreeMap<&'static str, String>,
    /// Settings of the server that stood among the parameters.
    pub(super) server_settings: BTreeMap<String, String>,
    /// Other drivers' parameters that have no effect here, as a message may name them.
    pub(super) passed_over: Vec<String>,
}

impl Parameters {
    /// Sets a parameter, replacing any earlier value. `requiressl` is libpq's old `sslmode`.
    pub fn set(&mut self, keyword: &str, value: impl Into<String>) -> Result<(), ParameterError> {
        let value = value.into();
        if keyword == "requiressl" {
            return self.set("sslmode", if value.starts_with('1') { "require" } else { "prefer" });
        }
        self.values.insert(known(keyword)?, value);
        Ok(())
    }

    /// Sets a parameter unless it has a value.
    pub fn fill(&mut self, keyword: &str, value: impl Into<String>) -> Result<(), ParameterError> {
        self.values.entry(known(keyword)?).or_insert_with(|| value.into());
        Ok(())
    }

    /// Takes from `other` each parameter that has no value here.
    pub fn fill_from(&mut self, other: Self) {
        for (keyword, value) in other.values {
            self.values.entry(keyword).or_insert(value);
        }
    }

    /// Takes a parameter away.
    pub fn remove(&mut self, keyword: &str) -> Option<String> {
        self.values.remove(keyword).filter(|value| !value.is_empty())
    }

    /// The value of a parameter. As in libpq, an empty one asks for the default.
    pub fn get(&self, keyword: &str) -> Option<&str> {
        self.values.get(keyword).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Rewrites the path of each file that is named.
    pub fn resolve_paths(&mut self, resolve: impl Fn(&Path) -> PathBuf) {
        for (keyword, value) in &mut self.values {
            if FILE_KEYWORDS.contains(keyword) && !["", "system"].contains(&value.as_str()) {
                *value = resolve(Path::new(value)).to_string_lossy().into_owned();
            }
        }
    }

    /// Every parameter but the password, as `keyword=value` pairs.
    pub(super) fn pairs_without_password(&self) -> String {
        let pairs = self.values.iter().filter(|(keyword, _)| !is_password(keyword));
        let settings = self.server_settings.iter().map(|(name, value)| (name.as_str(), value));
        let pairs = pairs.map(|(keyword, value)| (*keyword, value)).chain(settings);
        let pairs = pairs.map(|(keyword, value)| {
            let is_plain = |c: char| !c.is_whitespace() && c != '\'' && c != '\\' && c != ';';
            if !value.is_empty() && value.chars().all(is_plain) {
                return format!("{keyword}={value}");
            }
            format!("{keyword}='{}'", value.replace('\\', "\\\\").replace('\'', "\\'"))
        });
        pairs.collect::<Vec<_>>().join(" ")
    }

    /// The meaning of a parameter that takes one of a few words.
    pub(super) fn choice<T: Copy>(
        &self,
        keyword: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, ParameterError> {
        let Some(value) = self.get(keyword) else { return Ok(None) };
        match choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(value)) {
            Some((_, meaning)) => Ok(Some(*meaning)),
            None => {
                let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
                Err(ParameterError::new(format!(
                    "`{keyword}` must be one of: {}",
                    words.join(", ")
                )))
            }
        }
    }

    /// The value of a parameter that takes a whole number.
    pub(super) fn number<T: FromStr>(&self, keyword: &str) -> Result<Option<T>, ParameterError> {
        let invalid =
            |_| ParameterError::new(format!("`{keyword}` must be a whole number, 0 or more"));
        self.get(keyword).map(|value| value.trim().parse().map_err(invalid)).transpose()
    }

    /// The items of a parameter that takes a list with commas.
    pub(super) fn list(&self, keyword: &str) -> Vec<&str> {
        self.get(keyword).map_or_else(Vec::new, |value| value.split(',').map(str::trim).collect())
    }
}

pub(super) fn keywords() -> impl Iterator<Item = &'static str> {
    KEYWORDS.iter().map(|(keyword, _)| *keyword)
}

fn known(keyword: &str) -> Result<&'static str, ParameterError> {
    keywords().chain(BORROWED).find(|known| *known == keyword).ok_or_else(|| {
        ParameterError::new(format!(
            "`{keyword}` is not a connection parameter of libpq; remove it"
        ))
    })
}
