//! Checks keys against a few rows, in one round trip.
//!
//! Invariant: no masked column is read, no lock is waited for, and the work is bounded.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pgwright_runtime::Result;
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::Table;
use pgwright_runtime::sql::{Bind, Builder, Statement};

use super::evidence::{MAX_KEYS, Sample};
use super::graph::Keys;
use super::guesses::Pair;
use crate::schema::rows::unobtrusive;
use crate::schema::tables::{Column, Link, Origin, ServerState, TableId, TableInfo};

const MAX_ROWS: u64 = 2_000;
const MAX_PROBES: usize = 200;
/// A parent with no index is read whole, and so only if it has at most this many rows.
const MAX_SCANNED_ROWS: i64 = 200_000;
const TIME: Duration = Duration::from_millis(500);

/// Samples those of the links that lack a sample, the first ones first, and the polymorphic pairs
/// that lack statistics. False if there was nothing to learn.
pub(crate) async fn check(
    call: &Call,
    state: &ServerState,
    keys: &Keys<'_>,
    links: Vec<Arc<Link>>,
) -> Result<bool> {
    let catalog = keys.catalog;
    let is_open = |table: &TableInfo| table.is_cheap_to_read() && !state.is_locked(table);
    let (pairs, links) = keys.evidence.with(|findings| {
        let pairs =
            keys.guesses.pairs.iter().enumerate().filter(|(place, pair)| {
                is_open(&catalog[pair.table]) && findings.lacks_types(*place)
            });
        let pairs = pairs
            .filter_map(|(place, pair)| Some((place, types(&catalog[pair.table], pair, state)?)));
        let mut seen = HashSet::new();
        let links = links.into_iter().filter(|link| {
            is_open(&catalog[link.child])
                && is_open(&catalog[link.parent])
                && findings.lacks_sample(link)
                && seen.insert(Arc::clone(link))
        });
        let links = links.filter_map(|link| Some((sample(keys, &link, state)?, link)));
        (pairs.take(MAX_PROBES / 4).collect::<Vec<_>>(), links.take(MAX_PROBES).collect::<Vec<_>>())
    });
    let (pairs, mut batch): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let (statements, links): (Vec<_>, Vec<_>) = links.into_iter().unzip();
    batch.extend(statements);
    if batch.is_empty() {
        return Ok(false);
    }

    let is_plain = |table: TableId| {
        let TableInfo { about, columns, .. } = &catalog[table];
        about.kind == "table" && about.every_column && columns.iter().all(|column| !column.masked)
    };
    let are_plain =
        links.iter().all(|link: &Arc<Link>| is_plain(link.child) && is_plain(link.parent))
            && pairs.iter().all(|place: &usize| is_plain(keys.guesses.pairs[*place].table));
    let database = unobtrusive(call, TIME)?;
    let outcomes = match are_plain {
        true => database.read_each_plain(batch).await?,
        false => database.read_each(batch).await?,
    };
    let mut outcomes = outcomes.into_iter();
    keys.evidence.with(|findings| {
        for (place, outcome) in pairs.into_iter().zip(&mut outcomes) {
            let rows = outcome.iter().flat_map(Table::rows);
            let types = rows.filter_map(|row| Some(row.text(0)?.to_owned())).collect();
            findings.types.insert(place, (types, Instant::now()));
        }
        for (link, outcome) in links.into_iter().zip(outcomes) {
            // One that the deadline stopped has no row, and is tried by a later call.
            if !outcome.as_ref().is_ok_and(Table::is_empty) {
                let sample = outcome.and_then(|table| read(table, &catalog[link.child]));
                findings.samples.insert(link, (sample.ok(), Instant::now()));
            }
        }
    });
    Ok(true)
}

fn readable<'t>(table: &'t TableInfo, name: &str) -> Option<&'t Column> {
    table.column(name).filter(|column| !column.masked)
}

fn types(table: &TableInfo, pair: &Pair, state: &ServerState) -> Option<Statement> {
    let column = readable(table, &pair.type_column).filter(|it| !it.has_no_others)?;
    if !column.known_values().is_empty() && table.about.approx_rows > i64::try_from(MAX_ROWS).ok() {
        return None;
    }
    let (schema, name) = table.idents().ok()?;
    let mut sql = Builder::default();
    sql.text("SELECT DISTINCT name FROM (SELECT ")
        .ident(&column.ident().ok()?)
        .text("::text AS name FROM ");
    sql.qualified(&schema, &name).text(" LIMIT ").number(MAX_ROWS).text(") _ WHERE (SELECT ");
    state.write_deadline(&mut sql, TIME);
    sql.text(") ORDER BY 1 LIMIT 50");
    Some(sql.finish().own().unprepared())
}

/// The counts of a [`Sample`]. `None` if they cannot be had cheaply, or without a masked column.
fn sample(keys: &Keys<'_>, link: &Link, state: &ServerState) -> Option<Statement> {
    let (child, parent) = (&keys.catalog[link.child], &keys.catalog[link.parent]);
    let idents = |table, names: &[String]| {
        names.iter().map(|name| readable(table, name)?.ident().ok()).collect::<Option<Vec<_>>>()
    };
    let (columns, parent_columns) =
        (idents(child, &link.columns)?, idents(parent, &link.parent_columns)?);
    let is_indexed =
        link.parent_columns.iter().any(|name| parent.column(name).is_some_and(|it| it.indexed));
    if link.is_temporal() || !is_indexed && parent.about.approx_rows > Some(MAX_SCANNED_ROWS) {
        return None;
    }
    let tenant = keys.guesses.tenancy.shared_by(keys.catalog, link);
    let tenant = tenant.and_then(|[column, _]| column.ident().ok());
    let ((child_schema, child_name), (schema, name)) =
        (child.idents().ok()?, parent.idents().ok()?);

    let mut sql = Builder::default();
    sql.text("WITH head AS MATERIALIZED (SELECT ");
    for (column, number) in columns.iter().zip(0..) {
        sql.ident(column).text(" AS k").number(number).text(", ");
    }
    match &tenant {
        Some(tenant) => sql.ident(tenant),
        None => sql.text("0"),
    };
    sql.text(" AS tenant, true");
    columns.iter().for_each(|column| _ = sql.text(" AND ").ident(column).text(" IS NOT NULL"));
    if let Origin::Polymorphic { column, value } = &link.origin {
        sql.text(" AND ")
            .ident(&readable(child, column)?.ident().ok()?)
            .text("::text = ")
            .bind(Bind::text(value));
    }
    sql.text(" AS is_set FROM ").qualified(&child_schema, &child_name);
    if let Some(percent) = percent_sampled(child) {
        sql.text(" TABLESAMPLE SYSTEM (").bind(Bind::text(percent.to_string()));
        sql.text("::real) REPEATABLE (0)");
    }
    sql.text(" LIMIT ").number(MAX_ROWS);
    sql.text("), keys AS (SELECT *, row_number() OVER () AS place FROM (SELECT DISTINCT * FROM head WHERE is_set LIMIT ");
    sql.number(MAX_KEYS).text(
        ") _) SELECT * FROM (SELECT (SELECT count(*) FROM head), count(*), count(*) FILTER (WHERE found > 0),
           count(*) FILTER (WHERE found > 1), count(*) FILTER (WHERE own > 0)
         FROM (SELECT count(p.is_there) AS found, count(*) FILTER (WHERE p.tenant = keys.tenant) AS own
           FROM keys LEFT JOIN (SELECT ",
    );
    for (column, number) in parent_columns.iter().zip(0..) {
        sql.ident(column).text(" AS k").number(number).text(", ");
    }
    match &tenant {
        Some(tenant) => sql.ident(tenant),
        None => sql.text("0"),
    };
    sql.text(" AS tenant, true AS is_there FROM ").qualified(&schema, &name).text(") p ON true");
    for number in (0..).take(columns.len()) {
        sql.text(" AND p.k").number(number).text(" = keys.k").number(number);
    }
    sql.text(" GROUP BY keys.place) _ OFFSET 0) _ WHERE (SELECT ");
    state.write_deadline(&mut sql, TIME);
    sql.text(")");
    Some(sql.finish().own().unprepared())
}

/// A large table is sampled all over, since the parents of its oldest rows may have been purged.
fn percent_sampled(table: &TableInfo) -> Option<f64> {
    let share = MAX_ROWS as f64 / table.about.approx_rows? as f64;
    let has_pages = table.about.is_heap && !table.about.row_security;
    (share < 1.0 && share > 0.0 && has_pages).then_some(100.0 * share)
}

fn read(table: Table, child: &TableInfo) -> Result<Sample> {
    let row = table.one()?;
    let rows = row.get(0)?;
    Ok(Sample {
        rows,
        is_whole: rows < MAX_ROWS && percent_sampled(child).is_none(),
        keys: row.get(1)?,
        found: row.get(2)?,
        repeated: row.get(3)?,
        within_tenant: row.get(4)?,
    })
}
