//! Puts the catalog together from the rows of `schema_map`'s sections.

use std::collections::HashMap;
use std::sync::Arc;

use pgwright_generated::schema_map::{IndexesRow, Rows, TablesRow};

use super::model::{Catalog, Column, Family, Link, Origin, TableId, TableInfo};

/// PostgreSQL's long names of types, and the short ones that mean the same in SQL.
const SHORT_TYPES: [(&str, &str); 6] = [
    ("character varying", "varchar"),
    ("character", "char"),
    ("integer", "int"),
    ("boolean", "bool"),
    ("double precision", "float8"),
    ("bit varying", "varbit"),
];

/// What the sections say of types, by OID.
struct Types {
    families: HashMap<u32, Family>,
    labels: HashMap<u32, Arc<[String]>>,
}

/// An index over a column that the role may not read is left out.
pub(super) fn assemble(rows: Rows) -> Catalog {
    let types = Types {
        families: rows
            .families
            .iter()
            .map(|row| (row.type_oid, Family::named(&row.family)))
            .collect(),
        labels: rows.enums.into_iter().map(|row| (row.type_oid, row.labels.into())).collect(),
    };
    let numbered = rows.tables.into_iter().enumerate();
    let tables: Vec<_> = numbered.map(|(at, row)| mapped(TableId(at), row, &types)).collect();
    let mut catalog = Catalog {
        by_oid: tables.iter().map(|table| (table.about.oid, table.id)).collect(),
        has_rows: tables.iter().any(|t| !t.about.of_extension && t.about.approx_rows > Some(0)),
        declared: Vec::new(),
        tables,
    };

    for row in rows.protected {
        if let Some(column) = column(&mut catalog, row.relation, row.number) {
            column.masked = true;
        }
    }
    for row in rows.comments {
        if let Some(column) = column(&mut catalog, row.relation, row.number) {
            column.comment = Some(row.comment);
        }
    }
    for row in rows.statistics {
        if let Some(column) = column(&mut catalog, row.relation, row.number) {
            column.always_null = row.null_share >= 1.0;
            column.has_no_others =
                usize::try_from(row.distinct_values) == Ok(row.common_values.len());
            column.common_values = row.common_values;
        }
    }
    for row in rows.indexes {
        table(&mut catalog, row.relation).into_iter().for_each(|table| add_index(table, &row));
    }
    for row in rows.references {
        if let (Some(child), Some(parent)) =
            (catalog.by_oid.get(&row.child), catalog.by_oid.get(&row.parent))
        {
            catalog.declared.push(Arc::new(Link {
                child: *child,
                parent: *parent,
                columns: row.columns,
                parent_columns: row.parent_columns,
                origin: Origin::Declared { enforced: row.enforced, temporal: row.temporal },
            }));
        }
    }
    catalog
}

fn table(catalog: &mut Catalog, oid: u32) -> Option<&mut TableInfo> {
    catalog.tables.get_mut(catalog.by_oid.get(&oid)?.0)
}

fn column(catalog: &mut Catalog, oid: u32, number: i16) -> Option<&mut Column> {
    table(catalog, oid)?.columns.iter_mut().find(|column| column.number == number)
}

fn add_index(table: &mut TableInfo, index: &IndexesRow) {
    let is_first = |column: &&mut Column| index.numbers.first() == Some(&column.number);
    table.columns.iter_mut().filter(is_first).for_each(|column| column.indexed = true);
    let name =
        |number: &i16| Some(table.columns.iter().find(|c| c.number == *number)?.name.clone());
    match index.numbers.iter().map(name).collect::<Option<Vec<_>>>() {
        Some(key) if index.is_primary => table.primary_key = key,
        Some(key) if index.is_unique && !table.keys().any(|known| *known == key) => {
            table.unique.push(key)
        }
        _ => {}
    }
}

fn mapped(id: TableId, mut about: TablesRow, known: &Types) -> TableInfo {
    let types = std::mem::take(&mut about.types).into_iter().zip(&about.type_oids);
    let names = std::mem::take(&mut about.columns).into_iter().zip(&about.numbers);
    let columns = names.zip(types).zip(&about.nullable);
    let columns = columns.map(|(((name, number), (sql_type, oid)), nullable)| Column {
        name,
        sql_type: shortened(sql_type),
        family: known.families.get(oid).copied().unwrap_or(Family::Other),
        // PostgreSQL does not track which of a view's columns can be null.
        nullable: *nullable && !about.kind.ends_with("view"),
        masked: false,
        indexed: false,
        labels: known.labels.get(oid).cloned(),
        comment: None,
        always_null: false,
        common_values: Vec::new(),
        has_no_others: false,
        number: *number,
    });
    let columns = columns.collect();
    TableInfo { id, about, columns, primary_key: Vec::new(), unique: Vec::new() }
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
