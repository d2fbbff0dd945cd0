//! Writes the rows of any read tool to a file.

use std::sync::Arc;

use pgwright_runtime::engine::{Call, Outlet, Rows};
use pgwright_runtime::result::Output;
use pgwright_runtime::{Code, Error, Result};

use super::file::Destination;
use super::run::{Source, export};

/// An outlet that answers as `export_query` does.
pub fn to_file(to: Destination) -> Outlet {
    Arc::new(move |call, rows| {
        let to = to.clone();
        Box::pin(async move {
            match rows {
                Rows::Unread(gated) => {
                    Ok(export(call, Source::Statement(gated), &to).await?.described())
                }
                Rows::Read(output) => first_table(call, *output, &to).await,
            }
        })
    })
}

async fn first_table(call: &Call, answer: Output, to: &Destination) -> Result<Output> {
    let (tool, mut groups) = (&call.spec().name, answer.groups.into_iter());
    let table =
        groups.next().ok_or_else(|| Error::invalid(format!("`{tool}` gave no table")))?.table;
    let mut notices = answer.notices;
    let is_partial =
        table.rows().flat_map(|row| row.cells()).flatten().any(|cell| cell.full_chars.is_some());
    if is_partial {
        let message =
            format!("the result of `{tool}` is too large to hold, so no file was written");
        return Err(Error::new(Code::ResultTooLarge, message).with_hint("Export its SQL instead."));
    }
    if table.cut.is_some() || answer.facts.get("has_more").is_some_and(|more| *more == true) {
        notices.push(format!("`{tool}` has more rows than the file: it stopped at its limit."));
    }
    let others: Vec<_> = groups.map(|group| group.title.unwrap_or_default()).collect();
    if !others.is_empty() {
        notices.push(format!("The file holds the first table, and not: {}.", others.join(", ")));
    }
    let mut output = export(call, Source::Table(table), to).await?.described();
    output.notices.append(&mut notices);
    Ok(output)
}
