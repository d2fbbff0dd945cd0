//! Changing a column's type.

use std::collections::BTreeMap;

use super::alteration::{Alteration, Safer};
use super::columns::{Definition, existing};
use super::{drop, types};
use crate::changes::catalog::{Address, Class, Column, Index, Oid, Relation};
use crate::changes::locks::Lock;
use crate::changes::plan::Work;
use crate::changes::planner::{Lost, Planner, has_value};
use crate::changes::syntax;
use crate::changes::text::quoted;
use crate::tree::Node;

/// The types through which `USING` casts a column, from the first. `None` if it does anything else.
fn casts<'n>(using: &'n Node<'n>, column: &str) -> Option<Vec<&'n Node<'n>>> {
    match syntax::unwrapped(using) {
        ("", _) => Some(Vec::new()),
        ("CollateClause", inner) => casts(inner.get("arg"), column),
        ("TypeCast", cast) => {
            Some([casts(cast.get("arg"), column)?, vec![cast.get("typeName")]].concat())
        }
        _ => (syntax::column(using) == Some(column)).then(Vec::new),
    }
}

/// `retyped` holds the columns whose type the statement has changed so far, and whether that rewrites.
pub(super) fn judge(
    planner: &mut Planner<'_>,
    alteration: Alteration<'_>,
    lost: &mut BTreeMap<Oid, Lost>,
    retyped: &mut Vec<(String, bool)>,
) -> Option<Safer> {
    let (target, old) = (alteration.target, existing(planner, alteration)?);
    let definition = Definition(alteration.command.get("def").get("ColumnDef"));
    let (new, members) = (definition.column(planner), planner.members(target));
    let written = casts(definition.0.get("raw_default"), &old.name);
    let through =
        written.iter().flatten().map(|cast| planner.catalog.typed(cast).unwrap_or_default());
    let chain: Vec<_> =
        [old.typed.clone()].into_iter().chain(through).chain([new.typed.clone()]).collect();
    let catalog = &*planner.catalog;
    let conversions = || chain.iter().zip(chain.iter().skip(1));
    let rewrites = written.is_none() || conversions().any(|(from, to)| catalog.rewrites(from, to));
    let last = chain.len() - 2;
    let can_lose =
        conversions().enumerate().any(|(at, (from, to))| catalog.can_lose(from, to, at < last));
    // A value is lost if it does not come back as it was.
    let round_trip = catalog.round_trip(&chain);
    let (collates_alike, sorts_alike) =
        (old.collation == new.collation, catalog.sorts_alike(&old.typed, &new.typed));
    let is_rebuilt = |index: &Index| {
        let keeps_order = collates_alike && (sorts_alike || index.classed.contains(&old.name));
        let is_kept = index.is_plain
            && !index.is_attached
            && (keeps_order || !index.keys.contains(&old.name));
        index.columns.contains(&old.name) && !is_kept
    };
    note_users(planner, target.oid, &old);

    let is_known = chain.iter().all(|typed| typed.oid != 0);
    if !is_known && written.is_some() {
        types::unknown(planner, definition.0.get("typeName"));
    }
    let work = planner.reach(&members, target.lock, |own| {
        let mut checks = own.constraints.iter().filter(|own| own.kind == 'c' && own.is_valid);
        match written {
            Some(_) if !is_known => Work::Unknown,
            _ if rewrites && !old.is_virtual => Work::Rewrite,
            _ => Work::scan_if(
                own.indexes.iter().any(is_rebuilt)
                    || checks.any(|own| own.columns.contains(&old.name)),
            ),
        }
    });
    retyped.push((old.name.clone(), rewrites));
    // A key is checked anew if the table is rewritten, for whichever column.
    let is_rewritten = retyped.iter().any(|(_, rewrites)| *rewrites);
    for oid in &members {
        retyped.iter().for_each(|(name, _)| recreate_keys(planner, *oid, name, is_rewritten));
        let stored = planner.relation(*oid)?.column(&old.name).and_then(|own| own.stored.as_ref());
        let condition = stored.map(|(_, name, _)| match &round_trip {
            _ if written.is_none() => "true".to_owned(),
            Some((casts, plain)) => format!("{0}{casts} IS DISTINCT FROM {0}{plain}", quoted(name)),
            None => has_value(name),
        });
        if let Some(condition) = condition.filter(|_| written.is_none() || can_lose) {
            drop::lose_values(lost, *oid, condition);
        }
    }
    let change = |own: &mut Relation| {
        if let Some(column) = own.column_mut(&old.name) {
            (column.typed, column.collation) = (new.typed.clone(), new.collation.clone());
        }
    };
    planner.change(&members, change);
    if work == Work::Rewrite && planner.is_live(target.oid) && target.lock == Lock::AccessExclusive
    {
        planner.note("No SQL changes this type without a rewrite. To avoid one, add a column of the new type, fill it in batches, and move the application to it.");
    }
    Some(Safer::unless(work != Work::None))
}

/// Takes in the foreign keys from and to a column, which are made anew when its type changes.
fn recreate_keys(planner: &mut Planner<'_>, table: Oid, column: &str, is_rewritten: bool) {
    let mut others = Vec::new();
    for (oid, relation) in &planner.catalog.relations {
        for key in &relation.constraints {
            let has = |columns: &[String]| columns.iter().any(|own| own == column);
            if key.references == Some(table) && has(&key.referenced_columns) {
                others.push((*oid, Work::scan_if(is_rewritten && key.is_valid)));
            } else if *oid == table && has(&key.columns) {
                others.extend(key.references.map(|referenced| (referenced, Work::None)));
            }
        }
    }
    for (oid, work) in others {
        planner.touch(oid, Lock::AccessExclusive, work);
    }
}

/// Says that PostgreSQL refuses the change while a view, a trigger, a policy or a generated column
/// uses the column.
fn note_users(planner: &mut Planner<'_>, table: Oid, column: &Column) -> Option<()> {
    let seed = Address { class: Class::Relation, oid: table, part: column.stored.as_ref()?.0 };
    planner.wants.seeds.insert(seed);
    let users = planner.catalog.going.iter().filter(|own| {
        own.seed == seed
            && own.needs_cascade
            && [Class::Relation, Class::Trigger, Class::Policy].contains(&own.address.class)
    });
    let users = drop::names_in_the_way(planner, users)?;
    let unless =
        if planner.is_first { "" } else { ", unless an earlier statement has changed that" };
    let column = quoted(&column.name);
    planner.note(format!("It will fail, because {column} is used by {users}{unless}."));
    Some(())
}
