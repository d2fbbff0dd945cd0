//! What the rules come to in one database, for the operator's own commands.

use pgwright_postgres::sql::Statement;
use postgres_protocol::escape::escape_literal;

use super::{fragments, watch};
use crate::rules::{Pattern, Rules};

/// A row for each column of the users' tables and views, the hidden ones too: its schema, its
/// table, its name, whether that is a table and no partition, its type's category, and its mask.
pub fn inventory(rules: &Rules) -> Statement {
    let text = format!(
        "SELECT n.nspname, c.relname, a.attname, c.relkind IN ('r', 'p', 'f') AND NOT c.relispartition, t.typcategory, p.mask \
         FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace \
         JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped \
         JOIN pg_catalog.pg_type t ON t.oid = a.atttypid \
         LEFT JOIN {} p ON p.relid = c.oid AND p.attnum = a.attnum \
         WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'f', 'v', 'm') AND c.relpersistence <> 't' \
         ORDER BY n.nspname, c.relname, a.attnum",
        fragments::protected_columns(rules)
    );
    watch::own(text, Vec::new()).unprepared()
}

/// A query for the `relid` and `attnum` of each column whose value pgwright never needs, so that
/// its role need not read it. `reveals` are those that some spec shows.
pub fn unneeded_columns(rules: &Rules, reveals: &[Pattern]) -> String {
    let is_revealed = reveals.iter().map(|pattern| {
        let parts = [&pattern.schema, &pattern.table, &pattern.column];
        let [schema, table, column] = parts.map(|part| escape_literal(&fragments::like(part)));
        format!("n.nspname ILIKE {schema} AND c.relname ILIKE {table} AND a.attname ILIKE {column}")
    });
    let parts = [
        ("protected_columns", &*fragments::protected_columns(rules)),
        ("hidden_columns", &fragments::hidden_columns(rules)),
        ("hidden_tables", &fragments::hidden_tables(rules)),
        ("is_revealed", &fragments::any(is_revealed)),
    ];
    fragments::fill(include_str!("sql/unneeded_columns.sql"), &parts)
}
