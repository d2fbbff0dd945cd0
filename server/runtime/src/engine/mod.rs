//! The one engine behind every transport and every spec, compiled or loaded.
//!
//! A call flows one way: arguments, SQL and binds, gate, pooled connection, cells, rendering, audit.

mod admit;
mod advertised;
mod answer;
mod approval;
mod asking;
mod audited;
mod binds;
mod call;
mod caller;
mod caller_databases;
mod catalogue;
mod client;
mod connections;
mod embedding;
mod entry;
mod filling;
mod generic_plan;
mod listing;
mod loading;
mod login;
mod lookups;
mod metrics;
mod next_call;
mod outlet;
mod paging;
mod parts;
mod results;
mod route;
mod scopes;
mod sections;
mod slots;
mod spec_read;
mod spec_sql;
mod spec_write;
mod stopping;
mod uses;
mod write;

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

pub use answer::Reply;
pub use approval::{Consent, Effect, TableEffect};
pub(crate) use caller::has_scope;
pub use caller::{Caller, McpSession};
pub use caller_databases::CallerDatabases;
pub use client::{Answer, Answered, Asking, Client, Progress, Question};
pub use entry::Compiled;
use loading::Loading;
pub(crate) use loading::STANDING_TOOLSETS;
pub use login::Login;
use lru::LruCache;
use metrics::Metrics;
pub use parts::{Call, Catalogue, Engine, Entry, Hook, Outlet, Rows};
use prometheus_client::registry::Registry;
pub(crate) use results::Results;
pub(crate) use spec_read::Audience;
pub(crate) use stopping::LAST_REPLIES_TIME;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
pub use write::{MaxRows, Steps};

use crate::Result;
use crate::audit::AuditLog;
use crate::config::{Settings, Source};
use crate::database::Database;
use crate::embeddings::Embedder;
use crate::secret::Secret;
use crate::telemetry::Telemetry;

/// How many branches of specs' SQL keep their parse.
const ANALYSES_KEPT: NonZeroUsize = NonZeroUsize::new(1_024).expect("not zero");
/// How long shutting down waits for cancels to reach PostgreSQL.
const CLEANUP_TIME: Duration = Duration::from_secs(2);

impl Engine {
    /// An engine with the compiled specs of the chosen toolsets. It connects to nothing yet.
    pub fn new(settings: Settings, compiled: Vec<Compiled>) -> Result<Arc<Self>> {
        let (loading, toolsets) =
            Loading::new(&settings, compiled.iter().flat_map(|entry| entry.toolsets).copied());
        let built_in = Catalogue::of_toolsets(compiled, &toolsets)?;
        let audit = AuditLog::open(&settings.audit)?;
        let cleanups = TaskTracker::new();
        let secret = Arc::new(Secret::new(settings.environment.get(Secret::VARIABLE).as_deref()));
        let databases = settings
            .connections
            .iter()
            .map(|connection| {
                Database::new(connection.clone(), Arc::clone(&secret), cleanups.clone())
            })
            .collect();
        let catalogue = watch::Sender::new(Arc::new(built_in.clone()));
        let embedder =
            Embedder::new(settings.embeddings.clone(), |name| settings.environment.get(name));
        Ok(Arc::new(Self {
            embedder,
            caller_databases: CallerDatabases::new(
                &settings,
                Arc::clone(&secret),
                cleanups.clone(),
            ),
            hides_built_ins: AtomicBool::new(false),
            metrics: OnceLock::new(),
            telemetry: Telemetry::start(&settings.environment),
            secret,
            tickets: approval::Tickets::default(),
            halted: CancellationToken::new(),
            settings,
            databases,
            built_in,
            loading,
            catalogue,
            audit,
            cleanups,
            analyses: Mutex::new(LruCache::new(ANALYSES_KEPT)),
        }))
    }

    /// Replaces the specs that were loaded at run time. Calls under way keep the ones they have.
    pub(crate) fn load(&self, entries: Vec<Arc<Entry>>) -> Result<()> {
        // Free SQL would walk around `from_claim`. The built-ins stay away until a restart, since
        // such a spec may be missing for only a moment while its file is saved.
        let mut params = entries.iter().flat_map(|entry| &entry.spec().params);
        let hides = self.hides_built_ins.load(Ordering::Relaxed)
            || self.settings.toolsets.is_empty() && params.any(|param| param.from_claim.is_some());
        let built_in = if hides { &Catalogue::default() } else { &self.built_in };
        self.catalogue.send_replace(Arc::new(built_in.with_loaded(entries)?));
        self.hides_built_ins.store(hides, Ordering::Relaxed);
        Ok(())
    }

    /// The compiled specs of every toolset, which any spec can use.
    pub fn library(&self) -> &Catalogue {
        &self.built_in
    }

    /// Wakes whenever a reload changes the catalogue.
    pub fn changes(&self) -> watch::Receiver<Arc<Catalogue>> {
        self.catalogue.subscribe()
    }

    /// The databases that callers name for themselves.
    pub fn caller_databases(&self) -> &CallerDatabases {
        &self.caller_databases
    }

    /// The source of embeddings.
    pub fn embedder(&self) -> &Embedder {
        &self.embedder
    }

    /// The source of every key that this server signs or hashes with.
    pub fn secret(&self) -> &Secret {
        &self.secret
    }

    /// Starts to count calls. Until then they cost nothing.
    pub(crate) fn count_calls(&self) {
        self.metrics.get_or_init(Metrics::new);
    }

    /// The calls so far, and the pools as they are now.
    pub(crate) fn metrics(&self) -> Registry {
        let metrics = self.metrics.get_or_init(Metrics::new);
        metrics.registry(&self.databases, &self.caller_databases.databases())
    }

    /// Stops every call, now and later. Each still replies, and one that is committing may finish.
    pub fn halt(&self) {
        self.halted.cancel();
    }

    /// Runs a transport from its first message to its last.
    pub(crate) async fn serving<T>(&self, transport: impl Future<Output = T>) -> T {
        // Only a config file asks for sessions to be open ahead of the first call.
        let has_file = matches!(self.settings.source, Source::File { .. });
        let configured = self.databases.iter().filter(|_| has_file).cloned();
        let mut opening: JoinSet<_> = configured.map(Database::open_minimum).collect();
        self.audit.startup();
        let outcome = transport.await;
        opening.shutdown().await;
        self.shut_down().await;
        self.audit.shutdown();
        outcome
    }

    /// Waits until abandoned statements have been stopped, closes the connections, and sends the last spans.
    pub async fn shut_down(&self) {
        self.halt();
        self.cleanups.close();
        let _ = tokio::time::timeout(CLEANUP_TIME, self.cleanups.wait()).await;
        let caller_databases = self.caller_databases.databases();
        self.databases.iter().chain(&caller_databases).for_each(|database| database.close_idle());
        if let Some(telemetry) = &self.telemetry {
            telemetry.finish().await;
        }
    }
}
