//! The config file as it is written. The doc comments here are the text of its JSON Schema.

use std::path::PathBuf;

use std::collections::BTreeMap;

use pgwright_gate::Mask;
use schemars::JsonSchema;
use serde::Deserialize;

use super::approve::Approve;
use super::http::HttpOptions;
use super::session::SessionRules;
use super::settings::{Permission, SqlLogging};
use super::words::Words;
use crate::embeddings::EmbeddingOptions;

/// The JSON Schema of the config file, for editors.
pub fn file_schema() -> serde_json::Value {
    schemars::schema_for!(ConfigFile).to_value()
}

/// The settings of pgwright. Any text may hold `${VAR}` or `${VAR:-default}`, and paths are
/// relative to this file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "pgwright config")]
#[schemars(extend("x-mistaken" = {"databases": "connections", "sources": "connections"}))]
pub(super) struct ConfigFile {
    /// The databases to serve, each with a `name` and a `dsn`.
    #[schemars(length(min = 1))]
    pub connections: Vec<ConnectionSection>,
    /// What holds for a connection that does not say otherwise.
    pub defaults: Option<DefaultsSection>,
    /// The audit log; by default `$XDG_STATE_HOME/pgwright/pgwright.log`.
    pub log_file: Option<PathBuf>,
    /// How much of each statement the audit log shows; by default `hash`.
    pub log_sql: Option<SqlLogging>,
    /// Claims of the caller's token that each line of the audit log shows.
    #[schemars(with = "Option<Words>")]
    pub audit_claims: Option<Vec<String>>,
    /// Before which writes a person is asked, on a connection that does not say otherwise.
    pub approve: Option<Approve>,
    /// The seconds that a person has to answer; by default 300.
    #[schemars(range(min = 1, max = 900))]
    pub approval_timeout_s: Option<u64>,
    /// What every agent is told when it connects, after pgwright's own instructions.
    #[schemars(length(max = 10_000))]
    pub instructions: Option<String>,
    /// Files and folders of your own tool specs.
    #[schemars(with = "Option<Words>")]
    pub tools: Option<Vec<PathBuf>>,
    /// The sets of built-in tools to list; by default `[default]`.
    #[schemars(with = "Option<Words>")]
    pub toolsets: Option<Vec<String>>,
    /// The folder in which `export_query` writes. Setting it lists that tool.
    pub export_dir: Option<PathBuf>,
    /// The most bytes in an exported file; by default 4 GiB.
    #[schemars(range(min = 1))]
    pub export_byte_limit: Option<u64>,
    /// The longest that an export may run; by default `statement_timeout_ms` if that is set, or else 300000.
    #[schemars(range(min = 1, max = 2_147_483_647))]
    pub export_timeout_ms: Option<u64>,
    /// Where text becomes vectors.
    pub embeddings: Option<EmbeddingOptions>,
    /// How `serve --http` listens, and whom it lets in.
    pub http: Option<HttpOptions>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("x-mistaken" = {"max_rows": "row_limit", "timeout": "statement_timeout_ms"}))]
pub(super) struct DefaultsSection {
    #[serde(flatten)]
    pub limits: LimitKeys,
    /// How many seconds a call waits for a free session; by default 5.
    #[schemars(range(min = 0.001, max = 60))]
    pub acquire_timeout_s: Option<f64>,
}

// The keys of `defaults` that a connection can set for itself.
#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct LimitKeys {
    /// The longest that a statement may run; by default 30000.
    #[schemars(range(min = 100, max = 600_000))]
    pub statement_timeout_ms: Option<u64>,
    /// The most rows in a result; by default 1000.
    #[schemars(range(min = 1, max = 100_000))]
    pub row_limit: Option<usize>,
    /// The most bytes in a result; by default 40000.
    #[schemars(range(min = 1024, max = 104_857_600))]
    pub byte_limit: Option<usize>,
    /// The most characters in a cell, up to `byte_limit`; by default 8192.
    #[schemars(range(min = 64, max = 104_857_600))]
    pub cell_limit: Option<usize>,
    /// The most that a write may ask for in `max_rows`; by default 100000.
    #[schemars(range(min = 1))]
    pub max_changed_rows: Option<u64>,
    /// The longest that a write waits for a lock; by default 2000.
    #[schemars(range(min = 1, max = 600_000))]
    pub lock_timeout_ms: Option<u64>,
    /// The longest that a concurrent index build or a VACUUM may run; by default 3600000.
    #[schemars(range(min = 100, max = 604_800_000))]
    pub maintenance_timeout_ms: Option<u64>,
    /// Before which writes a person is asked.
    pub approve: Option<Approve>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("x-mistaken" = {
    "url": "dsn", "uri": "dsn", "connection_string": "dsn", "dbname": "database",
    "username": "user", "ssl": "sslmode", "readonly": "access", "read_only": "access",
    "schemas": "allowed_schemas", "max_rows": "row_limit", "timeout": "statement_timeout_ms",
}))]
pub(super) struct ConnectionSection {
    /// What callers pass as `connection`: a letter or `_`, then also digits and `-`.
    #[schemars(length(min = 1, max = 64), pattern("^[A-Za-z_][A-Za-z0-9_-]*$"))]
    pub name: String,
    /// Tells an agent what this database is for.
    pub description: Option<String>,
    /// A libpq URL or `keyword=value` string. What it sets beats the separate keys.
    pub dsn: Option<String>,
    /// A host name, an IP address, or the folder of a Unix socket; several with commas.
    pub host: Option<String>,
    /// By default 5432.
    #[schemars(range(min = 1, max = 65_535))]
    pub port: Option<u16>,
    /// The name of the database.
    pub database: Option<String>,
    /// The role that signs in.
    pub user: Option<String>,
    /// Best written as `${VAR}`, or left to `~/.pgpass`.
    pub password: Option<String>,
    /// As in libpq; by default `prefer`.
    #[schemars(extend("enum" = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]))]
    pub sslmode: Option<String>,
    /// A PEM file of the authorities to trust, or `system`.
    pub sslrootcert: Option<String>,
    /// A PEM file of the client's certificate.
    pub sslcert: Option<String>,
    /// The client's private key.
    pub sslkey: Option<String>,
    /// The seconds allowed for each address; by default 30, and 5 for a host with another after it.
    #[schemars(range(min = 1, max = 120))]
    pub connect_timeout: Option<u64>,
    /// What callers may do; by default `read`.
    pub access: Option<Permission>,
    /// The scopes that a caller must have, to see and use this connection.
    #[schemars(with = "Option<Words>")]
    pub scopes: Option<Vec<String>>,
    /// The role and the settings under which each caller's statements run.
    pub session: Option<SessionRules>,
    /// Uses a `read` connection even though its role can write.
    pub allow_privileged_role: Option<bool>,
    /// Volatile functions that may be called although the role can write.
    #[schemars(with = "Option<Words>")]
    pub allowed_functions: Option<Vec<String>>,
    /// Only these schemas are visible, whatever their case. An empty list allows none.
    #[schemars(with = "Option<Words>")]
    pub allowed_schemas: Option<Vec<String>>,
    /// These schemas are hidden, even if they are also allowed.
    #[schemars(with = "Option<Words>")]
    pub denied_schemas: Option<Vec<String>>,
    /// Tables and views that seem not to exist, as `[schema.]table`. A `*` stands for any characters.
    #[schemars(with = "Option<Words>")]
    pub denied_tables: Option<Vec<String>>,
    /// Columns that seem not to exist, as `[schema.]table.column`.
    #[schemars(with = "Option<Words>")]
    pub denied_columns: Option<Vec<String>>,
    /// Columns that callers see only through a mask, each as `[schema.]table.column` with its mask.
    pub masked_columns: Option<BTreeMap<String, Mask>>,
    /// Columns that are shown as they are, although their names say that they hold a credential.
    #[schemars(with = "Option<Words>")]
    pub revealed_columns: Option<Vec<String>>,
    /// Replaces the role's own search path.
    #[schemars(with = "Option<Words>")]
    pub search_path: Option<Vec<String>>,
    #[serde(flatten)]
    pub limits: LimitKeys,
    /// A program and its arguments, whose output is the password. No shell reads them.
    #[schemars(with = "Option<Words>")]
    pub password_command: Option<Vec<String>>,
    /// A bastion, as `[user@]host[:port]`, through which the system's `ssh` reaches the server.
    pub ssh: Option<String>,
    /// Treats every session as one that a pooler shares, where pgwright cannot tell.
    pub pooler: Option<bool>,
    /// How many sessions are kept.
    pub pool: Option<PoolSection>,
    /// The most calls in any 60 seconds; by default no limit.
    #[schemars(range(min = 1, max = 10_000))]
    pub rate_limit_per_minute: Option<u32>,
    /// The most calls of each caller in any 60 seconds; by default no limit.
    #[schemars(range(min = 1, max = 10_000))]
    pub caller_rate_limit_per_minute: Option<u32>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("x-mistaken" = {"min": "min_size", "max": "max_size", "size": "max_size"}))]
pub(super) struct PoolSection {
    /// Sessions opened at start; by default 1.
    #[schemars(range(max = 32))]
    pub min_size: Option<usize>,
    /// The most sessions at once; by default 5.
    #[schemars(range(min = 1, max = 32))]
    pub max_size: Option<usize>,
}
