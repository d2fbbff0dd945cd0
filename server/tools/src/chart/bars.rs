//! Draws bar charts: upright where the labels fit beneath, and else lying beside them.

use pgwright_runtime::{Error, Result};

use super::axis::{Axis, extent, rounded};
use super::canvas::{Anchor, Canvas, Ink, WIDTH};
use super::data::Data;
use super::font::Font;
use super::frame::{Frame, GAP, LABEL_SIZE, PLOT_HEIGHT, Side};

/// The least width of the area that holds upright bars.
const PLOT_WIDTH: f32 = WIDTH - 130.0;
/// An upright bar is at least two pixels wide.
const MAX_UPRIGHT: usize = 400;
const MAX_LYING: usize = 60;
const MAX_LYING_HEIGHT: f32 = 1_100.0;
/// The share of a category's place that its bars fill.
const FILL: f64 = 0.74;
/// A few bars are not stretched over the whole chart.
const MIN_PLACES: f64 = 5.0;
const FIGURE_SIZE: f32 = 11.0;
/// The share of the axis that is kept free beyond the longest bar, for its figure.
const UPRIGHT_FIGURE_ROOM: f64 = 0.06;
const LYING_FIGURE_ROOM: f64 = 0.16;

pub(super) fn draw(data: &Data<'_>) -> Result<Canvas> {
    let font = Font::new()?;
    let (places, series) = (data.categories.len(), data.series.len());
    let fits = |label: &String| font.width(label, LABEL_SIZE) + GAP <= PLOT_WIDTH / places as f32;
    let is_upright =
        places * series <= MAX_UPRIGHT && (data.is_sequence || data.categories.iter().all(fits));
    let bar_height = if places * series > MAX_LYING { 5.0 } else { 9.0 };
    let least_row_height = if places > 25 { 18.0 } else { 30.0 };
    let row_height = (bar_height * series as f32 / FILL as f32).max(least_row_height);
    if !is_upright && (places > MAX_LYING || places as f32 * row_height > MAX_LYING_HEIGHT) {
        let most = MAX_LYING.min((MAX_LYING_HEIGHT / row_height) as usize);
        let message = format!("`{}` has {places} values, too many to read as bars", data.x_name);
        return Err(Error::invalid(message).with_hint(format!(
            "Keep the {most} largest with ORDER BY and LIMIT, or draw a line or a histogram."
        )));
    }

    let heights = data.drawn().map(|(.., y)| y);
    let has_room = |y| font.width(&rounded(y), FIGURE_SIZE) + GAP <= PLOT_WIDTH / places as f32;
    let has_figures = series == 1 && (!is_upright || heights.clone().all(has_room));
    let mut lengths = Axis::around(heights.clone().chain([0.0]));
    if has_figures {
        let share = if is_upright { UPRIGHT_FIGURE_ROOM } else { LYING_FIGURE_ROOM };
        let ((least, greatest), room) = (extent(heights), share * (lengths.high - lengths.low));
        lengths.high = lengths.high.max(if greatest >= 0.0 { greatest + room } else { 0.0 });
        lengths.low = lengths.low.min(if least < 0.0 { least - room } else { 0.0 });
    }
    let values = Side { axis: lengths, name: data.y_name, has_grid: true };
    let mut labels =
        Side { axis: Axis::of_categories(&data.categories), name: data.x_name, has_grid: false };
    let mut frame = if is_upright {
        Frame::new(data, font, labels, values, PLOT_HEIGHT)?
    } else {
        // The first row is at the top.
        std::mem::swap(&mut labels.axis.low, &mut labels.axis.high);
        Frame::new(data, font, values, labels, places as f32 * row_height)?
    };

    let fill = FILL * if is_upright { (places as f64 / MIN_PLACES).min(1.0) } else { 1.0 };
    let thickness = fill / series as f64;
    for (index, series) in data.series.iter().enumerate() {
        for point in &series.points {
            let Some(length) = point.y else { continue };
            let start = point.x - fill / 2.0 + index as f64 * thickness;
            let spot = |place, value| {
                if is_upright { frame.spot(place, value) } else { frame.spot(value, place) }
            };
            let (foot, head) = (spot(start, 0.0), spot(start + thickness, length));
            let ((x, y), outward) = (spot(point.x, length), if length < 0.0 { -1.0 } else { 1.0 });
            frame.canvas.block(foot, head, Ink::of_series(index));
            if has_figures {
                let (at, anchor) = match (is_upright, length < 0.0) {
                    (true, _) => ((x, y - outward * GAP), Anchor::Middle),
                    (false, true) => ((x - GAP / 2.0, y), Anchor::End),
                    (false, false) => ((x + GAP / 2.0, y), Anchor::Start),
                };
                frame.canvas.text(&rounded(length), at, anchor, FIGURE_SIZE, Ink::MUTED);
            }
        }
    }
    Ok(frame.canvas)
}
