//! Swaps `pg_stats` for a subquery, since `ANALYZE` samples password hashes like any column.

use std::borrow::Cow;
use std::ops::Range;

use pg_query::protobuf::Token;

use super::relations::is_catalog;
use super::tokens::{self, Lexeme};
use pgwright_postgres::sql::checks::Mention;
use pgwright_postgres::{Error, Reason, Result};

/// `pg_stats` without the sampled values of the catalogs that hold credentials.
const MASKED: &str = " (SELECT * FROM pg_catalog.pg_stats WHERE schemaname <> 'pg_catalog' \
     OR tablename NOT IN ('pg_authid', 'pg_user_mapping', 'pg_subscription'))";

/// The SQL with the subquery in the place of each mention of `pg_stats`.
pub(super) fn masked<'s>(sql: &'s str, relations: &[Mention]) -> Result<Cow<'s, str>> {
    let is_statistics = |mention: &&Mention| {
        mention.name == "pg_stats" && mention.schema.as_deref().is_none_or(is_catalog)
    };
    let mentions: Vec<_> = relations.iter().filter(is_statistics).collect();
    if mentions.is_empty() {
        return Ok(Cow::Borrowed(sql));
    }
    let tokens = tokens::significant(sql)?;
    let edits: Option<Vec<_>> = mentions.iter().map(|mention| swap(&tokens, mention)).collect();
    // A subquery has no schema, so `pg_catalog.pg_stats.attname` must lose its first part.
    let schemas = tokens.windows(4).filter_map(|window| {
        let [schema, dot, name, Lexeme { kind: Token::Ascii46, .. }] = window else { return None };
        let parts = tokens::parse_name(sql.get(schema.span.start..name.span.end)?)?;
        (parts == ["pg_catalog", "pg_stats"])
            .then(|| (schema.span.start..dot.span.end, " ".to_owned()))
    });
    let masked =
        edits.and_then(|edits| tokens::edited(sql, edits.into_iter().chain(schemas).collect()));
    match masked {
        Some(masked) if super::tree::with_statements(&masked, |_| Ok(())).is_ok() => {
            Ok(masked.into())
        }
        _ => Err(Error::refused(
            Reason::DisallowedStatement,
            "`pg_stats` cannot be used in this way",
        )
        .with_hint("Read it with a plain FROM pg_stats.")),
    }
}

/// The bytes of a mention, and what replaces them. A view has no children, so `ONLY` and `*` go too.
fn swap(tokens: &[Lexeme], mention: &Mention) -> Option<(Range<usize>, String)> {
    let first = tokens.partition_point(|token| token.span.start < mention.offset);
    let last = (first + tokens::dotted_name(tokens.get(first..)?).len()).checked_sub(1)?;
    let kind = |place: Option<usize>| Some(tokens.get(place?)?.kind);
    let (first, last) = match (kind(first.checked_sub(2)), kind(first.checked_sub(1))) {
        (_, Some(Token::Only)) => (first - 1, last),
        (Some(Token::Only), Some(Token::Ascii40)) => (first - 2, last + 1),
        _ if kind(Some(last + 1)) == Some(Token::Ascii42) => (first, last + 1),
        _ => (first, last),
    };
    let (first, select) = match kind(first.checked_sub(1)) {
        Some(Token::Table) => (first - 1, " SELECT * FROM"),
        _ => (first, ""),
    };
    let alias = if mention.aliased { "" } else { " pg_stats" };
    Some((
        tokens.get(first)?.span.start..tokens.get(last)?.span.end,
        format!("{select}{MASKED}{alias} "),
    ))
}
