//! `profile_table`: what each column holds, from statistics, or else from a bounded sample.

use std::time::Duration;

use pgwright_generated::profile_table::{self, ColumnsRow, TableRow};
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::{ColumnType, Output, Table};
use pgwright_runtime::sql::{Bind, Builder, Ident, Statement};
use pgwright_runtime::{Code, Error, Result};

use super::columns::{self, Offered};
use super::json;
use super::summary::Summary;
use crate::Hooks;
use crate::schema::rows::unobtrusive;
use crate::schema::tables::Family;

/// A sample takes about so many pages from all over a table, or else its first rows.
const PAGES: i64 = 100;
const MAX_ROWS: u64 = 30_000;
const FIRST_ROWS: u64 = 3_000;
const MAX_DOCUMENTS: u64 = 300;
/// Larger values are not read. They are counted as they are stored, compressed or not.
const MAX_STORED_BYTES: u64 = 20_000;
const TIME: Duration = Duration::from_secs(5);
/// How many values a column shows: among all, or where the caller named it.
const VALUES: (usize, usize) = (6, 24);

impl profile_table::Hook for Hooks {
    async fn call(&self, call: &Call, args: profile_table::Args) -> Result<Output> {
        let mut rows = profile_table::rows(call).await?;
        let table =
            rows.table.pop().ok_or_else(|| Error::invalid("the table has just been dropped"))?;
        let all =
            rows.columns.into_iter().map(|row| Ok((Ident::new(&row.name)?, row.readable, row)));
        let all = all.collect::<Result<Vec<_>>>()?;
        let (chosen, unread) =
            columns::choose(&Ident::new(&table.name)?, &all, args.columns.as_deref(), &table.role)?;
        let is_named = args.columns.is_some_and(|names| !names.is_empty());

        let mut notices: Vec<_> = unread.into_iter().collect();

        let sample = match Sample::take(call, &table, &chosen).await {
            Err(error) if error.is_lock_timeout() || error.code == Code::QueryTimeout => {
                notices.push(format!("No rows could be read: {}.", error.message));
                Sample::default()
            }
            other => other?,
        };
        let mut profile = Table::new([
            ("column", ColumnType::TEXT),
            ("type", ColumnType::TEXT),
            ("null_share", ColumnType::FLOAT),
            ("distinct", ColumnType::BIGINT),
            ("values", ColumnType::TEXT),
        ]);
        let most = if is_named { VALUES.1 } else { VALUES.0 };
        let mut uses_statistics = false;
        for (_, _, column) in &chosen {
            let summary = sample.summary(&column.name).or_else(|| {
                Summary::of_statistics(column, table.approx_rows)
                    .inspect(|_| uses_statistics = true)
            });
            let values = match Family::named(&column.family) {
                _ if column.masked => Some("[masked]".to_owned()),
                Family::Json => json::describe(sample.documents(&column.name), 2 * most),
                family => summary.as_ref().and_then(|summary| summary.describe(family, most)),
            };
            let null_share = summary.as_ref().and_then(|summary| summary.null_share).map(rounded);
            let distinct =
                summary.and_then(|summary| summary.distinct).map(|count| count.to_string());
            let cells = [null_share, distinct, values];
            profile.push(
                [&column.name, &column.sql_type]
                    .map(|cell| Some(cell.as_str()))
                    .into_iter()
                    .chain(cells.iter().map(Option::as_deref)),
            );
        }
        let sources: Vec<_> = uses_statistics
            .then(|| "statistics".to_owned())
            .into_iter()
            .chain(sample.source)
            .collect();
        let mut output = Output { notices, ..profile.into() };
        output.facts.extend(table.approx_rows.map(|rows| ("approx_rows".to_owned(), rows.into())));
        output.facts.extend(
            (!sources.is_empty()).then(|| ("source".to_owned(), sources.join(" and ").into())),
        );
        Ok(output)
    }
}

/// Three digits, but never 0 or 1 for what is neither.
fn rounded(share: f64) -> String {
    let share = if share > 0.0 && share < 1.0 { share.clamp(0.001, 0.999) } else { share };
    ((share * 1000.0).round() / 1000.0).to_string()
}

/// Rows of the columns that statistics do not describe.
#[derive(Default)]
struct Sample {
    values: Table,
    documents: Vec<Table>,
    /// The number of rows from which it was drawn, if that is known.
    total: Option<f64>,
    source: Option<String>,
}

impl Sample {
    async fn take(call: &Call, table: &TableRow, chosen: &[&Offered<ColumnsRow>]) -> Result<Self> {
        // Reading one that the role may not read gives PostgreSQL's own refusal.
        let open = || chosen.iter().filter(|(_, readable, column)| !column.masked || !readable);
        let lacking = open().filter(|(.., column)| {
            let is_nested = column.common_values.is_empty()
                && column.bounds.is_empty()
                && column.family != "json";
            let is_outdated = table.has_outgrown_statistics && !table.is_locked;
            column.null_share.is_none_or(|nulls| is_outdated || is_nested && nulls < 1.0)
        });
        let lacking: Vec<_> = lacking.map(|(name, ..)| name).collect();
        let documents = open().filter(|(.., column)| column.family == "json");
        let mut batch =
            documents.map(|(name, ..)| documents_of(table, name)).collect::<Result<Vec<_>>>()?;
        if !lacking.is_empty() {
            batch.push(values_of(table, &lacking)?);
        }
        if batch.is_empty() {
            return Ok(Self::default());
        }
        let mut documents = unobtrusive(call, TIME)?.read(batch).await?;
        let Some(values) = documents.pop_if(|_| !lacking.is_empty()) else {
            return Ok(Self { documents, ..Self::default() });
        };
        let (rows, share) = (values.len(), share_of(table));
        let is_cut = u64::try_from(rows) == Ok(most_rows(table));
        let (total, source) = match share {
            _ if is_cut => {
                (table.approx_rows.map(|rows| rows as f64), format!("the first {rows} rows"))
            }
            Some(share) => (Some(rows as f64 / share), format!("a sample of {rows} rows")),
            None => (Some(rows as f64), format!("all {rows} rows")),
        };
        Ok(Self { values, documents, total, source: Some(source) })
    }

    fn summary(&self, name: &str) -> Option<Summary> {
        let place = self.values.columns.iter().position(|column| column.name == name)?;
        Some(Summary::of_sample(self.values.rows().map(|row| row.text(place)), self.total))
    }

    fn documents(&self, name: &str) -> impl Iterator<Item = &str> {
        let own = self
            .documents
            .iter()
            .filter(move |table| table.columns.iter().any(|it| it.name == name));
        own.flat_map(Table::rows).filter_map(|row| row.text(0))
    }
}

/// The share of the pages that is read, unless it is all of them or the first.
fn share_of(table: &TableRow) -> Option<f64> {
    table.pages.filter(|pages| *pages > PAGES).map(|pages| PAGES as f64 / pages as f64)
}

fn most_rows(table: &TableRow) -> u64 {
    if table.pages > Some(0) { MAX_ROWS } else { FIRST_ROWS }
}

fn write_source(sql: &mut Builder, table: &TableRow) -> Result<()> {
    sql.text(" FROM ").qualified(&Ident::new(&table.schema)?, &Ident::new(&table.name)?);
    if let Some(share) = share_of(table) {
        let percent = Bind::text((share * 100.0).to_string());
        sql.text(" TABLESAMPLE SYSTEM (").bind(percent).text("::real) REPEATABLE (0)");
    }
    sql.text(" LIMIT ").number(most_rows(table));
    Ok(())
}

/// The start of each value, as its type writes it. A cast could be anyone's function.
fn values_of(table: &TableRow, columns: &[&Ident]) -> Result<Statement> {
    let mut sql = Builder::default();
    for (place, column) in columns.iter().enumerate() {
        sql.text(if place == 0 { "SELECT " } else { ", " });
        sql.text("CASE WHEN pg_catalog.pg_column_size(").ident(column).text(") > ");
        sql.number(MAX_STORED_BYTES).text(" THEN '(too long to read)' WHEN pg_catalog.num_nulls(");
        sql.ident(column).text(") = 0 THEN pg_catalog.left(pg_catalog.concat(").ident(column);
        sql.text("), 100) END AS ").ident(column);
    }
    write_source(&mut sql, table)?;
    Ok(sql.finish().own().unprepared())
}

/// Documents from all over the sample.
fn documents_of(table: &TableRow, column: &Ident) -> Result<Statement> {
    let mut sql = Builder::default();
    sql.text("SELECT pg_catalog.left(document::text, 100000) AS ").ident(column);
    sql.text(" FROM (SELECT document FROM (SELECT ")
        .ident(column)
        .text(" AS document, row_number() OVER () AS place");
    write_source(&mut sql, table)?;
    sql.text(") _ WHERE pg_catalog.pg_column_size(document) <= ").number(MAX_STORED_BYTES);
    sql.text(" ORDER BY pg_catalog.hashint8(place) LIMIT ").number(MAX_DOCUMENTS).text(") _");
    Ok(sql.finish().own().unprepared())
}
