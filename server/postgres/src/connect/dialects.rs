//! Reads the parameters of a connection string, whichever driver it was written for.
//!
//! Invariant: a parameter that bears on where a session goes, as whom, or under what rules is
//! translated or refused. Only the others are passed over, and TLS never ends up weaker than asked.

use super::parameters::{
    self, POOLED, ParameterError, Parameters, READ_ONLY, SEARCH_PATH, STATEMENT_TIMEOUT, TIME_ZONE,
    is_password,
};
use super::tls::SslMode;
use super::vocabulary::{self, plain};

/// Other names for a parameter, in the form of [`plain`].
const SYNONYMS: [(&str, &str); 11] = [
    ("application_name", "appname"),
    ("dbname", "database databasename db initialcatalog"),
    ("host", "hostname server servername datasource socket"),
    ("port", "portnumber"),
    ("user", "username userid uid"),
    ("password", "pwd pass passwd"),
    ("sslrootcert", "sslca rootcertificate"),
    ("sslcert", "sslcertificate"),
    (SEARCH_PATH, "searchpath currentschema schemasearchpath"),
    (TIME_ZONE, "timezone"),
    (STATEMENT_TIMEOUT, "statementtimeout"),
];
/// Beside libpq's own, the names for which a slip is an error.
const WEIGHTY: [&str; 6] =
    ["schema", SEARCH_PATH, "currentSchema", "readOnly", STATEMENT_TIMEOUT, "pgbouncer"];
const NO_VALIDATION: &str = "org.postgresql.ssl.NonValidatingFactory";

/// Gathers the parameters of one string.
#[derive(Default)]
pub(super) struct Reader {
    pub parameters: Parameters,
    /// JDBC's `ssl=true` verifies the server, where libpq's only encrypts.
    pub is_jdbc: bool,
    /// Whether any name may be a piece of a password that was not escaped.
    pub may_hold_password: bool,
    /// What to advise if a name follows a password and means nothing.
    escape_advice: &'static str,
    follows_password: bool,
    /// The least that other drivers' parameters ask for, whatever `sslmode` says.
    least_tls: Option<SslMode>,
    /// What they ask for where there is no `sslmode`.
    implied_tls: Option<SslMode>,
    /// Node and Prisma verify against the system's authorities, unless they are given one.
    trusts_system: bool,
}

impl Reader {
    pub fn new(escape_advice: &'static str) -> Self {
        Self { escape_advice, ..Self::default() }
    }

    pub fn read(&mut self, name: &str, value: &str) -> Result<(), ParameterError> {
        let follows_password = std::mem::take(&mut self.follows_password);
        // A parameter that was appended after a second `?` would be lost in this one's value.
        let swallowed = value.split('?').skip(1).filter_map(|rest| rest.split_once('='));
        let mut swallowed = swallowed.filter_map(|(name, _)| keyword_for(name, &plain(name)));
        if let Some(keyword) = swallowed.next()
            && !follows_password
            && !keyword_for(name, &plain(name)).is_some_and(is_password)
        {
            return Err(ParameterError::new(format!(
                "`{keyword}` follows a second `?`; write `&` there"
            )));
        }
        if self.translate(name, value)? {
            return Ok(());
        }
        if vocabulary::is_harmless(name) {
            self.parameters.passed_over.push(format!("`{name}`"));
            return Ok(());
        }
        if !follows_password && !self.may_hold_password {
            return self.read_unknown(name, value, format!("`{name}`"));
        }
        // This name may be the rest of the password, so it is never repeated.
        let is_wordy = vocabulary::words(name).len() > 1
            && name.chars().all(|c| c.is_ascii_alphabetic() || "_- ".contains(c));
        let unnamed = "the parameter after the password".to_owned();
        self.follows_password = true;
        if is_wordy && !self.may_hold_password && self.read_unknown(name, value, unnamed).is_ok() {
            return Ok(());
        }
        Err(ParameterError::new(format!(
            "what follows the password is not a connection parameter; {}",
            self.escape_advice
        )))
    }

    pub fn finish(mut self) -> Result<Parameters, ParameterError> {
        let written = self.parameters.choice("sslmode", &SslMode::choices())?;
        let mode = written.or(self.implied_tls).max(self.least_tls);
        if let Some(mode) = mode {
            self.parameters.set("sslmode", mode.name())?;
        }
        if self.trusts_system && mode == Some(SslMode::VerifyFull) {
            // To Prisma, `sslcert` is the authority. A client's own would have a key beside it.
            let is_authority = self.parameters.get("sslkey").is_none();
            let authority = is_authority.then(|| self.parameters.remove("sslcert")).flatten();
            self.parameters.fill("sslrootcert", authority.unwrap_or_else(|| "system".into()))?;
        }
        Ok(self.parameters)
    }

    /// Whether the name is one of libpq's, or has a meaning that is known.
    fn translate(&mut self, name: &str, value: &str) -> Result<bool, ParameterError> {
        let plain_name = plain(name);
        if let Some(keyword) = keyword_for(name, &plain_name) {
            self.follows_password = is_password(keyword);
            let value = match (keyword, value) {
                ("sslmode", "no-verify") => "require",
                ("sslmode", "VerifyCA") => "verify-ca",
                ("sslmode", "VerifyFull") => "verify-full",
                _ => value,
            };
            return self.parameters.set(keyword, value).map(|()| true);
        }
        let wrong = |wanted: &str| ParameterError::new(format!("`{name}` must be {wanted}"));
        let is_on = || switch(value).ok_or_else(|| wrong("true or false"));
        let (keyword, value) = match plain_name.as_str() {
            _ if name == "requiressl" => (name, value.to_owned()),
            "schema" | "defaultschema" => {
                // Prisma means one schema exactly as it is spelt.
                let quote = |schema: &str| format!("\"{}\"", schema.trim().replace('"', "\"\""));
                let schemas = value.split(',').filter(|schema| !schema.is_empty());
                (SEARCH_PATH, schemas.map(quote).collect::<Vec<_>>().join(","))
            }
            "pgbouncer" => (POOLED, is_on()?.to_string()),
            "readonly" | "defaulttransactionreadonly" if is_on()? => (READ_ONLY, "true".into()),
            // It may not lift the server's own default.
            "readonly" | "defaulttransactionreadonly" => return Ok(true),
            // Node counts this one in milliseconds, and JDBC, Npgsql and Prisma theirs in seconds.
            _ if name == "query_timeout" => (STATEMENT_TIMEOUT, value.to_owned()),
            "querytimeout" | "commandtimeout" | "sockettimeout" => {
                value.parse::<f64>().map_err(|_| wrong("a number of seconds"))?;
                (STATEMENT_TIMEOUT, format!("{value}s"))
            }
            "loadbalancehosts" => {
                ("load_balance_hosts", if is_on()? { "random" } else { "disable" }.to_owned())
            }
            "targetservertype" => {
                let kind = match value.to_lowercase().as_str() {
                    "any" => "any",
                    "primary" | "master" => "read-write",
                    "secondary" | "slave" => "read-only",
                    "prefersecondary" | "preferslave" => "prefer-standby",
                    _ => return Err(wrong("any, primary, secondary or preferSecondary")),
                };
                ("target_session_attrs", kind.to_owned())
            }
            _ => return self.translate_tls(name, &plain_name, value),
        };
        self.parameters.set(keyword, value).map(|()| true)
    }

    fn translate_tls(
        &mut self,
        name: &str,
        plain_name: &str,
        value: &str,
    ) -> Result<bool, ParameterError> {
        let wrong = |wanted: &str| ParameterError::new(format!("`{name}` must be {wanted}"));
        let verifies = match (plain_name, value) {
            ("ssl", r#"{"rejectUnauthorized":false}"#) => false,
            ("ssl", r#"{"rejectUnauthorized":true}"#) => true,
            ("ssl" | "usessl" | "requiressl" | "tls", _) => {
                let named = SslMode::choices().into_iter().find(|(word, _)| *word == value);
                let mode = match (switch(value), named) {
                    (Some(true), _) => SslMode::Require,
                    (Some(false), _) => SslMode::Disable,
                    (None, Some((_, mode))) => mode,
                    (None, None) if value == "no-verify" => SslMode::Require,
                    (None, None) => return Err(wrong("true, false or a value of sslmode")),
                };
                if self.is_jdbc && mode == SslMode::Require {
                    self.implied_tls.get_or_insert(SslMode::VerifyFull);
                }
                self.least_tls = self.least_tls.max(Some(mode));
                return Ok(true);
            }
            ("rejectunauthorized", _) => switch(value).ok_or_else(|| wrong("true or false"))?,
            ("sslaccept", "strict") => true,
            ("sslaccept", "accept_invalid_certs") | ("sslfactory", NO_VALIDATION) => false,
            _ => return Ok(false),
        };
        if verifies {
            (self.least_tls, self.trusts_system) = (Some(SslMode::VerifyFull), true);
        } else {
            self.implied_tls = Some(SslMode::Require);
        }
        Ok(true)
    }

    fn read_unknown(
        &mut self,
        name: &str,
        value: &str,
        shown: String,
    ) -> Result<(), ParameterError> {
        if let Some(setting) = vocabulary::server_setting(name) {
            self.parameters.server_settings.insert(setting, value.to_owned());
            return Ok(());
        }
        let refusal = match vocabulary::slip_of(name, parameters::keywords().chain(WEIGHTY)) {
            Some(meant) => Some(format!("did you mean `{meant}`?")),
            None => vocabulary::bearing(name).map(|subject| {
                format!("it bears on {subject}, so write it as libpq does, or remove it")
            }),
        };
        match refusal {
            Some(advice) => Err(ParameterError::new(format!(
                "{shown} is not a connection parameter of libpq; {advice}"
            ))),
            None => {
                self.parameters.passed_over.push(shown);
                Ok(())
            }
        }
    }
}

/// The keyword that takes this parameter's value as it is. Drivers spell libpq's keywords with
/// humps, hyphens or spaces, but one with a stray underscore is a slip.
fn keyword_for(name: &str, plain_name: &str) -> Option<&'static str> {
    let is_spelt = |keyword: &&str| {
        keyword.eq_ignore_ascii_case(name)
            || plain(keyword) == plain_name
                && !name.contains('_')
                && plain_name != "loadbalancehosts"
    };
    let is_synonym = |(_, names): &&(&str, &str)| names.split(' ').any(|name| name == plain_name);
    parameters::keywords().find(is_spelt).or(SYNONYMS.iter().find(is_synonym).map(|pair| pair.0))
}

/// Whether a name is one that a string of Npgsql's or PDO's could start with.
pub(super) fn is_locator(name: &str) -> bool {
    let keyword = keyword_for(name, &plain(name));
    keyword.is_some_and(|keyword| ["host", "port", "dbname", "user"].contains(&keyword))
}

pub(super) fn switch(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Some(true),
        "false" | "0" | "no" | "off" => Some(false),
        _ => None,
    }
}
