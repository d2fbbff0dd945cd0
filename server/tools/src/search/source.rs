//! What a search knows of the table or view that it reads.

use serde::Deserialize;
use serde_json::Value;

use super::compose::{Part, emit};
use pgwright_runtime::database::pick_column;
use pgwright_runtime::sql::{Bind, Builder, Ident, Statement};
use pgwright_runtime::{Error, Result};

/// Changes whenever the name, the grants, a column, an index or a partition does.
const FINGERPRINT: &str = "SELECT concat(oid, ' ', xmin, pg_table_is_visible(oid),
    ARRAY(SELECT xmin FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0),
    ARRAY(SELECT xmin FROM pg_catalog.pg_index WHERE indrelid = c.oid),
    ARRAY(SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = c.oid))
    FROM pg_catalog.pg_class c WHERE oid = to_regclass($1)";

/// A table or view. As a [`Part`] it is its qualified name.
pub(super) struct Source {
    pub oid: u32,
    pub schema: Ident,
    pub name: Ident,
    pub shape: Shape,
}

/// The result of `describe.sql`.
#[derive(Deserialize)]
pub(super) struct Shape {
    pub is_view: bool,
    /// Whether it is a foreign table, or has one among its partitions.
    pub is_remote: bool,
    primary_key: Vec<Ident>,
    /// The system columns that say where a row lies.
    address: Vec<Ident>,
    pub columns: Vec<Column>,
    pub indexes: Vec<Index>,
}

#[derive(Deserialize)]
pub(super) struct Column {
    pub name: Ident,
    /// As PostgreSQL writes the name in an expression.
    pub quoted: String,
    /// Of a domain, its base type's.
    pub type_name: String,
    pub type_schema: Ident,
    pub category: char,
    pub modifier: i32,
    pub readable: bool,
    /// The expression of a stored generated column.
    pub generated: Option<String>,
}

/// One key of an index.
#[derive(Deserialize)]
pub(super) struct Index {
    pub name: String,
    pub method: String,
    pub key: String,
    /// Which key of the index it is, from 1.
    pub place: i64,
    pub partial: bool,
    pub operators: Vec<String>,
    pub lists: Option<usize>,
}

impl Source {
    /// The statement that gives a relation's [`Shape`] as JSON.
    pub fn describe(oid: u32) -> Statement {
        Statement::new(include_str!("describe.sql"), [Bind::oid(oid)])
    }

    /// A cheap statement whose one cell changes when the shape does.
    pub fn fingerprint(schema: &Ident, name: &Ident) -> Statement {
        Statement::new(FINGERPRINT, [Bind::text(format!("{schema}.{name}"))])
    }

    pub fn column(&self, name: &str) -> Result<&Column> {
        pick_column(&self.name, &self.shape.columns, |column| &column.name, name)
    }

    /// A column that `fits`. If it is of another type, the error names those that would do.
    pub fn column_of(
        &self,
        name: &str,
        kind: &str,
        fits: impl Fn(&Column) -> bool,
    ) -> Result<&Column> {
        let others = self.shape.columns.iter().filter(|column| fits(column));
        let advise = |error: Error| {
            let names: Vec<_> = others.take(10).map(|column| column.name.name()).collect();
            error.with_hint(match names.as_slice() {
                [] => format!("It has no {kind} column."),
                names => format!("Its {kind} columns: `{}`.", names.join("`, `")),
            })
        };
        match self.column(name) {
            Ok(column) if fits(column) => Ok(column),
            Ok(column) => {
                let message =
                    format!("`{name}` is of type {}, not a {kind} column", column.type_name);
                Err(advise(Error::invalid(message)))
            }
            Err(error) => Err(advise(error)),
        }
    }

    /// A name for a computed column that no real column has: `rank`, or else `rank_2`…
    pub fn unused_name(&self, base: &'static str) -> Ident {
        let numbered = (2..).map(|number| format!("{base}_{number}"));
        let is_free =
            |name: &String| self.shape.columns.iter().all(|column| column.name.name() != name);
        let name = std::iter::once(base.to_owned()).chain(numbered).find(is_free);
        name.and_then(|name| Ident::new(&name).ok()).expect("a short name with a number is valid")
    }

    /// The columns that tell every row from every other, if there are such.
    ///
    /// A row's address is its segment on Cloudberry, its partition, and its place in that. It is
    /// not unique across the shards of Citus, nor behind a foreign table.
    pub fn key(&self, has_citus: bool) -> Option<&[Ident]> {
        let Shape { primary_key, address, is_remote, .. } = &self.shape;
        let readable = |name: &Ident| self.column(name.name()).is_ok_and(|column| column.readable);
        if !primary_key.is_empty() && primary_key.iter().all(readable) {
            return Some(primary_key);
        }
        let has_place = address.iter().any(|name| name.name() == "ctid");
        (has_place && !is_remote && !has_citus).then_some(address)
    }

    /// Whether the rows come from tables whose indexes and statistics are out of sight.
    pub fn is_opaque(&self) -> bool {
        self.shape.is_view || self.shape.is_remote
    }
}

impl Part for Source {
    fn write_to(&self, sql: &mut Builder) {
        emit!(sql, self.schema, ".", self.name);
    }
}

impl Column {
    /// Whether it holds text: `text`, `varchar`, `char`, `name`, `citext` or a domain over one.
    pub fn is_text(&self) -> bool {
        self.category == 'S'
    }

    pub fn is_tsvector(&self) -> bool {
        self.type_name == "tsvector"
    }

    /// A caller's value for this column. A list is an array, if the column holds arrays.
    pub fn bind(&self, value: &Value) -> Bind {
        match value {
            Value::Array(items) if self.category == 'A' => Bind::from_json_list(items),
            value => Bind::from_json(value),
        }
    }

    /// Whether `ORDER BY` is sure to take it.
    pub fn is_sortable(&self) -> bool {
        matches!(self.category, 'N' | 'S' | 'D') || self.type_name == "uuid"
    }
}

impl Index {
    pub fn serves(&self, operator: &str) -> bool {
        self.operators.iter().any(|known| known == operator)
    }
}
