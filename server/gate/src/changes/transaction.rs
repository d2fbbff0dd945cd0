//! The locks that a transaction piles up, from one statement to the next.

use std::collections::BTreeMap;

use super::catalog::{Catalog, Kind, Oid};
use super::locks::Lock;
use super::plan::{Blocking, Size, Step, Work};

/// How many tables a note names.
const NAMED_TABLES: usize = 5;

/// The blocking locks that earlier statements took on tables that are in use.
#[derive(Default)]
pub(super) struct Held {
    /// Whether the statements are known to share a transaction. Otherwise they only may.
    pub is_certain: bool,
    locks: BTreeMap<Oid, Blocking>,
}

impl Held {
    pub fn new(is_certain: bool) -> Self {
        Self { is_certain, locks: BTreeMap::new() }
    }

    /// Adds a statement's locks, and to its plan what it suffers from those before it. `before`
    /// is the catalog as the script found it.
    pub fn include(&mut self, step: &mut Step, before: &Catalog) {
        let own = step.touches.iter().filter_map(|touch| {
            let relation = before.relations.get(&touch.oid);
            let is_index = || {
                before
                    .relations
                    .values()
                    .flat_map(|own| &own.indexes)
                    .any(|own| own.oid == touch.oid)
            };
            // Nobody writes to a materialized view, and nobody uses what the script creates.
            let is_read_only = relation.is_some_and(|own| own.kind == Kind::Materialized);
            let lock = touch.lock.filter(|lock| {
                lock.blocks_writes() && (*lock == Lock::AccessExclusive || !is_read_only)
            })?;
            let blocking = Blocking { table: touch.table.clone(), lock, number: step.number };
            (relation.is_some() || is_index()).then_some((touch.oid, blocking))
        });
        let own: Vec<_> = own.collect();
        let strongest = own.iter().map(|(_, own)| own).rev().max_by_key(|own| own.lock).cloned();
        let earlier = self.locks.values().max_by_key(|own| (own.lock, own.number)).cloned();
        let adds_table = own.iter().any(|(oid, _)| !self.locks.contains_key(oid));
        let works = step.worked_rows > Size::About(0)
            && step.touches.iter().any(|touch| touch.work != Work::None);

        let condition = if self.is_certain {
            "In this transaction"
        } else {
            "If the script runs as one transaction, as most migration tools run it"
        };
        if let Some(Blocking { table, lock, number }) = earlier.as_ref().filter(|_| works) {
            let blocked = lock.blocked();
            step.notes.push(format!("{condition}, it works while the {lock} of statement {number} on {table} is still held, which blocks {blocked}. Commit before it."));
        } else if adds_table && !self.locks.is_empty() {
            let mut tables: Vec<_> =
                self.locks.values().take(NAMED_TABLES).map(|own| own.table.clone()).collect();
            if self.locks.len() > NAMED_TABLES {
                tables.push(format!("{} more", self.locks.len() - NAMED_TABLES));
            }
            step.notes.push(format!(
                "{condition}, the earlier locks on {} are still held while it waits for its own.",
                tables.join(", ")
            ));
        }
        step.blocking = earlier
            .filter(|_| self.is_certain)
            .into_iter()
            .chain(strongest)
            .max_by_key(|own| own.lock);
        for touch in step.touches.iter_mut().filter(|_| self.is_certain) {
            touch.lock = touch.lock.max(self.locks.get(&touch.oid).map(|held| held.lock));
        }
        for (oid, blocking) in own {
            if self.locks.get(&oid).is_none_or(|held| held.lock < blocking.lock) {
                self.locks.insert(oid, blocking);
            }
        }
    }
}
