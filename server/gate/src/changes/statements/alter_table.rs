//! `ALTER TABLE` and its kin: the lock that its parts need together, and what each part does.

use std::collections::BTreeMap;

use super::alteration::{Alteration, Safer};
use super::{columns, constraints, indexes, partitions, retype};
use crate::changes::catalog::{Kind, Relation};
use crate::changes::locks::Lock;
use crate::changes::plan::Work;
use crate::changes::planner::Planner;
use crate::changes::syntax::{Name, of_kind, word};
use crate::tree::Node;

/// The storage options that can change while the relation is read and written. Any `autovacuum_`
/// and `vacuum_` option is one too.
const LIVE_OPTIONS: [&str; 6] = [
    "fillfactor",
    "toast_tuple_target",
    "parallel_workers",
    "deduplicate_items",
    "log_autovacuum_min_duration",
    "oids",
];

pub(super) fn judge(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let commands = of_kind(statement.get("cmds"), "AlterTableCmd");
    let lock = commands.clone().map(lock_for).max()?;
    let (range, is_optional) = (statement.get("relation"), statement.has("missing_ok"));
    let name = Name::of_relation(range);
    if word(statement, "objtype") == "OBJECT_INDEX" || planner.catalog.find_index(&name).is_some() {
        return indexes::alter(planner, &name, statement, lock);
    }
    let mut target = planner.open(range, lock, is_optional)?;
    // The name of a type has no `ONLY` to tell by.
    target.recurses |= planner.relation(target.oid)?.kind == Kind::Composite;
    let (head, list) = planner.text.split_after_name(range.get("location").size());
    let mut alterations: Vec<_> = commands
        .zip(list.split_at_commas())
        .map(|(command, text)| Alteration { target, command, head, text })
        .collect();
    alterations.sort_by_key(|alteration| pass(alteration.command));

    let (mut safer, mut improves, mut lost) = (Some(Vec::new()), false, BTreeMap::new());
    let mut retyped = Vec::new();
    for alteration in alterations {
        let verdict = match word(alteration.command, "subtype").trim_start_matches("AT_") {
            "AddColumn" => columns::add(planner, alteration),
            "DropColumn" => columns::drop(planner, alteration, &mut lost),
            "AlterColumnType" => retype::judge(planner, alteration, &mut lost, &mut retyped),
            "SetNotNull" => columns::set_not_null(planner, alteration),
            "AddConstraint" => constraints::add(planner, alteration),
            "ValidateConstraint" => constraints::validate(planner, alteration),
            "DropConstraint" => constraints::drop(planner, alteration),
            "AlterConstraint" => constraints::alter(planner, alteration),
            "AttachPartition" => partitions::attach(planner, alteration),
            "DetachPartition" | "DetachPartitionFinalize" => {
                partitions::detach(planner, alteration)
            }
            "AddInherit" | "DropInherit" => partitions::inherit(planner, alteration),
            other => plain(planner, alteration, other),
        };
        match (verdict, &mut safer) {
            (Some(Safer::AsItIs), Some(script)) => script.push(alteration.alter(alteration.text)),
            (Some(Safer::By(statements)), Some(script)) => {
                script.extend(statements);
                improves = true;
            }
            _ => safer = None,
        }
    }
    planner.lose(&lost);
    let is_worth_it = improves && planner.is_live(target.oid);
    planner.step.safer = safer.filter(|_| is_worth_it).map(|script| script.join(" "));
    Some(())
}

/// The order in which PostgreSQL carries the parts out, whichever way they are written.
fn pass(command: &Node<'_>) -> u8 {
    match word(command, "subtype") {
        "AT_ColumnDefault" if !command.has("def") => 0,
        subtype if subtype.starts_with("AT_Drop") => 0,
        "AT_AlterColumnType" => 1,
        "AT_AddColumn" => 2,
        "AT_SetNotNull" => 3,
        "AT_AddConstraint" => match word(command.get("def").get("Constraint"), "contype") {
            "CONSTR_PRIMARY" | "CONSTR_UNIQUE" | "CONSTR_EXCLUSION" => 4,
            _ => 5,
        },
        _ => 6,
    }
}

fn lock_for(command: &Node<'_>) -> Lock {
    let definition = command.get("def");
    match word(command, "subtype").trim_start_matches("AT_") {
        "SetStatistics"
        | "SetOptions"
        | "ResetOptions"
        | "ClusterOn"
        | "DropCluster"
        | "ValidateConstraint"
        | "AttachPartition"
        | "DetachPartitionFinalize" => Lock::ShareUpdateExclusive,
        "DetachPartition" if definition.get("PartitionCmd").has("concurrent") => {
            Lock::ShareUpdateExclusive
        }
        "SetRelOptions" | "ResetRelOptions" => {
            let is_live = |option: &Node<'_>| {
                let name = word(option, "defname");
                LIVE_OPTIONS.contains(&name)
                    || name.starts_with("autovacuum_")
                    || name.starts_with("vacuum_")
            };
            let all_live = of_kind(definition.get("List").get("items"), "DefElem").all(is_live);
            if all_live { Lock::ShareUpdateExclusive } else { Lock::AccessExclusive }
        }
        "AddConstraint" if word(definition.get("Constraint"), "contype") == "CONSTR_FOREIGN" => {
            Lock::ShareRowExclusive
        }
        subtype if subtype.contains("Trig") => Lock::ShareRowExclusive,
        _ => Lock::AccessExclusive,
    }
}

/// The parts that concern no other table than the target and those under it.
fn plain(planner: &mut Planner<'_>, alteration: Alteration<'_>, subtype: &str) -> Option<Safer> {
    let (target, name) = (alteration.target, word(alteration.command, "name"));
    let (own, members) = ([target.oid], planner.members(target));
    let table = planner.relation(target.oid)?;
    let is_partitioned = table.kind == Kind::Partitioned;
    let mut rewrite = |differs: &dyn Fn(&Relation) -> bool, change: &dyn Fn(&mut Relation)| {
        let judge = |table: &Relation| if differs(table) { Work::Rewrite } else { Work::None };
        let work = planner.reach(&own, target.lock, judge);
        planner.change(&own, change);
        Some(Safer::unless(work != Work::None))
    };
    match subtype {
        "SetLogged" | "SetUnLogged" => {
            let wanted = subtype == "SetUnLogged";
            return rewrite(&|own| own.is_unlogged != wanted, &|own| own.is_unlogged = wanted);
        }
        "SetTableSpace" => {
            return rewrite(&|own| own.tablespace != name, &|own| {
                name.clone_into(&mut own.tablespace)
            });
        }
        "SetAccessMethod" => {
            let method = Some(if name.is_empty() { "heap" } else { name }.to_owned());
            let safer = rewrite(&|own| own.access_method != method, &|own| {
                own.access_method.clone_from(&method)
            });
            planner.needs_version(15, "SET ACCESS METHOD");
            return safer;
        }
        _ => {}
    }
    match subtype {
        "SetExpression" => {
            planner.needs_version(17, "SET EXPRESSION");
            let work = planner.reach(&members, target.lock, |own| match own.column(name) {
                Some(column) if column.is_virtual => Work::scan_if(column.is_not_null),
                _ => Work::Rewrite,
            });
            return Some(Safer::unless(work != Work::None));
        }
        "DropNotNull" => {
            let has_it =
                planner.relation(target.oid)?.column(name).is_some_and(|own| own.is_not_null);
            if has_it || planner.catalog.version < 18 {
                planner.lock_all(&members, target.lock);
            }
            planner.change(&members, |own| {
                own.column_mut(name).into_iter().for_each(|column| column.is_not_null = false);
            });
        }
        "ColumnDefault" | "DropExpression" | "SetStatistics" | "SetStorage" => {
            planner.lock_all(&members, target.lock);
        }
        "AddIdentity" | "SetIdentity" | "DropIdentity" => {
            if is_partitioned && planner.catalog.version >= 17 {
                planner.lock_all(&members, target.lock);
            }
        }
        _ if subtype.contains("Trig") => {
            if planner.relation(target.oid)?.has_row_triggers {
                planner.lock_all(&members, target.lock);
            }
        }
        "SetOptions"
        | "ResetOptions"
        | "SetCompression"
        | "ChangeOwner"
        | "ClusterOn"
        | "DropCluster"
        | "DropOids"
        | "SetRelOptions"
        | "ResetRelOptions"
        | "AddOf"
        | "DropOf"
        | "ReplicaIdentity"
        | "GenericOptions"
        | "AlterColumnGenericOptions" => {}
        _ if subtype.ends_with("Rule") || subtype.ends_with("RowSecurity") => {}
        _ => {
            planner.cannot_judge(format_args!("the planner does not know `{}`", alteration.text));
            planner.touch(target.oid, target.lock, Work::Unknown);
            return None;
        }
    }
    Some(Safer::AsItIs)
}
