//! Gives one page of a query's rows, and finds the offsets from which the next may start.
//!
//! Invariant: whoever obeys the notices gets every row once. The first page runs as it was
//! written, so it can be continued only where its sort keys differ. A page with an `offset` runs
//! in an order that has no ties.

use pgwright_postgres::result::only;

use super::parts::Call;
use crate::Result;
use crate::config::Limits;
use crate::database::ScopedDatabase;
use crate::gate::{Gated, Order, Repeatability};
use crate::result::{Cell, Column, Cut, NextPage, Output, Row, Scalar, Table};
use crate::sql::Statement;

const TIES: &str = "The query's own order leaves ties, so these pages fit together only if page one was fetched with offset: 0, or a notice named this offset.";
const MOVING: &str = "A condition reads the present time, which moves between pages. To get every row once, put a fixed time in its place.";

impl Call {
    /// Runs a read for at most `limits.rows` rows, from `offset` if the caller gave one.
    pub async fn page(
        &self,
        gated: Gated,
        limits: Limits,
        offset: Option<usize>,
    ) -> Result<Output> {
        let database = self.database()?;
        let mut output = match offset {
            None => first_page(database, gated, limits).await?,
            Some(offset) => Box::pin(numbered_page(database, gated, limits, offset)).await?,
        };
        if let Some(cause) = database.chance.get() {
            output.next_page = NextPage::None(cause.clone());
        }
        Ok(output)
    }
}

async fn first_page(database: &ScopedDatabase, gated: Gated, limits: Limits) -> Result<Output> {
    let (table, mut notices) = fetch(database, gated.clone().page(limits, 0), limits).await?;
    let next_page = next_page(&gated, &table, limits);
    let is_cut = table.len() > limits.rows || table.cut.is_some();
    if is_cut && gated.order().is_some_and(|order| order.filters_by_time) {
        notices.push(MOVING.to_owned());
    }
    Ok(Output { notices, next_page, ..first_rows(table, limits.rows).into() })
}

/// Where a first page can be continued. The table holds the row after the page too, if there is one.
pub(super) fn next_page(gated: &Gated, table: &Table, limits: Limits) -> NextPage {
    let cells = (table.len() + 1) * (table.columns.len() + 1);
    // Most results are small, and need not be parsed again.
    let may_be_cut =
        table.len() > limits.rows || 6 * (table.text_bytes() + 16 * cells) > limits.bytes;
    match may_be_cut.then(|| gated.order()) {
        None => NextPage::AfterOneOf(Vec::new()),
        Some(None) => NextPage::AfterLastRow,
        Some(Some(Order { repeatability: Repeatability::Never(cause), .. })) => {
            NextPage::None(cause)
        }
        Some(Some(order)) => {
            let is_sure = order.repeatability == Repeatability::Always && !order.skips_rows;
            let keys = order.key_columns(&table.columns).filter(|_| is_sure).unwrap_or_default();
            NextPage::AfterOneOf(boundaries(table, &keys).collect())
        }
    }
}

async fn numbered_page(
    database: &ScopedDatabase,
    gated: Gated,
    limits: Limits,
    offset: usize,
) -> Result<Output> {
    let as_written = async |gated: Gated, next_page| {
        let (table, notices) = fetch(database, gated.page(limits, offset), limits).await?;
        let width = table.columns.len();
        Ok(Output { notices, next_page, ..part(table, 0, limits.rows, width).into() })
    };
    let Some(order) = gated.order() else { return as_written(gated, NextPage::AfterLastRow).await };
    // A scan that joins another one's starts in the middle of the table.
    let database = &database.clone().with_setting("synchronize_seqscans", "off");
    let database = match &order.repeatability {
        Repeatability::Always => database,
        Repeatability::IfReadAlike => {
            &database.clone().with_setting("max_parallel_workers_per_gather", "0")
        }
        Repeatability::Never(cause) => {
            if offset > 0 {
                database.remark(format!(
                    "{cause} differs in each call, so these rows continue no earlier page."
                ));
            }
            return as_written(gated, NextPage::None(cause.clone())).await;
        }
    };
    let columns = database.fetch(gated.clone().into_statement().describe_only()).await?.columns;
    let (ordered, keys) = gated.in_total_order(&order, &columns);

    // The row before the page tells whether the query's own order would have done.
    let before = usize::from(offset > 0);
    let wider = Limits { rows: limits.rows + before, ..limits };
    let (table, mut notices) = fetch(database, ordered.page(wider, offset - before), wider).await?;
    notices.extend((offset > 0 && order.filters_by_time).then(|| MOVING.to_owned()));
    if offset > 0 && boundaries(&table, &keys).count() + 1 < table.len() {
        notices.push(TIES.to_owned());
    }
    Ok(Output { notices, ..part(table, before, limits.rows, columns.len()).into() })
}

/// Keeps the row after the page too.
async fn fetch(
    database: &ScopedDatabase,
    page: Statement,
    limits: Limits,
) -> Result<(Table, Vec<String>)> {
    let page = page.within(Limits { rows: limits.rows + 1, ..limits });
    let (tables, notices) = database.begin_read().await?.finish_with(vec![page]).await?;
    Ok((only(tables)?, notices))
}

/// The first rows of a table, marked as cut if it has more.
pub(super) fn first_rows(table: Table, rows: usize) -> Table {
    let width = table.columns.len();
    part(table, 0, rows, width)
}

/// Up to `rows` rows after the first `skipped`, with their first `width` columns.
fn part(mut table: Table, skipped: usize, rows: usize, width: usize) -> Table {
    if table.len() > skipped + rows {
        table.cut = Some(Cut::Rows);
    }
    table.keep_rows(skipped..skipped + rows);
    table.keep_columns(width);
    table
}

/// Each number of rows after which the next row certainly sorts later.
fn boundaries<'t>(table: &'t Table, keys: &'t [usize]) -> impl Iterator<Item = usize> + 't {
    let differ = move |(above, below): &(Row<'_>, Row<'_>)| {
        keys.iter().any(|key| {
            let column = table.columns.get(*key);
            column.is_some_and(|column| are_unequal(column, above.cell(*key), below.cell(*key)))
        })
    };
    let pairs = table.rows().zip(table.rows().skip(1));
    pairs.enumerate().filter(move |(_, pair)| differ(pair)).map(|(index, _)| index + 1)
}

/// Whether two values are certainly not equal. Unlike text may be, as `1.0` and `1.00` are.
fn are_unequal(column: &Column, one: Option<Cell<'_>>, other: Option<Cell<'_>>) -> bool {
    let (Some(one), Some(other)) = (one, other) else { return one.is_some() || other.is_some() };
    if one.full_chars.is_some() || other.full_chars.is_some() || one.text == other.text {
        return false;
    }
    let texts = [one.text, other.text];
    match (column.ty.whole(), column.ty.name.as_ref()) {
        (Scalar::Integer | Scalar::Boolean | Scalar::Timestamp | Scalar::TimestampTz, _)
        | (_, "uuid" | "date" | "name") => true,
        (Scalar::Float, _) | (_, "numeric") => {
            let [one, other] = texts.map(str::parse::<f64>);
            one != other
        }
        // A collation may take no account of case, accents, punctuation or leading zeros.
        (_, "text" | "character varying") if texts.iter().all(|text| text.is_ascii()) => {
            let [one, other] = texts.map(|text| {
                let telling =
                    text.bytes().filter(|byte| byte.is_ascii_alphanumeric() && *byte != b'0');
                telling.map(|byte| byte.to_ascii_lowercase())
            });
            !one.eq(other)
        }
        _ => false,
    }
}
