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
/// bounds change, and both ends of its foreign keys. The default partition is scanned for rows
/// within a `new_bound`, unless a check rules them out. Gives that work.
pub(super) fn lock_neighbours(
    planner: &mut Planner<'_>,
    parent: Oid,
    new_bound: Option<&Node<'_>>,
) -> Option<Work> {
    let default = planner.catalog.default_partition(parent);
    let defaults = default.map(|oid| planner.catalog.family(oid)).unwrap_or_default();
    let tests = planner.relation(parent)?.partition_key.clone().zip(new_bound.and_then(tests));
    let is_clear = |own: &Relation| {
        tests.as_ref().is_some_and(|(key, bound)| own.tests(key).any(|own| own.rules_out(bound)))
    };
    let work = planner.reach(&defaults, Lock::AccessExclusive, |own| {
        Work::scan_if(new_bound.is_some() && !is_clear(own))
    });
    let referenced = planner.relation(parent)?.constraints.iter().filter_map(|own| own.references);
    let mut ends: Vec<_> = referenced.collect();
    ends.extend(referencing(planner, parent));
    planner.lock_all(&ends, Lock::ShareRowExclusive);
    Some(work)
}

/// The tables with a foreign key to this one, without their partitions.
fn referencing(planner: &Planner<'_>, table: Oid) -> Vec<Oid> {
    let all = planner.catalog.referencing(table).into_iter();
    all.filter(|oid| planner.catalog.partition_parent(*oid).is_none()).collect()
}

/// Puts a check on a table for as long as these statements run, which spares them its scan.
fn under_check(
    planner: &Planner<'_>,
    table: Oid,
    key: &str,
    check: &str,
    statements: Vec<String>,
) -> Option<Vec<String>> {
    let name = quoted(&planner.relation(table)?.choose_name(&[key.to_owned()], "bound_check"));
    let table = planner.name_of(table);
    let before = vec![
        format!("ALTER TABLE {table} ADD CONSTRAINT {name} CHECK ({check}) NOT VALID;"),
        format!("ALTER TABLE {table} VALIDATE CONSTRAINT {name};"),
    ];
    Some(
        [before, statements, vec![format!("ALTER TABLE {table} DROP CONSTRAINT {name};")]].concat(),
    )
}

/// The statements that give a parent a partition, under a check that keeps the new bound out of
/// its default partition.
pub(super) fn sparing_default(
    planner: &Planner<'_>,
    parent: Oid,
    bound: &Node<'_>,
    statements: Vec<String>,
) -> Option<Vec<String>> {
    let default = planner.catalog.default_partition(parent).filter(|oid| planner.is_live(*oid))?;
    let key = planner.relation(parent)?.partition_key.as_deref()?;
    let outside = tests(bound)?.into_iter().filter_map(|test| match test {
        Test::AtLeast(low) => condition(key, &Test::Below(low)),
        Test::Below(high) => condition(key, &Test::AtLeast(high)),
        Test::Among(values) => condition(key, &Test::NoneOf(values)),
        _ => None,
    });
    let check = outside.reduce(|all, next| format!("{all} OR {next}"))?;
    under_check(planner, default, key, &check, statements)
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

fn condition(key: &str, test: &Test) -> Option<String> {
    let literal = |value: &String| format!("'{}'", value.replace('\'', "''"));
    let list = |values: &[String]| values.iter().map(literal).collect::<Vec<_>>().join(", ");
    let key = quoted(key);
    Some(match test {
        Test::NotNull => format!("{key} IS NOT NULL"),
        Test::AtLeast(value) => format!("{key} >= {}", literal(value)),
        Test::Below(value) => format!("{key} < {}", literal(value)),
        Test::Among(values) => format!("{key} IN ({})", list(values)),
        Test::NoneOf(values) => format!("{key} NOT IN ({})", list(values)),
        _ => return None,
    })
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
    let scans_default = lock_neighbours(planner, parent, Some(bound))? != Work::None;
    let ancestors =
        std::iter::successors(Some(parent), |oid| planner.catalog.partition_parent(*oid));
    planner.lock_all(&ancestors.collect::<Vec<_>>(), Lock::AccessShare);
    // The triggers of a key that the partition has already give way to the parent's.
    let merged: Vec<_> =
        keys().filter(|key| has_key(&below, key)).filter_map(|key| key.references).collect();
    planner.lock_all(&merged, Lock::AccessExclusive);
    adopt(planner, parent, child, bound)?;

    let table = planner.name_of(child);
    if !is_ready(&below) && planner.is_live(child) {
        planner.note(format!("{table} lacks an index or a foreign key of its parent, which is made under the lock. Give it the same ones first."));
    }
    let (mut statements, mut is_improved) = (vec![alteration.alter(alteration.text)], false);
    if let Some((key, tests)) =
        tests.as_ref().filter(|_| !is_proven(&below) && planner.is_live(child))
    {
        let check = tests.iter().filter_map(|test| condition(key, test)).collect::<Vec<_>>();
        statements = under_check(planner, child, key, &check.join(" AND "), statements)?;
        is_improved = true;
    }
    if scans_default
        && let Some(spared) = sparing_default(planner, parent, bound, statements.clone())
    {
        return Some(Safer::By(spared));
    }
    Some(if is_improved { Safer::By(statements) } else { Safer::unless(work != Work::None) })
}

pub(super) fn detach(planner: &mut Planner<'_>, alteration: Alteration<'_>) -> Option<Safer> {
    let (parent, command) =
        (alteration.target.oid, alteration.command.get("def").get("PartitionCmd"));
    let child = planner.open(command.get("name"), Lock::AccessExclusive, false)?.oid;
    planner.lock_all(&planner.catalog.family(child), Lock::AccessExclusive);
    lock_neighbours(planner, parent, None)?;
    // Their keys lose the parts that pointed at the partition, and none of their rows may do so.
    planner.reach(&planner.catalog.referencing(parent), Lock::AccessExclusive, |_| Work::Scan);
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
