//! Attaching and detaching a partition, and inheritance.

use super::alteration::{Alteration, Safer};
use crate::changes::catalog::{Constraint, Oid, Relation};
use crate::changes::facts::Test;
use crate::changes::locks::Lock;
use crate::changes::plan::Work;
use crate::changes::planner::Planner;
use crate::changes::syntax::{self, Name, word};
use crate::changes::text::quoted;
use crate::tree::Node;

/// Takes the tables that a change to a parent's partitions concerns: its default partition, whose
/// bounds change, and both ends of its foreign keys.
pub(super) fn lock_neighbours(
    planner: &mut Planner<'_>,
    parent: Oid,
    default_work: Work,
) -> Option<Work> {
    let default = planner.catalog.default_partition(parent);
    let defaults = default.map(|oid| planner.catalog.family(oid)).unwrap_or_default();
    let work = planner.reach(&defaults, Lock::AccessExclusive, |_| default_work);
    let referenced = planner.relation(parent)?.constraints.iter().filter_map(|own| own.references);
    let mut ends: Vec<_> = referenced.collect();
    let referencing = planner.catalog.referencing(parent).into_iter();
    ends.extend(referencing.filter(|oid| planner.catalog.partition_parent(*oid).is_none()));
    planner.lock_all(&ends, Lock::ShareRowExclusive);
    Some(work)
}

/// Makes a table a partition, with its parent's indexes and keys.
pub(super) fn adopt(
    planner: &mut Planner<'_>,
    parent: Oid,
    child: Oid,
    bound: &Node<'_>,
) -> Option<()> {
    let above = planner.relation(parent)?.clone();
    planner.catalog.link(parent, child);
    planner.change(&[child], |own| {
        own.is_default_partition = bound.has("is_default");
        let keys = above.constraints.iter().filter(|key| key.references.is_some());
        own.constraints.extend(keys.map(|key| Constraint { oid: 0, ..key.clone() }));
    });
    Some(())
}

/// The tests that a bound puts on a key of one column.
fn tests(bound: &Node<'_>) -> Option<Vec<Test>> {
    let values = |key| bound.get(key).items().iter();
    let mut tests = vec![Test::NotNull];
    match word(bound, "strategy") {
        "l" => tests
            .push(Test::Among(values("listdatums").map(syntax::constant).collect::<Option<_>>()?)),
        "r" => {
            // `MINVALUE` and `MAXVALUE` are parsed as columns.
            let limit = |key| values(key).find(|value| syntax::column(value).is_none());
            for (key, test) in
                [("lowerdatums", Test::AtLeast as fn(_) -> _), ("upperdatums", Test::Below)]
            {
                if let Some(value) = limit(key) {
                    tests.push(test(syntax::constant(value)?));
                }
            }
        }
        _ => return None,
    }
    Some(tests)
}

fn condition(key: &str, test: &Test) -> String {
    let literal = |value: &String| format!("'{}'", value.replace('\'', "''"));
    let key = quoted(key);
    match test {
        Test::NotNull => format!("{key} IS NOT NULL"),
        Test::AtLeast(value) => format!("{key} >= {}", literal(value)),
        Test::Below(value) => format!("{key} < {}", literal(value)),
        Test::AtMost(value) => format!("{key} <= {}", literal(value)),
        Test::Among(values) => {
            format!("{key} IN ({})", values.iter().map(literal).collect::<Vec<_>>().join(", "))
        }
    }
}

pub(super) fn attach(planner: &mut Planner<'_>, alteration: Alteration<'_>) -> Option<Safer> {
    let (parent, command) =
        (alteration.target.oid, alteration.command.get("def").get("PartitionCmd"));
    let child = planner.open(command.get("name"), Lock::AccessExclusive, false)?.oid;
    let (above, bound) = (planner.relation(parent)?.clone(), command.get("bound"));
    // The bounds of the tables further up would have to be proven too.
    let key = above.partition_key.as_deref().filter(|_| above.parents.is_empty());
    let tests = key.zip(tests(bound));
    let has_no_bound = bound.has("is_default") && above.children.is_empty();
    let is_proven = |own: &Relation| {
        has_no_bound
            || tests
                .as_ref()
                .is_some_and(|(key, tests)| tests.iter().all(|test| own.proves(key, test)))
    };
    let has_key = |own: &Relation, key: &Constraint| {
        own.constraints.iter().any(|own| {
            own.is_valid && (own.references, &own.columns) == (key.references, &key.columns)
        })
    };
    let keys = || above.constraints.iter().filter(|key| key.references.is_some());
    let is_ready = |own: &Relation| {
        above.indexes.iter().all(|index| own.indexes.iter().any(|own| own.serves_for(index)))
            && keys().all(|key| has_key(own, key))
    };
    let members = planner.catalog.family(child);
    let work = planner.reach(&members, Lock::AccessExclusive, |own| {
        Work::scan_if(!is_proven(own) || !is_ready(own))
    });
    let below = planner.relation(child)?.clone();
    if lock_neighbours(planner, parent, Work::Scan)? != Work::None {
        planner.note(
            "The default partition is scanned too, unless a check on it rules out the new bounds.",
        );
    }
    // The triggers of a key that the partition has already give way to the parent's.
    let merged: Vec<_> =
        keys().filter(|key| has_key(&below, key)).filter_map(|key| key.references).collect();
    planner.lock_all(&merged, Lock::AccessExclusive);
    adopt(planner, parent, child, bound)?;

    let table = planner.name_of(child);
    if !is_ready(&below) && planner.is_live(child) {
        planner.note(format!("{table} lacks an index or a foreign key of its parent, which is made under the lock. Give it the same ones first."));
    }
    let Some((key, tests)) =
        tests.as_ref().filter(|_| !is_proven(&below) && planner.is_live(child))
    else {
        return Some(Safer::unless(work != Work::None));
    };
    let name = quoted(&below.choose_name(&[(*key).to_owned()], "bound_check"));
    let check = tests.iter().map(|test| condition(key, test)).collect::<Vec<_>>().join(" AND ");
    Some(Safer::By(vec![
        format!("ALTER TABLE {table} ADD CONSTRAINT {name} CHECK ({check}) NOT VALID;"),
        format!("ALTER TABLE {table} VALIDATE CONSTRAINT {name};"),
        alteration.alter(alteration.text),
        format!("ALTER TABLE {table} DROP CONSTRAINT {name};"),
    ]))
}

pub(super) fn detach(planner: &mut Planner<'_>, alteration: Alteration<'_>) -> Option<Safer> {
    let (parent, command) =
        (alteration.target.oid, alteration.command.get("def").get("PartitionCmd"));
    let child = planner.open(command.get("name"), Lock::AccessExclusive, false)?.oid;
    planner.lock_all(&planner.catalog.family(child), Lock::AccessExclusive);
    lock_neighbours(planner, parent, Work::None)?;
    // Their keys lose the parts that pointed at the partition.
    planner.lock_all(&planner.catalog.referencing(parent), Lock::AccessExclusive);
    let has_default = planner.catalog.default_partition(parent).is_some();
    planner.catalog.unlink(parent, child);
    if command.has("concurrent") {
        planner.waits_as(parent, Lock::AccessExclusive);
        if has_default {
            planner.note(
                "It will fail: a table with a default partition cannot detach one concurrently.",
            );
        }
    } else if !has_default && alteration.target.lock == Lock::AccessExclusive {
        // It would leave a check on the partition that the plain form does not, so it is no `safer`.
        planner.note("With CONCURRENTLY at its end, it would not block the parent. That leaves a check of its bounds on the partition.");
    }
    Some(Safer::AsItIs)
}

pub(super) fn inherit(planner: &mut Planner<'_>, alteration: Alteration<'_>) -> Option<Safer> {
    let (child, adds) =
        (alteration.target.oid, word(alteration.command, "subtype") == "AT_AddInherit");
    let parent = planner.require(&Name::of_relation(alteration.command.get("def")), false)?;
    if adds {
        planner.lock(parent, Lock::ShareUpdateExclusive);
        planner.lock_all(&planner.catalog.family(child), Lock::AccessShare);
        planner.catalog.link(parent, child);
    } else {
        planner.lock(parent, Lock::AccessShare);
        planner.catalog.unlink(parent, child);
    }
    Some(Safer::AsItIs)
}
