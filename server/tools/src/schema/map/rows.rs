//! Writes a map as a row for each table, for the `json` format.

use pgwright_runtime::abridged;
use pgwright_runtime::result::{ColumnType, Table};
use serde_json::{Map, Value, json};

use super::page::{Detail, MAX_COMMENT_CHARS, Page, Shown, within};
use crate::schema::tables::{Column, Link, Origin, TableInfo};

const WIDTH: usize = 12;
const COLUMNS: [(&str, ColumnType); WIDTH] = [
    ("table", ColumnType::TEXT),
    ("kind", ColumnType::TEXT),
    ("approx_rows", ColumnType::BIGINT),
    ("partitions", ColumnType::BIGINT),
    ("columns", ColumnType::JSON),
    ("nullable", ColumnType::JSON),
    ("primary_key", ColumnType::JSON),
    ("unique", ColumnType::JSON),
    ("references", ColumnType::JSON),
    ("enums", ColumnType::JSON),
    ("comment", ColumnType::TEXT),
    ("notes", ColumnType::JSON),
];

/// Whether the rows take at most `room` bytes.
pub(super) fn fits<'m>(page: &Page<'m>, shown: &[Shown<'m>], room: usize) -> bool {
    within(room, shown.iter().map(|shown| json!(cells(page, *shown)).to_string().len() + 1))
}

pub(super) fn table<'m>(page: &Page<'m>, shown: &[Shown<'m>]) -> Table {
    let mut table = Table::new(COLUMNS);
    for shown in shown {
        let texts = cells(page, *shown).map(|cell| match cell {
            Value::Null => None,
            Value::String(text) => Some(text),
            other => Some(other.to_string()),
        });
        table.push(texts.iter().map(Option::as_deref));
    }
    table
}

/// What `detail` leaves out is null, but for the columns that a question asks for.
fn cells<'m>(page: &Page<'m>, shown @ (table, detail): Shown<'m>) -> [Value; WIDTH] {
    let TableInfo { about, columns, .. } = table;
    let from = |least, cell: &dyn Fn() -> Value| if detail >= least { cell() } else { Value::Null };
    let by_name = |value: &dyn Fn(&Column) -> Option<Value>| {
        let pairs = columns.iter().filter_map(|column| Some((column.name.clone(), value(column)?)));
        Value::from(pairs.collect::<Map<_, _>>())
    };
    let nullable = columns.iter().filter(|column| column.nullable).map(|c| c.name.as_str());
    let comment = about.comment.as_ref().map(|comment| abridged(comment, MAX_COMMENT_CHARS));
    let typed = |column: &Column| match detail >= Detail::Types || page.is_asked_for(table, column)
    {
        true => Some(json!(column.sql_type)),
        false => (detail == Detail::Columns).then_some(Value::Null),
    };
    [
        json!(about.name),
        json!(about.kind),
        json!(about.approx_rows),
        json!(about.partitions),
        from(if page.asked.is_some() { Detail::Keys } else { Detail::Columns }, &|| {
            by_name(&typed)
        }),
        from(Detail::Types, &|| nullable.clone().collect()),
        from(Detail::Keys, &|| json!(table.primary_key)),
        from(Detail::Keys, &|| json!(table.unique)),
        from(Detail::Keys, &|| page.references(shown).map(|link| reference(page, link)).collect()),
        from(Detail::Types, &|| by_name(&|column| Some(json!(column.labels.as_deref()?)))),
        from(Detail::Comments, &|| json!(comment)),
        from(Detail::Keys, &|| notes(page, shown).into()),
    ]
}

fn reference(page: &Page<'_>, link: &Link) -> Value {
    let parent = &page.keys.catalog[link.parent].about.name;
    let mut reference =
        json!({ "columns": link.columns, "table": parent, "to": link.parent_columns });
    if link.is_inferred() {
        reference["inferred"] = true.into();
    }
    if let Origin::Polymorphic { column, value } = &link.origin {
        reference["when"] = json!({ column: value });
    }
    reference
}

/// The operator's notes, and then what the line of text would remark on the table's columns.
fn notes<'m>(page: &Page<'m>, shown @ (table, detail): Shown<'m>) -> Vec<String> {
    let mut notes: Vec<_> = page.notes(shown).map(|(_, note)| note.text.clone()).collect();
    notes.extend(table.about.row_security.then(|| "Row security applies.".to_owned()));
    for column in table
        .columns
        .iter()
        .filter(|column| detail >= Detail::Types || page.is_asked_for(table, column))
    {
        let remarks = page.remarks(column, detail);
        notes.extend((!remarks.is_empty()).then(|| format!("{}{remarks}", column.name)));
    }
    notes
}
