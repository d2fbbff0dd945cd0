//! A database to connect to: libpq's parameters, interpreted and checked.

use std::fmt;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio_postgres::config::ChannelBinding;

use super::defaults;
use super::host::{self, Host, unbracketed};
use super::methods::Methods;
use super::parameters::{
    POOLED, ParameterError, Parameters, READ_ONLY, SEARCH_PATH, STATEMENT_TIMEOUT, TIME_ZONE,
    Variables,
};
use super::password_command::PasswordCommand;
use super::socket::TcpOptions;
use super::tls::TlsOptions;
use super::tunnel::Bastion;

/// Parameters that would weaken or change a connection if they were ignored.
const UNSUPPORTED: &[(&str, &str)] = &[
    ("oauth_issuer", "sign in by password or certificate"),
    ("replication", "remove it"),
    ("requirepeer", "keep the socket in a folder that only PostgreSQL may write to"),
    ("scram_client_key", "give the password"),
    ("scram_server_key", "give the password"),
    ("sslcrldir", "put the revocation lists in one file, and name it in `sslcrl`"),
    ("sslpassword", "decrypt the key with `openssl pkey`"),
];

const SECRET_VARIABLES: [&str; 5] =
    ["PGPASSWORD", "PGPASSFILE", "PGSERVICE", "PGSSLCERT", "PGSSLKEY"];

/// Where a database is and how to sign in. Neither `Debug` nor `Display` shows the password.
#[derive(Clone)]
pub struct Target(pub(super) Arc<Details>);

/// The programs that the operator names for a connection.
#[derive(Default)]
pub struct Programs {
    /// What prints the password.
    pub password_command: Option<PasswordCommand>,
    /// Where `ssh` goes, to reach the server from there.
    pub bastion: Option<Bastion>,
}

pub(super) struct Details {
    pub hosts: Vec<Host>,
    pub shuffle_hosts: bool,
    pub wanted: SessionKind,
    pub user: String,
    pub database: String,
    pub password: Option<String>,
    pub passfile: Option<PathBuf>,
    /// It beats both of them.
    pub password_command: Option<PasswordCommand>,
    pub bastion: Option<Bastion>,
    pub is_from_dotenv: bool,
    pub application_name: String,
    pub options: Option<String>,
    settings: Vec<(String, String)>,
    statement_timeout: Option<Duration>,
    pub channel_binding: ChannelBinding,
    pub methods: Methods,
    /// The time allowed for each address, if it is set.
    pub connect_timeout: Option<Duration>,
    pub tcp: TcpOptions,
    pub tls: TlsOptions,
    /// What all of the above was read from.
    parameters: Parameters,
}

/// `target_session_attrs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SessionKind {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
    PreferStandby,
}

const SESSION_KINDS: &[(&str, SessionKind)] = &[
    ("any", SessionKind::Any),
    ("read-write", SessionKind::ReadWrite),
    ("read-only", SessionKind::ReadOnly),
    ("primary", SessionKind::Primary),
    ("standby", SessionKind::Standby),
    ("prefer-standby", SessionKind::PreferStandby),
];

const CHANNEL_BINDINGS: &[(&str, ChannelBinding)] = &[
    ("disable", ChannelBinding::Disable),
    ("prefer", ChannelBinding::Prefer),
    ("require", ChannelBinding::Require),
];

impl Target {
    /// Interprets the operator's parameters, with libpq's variables and files as defaults.
    pub fn new(parameters: Parameters, variables: Variables) -> Result<Self, ParameterError> {
        Self::with_programs(parameters, variables, Programs::default())
    }

    /// The same for an address that a stranger may have written, in a file of `folder`. It gets no
    /// secret of this process: no password, password file, service or key from outside that folder.
    pub fn without_secrets(
        parameters: Parameters,
        variables: Variables,
        folder: &Path,
    ) -> Result<Self, ParameterError> {
        let is_within = |path: &str| {
            let real = Path::new(path).canonicalize().ok().zip(folder.canonicalize().ok());
            real.is_some_and(|(path, folder)| path.starts_with(folder))
        };
        let has_own_key = parameters.get("sslkey").map(is_within);
        let outside = ["passfile", "service"].into_iter().find(|key| parameters.get(key).is_some());
        if let Some(keyword) = outside.or((has_own_key == Some(false)).then_some("sslkey")) {
            return Err(ParameterError::new(format!(
                "`{keyword}` leads to secrets that an address from .env is not given; export the \
                 address instead"
            )));
        }
        // A setting with a dot is the application's own, and may be a secret of any kind.
        let is_secret = |name: &str, value: &str| {
            SECRET_VARIABLES.contains(&name)
                || name == "PGOPTIONS"
                    && value
                        .split(' ')
                        .any(|o| o.split('=').next().is_some_and(|n| n.contains('.')))
        };
        let public = |name: &str| variables(name).filter(|value| !is_secret(name, value));
        let mut details = Self::details(&parameters, &public)?;
        (details.passfile, details.is_from_dotenv) = (None, true);
        if has_own_key.is_none() {
            details.tls.forget_identity();
        }
        Ok(Self(Arc::new(details)))
    }

    /// The same, for a database that only other programs can reach, or sign in to.
    pub fn with_programs(
        parameters: Parameters,
        variables: Variables,
        programs: Programs,
    ) -> Result<Self, ParameterError> {
        let details = Self::details(&parameters, variables)?;
        let Programs { password_command, bastion } = programs;
        if bastion.is_some() && details.hosts.iter().any(|host| host.socket_file().is_some()) {
            return Err(ParameterError::new(
                "`ssh` needs the server's host as the bastion knows it, such as localhost",
            ));
        }
        Ok(Self(Arc::new(Details { password_command, bastion, ..details })))
    }

    fn details(parameters: &Parameters, variables: Variables) -> Result<Details, ParameterError> {
        let attempt = |variables: Variables| Self::interpret(parameters.clone(), variables);
        attempt(variables).map_err(|error| {
            let culprit = defaults::culprit(&error, variables, |others| attempt(others).err());
            error.caused_by(culprit)
        })
    }

    fn interpret(
        mut parameters: Parameters,
        variables: Variables,
    ) -> Result<Details, ParameterError> {
        defaults::complete(&mut parameters, variables)?;
        if let Some((keyword, advice)) =
            UNSUPPORTED.iter().find(|(keyword, _)| parameters.get(keyword).is_some())
        {
            return Err(ParameterError::new(format!(
                "pgwright does not support `{keyword}`; {advice}"
            )));
        }
        parameters.choice("gssencmode", &[("disable", ()), ("prefer", ())])?;
        parameters.choice("min_protocol_version", &[("3.0", ())])?;

        let text = |keyword| parameters.get(keyword).map(str::to_owned);
        let home = variables("HOME").map(PathBuf::from);
        let user = text("user").or_else(|| whoami::username().ok()).ok_or_else(|| {
            ParameterError::new("no user is given, and this process has no user name; set `user`")
        })?;
        let seconds = |count| if count == 0 { Duration::MAX } else { Duration::from_secs(count) };
        let balancing = [("disable", false), ("random", true)];
        Ok(Details {
            hosts: host::hosts(&parameters)?,
            shuffle_hosts: parameters.choice("load_balance_hosts", &balancing)?.unwrap_or(false),
            wanted: parameters
                .choice("target_session_attrs", SESSION_KINDS)?
                .unwrap_or(SessionKind::Any),
            database: text("dbname").unwrap_or_else(|| user.clone()),
            user,
            password: text("password"),
            passfile: text("passfile")
                .map(PathBuf::from)
                .or_else(|| home.as_ref().map(|home| home.join(".pgpass"))),
            application_name: text("application_name")
                .or_else(|| text("fallback_application_name"))
                .unwrap_or_else(|| format!("pgwright/{}", std::process::id())),
            password_command: None,
            bastion: None,
            is_from_dotenv: false,
            options: options(&parameters),
            settings: settings(&parameters, variables),
            statement_timeout: statement_timeout(&parameters)?,
            methods: Methods::new(&parameters)?,
            channel_binding: parameters
                .choice("channel_binding", CHANNEL_BINDINGS)?
                .unwrap_or(ChannelBinding::Prefer),
            connect_timeout: parameters.number("connect_timeout")?.map(seconds),
            tcp: TcpOptions::new(&parameters)?,
            tls: TlsOptions::new(&parameters, home.as_deref())?,
            parameters,
        })
    }

    /// A database that a caller names. It is reached over TCP with these credentials alone:
    /// no variable, password file, certificate or Unix socket of this process is used.
    pub fn for_caller(
        host: &str,
        port: u16,
        user: &str,
        password: &str,
        database: &str,
    ) -> Result<Self, ParameterError> {
        let host = unbracketed(host);
        let is_name = host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
        if !is_name && host.parse::<IpAddr>().is_err() {
            return Err(ParameterError::new(
                "the host must be one host name or IP address: not a URL, a list or a Unix socket",
            ));
        }
        let mut parameters = Parameters::default();
        parameters.set("port", port.to_string())?;
        for (keyword, name, value) in [
            ("host", "host", host),
            ("user", "user", user),
            ("password", "password", password),
            ("dbname", "database", database),
        ] {
            if value.is_empty() || value.contains('\0') {
                return Err(ParameterError::new(format!(
                    "the {name} must not be empty or hold a NUL"
                )));
            }
            parameters.set(keyword, value)?;
        }
        Self::new(parameters, &|_| None)
    }

    /// A connection string that leads here from any folder, given the password.
    pub fn without_password(&self) -> String {
        let mut parameters = self.0.parameters.clone();
        parameters.resolve_paths(|path| std::path::absolute(path).unwrap_or_else(|_| path.into()));
        parameters.pairs_without_password()
    }

    /// The role that signs in.
    pub fn user(&self) -> &str {
        &self.0.user
    }

    /// The name of the database.
    pub fn database(&self) -> &str {
        &self.0.database
    }

    /// The time zone, date style and search path that are asked for. They are made after signing in, since
    /// PgBouncer refuses them as `options`.
    pub fn settings(&self) -> &[(String, String)] {
        &self.0.settings
    }

    /// What the operator says the text of a SQL_ASCII database is.
    pub fn client_encoding(&self) -> Option<&str> {
        self.0.parameters.get("client_encoding")
    }

    /// The limit on statements that the connection string sets.
    pub fn statement_timeout(&self) -> Option<Duration> {
        self.0.statement_timeout
    }

    /// Whether the connection string rules out writes.
    pub fn is_read_only(&self) -> bool {
        self.0.parameters.get(READ_ONLY).is_some()
    }

    /// Whether the connection string says that it leads to a pooler.
    pub fn is_pooled(&self) -> bool {
        self.0.parameters.get(POOLED) == Some("true")
    }

    /// The connection string's parameters that have no effect here, as a message may name them.
    pub fn passed_over(&self) -> &[String] {
        &self.0.parameters.passed_over
    }

    /// The `sslmode` in force.
    pub fn sslmode(&self) -> &'static str {
        self.0.tls.mode.name()
    }
}

fn settings(parameters: &Parameters, variables: Variables) -> Vec<(String, String)> {
    let given = |keyword| parameters.get(keyword).map(str::to_owned);
    let variable = |name| variables(name).filter(|value| !value.eq_ignore_ascii_case("default"));
    let settings = [
        (TIME_ZONE, given(TIME_ZONE).or_else(|| variable("PGTZ"))),
        ("DateStyle", variable("PGDATESTYLE")),
        (SEARCH_PATH, given(SEARCH_PATH)),
    ];
    settings.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

/// `options`, with the settings that another driver would have sent beside it.
fn options(parameters: &Parameters) -> Option<String> {
    let escape = |c: char| (c == '\\' || c.is_whitespace()).then_some('\\').into_iter().chain([c]);
    let settings = parameters.server_settings.iter().map(|(name, value)| {
        format!("-c {name}={}", value.chars().flat_map(escape).collect::<String>())
    });
    let all: Vec<_> =
        parameters.get("options").map(str::to_owned).into_iter().chain(settings).collect();
    (!all.is_empty()).then(|| all.join(" "))
}

/// In milliseconds, or with one of PostgreSQL's units. Zero sets no limit.
fn statement_timeout(parameters: &Parameters) -> Result<Option<Duration>, ParameterError> {
    let Some(text) = parameters.get(STATEMENT_TIMEOUT) else { return Ok(None) };
    let number = text.trim_end_matches(char::is_alphabetic);
    let units = [("", 0.001), ("ms", 0.001), ("s", 1.0), ("min", 60.0), ("h", 3_600.0)];
    let unit = units.iter().find(|(unit, _)| text.strip_prefix(number) == Some(unit));
    let seconds = number.trim().parse::<f64>().ok().zip(unit).map(|(count, unit)| count * unit.1);
    let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let limit = limit.ok_or_else(|| {
        ParameterError::new("`statement_timeout` must be milliseconds, or a time such as 30s")
    })?;
    Ok((!limit.is_zero()).then(|| limit.max(Duration::from_millis(1))))
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts: Vec<_> = self.0.hosts.iter().map(Host::to_string).collect();
        let hosts = hosts.join(",").replace('/', "%2F");
        write!(f, "postgresql://{}@{hosts}/{}", self.0.user, self.0.database)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Target({self})")
    }
}
