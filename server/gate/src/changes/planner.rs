//! The planner's state while it reads one statement: the catalog, and what was found so far.

use std::collections::BTreeMap;

use super::catalog::{Catalog, Kind, Oid, Relation, Wants};
use super::locks::{Holder, Lock};
use super::plan::{Loss, Size, Step, Touch, Work};
use super::syntax::Name;
use super::text::{Text, quoted};
use crate::Policy;
use crate::tree::Node;
use pgwright_postgres::sql::checks::Checks;
use pgwright_postgres::sql::trusted;

/// What a table loses.
#[derive(Clone, Debug)]
pub(super) enum Lost {
    /// Every row.
    Rows,
    /// A value in each row that meets one of these conditions.
    Values(Vec<String>),
}

/// A table that a statement names, and how the statement takes it.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub oid: Oid,
    /// False under `ONLY`.
    pub recurses: bool,
    pub lock: Lock,
}

pub(super) struct Planner<'p> {
    pub catalog: &'p mut Catalog,
    /// What it would have to know to judge better.
    pub wants: &'p mut Wants,
    pub policy: &'p Policy,
    pub text: Text<'p>,
    /// Whether the database is still as the catalog was read.
    pub is_first: bool,
    pub step: Step,
    /// The place of each table among the step's touches.
    places: BTreeMap<Oid, usize>,
}

impl<'p> Planner<'p> {
    pub fn new(
        catalog: &'p mut Catalog,
        wants: &'p mut Wants,
        policy: &'p Policy,
        text: Text<'p>,
        is_first: bool,
    ) -> Self {
        let (step, places) = Default::default();
        Self { catalog, wants, policy, text, is_first, step, places }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.step.notes.contains(&note) {
            self.step.notes.push(note);
        }
    }

    /// Says that the statement may do more than the plan shows.
    pub fn cannot_judge(&mut self, why: impl std::fmt::Display) {
        self.step.is_unjudged = true;
        self.note(format!("It cannot be judged: {why}."));
    }

    /// Notes syntax that this server is too old for.
    pub fn needs_version(&mut self, version: u32, what: &str) {
        if self.catalog.version < version {
            let here = self.catalog.version;
            self.note(format!(
                "It will fail: {what} needs PostgreSQL {version}, and this is {here}."
            ));
        }
    }

    pub fn relation(&self, oid: Oid) -> Option<&Relation> {
        self.catalog.relations.get(&oid)
    }

    pub fn is_hidden(&self, oid: Oid) -> bool {
        self.relation(oid)
            .is_some_and(|relation| !self.policy.shows(&relation.schema, &relation.name))
    }

    /// Whether the application may be using the table, and it may have rows.
    pub fn is_live(&self, oid: Oid) -> bool {
        self.relation(oid).is_some_and(|relation| relation.stored.is_some())
    }

    /// The relation of this name, unless the connection may not see it.
    pub fn find(&self, name: &Name) -> Option<Oid> {
        self.catalog.find_relation(name).filter(|oid| !self.is_hidden(*oid))
    }

    /// The relation of this name. That there is none goes into the plan.
    pub fn require(&mut self, name: &Name, is_optional: bool) -> Option<Oid> {
        self.find(name).or_else(|| self.lacks(name, is_optional))
    }

    /// An index's table and its own OID. That there is none goes into the plan.
    pub fn require_index(&mut self, name: &Name, is_optional: bool) -> Option<(Oid, Oid)> {
        let found = self.catalog.find_index(name).map(|(table, index)| (table, index.oid));
        found.filter(|(table, _)| !self.is_hidden(*table)).or_else(|| self.lacks(name, is_optional))
    }

    pub fn lacks<T>(&mut self, name: &Name, is_optional: bool) -> Option<T> {
        if is_optional {
            self.note(format!("There is no {name}, so that part does nothing."));
        } else {
            self.cannot_judge(format_args!("there is no {name}"));
            self.step.touches.push(Touch { work: Work::Unknown, ..blank(0, name.to_string()) });
        }
        None
    }

    /// Takes the table that a `RangeVar` names.
    pub fn open(&mut self, range: &Node<'_>, lock: Lock, is_optional: bool) -> Option<Target> {
        let range = if range.has("RangeVar") { range.get("RangeVar") } else { range };
        let oid = self.require(&Name::of_relation(range), is_optional)?;
        self.lock(oid, lock);
        Some(Target { oid, recurses: range.has("inh"), lock })
    }

    /// A relation's name, with its schema unless the search path finds it.
    pub fn name_of(&self, oid: Oid) -> String {
        self.relation(oid).map(|own| self.name_in(&own.schema, &own.name)).unwrap_or_default()
    }

    pub fn name_in(&self, schema: &str, name: &str) -> String {
        let path = &self.catalog.search_path;
        let earlier = path.iter().position(|own| own == schema).and_then(|at| path.get(..at));
        let is_shadowed = |earlier: &[String]| {
            let mut all = self.catalog.relations.values();
            !earlier.is_empty() && all.any(|own| own.name == name && earlier.contains(&own.schema))
        };
        let is_found = schema == "pg_temp" || earlier.is_some_and(|own| !is_shadowed(own));
        Name { schema: (!is_found).then(|| schema.to_owned()), name: name.to_owned() }.to_string()
    }

    pub fn lock(&mut self, oid: Oid, lock: Lock) {
        self.touch(oid, lock, Work::None);
    }

    /// Records a lock and the work under it. Of several on one table, the greatest stands.
    pub fn touch(&mut self, oid: Oid, lock: Lock, work: Work) {
        let Some(relation) = self.relation(oid) else { return };
        let has_rows = relation.has_storage() || relation.kind == Kind::Partitioned;
        let work = if has_rows { work } else { Work::None };
        if !self.places.contains_key(&oid) {
            let parent = self.catalog.partition_parent(oid);
            let touch = Touch {
                rows: self.catalog.rows(oid),
                is_partition: parent.is_some_and(|parent| self.places.contains_key(&parent)),
                ..blank(oid, self.name_of(oid))
            };
            self.places.insert(oid, self.step.touches.len());
            self.step.touches.push(touch);
        }
        let holders = self.catalog.relations.get(&oid).map(|own| &own.holders);
        if let Some(touch) = self.places.get(&oid).and_then(|at| self.step.touches.get_mut(*at)) {
            if Some(lock) > touch.lock {
                touch.lock = Some(lock);
                touch.waits_for = holders.and_then(|holders| in_the_way(holders, lock));
            }
            touch.work = touch.work.max(work);
        }
        self.weigh(oid, work);
    }

    /// Takes in the size of a table that the statement locks.
    fn weigh(&mut self, oid: Oid, work: Work) {
        let size = match self.catalog.rows(oid) {
            None if self.is_live(oid) => Size::Unknown,
            rows => Size::About(rows.unwrap_or(0)),
        };
        if work != Work::None {
            self.step.worked_rows = self.step.worked_rows.max(size);
        }
        if self.relation(oid).is_some_and(|own| own.is_distributed) && !self.is_hidden(oid) {
            self.note("The size of a distributed table is not known here, so it counts as large.");
        }
    }

    /// Records a lock on an index alone.
    pub fn touch_index(&mut self, (table, index): (Oid, Oid), lock: Lock, work: Work) {
        let Some(relation) = self.relation(table) else { return };
        let Some(own) = relation.indexes.iter().find(|own| own.oid == index) else { return };
        let touch = Touch {
            lock: Some(lock),
            work,
            rows: self.catalog.rows(table),
            waits_for: in_the_way(&own.holders, lock),
            ..blank(index, self.name_in(&relation.schema, &own.name))
        };
        self.weigh(table, work);
        self.step.touches.push(touch);
    }

    /// Says that the statement also waits for those who would be in the way of this lock.
    pub fn waits_as(&mut self, oid: Oid, lock: Lock) {
        let holders = self.relation(oid).and_then(|own| in_the_way(&own.holders, lock));
        if let Some(touch) = self.touch_of(oid) {
            touch.waits_for = holders;
        }
    }

    pub fn touch_of(&mut self, oid: Oid) -> Option<&mut Touch> {
        self.step.touches.get_mut(*self.places.get(&oid)?)
    }

    /// The target, and unless `ONLY` says otherwise, all that inherit from it.
    pub fn members(&self, target: Target) -> Vec<Oid> {
        if target.recurses { self.catalog.family(target.oid) } else { vec![target.oid] }
    }

    /// The members of a target that a change passes down to. One that `stops` it is locked, and
    /// spares those under it. Under `ONLY`, every child stops it.
    pub fn pass_down(&mut self, target: Target, stops: impl Fn(&Relation) -> bool) -> Vec<Oid> {
        let (mut changed, mut at) = (vec![target.oid], 0);
        while let Some(parent) = changed.get(at).and_then(|oid| self.relation(*oid)) {
            for child in parent.children.clone() {
                self.lock(child, target.lock);
                let passes = target.recurses && self.relation(child).is_some_and(|own| !stops(own));
                changed.extend(Some(child).filter(|child| passes && !changed.contains(child)));
            }
            at += 1;
        }
        changed
    }

    /// Locks tables, and has each with rows of its own judged. A partitioned table shows the
    /// greatest work of its partitions, which this returns.
    pub fn reach(&mut self, tables: &[Oid], lock: Lock, judge: impl Fn(&Relation) -> Work) -> Work {
        let stored = |oid: &Oid| self.relation(*oid).filter(|own| own.has_storage());
        let works: Vec<_> =
            tables.iter().map(|oid| stored(oid).map_or(Work::None, &judge)).collect();
        let most = works.iter().copied().max().unwrap_or(Work::None);
        for (oid, work) in tables.iter().zip(works) {
            self.touch(*oid, lock, if self.catalog.is_partitioned(*oid) { most } else { work });
        }
        most
    }

    /// Locks tables, with no work.
    pub fn lock_all(&mut self, tables: &[Oid], lock: Lock) {
        tables.iter().for_each(|oid| self.lock(*oid, lock));
    }

    /// Changes the catalog's record of each table.
    pub fn change(&mut self, tables: &[Oid], change: impl Fn(&mut Relation)) {
        for oid in tables {
            self.catalog.relations.entry(*oid).and_modify(&change);
        }
    }

    /// Records that the tables, which are locked already, lose data.
    pub fn lose(&mut self, tables: &BTreeMap<Oid, Lost>) {
        for (oid, lost) in tables {
            let Some(relation) = self.relation(*oid) else { continue };
            let rows = self.catalog.rows(*oid);
            let holds_data =
                matches!(relation.kind, Kind::Table | Kind::Partitioned | Kind::Foreign);
            if !holds_data || relation.stored.is_none() && rows == Some(0) {
                continue;
            }
            let parent = self.catalog.partition_parent(*oid);
            let is_counted_above = parent.is_some_and(|parent| tables.contains_key(&parent));
            let loss = (!is_counted_above).then(|| loss(relation, lost, rows)).flatten();
            self.step.destroys_hidden |= self.is_hidden(*oid);
            self.step.losses.extend(loss);
            if let Some(touch) = self.touch_of(*oid) {
                touch.loses_data = true;
            }
        }
    }
}

/// The rows in which a column has a value.
pub(super) fn has_value(column: &str) -> String {
    // `IS NOT NULL` is false of a composite value with one null field.
    format!("pg_catalog.num_nonnulls({}) > 0", quoted(column))
}

fn loss(relation: &Relation, lost: &Lost, rows: Option<u64>) -> Option<Loss> {
    let table = relation.stored.as_ref()?.to_string();
    let only = if relation.kind == Kind::Partitioned { "" } else { "ONLY " };
    let condition = match lost {
        Lost::Rows => String::new(),
        Lost::Values(conditions) => format!(" WHERE {}", conditions.join(" OR ")),
    };
    let own = |text: String| trusted::statement(text, Checks::default()).own();
    let count = own(format!("SELECT pg_catalog.count(*) FROM {only}{table}{condition}"));
    let lock = own(format!("LOCK TABLE {only}{table} IN ACCESS EXCLUSIVE MODE"));
    Some(Loss {
        estimate: rows,
        count: relation.is_countable.then_some(count),
        lock: (relation.is_countable && relation.kind != Kind::Foreign).then_some(lock),
        table,
    })
}

fn in_the_way(holders: &[Holder], lock: Lock) -> Option<String> {
    Holder::list(
        holders.iter().filter(|own| own.mode.is_some_and(|mode| mode.conflicts_with(lock))),
    )
}

fn blank(oid: Oid, table: String) -> Touch {
    Touch {
        oid,
        table,
        lock: None,
        work: Work::None,
        rows: None,
        loses_data: false,
        waits_for: None,
        is_partition: false,
    }
}
