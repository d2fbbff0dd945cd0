//! Why a connection could not be made, and what to do about it.

use std::error::Error as _;
use std::time::Duration;
use std::{fmt, io};

use openssl::error::ErrorStack;
use openssl::ssl;

/// Every attempt that failed, each with its cause and remedy. It holds no part of a password.
#[derive(Clone, Debug, Default)]
pub struct ConnectError {
    attempts: Vec<(String, Cause)>,
}

impl ConnectError {
    /// The SQLSTATE of the first refusal by a server.
    pub fn sqlstate(&self) -> Option<&str> {
        self.attempts.iter().find_map(|(_, failure)| failure.sqlstate())
    }

    pub(super) fn of(host: String, failure: Cause) -> Self {
        Self { attempts: vec![(host, failure)] }
    }

    pub(super) fn any(&self, is_such: fn(&Cause) -> bool) -> bool {
        self.attempts.iter().any(|(_, failure)| is_such(failure))
    }

    pub(super) fn push(&mut self, host: String, failure: Cause) {
        let attempt = (host, failure);
        if !self.attempts.contains(&attempt) {
            self.attempts.push(attempt);
        }
    }
}

impl fmt::Display for ConnectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (host, failure)) in self.attempts.iter().enumerate() {
            let opening = if index == 0 { "cannot" } else { ". Also cannot" };
            write!(f, "{opening} connect to {host}: {failure}")?;
        }
        Ok(())
    }
}

impl std::error::Error for ConnectError {}

/// Why one attempt failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Cause {
    #[error("the name does not resolve ({0}). Check the host's spelling, and DNS")]
    Unresolved(String),
    #[error("{0}. Check that PostgreSQL is running there, and listens on that address and port")]
    Unreachable(String),
    #[error(
        "no answer within {} s. Check the host, the port and any firewall, or raise connect_timeout",
        .0.as_secs()
    )]
    TimedOut(Duration),
    #[error("what answers there is not PostgreSQL. Check the port")]
    NotPostgres,
    #[error("the server does not offer TLS, which sslmode={0} needs. Set ssl = on in PostgreSQL")]
    NoTls(&'static str),
    #[error("{0}")]
    Tls(String),
    #[error(
        "the tunnel through {bastion} failed: {cause}. Check that `ssh {bastion}` works without \
         a prompt, with its host key known, and that the bastion can reach the server"
    )]
    Tunnel { bastion: String, cause: String },
    #[error("the password command {0}. Its output is never shown: run it yourself to see why")]
    PasswordCommand(String),
    #[error("{message} (SQLSTATE {sqlstate}){}", remedy(.sqlstate, .message))]
    Refused { sqlstate: String, message: String },
    #[error(
        "the server asks for a password, and none is set. {}",
        .0.as_deref().unwrap_or("Give it in the connection's settings, PGPASSWORD or ~/.pgpass")
    )]
    NoPassword(Option<String>),
    #[error(
        "{0}. pgwright signs in by password (SCRAM, MD5 or plain), certificate, peer or trust; \
         channel_binding=require needs TLS and SCRAM"
    )]
    Authentication(String),
    #[error("the server's method of authentication is `{0}`, which require_auth rules out")]
    WrongMethod(&'static str),
    #[error("the server is {0}, which target_session_attrs rules out")]
    WrongKind(&'static str),
}

impl Cause {
    pub fn sqlstate(&self) -> Option<&str> {
        match self {
            Self::Refused { sqlstate, .. } => Some(sqlstate),
            _ => None,
        }
    }

    /// Whether the server turned down the password, the user or the choice of encryption.
    pub fn is_denial(&self) -> bool {
        // PgBouncer gives every refusal, "SSL required" too, the code of a protocol violation.
        let is_refusal = |code: &str| code.starts_with("28") || code == "08P01";
        self.sqlstate().is_some_and(is_refusal)
    }

    /// Whether it did so by its rules, before it asked for a password.
    pub fn is_hba_refusal(&self) -> bool {
        matches!(self, Self::Refused { sqlstate, message } if sqlstate == "28000" && message.contains("pg_hba.conf"))
    }

    /// Whether the server is on its way up. The same code stands for one that is shutting down.
    pub fn is_starting(&self) -> bool {
        matches!(self, Self::Refused { sqlstate, message } if sqlstate == "57P03" && message.contains("starting up"))
    }

    /// Whether to go on to the next host. Like libpq, stop at a server that turns the user away.
    pub fn allows_next_host(&self) -> bool {
        match self {
            Self::Refused { sqlstate, .. } => sqlstate == "57P03",
            Self::NoPassword(_) | Self::Authentication(_) | Self::WrongMethod(_) => false,
            _ => true,
        }
    }
}

fn remedy(sqlstate: &str, message: &str) -> &'static str {
    match sqlstate {
        "08P01" if message.contains("startup parameter") => {
            ". A pooler passes no `options` on: use ALTER ROLE … SET in their place"
        }
        "28P01" => ". Check the user and the password",
        "28000" if message.contains("certificate") => ". Check sslcert and sslkey",
        "28000" => ". Check the user, sslmode, and the server's pg_hba.conf",
        "3D000" => ". Check the name of the database",
        "42501" => ". Grant the role CONNECT on the database",
        "53300" => ". Close idle sessions, or lower pool.max_size",
        "57P03" => ". Try again shortly",
        "XX000" if message.contains("digest for NID") => {
            ". This PostgreSQL cannot bind to an RSA-PSS certificate: install its latest minor \
             release, or set channel_binding=disable"
        }
        _ => "",
    }
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        Self::from(&error)
    }
}

impl From<&io::Error> for Cause {
    fn from(error: &io::Error) -> Self {
        if let Some(failure) = error.get_ref().and_then(|inner| inner.downcast_ref::<Self>()) {
            return failure.clone();
        }
        match error.get_ref().and_then(|inner| inner.downcast_ref::<ssl::Error>()) {
            Some(error) => error.into(),
            None => Self::Unreachable(error.to_string()),
        }
    }
}

impl From<&ssl::Error> for Cause {
    fn from(error: &ssl::Error) -> Self {
        let reason = error.ssl_error().and_then(|stack| stack.errors().first()?.reason());
        Self::Tls(format!(
            "TLS failed ({}). Check sslcert and sslkey, and the server's log",
            reason.unwrap_or("the server broke off")
        ))
    }
}

impl From<ErrorStack> for Cause {
    fn from(error: ErrorStack) -> Self {
        Self::Tls(format!("TLS cannot be set up ({error})"))
    }
}

impl From<tokio_postgres::Error> for Cause {
    fn from(error: tokio_postgres::Error) -> Self {
        if let Some(refusal) = error.as_db_error() {
            let sqlstate = refusal.code().code().to_owned();
            return Self::Refused { sqlstate, message: refusal.message().to_owned() };
        }
        let Some(cause) = error.source() else { return Self::Unreachable(error.to_string()) };
        match cause.downcast_ref::<io::Error>() {
            Some(cause) => cause.into(),
            // The library has no kind for this, only the text.
            None if cause.to_string() == "password missing" => Self::NoPassword(None),
            None => Self::Authentication(cause.to_string()),
        }
    }
}
