//! New names and new schemas.

use crate::changes::catalog::Kind;
use crate::changes::locks::Lock;
use crate::changes::plan::Work;
use crate::changes::planner::Planner;
use crate::changes::syntax::{self, Name, word};
use crate::tree::Node;

pub(super) fn rename(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let (old, new) = (word(statement, "subname"), word(statement, "newname"));
    let (range, is_optional) = (statement.get("relation"), statement.has("missing_ok"));
    let kind = word(statement, "renameType").trim_start_matches("OBJECT_");
    let object = Name::of_parts(&syntax::object_parts(statement.get("object")));
    let catalog = &mut *planner.catalog;
    match kind {
        "SCHEMA" => {
            let relations = catalog.relations.values_mut().map(|own| &mut own.schema);
            let schemas = relations.chain(catalog.types.values_mut().map(|own| &mut own.schema));
            schemas.filter(|own| *own == old).for_each(|own| new.clone_into(own));
            return Some(());
        }
        "TYPE" | "DOMAIN" => {
            let oid = catalog.find_type(&object)?;
            new.clone_into(&mut catalog.types.get_mut(&oid)?.name);
            return Some(());
        }
        _ if !range.has("relname") => return Some(()),
        _ => {}
    }
    let name = Name::of_relation(range);
    if kind == "INDEX" || catalog.find_index(&name).is_some() {
        let (table, index) = planner.require_index(&name, is_optional)?;
        let lock = if kind == "INDEX" { Lock::ShareUpdateExclusive } else { Lock::AccessExclusive };
        planner.touch_index((table, index), lock, Work::None);
        planner.change(&[table], |own| {
            own.indexes
                .iter_mut()
                .filter(|own| own.oid == index)
                .for_each(|own| new.clone_into(&mut own.name));
        });
        return Some(());
    }
    let target = planner.open(range, Lock::AccessExclusive, is_optional)?;
    let table = planner.relation(target.oid)?;
    let members = match kind {
        "COLUMN" => planner.members(target),
        "ATTRIBUTE" => planner.catalog.family(target.oid),
        "TABCONSTRAINT"
            if table.constraint(old).is_some_and(|own| own.kind == 'c' && own.is_inheritable) =>
        {
            planner.members(target)
        }
        "TRIGGER" if table.kind == Kind::Partitioned && planner.catalog.version >= 15 => {
            planner.members(target)
        }
        _ => vec![target.oid],
    };
    planner.lock_all(&members, target.lock);
    planner.change(&members, |own| match kind {
        "COLUMN" | "ATTRIBUTE" => own.rename_column(old, new),
        "TABCONSTRAINT" => {
            let constraints = own.constraints.iter_mut().map(|own| &mut own.name);
            let names = constraints.chain(own.indexes.iter_mut().map(|own| &mut own.name));
            names.filter(|own| *own == old).for_each(|own| new.clone_into(own));
        }
        "TRIGGER" | "RULE" | "POLICY" => {}
        _ => new.clone_into(&mut own.name),
    });
    if kind == "COLUMN" {
        let keys = planner.catalog.relations.values_mut().flat_map(|own| &mut own.constraints);
        let keys = keys.filter(|key| key.references.is_some_and(|oid| members.contains(&oid)));
        let names = keys.flat_map(|key| &mut key.referenced_columns);
        names.filter(|own| *own == old).for_each(|own| new.clone_into(own));
    } else if matches!(kind, "TRIGGER" | "RULE" | "POLICY") {
        let all = planner.catalog.named.iter_mut().filter(|own| own.table == Some(target.oid));
        all.filter(|own| own.name == old).for_each(|own| new.clone_into(&mut own.name));
    }
    if matches!(kind, "TABLE" | "VIEW" | "COLUMN") && planner.is_live(target.oid) {
        planner.note("Running code that uses the old name fails from then on.");
    }
    Some(())
}

pub(super) fn set_schema(planner: &mut Planner<'_>, statement: &Node<'_>) -> Option<()> {
    let schema = word(statement, "newschema");
    if statement.has("relation") {
        let target = planner.open(
            statement.get("relation"),
            Lock::AccessExclusive,
            statement.has("missing_ok"),
        )?;
        planner.change(&[target.oid], |own| (own.schema, own.is_moved) = (schema.to_owned(), true));
    } else if ["OBJECT_TYPE", "OBJECT_DOMAIN"].contains(&word(statement, "objectType")) {
        let oid = planner
            .catalog
            .find_type(&Name::of_parts(&syntax::object_parts(statement.get("object"))))?;
        schema.clone_into(&mut planner.catalog.types.get_mut(&oid)?.schema);
    }
    Some(())
}
