//! Draws line charts and scatter plots.

use pgwright_runtime::Result;

use super::axis::{Axis, extent};
use super::calendar;
use super::canvas::{Canvas, Ink, Spot};
use super::data::{Data, Domain};
use super::font::Font;
use super::frame::{Frame, PLOT_HEIGHT, Side};

/// A line of more points than this does not mark each of them.
const MAX_MARKED: usize = 40;
/// A line of more points than this is drawn thinner.
const MAX_BOLD: usize = 400;
/// Among more points than this, each is too small to need to be round.
const MAX_ROUND: usize = 10_000;

pub(super) fn lines(data: &Data<'_>) -> Result<Canvas> {
    let mut frame = frame(data, false)?;
    for (index, series) in data.series.iter().enumerate() {
        let ink = Ink::of_series(index);
        let width = if series.points.len() > MAX_BOLD { 1.0 } else { 2.0 };
        for run in series.points.split(|point| point.y.is_none()) {
            let spots = run.iter().filter_map(|point| Some(frame.spot(point.x, point.y?)));
            let spots = thinned(&spots.collect::<Vec<_>>());
            frame.canvas.line(&spots, width, ink);
            if series.points.len() <= MAX_MARKED || spots.len() == 1 {
                spots.iter().for_each(|spot| frame.canvas.dot(*spot, 1.4 * width, ink));
            }
        }
    }
    Ok(frame.canvas)
}

pub(super) fn scatter(data: &Data<'_>) -> Result<Canvas> {
    let mut frame = frame(data, true)?;
    let count = data.drawn().count();
    // The more points there are, the smaller and fainter each is, so that their density shows.
    let crowding = (count as f32).log10();
    let radius = (6.0 - 1.15 * crowding).clamp(0.9, 4.0);
    let opacity = (1.2 - 0.19 * crowding).clamp(0.25, 0.85);
    // The series take turns, or the last would bury the others.
    let longest = data.series.iter().map(|series| series.points.len()).max().unwrap_or(0);
    let mut order: Vec<_> = (data.series.iter().enumerate())
        .flat_map(|(index, series)| {
            let turn = move |at: usize| at * longest / series.points.len();
            series.points.iter().enumerate().map(move |(at, point)| (turn(at), index, point))
        })
        .collect();
    order.sort_by_key(|(turn, ..)| *turn);
    for (_, index, point) in order {
        let Some(y) = point.y else { continue };
        let ((x, y), ink) = (frame.spot(point.x, y), Ink::of_series(index).with_opacity(opacity));
        if count > MAX_ROUND {
            frame.canvas.block((x - radius, y - radius), (x + radius, y + radius), ink);
        } else {
            frame.canvas.dot((x, y), radius, ink);
        }
    }
    Ok(frame.canvas)
}

fn frame(data: &Data<'_>, is_scatter: bool) -> Result<Frame> {
    let places = data.series.iter().flat_map(|series| &series.points).map(|point| point.x);
    let axis = match data.domain {
        Domain::Numbers => Axis::around(places),
        Domain::Times => calendar::axis(places),
        Domain::Categories => Axis::of_categories(&data.categories),
    };
    let heights = data.drawn().map(|(.., y)| y);
    // A line that comes near zero is shown against it.
    let (low, high) = extent(heights.clone());
    let zero = (!is_scatter && low > 0.0 && low < high / 3.0).then_some(0.0);
    let up = Side { axis: Axis::around(heights.chain(zero)), name: data.y_name, has_grid: true };
    let across = Side { axis, name: data.x_name, has_grid: is_scatter };
    Frame::new(data, Font::new()?, across, up, PLOT_HEIGHT)
}

/// Keeps the first, the highest, the lowest and the last of the spots that share a column of
/// pixels. The line looks the same, and no spike is lost.
fn thinned(spots: &[Spot]) -> Vec<Spot> {
    let columns = spots.chunk_by(|a, b| (a.0 * 2.0) as i32 == (b.0 * 2.0) as i32);
    let kept = columns.flat_map(|column| {
        let by_height = |a: &&Spot, b: &&Spot| a.1.total_cmp(&b.1);
        let (top, bottom) = (column.iter().min_by(by_height), column.iter().max_by(by_height));
        [column.first(), top, bottom, column.last()]
    });
    let mut kept: Vec<_> = kept.flatten().copied().collect();
    kept.dedup();
    kept
}
