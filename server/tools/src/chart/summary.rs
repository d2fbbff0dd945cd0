//! Says in one line what a chart shows, for a client that shows no image.

use super::data::{Data, Domain, MAX_QUOTED_CHARS, Point, Series, day_of};
use super::histogram::Bins;

pub(super) fn of_points(kind: &str, data: &Data<'_>) -> String {
    let Data { x_name, y_name, .. } = data;
    let by_height = |a: &(_, _, f64), b: &(_, _, f64)| a.2.total_cmp(&b.2);
    let described = |(series, point, _): (&Series<'_>, &Point<'_>, f64)| {
        let of = if data.series_name.is_some() {
            format!(" ({})", abridged(&series.name))
        } else {
            String::new()
        };
        format!("{} at {}{of}", abridged(point.texts.1), place(data, point))
    };
    let [lowest, highest] = [data.drawn().min_by(by_height), data.drawn().max_by(by_height)]
        .map(|found| found.map(described).unwrap_or_default());
    format!("{kind} of {y_name} by {x_name}: {}. Lowest {lowest}; highest {highest}.", extent(data))
}

pub(super) fn of_histogram(data: &Data<'_>, bins: &Bins) -> String {
    let (bin, count) = bins.fullest();
    format!(
        "Histogram of {}: {}. The fullest bin, {bin}, holds {count}.",
        data.x_name,
        extent(data)
    )
}

/// How many values there are, in which series, and from where to where along x.
fn extent(data: &Data<'_>) -> String {
    let mut text = format!("{} value(s)", data.drawn().count());
    if data.series_name.is_some() {
        let names: Vec<_> = data.series.iter().map(|series| abridged(&series.name)).collect();
        text += &format!(" in {} series ({})", names.len(), names.join(", "));
    }
    let points = data.drawn().map(|(_, point, _)| point);
    let by_place = |a: &&Point<'_>, b: &&Point<'_>| a.x.total_cmp(&b.x);
    if let (Some(first), Some(last)) = (points.clone().min_by(by_place), points.max_by(by_place))
        && (data.domain != Domain::Categories || data.is_sequence)
    {
        text += &format!(", from {} to {}", place(data, first), place(data, last));
    }
    text
}

fn place(data: &Data<'_>, point: &Point<'_>) -> String {
    let text = point.texts.0;
    abridged(match data.domain {
        Domain::Categories => data.categories.get(point.x as usize).map_or(text, String::as_str),
        Domain::Times => day_of(text).unwrap_or(text),
        Domain::Numbers => text,
    })
}

fn abridged(text: &str) -> String {
    pgwright_runtime::abridged(text, MAX_QUOTED_CHARS)
}
