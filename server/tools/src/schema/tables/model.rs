//! The tables of a database, and their declared keys. Every name is as written in SQL.

use std::collections::HashMap;
use std::ops::Index;
use std::sync::Arc;

use pgwright_generated::schema_map::TablesRow;
use pgwright_runtime::Result;
use pgwright_runtime::gate::{tokens, unquoted};
use pgwright_runtime::sql::Ident;

/// A query on a table with more partitions than this would take too many locks to be made unasked.
const MAX_PARTITIONS: i64 = 200;

/// A table's place in the catalog: by schema, those on the search path first, then by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TableId(pub usize);

/// All that one role can know of a database without reading a row.
pub(crate) struct Catalog {
    pub(super) tables: Vec<TableInfo>,
    pub(super) by_oid: HashMap<u32, TableId>,
    pub declared: Vec<Arc<Link>>,
    /// Whether any table is known to have rows. If none has, an empty one says nothing.
    pub has_rows: bool,
}

/// A table or view.
pub(crate) struct TableInfo {
    pub id: TableId,
    pub about: TablesRow,
    /// Those that the role may read and the policy does not hide.
    pub columns: Vec<Column>,
    pub primary_key: Vec<String>,
    pub unique: Vec<Vec<String>>,
}

pub(crate) struct Column {
    pub name: String,
    pub sql_type: String,
    pub family: Family,
    pub nullable: bool,
    /// Its values must be neither read nor matched.
    pub masked: bool,
    /// Whether an index starts with it.
    pub indexed: bool,
    pub labels: Option<Arc<[String]>>,
    pub comment: Option<String>,
    /// Statistics say that every value is null.
    pub always_null: bool,
    /// From statistics, the commonest first.
    pub common_values: Vec<String>,
    /// Whether statistics know of no other values than those.
    pub has_no_others: bool,
    pub(super) number: i16,
}

/// What the values of a type are. `sql/family.sql` decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Text,
    Enum,
    Integer,
    Number,
    Uuid,
    Json,
    Time,
    Boolean,
    /// An array of text or of an enum.
    Texts,
    Other,
}

/// A foreign key.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Link {
    pub child: TableId,
    pub parent: TableId,
    pub columns: Vec<String>,
    pub parent_columns: Vec<String>,
    pub origin: Origin,
}

/// How a key is known.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    Declared {
        /// Whether it holds for every row.
        enforced: bool,
        /// Whether the last column is a `PERIOD`, matched by overlap.
        temporal: bool,
    },
    /// From names and types.
    Inferred {
        /// Whether the column names its table outright.
        plain: bool,
    },
    /// It holds for the rows in which another column names the parent.
    Polymorphic { column: String, value: String },
}

impl Catalog {
    /// Every relation, even one that cannot be read.
    pub fn all(&self) -> &[TableInfo] {
        &self.tables
    }

    /// The relations that a caller is told of.
    pub fn listed(&self) -> impl Iterator<Item = &TableInfo> + Clone {
        self.tables.iter().filter(|table| table.is_listed())
    }

    pub fn with_oid(&self, oid: u32) -> Option<&TableInfo> {
        self.by_oid.get(&oid).map(|id| &self[*id])
    }

    /// The relation that a name means in SQL, or that has exactly this name.
    pub fn named(&self, name: &str) -> Option<&TableInfo> {
        let find = |schema: Option<&str>, name: &str| {
            self.tables.iter().filter(|table| table.about.bare_name == name).find(|table| {
                schema.map_or(table.is_on_path(), |schema| unquoted(&table.about.schema) == schema)
            })
        };
        find(None, name).or_else(|| match tokens::parse_name(name)?.as_slice() {
            [name] => find(None, name),
            [schema, name] => find(Some(schema), name),
            _ => None,
        })
    }
}

impl Index<TableId> for Catalog {
    type Output = TableInfo;

    fn index(&self, id: TableId) -> &TableInfo {
        &self.tables[id.0]
    }
}

impl TableInfo {
    pub fn is_listed(&self) -> bool {
        self.about.readable && !self.about.is_partition
    }

    /// Whether its name alone finds it.
    pub fn is_on_path(&self) -> bool {
        self.written_name() == self.about.name
    }

    /// Its name in SQL, without the schema.
    pub fn written_name(&self) -> &str {
        let rest = self.about.name.strip_prefix(&self.about.schema);
        rest.and_then(|rest| rest.strip_prefix('.')).unwrap_or(&self.about.name)
    }

    /// Whether it keeps its own rows on this server.
    pub fn is_stored(&self) -> bool {
        !matches!(self.about.kind.as_str(), "view" | "foreign_table")
    }

    /// Whether a few of its rows can be read at little cost to anyone.
    pub fn is_cheap_to_read(&self) -> bool {
        self.about.readable && self.is_stored() && self.about.partitions <= MAX_PARTITIONS
    }

    /// Whether neither statistics nor counters have seen a row in it.
    pub fn seems_empty(&self) -> bool {
        self.is_stored() && !self.about.row_security && self.about.approx_rows.unwrap_or(0) == 0
    }

    /// Its schema and name, for a statement.
    pub fn idents(&self) -> Result<(Ident, Ident)> {
        Ok((Ident::new(&unquoted(&self.about.schema))?, Ident::new(&self.about.bare_name)?))
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    /// Whether it has all of these columns to show.
    pub fn shows(&self, names: &[String]) -> bool {
        names.iter().all(|name| self.column(name).is_some())
    }

    /// The primary key, and then the unique ones.
    pub fn keys(&self) -> impl Iterator<Item = &Vec<String>> {
        std::iter::once(&self.primary_key).filter(|key| !key.is_empty()).chain(&self.unique)
    }

    /// Whether no two rows agree in all of these columns.
    pub fn is_unique_by(&self, names: &[String]) -> bool {
        self.keys().any(|key| key.iter().all(|name| names.contains(name)))
    }
}

impl Column {
    /// Whether a key consists of this column alone.
    pub fn is_all_of(&self, key: &[String]) -> bool {
        matches!(key, [only] if *only == self.name)
    }

    pub fn ident(&self) -> Result<Ident> {
        Ident::new(&unquoted(&self.name))
    }

    /// The enum's labels, or else the common values.
    pub fn known_values(&self) -> &[String] {
        self.labels.as_deref().unwrap_or(&self.common_values)
    }

    /// Whether `=` between the two is sound, and they could hold the same keys.
    pub fn compares_with(&self, other: &Self) -> bool {
        let is_whole = |column: &Self| {
            let sql_type = column.sql_type.as_str();
            column.family == Family::Integer
                || sql_type.starts_with("numeric")
                    && (!sql_type.contains(',') || sql_type.ends_with(",0)"))
        };
        match self.family {
            Family::Text | Family::Uuid => self.family == other.family,
            Family::Integer | Family::Number => is_whole(self) && is_whole(other),
            Family::Json | Family::Boolean | Family::Texts => false,
            Family::Enum | Family::Time | Family::Other => self.sql_type == other.sql_type,
        }
    }
}

impl Family {
    pub fn named(name: &str) -> Self {
        match name {
            "text" => Self::Text,
            "enum" => Self::Enum,
            "integer" => Self::Integer,
            "number" => Self::Number,
            "uuid" => Self::Uuid,
            "json" => Self::Json,
            "time" => Self::Time,
            "boolean" => Self::Boolean,
            "texts" => Self::Texts,
            _ => Self::Other,
        }
    }
}

impl Link {
    pub fn is_inferred(&self) -> bool {
        !matches!(self.origin, Origin::Declared { .. })
    }

    pub fn is_temporal(&self) -> bool {
        matches!(self.origin, Origin::Declared { temporal: true, .. })
    }

    /// Whether a parent has at most one child.
    pub fn is_one_to_one(&self, catalog: &Catalog) -> bool {
        let mut columns = self.columns.clone();
        if let Origin::Polymorphic { column, .. } = &self.origin {
            columns.push(column.clone());
        }
        !self.is_temporal() && catalog[self.child].is_unique_by(&columns)
    }

    /// Whether a child may have no parent.
    pub fn is_optional(&self, catalog: &Catalog) -> bool {
        let is_nullable =
            |name: &String| catalog[self.child].column(name).is_none_or(|c| c.nullable);
        !matches!(self.origin, Origin::Declared { enforced: true, .. })
            || self.columns.iter().any(is_nullable)
    }

    /// The end that is not `table`.
    pub fn other_end(&self, table: TableId) -> TableId {
        if self.child == table { self.parent } else { self.child }
    }
}
