//! Runs the sections of a spec that only reads, in as few round trips as their order allows.
//!
//! Invariant: the rows of a reply are those of one transaction. When a section that may fail does
//! so, all are run again, with its error known. Only a page at an `offset` is read apart.

use pgwright_language::model::{MayFail, Section, Show, Survivable, Topic, Type};
use serde_json::Value;

use super::filling::Filling;
use super::paging;
use super::parts::Call;
use super::results::Results;
use super::spec_sql::Query;
use crate::config::Limits;
use crate::result::{Output, Table};
use crate::sql::Statement;
use crate::{Code, Error, Result};

/// The most that is held of a table whose rows are counted, or whose cells are passed on.
const MAX_HELD_BYTES: usize = 4 << 20;

/// Who will read the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    /// The caller, so the limits apply.
    Caller,
    /// A hook, which needs them all.
    Hook,
}

/// Each section's table, `None` where it did not run, and an output that holds all but the tables.
pub(super) type Tables = (Vec<Option<Table>>, Output);

/// An error, and the sections that it may have come from.
struct Stop(Error, Vec<usize>);

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self(error, Vec::new())
    }
}

/// The part of a table that a call asks for.
#[derive(Clone, Copy)]
struct Page {
    section: usize,
    limits: Limits,
    offset: Option<usize>,
}

impl Call {
    pub(super) async fn read_sections(
        &self,
        filling: &Filling<'_>,
        results: &mut Results<'_>,
        audience: Audience,
    ) -> Result<Tables> {
        let sections = &filling.spec.sections;
        let page = if audience == Audience::Caller { self.page_asked(filling)? } else { None };
        loop {
            let Stop(error, suspects) = match self.read_once(filling, results, audience, page).await
            {
                Ok(tables) => return Ok(tables),
                Err(stop) => stop,
            };
            let survivor = suspects.into_iter().find_map(|index| {
                let section = sections.get(index).filter(|_| results.error(index).is_none())?;
                Some((
                    index,
                    section,
                    section.may_fail.as_ref().filter(|may| survives(may, &error))?,
                ))
            });
            let Some((index, section, may_fail)) = survivor else { return Err(error) };
            let before = filling.pieces(&section.sql, results);
            results.fail(index, error.clone());
            if may_fail.tries_again && before == filling.pieces(&section.sql, results) {
                return Err(error);
            }
        }
    }

    async fn read_once(
        &self,
        filling: &Filling<'_>,
        results: &mut Results<'_>,
        audience: Audience,
        page: Option<Page>,
    ) -> Result<Tables, Stop> {
        let sections = &filling.spec.sections;
        let (mut tables, mut output) = (vec![None; sections.len()], Output::default());
        let (mut reading, mut apart, mut first_page, mut next) = (None, None, None, 0);
        while next < sections.len() {
            let (first, mut indexes, mut statements) = (next, Vec::new(), Vec::new());
            for (index, section) in sections.iter().enumerate().skip(first) {
                if section.waits_for.is_some_and(|source| source >= first) && !indexes.is_empty() {
                    break;
                }
                next = index + 1;
                let tries_again = section.may_fail.as_ref().is_some_and(|may| may.tries_again);
                if results.error(index).is_some() && !tries_again {
                    continue;
                }
                let query = self.query(section, filling, results);
                let Some(query) = query.map_err(|error| Stop(error, vec![index]))? else {
                    continue;
                };
                match (query, page.filter(|page| page.section == index)) {
                    (query @ (Query::Gated(_) | Query::Generic(_)), Some(page))
                        if page.offset.is_some()
                            || sections.len() == 1 && section.expect.is_none() =>
                    {
                        // A page says nothing of how many rows there are in all.
                        if let (Query::Gated(gated), Some(_)) = (&query, &section.expect) {
                            statements.push(gated.clone().page(held(section, self.limits()), 0));
                            indexes.push(index);
                        }
                        apart = Some((query, page));
                    }
                    (Query::Gated(gated), Some(Page { limits, .. })) => {
                        // The row after the page tells where its order is sure.
                        let held = held(section, limits);
                        let wider = Limits { rows: held.rows + 1, ..held };
                        statements.push(gated.clone().page(held, 0).within(wider));
                        indexes.push(index);
                        first_page = Some((index, gated, limits, held.rows));
                    }
                    (query, page) => {
                        let limits = page.map_or(self.limits(), |page| page.limits);
                        statements.push(within(query, section, limits, audience));
                        indexes.push(index);
                    }
                }
            }
            if statements.is_empty() {
                break;
            }
            let mut open = match reading.take() {
                Some(open) => open,
                None => self.database()?.begin_read().await?,
            };
            let outcome = if next == sections.len() {
                open.finish_with(statements).await.map(|(tables, notices)| {
                    output.notices = notices;
                    tables
                })
            } else {
                let outcome = open.run(statements).await;
                reading = Some(open);
                outcome
            };
            let found = outcome.map_err(|error| {
                let known = error.statement.and_then(|position| indexes.get(position));
                Stop(error, known.map_or_else(|| indexes.clone(), |index| vec![*index]))
            })?;
            for (index, mut table) in indexes.into_iter().zip(found) {
                let paged = first_page.take_if(|(own, ..)| *own == index);
                if let Some((_, gated, limits, held_rows)) = &paged {
                    output.next_page = paging::next_page(gated, &table, *limits);
                    table = paging::first_rows(table, *held_rows);
                }
                results.accept(index, &table, &filling.arguments)?;
                if let Some((_, _, limits, _)) = paged {
                    table = paging::first_rows(table, limits.rows);
                }
                tables
                    .get_mut(index)
                    .into_iter()
                    .zip([table])
                    .for_each(|(kept, table)| *kept = Some(table));
            }
        }
        if let Some(open) = reading {
            output.notices = open.finish_with(Vec::new()).await?.1;
        }
        if let Some((query, Page { section, limits, offset })) = apart {
            let paged = match query {
                Query::Gated(gated) => self.page(gated, limits, offset).await,
                Query::Generic(gated) => {
                    Box::pin(self.generic_plan(gated, limits, offset.unwrap_or(0))).await
                }
                Query::Planned(statement) => self.show(statement).await,
            };
            let mut paged = paged.map_err(|error| Stop(error, vec![section]))?;
            let table = paged.groups.pop().map(|group| group.table).unwrap_or_default();
            if offset.is_none_or(|offset| offset == 0) && table.cut.is_none() {
                results.accept(section, &table, &filling.arguments)?;
            }
            tables
                .get_mut(section)
                .into_iter()
                .zip([table])
                .for_each(|(kept, table)| *kept = Some(table));
            output.notices.append(&mut paged.notices);
            output.next_page = paged.next_page;
            if self.takes_statement() && self.engine.settings.export.dir.is_some() {
                output.export_tool = self.engine.tool_that_shows(Topic::File, &self.caller);
            }
        }
        Ok((tables, output))
    }

    /// Whether the caller writes the SQL.
    pub(super) fn takes_statement(&self) -> bool {
        self.spec().params.iter().any(|param| matches!(param.rules.ty, Type::Statement { .. }))
    }

    fn page_asked(&self, filling: &Filling<'_>) -> Result<Option<Page>> {
        let Some(paging) = filling.spec.paging else {
            // SQL that skips rows itself needs an order without ties, which the built-ins have.
            let skips = !self.entry.is_built_in && filling.spec.param("offset").is_some();
            let is_plain = matches!(&filling.spec.sections[..], [only] if only.expect.is_none() && only.show != Show::Code);
            return Ok((skips && is_plain).then(|| Page {
                section: 0,
                limits: self.limits(),
                offset: Some(0),
            }));
        };
        let count =
            |name: &str| usize::try_from(filling.arguments.get(name).and_then(Value::as_u64)?).ok();
        let limits = self.limits();
        let rows = count("limit").filter(|_| paging.has_limit).unwrap_or(limits.rows);
        if rows > limits.rows {
            return Err(Error::invalid(format!("`limit` must be from 1 to {}", limits.rows))
                .with_hint("Page through more rows with `offset`."));
        }
        let section = paging.section;
        let limits = match filling.spec.sections.get(section) {
            Some(Section { show: Show::Code, .. }) => limits.bytes_only(),
            _ => Limits { rows, ..limits },
        };
        Ok(Some(Page { section, limits, offset: count("offset") }))
    }
}

/// The limits under which a section's rows are fetched, which leave room to count and read them.
pub(super) fn held(section: &Section, limits: Limits) -> Limits {
    let mut limits = if section.show == Show::Code { limits.bytes_only() } else { limits };
    if let Some(expect) = &section.expect {
        let most = usize::try_from(expect.max.unwrap_or(expect.min)).unwrap_or(usize::MAX);
        if most > 1 {
            limits = Limits {
                rows: limits.rows.max(most),
                bytes: MAX_HELD_BYTES.max(limits.bytes),
                ..limits
            };
        }
    }
    if !section.read_columns.is_empty() {
        limits = Limits { bytes: MAX_HELD_BYTES, cell_chars: MAX_HELD_BYTES, ..limits };
    }
    limits
}

fn within(query: Query, section: &Section, limits: Limits, audience: Audience) -> Statement {
    match query {
        query if audience == Audience::Hook => query.into_statement(),
        Query::Gated(gated) => gated.page(held(section, limits), 0),
        query => query.into_statement().within(limits),
    }
}

fn survives(may_fail: &MayFail, error: &Error) -> bool {
    let kind = match error.code {
        _ if error.is_lock_timeout() => Survivable::LockTimeout,
        Code::LockTimeout => Survivable::LockTimeout,
        Code::PostgresError => Survivable::PostgresError,
        Code::QueryTimeout => Survivable::QueryTimeout,
        Code::SqlRejectedByPolicy(_) => Survivable::SqlRejectedByPolicy,
        Code::WritesDisabled => Survivable::WritesDisabled,
        _ => return false,
    };
    may_fail.with.contains(&kind)
}
