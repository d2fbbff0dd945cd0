//! The rules as SQL, for questions about a whole database.
//!
//! Each fragment is a subquery or a condition in parentheses. A `{name}` in its file stands for
//! another fragment.

use postgres_protocol::escape::escape_literal;

use crate::rules::{Mask, Pattern, Rule, Rules};

/// What every name of a credential holds.
pub(super) const STEMS: &str = "pass|pw|secret|token|key|otp|_digest|(?:backup|recovery)_?code";

/// A file's SQL without its comments, with each `{name}` filled in. What is filled in is not read again.
pub(super) fn fill(template: &str, parts: &[(&str, &str)]) -> String {
    let lines = template.lines().map(str::trim).filter(|line| !line.starts_with("--"));
    let template = lines.collect::<Vec<_>>().join(" ");
    let mut pieces = template.split('{');
    let mut sql = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let filled = piece.split_once('}').and_then(|(name, rest)| {
            parts.iter().find(|(known, _)| *known == name).map(|(_, part)| [*part, rest])
        });
        sql.extend(filled.unwrap_or(["{", piece]));
    }
    sql
}

/// A condition on pg_attribute `a`.
pub(super) fn is_credential() -> String {
    fill(include_str!("sql/is_credential.sql"), &[("stems", STEMS)])
}

/// One part of a pattern, for `ILIKE`.
pub(super) fn like(part: &str) -> String {
    part.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_").replace('*', "%")
}

/// A condition on a column's name: whether any of the patterns could be about it.
pub(super) fn is_named<'p>(name: &str, patterns: impl Iterator<Item = &'p Pattern>) -> String {
    any(patterns.map(|pattern| format!("{name} ILIKE {}", escape_literal(&like(&pattern.column)))))
}

pub(super) fn any(conditions: impl Iterator<Item = String>) -> String {
    format!("({})", conditions.reduce(|all, one| all + " OR " + &one).unwrap_or("false".to_owned()))
}

/// The patterns that hide or mask columns.
pub(super) fn protecting(rules: &Rules) -> impl Iterator<Item = &Pattern> {
    rules.columns().iter().filter(|rule| rule.mask.is_some()).map(|rule| &rule.pattern)
}

/// The OIDs of the denied tables, and of what belongs to them.
pub(super) fn hidden_tables(rules: &Rules) -> String {
    if rules.tables().is_empty() {
        return "(SELECT 0::oid AS oid WHERE false)".to_owned();
    }
    let is_denied = any(rules.tables().iter().map(|pattern| {
        let [schema, table] = [&pattern.schema, &pattern.table].map(|part| escape_literal(&like(part)));
        format!(
            "c.relname ILIKE {table} AND (SELECT n.nspname ILIKE {schema} FROM pg_catalog.pg_namespace n WHERE n.oid = c.relnamespace)"
        )
    }));
    fill(include_str!("sql/hidden_tables.sql"), &[("is_denied_table", &is_denied)])
}

/// The `relid` and `attnum` of the denied columns.
pub(super) fn hidden_columns(rules: &Rules) -> String {
    let denials: Vec<_> =
        rules.columns().iter().filter(|rule| rule.mask == Some(Mask::Denied)).collect();
    if denials.is_empty() {
        return "(SELECT 0::oid AS relid, 0::int2 AS attnum WHERE false)".to_owned();
    }
    let denied = ruled_columns(&denials, &is_named("a.attname", rules.with_mask(Mask::Denied)));
    fill(include_str!("sql/hidden_columns.sql"), &[("denied_columns", &denied)])
}

/// The `classid` and `objid` of whatever names something denied.
pub(super) fn revealing(rules: &Rules) -> String {
    if !rules.denies() {
        return "(SELECT 0::oid AS classid, 0::oid AS objid WHERE false)".to_owned();
    }
    let (tables, columns) = (hidden_tables(rules), hidden_columns(rules));
    fill(
        include_str!("sql/revealing.sql"),
        &[("hidden_tables", &tables), ("hidden_columns", &columns)],
    )
}

/// A subquery of the `relid`, `attnum` and `mask` of each column that is protected or may be.
pub(super) fn protected_columns(rules: &Rules) -> String {
    let is_candidate =
        format!("(a.attname ~* '{STEMS}' OR {})", is_named("a.attname", protecting(rules)));
    let ruled = ruled_columns(&rules.columns().iter().collect::<Vec<_>>(), &is_candidate);
    let parts = [
        ("ruled_columns", &*ruled),
        ("is_credential", &is_credential()),
        ("hidden_tables", &hidden_tables(rules)),
    ];
    fill(include_str!("sql/protected_columns.sql"), &parts)
}

fn ruled_columns(rules: &[&Rule], is_candidate: &str) -> String {
    if rules.is_empty() {
        return format!(
            "(SELECT a.attrelid, a.attnum, a.attname, a.atttypid, NULL::text AS mask FROM pg_catalog.pg_attribute a \
             WHERE a.attrelid >= 16384 AND a.attnum > 0 AND NOT a.attisdropped AND {is_candidate})"
        );
    }
    let rows = rules.iter().enumerate().map(|(rank, Rule { pattern, mask })| {
        let parts = [&pattern.schema, &pattern.table, &pattern.column];
        let parts = parts.map(|part| escape_literal(&like(part))).join(", ");
        format!("({rank}, {parts}, '{}')", mask.map_or("revealed", Mask::name))
    });
    let rows = rows.collect::<Vec<_>>().join(", ");
    let rules =
        format!("(SELECT * FROM (VALUES {rows}) rules(rank, schema, name, attribute, mask))");
    fill(
        include_str!("sql/ruled_columns.sql"),
        &[("rules", &rules), ("is_candidate", is_candidate)],
    )
}

/// A number that changes with the names and relatives of the relations in an array of OIDs.
pub(super) fn kin(related: &str) -> String {
    fill(include_str!("sql/kin.sql"), &[("related", related)])
}
