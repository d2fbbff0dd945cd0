//! The statements that go ahead of another, and stop it unless a shape still holds.
//!
//! The first is only parsed and described. That locks the relation, so that it cannot change
//! before the statement has run, and shows its columns at a cost of microseconds. Where more than
//! the columns matters, a guard follows.
//!
//! Pgpool-II hangs on a description unless a statement then runs on the same server. So all of
//! these go to the primary: the first by its comment, and the others by naming a catalog.

use std::sync::{Arc, LazyLock};

use pgwright_postgres::result::Table;
use pgwright_postgres::sql::checks::{Checks, Description};
use pgwright_postgres::sql::{Bind, Statement, trusted};

use super::fragments;
use super::lens::{Lens, Viewpoint};
use super::shape::{Evidence, Name, Shape};
use crate::guard::{MARK, OUTDATED};

const HAS_RELATIVES: &str = "(EXISTS (SELECT FROM pg_catalog.pg_inherits i WHERE i.inhrelid = c.oid) \
     OR c.relhassubclass AND EXISTS (SELECT FROM pg_catalog.pg_inherits i WHERE i.inhparent = c.oid))";

/// What is assumed of one name.
pub enum Watch<'w> {
    /// That it has this shape.
    Known(&'w Shape),
    /// That it is a table with nothing that a rule could match. Most are, so this spares a lookup.
    Plain,
    /// That there is no such relation.
    Absent,
}

impl Watch<'_> {
    /// Has PostgreSQL describe the relation, and fails if that is not as expected.
    pub fn description(&self, name: &Name) -> Statement {
        let text = format!("/*NO LOAD BALANCE*/ TABLE {name}");
        let mut statement = trusted::statement(text, Checks::default()).describe_only();
        statement.checks.expected = match self {
            Self::Known(shape) => Some(Arc::clone(&shape.description)),
            Self::Plain => None,
            Self::Absent => Some(Arc::new(Description::default())),
        };
        statement
    }

    /// The guard for what a description does not show.
    pub fn guard(&self, name: &Name, viewpoint: Viewpoint<'_>) -> Option<Statement> {
        static DIGEST: LazyLock<String> = LazyLock::new(|| {
            // Hidden in subqueries, the arrays do not make PostgreSQL plan each call anew.
            let digest = fragments::digest("(SELECT $1::oid[])", "(SELECT $2::oid[])");
            format!("SELECT {} FROM {digest} c(oid) WHERE c.oid <> $3::int8", failure())
        });
        let shape = match self {
            Self::Known(shape) => shape,
            Self::Plain => return Some(plain(name, viewpoint)),
            Self::Absent => return None,
        };
        let oids = |oids: &[u32]| Bind::array(oids.iter().map(u32::to_string));
        match &shape.evidence {
            Evidence::None => None,
            Evidence::Alone { schema } => {
                let moved = "c.relnamespace <> pg_catalog.to_regnamespace(pg_catalog.quote_ident($2)) IS NOT FALSE";
                let text = format!(
                    "SELECT {} FROM pg_catalog.pg_class c WHERE c.oid = $1 AND ({HAS_RELATIVES} OR {moved})",
                    failure()
                );
                Some(own(text, vec![Bind::oid(shape.description.table_oid), Bind::text(schema)]))
            }
            Evidence::Digest { defined, related, digest } => {
                Some(own(DIGEST.clone(), vec![oids(defined), oids(related), Bind::text(digest)]))
            }
        }
    }

    /// The shape of a relation that passed [`Self::Plain`], from the answers to its two statements,
    /// with the role that row security binds on it.
    ///
    /// `None` if the guard's snapshot is from before a change that the description shows.
    pub fn passed<'a>(
        name: &Name,
        answers: &'a [Table],
        viewpoint: Viewpoint<'_>,
    ) -> Option<(Shape, Option<&'a str>)> {
        let [described, guard] = answers else { return None };
        let columns: Vec<_> = described.columns.iter().map(|column| column.name.as_str()).collect();
        let found = guard
            .rows()
            .next()
            .filter(|row| row.text(1).unwrap_or_default() == columns.join(","))?;
        let schema = found.text(0)?.to_owned();
        let evidence = match viewpoint.policy.rules.tables() {
            [] => Evidence::None,
            _ => Evidence::Alone { schema },
        };
        Some((Shape::plain(name, described, evidence), found.text(2)))
    }
}

/// Gives the role, if row security keeps it from some rows of one of these tables.
pub fn row_security(tables: &[u32]) -> Statement {
    let text = match tables {
        [_] => "WHERE pg_catalog.row_security_active($1::pg_catalog.oid)",
        _ => {
            "FROM pg_catalog.unnest($1::pg_catalog.oid[]) t WHERE pg_catalog.row_security_active(t) LIMIT 1"
        }
    };
    let bind = match tables {
        [table] => Bind::oid(*table),
        _ => Bind::array(tables.iter().map(u32::to_string)),
    };
    let on_primary = "WITH unread AS (SELECT FROM pg_catalog.pg_am)";
    own(format!("{on_primary} SELECT pg_catalog.quote_ident(current_user) {text}"), vec![bind])
}

/// Gives the relation's schema, its columns and what [`row_security`] would. It fails if any rule could be about the relation.
fn plain(name: &Name, viewpoint: Viewpoint<'_>) -> Statement {
    let rules = &viewpoint.policy.rules;
    let mut suspect = fragments::is_named("a.attname", fragments::protecting(rules));
    if *viewpoint.lens == Lens::BuiltIn {
        suspect = format!("({suspect} OR {})", fragments::is_credential());
    }
    let is_named = rules.tables().iter().any(|pattern| pattern.has_name(&name.name));
    let related = if rules.tables().is_empty() { "false" } else { HAS_RELATIVES };
    let text = format!(
        "SELECT (SELECT n.nspname FROM pg_catalog.pg_namespace n WHERE n.oid = c.relnamespace), \
         (SELECT pg_catalog.string_agg(a.attname, ',' ORDER BY a.attnum) FROM pg_catalog.pg_attribute a \
         WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped), \
         CASE WHEN pg_catalog.row_security_active(c.oid) THEN pg_catalog.quote_ident(current_user) END, \
         CASE WHEN c.oid >= 16384 AND ($2 OR c.relkind IN ('v', 'm') OR {related} OR EXISTS (SELECT FROM pg_catalog.pg_attribute a \
         WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND {suspect})) THEN {} END \
         FROM pg_catalog.pg_class c WHERE c.oid = pg_catalog.to_regclass($1)",
        failure()
    );
    own(text, vec![Bind::text(name.to_string()), Bind::boolean(is_named)])
}

/// It names a column, or PostgreSQL would work it out, and fail, while it plans.
fn failure() -> String {
    format!("('{MARK}{OUTDATED} ' || c.oid || ';')::pg_catalog.int4")
}

pub(super) fn own(text: String, binds: Vec<Bind>) -> Statement {
    let mut statement = trusted::unfiltered(trusted::statement(text, Checks::default())).own();
    (statement.binds, statement.reusable) = (binds, true);
    statement
}
