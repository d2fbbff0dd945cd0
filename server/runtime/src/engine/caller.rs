//! Who is calling, and what their MCP session remembers.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Map, Value};

use super::caller_databases::Handle;
use crate::database::Database;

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
    /// Whether writes are rolled back, as they are when a spec's examples run.
    pub rehearses: bool,
}

/// What lasts from one call of a client to its next.
pub struct McpSession {
    pub(super) serial: u64,
    /// What `connect_db` made this session's default.
    pub(super) chosen: Mutex<Option<Arc<Handle>>>,
}

impl Caller {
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
