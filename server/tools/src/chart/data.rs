//! Reads a result into series of points, and refuses what would make a misleading chart.

use std::cmp::Ordering;

use indexmap::{IndexMap, IndexSet};
use jiff::SignedDuration;
use pgwright_generated::chart_query::{Args, Kind};
use pgwright_runtime::render::json_cell;
use pgwright_runtime::result::{Column, Scalar, Table};
use pgwright_runtime::{Error, Result, abridged};
use serde_json::Value;

use crate::clock;

/// As many as there are colours that can be told apart.
pub(super) const MAX_SERIES: usize = 10;
/// Past this size, the span of an axis could overflow.
const MAX_SIZE: f64 = 1e150;
/// The most of a value that a sentence repeats.
pub(super) const MAX_QUOTED_CHARS: usize = 60;
const NULL_LABEL: &str = "(null)";

/// What the positions along x stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Domain {
    Numbers,
    /// Seconds since 1970, on the clock of the first row.
    Times,
    /// Indexes into [`Data::categories`].
    Categories,
}

/// All that a chart shows.
pub(super) struct Data<'t> {
    pub title: String,
    pub x_name: &'t str,
    pub y_name: &'t str,
    pub domain: Domain,
    pub categories: Vec<String>,
    /// Whether the categories are sorted numbers or times, so that a few labels explain the rest.
    pub is_sequence: bool,
    /// The one series of a chart without `series` has an empty name.
    pub series: Vec<Series<'t>>,
    /// The column that tells the series apart.
    pub series_name: Option<&'t str>,
    pub notices: Vec<String>,
}

pub(super) struct Series<'t> {
    pub name: String,
    /// In order of x.
    pub points: Vec<Point<'t>>,
}

pub(super) struct Point<'t> {
    pub x: f64,
    /// `None` is a gap.
    pub y: Option<f64>,
    /// The two values as PostgreSQL wrote them.
    pub texts: (&'t str, &'t str),
}

/// A column that the chart uses.
#[derive(Clone, Copy)]
struct Field<'t> {
    position: usize,
    column: &'t Column,
    domain: Domain,
}

impl<'t> Data<'t> {
    pub fn read(table: &'t Table, args: &Args) -> Result<Self> {
        let named = |name: &Option<String>| name.clone().filter(|name| !name.is_empty());
        let x = Field::find(table, "x", &args.x)?;
        let mut notices = Vec::new();
        let y = match (args.kind, named(&args.y)) {
            (Kind::Histogram, unused) => {
                let unused = unused.filter(|name| *name != args.x);
                notices.extend(unused.map(|_| "A histogram counts the rows for each `x`, and `y` is not used. To draw counts that the SQL made, use `bar`.".into()));
                None
            }
            (_, Some(name)) => {
                Some(Field::find(table, "y", &name)?.holding("y", &[Domain::Numbers])?)
            }
            (_, None) => return Err(Error::invalid("`y` is required, except for a histogram")),
        };
        let domain = match args.kind {
            Kind::Bar => Domain::Categories,
            Kind::Line => x.domain,
            Kind::Scatter => x.holding("x", &[Domain::Numbers, Domain::Times])?.domain,
            Kind::Histogram => x.holding("x", &[Domain::Numbers])?.domain,
        };
        let by = named(&args.series).map(|name| Field::find(table, "series", &name)).transpose()?;
        let y_name = y.map_or("count", |y| &y.column.name);
        let title = named(&args.title).unwrap_or_else(|| match y {
            Some(_) => format!("{y_name} by {}", x.column.name),
            None => format!("Distribution of {}", x.column.name),
        });
        let mut data = Self {
            title,
            x_name: &x.column.name,
            y_name,
            domain,
            categories: Vec::new(),
            is_sequence: false,
            series: Vec::new(),
            series_name: by.map(|by| by.column.name.as_str()),
            notices,
        };
        data.fill(table, x, y, by)?;
        if matches!(args.kind, Kind::Line | Kind::Bar) {
            data.check_one_row_each()?;
        }
        Ok(data)
    }

    /// The points that have both values.
    pub fn drawn(&self) -> impl Iterator<Item = (&Series<'t>, &Point<'t>, f64)> + Clone {
        self.series.iter().flat_map(|series| {
            series.points.iter().filter_map(move |point| Some((series, point, point.y?)))
        })
    }

    fn fill(
        &mut self,
        table: &'t Table,
        x: Field<'t>,
        y: Option<Field<'t>>,
        by: Option<Field<'t>>,
    ) -> Result<()> {
        let first_moment = table.rows().find_map(|row| clock::moment(row.text(x.position)?));
        let offset = first_moment.map(|moment| moment.offset).unwrap_or_default();
        let mut categories = IndexSet::new();
        let mut series = IndexMap::<_, Vec<_>>::new();
        for row in table.rows() {
            let text = row.text(x.position);
            let at = match self.domain {
                Domain::Categories => Some(categories.insert_full(text).0 as f64),
                _ => x.place(text, offset),
            };
            let Some(at) = at else { continue };
            let y_text = y.and_then(|y| row.text(y.position));
            let height = y.map_or(Some(1.0), |y| y.place(y_text, offset));
            let texts = (text.unwrap_or(NULL_LABEL), y_text.unwrap_or_default());
            let key = by.and_then(|by| row.text(by.position));
            series.entry(key).or_default().push(Point { x: at, y: height, texts });
        }
        if let Some(by) = by.filter(|_| series.len() > MAX_SERIES) {
            let (name, count) = (&by.column.name, series.len());
            let message =
                format!("`{name}` has {count} values, and a chart tells {MAX_SERIES} series apart");
            return Err(Error::invalid(message)
                .with_hint("Keep the largest, and name the rest 'other' with CASE."));
        }
        if let Some(by) = by.filter(|by| by.domain != Domain::Categories) {
            let place = |key: &Option<&str>| by.place(*key, offset).unwrap_or(f64::MAX);
            series.sort_by(|a, _, b, _| place(a).total_cmp(&place(b)));
        }
        let one = |(key, points)| Series {
            name: by.map(|by| by.label_of(key)).unwrap_or_default(),
            points,
        };
        self.series = series.into_iter().map(one).collect();
        self.name_categories(categories, x, offset);
        for series in &mut self.series {
            series.points.sort_by(|a, b| a.x.total_cmp(&b.x));
        }
        match (self.drawn().count(), table.len()) {
            (_, 0) => return Err(Error::invalid("the statement gave no rows to draw")),
            (0, _) => {
                return Err(Error::invalid(
                    "every row has a null, or a value that cannot be drawn",
                ));
            }
            (drawn, all) if drawn < all => self.notices.push(format!(
                "{} of {all} rows are left out, for a null or for a value such as NaN or infinity.",
                all - drawn
            )),
            _ => {}
        }
        Ok(())
    }

    /// Keeps the order of the rows. Where every series is sorted, so are the categories, since the
    /// first series may lack some of them.
    fn name_categories(
        &mut self,
        mut found: IndexSet<Option<&str>>,
        x: Field<'_>,
        offset: SignedDuration,
    ) {
        if self.domain != Domain::Categories {
            return;
        }
        let order =
            |a: Option<&str>, b: Option<&str>| match (x.place(a, offset), x.place(b, offset)) {
                (Some(a), Some(b)) => a.total_cmp(&b),
                (place_a, place_b) => {
                    (place_a.is_none(), a.is_none(), a).cmp(&(place_b.is_none(), b.is_none(), b))
                }
            };
        let unsorted = found.clone();
        let text_of = |point: &Point<'_>| unsorted.get_index(point.x as usize).copied().flatten();
        let never = |step: Ordering| {
            let mut neighbours = self.series.iter().flat_map(|it| it.points.array_windows());
            neighbours.all(|[a, b]| order(text_of(a), text_of(b)) != step)
        };
        let (rises, falls) = (never(Ordering::Greater), never(Ordering::Less));
        match (rises, falls) {
            (true, true) => {}
            (true, false) => found.sort_by(|a, b| order(*a, *b)),
            (false, true) => found.sort_by(|a, b| order(*b, *a)),
            (false, false) => {
                let lists = self.series.iter().map(|it| it.points.iter().map(text_of).collect());
                found = lists.fold(IndexSet::new(), merged);
            }
        }
        for point in self.series.iter_mut().flat_map(|series| &mut series.points) {
            point.x = found.get_index_of(&text_of(point)).unwrap_or_default() as f64;
        }
        let starts_with_digit =
            |text: &&str| text.starts_with(|first: char| first.is_ascii_digit());
        self.is_sequence = (rises || falls)
            && (x.domain != Domain::Categories || found.iter().flatten().all(starts_with_digit));
        let are_days =
            x.domain == Domain::Times && found.iter().flatten().all(|text| day_of(text).is_some());
        let label = |text: Option<&str>| match text.and_then(day_of).filter(|_| are_days) {
            Some(day) => day.to_owned(),
            None => x.label_of(text),
        };
        self.categories = found.into_iter().map(label).collect();
    }

    /// Several heights at one place would be drawn as a zigzag, or as bars that hide each other.
    fn check_one_row_each(&self) -> Result<()> {
        let mut neighbours = self.series.iter().flat_map(|series| series.points.array_windows());
        let Some([point, _]) = neighbours.find(|[a, b]| a.x == b.x) else { return Ok(()) };
        let value = abridged(point.texts.0, MAX_QUOTED_CHARS);
        Err(Error::invalid(format!("several rows have `{value}` in `{}`", self.x_name)).with_hint(
            "Aggregate them with GROUP BY, or name the column that tells them apart in `series`.",
        ))
    }
}

/// Adds a series' categories to the known ones. Each that is new goes before the next that is not.
fn merged<'c>(
    known: IndexSet<Option<&'c str>>,
    own: Vec<Option<&'c str>>,
) -> IndexSet<Option<&'c str>> {
    let (mut all, mut waiting) = (IndexSet::new(), Vec::new());
    let mut taken = 0;
    for text in own {
        let Some(place) = known.get_index_of(&text) else {
            waiting.push(text);
            continue;
        };
        all.extend(known.iter().take(place).skip(taken));
        all.extend(waiting.drain(..));
        taken = taken.max(place);
    }
    all.extend(known.iter().skip(taken));
    all.extend(waiting);
    all
}

/// The date of a time that is midnight.
pub(super) fn day_of(text: &str) -> Option<&str> {
    let (day, time) = text.split_once(' ').unwrap_or((text, "00:00:00"));
    let zone = time.strip_prefix("00:00:00")?;
    (zone.is_empty() || zone.starts_with(['+', '-'])).then_some(day)
}

impl<'t> Field<'t> {
    fn find(table: &'t Table, argument: &str, name: &str) -> Result<Self> {
        let mut found = table.columns.iter().enumerate().filter(|(_, column)| column.name == name);
        let (position, column) = match (found.next(), found.next()) {
            (Some(only), None) => only,
            (Some(_), Some(_)) => {
                return Err(Error::invalid(format!("the result has several columns `{name}`"))
                    .with_hint("Give each its own name with AS."));
            }
            (None, _) => {
                let names: Vec<_> =
                    table.columns.iter().map(|column| column.name.as_str()).collect();
                let message =
                    format!("the result has no column `{}`", abridged(name, MAX_QUOTED_CHARS));
                return Err(Error::invalid(message)
                    .with_hint(format!("Set `{argument}` to one of: {}.", names.join(", "))));
            }
        };
        let domain = match (column.ty.whole(), &*column.ty.name) {
            (Scalar::Integer | Scalar::Float, _) | (_, "numeric") => Domain::Numbers,
            (Scalar::Timestamp | Scalar::TimestampTz, _) | (_, "date") => Domain::Times,
            _ => Domain::Categories,
        };
        Ok(Self { position, column, domain })
    }

    fn holding(self, argument: &str, wanted: &[Domain]) -> Result<Self> {
        if wanted.contains(&self.domain) {
            return Ok(self);
        }
        let what = if wanted.contains(&Domain::Times) { "numbers or dates" } else { "numbers" };
        let Column { name, ty, .. } = self.column;
        let hint = match (self.domain, &*ty.name) {
            (_, "interval") => "Turn it into seconds with extract(epoch FROM …).",
            (_, "money") => "Cast it to numeric.",
            _ => {
                "Cast it, or count its values with GROUP BY and draw them as the `x` of a bar chart."
            }
        };
        let message = format!("`{argument}` must hold {what}, and `{name}` is of type {}", ty.name);
        Err(Error::invalid(message).with_hint(hint))
    }

    /// Where a value lies on an axis.
    fn place(self, text: Option<&str>, offset: SignedDuration) -> Option<f64> {
        match self.domain {
            Domain::Numbers => text?.parse().ok().filter(|number: &f64| number.abs() <= MAX_SIZE),
            Domain::Times => Some((clock::moment(text?)?.since_epoch + offset).as_secs_f64()),
            Domain::Categories => None,
        }
    }

    fn label_of(self, text: Option<&str>) -> String {
        match json_cell(text.map(Into::into), &self.column.ty) {
            Value::Null => NULL_LABEL.to_owned(),
            Value::String(text) if text.is_empty() => "(empty)".to_owned(),
            Value::String(text) => text,
            other => other.to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_labels_keep_the_order_of_every_series() {
        for (series, expected) in [
            (["May Jun", "Jan Apr May Jun Jul"], "Jan Apr May Jun Jul"),
            (["Jan Mar May", "Jan Feb Mar Apr May"], "Jan Feb Mar Apr May"),
            (["b a", "d c"], "b a d c"),
        ] {
            let lists = series.map(|labels| labels.split(' ').map(Some).collect());
            let all = lists.into_iter().fold(IndexSet::new(), merged);
            assert_eq!(all.into_iter().flatten().collect::<Vec<_>>().join(" "), expected);
        }
    }
}
