//! `DROP` and `TRUNCATE`: what goes, and what goes with it.

use std::collections::{BTreeMap, BTreeSet};

use crate::changes::catalog::{Address, Class, Constraint, Fix, Going, Kind, Oid};
use crate::changes::locks::Lock;
use crate::changes::plan::{Size, Work};
use crate::changes::planner::{Lost, Planner, has_value};
use crate::changes::syntax::{self, Name, word};
use crate::changes::text::quoted;
use crate::tree::Node;

/// How many of the objects in a drop's way are named.
const NAMED_OBSTACLES: usize = 5;

/// Any `DROP` but that of an index.
pub(super) fn objects(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let kind = word(statement, "removeType").trim_start_matches("OBJECT_");
    let (cascades, is_optional) = (syntax::cascades(statement), statement.has("missing_ok"));
    let mut seeds = Vec::new();
    for object in statement.get("objects").items() {
        let parts = syntax::object_parts(object);
        let name = Name::of_parts(&parts);
        let named = |class, table| {
            let mut all = planner.catalog.named.iter();
            all.find(|own| (own.address.class, own.table, &own.name) == (class, table, &name.name))
                .map(|own| own.address)
        };
        let found = match kind {
            "TABLE" | "VIEW" | "MATVIEW" | "SEQUENCE" | "FOREIGN_TABLE" => {
                let found = planner.require(&name, is_optional);
                found.into_iter().for_each(|oid| planner.lock(oid, Lock::AccessExclusive));
                seeds.extend(found.map(|oid| Address::whole(Class::Relation, oid)));
                continue;
            }
            "TYPE" | "DOMAIN" => {
                planner.catalog.find_type(&name).map(|oid| Address::whole(Class::Type, oid))
            }
            "FUNCTION" | "PROCEDURE" | "ROUTINE" | "AGGREGATE" => {
                let meant = planner.catalog.functions_meant(object.get("ObjectWithArgs"));
                seeds.extend(meant.into_iter().map(|oid| Address::whole(Class::Function, oid)));
                continue;
            }
            "SCHEMA" => named(Class::Schema, None).filter(|_| planner.policy.allows(&name.name)),
            "EXTENSION" => named(Class::Extension, None),
            "STATISTIC_EXT" => named(Class::Statistics, None),
            "TRIGGER" | "POLICY" | "RULE" => {
                let class = match kind {
                    "TRIGGER" => Class::Trigger,
                    "POLICY" => Class::Policy,
                    _ => Class::Rule,
                };
                let table = Name::of_parts(parts.split_last()?.1);
                let found = named(class, planner.find(&table));
                let table = planner.require(&table, is_optional)?;
                if found.is_some() || !is_optional {
                    planner.lock(table, Lock::AccessExclusive);
                }
                // The copies of a trigger that the script has made are in no list of dependencies.
                let is_copied = planner.relation(table)?.has_row_triggers;
                if is_copied
                    && class == Class::Trigger
                    && found.is_some_and(|own| planner.catalog.is_new(own.oid))
                {
                    planner.lock_all(&planner.catalog.family(table), Lock::AccessExclusive);
                }
                planner.catalog.named.retain(|own| Some(own.address) != found);
                seeds.extend(found);
                continue;
            }
            _ if cascades => {
                planner.cannot_judge(
                    "the planner does not follow what depends on this kind of object",
                );
                continue;
            }
            _ => continue,
        };
        if found.is_none() && planner.is_first {
            planner.lacks::<()>(&name, is_optional);
        }
        seeds.extend(found);
    }

    // What the script itself has made is in no catalog's list of dependencies.
    let is_seed = |class, oid| seeds.contains(&Address::whole(class, oid));
    let objects = statement.get("objects").items().iter().filter(|_| kind == "SCHEMA" && cascades);
    let schemas: Vec<_> =
        objects.filter_map(Node::string).filter(|own| planner.policy.allows(own)).collect();
    let (mut going, mut columns, mut lost) = (BTreeSet::new(), Vec::new(), BTreeMap::new());
    for (oid, relation) in &planner.catalog.relations {
        if is_seed(Class::Relation, *oid) || schemas.contains(&relation.schema.as_str()) {
            let recurses = cascades || relation.kind == Kind::Partitioned;
            going.extend(if recurses { planner.catalog.family(*oid) } else { vec![*oid] });
        }
        let typed =
            relation.columns.iter().filter(|own| cascades && is_seed(Class::Type, own.typed.oid));
        columns.extend(typed.map(|column| (*oid, column.name.clone())));
    }
    going.extend(follow(planner, &seeds, cascades, &mut lost));
    while let Some(view) = view_over(planner, &going).filter(|_| cascades) {
        planner
            .step
            .dropped
            .extend((!planner.is_hidden(view)).then(|| format!("view {}", planner.name_of(view))));
        going.insert(view);
    }
    for (table, name) in columns {
        column(planner, table, &name, &mut lost);
    }
    relations(planner, &going, &mut lost);
    planner.catalog.types.retain(|oid, _| !is_seed(Class::Type, *oid));
    planner.catalog.functions.retain(|own| !is_seed(Class::Function, own.oid));
    Some(())
}

/// A further view that reads one of these relations. Only the script's own are left to find.
fn view_over(planner: &Planner<'_>, going: &BTreeSet<Oid>) -> Option<Oid> {
    let mut others = planner.catalog.relations.iter().filter(|(oid, _)| !going.contains(oid));
    others.find(|(_, own)| own.reads.iter().any(|oid| going.contains(oid))).map(|(oid, _)| *oid)
}

/// Takes in what goes with parts of a table, such as its columns.
pub(super) fn dependents(
    planner: &mut Planner<'_>,
    seeds: &[Address],
    cascades: bool,
    lost: &mut BTreeMap<Oid, Lost>,
) {
    let going = follow(planner, seeds, cascades, lost);
    if !going.is_empty() {
        relations(planner, &going, &mut BTreeMap::new());
    }
}

/// Names and removes what the catalog says goes with these objects, but for the relations, which
/// it returns.
fn follow(
    planner: &mut Planner<'_>,
    seeds: &[Address],
    cascades: bool,
    lost: &mut BTreeMap<Oid, Lost>,
) -> BTreeSet<Oid> {
    planner.wants.seeds.extend(seeds);
    let (mut reached, rest): (Vec<Going>, _) = std::mem::take(&mut planner.catalog.going)
        .into_iter()
        .partition(|own| seeds.contains(&own.seed));
    reached.retain(|own| is_still_there(planner, own));
    let freely: BTreeSet<_> =
        reached.iter().filter(|own| !own.needs_cascade).map(|own| own.address).collect();
    let mut gone = BTreeSet::new();
    reached.retain(|own| gone.insert(own.address));
    if !cascades {
        let obstacles = reached.iter().filter(|own| !freely.contains(&own.address));
        // An earlier statement may have removed a dependency in a way that the planner does not follow.
        if let Some(obstacles) = names_in_the_way(planner, obstacles).filter(|_| planner.is_first) {
            planner.note(format!("It will fail without CASCADE, because of {obstacles}."));
        }
        reached.retain(|own| freely.contains(&own.address));
        gone = freely;
    }
    planner.catalog.going = rest.into_iter().filter(|own| !gone.contains(&own.address)).collect();

    let is_whole = |own: &Going| {
        own.table.is_some_and(|table| own.address == Address::whole(Class::Relation, table))
    };
    let whole: BTreeSet<_> =
        reached.iter().filter(|own| is_whole(own)).filter_map(|own| own.table).collect();
    for own in &reached {
        let is_mere_part = !is_whole(own) && own.table.is_some_and(|table| whole.contains(&table));
        if is_hidden(planner, own) {
            planner.step.destroys_hidden |= own.description.is_some();
        } else if !is_mere_part {
            planner.step.dropped.extend(own.description.clone());
        }
        let (Some(table), Address { class, oid, part }) =
            (own.table.filter(|_| !is_mere_part), own.address)
        else {
            continue;
        };
        if class != Class::Statistics {
            planner.lock(table, Lock::AccessExclusive);
        } else if planner.catalog.has(Fix::StatisticsLock) {
            planner.lock(table, Lock::ShareUpdateExclusive);
        }
        let mut columns = planner.relation(table).into_iter().flat_map(|own| &own.columns);
        match (
            class,
            columns.find(|own| own.stored.as_ref().is_some_and(|(number, ..)| *number == part)),
        ) {
            (Class::Relation, Some(found)) => column(planner, table, &found.name.clone(), lost),
            (Class::Relation, None) => {
                planner.change(&[table], |own| own.indexes.retain(|own| own.oid != oid))
            }
            (Class::Constraint, _) => constraints(planner, table, |own| own.oid == oid),
            _ => {}
        }
    }
    whole
}

fn is_hidden(planner: &Planner<'_>, going: &Going) -> bool {
    going.table.is_some_and(|table| planner.is_hidden(table))
        || going.schema.as_deref().is_some_and(|schema| !planner.policy.allows(schema))
}

/// Names the first of these objects that the connection may see. `None` if there is none.
pub(super) fn names_in_the_way<'g>(
    planner: &Planner<'_>,
    objects: impl Iterator<Item = &'g Going>,
) -> Option<String> {
    let seen = objects.filter(|own| !is_hidden(planner, own) && is_still_there(planner, own));
    let names = seen.filter_map(|own| own.description.clone()).take(NAMED_OBSTACLES);
    names.reduce(|all, next| format!("{all}, {next}"))
}

/// Whether no earlier statement has dropped the object, moved it away, or changed the column's type.
fn is_still_there(planner: &Planner<'_>, going: &Going) -> bool {
    let Some(table) = going.table else { return true };
    let Some(relation) = planner.relation(table) else { return false };
    let mut columns =
        relation.columns.iter().filter_map(|own| Some((own.stored.as_ref()?, own.typed.oid)));
    let is_seed = going.address == going.seed;
    let holds_tables = [Class::Relation, Class::Schema].contains(&going.seed.class);
    if relation.is_moved && holds_tables && going.seed.oid != table && going.seed.part == 0 {
        return false;
    }
    going.address.part == 0
        || columns
            .find(|((number, ..), _)| *number == going.address.part)
            .is_none_or(|((.., was), is)| is_seed || *was == is)
}

/// Removes relations, whose rows are lost.
fn relations(planner: &mut Planner<'_>, going: &BTreeSet<Oid>, lost: &mut BTreeMap<Oid, Lost>) {
    for oid in going {
        planner.lock(*oid, Lock::AccessExclusive);
        if planner.relation(*oid).is_some_and(|own| own.kind != Kind::Foreign) {
            lost.insert(*oid, Lost::Rows);
        }
    }
    planner.lose(lost);
    for oid in going {
        let parent = planner.catalog.partition_parent(*oid);
        if let Some(parent) = parent.filter(|parent| !going.contains(parent)) {
            planner.lock(parent, Lock::AccessExclusive);
            planner.lock_all(
                &Vec::from_iter(planner.catalog.default_partition(parent)),
                Lock::AccessExclusive,
            );
        }
        // A partition's keys have their triggers on the other table through its parent.
        if parent.is_none() {
            constraints(planner, *oid, |_| true);
        }
    }
    let points_at_one = |key: &Constraint| key.references.is_some_and(|oid| going.contains(&oid));
    let pointing = planner
        .catalog
        .relations
        .iter()
        .filter(|(_, own)| own.constraints.iter().any(points_at_one));
    for oid in pointing.map(|(oid, _)| *oid).collect::<Vec<_>>() {
        constraints(planner, oid, points_at_one);
    }
    planner.catalog.relations.retain(|oid, _| !going.contains(oid));
}

/// Removes a table's constraints. A foreign key has triggers on both of its tables.
pub(super) fn constraints(
    planner: &mut Planner<'_>,
    table: Oid,
    goes: impl Fn(&Constraint) -> bool,
) {
    let going = planner
        .relation(table)
        .into_iter()
        .flat_map(|own| &own.constraints)
        .filter(|own| goes(own));
    let ends: Vec<_> =
        going.filter_map(|own| own.references).flat_map(|other| [table, other]).collect();
    planner.lock_all(&ends, Lock::AccessExclusive);
    planner.change(&[table], |own| own.constraints.retain(|own| !goes(own)));
}

/// Removes a column from one table, with its indexes and constraints.
pub(super) fn column(
    planner: &mut Planner<'_>,
    table: Oid,
    name: &str,
    lost: &mut BTreeMap<Oid, Lost>,
) {
    let Some(found) = planner.relation(table).and_then(|own| own.column(name)).cloned() else {
        return;
    };
    planner.lock(table, Lock::AccessExclusive);
    let has_rows_here = planner.relation(table).is_some_and(|own| own.kind != Kind::Foreign);
    if let Some((_, stored, _)) = found.stored.filter(|_| has_rows_here && !found.is_virtual) {
        lose_values(lost, table, has_value(&stored));
    } else if !planner.is_live(table) && !planner.is_hidden(table) {
        planner.step.dropped.push(format!(
            "table column {}.{}",
            planner.name_of(table),
            quoted(name)
        ));
    }
    let has_it = |columns: &[String]| columns.iter().any(|own| own == name);
    constraints(planner, table, |own| has_it(&own.columns));
    planner.change(&[table], |own| {
        own.columns.retain(|own| own.name != name);
        own.indexes.retain(|own| !has_it(&own.columns));
    });
}

/// Adds to the rows in which a table loses a value.
pub(super) fn lose_values(lost: &mut BTreeMap<Oid, Lost>, table: Oid, condition: String) {
    if let Lost::Values(conditions) = lost.entry(table).or_insert(Lost::Values(Vec::new())) {
        conditions.push(condition);
    }
}

pub(super) fn truncate(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let mut tables = Vec::new();
    for range in statement.get("relations").items() {
        let target = planner.open(range, Lock::AccessExclusive, false);
        tables.extend(target.into_iter().flat_map(|target| planner.members(target)));
    }
    let mut lost: BTreeMap<_, _> = tables.iter().map(|oid| (*oid, Lost::Rows)).collect();
    let mut next = 0;
    while let Some(table) = tables.get(next).copied() {
        for other in planner
            .catalog
            .referencing(table)
            .into_iter()
            .flat_map(|oid| planner.catalog.with_partitions(oid))
            .collect::<Vec<_>>()
        {
            if syntax::cascades(statement) {
                tables.extend(lost.insert(other, Lost::Rows).is_none().then_some(other));
            } else if !lost.contains_key(&other) && !planner.is_hidden(other) {
                planner.note(format!(
                    "It will fail without CASCADE: {} has a foreign key to it.",
                    planner.name_of(other)
                ));
            }
        }
        next += 1;
    }
    planner.reach(&tables, Lock::AccessExclusive, |_| Work::Rewrite);
    planner.step.worked_rows = Size::About(0);
    planner.note("TRUNCATE gives each table a new, empty file, which is quick whatever its size.");
    planner.lose(&lost);
    planner.change(&tables, |own| own.rows = own.rows.map(|_| 0));
    Some(())
}
