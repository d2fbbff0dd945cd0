//! Counts the rows that a transaction changes in each table, by its backend's own counters, which
//! see CTEs, cascades and triggers.
//!
//! Only the tables that the transaction has locked are read, so the cost does not grow with the
//! database.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::Policy;
use crate::database::profile::Profile;
use crate::gate::changes::{Shape, Target, table_name};
use crate::result::Table;
use crate::sql::{Bind, Builder, Statement};
use crate::{Code, Error, Result};

const COUNTERS: &str = "c.oid, pg_catalog.pg_stat_get_xact_tuples_inserted(c.oid) AS inserted,
    pg_catalog.pg_stat_get_xact_tuples_updated(c.oid) AS updated, pg_catalog.pg_stat_get_xact_tuples_deleted(c.oid) AS deleted";

/// The counters go on from earlier transactions until they are flushed. A session that is ours
/// alone flushes them after each write, and so starts the next from nothing.
const FLUSH_AFTERWARDS: &str = "SELECT pg_catalog.current_setting('track_counts')::bool, pg_catalog.pg_stat_force_next_flush()";
const FIRST_VERSION_THAT_FLUSHES: u32 = 150_000;

/// Finds a table, if no child, rule, trigger or foreign key's action passes its changes on.
const STANDS_ALONE: &str = "SELECT c.oid FROM pg_catalog.pg_class c WHERE relkind = 'r' AND NOT relhassubclass AND NOT relhasrules
    AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND (NOT tgisinternal OR tgfoid::regproc::text !~ '_(check|noaction|restrict)_'))
    AND c.oid = pg_catalog.to_regclass(";

/// A foreign table moves no counter, and nor may one that is no heap, such as a columnar table.
const IS_UNCOUNTED: &str = "c.relkind = 'f' OR c.relkind = 'r' AND c.relam <> 2";

/// `TRUNCATE` moves no counter, but rewrites a table's entry and clears its size there. The
/// statistics still know how many rows it had.
const EMPTIED: &str =
    "CASE WHEN c.relkind = 'r' AND c.reltuples < 0 AND pg_catalog.age(c.xmin) <= 0
    THEN pg_catalog.pg_stat_get_live_tuples(c.oid) END";

/// What stands for the tables whose names the caller may not learn.
const HIDDEN: &str = "(tables that this connection may not see)";

/// The rows that were inserted, updated and deleted, by the table's qualified name. A partition's
/// are its table's.
pub(crate) type Tables = BTreeMap<String, [u64; 3]>;

#[derive(Default)]
pub(super) struct Tally {
    /// Each table's counters, as they were last read. `None` before the first statement.
    counters: Option<BTreeMap<u32, [u64; 3]>>,
    /// The tables whose entry the transaction has rewritten.
    emptied: BTreeSet<u32>,
    pub tables: Tables,
}

/// What one statement did.
#[derive(Default)]
pub(super) struct Counted {
    pub rows: u64,
    /// The local tables whose rows it changed.
    pub changed: Vec<u32>,
    /// The tables that the transaction has opened for writing, and whose rows are on other servers.
    pub remote: Vec<Remote>,
}

pub(super) struct Remote {
    pub oid: u32,
    /// Whether Citus or Cloudberry spreads it. Otherwise it is a foreign or columnar table.
    pub is_distributed: bool,
    /// Whether this statement was the first to open it.
    pub is_new: bool,
}

impl Tally {
    /// What must run ahead of the first statement. `backend` is that of a session that is ours
    /// alone, and `written` what [`Self::written`] said of it last. Behind a pooler nothing is known of
    /// the backend, and `only` is the target of a write that has one statement.
    pub fn opening(
        &self,
        profile: &Profile,
        backend: Option<i32>,
        written: Option<Vec<u32>>,
        only: Option<&Target>,
    ) -> Option<Statement> {
        if self.counters.is_some() {
            return None;
        }
        if backend.is_some() && profile.version >= FIRST_VERSION_THAT_FLUSHES {
            return Some(Statement::new(FLUSH_AFTERWARDS, []));
        }
        // A first batch may be sent again on another session, of which nothing is known.
        let backend = backend.filter(|_| written.is_some());
        let mut sql = Builder::default();
        sql.text("WITH alone AS MATERIALIZED (")
            .text(STANDS_ALONE)
            .bind(only.map_or_else(Bind::null, |target| Bind::text(&target.table)))
            .text(")) SELECT pg_catalog.current_setting('track_counts')::bool, earlier.* FROM (SELECT) one LEFT JOIN (SELECT ")
            .text(COUNTERS)
            .text(" FROM (TABLE alone UNION ALL SELECT oid FROM pg_catalog.pg_class WHERE relkind = 'r' AND oid >= 16384
                AND NOT EXISTS (TABLE alone) AND pg_catalog.pg_backend_pid() IS DISTINCT FROM ")
            .bind(backend.map_or_else(Bind::null, |pid| Bind::integer(pid.into())))
            .text("::int UNION ALL SELECT pg_catalog.unnest(")
            .bind(Bind::array(written.iter().flatten().map(u32::to_string)))
            .text("::oid[])) c) earlier ON inserted + updated + deleted > 0");
        Some(sql.finish().own())
    }

    /// The tables whose counters have moved, in this transaction or since they were last flushed.
    pub fn written(&self) -> Vec<u32> {
        let moved = self.counters.iter().flatten().filter(|(_, counts)| **counts != [0; 3]);
        moved.map(|(oid, _)| *oid).collect()
    }

    /// Takes in the result of [`Self::opening`].
    pub fn open(&mut self, opened: &Table) -> Result<()> {
        if !opened.one()?.get::<bool>(0)? {
            let message =
                "changed rows cannot be counted while track_counts is off; nothing was changed";
            return Err(Error::new(Code::WritesDisabled, message)
                .with_hint("The operator can set track_counts = on."));
        }
        let earlier = opened.rows().filter(|row| row.text(2).is_some());
        let earlier = earlier.map(|row| Ok((row.get(1)?, [row.get(2)?, row.get(3)?, row.get(4)?])));
        self.counters = Some(earlier.collect::<Result<_>>()?);
        Ok(())
    }

    /// What must run after each statement.
    pub fn question(profile: &Profile) -> Statement {
        let is_distributed = match profile {
            _ if profile.extension("citus").is_some() => {
                "c.oid IN (SELECT logicalrelid::oid FROM pg_catalog.pg_dist_partition)"
            }
            _ if profile.is_cloudberry() => {
                "c.oid IN (SELECT localoid FROM pg_catalog.gp_distribution_policy)"
            }
            _ => "false",
        };
        let mut sql = Builder::default();
        sql.text("SELECT ").text(COUNTERS).text(", ").text(IS_UNCOUNTED).text(", ").text(is_distributed).text(
            ", (pg_catalog.pg_identify_object_as_address(c.tableoid, coalesce(pg_catalog.pg_partition_root(c.oid), c.oid), 0)).object_names, ",
        );
        sql.text(EMPTIED).text(
            " FROM pg_catalog.pg_class c WHERE c.relkind IN ('r', 'p', 'f') AND c.oid = ANY (ARRAY(
              SELECT relation FROM pg_catalog.pg_locks WHERE pid = pg_catalog.pg_backend_pid() AND relation >= 16384
                AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock')))",
        );
        sql.finish().own()
    }

    /// Takes in the answer to [`Self::question`], after a statement that gave `result`.
    pub fn add(
        &mut self,
        answer: &Table,
        result: &Table,
        shape: &Shape,
        policy: &Policy,
    ) -> Result<Counted> {
        let (counters, mut counted) = (self.counters.get_or_insert_default(), Counted::default());
        for row in answer.rows() {
            let (oid, now): (u32, [u64; 3]) =
                (row.get(0)?, [row.get(1)?, row.get(2)?, row.get(3)?]);
            let (is_uncounted, is_distributed): (bool, bool) = (row.get(4)?, row.get(5)?);
            if (is_uncounted && now == [0; 3] || is_distributed) && shape.changes_rows {
                counted.remote.push(Remote {
                    oid,
                    is_distributed,
                    is_new: !counters.contains_key(&oid),
                });
            }
            // `TRUNCATE` sets a table's counters back.
            let before = counters.insert(oid, now).unwrap_or_default();
            let mut grown: [u64; 3] =
                std::array::from_fn(|kind| now[kind].saturating_sub(before[kind]));
            // What DDL destroys is counted by its plan. A function or a trigger has none.
            let emptied = row.get::<Option<u64>>(7)?.filter(|_| self.emptied.insert(oid));
            grown[2] += emptied.filter(|_| !shape.is_ddl).unwrap_or(0);
            if grown == [0; 3] {
                continue;
            }
            let name = match row.get::<Vec<String>>(6)?.as_slice() {
                [schema, table] if policy.shows(schema, table) => table_name(Some(schema), table),
                _ => HIDDEN.to_owned(),
            };
            add(self.tables.entry(name).or_default(), grown);
            counted.rows += grown.iter().sum::<u64>();
            counted.changed.push(oid);
        }
        // The rows of a remote table are in the command's own count alone.
        let remote = result.rows_affected().unwrap_or(0).saturating_sub(counted.rows);
        if let Some(target) = shape.target.as_ref().filter(|_| remote > 0) {
            let kinds = ["INSERT", "UPDATE", "DELETE"];
            let kind = if kinds.contains(&result.command()) { result.command() } else { "UPDATE" };
            add(
                self.tables.entry(target.table.clone()).or_default(),
                kinds.map(|own| if own == kind { remote } else { 0 }),
            );
        }
        counted.rows += remote;
        Ok(counted)
    }
}

fn add(total: &mut [u64; 3], more: [u64; 3]) {
    total.iter_mut().zip(more).for_each(|(total, more)| *total += more);
}
