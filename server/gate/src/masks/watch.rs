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

use super::evidence::{Evidence, failure};
use super::fragments;
use super::lens::{Lens, Viewpoint};
use super::shape::{Name, Shape};
use crate::tokens::unquoted;

/// `relhassubclass` stays set for a while after the last child has gone.
const MAY_HAVE_RELATIVES: &str =
    "(c.relhassubclass OR EXISTS (SELECT FROM pg_catalog.pg_inherits i WHERE i.inhrelid = c.oid))";

const BOUND_ROLE: &str =
    "CASE WHEN pg_catalog.row_security_active(c.oid) THEN pg_catalog.quote_ident(current_user) END";

/// What is assumed of one name.
#[derive(Clone, Copy)]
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
        static ALONE: LazyLock<String> = LazyLock::new(|| {
            let moved = "c.relnamespace <> pg_catalog.to_regnamespace(pg_catalog.quote_ident($2)) IS NOT FALSE";
            format!(
                "SELECT CASE WHEN {MAY_HAVE_RELATIVES} OR {moved} THEN {}::pg_catalog.text ELSE {BOUND_ROLE} END \
                 FROM pg_catalog.pg_class c WHERE c.oid = $1",
                failure()
            )
        });
        let shape = match self {
            Self::Known(shape) => shape,
            Self::Plain => return Some(plain(name, viewpoint)),
            Self::Absent => return None,
        };
        match &shape.evidence {
            Evidence::None => None,
            Evidence::Alone { schema } => {
                Some(own(ALONE.clone(), vec![Bind::oid(shape.oid()), Bind::text(schema)]))
            }
            Evidence::Unchanged { guard, .. } => Some(own(guard.clone(), Vec::new()).for_effect()),
        }
    }

    /// Whether the guard's first cell is what [`row_security`] would give for the relation.
    pub fn asks_row_security(&self) -> bool {
        match self {
            Self::Known(shape) => matches!(shape.evidence, Evidence::Alone { .. }),
            Self::Plain => true,
            Self::Absent => false,
        }
    }

    /// The shape of a relation that passed [`Self::Plain`], from the answers to its two statements.
    pub fn passed(name: &Name, answers: &[Table], viewpoint: Viewpoint<'_>) -> Option<Shape> {
        let [described, guard] = answers else { return None };
        let schema = unquoted(guard.rows().next()?.text(1)?);
        let evidence = match viewpoint.policy.rules.tables() {
            [] => Evidence::None,
            _ => Evidence::Alone { schema },
        };
        Some(Shape::plain(name, described, evidence))
    }
}

/// What must follow the watches in a transaction that may keep its first snapshot.
///
/// The guards read the catalogs as that snapshot shows them, and the parser as they are now. They
/// differ after any migration that commits later, such as one whose lock a watch has waited for.
pub fn stale_snapshot<'w>(
    watches: impl Iterator<Item = (&'w Name, Watch<'w>)>,
) -> Option<Statement> {
    static TEXT: LazyLock<String> = LazyLock::new(|| {
        fragments::fill(include_str!("sql/stale_snapshot.sql"), &[("failure", &failure())])
    });
    let (mut oids, mut names, mut relatives) = (Vec::new(), Vec::new(), Vec::new());
    for (name, watch) in watches {
        match watch {
            Watch::Known(shape) => match &shape.evidence {
                Evidence::None => {}
                Evidence::Alone { .. } => oids.push(shape.oid().to_string()),
                Evidence::Unchanged { defined, related, .. } => {
                    oids.extend(defined.iter().map(u32::to_string));
                    relatives.extend(related.iter().map(u32::to_string));
                }
            },
            Watch::Plain => names.push(name.to_string()),
            Watch::Absent => {}
        }
    }
    (!oids.is_empty() || !names.is_empty())
        .then(|| own(TEXT.clone(), [oids, names, relatives].map(Bind::array).into()).for_effect())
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

/// Gives what [`row_security`] would, and the relation's schema. It fails if any rule could be about the relation.
fn plain(name: &Name, viewpoint: Viewpoint<'_>) -> Statement {
    let rules = &viewpoint.policy.rules;
    let mut suspect = fragments::is_named("a.attname", fragments::protecting(rules));
    if *viewpoint.lens == Lens::BuiltIn {
        suspect = format!("({suspect} OR {})", fragments::is_credential());
    }
    let is_named = rules.tables().iter().any(|pattern| pattern.has_name(&name.name));
    let related = if rules.tables().is_empty() { "false" } else { MAY_HAVE_RELATIVES };
    let text = format!(
        "SELECT {BOUND_ROLE}, c.relnamespace::pg_catalog.regnamespace::pg_catalog.text, \
         CASE WHEN c.oid >= 16384 AND ($2 OR c.relkind IN ('v', 'm') OR {related} OR EXISTS (SELECT FROM pg_catalog.pg_attribute a \
         WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND {suspect})) THEN {} END \
         FROM pg_catalog.pg_class c WHERE c.oid = pg_catalog.to_regclass($1)",
        failure()
    );
    own(text, vec![Bind::text(name.to_string()), Bind::boolean(is_named)])
}

pub(super) fn own(text: String, binds: Vec<Bind>) -> Statement {
    let mut statement = trusted::unfiltered(trusted::statement(text, Checks::default())).own();
    (statement.binds, statement.reusable) = (binds, true);
    statement
}
