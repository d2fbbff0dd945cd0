//! Turns an output or an error into the text of a reply.
//!
//! Invariant: a reply is valid in its format and within the byte limit, and says so when anything was cut.

mod failure;
mod geometry;
mod json;
mod layout;
mod markdown;
pub(crate) mod template;
#[cfg(test)]
mod tests;
mod value;
mod whole;

use std::time::Duration;

pub(crate) use failure::failure;
pub use json::json_cell;
use layout::{Layout, Page, Written};
pub use markdown::{escape, fenced};
use pgwright_language::model::Format;
use serde_json::{Map, Value};
pub use whole::WholeCells;

use crate::config::Limits;
use crate::result::{Cut, NextPage, Output};
use crate::{Code, Error, Result};

const MAX_NOTICE_CHARS: usize = 1_000;
const EXPORT_ADVICE: &str = " export_query writes all the rows to a file.";

/// The circumstances of a call that a reply mentions or obeys.
#[derive(Clone, Copy, Debug)]
pub struct Presentation<'c> {
    /// The form of the reply.
    pub format: Format,
    /// How much it may hold.
    pub limits: Limits,
    /// The name that the preamble gives.
    pub connection: Option<&'c str>,
    /// How long the call has taken.
    pub duration: Duration,
    /// The call's `offset`, if the tool takes one.
    pub offset: Option<u64>,
}

impl Presentation<'_> {
    /// For a text that is not the reply of a whole call.
    pub(crate) fn new(format: Format, limits: Limits) -> Self {
        Self { format, limits, connection: None, duration: Duration::ZERO, offset: None }
    }
}

/// A reply's text, and what the audit log notes of it.
#[derive(Clone, Debug)]
pub struct Rendered {
    /// The whole reply.
    pub text: String,
    /// How many rows it shows.
    pub rows: usize,
    /// Whether the row limit cut it.
    pub cut_by_rows: bool,
    /// Whether the byte limit cut it.
    pub cut_by_bytes: bool,
}

/// All that a reply holds besides its tables.
struct Said<'c> {
    connection: Option<&'c str>,
    duration: Duration,
    facts: Map<String, Value>,
    details: Map<String, Value>,
    notices: Vec<String>,
    /// Text that stands in place of the tables.
    prose: Option<String>,
    rows_behind_prose: usize,
    cut_by_rows: bool,
    cut_by_bytes: bool,
    cut_cells: usize,
}

/// Renders an output within the limits.
pub fn output(output: &Output, presentation: &Presentation<'_>) -> Result<Rendered> {
    let limits = presentation.limits;
    let (layout, prose): (&dyn Layout, _) = match presentation.format {
        Format::Markdown => (&markdown::Markdown, output.markdown.as_deref()),
        Format::Json => {
            (&json::Json, output.markdown.as_deref().filter(|_| output.groups.is_empty()))
        }
    };
    let shown = if prose.is_some() { &[] } else { output.groups.as_slice() };
    let mut groups: Vec<_> =
        shown.iter().map(|group| Written::new(layout, group, limits)).collect();

    // What surrounds the rows depends on what is cut, so the room for rows shrinks until all fits.
    let mut room = limits.bytes;
    loop {
        let share = layout::fair_share(&groups, room);
        groups.iter_mut().for_each(|group| group.squeeze(layout, share));
        let pages: Vec<_> = groups.iter().map(|group| group.page(share, limits.rows)).collect();
        let said = Said::new(output, presentation, &pages, prose, room);
        let text = layout.assemble(output, &pages, &said);
        let starved =
            pages.iter().all(|page| page.rows == 0) && pages.iter().any(|page| page.cut.is_some());
        if starved || text.len() > limits.bytes && room == 0 {
            let message = format!("not even one row fits in the limit of {} bytes", limits.bytes);
            return Err(
                Error::new(Code::ResultTooLarge, message).with_hint("Ask for fewer columns.")
            );
        }
        if text.len() <= limits.bytes {
            let rows = pages.iter().map(|page| page.rows).sum::<usize>() + said.rows_behind_prose;
            return Ok(Rendered {
                text,
                rows: output.rows_delivered.unwrap_or(rows),
                cut_by_rows: said.cut_by_rows,
                cut_by_bytes: said.cut_by_bytes,
            });
        }
        let used = pages.iter().map(|page| page.body.len()).sum::<usize>()
            + said.prose.map_or(0, |prose| prose.len());
        room = used.min(room).saturating_sub(text.len() - limits.bytes);
    }
}

impl<'c> Said<'c> {
    fn new(
        output: &Output,
        presentation: &Presentation<'c>,
        pages: &[Page<'_>],
        prose: Option<&str>,
        room: usize,
    ) -> Self {
        let limits = presentation.limits;
        let behind = || output.groups.iter().filter(|_| prose.is_some()).map(|group| &group.table);
        let is_cut = |cut| {
            pages
                .iter()
                .map(|page| page.cut)
                .chain(behind().map(|table| table.cut))
                .any(|own| own == Some(cut))
        };
        let kept_prose = prose.map(|prose| whole_lines(prose, room));
        let mut said = Self {
            connection: presentation.connection,
            duration: presentation.duration,
            facts: bounded(&output.facts, limits),
            details: bounded(&output.details, limits),
            notices: Vec::new(),
            rows_behind_prose: behind().map(crate::result::Table::len).sum(),
            cut_by_rows: is_cut(Cut::Rows),
            cut_by_bytes: is_cut(Cut::Bytes) || kept_prose.as_deref() != prose,
            cut_cells: pages.iter().map(|page| page.cut_cells).sum(),
            prose: kept_prose,
        };
        if said.cut_by_rows || said.cut_by_bytes {
            let limit = if said.cut_by_bytes {
                format!("{} bytes", limits.bytes)
            } else {
                let cut = pages.iter().find(|page| page.cut.is_some());
                format!("{} rows", cut.map_or(limits.rows, |page| page.rows))
            };
            let advice = match (presentation.offset, pages) {
                _ if output.facts.contains_key("rows_affected") => {
                    "Only the reply was cut: do not repeat the write".to_owned()
                }
                (Some(offset), [page]) => next_page(&output.next_page, offset, page.rows),
                _ => "Narrow the call to see the rest".to_owned(),
            };
            let export = if output.is_exportable { EXPORT_ADVICE } else { "" };
            said.notices.push(format!("result_too_large: cut at {limit}. {advice}.{export}"));
            said.facts.get_mut("has_more").into_iter().for_each(|has_more| *has_more = true.into());
        }
        if said.cut_cells > 0 {
            said.notices.push(
                "Long values were cut. Read one in parts with substr(value::text, start, length)."
                    .to_owned(),
            );
        }
        said.cut_by_bytes |= output.truncated;

        let mut left = limits.bytes / 4;
        for notice in &output.notices {
            let notice = value::shortened(notice, None, MAX_NOTICE_CHARS.min(limits.bytes / 8))
                .unwrap_or_else(|| notice.clone());
            let Some(rest) = left.checked_sub(notice.len()) else {
                said.notices.push("Further notices were cut.".to_owned());
                break;
            };
            left = rest;
            said.notices.push(notice);
        }
        said
    }

    fn truncated(&self) -> bool {
        self.cut_by_rows || self.cut_by_bytes || self.cut_cells > 0
    }
}

/// How to go on from a page that started at `offset` and shows `rows` rows.
fn next_page(next: &NextPage, offset: u64, rows: usize) -> String {
    let kept = match next {
        NextPage::AfterLastRow => rows,
        NextPage::AfterOneOf(sure) => sure.iter().copied().rfind(|sure| *sure <= rows).unwrap_or(0),
        NextPage::None(cause) => {
            return format!(
                "{cause} differs in each call, so there is no next page. Narrow the call"
            );
        }
    };
    let again = format!("call again with offset: {}", offset + kept as u64);
    match kept {
        _ if kept == rows => format!("For the rest, {again}"),
        0 => format!(
            "This order cannot be repeated. To get every row once, discard these and {again}"
        ),
        _ => format!(
            "The order has ties here. For the rest, keep the first {kept} rows, and {again}"
        ),
    }
}

/// Keeps one long text among the facts from crowding out the rows.
fn bounded(facts: &Map<String, Value>, limits: Limits) -> Map<String, Value> {
    let mut facts = facts.clone();
    for fact in facts.values_mut() {
        if let Some(start) =
            fact.as_str().and_then(|text| value::shortened(text, None, limits.bytes / 4))
        {
            *fact = start.into();
        }
    }
    facts
}

/// The start of `text` that fits in `bytes`, ending with a line where it can, and outside any fence.
fn whole_lines(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(bytes)];
    let mut kept = start.rsplit_once('\n').map_or(start, |(lines, _)| lines).to_owned();
    let open_fence =
        kept.lines().fold(0, |open, line| match line.len() - line.trim_start_matches('`').len() {
            ticks if open == 0 && ticks >= 3 => ticks,
            ticks if ticks >= open => 0,
            _ => open,
        });
    if open_fence > 0 {
        kept.extend(["\n", &"`".repeat(open_fence)]);
    }
    kept
}

/// Tests every byte without stopping early, which lets the compiler use vector instructions.
fn any_byte(text: &str, test: impl Fn(u8) -> bool) -> bool {
    text.bytes().fold(false, |found, byte| found | test(byte))
}
