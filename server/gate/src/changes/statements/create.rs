//! New tables, views and sequences.

use super::alteration::Alteration;
use super::columns::Definition;
use super::constraints::{self, Declared};
use super::{partitions, rows};
use crate::changes::catalog::{Column, Constraint, Kind, Oid, Relation, Type};
use crate::changes::locks::Lock;
use crate::changes::plan::Work;
use crate::changes::planner::{Planner, Target};
use crate::changes::syntax::{self, Name, of_kind, word};
use crate::tree::Node;

/// Adds a relation to the catalog, unless its name is taken.
fn new(planner: &mut Planner<'_>, range: &Node<'_>, kind: Kind, is_optional: bool) -> Option<Oid> {
    let name = Name::of_relation(range);
    let schema = planner.catalog.home_of(&name);
    if planner.find(&Name { schema: Some(schema.clone()), ..name.clone() }).is_some() {
        let outcome = if is_optional { "Nothing is created" } else { "It will fail" };
        planner.note(format!("{outcome}: {name} exists."));
        return None;
    }
    let (oid, row_type) = (planner.catalog.new_oid(), planner.catalog.new_oid());
    planner.catalog.types.insert(
        row_type,
        Type { schema: schema.clone(), name: name.name.clone(), ..Type::default() },
    );
    let relation = Relation {
        schema,
        name: name.name,
        kind,
        rows: matches!(kind, Kind::Table | Kind::Materialized).then_some(0),
        is_unlogged: word(range, "relpersistence") == "u",
        access_method: Some("heap".to_owned()),
        ..Relation::default()
    };
    planner.catalog.relations.insert(oid, relation);
    planner.lock(oid, Lock::AccessExclusive);
    Some(oid)
}

/// Gives a new table the columns of another, and those of its checks that pass on.
fn copy_columns(planner: &mut Planner<'_>, from: Oid, to: Oid, with_checks: bool) -> Option<()> {
    let source = planner.relation(from)?.clone();
    planner.change(&[to], |own| {
        own.columns.extend(source.columns.iter().map(|own| Column {
            stored: None,
            is_local: false,
            ..own.clone()
        }));
        let checks = source.constraints.iter().filter(|own| with_checks && own.kind == 'c');
        own.constraints.extend(checks.map(|own| Constraint { oid: 0, ..own.clone() }));
    });
    Some(())
}

pub(super) fn table(planner: &mut Planner<'_>, statement: &Node<'_>, kind: Kind) -> Option<()> {
    let kind = if statement.has("partspec") { Kind::Partitioned } else { kind };
    let oid = new(planner, statement.get("relation"), kind, statement.has("if_not_exists"))?;
    if let [key] = statement.get("partspec").get("partParams").items() {
        let key = key.get("PartitionElem").get("name").text().map(str::to_owned);
        planner.change(&[oid], |own| own.partition_key.clone_from(&key));
    }
    for parent in statement.get("inhRelations").items() {
        let is_partition = statement.has("partbound");
        let lock = if is_partition { Lock::AccessExclusive } else { Lock::ShareUpdateExclusive };
        let parent = planner.open(parent, lock, false)?.oid;
        copy_columns(planner, parent, oid, true)?;
        if is_partition {
            let bound = statement.get("partbound");
            if partitions::lock_neighbours(planner, parent, Some(bound))? != Work::None {
                let itself = vec![format!("{};", planner.text)];
                let spared = partitions::sparing_default(planner, parent, bound, itself);
                planner.step.safer = spared.map(|statements| statements.join(" "));
            }
            partitions::adopt(planner, parent, oid, bound)?;
        } else {
            planner.catalog.link(parent, oid);
        }
    }
    let elements = statement.get("tableElts");
    for like in of_kind(elements, "TableLikeClause") {
        // The bit of `INCLUDING CONSTRAINTS`.
        let with_checks = like.get("options").size() & 4 != 0;
        let source = planner.open(like.get("relation"), Lock::AccessShare, false)?.oid;
        copy_columns(planner, source, oid, with_checks)?;
    }
    let mut declared = Vec::new();
    for definition in of_kind(elements, "ColumnDef").map(Definition) {
        let column = definition.column(planner);
        planner.change(&[oid], |own| own.columns.push(column.clone()));
        definition.create_sequence(planner, oid);
        declared
            .extend(definition.constraints().map(|own| (own, definition.0.get("colname").text())));
    }
    declared.extend(of_kind(elements, "Constraint").map(|own| (own, None)));
    let target = Target { oid, recurses: false, lock: Lock::AccessExclusive };
    let alteration =
        Alteration { target, command: statement, head: planner.text, text: planner.text };
    for (constraint, column) in declared {
        constraints::declare(
            planner,
            alteration,
            Declared { constraint, column, text: None, is_empty: true },
        );
    }
    // A table without rows has none to read.
    planner.touch_of(oid)?.work = Work::None;
    Some(())
}

/// `CREATE TABLE AS`, `SELECT INTO` and `CREATE MATERIALIZED VIEW`.
pub(super) fn from_query(
    planner: &mut Planner<'_>,
    statement: &Node<'_>,
    into: &Node<'_>,
    query: &Node<'_>,
) -> Option<()> {
    let kind = if word(statement, "objtype") == "OBJECT_MATVIEW" {
        Kind::Materialized
    } else {
        Kind::Table
    };
    let oid = new(planner, into.get("rel"), kind, statement.has("if_not_exists"))?;
    let reads = rows::read(planner, query, !into.has("skipData"));
    let rows = if into.has("skipData") {
        Some(0)
    } else {
        reads.iter().filter_map(|oid| planner.catalog.rows(*oid)).max()
    };
    let columns = columns_of(planner, query, &reads);
    planner.change(&[oid], |own| {
        (own.rows, own.columns) = (rows, columns.clone());
        own.reads = if kind == Kind::Materialized { reads.clone() } else { Vec::new() };
    });
    Some(())
}

/// The columns of a query of these tables. One that is computed has an unknown type.
fn columns_of(planner: &Planner<'_>, query: &Node<'_>, tables: &[Oid]) -> Vec<Column> {
    let known =
        || tables.iter().filter_map(|oid| planner.relation(*oid)).flat_map(|own| &own.columns);
    let copy = |own: &Column| Column {
        stored: None,
        is_not_null: false,
        is_virtual: false,
        ..own.clone()
    };
    let mut columns = Vec::new();
    for item in of_kind(query.get("SelectStmt").get("targetList"), "ResTarget") {
        let (value, source) = (item.get("val"), syntax::column(item.get("val")));
        if value.has("ColumnRef") && source.is_none() {
            columns.extend(known().map(copy));
        } else if let Some(name) = item.get("name").text().or(source) {
            let original = known().find(|own| Some(own.name.as_str()) == source);
            columns
                .push(Column { name: name.to_owned(), ..original.map(copy).unwrap_or_default() });
        }
    }
    columns
}

pub(super) fn view(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let name = Name::of_relation(statement.get("view"));
    let replaced = planner.find(&Name { schema: Some(planner.catalog.home_of(&name)), ..name });
    let oid = match replaced.filter(|_| statement.has("replace")) {
        Some(oid) => oid,
        None => new(planner, statement.get("view"), Kind::View, false)?,
    };
    planner.lock(oid, Lock::AccessExclusive);
    let reads = rows::read(planner, statement.get("query"), false);
    planner.change(&[oid], |own| own.reads.clone_from(&reads));
    Some(())
}

/// `CREATE SEQUENCE`, or with `exists`, `ALTER SEQUENCE`.
pub(super) fn sequence(
    planner: &mut Planner<'_>,
    statement: &Node<'_>,
    exists: bool,
) -> Option<()> {
    let range = statement.get("sequence");
    if exists {
        planner.open(range, Lock::ShareRowExclusive, statement.has("missing_ok"))?;
    } else {
        new(planner, range, Kind::Other, statement.has("if_not_exists"))?;
    }
    let owner = syntax::object_parts(syntax::option(statement.get("options"), "owned_by")?);
    let table = owner.split_last().map(|(_, table)| table).filter(|table| !table.is_empty())?;
    let table = planner.require(&Name::of_parts(table), false)?;
    planner.lock(table, Lock::AccessShare);
    Some(())
}

pub(super) fn composite(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let oid = new(planner, statement.get("typevar"), Kind::Composite, false)?;
    for definition in of_kind(statement.get("coldeflist"), "ColumnDef").map(Definition) {
        let column = definition.column(planner);
        planner.change(&[oid], |own| own.columns.push(column.clone()));
    }
    Some(())
}
