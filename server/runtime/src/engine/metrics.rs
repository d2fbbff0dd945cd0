//! Counts and times calls for Prometheus.
//!
//! Every label is a listed tool, a stable error code or one of the operator's connections, so that
//! no caller can add a series.

use std::sync::Arc;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::database::{Database, PoolUse};

const LATENCY_BUCKETS_S: [f64; 14] =
    [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0];
/// The label of all the databases that callers named. No connection can have this name.
const CALLERS: &str = "(callers)";

type Labels<const N: usize> = [(&'static str, String); N];

pub(super) struct Metrics {
    calls: Family<Labels<1>, Counter>,
    errors: Family<Labels<2>, Counter>,
    latency: Family<Labels<1>, Histogram, fn() -> Histogram>,
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            calls: Family::default(),
            errors: Family::default(),
            latency: Family::new_with_constructor(|| Histogram::new(LATENCY_BUCKETS_S)),
        }
    }

    pub fn record(&self, tool: &str, error_code: Option<&str>, duration: Duration) {
        let labels = [("tool", tool.to_owned())];
        self.calls.get_or_create(&labels).inc();
        self.latency.get_or_create(&labels).observe(duration.as_secs_f64());
        if let Some(code) = error_code {
            let [tool] = labels;
            self.errors.get_or_create(&[tool, ("code", code.to_owned())]).inc();
        }
    }

    /// The calls so far, and the pools as they are now: the operator's, and those of callers.
    pub fn registry(&self, databases: &[Arc<Database>], of_callers: &[Arc<Database>]) -> Registry {
        let Self { calls, errors, latency } = self;
        let mut registry = Registry::with_prefix("pgwright");
        registry.register("tool_calls", "Calls that have ended", calls.clone());
        registry.register("tool_errors", "Calls that failed or were cancelled", errors.clone());
        registry.register("tool_duration_seconds", "How long calls took", latency.clone());

        let named = databases.iter().map(|database| (database.name(), database.pool_use()));
        let pools: Vec<_> =
            named.chain(of_callers.iter().map(|database| (CALLERS, database.pool_use()))).collect();
        let mut gauge = |name: &str, help: &str, read: fn(&PoolUse) -> usize| {
            let family = Family::<Labels<1>, Gauge>::default();
            for (connection, pool) in &pools {
                let labels = [("connection", (*connection).to_owned())];
                family.get_or_create(&labels).inc_by(read(pool).try_into().unwrap_or_default());
            }
            registry.register(name, help, family);
        };
        gauge("pool_open", "Connections to PostgreSQL", |pool| pool.open);
        gauge("pool_idle", "Connections that no call is using", |pool| pool.idle);
        gauge("pool_max", "The most connections that may be opened", |pool| pool.max);
        gauge("pool_waiting", "Calls that wait for a connection", |pool| pool.waiting);
        registry
    }
}
