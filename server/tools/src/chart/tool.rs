//! `chart_query`: runs the statement, and has its rows drawn and described.

use pgwright_generated::chart_query::{Args, Hook, Kind};
use pgwright_runtime::config::{Limits, Permission};
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::{Attachment, Output, Table};
use pgwright_runtime::{Code, Error, Result, render};

use super::data::Data;
use super::{bars, histogram, points, summary};
use crate::Hooks;

/// The most that is read for one chart.
const READ: Limits = Limits { rows: 100_000, bytes: 4 << 20, cell_chars: 200 };

impl Hook for Hooks {
    async fn call(&self, call: &Call, args: Args) -> Result<Output> {
        let params = args.params.as_deref().unwrap_or_default();
        let gated = call.gate(&args.sql, params, Permission::Read)?;
        let mut read = call.show(gated.page(READ, 0)).await?;
        let table = read.groups.pop().unwrap_or_default().table;
        if table.cut.is_some() {
            let message =
                format!("the result is too large to chart: it has over {} rows", table.len());
            return Err(Error::new(Code::ResultTooLarge, message).with_hint(
                "Select only the chart's columns, and aggregate with GROUP BY. For a histogram, count by width_bucket and draw bars.",
            ));
        }
        let drawing = tokio::task::spawn_blocking(move || draw(&table, &args));
        let mut output = drawing.await.map_err(Error::internal)??;
        output.notices.append(&mut read.notices);
        Ok(output)
    }
}

fn draw(table: &Table, args: &Args) -> Result<Output> {
    let mut data = Data::read(table, args)?;
    let (canvas, sentence) = match args.kind {
        Kind::Line => (points::lines(&data)?, summary::of_points("Line chart", &data)),
        Kind::Scatter => (points::scatter(&data)?, summary::of_points("Scatter plot", &data)),
        Kind::Bar => (bars::draw(&data)?, summary::of_points("Bar chart", &data)),
        Kind::Histogram => {
            let bins = histogram::Bins::count(&data);
            (bins.draw(&data)?, summary::of_histogram(&data, &bins))
        }
    };
    data.notices.extend(canvas.font.key());
    let output = Output {
        markdown: Some(render::escape(&sentence)),
        attachments: vec![Attachment::Image { mime_type: "image/png", bytes: canvas.png()? }],
        notices: data.notices,
        rows_delivered: Some(table.len()),
        ..Output::default()
    };
    Ok(output.with_fact("rows_charted", table.len()))
}
