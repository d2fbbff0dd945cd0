//! What shows that a shape still holds, where its description is not enough.
//!
//! Each catalog that a guard reads costs a call some microseconds, so it reads as few as will do.

use std::fmt::Display;

use serde::Deserialize;

use super::fragments;
use crate::guard::{MARK, OUTDATED};

/// What matters of pg_class `c`, as a number. A table's `xmin` would also change with each
/// `TRUNCATE` or `REFRESH`.
pub(super) const FACTS: &str = "pg_catalog.hashtextextended(pg_catalog.concat(c.oid, c.relname, \
     c.relnamespace::pg_catalog.regnamespace, c.relowner, c.relrowsecurity, c.relforcerowsecurity, c.relhassubclass), 0)";

#[derive(Clone, Debug, Default)]
pub(super) enum Evidence {
    /// Its columns' names and types decide everything.
    #[default]
    None,
    /// It is in this schema, and has no parent or child.
    Alone { schema: String },
    /// The guard finds no change in the definitions of some relations, or the names of their relatives.
    Unchanged { guard: String, defined: Vec<u32>, related: Vec<u32> },
}

/// The state of one relation's rows in the catalogs.
#[derive(Deserialize)]
pub(super) struct Stamp {
    /// See [`FACTS`].
    facts: i64,
    /// The `xmin` of its rows in `pg_class`, `pg_attribute` and `pg_rewrite`.
    versions: Vec<u32>,
    pub may_have_children: bool,
}

/// A relation on whose definition a shape rests.
pub(super) struct Definition<'d> {
    pub oid: u32,
    /// Its `relkind`.
    pub kind: char,
    pub stamp: &'d Stamp,
}

/// Some relations with all their parents and children, and the value of [`fragments::kin`] for them.
pub(super) struct Kin {
    pub related: Vec<u32>,
    pub digest: i64,
}

impl Evidence {
    /// That of the relation `oid`, which is among `defined`.
    ///
    /// Relations that have no relative need no `kin`: a first child changes their facts, and a
    /// first parent the version of each column that it shares.
    pub fn unchanged(oid: u32, defined: &[Definition<'_>], kin: Option<Kin>) -> Self {
        let mut versions: Vec<_> = defined.iter().flat_map(|one| &one.stamp.versions).collect();
        versions.sort_unstable();
        versions.dedup();
        let is_new = format!("c.xmin <> ALL ('{{{}}}')", listed(versions));
        let facts = listed(defined.iter().map(|one| one.stamp.facts));
        let rows = |catalog, key, is_wanted: &dyn Fn(&Definition<'_>) -> bool, is_changed: &str| {
            let oids = listed(defined.iter().filter(|one| is_wanted(one)).map(|one| one.oid));
            (!oids.is_empty()).then(|| {
                format!("SELECT c.{key} FROM pg_catalog.{catalog} c WHERE c.{key} IN ({oids}) AND {is_changed}")
            })
        };
        let changes = [
            rows("pg_rewrite", "ev_class", &|one| matches!(one.kind, 'v' | 'm'), &is_new),
            rows("pg_class", "oid", &|one| one.kind == 'v', &is_new),
            rows(
                "pg_class",
                "oid",
                &|one| one.kind != 'v',
                &format!("{FACTS} <> ALL ('{{{facts}}}')"),
            ),
            // A view's own columns are all in its description.
            rows(
                "pg_attribute",
                "attrelid",
                &|one| one.oid != oid || one.kind != 'v',
                &format!("c.attnum > 0 AND {is_new}"),
            ),
            kin.as_ref().map(|Kin { related, digest }| {
                let now = fragments::kin(&format!("'{{{}}}'::pg_catalog.oid[]", listed(related)));
                format!("SELECT {oid}::pg_catalog.oid WHERE {now} <> {digest}")
            }),
        ];
        let changes = changes.into_iter().flatten().collect::<Vec<_>>().join(" UNION ALL ");
        Self::Unchanged {
            guard: format!("SELECT {} FROM ({changes} OFFSET 0) c(oid)", failure()),
            defined: defined.iter().map(|one| one.oid).collect(),
            related: kin.map(|kin| kin.related).unwrap_or_default(),
        }
    }
}

/// What fails a guard. It names a column, or PostgreSQL would work it out, and fail, while it plans.
pub(super) fn failure() -> String {
    format!("('{MARK}{OUTDATED} ' || c.oid || ';')::pg_catalog.int4")
}

fn listed(numbers: impl IntoIterator<Item = impl Display>) -> String {
    numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(",")
}
