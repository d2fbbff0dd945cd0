//! The tables and views that a statement may not touch, as far as their names tell.

use super::policy::Policy;
use pgwright_postgres::Missing;
use pgwright_postgres::{Error, Reason, Result};

/// Catalogs that hold credentials, or the raw data of other tables.
const SECRET: &[&str] = &[
    "pg_authid",
    "pg_shadow",
    "pg_user_mapping",
    "pg_user_mappings",
    "user_mapping_options",
    "_pg_user_mappings",
    "pg_subscription",
    "pg_hba_file_rules",
    "pg_ident_file_mappings",
    "pg_file_settings",
    "pg_largeobject",
    "pg_statistic",
    "pg_statistic_ext_data",
    "citus_stats",
    "pg_dist_authinfo",
    "pg_dist_poolinfo",
    "pg_password_history",
];

/// Catalogs that show sample values from the tables of every schema.
const SAMPLES: &[&str] = &[
    "pg_stats",
    "pg_stats_ext",
    "pg_stats_ext_exprs",
    "pg_statistic",
    "pg_statistic_ext",
    "pg_statistic_ext_data",
];

/// Whether a schema is one of PostgreSQL's catalogs, which a schema policy leaves readable.
pub fn is_catalog(schema: &str) -> bool {
    schema == "pg_catalog" || schema == "information_schema"
}

/// Refuses a relation whose rows no caller may read under `policy`.
pub(super) fn check_readable(schema: Option<&str>, name: &str, policy: &Policy) -> Result<()> {
    let built_in = schema.is_none_or(is_catalog);
    let toast =
        schema.map_or(name.starts_with("pg_toast_"), |schema| schema.starts_with("pg_toast"));
    if toast || built_in && SECRET.contains(&name) {
        return Err(Error::refused(
            Reason::DisallowedSchema,
            format!("`{name}` can hold credentials"),
        )
        .with_hint(
            "Read pg_roles for roles, pg_foreign_server for servers, or pg_stats for statistics.",
        ));
    }
    if built_in && policy.is_set() && SAMPLES.contains(&name) {
        let message =
            format!("`{name}` shows values from schemas that this connection may not see");
        return Err(Error::refused(Reason::DisallowedSchema, message)
            .with_hint("Query the table itself.")
            .with_missing(Missing::Statistics));
    }
    Ok(())
}

/// Refuses a relation that a caller may not hand to a tool by name, where it could not be masked.
pub fn check_nameable(schema: &str, name: &str, policy: &Policy) -> Result<()> {
    if (schema, name) == ("pg_catalog", "pg_stats") {
        return Err(Error::refused(Reason::DisallowedSchema, "`pg_stats` can hold credentials")
            .with_missing(Missing::Rows));
    }
    check_readable(Some(schema), name, policy)
}

/// Refuses a schema that the policy hides, or a write to one of PostgreSQL's own.
pub(super) fn check_schema(schema: &str, written: bool, policy: &Policy) -> Result<()> {
    if written && (is_catalog(schema) || schema.starts_with("pg_")) {
        return Err(system_write(schema));
    }
    check_visible(schema, policy)
}

/// Refuses a schema that the policy hides. The catalogs stay readable under any policy.
pub fn check_visible(schema: &str, policy: &Policy) -> Result<()> {
    if is_catalog(schema) || policy.allows(schema) { Ok(()) } else { Err(hidden_schema(schema)) }
}

pub(super) fn hidden_schema(schema: &str) -> Error {
    Error::refused(
        Reason::DisallowedSchema,
        format!("this connection may not use the schema `{schema}`"),
    )
    .with_missing(Missing::Schemas)
}

pub(super) fn system_write(schema: &str) -> Error {
    Error::refused(
        Reason::DisallowedSchema,
        format!("`{schema}` is PostgreSQL's own, and is never written"),
    )
    .with_hint("Change only ordinary, permanent tables.")
}
