//! The queries and the changes to rows that stand among a migration's DDL.

use crate::changes::catalog::{Oid, Relation};
use crate::changes::facts::{self, Test};
use crate::changes::locks::Lock;
use crate::changes::plan::Work;
use crate::changes::planner::Planner;
use crate::changes::syntax::{self, Name, word};
use crate::tree::Node;

/// How a statement finds the rows of one of its tables.
fn search(statement: &Node<'_>, table: &Relation) -> Work {
    let conditions = ["whereClause", "quals", "joinCondition"]
        .into_iter()
        .flat_map(|key| syntax::all(statement, key));
    let (mut filtered, mut fixed) = (Vec::new(), Vec::new());
    for condition in conditions {
        filtered.extend(syntax::columns_in(condition));
        let facts = facts::of_expression(condition).into_iter();
        fixed.extend(
            facts.filter(|fact| matches!(fact.test, Test::Among(_))).map(|fact| fact.column),
        );
    }
    let mut indexes = table.indexes.iter().filter(|index| index.is_plain);
    if indexes
        .clone()
        .any(|index| index.is_unique && index.keys.iter().all(|key| fixed.contains(key)))
    {
        Work::None
    } else if indexes.any(|index| index.keys.first().is_some_and(|key| filtered.contains(key)))
        || !syntax::all(statement, "limitCount").is_empty()
    {
        Work::Unknown
    } else {
        Work::Scan
    }
}

fn touch(planner: &mut Planner<'_>, statement: &Node<'_>, table: Oid, lock: Lock, searches: bool) {
    let work = planner
        .relation(table)
        .filter(|_| searches)
        .map_or(Work::None, |own| search(statement, own));
    planner.touch(table, lock, work);
    if planner.touch_of(table).is_some_and(|touch| touch.work == Work::Unknown) {
        let name = planner.name_of(table);
        planner.note(format!("Whether it scans {name} or uses an index depends on its plan."));
    }
}

/// Takes the tables that a query reads. Unless it `runs`, they are only looked up.
pub(super) fn read(planner: &mut Planner<'_>, query: &Node<'_>, runs: bool) -> Vec<Oid> {
    let ctes: Vec<_> = syntax::all(query, "ctename").into_iter().filter_map(Node::text).collect();
    let mut tables = Vec::new();
    for name in syntax::all(query, "RangeVar").into_iter().map(Name::of_relation) {
        let is_catalog =
            name.schema.as_deref().map_or(name.name.starts_with("pg_"), crate::is_catalog);
        if !is_catalog && (name.schema.is_some() || !ctes.contains(&name.name.as_str())) {
            tables.extend(planner.require(&name, false));
        }
    }
    for table in &tables {
        touch(planner, query, *table, Lock::AccessShare, runs);
        if runs && !is_only(query, planner.relation(*table)) {
            read_under(planner, *table, !syntax::all(query, "whereClause").is_empty());
        }
    }
    tables
}

/// Whether a query names a table with `ONLY`.
fn is_only(query: &Node<'_>, table: Option<&Relation>) -> bool {
    let mut ranges = syntax::all(query, "RangeVar").into_iter();
    !ranges
        .any(|own| own.has("inh") && table.is_some_and(|table| table.name == word(own, "relname")))
}

/// Takes what lies under a view or a parent that is read. With a filter, its plan decides the work.
pub(super) fn read_under(planner: &mut Planner<'_>, source: Oid, is_filtered: bool) {
    let work = if is_filtered { Work::Unknown } else { Work::Scan };
    for oid in planner.catalog.underlying(source).into_iter().skip(1) {
        planner.touch(oid, Lock::AccessShare, work);
    }
}

/// A query or a change to rows, with the changes in its CTEs.
pub(super) fn statement(planner: &mut Planner<'_>, root: &Node<'_>) {
    let mut inserted = Vec::new();
    for kind in ["InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt"] {
        for write in syntax::all(root, kind) {
            let Some(target) = planner.open(write.get("relation"), Lock::RowExclusive, false)
            else {
                continue;
            };
            touch(planner, write, target.oid, target.lock, kind != "InsertStmt");
            if planner.touch_of(target.oid).is_some_and(|touch| touch.work == Work::Scan) {
                planner.reach(&planner.members(target), target.lock, |_| Work::Scan);
            }
            let keys = planner.relation(target.oid).into_iter().flat_map(|own| &own.constraints);
            let checked: Vec<_> =
                keys.filter_map(|key| key.references).filter(|_| kind == "InsertStmt").collect();
            planner.lock_all(&checked, Lock::RowShare);
            let mut clauses = syntax::of_kind(write.get("mergeWhenClauses"), "MergeWhenClause");
            let deletes =
                kind == "DeleteStmt" || clauses.any(|own| word(own, "commandType") == "CMD_DELETE");
            planner.touch_of(target.oid).into_iter().for_each(|touch| touch.loses_data |= deletes);
            inserted.extend((kind == "InsertStmt").then_some(target.oid));
        }
    }
    let copied =
        read(planner, root, true).iter().filter_map(|oid| planner.catalog.rows(*oid)).max();
    planner.change(&inserted, |own| {
        own.rows = own.rows.map(|rows| rows.saturating_add(copied.unwrap_or(1)))
    });
    // Extensions do their DDL in functions, as in `SELECT create_hypertable(…)`.
    for call in syntax::all(root, "FuncCall").into_iter().filter(|_| root.has("SelectStmt")) {
        let name = Name::of_parts(&call.get("funcname").strings());
        let overloads = planner.catalog.overloads(&name, None);
        if overloads.is_empty()
            || overloads.iter().any(|own| own.is_volatile && own.schema != "pg_catalog")
        {
            planner.cannot_judge(format_args!("{name}() may lock or change any table"));
        }
    }
}
