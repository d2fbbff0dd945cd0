//! A transaction that changes rows, and counts every row that it changes.
//!
//! Invariant: `COMMIT` is sent alone, once, and only after the count was found within the cap.

use super::transaction::Transaction;
use super::{Database, ScopedDatabase};
use crate::config::Permission;
use crate::result::Table;
use crate::sql::Statement;
use crate::{Code, Error, Reason, Result};

/// The backend's running total of changed rows, which sees CTEs, cascades and triggers. It can
/// include earlier transactions, so only its growth counts. These are the figures of
/// `pg_stat_xact_user_tables`, without that view's joins.
const CHANGED: &str = "SELECT coalesce(sum(pg_catalog.pg_stat_get_xact_tuples_inserted(oid)
        + pg_catalog.pg_stat_get_xact_tuples_updated(oid) + pg_catalog.pg_stat_get_xact_tuples_deleted(oid)), 0)::int8,
    pg_catalog.current_setting('track_counts')::bool
    FROM pg_catalog.pg_class WHERE relkind = 'r' AND oid >= 16384";

/// Fires the deferred triggers ahead of the commit, so that their rows count.
const FIRE_DEFERRED: &str = "SET CONSTRAINTS ALL IMMEDIATE";

/// A row for each foreign table that this transaction has opened for writing.
const REMOTE_TARGETS: &str =
    "SELECT FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_foreign_table f ON f.ftrelid = l.relation
    WHERE l.pid = pg_catalog.pg_backend_pid() AND l.mode = 'RowExclusiveLock'";

/// A write transaction. Unless it is committed, it is rolled back.
pub struct Writing<'d> {
    transaction: Transaction<'d>,
    max_rows: u64,
    changed: u64,
    /// The backend's total after the last statement.
    total: Option<u64>,
    /// Whether the deferred triggers have fired since the last statement.
    settled: bool,
}

/// What a write transaction did.
#[derive(Clone, Debug)]
pub struct Change {
    /// The rows changed in all, by cascades and triggers too.
    pub rows: u64,
    /// What the server said meanwhile.
    pub notices: Vec<String>,
}

/// The refusal of a write that the operator has not allowed.
pub(crate) fn writes_disabled(message: String) -> Error {
    Error::new(Code::WritesDisabled, message).with_hint(
        "The operator can allow writes with --allow-writes, or `access: write` in the config.",
    )
}

impl Database {
    /// Fails unless the operator allows writes on this connection.
    pub(crate) fn check_writable(&self) -> Result<()> {
        if self.settings.permission >= Permission::Write {
            return Ok(());
        }
        Err(writes_disabled(format!("the connection `{}` is read-only", self.name())))
    }
}

impl ScopedDatabase {
    /// Fails unless the operator allows writes on this connection.
    pub fn check_writable(&self) -> Result<()> {
        self.shared.check_writable()
    }

    /// Starts a transaction that may change up to `max_rows` rows, or the operator's cap.
    pub async fn begin_write(&self, max_rows: Option<u64>) -> Result<Writing<'_>> {
        self.check_writable()?;
        let cap = self.settings.max_changed_rows;
        let mut transaction = Transaction::new(self, self.profile().await?).await?;
        transaction.writes = true;
        Ok(Writing {
            transaction,
            max_rows: max_rows.map_or(cap, |asked| asked.min(cap)),
            changed: 0,
            total: None,
            settled: false,
        })
    }
}

impl Writing<'_> {
    /// Runs one statement. After an error, that of too many rows included, the transaction is over.
    pub async fn run(&mut self, statement: Statement) -> Result<Table> {
        self.run_and_count(statement, false).await
    }

    /// The same for the last statement. One count, which reads every table's counters, then serves
    /// for it and for the deferred triggers.
    pub async fn run_last(&mut self, statement: Statement) -> Result<Table> {
        self.run_and_count(statement, true).await
    }

    async fn run_and_count(&mut self, statement: Statement, settles: bool) -> Result<Table> {
        let count = || Statement::new(CHANGED, []);
        let targets = statement.checks.relations.iter().filter(|mention| mention.written).count();
        let mut batch = Vec::from_iter(self.total.is_none().then(count));
        batch.push(statement.unprepared());
        batch.extend(settles.then(|| Statement::new(FIRE_DEFERRED, [])));
        batch.push(count());
        let mut tables = self.transaction.run(batch, false).await?;
        self.settled = settles;
        let after = tables.pop();
        tables.pop_if(|_| settles);
        let (Some(after), Some(table)) = (after, tables.pop()) else {
            return Err(Error::internal("a write gave no result"));
        };
        let before = self.total.map_or_else(|| super::only(tables)?.one()?.get(0), Ok)?;
        let counted = self.total.insert(after.one()?.get(0)?).saturating_sub(before);
        // Rows of foreign and distributed tables are in the command's own count alone.
        self.changed += counted.max(table.rows_affected().unwrap_or(0));
        let refusal = if !after.one()?.get::<bool>(1)? {
            Error::new(
                Code::WritesDisabled,
                "changed rows cannot be counted while track_counts is off; nothing was changed",
            )
            .with_hint("The operator can set track_counts = on.")
        } else if targets > usize::from(table.rows_affected().is_some())
            && self.wrote_remotely().await?
        {
            let message =
                "rows that a CTE changes in a foreign table cannot be counted; nothing was changed";
            Error::refused(Reason::DisallowedStatement, message)
                .with_hint("Send each INSERT, UPDATE or DELETE as a statement of its own.")
        } else if self.changed > self.max_rows {
            let message = format!(
                "this would change {} rows, and the limit is {}; nothing was changed",
                self.changed, self.max_rows
            );
            Error::new(Code::TooManyRowsAffected, message)
                .with_hint("Narrow the WHERE clause. If that many is right, call execute with a higher `max_rows`.")
        } else {
            return Ok(table);
        };
        self.transaction.lease.roll_back().await;
        Err(refusal)
    }

    /// Makes the changes last.
    pub async fn commit(mut self) -> Result<Change> {
        self.settle().await?;
        if let Err(failure) = self.transaction.commit().await
            && failure.index == 0
        {
            return Err(match self.transaction.lease.is_idle() {
                true => failure.error.with_hint("Nothing was changed."),
                false => failure.error.with_unknown_outcome(),
            });
        }
        Ok(self.change())
    }

    /// Checks all that a commit would check, and then undoes the changes.
    pub async fn rehearse(mut self) -> Result<Change> {
        self.settle().await?;
        self.transaction.lease.roll_back().await;
        Ok(self.change())
    }

    async fn settle(&mut self) -> Result<()> {
        if !self.settled {
            self.run(Statement::new(FIRE_DEFERRED, [])).await?;
        }
        Ok(())
    }

    async fn wrote_remotely(&mut self) -> Result<bool> {
        let tables = self.transaction.run(vec![Statement::new(REMOTE_TARGETS, [])], false).await?;
        Ok(!super::only(tables)?.is_empty())
    }

    fn change(self) -> Change {
        Change { rows: self.changed, notices: self.transaction.notices.into() }
    }
}
