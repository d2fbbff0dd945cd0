//! The tables and views that a statement may not touch, as far as their names tell.

use std::borrow::Cow;

use pg_query::protobuf::Token;

use crate::config::SchemaPolicy;
use crate::sql::checks::Mention;
use crate::{Error, Reason, Result};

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

/// `pg_stats` without the sampled values of the catalogs that hold credentials.
const MASKED_STATISTICS: &str = "(SELECT * FROM pg_catalog.pg_stats WHERE schemaname <> 'pg_catalog' \
     OR tablename NOT IN ('pg_authid', 'pg_user_mapping', 'pg_subscription'))";

/// Whether a schema is one of PostgreSQL's catalogs, which a schema policy leaves readable.
pub fn is_catalog(schema: &str) -> bool {
    schema == "pg_catalog" || schema == "information_schema"
}

/// Refuses a relation whose rows no caller may read under `policy`.
pub(super) fn check_readable(
    schema: Option<&str>,
    name: &str,
    policy: &SchemaPolicy,
) -> Result<()> {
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
            .with_hint("Query the table itself, or call table_stats."));
    }
    Ok(())
}

/// Refuses a relation that a caller may not hand to a tool by name, where it could not be masked.
pub(crate) fn check_nameable(schema: &str, name: &str, policy: &SchemaPolicy) -> Result<()> {
    if (schema, name) == ("pg_catalog", "pg_stats") {
        return Err(Error::refused(Reason::DisallowedSchema, "`pg_stats` can hold credentials")
            .with_hint("Read it with run_query."));
    }
    check_readable(Some(schema), name, policy)
}

/// Refuses a schema that the policy hides, or a write to one of PostgreSQL's own.
pub(super) fn check_schema(schema: &str, written: bool, policy: &SchemaPolicy) -> Result<()> {
    if written && (is_catalog(schema) || schema.starts_with("pg_")) {
        return Err(system_write(schema));
    }
    check_visible(schema, policy)
}

/// Refuses a schema that the policy hides. The catalogs stay readable under any policy.
pub(crate) fn check_visible(schema: &str, policy: &SchemaPolicy) -> Result<()> {
    if is_catalog(schema) || policy.allows(schema) { Ok(()) } else { Err(hidden_schema(schema)) }
}

pub(super) fn hidden_schema(schema: &str) -> Error {
    Error::refused(
        Reason::DisallowedSchema,
        format!("this connection may not use the schema `{schema}`"),
    )
    .with_hint("Call list_schemas for the schemas that it may use.")
}

pub(super) fn system_write(schema: &str) -> Error {
    Error::refused(
        Reason::DisallowedSchema,
        format!("`{schema}` is PostgreSQL's own, and is never written"),
    )
    .with_hint("Change only ordinary, permanent tables.")
}

/// Swaps each `pg_stats` for a subquery, since `ANALYZE` samples password hashes like any column.
pub(super) fn mask_statistics<'s>(sql: &'s str, relations: &[Mention]) -> Result<Cow<'s, str>> {
    let is_statistics = |mention: &&Mention| {
        mention.name == "pg_stats" && mention.schema.as_deref().is_none_or(is_catalog)
    };
    let mut mentions: Vec<_> = relations.iter().filter(is_statistics).collect();
    if mentions.is_empty() {
        return Ok(Cow::Borrowed(sql));
    }
    let tokens = super::tokens::significant(sql)?;
    let mut masked = sql.to_owned();
    mentions.sort_by_key(|mention| std::cmp::Reverse(mention.offset));
    for mention in mentions {
        let first = tokens.partition_point(|token| token.span.start < mention.offset);
        let name = super::tokens::dotted_name(&tokens[first..]);
        let end = name.last().ok_or_else(|| Error::internal("a relation has no token"))?.span.end;
        let alias = if mention.aliased { "" } else { " pg_stats" };
        match tokens[..first].last().filter(|before| before.kind == Token::Table) {
            Some(table) => masked.replace_range(
                table.span.start..end,
                &format!("SELECT * FROM {MASKED_STATISTICS}{alias} "),
            ),
            None => {
                masked.replace_range(mention.offset..end, &format!("{MASKED_STATISTICS}{alias} "))
            }
        }
    }
    // A subquery cannot stand everywhere that a name can, as after `ONLY`.
    super::tree::with_statements(&masked, |_| Ok(())).map_err(|_| {
        Error::refused(Reason::DisallowedStatement, "`pg_stats` cannot be used in this way")
            .with_hint("Read it with a plain FROM pg_stats, without ONLY, * or TABLESAMPLE.")
    })?;
    Ok(Cow::Owned(masked))
}
