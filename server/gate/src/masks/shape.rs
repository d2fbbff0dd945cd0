//! What a relation is right now, and how each of its columns is protected.

use std::fmt;
use std::sync::Arc;

use pgwright_postgres::result::Table;
use pgwright_postgres::sql::checks::{Description, Mention};

use super::evidence::Evidence;
use crate::rules::Mask;

/// A relation, as a statement names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Name {
    /// `None` follows the search path.
    pub schema: Option<String>,
    /// Without quotes.
    pub name: String,
}

impl Name {
    /// The name in a mention.
    pub fn of(mention: &Mention) -> Self {
        Self { schema: mention.schema.clone(), name: mention.name.clone() }
    }

    /// Whether a mention spells it.
    pub fn is(&self, mention: &Mention) -> bool {
        self.name == mention.name && self.schema == mention.schema
    }
}

/// It displays as SQL.
impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.schema.iter().try_for_each(|schema| write!(formatter, "{}.", quoted(schema)))?;
        formatter.write_str(&quoted(&self.name))
    }
}

pub(super) fn quoted(name: &str) -> String {
    postgres_protocol::escape::escape_identifier(name)
}

/// Why a column is not shown as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Protection {
    /// The table that a rule is about, which for a view's column lies beneath it.
    pub table: String,
    /// That table's column.
    pub column: String,
    /// What is shown.
    pub mask: Mask,
    /// Whether it is computed from that column, so that even a null would tell something.
    pub is_derived: bool,
}

impl Protection {
    /// That of a value which is computed from these. `None` if there are none.
    pub(super) fn derived<'p>(sources: impl IntoIterator<Item = &'p Self>) -> Option<Self> {
        let strictest = sources.into_iter().min_by_key(|source| source.mask)?;
        let mask = if strictest.is_asked_for() { Mask::Redact } else { strictest.mask };
        Some(Self { mask, is_derived: true, ..strictest.clone() })
    }

    /// Whether a rule of the operator's is its cause.
    pub(super) fn is_asked_for(&self) -> bool {
        !matches!(self.mask, Mask::Credential | Mask::Sql)
    }
}

impl fmt::Display for Protection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.table, self.column)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Column {
    pub name: String,
    /// Beneath its domains, and of an array's items, as in `pg_type`.
    pub type_name: String,
    /// As `format_type` gives it.
    pub sql_type: String,
    /// Its type's `typcategory`.
    pub category: char,
    pub is_readable: bool,
    pub protection: Option<Protection>,
}

impl Column {
    pub fn is_denied(&self) -> bool {
        self.protection.as_ref().is_some_and(|protection| protection.mask == Mask::Denied)
    }
}

/// A table or view.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// Its OID, and its columns' names and types.
    pub description: Arc<Description>,
    /// The OIDs of the tables that it reads with the reader's own rights: itself, or some beneath a view.
    pub tables: Vec<u32>,
    /// Whether it is a view whose owner is bound by the row security of a table beneath it.
    pub is_filtered: bool,
    /// Whether it is a view whose functions, or the policies beneath it, could leave something in a session.
    pub runs_code: bool,
    /// What makes the rows of a view differ in each call, such as `random()`.
    pub chance: Option<String>,
    pub(super) name: String,
    pub(super) columns: Vec<Column>,
    /// The places of the columns of its primary key.
    pub(super) key: Vec<usize>,
    pub(super) is_denied: bool,
    /// What decides which rows it has, or their order, if that is protected.
    pub(super) rows: Option<Protection>,
    pub(super) evidence: Evidence,
}

impl Shape {
    /// A table that its [`Watch`](super::Watch) found to have nothing that a rule could match.
    pub(super) fn plain(name: &Name, described: &Table, evidence: Evidence) -> Self {
        let column = |column: &pgwright_postgres::result::Column| Column {
            name: column.name.clone(),
            type_name: String::new(),
            sql_type: String::new(),
            category: 'X',
            is_readable: true,
            protection: None,
        };
        let description = Arc::new(Description::of(described));
        Self {
            tables: vec![description.origin.relation_oid],
            description,
            name: name.name.clone(),
            columns: described.columns.iter().map(column).collect(),
            evidence,
            ..Self::default()
        }
    }

    /// In `pg_class`.
    pub fn oid(&self) -> u32 {
        self.description.origin.relation_oid
    }

    /// Each protected column, by its name.
    pub fn protections(&self) -> impl Iterator<Item = (&str, &Protection)> + Clone {
        let columns = self.columns.iter();
        columns.filter_map(|column| Some((column.name.as_str(), column.protection.as_ref()?)))
    }

    /// Whether anything of it is hidden or masked.
    pub fn is_protected(&self) -> bool {
        self.is_denied || self.rows.is_some() || self.protections().next().is_some()
    }

    /// Whether a query that reads columns by only these names needs no mask of it.
    ///
    /// Any name that is not a column's may stand for the whole row, or for a function of that.
    pub(super) fn shows_plainly(&self, names: &[String]) -> bool {
        let is_plain = |name: &String| {
            self.columns.iter().any(|column| column.name == *name && column.protection.is_none())
        };
        !self.is_denied
            && self.rows.is_none()
            && !self.columns.iter().any(Column::is_denied)
            && names.iter().all(is_plain)
    }

    pub(super) fn has_column(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name == name)
    }

    pub(super) fn protection(&self, column: &str) -> Option<&Protection> {
        self.protections().find(|(name, _)| *name == column).map(|(_, protection)| protection)
    }
}

/// The shapes of the relations that some statements name. One that does not exist has none.
#[derive(Clone, Debug, Default)]
pub struct Shapes(pub Vec<(Name, Arc<Shape>)>);

impl Shapes {
    /// The shape of what a mention names.
    pub fn of(&self, mention: &Mention) -> Option<&Arc<Shape>> {
        self.0.iter().find(|(name, _)| name.is(mention)).map(|(_, shape)| shape)
    }

    /// Whether this is the protection of a column that the role may not read, so that not even its
    /// nulls are known.
    pub(super) fn is_unreadable(&self, cause: &Protection) -> bool {
        let mut columns = self.0.iter().flat_map(|(_, shape)| &shape.columns);
        columns.any(|column| !column.is_readable && column.protection.as_ref() == Some(cause))
    }

    /// Whether these are the very same findings, and not merely alike.
    pub fn is_same(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && self
                .0
                .iter()
                .zip(&other.0)
                .all(|(own, other)| own.0 == other.0 && Arc::ptr_eq(&own.1, &other.1))
    }

    /// The shape of a name.
    pub fn get(&self, name: &Name) -> Option<&Arc<Shape>> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, shape)| shape)
    }
}
