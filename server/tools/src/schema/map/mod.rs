//! `schema_map`: a database on one page, in as much detail as the byte limit allows.

mod diagram;
mod fit;
mod focus;
mod model;
mod rows;
mod text;

use pgwright_generated::schema_map;
use pgwright_language::model::Format;
use pgwright_runtime::Result;
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::{ColumnType, Output, Table};

use self::fit::Shown;
use crate::Hooks;
use crate::markdown::block;

/// Kept free for the preamble, the frame and the notices about what was dropped.
const FRAME_BYTES: usize = 750;

impl schema_map::Hook for Hooks {
    async fn call(&self, call: &Call, args: schema_map::Args) -> Result<Output> {
        let mut rows = schema_map::run(call, &args).await?;
        let mut notices: Vec<_> = rows.notices.drain(..).map(|row| row.notice).collect();
        let tables = model::assemble(rows);
        let chosen = focus::choose(&tables, &args.focus.unwrap_or_default(), &mut notices)?;

        let limits = call.limits();
        let said = FRAME_BYTES + notices.iter().map(String::len).sum::<usize>();
        let room = limits.bytes.saturating_sub(said).max(limits.bytes / 4);
        let as_diagram = args.diagram == Some(true);
        let fitted = match call.format() {
            _ if as_diagram => {
                fit::fit(&chosen, diagram::MAX_TABLES, |shown| diagram::fits(shown, room))
            }
            Format::Json => fit::fit(&chosen, limits.rows, |shown| rows::fits(shown, room)),
            Format::Markdown => fit::fit(&chosen, usize::MAX, |shown| text::fits(shown, room)),
        };
        let output = if as_diagram { drawn(&fitted.shown) } else { listed(&fitted.shown) };
        let truncated = !fitted.notices.is_empty();
        notices.extend(fitted.notices);
        Ok(Output { notices, truncated, ..output })
    }
}

fn listed(shown: &[Shown<'_>]) -> Output {
    let markdown = match shown {
        [] => "No tables or views to show.".to_owned(),
        _ => format!("{}\n{}", text::LEGEND, block("", &text::write(shown))),
    };
    Output { markdown: Some(markdown), ..rows::table(shown).into() }
}

fn drawn(shown: &[Shown<'_>]) -> Output {
    let source = diagram::write(shown);
    let mut table = Table::new([("mermaid", ColumnType::TEXT)]);
    table.push([Some(source.as_str())]);
    let mut output = Output { markdown: Some(block("mermaid", &source)), ..table.into() };
    output.groups.iter_mut().for_each(|group| group.code = true);
    output
}
