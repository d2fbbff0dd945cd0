//! Creating, altering, rebuilding and dropping an index.

use std::collections::BTreeMap;

use pg_query::protobuf::Token;

use super::drop;
use crate::changes::catalog::{Address, Class, Index, Oid, Relation};
use crate::changes::locks::Lock;
use crate::changes::plan::Work;
use crate::changes::planner::Planner;
use crate::changes::syntax::{self, Name, of_kind, word};
use crate::changes::text::quoted;
use crate::tree::Node;

fn lock_if(is_concurrent: bool, otherwise: Lock) -> Lock {
    if is_concurrent { Lock::ShareUpdateExclusive } else { otherwise }
}

pub(super) fn create(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let (range, is_concurrent) = (statement.get("relation"), statement.has("concurrent"));
    let target = planner.open(range, lock_if(is_concurrent, Lock::Share), false)?;
    let is_partitioned = planner.catalog.is_partitioned(target.oid);
    if is_concurrent {
        planner.waits_as(target.oid, Lock::Share);
        if is_partitioned {
            planner.note("It will fail: a partitioned table cannot be indexed concurrently. Plan it without CONCURRENTLY for a way that works.");
        }
    }
    let members = if target.recurses {
        planner.catalog.with_partitions(target.oid)
    } else {
        vec![target.oid]
    };
    planner.lock_all(&members, target.lock);
    let table = planner.relation(target.oid)?;
    let given = statement.get("idxname").text();
    let in_schema = |name: &str| Name { schema: Some(table.schema.clone()), name: name.to_owned() };
    if let Some(name) = given.filter(|name| planner.catalog.find_index(&in_schema(name)).is_some())
    {
        let outcome =
            if statement.has("if_not_exists") { "Nothing is built" } else { "It will fail" };
        planner.note(format!("{outcome}: the index {} exists.", quoted(name)));
        return Some(());
    }
    let elements = |key| of_kind(statement.get(key), "IndexElem");
    let plain = |key| elements(key).filter_map(|own| own.get("name").text().map(str::to_owned));
    let labels = elements("indexParams").chain(elements("indexIncludingParams")).map(|element| {
        let function = element.get("expr").get("FuncCall").get("funcname").strings().pop();
        element.get("name").text().or(function).unwrap_or("expr").to_owned()
    });
    let labels: Vec<_> = labels.collect();
    let keys: Vec<_> = plain("indexParams").collect();
    let definition = planner.text.split_after_name(range.get("location").size()).1;
    let index = Index {
        columns: [
            keys.clone(),
            plain("indexIncludingParams").collect(),
            syntax::columns_in(statement),
        ]
        .concat(),
        classed: elements("indexParams")
            .filter(|own| own.has("opclass"))
            .filter_map(|own| own.get("name").text().map(str::to_owned))
            .collect(),
        method: word(statement, "accessMethod").to_owned(),
        is_unique: statement.has("unique"),
        is_plain: !statement.has("whereClause") && keys.len() == elements("indexParams").count(),
        definition: Some(definition.to_string()),
        keys,
        ..Index::default()
    };
    let is_spare = |own: &Index| is_partitioned && !own.is_attached && own.serves_for(&index);
    let needs_it = |own: &Relation| !own.has_storage() || !own.indexes.iter().any(is_spare);
    let work = planner.reach(&members, target.lock, |own| Work::scan_if(needs_it(own)));

    let unique = if index.is_unique { "UNIQUE " } else { "" };
    let mut ahead = Vec::new();
    for oid in members {
        let own = planner.relation(oid)?;
        if !needs_it(own) {
            planner.change(&[oid], |own| {
                let taken = own.indexes.iter_mut().find(|own| is_spare(own));
                taken.into_iter().for_each(|own| own.is_attached = true);
            });
            continue;
        }
        let name = given
            .filter(|_| oid == target.oid)
            .map_or_else(|| own.choose_name(&labels, "idx"), str::to_owned);
        if own.has_storage() {
            ahead.push(format!(
                "CREATE {unique}INDEX CONCURRENTLY ON {} {definition};",
                planner.name_of(oid)
            ));
        }
        let is_attached = oid != target.oid;
        let made = Index { oid: planner.catalog.new_oid(), name, is_attached, ..index.clone() };
        planner.change(&[oid], |own| own.indexes.push(made.clone()));
    }
    if !is_concurrent && work != Work::None && planner.is_live(target.oid) {
        // The index of a partitioned table takes over those that its partitions have already.
        ahead.push(format!("{};", planner.text));
        planner.step.safer = if is_partitioned {
            Some(ahead.join(" "))
        } else {
            planner.text.concurrently(&[Token::Index])
        };
    }
    Some(())
}

pub(super) fn alter(
    planner: &mut Planner<'_>,
    name: &Name,
    statement: &Node<'_>,
    lock: Lock,
) -> Option<()> {
    let index = planner.require_index(name, statement.has("missing_ok"))?;
    let commands = || of_kind(statement.get("cmds"), "AlterTableCmd");
    let present = planner.catalog.find_index(name)?.1.tablespace.as_deref().unwrap_or("pg_default");
    let is_moved = commands()
        .any(|own| word(own, "subtype") == "AT_SetTableSpace" && word(own, "name") != present);
    planner.touch_index(index, lock, if is_moved { Work::Rewrite } else { Work::None });
    for attached in commands().map(|command| command.get("def").get("PartitionCmd").get("name")) {
        if attached.has("relname") {
            let attached = planner.require_index(&Name::of_relation(attached), false)?;
            planner.touch_index(attached, Lock::AccessExclusive, Work::None);
            planner.lock_all(&[index.0, attached.0], Lock::AccessShare);
        }
    }
    Some(())
}

pub(super) fn reindex(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let is_concurrent = syntax::is_on(statement.get("params"), "concurrently");
    let name = Name::of_relation(statement.get("relation"));
    let table = match word(statement, "kind") {
        "REINDEX_OBJECT_INDEX" => planner.require_index(&name, false)?.0,
        "REINDEX_OBJECT_TABLE" => planner.require(&name, false)?,
        _ => {
            planner.cannot_judge("it rebuilds the indexes of many tables, one after another");
            return None;
        }
    };
    let members = planner.catalog.with_partitions(table);
    planner.reach(&members, lock_if(is_concurrent, Lock::Share), |own| {
        Work::scan_if(!own.indexes.is_empty())
    });
    if is_concurrent {
        members.into_iter().for_each(|oid| planner.waits_as(oid, Lock::AccessExclusive));
    } else if planner.is_live(table) {
        planner.note("It also locks each index that it rebuilds, which blocks nearly every read of the table.");
        planner.step.safer = planner.text.concurrently(&[Token::Index, Token::Table]);
    }
    Some(())
}

pub(super) fn drop(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let (is_concurrent, cascades) = (statement.has("concurrent"), syntax::cascades(statement));
    let names = statement
        .get("objects")
        .items()
        .iter()
        .map(|own| Name::of_parts(&syntax::object_parts(own)));
    let found = names.filter_map(|name| {
        Some((planner.require_index(&name, statement.has("missing_ok"))?, name))
    });
    let found: Vec<((Oid, Oid), Name)> = found.collect();
    let mut safer = Some(Vec::new()).filter(|_| !is_concurrent && !cascades);
    for ((table, index), name) in found {
        if is_concurrent {
            planner.lock(table, Lock::ShareUpdateExclusive);
            planner.waits_as(table, Lock::AccessExclusive);
            let schema = planner.relation(table)?.schema.clone();
            planner
                .step
                .dropped
                .push(format!("index {}", Name { schema: Some(schema), name: name.name.clone() }));
        } else {
            planner.lock_all(&planner.catalog.with_partitions(table), Lock::AccessExclusive);
            drop::dependents(
                planner,
                &[Address::whole(Class::Relation, index)],
                cascades,
                &mut BTreeMap::new(),
            );
        }
        planner.change(&[table], |own| own.indexes.retain(|own| own.oid != index));
        safer = safer.filter(|_| planner.is_live(table) && !planner.catalog.is_partitioned(table));
        let optional = if statement.has("missing_ok") { "IF EXISTS " } else { "" };
        safer
            .iter_mut()
            .for_each(|own| own.push(format!("DROP INDEX CONCURRENTLY {optional}{name};")));
    }
    planner.step.safer = safer.filter(|own| !own.is_empty()).map(|own| own.join(" "));
    Some(())
}
