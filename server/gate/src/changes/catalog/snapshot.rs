//! Reads the catalog in one statement, and finds objects in it by their names.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::objects::{Address, Function, Going, Named, Oid, Type, Typed};
use super::relation::{Index, Kind, Relation};
use crate::changes::facts;
use crate::changes::syntax::{self, Name};
use crate::tree::Node;
use pgwright_postgres::result::Table;
use pgwright_postgres::sql::{Bind, Statement, trusted};
use pgwright_postgres::{Error, Result};

/// What a script needs to know of the catalog.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Wants {
    /// Every name in it, of whatever object.
    pub words: BTreeSet<String>,
    /// What it drops.
    pub seeds: BTreeSet<Address>,
    /// Whether it follows foreign keys to their end, as `TRUNCATE … CASCADE` does.
    pub follows_keys: bool,
}

impl Wants {
    /// The statement that reads it. It waits for no lock.
    pub fn statement(&self) -> Statement {
        let seeds = serde_json::to_string(&self.seeds).expect("addresses always serialize");
        let binds = [Bind::array(&self.words), Bind::text(seeds), Bind::boolean(self.follows_keys)];
        // What is hidden can still be locked or destroyed. The planner leaves it out of its steps.
        trusted::unfiltered(Statement::new(include_str!("snapshot.sql"), binds))
    }
}

/// A change to PostgreSQL's behaviour that came in minor releases.
#[derive(Clone, Copy)]
pub(crate) enum Fix {
    /// A default is judged volatile only after its SQL functions are inlined.
    InlinedDefaults,
    /// `DROP STATISTICS` locks the table.
    StatisticsLock,
    /// A new column's rows get a volatile default of its domain.
    DomainDefaults,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Catalog {
    /// The server's major version.
    pub version: u32,
    minor_version: u32,
    pub role: String,
    /// Without the schemas that are searched unasked.
    pub search_path: Vec<String>,
    pub time_zone: String,
    /// The search path and the time zone before the script.
    #[serde(skip)]
    pub first_settings: (Vec<String>, String),
    pub relations: BTreeMap<Oid, Relation>,
    pub types: BTreeMap<Oid, Type>,
    pub functions: Vec<Function>,
    pub volatile_operators: Vec<String>,
    /// The casts that leave a value's bytes as they are.
    pub binary_casts: Vec<(Oid, Oid)>,
    pub named: Vec<Named>,
    pub going: Vec<Going>,
    /// How many objects the script has created.
    #[serde(skip)]
    created: u32,
}

impl Catalog {
    pub fn read(answer: &Table) -> Result<Self> {
        let json = answer.one()?.text(0).unwrap_or_default();
        let mut catalog: Self = serde_json::from_str(json).map_err(Error::internal)?;
        catalog.first_settings = (catalog.search_path.clone(), catalog.time_zone.clone());
        for relation in catalog.relations.values_mut() {
            relation.stored =
                Some(Name { schema: Some(relation.schema.clone()), name: relation.name.clone() });
            for constraint in &mut relation.constraints {
                constraint.facts =
                    constraint.check.as_deref().map(facts::of_sql).unwrap_or_default();
            }
        }
        Ok(catalog)
    }

    pub fn has(&self, fix: Fix) -> bool {
        let first_releases: &[(u32, u32)] = match fix {
            Fix::InlinedDefaults | Fix::StatisticsLock => &[(14, 11), (15, 6), (16, 2)],
            Fix::DomainDefaults => &[(14, 18), (15, 13), (16, 9), (17, 5)],
        };
        !first_releases
            .iter()
            .any(|(major, minor)| self.version == *major && self.minor_version < *minor)
    }

    /// An OID for an object that the script creates.
    pub fn new_oid(&mut self) -> Oid {
        self.created += 1;
        Oid::MAX - self.created
    }

    /// Whether the script has created the object.
    pub fn is_new(&self, oid: Oid) -> bool {
        oid >= Oid::MAX - self.created
    }

    /// The schemas in which a name is looked for, in order.
    pub fn schemas_for<'s>(&'s self, name: &'s Name) -> Vec<&'s str> {
        let path = self.search_path.iter().map(String::as_str);
        name.schema.as_deref().map_or_else(
            || ["pg_temp", "pg_catalog"].into_iter().chain(path).collect(),
            |schema| vec![schema],
        )
    }

    /// The schema in which an object of this name is created.
    pub fn home_of(&self, name: &Name) -> String {
        name.schema.as_ref().or(self.search_path.first()).cloned().unwrap_or_default()
    }

    pub fn find_relation(&self, name: &Name) -> Option<Oid> {
        self.find(&self.relations, name, |relation| &relation.schema, |own| own.name == name.name)
    }

    /// An index, and its table.
    pub fn find_index(&self, name: &Name) -> Option<(Oid, &Index)> {
        let is_it = |index: &&Index| index.name == name.name;
        let has_it = |relation: &Relation| relation.indexes.iter().any(|index| is_it(&index));
        let table = self.find(&self.relations, name, |relation| &relation.schema, has_it)?;
        Some((table, self.relations.get(&table)?.indexes.iter().find(is_it)?))
    }

    pub fn find_type(&self, name: &Name) -> Option<Oid> {
        self.find(&self.types, name, |found| &found.schema, |found| found.name == name.name)
    }

    /// The type that a `TypeName` stands for.
    pub fn typed(&self, written: &Node<'_>) -> Option<Typed> {
        let modifiers = written.get("typmods").items().iter().filter_map(|modifier| {
            syntax::constant(modifier).or_else(|| syntax::column(modifier).map(str::to_owned))
        });
        let oid = self.find_type(&Name::of_parts(&written.get("names").strings()))?;
        let element = self.types.get(&oid)?.element;
        Some(Typed {
            oid: element.unwrap_or(oid),
            is_array: element.is_some() || written.has("arrayBounds"),
            modifiers: modifiers.collect(),
        })
    }

    fn find<T>(
        &self,
        objects: &BTreeMap<Oid, T>,
        name: &Name,
        schema_of: impl Fn(&T) -> &String,
        has_name: impl Fn(&T) -> bool,
    ) -> Option<Oid> {
        let schemas = self.schemas_for(name);
        let found = objects.iter().filter(|(_, object)| has_name(object));
        let placed = found.filter_map(|(oid, object)| {
            Some((schemas.iter().position(|schema| schema == schema_of(object))?, *oid))
        });
        placed.min().map(|(_, oid)| oid)
    }

    /// A table, and after it all that inherit from it.
    pub fn family(&self, oid: Oid) -> Vec<Oid> {
        self.closure(oid, |own| &own.children)
    }

    /// A relation, and after it all that `next` leads to.
    pub fn closure(&self, oid: Oid, next: impl Fn(&Relation) -> &[Oid]) -> Vec<Oid> {
        let (mut found, mut seen, mut at) = (vec![oid], BTreeSet::from([oid]), 0);
        while let Some(member) = found.get(at).and_then(|oid| self.relations.get(oid)) {
            let others = next(member).iter().copied();
            found
                .extend(others.filter(|own| self.relations.contains_key(own) && seen.insert(*own)));
            at += 1;
        }
        found
    }

    /// A relation, and after it all that a query of it opens: what inherits from it, and what lies
    /// under a view.
    pub fn underlying(&self, oid: Oid) -> Vec<Oid> {
        self.closure(oid, |own| if own.kind == Kind::View { &own.reads } else { &own.children })
    }

    /// A table with its partitions. Tables that merely inherit share no index or key with it.
    pub fn with_partitions(&self, oid: Oid) -> Vec<Oid> {
        if self.is_partitioned(oid) { self.family(oid) } else { vec![oid] }
    }

    pub fn is_partitioned(&self, oid: Oid) -> bool {
        self.relations.get(&oid).is_some_and(|relation| relation.kind == Kind::Partitioned)
    }

    /// The table of which this one is a partition.
    pub fn partition_parent(&self, oid: Oid) -> Option<Oid> {
        self.relations.get(&oid)?.parents.first().copied().filter(|oid| self.is_partitioned(*oid))
    }

    pub fn default_partition(&self, parent: Oid) -> Option<Oid> {
        let is_default =
            |oid: &Oid| self.relations.get(oid).is_some_and(|r| r.is_default_partition);
        self.relations.get(&parent)?.children.iter().copied().find(is_default)
    }

    /// The tables whose foreign keys point at this one.
    pub fn referencing(&self, oid: Oid) -> Vec<Oid> {
        let points_here = |relation: &Relation| {
            relation.constraints.iter().any(|constraint| constraint.references == Some(oid))
        };
        self.relations.iter().filter(|(_, r)| points_here(r)).map(|(oid, _)| *oid).collect()
    }

    /// A table's rows by its statistics, with those of its partitions.
    pub fn rows(&self, oid: Oid) -> Option<u64> {
        self.relations.get(&oid).filter(|own| !own.is_distributed)?;
        let members = self.with_partitions(oid).into_iter();
        let known = members.filter_map(|oid| self.relations.get(&oid)?.rows);
        known.reduce(u64::saturating_add).or(self.is_partitioned(oid).then_some(0))
    }

    /// Makes one table inherit from another, or be its partition.
    pub fn link(&mut self, parent: Oid, child: Oid) {
        self.relations.entry(parent).and_modify(|relation| relation.children.push(child));
        self.relations.entry(child).and_modify(|relation| relation.parents.push(parent));
    }

    pub fn unlink(&mut self, parent: Oid, child: Oid) {
        self.relations.entry(parent).and_modify(|own| own.children.retain(|oid| *oid != child));
        self.relations.entry(child).and_modify(|own| {
            own.parents.retain(|oid| *oid != parent);
            own.is_moved = true;
        });
    }
}
