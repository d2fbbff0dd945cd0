//! Reads where a connection of the config file leads, and keeps the operator's secrets from an
//! address that `.env` supplied.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use pgwright_language::Mistake;

use super::environment::Environment;
use super::file::ConnectionSection;
use crate::connect::{Bastion, ParameterError, Parameters, PasswordCommand, Programs, Target};

/// Stands for a value from `.env`. It is valid as a host, a port and a password.
pub(super) const MARK: &str = "00000";

/// A mistake, and the key of a connection that it belongs to.
pub(super) type Located = (&'static str, Mistake);

/// Where the file lies, and what its texts owe to `.env`.
pub(super) struct Place<'a> {
    pub folder: &'a Path,
    pub environment: &'a Environment,
    /// For each text that `.env` had a part in, the same with [`MARK`] for that part.
    pub marked: RefCell<HashMap<String, String>>,
}

impl Place<'_> {
    pub fn resolve(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), self.environment.in_process("HOME")) {
            (Ok(within), Some(home)) => Path::new(&home).join(within),
            _ => self.folder.join(path.strip_prefix(".").unwrap_or(path)),
        }
    }

    /// A text without what `.env` put into it.
    pub fn own_part(&self, text: &str) -> String {
        self.marked.borrow().get(text).map_or(text, String::as_str).to_owned()
    }
}

pub(super) fn target(section: &ConnectionSection, place: &Place) -> Result<Target, Located> {
    let is_blank = |value: &Option<String>| value.as_deref().is_none_or(str::is_empty);
    let needed =
        [("host", &section.host), ("database", &section.database), ("user", &section.user)];
    let has_dsn = !is_blank(&section.dsn);
    if !has_dsn && let Some((key, _)) = needed.iter().find(|(_, value)| is_blank(value)) {
        let message = format!("this connection has neither `dsn` nor `{key}`");
        let help = "give `dsn`, or all of `host`, `database` and `user`";
        return Err(("name", Mistake::new("missing_key", message, help)));
    }
    let address_key = if has_dsn { "dsn" } else { "host" };
    let invalid = |key| {
        move |error: ParameterError| {
            let help = format!("correct {}", error.variable().unwrap_or("it here"));
            (key, Mistake::new("invalid_connection", error.to_string(), help))
        }
    };
    let variables = |name: &str| place.environment.in_process(name);
    let mut parameters = parameters(section, str::to_owned).map_err(invalid(address_key))?;
    parameters.resolve_paths(|path| place.resolve(path));

    if has_address_from_dotenv(section, place, &parameters)? {
        let folder = place.environment.dotenv_folder();
        return Target::without_secrets(parameters, &variables, folder)
            .map_err(invalid(address_key));
    }
    let command = section.password_command.clone().map(|mut words| {
        if let Some(program) = words.first_mut().filter(|word| word.contains('/')) {
            *program = place.resolve(Path::new(program)).to_string_lossy().into_owned();
        }
        PasswordCommand::new(words)
    });
    let programs = Programs {
        password_command: command.transpose().map_err(invalid("password_command"))?,
        bastion: section.ssh.as_deref().map(Bastion::new).transpose().map_err(invalid("ssh"))?,
    };
    Target::with_programs(parameters, &variables, programs).map_err(invalid(address_key))
}

/// Refuses the connection if `.env` chose a program, or an address for a secret.
fn has_address_from_dotenv(
    section: &ConnectionSection,
    place: &Place,
    whole: &Parameters,
) -> Result<bool, Located> {
    let own = parameters(section, |text| place.own_part(text));
    let differs = |keyword| own.as_ref().map_or(true, |own| own.get(keyword) != whole.get(keyword));
    let is_from_dotenv = ["host", "hostaddr", "port", "service"].into_iter().any(differs);
    let is_own = |text: &str| !text.replace(MARK, "").is_empty();
    let has_own_password = match (&own, &section.dsn, &section.password) {
        (Ok(own), ..) => own.get("password").is_some_and(is_own),
        // What is left of `${DATABASE_URL}` is no connection string.
        (Err(_), dsn, password) => {
            let dsn = place.own_part(dsn.as_deref().unwrap_or_default());
            let password = place.own_part(password.as_deref().unwrap_or_default());
            is_own(&password) || dsn.contains('@') || dsn.contains("password")
        }
    };
    let is_affected = |text: &String| is_from_dotenv || place.own_part(text) != *text;
    let clash = [
        ("password_command", section.password_command.iter().flatten().any(is_affected)),
        ("ssh", section.ssh.iter().any(is_affected)),
        ("password", is_from_dotenv && has_own_password),
    ];
    match clash.into_iter().find(|(_, clashes)| *clashes) {
        None => Ok(is_from_dotenv),
        Some((key, _)) => {
            let message = format!("`{key}` is not used with an address or a word from .env");
            let help = "export the variable that .env now supplies, or write its value here";
            Err(("name", Mistake::new("untrusted_address", message, help)))
        }
    }
}

fn parameters(
    section: &ConnectionSection,
    read: impl Fn(&str) -> String,
) -> Result<Parameters, ParameterError> {
    let dsn = section.dsn.as_deref().filter(|dsn| !dsn.is_empty());
    let mut parameters =
        dsn.map(|dsn| Parameters::parse(&read(dsn))).transpose()?.unwrap_or_default();
    for (keyword, value) in [
        ("host", &section.host),
        ("port", &section.port.map(|port| port.to_string())),
        ("dbname", &section.database),
        ("user", &section.user),
        ("password", &section.password),
        ("sslmode", &section.sslmode),
        ("sslrootcert", &section.sslrootcert),
        ("sslcert", &section.sslcert),
        ("sslkey", &section.sslkey),
        ("connect_timeout", &section.connect_timeout.map(|seconds| seconds.to_string())),
    ] {
        if let Some(value) = value {
            parameters.fill(keyword, read(value))?;
        }
    }
    Ok(parameters)
}
