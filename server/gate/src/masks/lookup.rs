//! Asks the catalog what some names are, and works out the protection of each column.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use pgwright_postgres::result::{Origin, Table};
use pgwright_postgres::sql::checks::Description;
use pgwright_postgres::sql::{Bind, Statement};
use pgwright_postgres::{Error, Result};
use serde::{Deserialize, Deserializer};

use super::evidence::{Definition, Evidence, FACTS, Kin, Stamp};
use super::lens::{Lens, Viewpoint};
use super::shape::{Column, Name, Protection, Shape, Shapes};
use super::{catalogs, fragments, trace, watch};
use crate::relations::is_catalog;
use crate::rules::{Mask, Pattern};
use crate::tokens::unquoted;

/// Views can be made to read each other in a circle, which PostgreSQL finds only when one is read.
const MAX_VIEW_DEPTH: usize = 64;

#[derive(Deserialize)]
struct Asked {
    oid: u32,
    defined: Vec<u32>,
    related: Vec<u32>,
    kin: i64,
}

#[derive(Deserialize)]
struct Relation {
    oid: u32,
    #[serde(deserialize_with = "schema")]
    schema: String,
    name: String,
    kind: char,
    is_visible: bool,
    has_policies: bool,
    stamp: Stamp,
    view: Option<View>,
    key: Option<Vec<i16>>,
    relatives: Vec<Relative>,
    columns: Vec<Attribute>,
}

#[derive(Deserialize)]
struct View {
    sql: String,
    /// Whether a select list of it calls a function that returns rows.
    makes_sets: bool,
    /// Whether nothing that it calls can leave anything in a session.
    is_inert: bool,
    /// The relations that it names.
    reads: Vec<u32>,
    /// Whether it reads them with its reader's rights, and not its owner's.
    is_invokers: bool,
    /// Whether the row security of one of them binds its owner.
    binds_owner: bool,
}

#[derive(Deserialize)]
struct Relative {
    #[serde(deserialize_with = "schema")]
    schema: String,
    name: String,
    is_below: bool,
}

#[derive(Deserialize)]
struct Attribute {
    number: i16,
    name: String,
    sql_type: String,
    type_oid: u32,
    type_name: String,
    category: char,
    is_readable: bool,
    is_credential: bool,
    /// The columns that it is generated from.
    inputs: Vec<i16>,
}

/// Reads a `regnamespace`, which gives the name that a schema has now, whatever the snapshot.
fn schema<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    String::deserialize(deserializer).map(|name| unquoted(&name))
}

/// The statement whose answer [`read_lookup`] reads.
pub fn lookup(names: &[Name], viewpoint: Viewpoint<'_>) -> Result<Statement> {
    static TEXT: LazyLock<String> = LazyLock::new(|| {
        let (kin, is_credential) = (fragments::kin("covered.related"), fragments::is_credential());
        let parts = [("kin", &*kin), ("facts", FACTS), ("is_credential", &is_credential)];
        fragments::fill(include_str!("sql/lookup.sql"), &parts)
    });
    let names = Bind::text(serde_json::to_string(names).map_err(Error::internal)?);
    let with_relatives =
        !viewpoint.policy.rules.columns().is_empty() || viewpoint.policy.rules.denies();
    Ok(watch::own(TEXT.clone(), vec![names, Bind::boolean(with_relatives)]))
}

/// The shape of each of the names that exists.
pub fn read_lookup(names: &[Name], found: &Table, viewpoint: Viewpoint<'_>) -> Result<Shapes> {
    let (mut asked, mut relations) = (Vec::new(), Vec::new());
    for row in found.rows() {
        let json = row.text(1).unwrap_or_default();
        match row.text(0).and_then(|place| names.get(place.parse::<usize>().ok()?.checked_sub(1)?))
        {
            Some(name) => asked.push((name, serde_json::from_str(json).map_err(Error::internal)?)),
            None => relations.push(serde_json::from_str(json).map_err(Error::internal)?),
        }
    }
    let mut judge = Judge { viewpoint, relations: &relations, shapes: HashMap::new() };
    let mut shapes = Shapes::default();
    for (name, asked) in asked {
        let Asked { oid, .. } = asked;
        let relation = relations.iter().find(|relation| relation.oid == oid);
        let relation = relation.ok_or_else(|| Error::internal("a lookup lost a relation"))?;
        let mut shape = Arc::unwrap_or_clone(judge.shape(relation, 0));
        let reached = || relations.iter().filter(|other| asked.defined.contains(&other.oid));
        let views = || reached().filter_map(|other| other.view.as_ref());
        let is_table =
            |oid: &&u32| reached().any(|other| other.oid == **oid && other.view.is_none());
        let as_reader = views().filter(|view| view.is_invokers).flat_map(|view| &view.reads);
        shape.tables = as_reader.chain([&oid]).filter(is_table).copied().collect();
        shape.is_filtered = views().any(|view| view.binds_owner && !view.is_invokers);
        // A materialized view keeps what it drew.
        let live = reached().filter(|other| other.kind == 'v' && relation.kind == 'v');
        let mut live = live.filter_map(|other| other.view.as_ref());
        shape.chance = live.find_map(|view| crate::order::chance_in(&view.sql));
        let runs_code = |other: &Relation| {
            other.has_policies || other.view.as_ref().is_some_and(|view| !view.is_inert)
        };
        shape.runs_code = relation.kind == 'v' && reached().any(runs_code);
        shape.evidence = evidence(relation, &reached().collect::<Vec<_>>(), &asked, viewpoint);
        shapes.0.push((name.clone(), Arc::new(shape)));
    }
    Ok(shapes)
}

fn evidence(
    relation: &Relation,
    reached: &[&Relation],
    asked: &Asked,
    viewpoint: Viewpoint<'_>,
) -> Evidence {
    let rules = &viewpoint.policy.rules;
    let is_ruled = |column: &Attribute| {
        rules.columns().iter().any(|rule| rule.pattern.has_column(&column.name))
    };
    let is_ruled = !rules.tables().is_empty() || relation.columns.iter().any(is_ruled);
    let may_be_protected = is_ruled || relation.columns.iter().any(|column| column.is_credential);
    let is_computed = relation.columns.iter().any(|column| !column.inputs.is_empty());
    let has_kin = |one: &Relation| one.stamp.may_have_children || !one.relatives.is_empty();
    if relation.view.is_some() || is_computed && may_be_protected || is_ruled && has_kin(relation) {
        let defined = reached.iter().map(|one| Definition {
            oid: one.oid,
            kind: one.kind,
            stamp: &one.stamp,
        });
        let kin = (!asked.related.is_empty() && reached.iter().any(|one| has_kin(one)))
            .then(|| Kin { related: asked.related.clone(), digest: asked.kin });
        Evidence::unchanged(relation.oid, &defined.collect::<Vec<_>>(), kin)
    } else if is_ruled {
        Evidence::Alone { schema: relation.schema.clone() }
    } else {
        Evidence::None
    }
}

struct Judge<'j> {
    viewpoint: Viewpoint<'j>,
    relations: &'j [Relation],
    shapes: HashMap<u32, Arc<Shape>>,
}

impl Relation {
    /// Whether a pattern is about it or a parent, or with `below` a child, whose rows it shows.
    fn is_named(&self, pattern: &Pattern, below: bool) -> bool {
        let mut relatives = self.relatives.iter().filter(|relative| below || !relative.is_below);
        pattern.has_table(&self.schema, &self.name)
            || relatives.any(|relative| pattern.has_table(&relative.schema, &relative.name))
    }

    fn protection(&self, column: &str, mask: Mask) -> Protection {
        Protection { table: self.name.clone(), column: column.to_owned(), mask, is_derived: false }
    }
}

impl Judge<'_> {
    fn shape(&mut self, relation: &Relation, depth: usize) -> Arc<Shape> {
        if let Some(known) = self.shapes.get(&relation.oid) {
            return Arc::clone(known);
        }
        let place =
            |number: &i16| relation.columns.iter().position(|column| column.number == *number);
        let described =
            relation.columns.iter().map(|column| (column.name.clone(), column.type_oid));
        let number = relation.columns.last().map_or(0, |column| column.number);
        let mut shape = Shape {
            description: Arc::new(Description {
                origin: Origin { relation_oid: relation.oid, number },
                columns: described.collect(),
            }),
            name: relation.name.clone(),
            key: relation.key.iter().flatten().filter_map(place).collect(),
            ..Shape::default()
        };
        // In a circle of views, the one that is met again is taken to show nothing.
        self.shapes.insert(relation.oid, Arc::new(shape.clone()));
        let (inherited, rows) = match &relation.view {
            Some(view) => self.lineage(relation, view, depth),
            None => (Vec::new(), None),
        };
        let is_denied = self.is_denied(relation, false);
        let mut inherited = inherited.into_iter();
        let mut protections: Vec<_> = (relation.columns.iter())
            .map(|column| self.protection(relation, column, inherited.next().flatten(), is_denied))
            .collect();
        for (at, column) in
            relation.columns.iter().enumerate().filter(|(_, column)| !column.inputs.is_empty())
        {
            let inputs =
                column.inputs.iter().filter_map(|input| protections.get(place(input)?)?.as_ref());
            let derived = Protection::derived(inputs);
            protections[at] = self.protection(relation, column, derived, is_denied);
        }
        shape.is_denied = is_denied && protections.iter().all(Option::is_some);
        shape.rows = rows.filter(|cause| !self.lifts(relation, "*", cause));
        if !is_denied && self.is_denied(relation, true) {
            shape.rows = Some(relation.protection("*", Mask::Denied));
        }
        let column = |(column, protection): (&Attribute, _)| Column {
            name: column.name.clone(),
            type_name: column.type_name.clone(),
            sql_type: column.sql_type.clone(),
            category: column.category,
            is_readable: column.is_readable,
            protection,
        };
        shape.columns = relation.columns.iter().zip(protections).map(column).collect();
        let shape = Arc::new(shape);
        self.shapes.insert(relation.oid, Arc::clone(&shape));
        shape
    }

    fn is_denied(&self, relation: &Relation, below: bool) -> bool {
        let mut denied = self.viewpoint.policy.rules.tables().iter();
        !is_catalog(&relation.schema) && denied.any(|pattern| relation.is_named(pattern, below))
    }

    /// A column's protection, given any that it has from the columns that it is made of.
    fn protection(
        &self,
        relation: &Relation,
        column: &Attribute,
        inherited: Option<Protection>,
        is_in_denied_table: bool,
    ) -> Option<Protection> {
        let (Viewpoint { policy, lens, .. }, name) = (self.viewpoint, column.name.as_str());
        if let Some(mask) = catalogs::mask_beneath_views(&relation.name, name) {
            return Some(relation.protection(name, mask));
        }
        let names = |pattern: &Pattern, below| {
            pattern.has_column(name) && relation.is_named(pattern, below)
        };
        if is_catalog(&relation.schema) {
            return column.is_credential.then(|| relation.protection(name, Mask::Credential));
        } else if lens.reveals().iter().any(|pattern| names(pattern, false)) {
            return None;
        }
        let rule =
            policy.rules.columns().iter().find(|rule| names(&rule.pattern, rule.mask.is_some()));
        let own = match rule {
            _ if is_in_denied_table => Some(Mask::Denied),
            Some(rule) => rule.mask,
            // A view's column that is a revealed one under its own name stays revealed.
            None if self.copies_revealed(relation, name) => None,
            None => (column.is_credential && *lens == Lens::BuiltIn).then_some(Mask::Credential),
        };
        let own = own.map(|mask| relation.protection(name, mask));
        match (own, inherited.filter(|cause| !self.lifts(relation, name, cause))) {
            (Some(own), _) if own.mask == Mask::Denied => Some(own),
            // Listings know a denied column in a view only by its name, so under another it is masked.
            (_, Some(cause)) if cause.mask == Mask::Denied && cause.column != name => {
                Protection::derived([&cause])
            }
            (Some(own), Some(cause))
                if own.is_asked_for() && cause.mask != Mask::Denied && own.mask != cause.mask =>
            {
                Protection::derived([&own, &cause])
            }
            (own, cause) => cause.or(own),
        }
    }

    fn copies_revealed(&self, relation: &Relation, column: &str) -> bool {
        let reveals =
            self.viewpoint.policy.rules.columns().iter().filter(|rule| rule.mask.is_none());
        let mut reveals = reveals.filter(|rule| rule.pattern.has_column(column));
        let beneath = self.beneath(relation).unwrap_or_default();
        reveals.any(|rule| beneath.iter().any(|(_, table)| table.is_named(&rule.pattern, false)))
    }

    /// Whether a reveal ends a protection that comes from elsewhere. A rule of the operator's
    /// ends only for a view that the reveal spells out.
    fn lifts(&self, relation: &Relation, column: &str, cause: &Protection) -> bool {
        let rules = self.viewpoint.policy.rules.columns().iter();
        let revealed = rules.filter(|rule| rule.mask.is_none()).map(|rule| &rule.pattern);
        let mut reveals = revealed.chain(self.viewpoint.lens.reveals());
        reveals.any(|pattern| {
            pattern.has_column(column)
                && relation.is_named(pattern, false)
                && (pattern.spells_table() || !cause.is_asked_for())
        })
    }
}

impl<'j> Judge<'j> {
    /// The relations that a view's query names. `None` if it cannot be read.
    fn beneath(&self, relation: &Relation) -> Option<Vec<(Name, &'j Relation)>> {
        let analysis = crate::walk::survey(&relation.view.as_ref()?.sql).ok()?;
        let found = analysis.relations.iter().map(|mention| {
            let is_it = |relation: &&Relation| {
                relation.name == mention.name
                    && mention
                        .schema
                        .as_ref()
                        .map_or(relation.is_visible, |schema| *schema == relation.schema)
            };
            Some((Name::of(mention), self.relations.iter().find(is_it)?))
        });
        found.collect()
    }

    /// The protection that each column of a view has from beneath, and that of its rows.
    fn lineage(
        &mut self,
        relation: &Relation,
        view: &View,
        depth: usize,
    ) -> (Vec<Option<Protection>>, Option<Protection>) {
        let beneath = self.beneath(relation).filter(|_| depth < MAX_VIEW_DEPTH);
        let shapes = beneath.map(|beneath| {
            Shapes(
                beneath
                    .into_iter()
                    .map(|(name, table)| (name, self.shape(table, depth + 1)))
                    .collect(),
            )
        });
        let traced = shapes.and_then(|shapes| {
            if !shapes.0.iter().any(|(_, shape)| shape.is_protected()) {
                return Some((Vec::new(), None));
            }
            let lineage = trace::lineage(&view.sql, &shapes, view.makes_sets).ok()?;
            (lineage.0.len() == relation.columns.len()).then_some(lineage)
        });
        // What cannot be followed is refused, unless there is nothing that it could reveal.
        traced.unwrap_or_else(|| {
            let has_credentials = self
                .relations
                .iter()
                .flat_map(|other| &other.columns)
                .any(|column| column.is_credential);
            let mask = match self.viewpoint.policy.rules.protects() {
                true => Some(Mask::Redact),
                false => has_credentials.then_some(Mask::Credential),
            };
            (Vec::new(), mask.map(|mask| relation.protection("*", mask)))
        })
    }
}
