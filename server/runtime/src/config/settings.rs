//! The operator's settings, once every source has been read and checked.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pgwright_gate::Rules;
pub use pgwright_gate::{Permission, Policy};
pub use pgwright_postgres::Limits;
use schemars::JsonSchema;
use serde::Deserialize;

use super::approve::Approve;
use super::claims::Claims;
use super::db_hosts::DbHosts;
use super::environment::Environment;
use super::export::ExportSettings;
use super::http::HttpOptions;
use super::session::SessionRules;
use super::source::Source;
use super::writes::WriteLimits;
use crate::connect::Target;
use crate::embeddings::EmbeddingOptions;

/// Everything that the operator set.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Where the connections came from.
    pub source: Source,
    /// May be empty: the tools are still listed, and a caller can name a database.
    pub connections: Vec<ConnectionSettings>,
    /// What holds where a connection is silent.
    pub defaults: Defaults,
    /// The rules of the command line, which also hold for a database that a caller names.
    pub rules: Rules,
    /// The audit log.
    pub audit: AuditSettings,
    /// Files and folders of the user's specs.
    pub tools: Vec<PathBuf>,
    /// Empty when the operator chose none.
    pub toolsets: Vec<String>,
    /// What the operator adds to the server's instructions.
    pub instructions: Option<String>,
    /// Whether tools have an `outputSchema`, and results a `structuredContent`.
    pub structured: bool,
    /// From `--claim`, for callers that are not on HTTP.
    pub claims: Option<Arc<Claims>>,
    /// How long a person has to answer a question.
    pub approval_timeout: Duration,
    /// Where text becomes vectors, before the `EMBEDDING_*` variables fill the gaps.
    pub embeddings: EmbeddingOptions,
    /// Where exports go, and their limits.
    pub export: ExportSettings,
    /// How `serve --http` listens.
    pub http: HttpOptions,
    /// Where callers may name a database of their own.
    pub db_hosts: DbHosts,
    /// For the variables that are read on first use.
    pub environment: Environment,
    /// The variables that the config file refers to.
    pub referenced_variables: BTreeSet<String>,
    /// Settings that were passed over, each with the reason.
    pub warnings: Vec<String>,
}

/// What holds for a connection that does not say otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Defaults {
    /// How much one result may hold.
    pub limits: Limits,
    /// The longest that a statement may run.
    pub statement_timeout: Duration,
    /// The same for an export, where exports have no timeout of their own.
    pub export_timeout: Duration,
    /// How long a call waits for a free session.
    pub acquire_timeout: Duration,
    /// The bounds on a write.
    pub writes: WriteLimits,
    /// Before which writes a person is asked, if the operator chose.
    pub approve: Option<Approve>,
    /// From `--allow-writes` and `--allow-ddl`. A connection of the config file ignores it.
    pub permission: Permission,
}

impl Default for Defaults {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            statement_timeout: Duration::from_secs(30),
            export_timeout: ExportSettings::DEFAULT_TIMEOUT,
            acquire_timeout: Duration::from_secs(5),
            writes: WriteLimits::default(),
            approve: None,
            permission: Permission::Read,
        }
    }
}

/// One database, and the rules for calls to it.
#[derive(Clone, Debug)]
pub struct ConnectionSettings {
    /// What callers pass as `connection`.
    pub name: String,
    /// What the database is for, for an agent to read.
    pub description: Option<String>,
    /// Where it is, and how to sign in.
    pub target: Target,
    /// What callers may do.
    pub permission: Permission,
    /// Before which writes a person is asked, if the operator chose.
    pub approve: Option<Approve>,
    /// The scopes that a caller must have.
    pub scopes: Vec<String>,
    /// Whether a role that can write makes the connection unsafe, and so unused.
    pub refuse_privileged_role: bool,
    /// Whether a role that row security does not bind makes it unsafe, where callers differ.
    pub refuse_unbound_role: bool,
    /// The role and the settings of each caller's statements.
    pub session: Option<SessionRules>,
    /// Whether every session is taken for one that a pooler shares.
    pub pooler: bool,
    /// Volatile functions that a privileged role may call.
    pub allowed_functions: Vec<String>,
    /// Which schemas callers may see.
    pub policy: Policy,
    /// Replaces the role's own.
    pub search_path: Option<Vec<String>>,
    /// How much one result may hold.
    pub limits: Limits,
    /// The longest that a statement may run.
    pub statement_timeout: Duration,
    /// The same for an export, where exports have no timeout of their own.
    pub export_timeout: Duration,
    /// How long a call waits for a free session.
    pub acquire_timeout: Duration,
    /// The sessions that stay open while idle.
    pub pool_min: usize,
    /// The most sessions at once.
    pub pool_max: usize,
    /// The most calls in any 60 seconds.
    pub rate_limit_per_minute: Option<u32>,
    /// The same for each caller.
    pub caller_rate_limit_per_minute: Option<u32>,
    /// The bounds on a write.
    pub writes: WriteLimits,
}

impl ConnectionSettings {
    /// The one connection that a URL or the environment gives.
    pub(super) fn sole(target: Target, defaults: &Defaults) -> Self {
        Self { pool_min: 1, pool_max: 10, ..Self::for_caller("default", target, defaults) }
    }

    /// A connection to a database that a caller names; see [`Target::for_caller`].
    pub(crate) fn for_caller(name: impl Into<String>, target: Target, defaults: &Defaults) -> Self {
        Self {
            name: name.into(),
            description: None,
            target,
            permission: defaults.permission,
            approve: defaults.approve,
            scopes: Vec::new(),
            refuse_privileged_role: false,
            refuse_unbound_role: false,
            session: None,
            pooler: false,
            allowed_functions: Vec::new(),
            policy: Policy::default(),
            search_path: None,
            limits: defaults.limits,
            statement_timeout: defaults.statement_timeout,
            export_timeout: defaults.export_timeout,
            acquire_timeout: defaults.acquire_timeout,
            pool_min: 0,
            pool_max: 5,
            rate_limit_per_minute: None,
            caller_rate_limit_per_minute: None,

            writes: defaults.writes,
        }
    }
}

/// Where the audit log goes, and how much it shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AuditSettings {
    /// `None` when there is no home folder to hold the default.
    pub path: Option<PathBuf>,
    /// Whether a log that cannot be opened stops pgwright.
    pub is_required: bool,
    /// How much of each statement it shows.
    pub sql: SqlLogging,
    /// The claims of the caller that each line shows.
    pub claims: Vec<String>,
}

/// How much of a statement the audit log shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SqlLogging {
    /// A hash, and the first 200 characters with `?` for each literal.
    #[default]
    Hash,
    /// Also the whole statement, with `?` for each literal.
    Redacted,
    /// Also the statement as it was sent, and the values of the arguments.
    Full,
}
