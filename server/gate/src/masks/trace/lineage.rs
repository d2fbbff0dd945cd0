//! What a view's columns and rows owe to the protected columns beneath it.

use pgwright_postgres::Result;

use super::tracer::{Purpose, Tracer, Value};
use crate::masks::shape::{Protection, Shapes};
use crate::rules::Mask;
use crate::{tree, walk};

/// The protection of each column, and of the rows.
pub type Lineage = (Vec<Option<Protection>>, Option<Protection>);

/// Traces a view's query, given the shapes of what it reads.
pub fn lineage(sql: &str, shapes: &Shapes, makes_sets: bool) -> Result<Lineage> {
    tree::with_statements(sql, |all| {
        let mentions = walk::survey_statements(sql, all)?.relations;
        let mut tracer = Tracer::new(&mentions, shapes);
        (tracer.is_view, tracer.makes_sets) = (true, makes_sets);
        let row = all
            .first()
            .map(|raw| tracer.statement(raw.get("stmt")))
            .transpose()?
            .unwrap_or_default();
        let denied =
            shapes.0.iter().find(|(_, shape)| shape.is_denied).map(|(_, shape)| Protection {
                table: shape.name.clone(),
                column: "*".to_owned(),
                mask: Mask::Denied,
                is_derived: false,
            });
        // A view that picks sessions by their SQL shows no more than its author meant it to.
        let deciding = tracer
            .uses
            .iter()
            .filter(|(source, purpose)| *purpose == Purpose::Decides && source.mask != Mask::Sql);
        let rows = denied.or_else(|| {
            deciding.map(|(source, _)| *source).min_by_key(|source| source.mask).cloned()
        });
        Ok((row.fields.iter().map(|field| protection(&field.value)).collect(), rows))
    })
}

fn protection(value: &Value<'_>) -> Option<Protection> {
    match value.mask() {
        Some(_) => value.sources.first().map(|source| (*source).clone()),
        None => Protection::derived(value.sources.iter().copied()),
    }
}
