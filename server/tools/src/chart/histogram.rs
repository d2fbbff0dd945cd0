//! Counts values in bins of a round width, and draws them with the series stacked.

use pgwright_runtime::Result;

use super::axis::{Axis, extent, label, round_step, widened};
use super::canvas::{Canvas, Ink};
use super::data::Data;
use super::font::Font;
use super::frame::{Frame, PLOT_HEIGHT, Side};

/// The width is rounded up, so there may be under half as many.
const MOST_BINS: f64 = 60.0;

/// Each bin holds its lower bound, and not its upper one.
pub(super) struct Bins {
    /// Where the first starts, in widths.
    first: f64,
    width: f64,
    /// Whether each holds one whole number, and so is drawn around it.
    are_single: bool,
    /// For each bin, the count of each series.
    counts: Vec<Vec<u32>>,
}

impl Bins {
    pub fn count(data: &Data<'_>) -> Self {
        let values = data.drawn().map(|(_, point, _)| point.x);
        let are_whole = values.clone().all(|value| value.fract() == 0.0);
        let (least, greatest) = extent(values.clone());
        let (low, high) = widened((least, greatest));
        let wanted = (2.5 * (values.count() as f64).sqrt()).clamp(12.0, MOST_BINS);
        let width = round_step((high - low) / wanted).max(if are_whole { 1.0 } else { 0.0 });
        // In binary, 0.3 / 0.1 is just under 3.
        let bin_of = |value: f64| (value / width + 1e-9).floor();
        let first = bin_of(least);
        let mut counts = vec![vec![0; data.series.len()]; (bin_of(greatest) - first) as usize + 1];
        for (index, series) in data.series.iter().enumerate() {
            for point in &series.points {
                let bin = counts.get_mut((bin_of(point.x) - first) as usize);
                bin.and_then(|bin| bin.get_mut(index)).into_iter().for_each(|count| *count += 1);
            }
        }
        Self { first, width, are_single: are_whole && width == 1.0, counts }
    }

    /// The bin with the most values, in words, and how many it has.
    pub fn fullest(&self) -> (String, u32) {
        let fullest = self.totals().enumerate().rev().max_by_key(|(_, total)| *total);
        let (bin, total) = fullest.unwrap_or_default();
        let largest = self.start(0).abs().max(self.start(self.counts.len()).abs());
        let [from, to] = [bin, bin + 1].map(|bin| label(self.start(bin), self.width, largest));
        (if self.are_single { from } else { format!("{from} to under {to}") }, total)
    }

    pub fn draw(&self, data: &Data<'_>) -> Result<Canvas> {
        let edge = |bin| self.start(bin) - if self.are_single { 0.5 } else { 0.0 };
        let (low, high) = (edge(0), edge(self.counts.len()));
        let axis = Axis::stepping(low, high, round_step((high - low) / 12.0).max(self.width));
        let across = Side { axis, name: data.x_name, has_grid: false };
        let axis = Axis::around(self.totals().map(f64::from).chain([0.0]));
        let up = Side { axis, name: data.y_name, has_grid: true };
        let mut frame = Frame::new(data, Font::new()?, across, up, PLOT_HEIGHT)?;
        for (bin, counts) in self.counts.iter().enumerate() {
            let mut below = 0.0;
            for (index, count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
                let (left, foot) = frame.spot(edge(bin), below);
                below += f64::from(*count);
                let (right, head) = frame.spot(edge(bin + 1), below);
                // A rare value stays visible beside a common one.
                let head = head.min(foot - 1.4);
                frame.canvas.block((left + 0.7, foot), (right - 0.7, head), Ink::of_series(index));
            }
        }
        Ok(frame.canvas)
    }

    fn start(&self, bin: usize) -> f64 {
        (self.first + bin as f64) * self.width
    }

    fn totals(&self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator + Clone {
        self.counts.iter().map(|counts| counts.iter().sum())
    }
}
