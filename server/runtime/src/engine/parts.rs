//! The types that refer to each other: an engine has a catalogue of entries, an entry's hook takes
//! a call, and a call has its engine. What each can do is in the files beside this one.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use futures_util::future::BoxFuture;
use lru::LruCache;
use pgwright_language::model::{Arguments, Format, Spec};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::approval::Tickets;
use super::caller::Caller;
use super::caller_databases::CallerDatabases;
use super::loading::Loading;
use super::metrics::Metrics;
use super::route::Route;
use crate::Result;
use crate::audit::{self, AuditLog};
use crate::config::{Permission, Settings};
use crate::database::{Database, ScopedDatabase};
use crate::embeddings::Embedder;
use crate::gate::{Analysis, Gated};
use crate::result::Output;
use crate::secret::Secret;
use crate::telemetry::Telemetry;

/// A server's tools and databases.
pub struct Engine {
    /// What the operator set.
    pub settings: Settings,
    pub(super) databases: Vec<Arc<Database>>,
    pub(super) caller_databases: CallerDatabases,
    pub(crate) built_in: Catalogue,
    pub(crate) loading: Loading,
    /// Set once a spec with `from_claim` has been loaded, if the operator named no toolset.
    pub(super) hides_built_ins: AtomicBool,
    pub(super) catalogue: watch::Sender<Arc<Catalogue>>,
    pub(super) audit: AuditLog,
    pub(super) metrics: OnceLock<Metrics>,
    pub(super) telemetry: Option<Telemetry>,
    pub(super) embedder: Embedder,
    pub(super) secret: Arc<Secret>,
    pub(super) tickets: Tickets,
    /// Fires when the process is about to end.
    pub(super) halted: CancellationToken,
    pub(super) cleanups: TaskTracker,
    pub(super) analyses: Mutex<LruCache<(String, Permission), Arc<Analysis>>>,
}

/// Entries by name.
#[derive(Clone, Default)]
pub struct Catalogue {
    pub(super) offered: BTreeMap<String, Arc<Entry>>,
    /// Of every toolset, for specs to use.
    pub(super) compiled: Arc<BTreeMap<&'static str, Arc<Entry>>>,
}

/// A tool, resource or prompt, compiled or loaded.
pub struct Entry {
    pub(super) source: Source,
    pub(super) hook: Option<Hook>,
    pub(super) is_built_in: bool,
}

pub(super) enum Source {
    Compiled(&'static LazyLock<Spec>, Option<(&'static str, &'static str)>),
    /// With the specs that were loaded at the same time and that some spec uses.
    Loaded(Arc<Spec>, Arc<HashMap<String, Arc<Spec>>>),
}

/// Rust code that answers a tool's calls.
pub type Hook = Arc<dyn for<'c> Fn(&'c Call) -> BoxFuture<'c, Result<Output>> + Send + Sync>;

/// A call whose arguments have been checked.
pub struct Call {
    pub(super) engine: Arc<Engine>,
    pub(super) entry: Arc<Entry>,
    pub(super) caller: Caller,
    pub(super) arguments: Arguments,
    /// The format that the caller named.
    pub(super) format: Option<Format>,
    pub(super) database: Option<ScopedDatabase>,
    pub(super) trace: Arc<Mutex<Trace>>,
    pub(super) route: Arc<Route>,
    pub(super) outlet: Option<Outlet>,
}

/// Takes a call's rows in place of its reply, and answers for it.
pub type Outlet =
    Arc<dyn for<'c> Fn(&'c Call, Rows) -> BoxFuture<'c, Result<Output>> + Send + Sync>;

/// What an [`Outlet`] is given.
pub enum Rows {
    /// The one statement that gives them, which has not run yet.
    Unread(Box<Gated>),
    /// The tool's whole answer.
    Read(Box<Output>),
}

/// What the audit log learns while a call runs.
#[derive(Default)]
pub(super) struct Trace {
    pub sql: audit::Sql,
    pub rows_affected: Option<u64>,
}
