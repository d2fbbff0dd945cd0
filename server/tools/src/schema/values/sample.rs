//! `sample_rows`: a few rows, of the columns that the role may read and that have something in them.

use pgwright_generated::sample_rows;
use pgwright_language::model::Format;
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::Output;
use pgwright_runtime::result::{Row, Table};
use pgwright_runtime::sql::{Builder, Ident};
use pgwright_runtime::{Error, Result};

use super::columns;
use crate::Hooks;

/// Without a `limit`: at most so many rows, and after the first few no more than fit in so many bytes.
const DEFAULT_ROWS: u64 = 20;
const FEWEST_ROWS: usize = 3;
const DEFAULT_BYTES: usize = 5_000;
/// What a cell takes beside its text, and what a null takes.
const CELL_BYTES: usize = 3;
const NULL_BYTES: usize = 4;
/// A row of more columns than this is written with their names.
const WIDE: usize = 20;
/// Fewer nulls than this take less room than the notice that they were left out.
const FEW_NULLS: usize = 60;

impl sample_rows::Hook for Hooks {
    async fn call(&self, call: &Call, args: sample_rows::Args) -> Result<Output> {
        let about = sample_rows::rows(call).await?.pop();
        let about = about.ok_or_else(|| Error::invalid("the table has just been dropped"))?;
        let (schema, name) = (Ident::new(&about.schema)?, Ident::new(&about.name)?);
        let all = about.columns.iter().zip(&about.readable);
        let all = all.map(|(name, readable)| Ok((Ident::new(name)?, *readable, ())));
        let all = all.collect::<Result<Vec<_>>>()?;
        let (chosen, unread) = columns::choose(&name, &all, args.columns.as_deref(), &about.role)?;

        let mut sql = Builder::default();
        sql.text("SELECT ");
        for (place, (column, ..)) in chosen.iter().enumerate() {
            sql.text(if place == 0 { "" } else { ", " }).ident(column);
        }
        sql.text(" FROM ").qualified(&schema, &name);
        if let Some(condition) = &args.r#where {
            sql.text(" WHERE ").predicate(&call.predicate(condition)?);
        }
        let limit = args.limit.and_then(|limit| u64::try_from(limit).ok());
        sql.text(" LIMIT ").number(limit.unwrap_or(DEFAULT_ROWS));
        call.note_sql(sql.written());
        let mut output = call.show(sql.finish().unprepared().within(call.limits())).await?;

        let is_chosen = args.columns.is_some_and(|names| !names.is_empty());
        for group in &mut output.groups {
            output.notices.extend(thin(
                &mut group.table,
                call.format(),
                is_chosen,
                limit.is_none(),
            ));
        }
        output.notices.extend(unread);

        output.facts.extend(
            about.table_estimated_rows.map(|rows| ("table_estimated_rows".to_owned(), rows.into())),
        );
        Ok(output.with_fact("rls_enabled", about.rls_enabled))
    }
}

/// Drops the columns that are null throughout and the rows past the default size, and says so.
fn thin(table: &mut Table, format: Format, is_chosen: bool, drops_rows: bool) -> Vec<String> {
    let is_markdown = format == Format::Markdown;
    let is_filled = |place: &usize| table.rows().any(|row| row.cell(*place).is_some());
    let (mut kept, mut null): (Vec<_>, Vec<_>) = (0..table.columns.len()).partition(is_filled);
    if !is_markdown || is_chosen || kept.is_empty() || null.len() * table.len() < FEW_NULLS {
        (kept, null) = ((0..table.columns.len()).collect(), Vec::new());
    }
    let names = kept.iter().map(|place| table.columns[*place].name.len() + CELL_BYTES);
    let names = if is_markdown && kept.len() > WIDE { names.sum() } else { 0 };
    let size = |row: Row<'_>| {
        kept.iter()
            .map(|place| CELL_BYTES + row.text(*place).map_or(NULL_BYTES, str::len))
            .sum::<usize>()
            + names
    };
    let totals = table.rows().scan(0, |total, row| {
        *total += size(row);
        Some(*total)
    });
    let rows = totals.take_while(|total| !drops_rows || *total <= DEFAULT_BYTES).count();
    let rows = rows.max(FEWEST_ROWS).min(table.len());

    let mut notices = Vec::new();
    if !null.is_empty() {
        let names: Vec<_> = null.iter().map(|place| table.columns[*place].name.as_str()).collect();
        notices.push(format!("Left out, as null in each of these rows: {}.", names.join(", ")));
    }
    if rows < table.len() {
        notices.push(format!(
            "The rows are wide, so only {rows} are shown. Pass `columns` or `limit` for more."
        ));
    }
    if !notices.is_empty() {
        let columns = kept.iter().map(|place| &table.columns[*place]);
        let mut thinned =
            Table::new(columns.map(|column| (column.name.clone(), column.ty.clone())));
        table
            .rows()
            .take(rows)
            .for_each(|row| thinned.push(kept.iter().map(|place| row.cell(*place))));
        thinned.cut = table.cut.filter(|_| rows == table.len());
        *table = thinned;
    }
    notices
}
