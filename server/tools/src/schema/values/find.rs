//! `find_value`: where a value is stored and how it is spelt, and what was not searched.

use std::collections::BTreeMap;

use pgwright_generated::find_value;
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::{Output, Table};
use pgwright_runtime::{Error, Result};

use super::hits::Hits;
use super::pattern::Sought;
use super::scan::{self, MAX_VALUE_CHARS, Scan, TIME};
use crate::Hooks;
use crate::schema::rows::{row_security, some_of, unobtrusive};
use crate::schema::tables::{Catalog, ServerState, TableInfo};

/// Even an empty table takes a statement.
const MAX_TABLES: usize = 1_500;

/// The tables that were not searched, or not to their end, by the reason.
#[derive(Default)]
struct Gaps(BTreeMap<&'static str, Vec<String>>);

impl find_value::Hook for Hooks {
    async fn call(&self, call: &Call, args: find_value::Args) -> Result<Output> {
        if !args.text.contains(|letter: char| !letter.is_whitespace() && !letter.is_control()) {
            return Err(Error::invalid("`text` is blank"));
        }
        call.progress(0, Some(2), "Reading the schema");
        let (known, state) = self.schemas.current(call).await?;
        let sought = Sought::new(&args.text, state.is_unicode);
        let names = args.tables.unwrap_or_default();
        let mut gaps = Gaps::default();
        let tables = choose(call, &known.catalog, &state, &names, &mut gaps).await?;
        let mut scans = scan::plan(&tables, &sought, !names.is_empty());
        for scan in scans.drain(MAX_TABLES.min(scans.len())..) {
            gaps.add(
                if scan.table.seems_empty() { "Not searched, as they seem empty" } else { LATE },
                scan.table,
            );
        }

        call.progress(1, Some(2), format_args!("Searching {} table(s)", scans.len()));
        let mut hits = Hits::new(&sought);
        search(call, &state, (&scans, &sought), &mut hits, &mut gaps).await?;
        call.progress(2, Some(2), "Done");

        let (table, more) = hits.table();
        let mut notices = gaps.notices();
        let secured = scans.iter().map(|scan| &scan.table.about).filter(|about| about.row_security);
        notices.extend(row_security(&state.role, secured.map(|about| about.name.as_str())));
        let masked =
            tables.iter().flat_map(|table| &table.columns).filter(|column| column.masked).count();
        notices.extend((masked > 0).then(|| format!("Not searched: {masked} masked column(s).")));
        let partial = tables.iter().filter(|table| !table.about.every_column).count();
        notices.extend((partial > 0).then(|| {
            format!(
                "Of {partial} table(s), only the columns that role {} may read were searched.",
                state.role
            )
        }));
        notices.extend((more > 0).then(|| format!("{more} or more looser fits are not shown.")));
        if table.is_empty() {
            notices.push(format!(
                "Nothing fits. Dates, decimals, short numbers, types such as inet or hstore, and text past {MAX_VALUE_CHARS} characters are not searched."
            ));
        }
        Ok(Output { notices, ..table.into() }.with_fact("tables_searched", scans.len()))
    }
}

const LATE: &str = "Not searched, for lack of time";

/// The tables that were named, or else those that can be read at little cost.
async fn choose<'s>(
    call: &Call,
    catalog: &'s Catalog,
    state: &ServerState,
    names: &[String],
    gaps: &mut Gaps,
) -> Result<Vec<&'s TableInfo>> {
    let mut tables: Vec<_> = catalog
        .all()
        .iter()
        .filter(|table| names.is_empty() && !table.about.is_partition && !table.about.of_extension)
        .collect();
    for name in names {
        let Some(table) = catalog.named(name) else {
            call.database()?.relation(None, name).await?;
            let message = format!("`{name}` is a partition or a system catalog");
            return Err(Error::invalid(message).with_hint("Name tables that schema_map shows."));
        };
        tables.extend(tables.iter().all(|other| other.id != table.id).then_some(table));
    }
    tables.retain(|table| {
        let reason = match () {
            () if !table.about.readable => "Not searched, as the role may not read them",
            () if state.is_locked(table) => "Not searched, as another session has locked them",
            () if !names.is_empty() || table.is_cheap_to_read() => return true,
            () if table.about.kind == "view" => VIEWS,
            () => {
                "Not searched unless named in `tables`, as they are foreign or have many partitions"
            }
        };
        gaps.add(reason, table);
        false
    });
    Ok(tables)
}

const VIEWS: &str = "Views are searched only when named in `tables`";

/// One round trip: the lookups in indexes, and then the scans.
async fn search<'s>(
    call: &Call,
    state: &ServerState,
    (scans, sought): (&[Scan<'s>], &Sought),
    hits: &mut Hits<'s>,
    gaps: &mut Gaps,
) -> Result<()> {
    let (mut batch, mut looked_up) = (Vec::new(), Vec::new());
    for scan in scans {
        if let Some(lookup) = scan.lookup(sought, state)? {
            batch.push(lookup);
            looked_up.push(scan);
        }
    }
    let patterns = [sought.near(), sought.spelt()];
    for scan in scans {
        batch.push(scan.statement(sought, &patterns, state)?);
    }
    let mut outcomes = match batch.is_empty() {
        true => Vec::new().into_iter(),
        false => unobtrusive(call, TIME + TIME / 3)?.read_each(batch).await?.into_iter(),
    };
    for (scan, outcome) in looked_up.into_iter().zip(&mut outcomes) {
        outcome.map_or(Ok(()), |found| collect(scan, &found, hits).map(drop))?;
    }
    for (scan, outcome) in scans.iter().zip(outcomes) {
        match outcome {
            Ok(found) => match collect(scan, &found, hits)? {
                (0, true) => gaps.add(LATE, scan.table),
                (rows, is_late) if is_late || rows == scan.rows => {
                    let entry = format!("{} (first {rows} rows)", scan.table.about.name);
                    gaps.0
                        .entry("Searched only in part; fewer `tables` each get more")
                        .or_default()
                        .push(entry);
                }
                _ => continue,
            },
            // The error could hold a value, or name what the policy hides.
            Err(_) => gaps.add("Not searched, as reading them failed or took too long", scan.table),
        }
        for column in &scan.columns {
            column.common_values.iter().for_each(|value| hits.add(scan.table, column, value, 1));
        }
    }
    Ok(())
}

/// Adds a statement's values. Gives the rows that it searched, and whether it met the deadline.
fn collect<'s>(scan: &Scan<'s>, found: &Table, hits: &mut Hits<'s>) -> Result<(u64, bool)> {
    let (mut searched, mut is_late) = (0, false);
    for row in found.rows() {
        let (place, value, rows) =
            (row.get::<usize>(0)?, row.text(1).unwrap_or_default(), row.get(2)?);
        match place.checked_sub(1).and_then(|place| scan.columns.get(place)) {
            Some(column) => hits.add(scan.table, column, value, rows),
            None if value.is_empty() => searched = rows,
            None => is_late = true,
        }
    }
    Ok((searched, is_late))
}

impl Gaps {
    fn add(&mut self, reason: &'static str, table: &TableInfo) {
        self.0.entry(reason).or_default().push(table.about.name.clone());
    }

    fn notices(&self) -> Vec<String> {
        let notice = |(reason, tables): (&&str, &Vec<String>)| match *reason {
            VIEWS => format!("{VIEWS}: there are {}.", tables.len()),
            _ => format!("{reason}: {}.", some_of(tables.iter().map(String::as_str))),
        };
        self.0.iter().map(notice).collect()
    }
}
