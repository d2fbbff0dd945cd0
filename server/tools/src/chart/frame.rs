//! Lays out all that surrounds the marks: the title, the legend, the axes and the grid.

use pgwright_runtime::Result;

use super::axis::Axis;
use super::canvas::{Anchor, Canvas, Ink, Spot, WIDTH};
use super::data::Data;
use super::font::Font;

pub(super) const LABEL_SIZE: f32 = 12.0;
/// The height of the area that holds the marks, unless its rows decide it.
pub(super) const PLOT_HEIGHT: f32 = 340.0;
/// The least space between two labels.
pub(super) const GAP: f32 = 10.0;
const TITLE_SIZE: f32 = 18.0;
const MARGIN: f32 = 26.0;
const LINE: f32 = 20.0;
const LEGEND_TOP: f32 = MARGIN + 1.8 * LINE;
const SWATCH: f32 = 11.0;
const MAX_SIDE_LABEL: f32 = 270.0;
const MAX_LABEL: f32 = 200.0;

/// An axis, as one side of a chart.
pub(super) struct Side<'n> {
    pub axis: Axis,
    pub name: &'n str,
    pub has_grid: bool,
}

/// A chart that lacks only its marks.
pub(super) struct Frame {
    pub canvas: Canvas,
    across: Axis,
    up: Axis,
    left: f32,
    right: f32,
    top: f32,
    bottom: f32,
}

impl Frame {
    pub fn new(
        data: &Data<'_>,
        font: Font,
        across: Side<'_>,
        up: Side<'_>,
        height: f32,
    ) -> Result<Self> {
        let room = WIDTH - 2.0 * MARGIN;
        let legend = legend(data, &font);
        let top = legend.last().map_or(MARGIN + 14.0, |(_, (_, y))| *y) + 2.3 * LINE;
        let widths = up.axis.ticks.iter().map(|tick| font.width(&tick.label, LABEL_SIZE));
        let left = MARGIN + widths.fold(0.0, f32::max).min(MAX_SIDE_LABEL) + GAP;
        let (right, bottom) = (WIDTH - MARGIN - GAP, top + height);
        let has_context = across.axis.ticks.iter().any(|tick| tick.context.is_some());
        let name_at = bottom + if has_context { 2.8 } else { 2.0 } * LINE;

        let mut canvas = Canvas::new(name_at + MARGIN, font)?;
        let mut heading = |text: &str, spot, anchor, size, ink| {
            canvas.text(&canvas.font.fitted(text, size, room), spot, anchor, size, ink);
        };
        heading(&data.title, (MARGIN, MARGIN + 6.0), Anchor::Start, TITLE_SIZE, Ink::TEXT);
        let series_name = data.series_name.unwrap_or_default();
        heading(series_name, (MARGIN, LEGEND_TOP), Anchor::Start, LABEL_SIZE, Ink::MUTED);
        heading(up.name, (MARGIN, top - LINE), Anchor::Start, LABEL_SIZE, Ink::MUTED);
        let centre = if across.name.len() > 60 { WIDTH } else { left + right } / 2.0;
        heading(across.name, (centre, name_at), Anchor::Middle, LABEL_SIZE, Ink::MUTED);
        for (index, (name, (x, y))) in legend.into_iter().enumerate() {
            canvas.dot((x + SWATCH / 2.0, y), SWATCH / 2.0, Ink::of_series(index));
            canvas.text(&name, (x + SWATCH + 6.0, y), Anchor::Start, LABEL_SIZE, Ink::TEXT);
        }
        let mut frame = Self { canvas, across: across.axis, up: up.axis, left, right, top, bottom };
        frame.mark_side(up.has_grid);
        frame.mark_foot(across.has_grid);
        Ok(frame)
    }

    /// Where a pair of values lies.
    pub fn spot(&self, across: f64, up: f64) -> Spot {
        (
            self.left + self.across.share(across) * (self.right - self.left),
            self.bottom - self.up.share(up) * (self.bottom - self.top),
        )
    }

    fn mark_side(&mut self, has_grid: bool) {
        for tick in &self.up.ticks {
            let (_, y) = self.spot(self.across.low, tick.at);
            if has_grid {
                let ink = if tick.at == 0.0 { Ink::AXIS } else { Ink::GRID };
                self.canvas.block((self.left, y), (self.right, y), ink);
            }
            let label = self.canvas.font.fitted(&tick.label, LABEL_SIZE, MAX_SIDE_LABEL);
            let ink = if has_grid { Ink::MUTED } else { Ink::TEXT };
            self.canvas.text(&label, (self.left - GAP, y), Anchor::End, LABEL_SIZE, ink);
        }
    }

    /// Labels every tick, or every second or third… where they would collide.
    fn mark_foot(&mut self, has_grid: bool) {
        let (ticks, font) = (&self.across.ticks, &self.canvas.font);
        let x_of = |at| self.spot(at, self.up.low).0;
        let pitch = ticks.first_chunk().map_or(WIDTH, |[a, b]| x_of(b.at) - x_of(a.at));
        let sample = ticks.iter().step_by(ticks.len() / 200 + 1);
        let widest = sample.map(|tick| font.width(&tick.label, LABEL_SIZE)).fold(0.0, f32::max);
        let needed = widest.min(MAX_LABEL) + GAP;
        let every = if needed <= pitch { 1.0 } else { ((needed + 2.0 * GAP) / pitch).ceil() };
        let mut shown_context = None;
        for tick in ticks.iter().step_by(every as usize) {
            let (x, _) = self.spot(tick.at, self.up.low);
            if has_grid {
                let ink = if tick.at == 0.0 { Ink::AXIS } else { Ink::GRID };
                self.canvas.block((x, self.top), (x, self.bottom), ink);
            } else {
                self.canvas.block((x, self.bottom), (x, self.bottom + 4.0), Ink::AXIS);
            }
            let context =
                tick.context.as_ref().filter(|new| shown_context.replace(*new) != Some(*new));
            for (text, down) in [(Some(&tick.label), 0.8), (context, 1.6)] {
                let Some(text) = text else { continue };
                let text = self.canvas.font.fitted(text, LABEL_SIZE, every * pitch - GAP / 2.0);
                let half = (self.canvas.font.width(&text, LABEL_SIZE) / 2.0 + 4.0).min(WIDTH / 2.0);
                let spot = (x.clamp(half, WIDTH - half), self.bottom + down * LINE);
                self.canvas.text(&text, spot, Anchor::Middle, LABEL_SIZE, Ink::MUTED);
            }
        }
    }
}

/// Each series' name and where it starts, in as many lines as they need.
fn legend(data: &Data<'_>, font: &Font) -> Vec<(String, Spot)> {
    let heading = font.width(data.series_name.unwrap_or_default(), LABEL_SIZE);
    let (mut x, mut y) = (MARGIN + heading + 1.5 * GAP, LEGEND_TOP);
    let entries = data.series.iter().filter(|_| data.series_name.is_some()).map(|series| {
        let name = font.fitted(&series.name, LABEL_SIZE, MAX_LABEL);
        let width = SWATCH + 6.0 + font.width(&name, LABEL_SIZE);
        if x + width > WIDTH - MARGIN {
            (x, y) = (MARGIN, y + LINE);
        }
        let spot = (x, y);
        x += width + 2.0 * GAP;
        (name, spot)
    });
    entries.collect()
}
