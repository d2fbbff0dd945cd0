//! The config file's `http:` section. The flags of `serve` fill in the same fields.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroUsize;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::words::Words;

/// How `serve --http` listens, and whom it lets in.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("x-mistaken" = {
    "bind": "host", "address": "host", "url": "public_urls", "allowed_hosts": "public_urls",
    "auth_token": "token", "cors": "allowed_origins", "oauth": "jwt", "auth": "jwt",
}))]
pub struct HttpOptions {
    /// The address to listen on; by default 127.0.0.1.
    pub host: Option<String>,
    /// By default 3000; 0 takes any free port.
    pub port: Option<u16>,
    /// A path at which MCP is served, as well as `/mcp`.
    pub path: Option<String>,
    /// The URLs at which clients reach this server through a proxy.
    #[schemars(with = "Option<Words>")]
    pub public_urls: Option<Vec<String>>,
    /// The origins of web pages that may call this server.
    #[schemars(with = "Option<Words>")]
    pub allowed_origins: Option<Vec<String>>,
    /// Where `connect_db` and the `X-PG-*` headers may lead: `host`, `host:port` or `*.domain`.
    #[schemars(with = "Option<Words>")]
    pub allow_db_hosts: Option<Vec<String>>,
    /// The bearer token, best written as `${VAR}`; by default `PGWRIGHT_TOKEN`.
    pub token: Option<String>,
    /// Whose JWTs are accepted.
    pub jwt: Option<JwtOptions>,
    /// For each toolset, the scopes that a caller must have to see and use its tools.
    #[schemars(with = "Option<BTreeMap<String, Words>>")]
    pub toolset_scopes: Option<BTreeMap<String, Vec<String>>>,
    /// Opens no MCP sessions, so that any replica can answer any request.
    pub stateless: Option<bool>,
    /// The threads that serve requests; by default one for every two cores, up to 4.
    #[schemars(range(min = 1, max = 256))]
    pub threads: Option<NonZeroUsize>,
    /// The longest request; by default 10485760.
    #[schemars(range(min = 1024, max = 104_857_600))]
    pub max_body_bytes: Option<usize>,
    /// The most requests under way at once; by default 1024.
    #[schemars(range(min = 1, max = 100_000))]
    pub max_calls: Option<usize>,
    /// The most MCP sessions, and the most handles of `connect_db`; by default 10000.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub max_sessions: Option<NonZeroUsize>,
    /// The most databases of callers that keep their pool; by default 64.
    #[schemars(range(min = 1, max = 10_000))]
    pub max_caller_databases: Option<NonZeroUsize>,
    /// The seconds after which an unused MCP session or handle expires; by default 3600.
    #[schemars(range(min = 1, max = 604_800))]
    pub idle_timeout_s: Option<u64>,
    /// The seconds for which a client may leave a reply unread; by default 30.
    #[schemars(range(min = 1, max = 3_600))]
    pub send_timeout_s: Option<u64>,
    /// The seconds that calls may still run after SIGTERM; by default 20.
    #[schemars(range(max = 600))]
    pub drain_timeout_s: Option<u64>,
}

/// An OAuth or OpenID Connect issuer.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("x-mistaken" = {"jwks": "jwks_url", "iss": "issuer", "aud": "audience"}))]
pub struct JwtOptions {
    /// Its URL, exactly as the tokens' `iss` has it.
    pub issuer: Option<String>,
    /// What the tokens' `aud` must hold; by default this server's public URL.
    pub audience: Option<String>,
    /// Where its keys are; by default where its metadata says.
    pub jwks_url: Option<String>,
    /// Scopes that every token must have.
    #[schemars(with = "Option<Words>")]
    pub scopes: Option<Vec<String>>,
}

impl HttpOptions {
    /// Lets the flags that were given replace what the file says.
    pub(super) fn overlay(&mut self, flags: &Self) {
        fn replace<T: Clone>(written: &mut Option<T>, flag: &Option<T>) {
            *written = flag.clone().or(written.take());
        }
        replace(&mut self.host, &flags.host);
        replace(&mut self.port, &flags.port);
        replace(&mut self.path, &flags.path);
        replace(&mut self.public_urls, &flags.public_urls);
        replace(&mut self.allowed_origins, &flags.allowed_origins);
        replace(&mut self.allow_db_hosts, &flags.allow_db_hosts);
        replace(&mut self.stateless, &flags.stateless);
        replace(&mut self.threads, &flags.threads);
        if let Some(flags) = &flags.jwt {
            let jwt = self.jwt.get_or_insert_default();
            replace(&mut jwt.issuer, &flags.issuer);
            replace(&mut jwt.audience, &flags.audience);
            replace(&mut jwt.jwks_url, &flags.jwks_url);
        }
    }

    /// How long an unused MCP session or handle lasts.
    pub(crate) fn idle_timeout(&self) -> Duration {
        Duration::from_secs(self.idle_timeout_s.unwrap_or(3_600))
    }

    /// How many MCP sessions are kept, and how many handles.
    pub(crate) fn session_limit(&self) -> NonZeroUsize {
        self.max_sessions.unwrap_or(const { NonZeroUsize::new(10_000).expect("not zero") })
    }
}

// Written out, because the token is a secret.
impl fmt::Debug for HttpOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("HttpOptions").finish_non_exhaustive()
    }
}
