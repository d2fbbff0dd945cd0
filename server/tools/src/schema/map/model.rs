//! The tables of a map, put together from the spec's sections.

use std::collections::HashMap;
use std::sync::Arc;

use pgwright_generated::schema_map::{ReferencesRow, Rows, TablesRow};

/// PostgreSQL's long names of types, and the short ones that mean the same in SQL.
const SHORT_TYPES: [(&str, &str); 6] = [
    ("character varying", "varchar"),
    ("character", "char"),
    ("integer", "int"),
    ("boolean", "bool"),
    ("double precision", "float8"),
    ("bit varying", "varbit"),
];

/// A table or view. Every name is as written in SQL.
pub(super) struct Mapped {
    pub about: TablesRow,
    pub columns: Vec<Column>,
    pub primary_key: Vec<String>,
    pub unique: Vec<Vec<String>>,
    pub references: Vec<Reference>,
    /// How many foreign keys start or end here.
    pub degree: usize,
    /// Its place in the spec's order: by schema, those on the search path first, then by name.
    pub position: usize,
}

pub(super) struct Column {
    pub name: String,
    pub sql_type: String,
    pub nullable: bool,
    pub labels: Option<Arc<[String]>>,
}

pub(super) struct Reference {
    pub key: ReferencesRow,
    /// Whether it points at the parent's primary key, so that the columns go without saying.
    pub to_primary_key: bool,
}

impl Mapped {
    /// Whether the column is part of the primary key.
    pub fn is_primary(&self, column: &Column) -> bool {
        self.primary_key.contains(&column.name)
    }

    /// Whether the column is part of a foreign key.
    pub fn is_foreign(&self, column: &Column) -> bool {
        self.references.iter().any(|reference| reference.key.columns.contains(&column.name))
    }

    /// Whether the column is unique by itself.
    pub fn is_unique(&self, column: &Column) -> bool {
        self.unique.iter().any(|key| column.is_all_of(key))
    }

    fn shows(&self, names: &[String]) -> bool {
        names.iter().all(|name| self.columns.iter().any(|column| column.name == *name))
    }
}

impl Column {
    /// Whether a key consists of this column alone.
    pub fn is_all_of(&self, key: &[String]) -> bool {
        matches!(key, [only] if *only == self.name)
    }
}

/// The tables in the spec's order. A key over a column that the role may not read is left out.
pub(super) fn assemble(rows: Rows) -> Vec<Mapped> {
    let enums = rows.enums.into_iter().map(|row| (row.type_oid, row.labels.into())).collect();
    let numbered = rows.tables.into_iter().enumerate();
    let mut tables: HashMap<_, _> =
        numbered.map(|(position, row)| (row.oid, mapped(row, position, &enums))).collect();
    for key in rows.keys {
        match tables.get_mut(&key.relation).filter(|table| table.shows(&key.columns)) {
            Some(table) if key.is_primary => table.primary_key = key.columns,
            Some(table) => table.unique.push(key.columns),
            None => {}
        }
    }
    for key in rows.references {
        let to_primary_key = tables.get_mut(&key.parent).is_some_and(|parent| {
            parent.degree += 1;
            parent.primary_key == key.parent_columns
        });
        if let Some(child) = tables.get_mut(&key.child).filter(|child| child.shows(&key.columns)) {
            child.degree += 1;
            child.references.push(Reference { key, to_primary_key });
        }
    }
    let mut tables: Vec<_> = tables.into_values().collect();
    tables.sort_by_cached_key(|table| table.position);
    tables
}

fn mapped(mut about: TablesRow, position: usize, enums: &HashMap<u32, Arc<[String]>>) -> Mapped {
    let types = about.types.drain(..).zip(&about.type_oids);
    let columns = about.columns.drain(..).zip(types).zip(&about.nullable);
    let columns = columns.map(|((name, (sql_type, oid)), nullable)| Column {
        name,
        sql_type: shortened(sql_type),
        // PostgreSQL does not track which of a view's columns can be null.
        nullable: *nullable && !about.kind.ends_with("view"),
        labels: enums.get(oid).cloned(),
    });
    let columns = columns.collect();
    let (primary_key, unique, references) = Default::default();
    Mapped { about, columns, primary_key, unique, references, degree: 0, position }
}

fn shortened(sql_type: String) -> String {
    if sql_type.starts_with("time") {
        if let Some((start, array)) = sql_type.split_once(" with time zone") {
            let (name, precision) = start.split_at(start.find('(').unwrap_or(start.len()));
            return format!("{name}tz{precision}{array}");
        }
        return sql_type.replace(" without time zone", "");
    }
    let short = SHORT_TYPES.iter().find_map(|(long, short)| {
        let rest = sql_type.strip_prefix(long)?;
        (rest.is_empty() || rest.starts_with(['(', '['])).then(|| format!("{short}{rest}"))
    });
    short.unwrap_or(sql_type)
}
