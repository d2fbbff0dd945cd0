//! Plans how much of each table `find_value` reads, and writes the statements.
//!
//! Invariant: no masked column is read, and the batch ends at its deadline however large the tables.

use std::time::Duration;

use pgwright_runtime::Result;
use pgwright_runtime::sql::{Bind, Builder, Statement};

use super::pattern::Sought;
use crate::schema::tables::{Column, Family, ServerState, TableInfo};

pub(super) const TIME: Duration = Duration::from_secs(3);
/// The values that one call reads, in all tables together.
const CELLS: u64 = 3_000_000;
const FEWEST_ROWS: u64 = 1_000;
pub(super) const MAX_VALUE_CHARS: u64 = 4_000;
/// How many values of one table are judged.
const MAX_CANDIDATES: u64 = 60;

/// The search of one table.
pub(super) struct Scan<'s> {
    pub table: &'s TableInfo,
    pub columns: Vec<&'s Column>,
    /// The most that is read.
    pub rows: u64,
}

/// Whether the column could hold the text, and may be searched.
fn is_searched(column: &Column, sought: &Sought, is_named: bool) -> bool {
    let text = sought.text.as_str();
    let is_uuid = text.len() == 36 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    // A short number is in every key, so it is sought only where the caller said.
    let is_number = text.parse::<i64>().is_ok() && (is_named || text.len() > 4);
    match column.family {
        _ if column.masked => false,
        Family::Text | Family::Texts | Family::Json => true,
        Family::Enum => column.known_values().iter().any(|label| sought.judge(label).is_some()),
        Family::Uuid => is_uuid,
        Family::Integer => is_number,
        Family::Number | Family::Time | Family::Boolean | Family::Other => false,
    }
}

/// The smallest tables first. What each leaves of its share goes to the larger ones.
pub(super) fn plan<'s>(tables: &[&'s TableInfo], sought: &Sought, is_named: bool) -> Vec<Scan<'s>> {
    let scan = |table: &&'s TableInfo| {
        let columns = table.columns.iter().filter(|column| is_searched(column, sought, is_named));
        Scan { table, columns: columns.collect(), rows: 0 }
    };
    let mut scans: Vec<_> =
        tables.iter().map(scan).filter(|scan| !scan.columns.is_empty()).collect();
    let cells = |scan: &Scan<'_>| {
        let rows = scan.table.about.approx_rows.and_then(|rows| u64::try_from(rows).ok());
        rows.unwrap_or(if scan.table.seems_empty() { 0 } else { CELLS / 100 })
            * scan.columns.len() as u64
    };
    scans.sort_by_key(|scan| (scan.table.seems_empty(), cells(scan)));
    let (mut left, mut sharers) =
        (CELLS, scans.iter().filter(|scan| !scan.table.seems_empty()).count() as u64);
    for scan in &mut scans {
        let needed = cells(scan);
        // An estimate may be out of date, so a table that seems small may still take a part of the whole.
        let share = left
            .checked_div(sharers)
            .map_or(CELLS / 4, |even| even.max((2 * needed).min(CELLS / 100)));
        scan.rows = (share / scan.columns.len() as u64).max(FEWEST_ROWS);
        (left, sharers) = (left.saturating_sub(needed.min(share)), sharers.saturating_sub(1));
    }
    scans
}

impl Scan<'_> {
    /// Gives a column's place from 1, a value and its count. Place 0 counts the rows: those that were
    /// searched under `''`, and those that came after the deadline under `late`.
    pub fn statement(
        &self,
        sought: &Sought,
        patterns: &[String; 2],
        state: &ServerState,
    ) -> Result<Statement> {
        let (schema, name) = self.table.idents()?;
        let mut sql = Builder::default();
        let [near, spelt] = patterns.each_ref().map(|pattern| sql.declare(Bind::text(pattern)));
        sql.text("SELECT place, value, count(*) FROM (SELECT *, ");
        state.write_deadline(&mut sql, TIME);
        sql.text(" AS in_time FROM (SELECT ");
        for (column, place) in self.columns.iter().zip(1..) {
            sql.text(if place == 1 { "" } else { ", " })
                .ident(&column.ident()?)
                .text(" AS c")
                .number(place);
        }
        sql.text(" FROM ").qualified(&schema, &name).text(" LIMIT CASE WHEN ");
        state.write_deadline(&mut sql, TIME);
        sql.text(" THEN ").number(self.rows).text(" ELSE 1 END) _ OFFSET 0) _,");
        sql.text(" LATERAL (VALUES (0, CASE WHEN in_time THEN '' ELSE 'late' END COLLATE \"C\")");
        for (column, place) in self.columns.iter().zip(1..) {
            let (before, after) = match column.family {
                Family::Texts => ("pg_catalog.to_json(c", ")::text"),
                _ => ("c", "::text"),
            };
            sql.text(", (")
                .number(place)
                .text(", CASE WHEN in_time THEN pg_catalog.substr(")
                .text(before)
                .number(place);
            sql.text(after).text(", 1, ").number(MAX_VALUE_CHARS).text(") END COLLATE \"C\")");
        }
        sql.text(") cell (place, value) WHERE CASE WHEN place = 0 THEN true WHEN pg_catalog.octet_length(value) >= ");
        sql.number(sought.least_bytes()).text(" THEN value ~ ").placeholder(near);
        sql.text(" END GROUP BY 1, 2 ORDER BY place > 0, pg_catalog.length(value) > ")
            .number(sought.text.len() as u64 + 1);
        sql.text(", value !~ ")
            .placeholder(spelt)
            .text(", pg_catalog.length(value), 3 DESC, 1, 2 LIMIT ")
            .number(MAX_CANDIDATES);
        Ok(sql.finish().own().unprepared())
    }

    /// For a table that is too large to read: the same, for the usual spellings in its indexed columns.
    pub fn lookup(&self, sought: &Sought, state: &ServerState) -> Result<Option<Statement>> {
        if self.table.about.approx_rows < i64::try_from(self.rows).ok() {
            return Ok(None);
        }
        let (schema, name) = self.table.idents()?;
        let mut sql = Builder::default();
        let text = &sought.text;
        for (column, place) in self.columns.iter().zip(1..).filter(|(column, _)| column.indexed) {
            let (spellings, cast) = match column.family {
                Family::Text => (
                    vec![text.clone(), text.to_lowercase(), text.to_uppercase(), capitalised(text)],
                    "",
                ),
                Family::Uuid => (vec![text.clone()], "::uuid[]"),
                Family::Integer => (vec![text.clone()], "::int8[]"),
                _ => continue,
            };
            let first = sql.written().is_empty();
            sql.text(if first { "SELECT " } else { " UNION ALL SELECT " }).number(place);
            sql.text(", value::text COLLATE \"C\", count(*) FROM (SELECT ")
                .ident(&column.ident()?)
                .text(" AS value FROM ");
            sql.qualified(&schema, &name).text(" WHERE ").ident(&column.ident()?).text(" = ANY (");
            sql.bind(Bind::array(spellings)).text(cast);
            sql.text(") AND (SELECT ");
            state.write_deadline(&mut sql, TIME);
            sql.text(") LIMIT ").number(FEWEST_ROWS).text(") _ GROUP BY 2");
        }
        Ok((!sql.written().is_empty()).then(|| sql.finish().own().unprepared()))
    }
}

fn capitalised(text: &str) -> String {
    let word = |word: &str| {
        let mut letters = word.chars();
        letters
            .next()
            .into_iter()
            .flat_map(char::to_uppercase)
            .chain(letters.flat_map(char::to_lowercase))
            .collect()
    };
    text.split(' ').map(word).collect::<Vec<String>>().join(" ")
}
