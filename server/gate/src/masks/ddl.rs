//! Refuses DDL that would copy a protected value, test one, or take a column out from under its rule.

use pgwright_postgres::sql::checks::Mention;
use pgwright_postgres::{Error, Reason, Result};

use super::fragments::protecting;
use super::names::Names;
use super::shape::{Protection, Shape};
use super::verdict::refusal;
use crate::rules::Rules;
use crate::tree::Node;

/// Parts of `ALTER TABLE` that read a column's values, or keep them without their origin.
const READS_VALUES: [&str; 3] = ["AT_AlterColumnType", "AT_DropExpression", "AT_SetExpression"];
/// Those that part a table from the relative whose rule may hold for it.
const PARTS_TABLES: [&str; 2] = ["AT_DetachPartition", "AT_DropInherit"];

/// Judges a statement by one protected relation that it names.
pub(super) fn check(
    statement: &Node<'_>,
    names: &Names<'_>,
    mention: &Mention,
    shape: &Shape,
) -> Result<()> {
    let reads_all = names.reads_all(mention, &|name| shape.has_column(name));
    if let Some((_, cause)) = shape.protections().find(|(name, _)| reads_all || names.spells(name))
    {
        return Err(refusal(cause, "a definition cannot use it"));
    }
    let mut causes = shape.protections().map(|(_, cause)| cause).chain(&shape.rows);
    let asked_for = causes.clone().find(|cause| cause.is_asked_for());
    let (rename, view) = (statement.get("RenameStmt"), statement.get("ViewStmt"));
    let alterations = statement.get("AlterTableStmt").get("cmds").items().iter();
    let alterations = alterations.map(|alteration| alteration.get("AlterTableCmd"));
    let is_one_of = |alteration: &Node<'_>, kinds: &[&str]| {
        alteration
            .get("subtype")
            .text()
            .is_some_and(|own| kinds.iter().any(|kind| own.starts_with(kind)))
    };
    let column = |node: &Node<'_>| shape.protection(node.text()?);

    // A materialized view would keep the values, and lose the trace of where they came from.
    let is_replaced =
        view.has("replace") && view.get("view").get("location").size() == mention.offset;
    let is_moved = statement.has("AlterObjectSchemaStmt")
        || rename.has("relation") && !rename.has("subname")
        || alterations.clone().any(|alteration| is_one_of(alteration, &PARTS_TABLES));
    // Such a name is taken for the catalog's, and not looked up.
    let takes_catalogs_name = statement.get("AlterObjectSchemaStmt").get("newschema").text()
        == Some("cron")
        || rename.get("newname").text().is_some_and(|name| {
            ["pg_", "gp_", "citus_"].iter().any(|start| name.starts_with(start))
        });
    // Its new parent's key, or a check that is added there, would test its values.
    let gains_parent = alterations.clone().any(|alteration| {
        let attached = alteration.get("def").get("PartitionCmd").get("name");
        let altered = statement.get("AlterTableStmt").get("relation");
        [("AT_AttachPartition", attached), ("AT_AddInherit", altered)].iter().any(
            |(kind, child)| {
                is_one_of(alteration, &[kind]) && child.get("location").size() == mention.offset
            },
        )
    });
    let mut changed = alterations.filter(|alteration| is_one_of(alteration, &READS_VALUES));
    let cause = (causes.next().filter(|_| is_replaced || gains_parent))
        .or(asked_for.filter(|_| is_moved))
        .or_else(|| {
            shape.protections().next().filter(|_| takes_catalogs_name).map(|(_, cause)| cause)
        })
        .or_else(|| column(rename.get("subname")))
        .or_else(|| changed.find_map(|alteration| column(alteration.get("name"))))
        .or_else(|| named(statement, shape));
    cause.map_or(Ok(()), |cause| Err(refusal(cause, "this change is refused")))
}

/// A column under a rule of the operator's that the statement names in any way, or a key to one.
fn named<'s>(node: &Node<'_>, shape: &'s Shape) -> Option<&'s Protection> {
    let mut key =
        shape.key.iter().filter_map(|place| shape.columns.get(*place)?.protection.as_ref());
    let is_referenced =
        node.get("pktable").get("relname").text() == Some(&shape.name) && !node.has("pk_attrs");
    let own = [
        node.get("String").get("sval"),
        node.get("IndexElem").get("name"),
        node.get("AlterTableCmd").get("name"),
    ];
    let own = own.into_iter().find_map(|name| shape.protection(name.text()?));
    let mut children = node.items().iter().chain(node.fields().iter().map(|(_, child)| child));
    (own.or_else(|| key.next().filter(|_| is_referenced)).filter(|cause| cause.is_asked_for()))
        .or_else(|| children.find_map(|child| named(child, shape)))
}

/// Refuses what reaches protected columns without naming their table.
pub(super) fn check_indirect(statement: &Node<'_>, names: &Names<'_>, rules: &Rules) -> Result<()> {
    let rename = statement.get("RenameStmt");
    // A new column takes over a child's column of that name, with its values.
    let is_ruled_and_read = |alteration: &Node<'_>| {
        let added = alteration.get("AlterTableCmd").get("def").get("ColumnDef").get("colname");
        added.text().is_some_and(|name| {
            names.spells(name) && protecting(rules).any(|pattern| pattern.has_column(name))
        })
    };
    let patterns = rules.tables().iter().chain(rules.columns().iter().map(|rule| &rule.pattern));
    let what = match rename.get("renameType").text() {
        _ if !rules.protects() => return Ok(()),
        Some("OBJECT_SCHEMA") if patterns.into_iter().any(|pattern| pattern.schema != "*") => {
            "renaming a schema"
        }
        Some("OBJECT_ATTRIBUTE") if rename.get("behavior").text() == Some("DROP_CASCADE") => {
            "renaming the columns of typed tables"
        }
        _ if statement.get("AlterDomainStmt").get("def").has("Constraint") => {
            "adding a check to a domain"
        }
        _ if statement.get("AlterTableStmt").get("cmds").items().iter().any(is_ruled_and_read) => {
            "using a column with a protected name in the statement that adds it"
        }
        _ => return Ok(()),
    };
    let message = format!("{what} is refused while the operator hides or masks anything");
    Err(Error::refused(Reason::ProtectedColumn, message))
}
