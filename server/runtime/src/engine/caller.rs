//! Who is calling, and what their MCP session remembers.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Map, Value};

use super::login::Handle;
use crate::config::{Settings, claim};
use crate::database::Database;
use crate::telemetry::TraceParent;

/// Who is calling, as far as the transport knows.
#[derive(Clone, Default)]
pub struct Caller {
    /// For the audit log.
    pub name: Option<String>,
    /// The claims of a verified token.
    pub claims: Option<Arc<Map<String, Value>>>,
    /// The database that the request's headers name. Tools ask [`super::Engine::own_database`].
    pub database: Option<Arc<Database>>,
    /// Present on stdio, and in the sessions of older HTTP clients.
    pub session: Option<Arc<McpSession>>,
    /// Whether the call came over HTTP, from someone who need not be the operator.
    pub is_remote: bool,
    /// The URL at which an HTTP caller reaches this server, if it can fetch exports beneath it.
    pub endpoint: Option<String>,
    /// Whether writes are rolled back, as they are in a spec's dry run and its examples.
    pub rehearses: bool,
    /// Whether this is one of the operator's own commands, from which no scope hides anything.
    pub is_operator: bool,
    /// The caller's spans in which the call was made, the innermost last.
    pub spans: Vec<TraceParent>,
}

/// What lasts from one call of a client to its next.
pub struct McpSession {
    pub(super) serial: u64,
    /// What `connect_db` made this session's default.
    pub(super) chosen: Mutex<Option<Arc<Handle>>>,
}

impl Caller {
    /// The caller on stdio or at the command line, with the claims of `--claim`.
    pub fn local(settings: &Settings) -> Self {
        Self { claims: settings.claims.clone(), ..Self::default() }
    }

    /// The caller of a command that checks or maintains the set-up.
    pub fn operator() -> Self {
        Self { is_operator: true, ..Self::default() }
    }

    /// Whether the caller may have what needs this scope.
    pub fn has_scope(&self, scope: &str) -> bool {
        self.is_operator || self.claims.as_deref().is_some_and(|claims| has_scope(claims, scope))
    }

    /// A claim by its name, or else by a path of names with dots between them. Null is none.
    pub fn claim(&self, name: &str) -> Option<&Value> {
        claim(self.claims.as_deref()?, name)
    }

    /// The subject of the caller's JWT. Callers without one cannot be told apart.
    pub fn subject(&self) -> Option<&str> {
        self.claims.as_ref()?.get("sub")?.as_str()
    }
}

impl McpSession {
    /// A session unlike any other.
    pub fn open() -> Arc<Self> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self { serial: OPENED.fetch_add(1, Ordering::Relaxed), chosen: Mutex::default() })
    }
}

/// RFC 9068 has `scope`, with spaces. Some issuers write `scp`, and some a list.
pub(crate) fn has_scope(claims: &Map<String, Value>, wanted: &str) -> bool {
    match claims.get("scope").or_else(|| claims.get("scp")) {
        Some(Value::String(scopes)) => scopes.split(' ').any(|scope| scope == wanted),
        Some(Value::Array(scopes)) => scopes.iter().any(|scope| scope == wanted),
        _ => false,
    }
}
