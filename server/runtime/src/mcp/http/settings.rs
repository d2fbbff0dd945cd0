//! Settles how to listen and whom to let in: from the flags, else the config, else the environment.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::time::Duration;

use reqwest::Url;

use super::jwt::Issuer;
use super::keys::is_safe_source;
use super::origins::Origins;
use super::paths::{DEFAULT_PATH, HEALTH, METRICS};
use super::sign_in::SignIn;
use crate::config::{ConfigError, Settings};
use crate::connect::unbracketed;
use crate::web;

const DEFAULT_PORT: u16 = 3_000;
const MAX_DEFAULT_THREADS: usize = 4;
const SHORT_TOKEN_CHARS: usize = 16;

/// The checked settings of the HTTP transport.
pub struct HttpSettings {
    /// How many threads should serve requests.
    pub threads: usize,
    pub(super) address: SocketAddr,
    /// With no slash at its end, unless it is the root.
    pub(super) path: String,
    pub(super) origins: Origins,
    pub(super) sign_in: SignIn,
    pub(super) is_stateless: bool,
    pub(super) serves_exports: bool,
    pub(super) max_body_bytes: usize,
    pub(super) max_calls: usize,
    pub(super) send_timeout: Duration,
    pub(super) drain_timeout: Duration,
}

impl HttpSettings {
    /// Refuses to serve other machines without a token. No issuer is contacted.
    pub fn new(settings: &Settings) -> Result<Self, ConfigError> {
        let http = &settings.http;
        let host = given(settings, &http.host, "MCP_HOST").unwrap_or_else(|| "127.0.0.1".into());
        let address = address(&host, port(settings)?)?;
        let path = path(given(settings, &http.path, "MCP_PATH").as_deref())?;
        let urls = |list: &Option<Vec<String>>, what| {
            list.iter().flatten().map(|text| url(text, what)).collect::<Result<Vec<_>, _>>()
        };
        let public_urls = urls(&http.public_urls, "--public-url")?;
        let pages = urls(&http.allowed_origins, "--allow-origin")?;
        let origins = Origins::new(&host, address.ip(), public_urls, &pages);

        check_scopes(
            http.toolset_scopes.iter().flat_map(|rules| rules.values()).flatten(),
            "http.toolset_scopes",
        )?;
        check_scopes(
            settings.connections.iter().flat_map(|connection| &connection.scopes),
            "a connection's scopes",
        )?;
        let token = token(settings)?;
        let issuer = issuer(settings, origins.public_resources(&path))?;
        if token.is_none() && issuer.is_none() {
            if !address.ip().is_loopback() {
                return Err(ConfigError::new(format!(
                    "{host} can be reached from other machines, so callers must sign in: set \
                     PGWRIGHT_TOKEN or --jwt-issuer, or listen on 127.0.0.1"
                )));
            }
            if http.public_urls.is_some() {
                tracing::warn!("anyone whom the proxy lets in may call; set PGWRIGHT_TOKEN");
            }
        }
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Ok(Self {
            threads: http
                .threads
                .map_or_else(|| (cores() / 2).clamp(1, MAX_DEFAULT_THREADS), NonZeroUsize::get),
            address,
            path,
            origins,
            sign_in: SignIn::new(token.as_deref(), issuer),
            is_stateless: http.stateless.unwrap_or(false),
            serves_exports: settings.export.dir.is_some(),
            max_body_bytes: http.max_body_bytes.unwrap_or(10 << 20),
            max_calls: http.max_calls.unwrap_or(1_024),
            send_timeout: Duration::from_secs(http.send_timeout_s.unwrap_or(30)),
            drain_timeout: Duration::from_secs(http.drain_timeout_s.unwrap_or(20)),
        })
    }

    /// The URL to give a client: the public one, or else one for this machine. Port 0 has none.
    pub fn endpoint(&self) -> Option<String> {
        let mut address = self.address;
        match address.ip() {
            IpAddr::V4(ip) if ip.is_unspecified() => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            IpAddr::V6(ip) if ip.is_unspecified() => address.set_ip(Ipv6Addr::LOCALHOST.into()),
            _ => {}
        }
        let local = (address.port() != 0).then(|| format!("http://{address}{}", self.path));
        self.origins.public_resource(&self.path).or(local)
    }

    /// Whether the shared token lets a caller in.
    pub fn has_token(&self) -> bool {
        self.sign_in.token.is_some()
    }

    /// Whether an issuer's JWTs do.
    pub fn has_issuer(&self) -> bool {
        self.sign_in.issuer.is_some()
    }
}

/// An option, else a variable. A value that was read from a file often ends in a line break.
fn given(settings: &Settings, option: &Option<String>, variable: &str) -> Option<String> {
    let value = option.clone().or_else(|| settings.environment.get(variable))?;
    Some(value.trim().to_owned())
}

fn port(settings: &Settings) -> Result<u16, ConfigError> {
    let variable = |name| Some((name, given(settings, &None, name)?));
    match (settings.http.port, variable("MCP_PORT").or_else(|| variable("PORT"))) {
        (Some(port), _) => Ok(port),
        (None, None) => Ok(DEFAULT_PORT),
        (None, Some((name, text))) => text
            .parse()
            .map_err(|_| ConfigError::new(format!("{name} must be a number from 0 to 65535"))),
    }
}

fn address(host: &str, port: u16) -> Result<SocketAddr, ConfigError> {
    let found = (unbracketed(host), port).to_socket_addrs().ok();
    // `localhost` has an address of each kind, and more clients and containers know IPv4.
    found.and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6)).ok_or_else(|| {
        ConfigError::new(format!(
            "cannot listen on `{host}`: --host takes an IP address or this machine's name, without \
             a port"
        ))
    })
}

fn path(written: Option<&str>) -> Result<String, ConfigError> {
    let path = format!("/{}", written.unwrap_or(DEFAULT_PATH).trim_matches('/'));
    let is_plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "/-._~".contains(c));
    if !is_plain || [HEALTH, METRICS].contains(&path.as_str()) || path.starts_with("/.") {
        return Err(ConfigError::new(
            "--path must be a path of letters, digits and `-._~`, other than /health, /metrics \
             and /.well-known",
        ));
    }
    Ok(path)
}

fn url(text: &str, what: &str) -> Result<Url, ConfigError> {
    web::url(text).filter(|url| url.password().is_none()).ok_or_else(|| {
        ConfigError::new(format!("{what} must be a URL such as https://mcp.example.com"))
    })
}

fn token(settings: &Settings) -> Result<Option<String>, ConfigError> {
    let Some(token) = given(settings, &settings.http.token, "PGWRIGHT_TOKEN") else {
        return Ok(None);
    };
    if token.is_empty() || !token.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return Err(ConfigError::new(
            "the token (PGWRIGHT_TOKEN or http.token) must be one line of ASCII, and not blank; \
             `openssl rand -hex 32` makes one",
        ));
    }
    if token.len() < SHORT_TOKEN_CHARS {
        tracing::warn!("the token is short enough to guess; `openssl rand -hex 32` makes one");
    }
    Ok(Some(token))
}

fn issuer(settings: &Settings, resources: Vec<String>) -> Result<Option<Issuer>, ConfigError> {
    let jwt = settings.http.jwt.clone().unwrap_or_default();
    let audience = given(settings, &jwt.audience, "PGWRIGHT_JWT_AUDIENCE");
    let jwks_url = given(settings, &jwt.jwks_url, "PGWRIGHT_JWKS_URL");
    let Some(name) = given(settings, &jwt.issuer, "PGWRIGHT_JWT_ISSUER") else {
        if settings.http.jwt.is_some() || audience.is_some() || jwks_url.is_some() {
            return Err(ConfigError::new(
                "JWTs need an issuer: set --jwt-issuer (http.jwt.issuer)",
            ));
        }
        return Ok(None);
    };
    let audiences = audience.map_or(resources, |audience| vec![audience]);
    if audiences.iter().all(String::is_empty) {
        return Err(ConfigError::new(
            "JWTs need an audience, or a token made for any other service would pass: set \
             --jwt-audience, or --public-url",
        ));
    }
    let source = |text: &str, what: &str| {
        Some(url(text, what)?).filter(is_safe_source).ok_or_else(|| {
            ConfigError::new(format!("{what} must be an https URL, unless it is on loopback"))
        })
    };
    let source = match jwks_url {
        Some(text) => super::keys::Source::Keys(source(&text, "--jwks-url")?),
        None => super::keys::Source::Issuer(source(&name, "--jwt-issuer")?),
    };
    let scopes = jwt.scopes.unwrap_or_default();
    check_scopes(&scopes, "http.jwt.scopes")?;
    Ok(Some(Issuer::new(name, audiences, scopes, source)))
}

/// A scope is written into `WWW-Authenticate`.
fn check_scopes<'s>(
    scopes: impl IntoIterator<Item = &'s String>,
    key: &str,
) -> Result<(), ConfigError> {
    let is_scope_byte = |byte: u8| byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
    if scopes.into_iter().all(|scope| !scope.is_empty() && scope.bytes().all(is_scope_byte)) {
        return Ok(());
    }
    Err(ConfigError::new(format!("each of {key} must be one word, without quotes")))
}
