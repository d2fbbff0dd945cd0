//! A database to connect to: libpq's parameters, interpreted and checked.

use std::fmt;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio_postgres::config::ChannelBinding;

use super::methods::Methods;
use super::parameters::{ParameterError, Parameters, Variables};
use super::socket::TcpOptions;
use super::tls::TlsOptions;

/// PostgreSQL's own.
pub const DEFAULT_PORT: u16 = 5432;
const DEFAULT_CONNECT_TIMEOUT_S: u64 = 5;
/// Where the builds of libpq look for a socket: Linux distributions', then PostgreSQL's own.
pub(super) const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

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

/// Where a database is and how to sign in. Neither `Debug` nor `Display` shows the password.
#[derive(Clone)]
pub struct Target(pub(super) Arc<Details>);

pub(super) struct Details {
    pub hosts: Vec<Host>,
    pub shuffle_hosts: bool,
    pub wanted: SessionKind,
    pub user: String,
    pub database: String,
    pub password: Option<String>,
    pub passfile: Option<PathBuf>,
    pub application_name: String,
    pub options: Option<String>,
    /// What `PGTZ` and `PGDATESTYLE` set.
    settings: Vec<(String, String)>,
    pub channel_binding: ChannelBinding,
    pub methods: Methods,
    /// The time allowed for each address; `None` waits for ever.
    pub connect_timeout: Option<Duration>,
    pub tcp: TcpOptions,
    pub tls: TlsOptions,
    /// What all of the above was read from.
    parameters: Parameters,
}

/// One server of a target.
pub(super) struct Host {
    /// A host name, an IP address, or the folder of a Unix socket.
    pub name: String,
    /// `hostaddr`: connects here, and uses `name` only for the certificate and `.pgpass`.
    pub address: Option<IpAddr>,
    pub port: u16,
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
    pub fn new(mut parameters: Parameters, variables: Variables) -> Result<Self, ParameterError> {
        parameters.complete(variables)?;
        if let Some((keyword, advice)) =
            UNSUPPORTED.iter().find(|(keyword, _)| parameters.get(keyword).is_some())
        {
            return Err(ParameterError(format!("pgwright does not support `{keyword}`; {advice}")));
        }
        parameters.choice("gssencmode", &[("disable", ()), ("prefer", ())])?;
        parameters.choice("min_protocol_version", &[("3.0", ())])?;

        let text = |keyword| parameters.get(keyword).map(str::to_owned);
        let home = variables("HOME").map(PathBuf::from);
        let user = text("user").or_else(|| whoami::username().ok()).ok_or_else(|| {
            ParameterError::new("no user is given, and this process has no user name; set `user`")
        })?;
        let timeout_s = parameters.number("connect_timeout")?.unwrap_or(DEFAULT_CONNECT_TIMEOUT_S);
        let balancing = [("disable", false), ("random", true)];
        Ok(Self(Arc::new(Details {
            hosts: hosts(&parameters)?,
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
            options: text("options"),
            settings: settings(variables),
            methods: Methods::new(&parameters)?,
            channel_binding: parameters
                .choice("channel_binding", CHANNEL_BINDINGS)?
                .unwrap_or(ChannelBinding::Prefer),
            connect_timeout: (timeout_s > 0).then(|| Duration::from_secs(timeout_s)),
            tcp: TcpOptions::new(&parameters)?,
            tls: TlsOptions::new(&parameters, home.as_deref())?,
            parameters,
        })))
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
                return Err(ParameterError(format!("the {name} must not be empty or hold a NUL")));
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

    /// The server settings that libpq's variables ask for. They are made after signing in, since
    /// PgBouncer refuses them as `options`.
    pub fn settings(&self) -> &[(String, String)] {
        &self.0.settings
    }

    /// What the operator says the text of a SQL_ASCII database is.
    pub fn client_encoding(&self) -> Option<&str> {
        self.0.parameters.get("client_encoding")
    }

    /// The `sslmode` in force.
    pub fn sslmode(&self) -> &'static str {
        self.0.tls.mode.name()
    }
}

fn hosts(parameters: &Parameters) -> Result<Vec<Host>, ParameterError> {
    let [names, addresses, ports] = ["host", "hostaddr", "port"].map(|key| parameters.list(key));
    let count = names.len().max(addresses.len()).max(1);
    if ![0, count].contains(&names.len()) || ![0, count].contains(&addresses.len()) {
        return Err(ParameterError::new("`host` and `hostaddr` must list as many items"));
    }
    if ports.len() > 1 && ports.len() != count {
        return Err(ParameterError::new("give one port for all hosts, or one port for each"));
    }
    let item = |list: &[&str], index: usize| {
        list.get(index).filter(|item| !item.is_empty()).map(|item| (*item).to_owned())
    };
    (0..count)
        .map(|index| {
            let port = match item(&ports, if ports.len() == 1 { 0 } else { index }) {
                Some(port) => port.parse().ok().filter(|port| *port > 0).ok_or_else(|| {
                    ParameterError::new("the port must be a number from 1 to 65535")
                })?,
                None => DEFAULT_PORT,
            };
            let address: Option<IpAddr> = item(&addresses, index)
                .map(|address| address.parse())
                .transpose()
                .map_err(|_| ParameterError::new("`hostaddr` must be an IP address"))?;
            let name = item(&names, index)
                .or_else(|| address.map(|address| address.to_string()))
                .unwrap_or_else(|| default_socket_folder(port).to_owned());
            Ok(Host { name, address, port })
        })
        .collect()
}

fn default_socket_folder(port: u16) -> &'static str {
    let [packaged, upstream] = SOCKET_FOLDERS;
    let has_socket = |folder| socket_file(folder, port).exists();
    let is_packaged = has_socket(packaged) || !has_socket(upstream) && Path::new(packaged).is_dir();
    if is_packaged { packaged } else { upstream }
}

fn socket_file(folder: &str, port: u16) -> PathBuf {
    Path::new(folder).join(format!(".s.PGSQL.{port}"))
}

fn settings(variables: Variables) -> Vec<(String, String)> {
    let settings = [("PGTZ", "TimeZone"), ("PGDATESTYLE", "DateStyle")];
    let given = settings.into_iter().filter_map(|(variable, setting)| {
        let value = variables(variable).filter(|value| !value.eq_ignore_ascii_case("default"))?;
        Some((setting.to_owned(), value))
    });
    given.collect()
}

impl Host {
    /// The socket's path, unless this host is reached over TCP.
    pub fn socket_file(&self) -> Option<PathBuf> {
        if self.address.is_some() {
            return None;
        }
        match self.name.strip_prefix('@') {
            Some(abstract_name) => Some(socket_file(&format!("\0{abstract_name}"), self.port)),
            None => self.name.starts_with('/').then(|| socket_file(&self.name, self.port)),
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, port, .. } = self;
        if name.contains(':') { write!(f, "[{name}]:{port}") } else { write!(f, "{name}:{port}") }
    }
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

/// A host without the brackets that a URL puts around an IPv6 address.
pub fn unbracketed(host: &str) -> &str {
    host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host)
}
