//! Gathers what a reply says besides its rows: its facts, its notices and what was cut.

use std::time::Duration;

use serde_json::{Map, Value};

use super::page::Page;
use super::presentation::Presentation;
use super::value;
use crate::config::Limits;
use crate::result::{Cut, NextPage, Output};

const MAX_NOTICE_CHARS: usize = 1_000;

/// All that a reply holds besides its tables.
pub(super) struct Said<'c> {
    pub connection: Option<&'c str>,
    pub duration: Duration,
    pub facts: Map<String, Value>,
    pub details: Map<String, Value>,
    pub notices: Vec<String>,
    /// Text that stands in place of the tables.
    pub prose: Option<String>,
    pub rows_behind_prose: usize,
    pub cut_by_rows: bool,
    pub cut_by_bytes: bool,
    pub cut_cells: usize,
}

impl<'c> Said<'c> {
    pub fn new(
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
            let is_prose_whole = said.prose.as_deref() == prose;
            let shown = pages.iter().map(|page| page.cut.map(|_| page.rows));
            let told =
                behind().map(|table| table.cut.filter(|_| is_prose_whole).map(|_| table.len()));
            let cut_at: Vec<_> = shown.chain(told).collect();
            let paged = output.paged_group.or((cut_at.len() == 1).then_some(0));
            let paged = paged.and_then(|group| *cut_at.get(group)?);
            let advice = match (presentation.offset, paged) {
                _ if output.facts.contains_key("rows_affected") => {
                    "Only the reply was cut: do not repeat the write".to_owned()
                }
                (Some(offset), Some(rows)) => next_page(&output.next_page, offset, rows),
                _ => "Narrow the call to see the rest".to_owned(),
            };
            let export = output.export_tool.as_ref();
            let export = export.map(|tool| format!(" {tool} writes all the rows to a file."));
            let export = export.unwrap_or_default();
            said.notices.push(format!("result_too_large: cut at {limit}. {advice}.{export}"));
            said.facts.get_mut("has_more").into_iter().for_each(|has_more| *has_more = true.into());
        }
        if said.cut_cells > 0 {
            let advice = " Read one in parts with substr(value::text, start, length).";
            let advice = if presentation.takes_sql { advice } else { "" };
            said.notices.push(format!("Long values were cut.{advice}"));
        }
        said.notices.extend(pages.iter().filter_map(cut_json));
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

    pub fn truncated(&self) -> bool {
        self.cut_by_rows || self.cut_by_bytes || self.cut_cells > 0
    }
}

/// JSON that was cut is still JSON, so only this tells it from a whole value.
fn cut_json(page: &Page<'_>) -> Option<String> {
    const MAX_NAMED: usize = 20;
    let rows = &page.rows_with_cut_json;
    let mut named: Vec<_> =
        rows.iter().take(MAX_NAMED).map(|index| (index + 1).to_string()).collect();
    named.extend((rows.len() > MAX_NAMED).then(|| "…".to_owned()));
    let place = page.group.title.as_ref().map(|title| format!(" of {title}")).unwrap_or_default();
    let (plural, named) = (if rows.len() == 1 { "" } else { "s" }, named.join(", "));
    (!rows.is_empty()).then(|| format!("The JSON in row{plural} {named}{place} is not whole: a list there may lack its last items, and an object its last keys."))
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
