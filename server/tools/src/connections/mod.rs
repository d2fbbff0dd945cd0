//! The tools that report on the operator's connections.

mod connect_db;

use std::sync::Arc;
use std::time::Duration;

use pgwright_generated::{list_connections, reconnect};
use pgwright_runtime::Result;
use pgwright_runtime::database::Database;
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::{ColumnType, Output, Table};
use tokio::task::JoinSet;

use crate::Hooks;

/// How long a listing waits for its connections to answer. The others keep their last status.
const PROBE_TIME: Duration = Duration::from_secs(10);

impl list_connections::Hook for Hooks {
    async fn call(&self, call: &Call, _: list_connections::Args) -> Result<Output> {
        let own = call.engine().own_database(call.caller())?;
        let databases: Vec<_> =
            call.engine().databases_for(call.caller()).cloned().chain(own).collect();
        let probes: JoinSet<_> = databases
            .iter()
            .map(Arc::clone)
            .map(|database| async move { database.probe().await })
            .collect();
        let _ = tokio::time::timeout(PROBE_TIME, probes.join_all()).await;
        Ok(listing(&databases).into())
    }
}

impl reconnect::Hook for Hooks {
    async fn call(&self, call: &Call, _: reconnect::Args) -> Result<Output> {
        let database = call.database()?.shared();
        // Over HTTP the calls under way are other people's.
        if !call.caller().is_remote {
            database.interrupt();
        }
        database.reconnect().await;
        let (status, cause) = database.status();
        Ok(Output::from(listing(std::slice::from_ref(database)))
            .with_fact("new_status", status.name())
            .with_fact("last_error", cause))
    }
}

fn listing(databases: &[Arc<Database>]) -> Table {
    let mut table = Table::new(
        ["name", "status", "access", "pool", "description", "last_error"]
            .map(|name| (name, ColumnType::TEXT)),
    );
    for database in databases {
        let (settings, (status, cause), pool) =
            (&database.settings, database.status(), database.pool_use());
        let pool = format!("{}/{} open, {} waiting", pool.open, pool.max, pool.waiting);
        table.push([
            Some(database.name()),
            Some(status.name()),
            Some(settings.permission.name()),
            Some(&pool),
            settings.description.as_deref(),
            cause.as_deref(),
        ]);
    }
    table
}
