//! Writes a map as a row for each table, for the `json` format.

use pgwright_runtime::abridged;
use pgwright_runtime::result::{ColumnType, Table};
use serde_json::{Map, Value, json};

use super::fit::{Detail, Shown, within};
use super::model::{Column, Mapped};
use super::text::MAX_COMMENT_CHARS;

const WIDTH: usize = 11;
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
];

/// Whether the rows take at most `room` bytes.
pub(super) fn fits(shown: &[Shown<'_>], room: usize) -> bool {
    within(room, shown.iter().map(|shown| json!(cells(*shown)).to_string().len() + 1))
}

pub(super) fn table(shown: &[Shown<'_>]) -> Table {
    let mut table = Table::new(COLUMNS);
    for shown in shown {
        let texts = cells(*shown).map(|cell| match cell {
            Value::Null => None,
            Value::String(text) => Some(text),
            other => Some(other.to_string()),
        });
        table.push(texts.iter().map(Option::as_deref));
    }
    table
}

/// What `detail` leaves out is null.
fn cells((table, detail): Shown<'_>) -> [Value; WIDTH] {
    let Mapped { about, columns, .. } = table;
    let from = |least, cell: &dyn Fn() -> Value| if detail >= least { cell() } else { Value::Null };
    let by_name = |value: &dyn Fn(&Column) -> Option<Value>| {
        let pairs = columns.iter().filter_map(|column| Some((column.name.clone(), value(column)?)));
        Value::from(pairs.collect::<Map<_, _>>())
    };
    let references = table.references.iter().map(|reference| &reference.key).map(
        |key| json!({ "columns": key.columns, "table": key.parent_name, "to": key.parent_columns }),
    );
    let nullable = columns.iter().filter(|column| column.nullable).map(|c| c.name.as_str());
    let comment = about.comment.as_ref().map(|comment| abridged(comment, MAX_COMMENT_CHARS));
    [
        json!(about.name),
        json!(about.kind),
        json!(about.approx_rows),
        json!(about.partitions),
        from(Detail::Columns, &|| {
            by_name(&|column| Some(from(Detail::Types, &|| json!(column.sql_type))))
        }),
        from(Detail::Types, &|| nullable.clone().collect()),
        from(Detail::Keys, &|| json!(table.primary_key)),
        from(Detail::Keys, &|| json!(table.unique)),
        from(Detail::Keys, &|| references.clone().collect()),
        from(Detail::Types, &|| by_name(&|column| Some(json!(column.labels.as_deref()?)))),
        from(Detail::Comments, &|| json!(comment)),
    ]
}
