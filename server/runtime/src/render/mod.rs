//! Turns an output or an error into the text of a reply.
//!
//! Invariant: a reply is valid in its format and within the byte limit, and says so when anything was cut.

mod failure;
mod geometry;
mod json;
mod json_cut;
mod layout;
mod markdown;
mod page;
mod presentation;
mod said;
pub(crate) mod template;
#[cfg(test)]
mod tests;
mod value;
mod whole;

pub(crate) use failure::failure;
pub use json::json_cell;
use layout::{Layout, Written};
pub use markdown::{escape, fenced};
use pgwright_language::model::Format;
pub use presentation::Presentation;
use said::Said;
pub use whole::WholeCells;

use crate::result::Output;
use crate::{Code, Error, Result};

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
        let share = value::fair_share(groups.iter().map(Written::bytes), room);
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
