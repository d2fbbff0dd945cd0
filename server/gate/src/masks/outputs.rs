//! Keeps `GROUP BY` a key, and `*`, meaning over a masking subquery what they meant over its table.

use pg_query::protobuf::Token;
use pgwright_postgres::Result;

use super::edits::Editor;
use super::shape::{Column, Shape, quoted};
use super::trace::{Grouping, Origin, Tracer};

/// The types that have no equality, and so cannot stand in `GROUP BY`.
const UNGROUPABLE: [&str; 10] =
    ["json", "jsonpath", "xml", "point", "line", "lseg", "box", "path", "polygon", "circle"];

/// A subquery has no primary key, so the columns that depend on it join the `GROUP BY`.
/// Gives those that have no equality, which are grouped as text.
pub(super) fn regroup(
    editor: &mut Editor<'_>,
    grouping: &Grouping,
    shape: &Shape,
    alias: &str,
) -> Result<Vec<usize>> {
    let is_groupable = |column: &Column| {
        column.protection.is_some() || !UNGROUPABLE.contains(&column.type_name.as_str())
    };
    let (mut keys, mut as_text, alias) = (Vec::new(), Vec::new(), quoted(alias));
    for (place, offset) in &grouping.shown {
        let key = match place.and_then(|place| Some((place, shape.columns.get(place)?))) {
            None if shape.columns.iter().all(is_groupable) => format!("{alias}.*"),
            None => continue,
            Some((_, column)) if is_groupable(column) => {
                format!("{alias}.{}", quoted(&column.name))
            }
            Some((place, column)) => {
                as_text.push(place);
                let name = editor.name_at(*offset).ok();
                if let Some(name) =
                    name.filter(|(_, last)| editor.kind(*last) != Some(Token::Ascii42))
                    && !editor.has_edit_at(*offset)
                {
                    editor.replace(name, &through_text(&alias, column))?;
                }
                format!("{alias}.{}::pg_catalog.text", quoted(&column.name))
            }
        };
        keys.extend((!keys.contains(&key)).then_some(key));
    }
    if !keys.is_empty() {
        editor
            .insert_after(editor.name_at(grouping.offset)?.1, &format!(", {}", keys.join(", ")))?;
    }
    Ok(as_text)
}

/// Replaces each star over a mention by its columns, where its subquery has more or other ones.
pub(super) fn spell_out(
    editor: &mut Editor<'_>,
    place: usize,
    shape: &Shape,
    as_text: &[usize],
    tracer: &Tracer<'_>,
) -> Result<()> {
    for output in tracer
        .outputs
        .iter()
        .filter(|output| output.reference.last.is_none() && !output.is_returned)
    {
        let Some(fields) = &output.fields else { continue };
        let own = |origin: Option<Origin>| origin.filter(|origin| origin.mention == place);
        let offset = output.reference.offset;
        if !fields.iter().any(|field| own(field.value.origin).is_some())
            || editor.has_edit_at(offset)
        {
            continue;
        }
        let items = fields.iter().map(|field| {
            let column = own(field.value.origin).filter(|origin| as_text.contains(&origin.column));
            match (
                field.qualifier.map(quoted),
                column.and_then(|origin| shape.columns.get(origin.column)),
            ) {
                (Some(table), Some(column)) => through_text(&table, column),
                (Some(table), None) => format!("{table}.{}", quoted(field.name)),
                (None, _) => quoted(field.name),
            }
        });
        // The star of `TABLE t` is not in the text.
        if let Some(name) = editor
            .name_at(offset)
            .ok()
            .filter(|(_, last)| editor.kind(*last) == Some(Token::Ascii42))
        {
            editor.replace(name, &items.collect::<Vec<_>>().join(", "))?;
        }
    }
    Ok(())
}

fn through_text(table: &str, column: &Column) -> String {
    format!("({table}.{}::pg_catalog.text::{})", quoted(&column.name), column.sql_type)
}
