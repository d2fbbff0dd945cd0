//! What a search knows of the table or view that it reads.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::compose::{Part, emit};
use pgwright_runtime::database::pick_column;
use pgwright_runtime::gate::masks::{self, Protection};
use pgwright_runtime::gate::tokens;
use pgwright_runtime::sql::{Bind, Builder, Ident, Statement};
use pgwright_runtime::{Error, Result, nearest};

/// The JSON of a [`Shape`], for the relation that a lookup has found.
pub(super) const DESCRIBE: &str = concat!(
    include_str!("describe.sql"),
    include_str!("fingerprint.sql"),
    ") FROM pg_catalog.pg_class c WHERE c.oid = found.oid"
);

const FINGERPRINT: &str = concat!(
    "WITH beneath AS MATERIALIZED (SELECT unnest((SELECT $3::oid[])) AS oid) SELECT\n",
    include_str!("fingerprint.sql"),
    "WHERE to_regclass($1) = $2"
);

/// Reading all of a table of this many pages costs less than a round trip.
const FEW_PAGES: usize = 100;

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
    /// Whether Citus keeps its rows, in shards or in a copy on each node.
    pub is_in_citus: bool,
    /// The size of its tables when they were last analyzed, if they are in sight and stored as rows.
    pub pages: Option<usize>,
    /// How many rows it had then, if it is a table.
    pub rows: f64,
    /// Whether any of it is hidden or masked.
    #[serde(skip)]
    pub is_protected: bool,
    /// pgvector's settings as a session has them, by name.
    pub settings: HashMap<String, Option<usize>>,
    /// Whether it is a view that may show only some rows of its table.
    pub leaves_out_rows: bool,
    /// Whether a policy chooses the rows that the caller sees.
    pub has_row_security: bool,
    /// It, and the relations that it is a view of.
    beneath: Vec<u32>,
    pub fingerprint: String,
    languages: Vec<Language>,
    primary_key: Vec<Ident>,
    /// The system columns that say where a row lies.
    address: Vec<Ident>,
    pub columns: Vec<Column>,
    pub indexes: Vec<Index>,
}

/// A text search configuration.
#[derive(Deserialize)]
struct Language {
    schema: Option<String>,
    name: String,
    printed: String,
    is_visible: bool,
}

#[derive(Deserialize)]
pub(super) struct Column {
    pub name: Ident,
    /// The table that stores it, which may be beneath a plain view.
    pub table: u32,
    /// Its name there, as PostgreSQL writes it in an expression.
    pub quoted: String,
    /// Of a domain, its base type's.
    pub type_name: String,
    pub type_schema: Ident,
    pub category: char,
    pub modifier: i32,
    pub readable: bool,
    /// The expression of a stored generated column.
    pub generated: Option<String>,
    /// Why its values are masked, if they are.
    #[serde(skip)]
    pub protection: Option<Protection>,
}

/// One key of an index.
#[derive(Deserialize)]
pub(super) struct Index {
    pub name: String,
    table: u32,
    pub method: String,
    pub key: String,
    /// What the index's own statistics call the key.
    pub key_name: String,
    pub partial: bool,
    pub operators: Vec<String>,
    pub lists: Option<usize>,
}

impl Source {
    /// A cheap statement whose one cell is [`Shape::fingerprint`], unless the shape has changed.
    pub fn fingerprint(&self) -> Statement {
        let name = Bind::text(format!("{}.{}", self.schema, self.name));
        let beneath = Bind::array(self.shape.beneath.iter().map(u32::to_string));
        Statement::new(FINGERPRINT, [name, Bind::oid(self.oid), beneath])
    }

    /// The indexes of the table that stores this column.
    pub fn indexes_beside(&self, column: &Column) -> impl Iterator<Item = &Index> {
        let table = column.table;
        self.shape.indexes.iter().filter(move |index| index.table == table)
    }

    /// The name of a text search configuration, as PostgreSQL prints it.
    pub fn language(&self, written: &str) -> Result<&str> {
        let languages = &self.shape.languages;
        let parts = tokens::parse_name(written).unwrap_or_else(|| vec![written.to_owned()]);
        let is_meant = |language: &&Language| match parts.as_slice() {
            [name] => language.is_visible && language.name == *name,
            [schema, name] => language.schema.as_ref() == Some(schema) && language.name == *name,
            _ => false,
        };
        let printed = languages.iter().map(|language| language.printed.as_str());
        languages.iter().find(is_meant).map(|language| language.printed.as_str()).ok_or_else(|| {
            Error::invalid("`language` is not a text search configuration of this database")
                .with_suggestions(&nearest(written, printed))
                .with_hint("pg_ts_config lists them; `simple` suits any language.")
        })
    }

    pub fn column(&self, name: &str) -> Result<&Column> {
        pick_column(&self.name, &self.shape.columns, |column| &column.name, name)
    }

    /// A column to rank or embed, which `fits`. For any other, the error names those that would do.
    pub fn column_of(
        &self,
        name: &str,
        kind: &str,
        fits: impl Fn(&Column) -> bool,
    ) -> Result<&Column> {
        let others = self.shape.columns.iter().filter(|column| fits(column) && column.is_clear());
        let advise = |error: Error| {
            let names: Vec<_> = others.take(10).map(|column| column.name.name()).collect();
            error.with_hint(match names.as_slice() {
                [] => format!("It has no {kind} column."),
                names => format!("Its {kind} columns: `{}`.", names.join("`, `")),
            })
        };
        match self.column(name) {
            Ok(Column { protection: Some(cause), .. }) => {
                Err(masks::refusal(cause, "it can be neither searched nor embedded"))
            }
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
    pub fn unused_name(&self, base: &str) -> Ident {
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
    pub fn key(&self) -> Option<&[Ident]> {
        let Shape { primary_key, address, is_remote, is_in_citus, .. } = &self.shape;
        let is_clear = |name: &Ident| self.column(name.name()).is_ok_and(Column::is_clear);
        if !primary_key.is_empty() && primary_key.iter().all(is_clear) {
            return Some(primary_key);
        }
        let has_place = address.iter().any(|name| name.name() == "ctid");
        (has_place && !is_remote && !is_in_citus).then_some(address)
    }

    /// Whether every search is filtered, even one that has no filter of its own.
    pub fn hides_rows(&self) -> bool {
        self.shape.leaves_out_rows || self.shape.has_row_security
    }

    pub fn is_tiny(&self) -> bool {
        self.shape.pages.is_some_and(|pages| pages <= FEW_PAGES)
    }

    /// Whether `TABLESAMPLE` can read it.
    pub fn has_pages(&self) -> bool {
        self.shape.pages.is_some() && !self.shape.is_view
    }

    /// Whether the rows come from tables whose statistics, and perhaps indexes, are out of sight.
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
    /// Whether the caller sees its values as they are.
    pub fn is_clear(&self) -> bool {
        self.readable && self.protection.is_none()
    }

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
