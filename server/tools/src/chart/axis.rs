//! An axis: its range, and round numbers to mark along it.

/// About how many steps an axis of numbers has.
const STEPS: f64 = 6.0;
/// A range that is narrower than this share of its values has no digits left to mark it with.
const MIN_RELATIVE_SPAN: f64 = 1e-12;
const MIN_SPAN: f64 = 1e-150;

pub(super) struct Axis {
    pub low: f64,
    pub high: f64,
    pub ticks: Vec<Tick>,
}

pub(super) struct Tick {
    pub at: f64,
    pub label: String,
    /// A second line, such as the year of a month. It is shown where it changes.
    pub context: Option<String>,
}

impl Axis {
    /// From a round number at or below the values to one at or above them.
    pub fn around(values: impl Iterator<Item = f64> + Clone) -> Self {
        let are_whole = values.clone().all(|value| value.fract() == 0.0);
        let (low, high) = widened(extent(values));
        let step = round_step((high - low) / STEPS).max(if are_whole { 1.0 } else { 0.0 });
        Self::stepping((low / step).floor() * step, (high / step).ceil() * step, step)
    }

    /// Exactly this range, marked at the multiples of `step`.
    pub fn stepping(low: f64, high: f64, step: f64) -> Self {
        // The margin keeps a tick at either end from being lost to rounding.
        let (first, last) =
            ((low / step - 1e-3).ceil() as i64, (high / step + 1e-3).floor() as i64);
        let largest = low.abs().max(high.abs());
        let tick = |multiple: i64| {
            let at = multiple as f64 * step;
            Tick { at, label: label(at, step, largest), context: None }
        };
        Self { low, high, ticks: (first..=last).map(tick).collect() }
    }

    /// A place of width 1 for each label.
    pub fn of_categories(labels: &[String]) -> Self {
        let tick = |(index, label): (usize, &String)| Tick {
            at: index as f64,
            label: label.clone(),
            context: None,
        };
        let ticks = labels.iter().enumerate().map(tick).collect();
        Self { low: -0.5, high: labels.len() as f64 - 0.5, ticks }
    }

    /// How far along a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f32 {
        ((value - self.low) / (self.high - self.low)) as f32
    }
}

/// The least and the greatest.
pub(super) fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
}

/// A range with room in it, even around a single value.
pub(super) fn widened((low, high): (f64, f64)) -> (f64, f64) {
    let size = low.abs().max(high.abs());
    match high - low {
        span if span > (size * MIN_RELATIVE_SPAN).max(MIN_SPAN) => (low, high),
        _ if size <= MIN_SPAN => (0.0, 1.0),
        _ => (low - size / 10.0, high + size / 10.0),
    }
}

/// The first of 1, 2, 5, 10, 20… (and their tenths) that is at least `rough`.
pub(super) fn round_step(rough: f64) -> f64 {
    let power = 10_f64.powi(rough.log10().floor() as i32);
    let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
    steps.into_iter().find(|step| *step >= rough * (1.0 - 1e-9)).unwrap_or(10.0 * power)
}

/// A multiple of `step`, with just the digits that tell it from its neighbours.
pub(super) fn label(value: f64, step: f64, largest: f64) -> String {
    let exponent = |size: f64| (size.log10() + 1e-9).floor() as i32;
    if value == 0.0 {
        return "0".to_owned();
    }
    if !(1e-5..1e15).contains(&largest) {
        let decimals = (exponent(value.abs()) - exponent(step)).max(0) as usize;
        return format!("{value:.decimals$e}");
    }
    let units = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")];
    let unit = units.into_iter().find(|(size, _): &(f64, _)| largest >= size.max(1e4));
    let (unit, suffix) = unit.filter(|(size, _)| step >= size / 100.0).unwrap_or((1.0, ""));
    let decimals = (-exponent(step / unit)).max(0) as usize;
    let mut text = format!("{:.decimals$}", value.abs() / unit);
    // Four digits stay together, since they may be a year.
    if largest / unit >= 1e4 {
        let whole = text.find('.').unwrap_or(text.len());
        (1..whole).rev().skip(2).step_by(3).for_each(|at| text.insert(at, ','));
    }
    format!("{}{text}{suffix}", if value < 0.0 { "−" } else { "" })
}

/// A value on its own, to about three digits. A whole number gets no fraction.
pub(super) fn rounded(value: f64) -> String {
    let step = 10_f64.powi(value.abs().log10().floor().max(-300.0) as i32 - 2);
    label(value, step.max(if value.fract() == 0.0 { 1.0 } else { 0.0 }), value.abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_keeps_three_digits() {
        let figures = [0.0, 7.0, -12.345, 1317.6, 23_500.0, 1_234_567.0, 0.004_56].map(rounded);
        assert_eq!(figures.join(" "), "0 7 −12.3 1318 23.5k 1.23M 0.00456");
    }

    fn labels(values: &[f64]) -> String {
        let ticks = Axis::around(values.iter().copied()).ticks;
        ticks.into_iter().map(|tick| tick.label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_short() {
        assert_eq!(labels(&[0.0, 3.0]), "0 1 2 3");
        assert_eq!(labels(&[-0.25, 0.3]), "−0.3 −0.2 −0.1 0 0.1 0.2 0.3");
        assert_eq!(labels(&[2019.0, 2022.0]), "2019 2020 2021 2022");
        assert_eq!(labels(&[0.0, 1_900_000.0]), "0 0.5M 1.0M 1.5M 2.0M");
        assert_eq!(labels(&[1_000_001.0, 1_000_002.0]), "1,000,001 1,000,002");
        assert_eq!(labels(&[0.0]), "0 1");
    }

    #[test]
    fn any_range_is_covered_by_a_few_distinct_ticks() {
        let mut random = fastrand::Rng::with_seed(20);
        for _ in 0..5_000 {
            let mut number = || (random.f64() - 0.5) * 10_f64.powi(random.i32(-40..40));
            let (start, span) = (number(), number());
            let axis = Axis::around([start, start + span].into_iter());
            let shown = format!("{start} and {span}: {}", labels(&[start, start + span]));
            assert!((-0.001..=1.001).contains(&axis.share(start)), "{shown}");
            assert!((2..=9).contains(&axis.ticks.len()), "{shown}");
            assert!(axis.ticks.array_windows().all(|[a, b]| a.label != b.label), "{shown}");
        }
    }
}
