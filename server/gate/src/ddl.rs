//! Holds DDL to the allowed kinds of object, and finds the names that it gives as plain strings.

use super::analysis::Analysis;
use super::changes::is_on;
use super::policy::Permission;
use super::statements::not_allowed;
use super::tree::Node;
use pgwright_postgres::Result;
use pgwright_postgres::sql::checks::Mention;

/// Parts of `ALTER TABLE` that change who may do what, or switch off a safeguard.
const GUARDED_ALTERATIONS: [&str; 6] = [
    "AT_ChangeOwner",
    "AT_Disable",
    "AT_EnableReplica",
    "AT_NoForceRowSecurity",
    "AT_GenericOptions",
    "AT_SetTableSpace",
];

pub(super) fn inspect(key: &str, statement: &Node<'_>, analysis: &mut Analysis) -> Result<()> {
    let kind = ["removeType", "objtype", "renameType", "objectType"]
        .iter()
        .find_map(|key| statement.get(key).text());
    // How many parts at the end of a dotted name lie inside the relation.
    let inner_parts = match kind.unwrap_or("OBJECT_TABLE").trim_start_matches("OBJECT_") {
        "TABLE" | "INDEX" | "VIEW" | "MATVIEW" | "SEQUENCE" | "TYPE" | "DOMAIN" | "SCHEMA" => 0,
        "COLUMN" | "TABCONSTRAINT" | "ATTRIBUTE" => 1,
        other => {
            return Err(not_allowed(
                &format!("DDL on a {}", other.to_lowercase()),
                Permission::Ddl,
            ));
        }
    };
    let mut alterations = statement
        .get("cmds")
        .items()
        .iter()
        .filter_map(|command| command.get("AlterTableCmd").get("subtype").text());
    if alterations.any(|name| GUARDED_ALTERATIONS.iter().any(|guarded| name.starts_with(guarded)))
        || statement.has("authrole")
        || is_on(statement.get("params"), "tablespace")
    {
        return Err(not_allowed(
            "changing an owner, a tablespace, a trigger, a rule or row security",
            Permission::Ddl,
        ));
    }

    // It would name every table, the hidden ones too.
    if key == "VacuumStmt" && !statement.has("rels") && is_on(statement.get("options"), "verbose") {
        return Err(not_allowed("VERBOSE without a table", Permission::Ddl));
    }

    let of_schema = kind == Some("OBJECT_SCHEMA");
    let schema_keys: &[&str] =
        if of_schema { &["subname", "newname"] } else { &["schemaname", "newschema"] };
    analysis
        .schemas
        .extend(schema_keys.iter().filter_map(|key| statement.get(key).text()).map(str::to_owned));

    let single = ["object", "domainname", "typeName"].map(|key| statement.get(key));
    let several =
        statement.get(if key == "TruncateStmt" { "relations" } else { "objects" }).items();
    for object in single.into_iter().chain(several) {
        let mut parts = dotted_name(object);
        parts.truncate(parts.len().saturating_sub(inner_parts));
        let Some(name) = parts.pop().map(str::to_owned) else { continue };
        if of_schema {
            analysis.schemas.push(name);
        } else {
            let schema = parts.pop().map(str::to_owned);
            analysis.relations.push(Mention {
                schema,
                name,
                written: true,
                offset: 0,
                aliased: false,
            });
        }
    }
    Ok(())
}

/// The parts of an object's name, in whichever node the grammar put them.
fn dotted_name<'n>(object: &'n Node<'_>) -> Vec<&'n str> {
    let range = object.get("RangeVar");
    let mut parts = object.strings();
    parts.extend(object.string());
    parts.extend(object.get("List").get("items").strings());
    parts.extend(object.get("TypeName").get("names").strings());
    parts
        .extend([range.get("schemaname"), range.get("relname")].into_iter().filter_map(Node::text));
    parts
}
