//! The flags of `serve` that choose between stdio and HTTP, and set HTTP up.

use std::num::NonZeroUsize;

use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum};
use pgwright_runtime::config::{Environment, HttpOptions, JwtOptions};

#[derive(Args)]
#[group(id = "transport")]
#[command(next_help_heading = "HTTP")]
pub struct Options {
    #[command(flatten)]
    address: Address,
    /// A path to serve as well as /mcp [env: MCP_PATH]
    #[arg(long)]
    path: Option<String>,
    /// The origin of a web page that may call this server; repeatable
    #[arg(long, value_name = "URL", value_delimiter = ',')]
    allow_origin: Option<Vec<String>>,
    /// Where connect_db and X-PG-* headers may lead: host, host:port or *.domain
    #[arg(long, value_name = "HOSTS", value_delimiter = ',')]
    allow_db_hosts: Option<Vec<String>>,
    /// Accept the JWTs of this issuer [env: PGWRIGHT_JWT_ISSUER]
    #[arg(long, value_name = "URL")]
    jwt_issuer: Option<String>,
    /// What a JWT's `aud` must hold [default: the public URL] [env: PGWRIGHT_JWT_AUDIENCE]
    #[arg(long, value_name = "AUDIENCE")]
    jwt_audience: Option<String>,
    /// The issuer's keys [default: as its metadata says] [env: PGWRIGHT_JWKS_URL]
    #[arg(long, value_name = "URL")]
    jwks_url: Option<String>,
    /// Open no MCP sessions, so that any replica can answer any request
    #[arg(long)]
    stateless: bool,
    /// The threads that serve requests [default: one for every two cores, up to 4]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
}

// What a client must know too, so `init` takes these as well.
#[derive(Args)]
#[group(id = "address")]
#[command(next_help_heading = "HTTP")]
pub struct Address {
    /// Serve over HTTP. Off loopback this needs PGWRIGHT_TOKEN or --jwt-issuer
    #[arg(long, conflicts_with = "mode")]
    http: bool,
    /// The transport, by its name [env: TRANSPORT]
    #[arg(long, ignore_case = true)]
    mode: Option<Mode>,
    /// The address to listen on [default: 127.0.0.1] [env: MCP_HOST]
    #[arg(long)]
    host: Option<String>,
    /// The port; 0 takes any free one [default: 3000] [env: MCP_PORT, PORT]
    #[arg(long)]
    port: Option<u16>,
    /// A URL at which clients reach this server through a proxy; repeatable
    #[arg(long, value_name = "URL", value_delimiter = ',')]
    public_url: Option<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Mode {
    Stdio,
    #[value(alias = "streamable-http")]
    Http,
}

impl Address {
    /// Whether HTTP was chosen, or `None` if no transport was. A flag that says where to listen is
    /// taken to choose it.
    pub fn chooses_http(&self, has_path: bool, environment: &Environment) -> Result<Option<bool>> {
        let listens = self.http || self.host.is_some() || self.port.is_some() || has_path;
        let mode = match (self.mode, environment.get("TRANSPORT")) {
            (Some(mode), _) => mode,
            (None, _) if listens => Mode::Http,
            (None, Some(name)) => Mode::from_str(name.trim(), true)
                .map_err(|_| anyhow!("TRANSPORT must be `stdio` or `http`"))?,
            (None, None) => return Ok(None),
        };
        Ok(Some(mode == Mode::Http))
    }

    /// What these flags replace in the config's `http:` section.
    pub fn http_options(&self) -> HttpOptions {
        HttpOptions {
            host: self.host.clone(),
            port: self.port,
            public_urls: self.public_url.clone(),
            ..HttpOptions::default()
        }
    }

    /// The flags that make `serve` listen here.
    pub fn flags(&self) -> Vec<String> {
        let mut flags = vec!["--http".to_owned()];
        for (flag, value) in [
            ("--host", self.host.clone()),
            ("--port", self.port.map(|port| port.to_string())),
            ("--public-url", self.public_url.as_ref().map(|urls| urls.join(","))),
        ] {
            flags.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value]));
        }
        flags
    }
}

impl Options {
    /// Whether to serve HTTP.
    pub fn is_http(&self, environment: &Environment) -> Result<bool> {
        Ok(self.address.chooses_http(self.path.is_some(), environment)? == Some(true))
    }

    /// What these flags replace in the config's `http:` section.
    pub fn http_options(&self) -> HttpOptions {
        let has_jwt =
            self.jwt_issuer.is_some() || self.jwt_audience.is_some() || self.jwks_url.is_some();
        HttpOptions {
            path: self.path.clone(),
            allowed_origins: self.allow_origin.clone(),
            allow_db_hosts: self.allow_db_hosts.clone(),
            jwt: has_jwt.then(|| JwtOptions {
                issuer: self.jwt_issuer.clone(),
                audience: self.jwt_audience.clone(),
                jwks_url: self.jwks_url.clone(),
                scopes: None,
            }),
            stateless: self.stateless.then_some(true),
            threads: self.threads.and_then(|count| NonZeroUsize::new(count.into())),
            ..self.address.http_options()
        }
    }
}
