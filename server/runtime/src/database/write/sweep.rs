//! Drops the invalid indexes that a concurrent build leaves behind when it fails or is cancelled.

use std::time::{Duration, Instant};

use tokio::task::JoinHandle;
use tokio_util::task::TaskTracker;

use crate::Result;
use crate::database::scoped::ScopedDatabase;
use crate::database::transaction::Transaction;
use crate::result::Table;
use crate::sql::{Bind, Builder, Statement};

/// The invalid indexes of a table, its partitions and their TOAST tables, and whether one may still
/// be in the making.
const INVALID: &str = "SELECT c.oid, n.nspname, c.relname, EXISTS (
      SELECT FROM pg_catalog.pg_locks l WHERE l.relation = t.oid AND l.mode = 'ShareUpdateExclusiveLock' AND l.granted
        AND l.database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()))
    FROM pg_catalog.pg_class t JOIN pg_catalog.pg_index i ON i.indrelid IN (t.oid, t.reltoastrelid) AND NOT i.indisvalid
    JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid AND c.relkind = 'i' JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE t.oid = ANY ($1::oid[])";
const PAUSE: Duration = Duration::from_millis(100);

/// Sweeps when it is dropped, as it is when its call is cancelled.
pub(super) struct Sweeper(Option<(Sweep, TaskTracker)>);

struct Sweep {
    database: ScopedDatabase,
    question: Statement,
    /// The indexes that were invalid before, and are not ours to drop.
    spared: Vec<u32>,
}

impl Sweeper {
    /// Notes what is invalid on these tables before the build.
    pub async fn new(transaction: &mut Transaction<'_>, tables: &[u32]) -> Result<Self> {
        let question = Statement::new(INVALID, [Bind::array(tables.iter().map(u32::to_string))]);
        let found = transaction.run(vec![question.clone()], false).await?;
        let spared =
            found.iter().flat_map(Table::rows).map(|row| row.get(0)).collect::<Result<_>>()?;
        let sweep = Sweep { database: transaction.database.clone(), question, spared };
        Ok(Self(Some((sweep, transaction.lease.cleanups().clone()))))
    }

    /// The build has succeeded.
    pub fn dismiss(mut self) {
        self.0 = None;
    }

    /// Sweeps, and says how that went. After `patience` it goes on unwatched.
    pub async fn finish(mut self, patience: Duration) -> Option<String> {
        Some(match tokio::time::timeout(patience, self.start()?).await {
            Ok(Ok(Ok(0))) => return None,
            Ok(Ok(Ok(_))) => "The invalid index that this left has been dropped.".to_owned(),
            Ok(Ok(Err(error))) => format!("This may have left an invalid index, which has `indisvalid` false in pg_index: {}.", error.message),
            Ok(Err(_)) | Err(_) => "The invalid index that this left is dropped as soon as the transactions that use its table have ended.".to_owned(),
        })
    }

    fn start(&mut self) -> Option<JoinHandle<Result<usize>>> {
        let (sweep, cleanups) = self.0.take()?;
        tokio::runtime::Handle::try_current().ok().map(|_| cleanups.spawn(sweep.run()))
    }
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        self.start();
    }
}

impl Sweep {
    /// Gives the number of indexes that it dropped.
    async fn run(self) -> Result<usize> {
        let (database, started) = (&self.database, Instant::now());
        let left = loop {
            // A build that is being cancelled may make its index only now.
            tokio::time::sleep(PAUSE).await;
            let found = database.fetch(self.question.clone()).await?;
            let (mut left, mut is_busy) = (Vec::new(), false);
            for row in found.rows() {
                if !self.spared.contains(&row.get(0)?) {
                    left.push((row.get(1)?, row.get(2)?));
                    is_busy |= row.get::<bool>(3)?;
                }
            }
            if !is_busy || started.elapsed() > database.settings.writes.maintenance_timeout {
                break left;
            }
        };
        for (schema, name) in &left {
            let mut sql = Builder::default();
            sql.text("DROP INDEX CONCURRENTLY IF EXISTS ").qualified(schema, name);
            let mut transaction = Transaction::new(database, database.profile().await?).await?;
            transaction.run_alone(sql.finish().own(), None).await?;
        }
        Ok(left.len())
    }
}
