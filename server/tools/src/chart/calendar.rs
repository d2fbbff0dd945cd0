//! An axis of time, marked at whole years, months, days, hours, minutes or seconds.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};

use super::axis::{Axis, Tick, round_step};
use crate::clock::EPOCH;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const WEEK: i64 = 7 * DAY;
const MONTH_SECONDS: f64 = 30.44 * DAY as f64;
/// The first Monday of 1970.
const MONDAY: i64 = 4 * DAY;
/// The most steps along the axis.
const STEPS: f64 = 12.0;
#[rustfmt::skip]
const FIXED_STEPS: [i64; 19] = [
    1, 2, 5, 15, 30,
    MINUTE, 2 * MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE,
    HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR,
    DAY, 2 * DAY, WEEK, 2 * WEEK,
];

/// The axis for times that are given in seconds since 1970.
pub(super) fn axis(times: impl Iterator<Item = f64> + Clone) -> Axis {
    let are_days = times.clone().all(|time| time % DAY as f64 == 0.0);
    let least_step = if are_days { DAY as f64 } else { 1.0 };
    let (mut low, mut high) = super::axis::extent(times);
    if low == high {
        (low, high) = (low - least_step, high + least_step);
    } else if high - low < least_step {
        (low, high) = (low.floor(), high.ceil());
    }
    let rough = ((high - low) / STEPS).max(least_step);
    let mut ticks = match FIXED_STEPS.into_iter().find(|step| *step as f64 >= rough) {
        Some(step) => fixed_ticks(low, high, step),
        None => month_ticks(low, high, rough / MONTH_SECONDS),
    };
    ticks.retain(|tick| (low..=high).contains(&tick.at));
    Axis { low, high, ticks }
}

fn fixed_ticks(low: f64, high: f64, step: i64) -> Vec<Tick> {
    let (label, context) = match step {
        DAY.. => ("%b %-d", "%Y"),
        MINUTE.. => ("%H:%M", "%Y-%m-%d"),
        _ => ("%H:%M:%S", "%Y-%m-%d"),
    };
    let first = (low as i64 - MONDAY).div_euclid(step) * step + MONDAY;
    let times = (first..=high as i64).step_by(step as usize).filter_map(|at| time_at(at as f64));
    times.map(|time| tick(time, label, Some(context))).collect()
}

fn month_ticks(low: f64, high: f64, rough_months: f64) -> Vec<Tick> {
    let within_year = [1, 2, 3, 6].into_iter().find(|months| f64::from(*months) >= rough_months);
    let step =
        within_year.unwrap_or_else(|| 12 * round_step((rough_months / 12.0).max(1.0)) as i32);
    let (label, context) = if within_year.is_some() { ("%b", Some("%Y")) } else { ("%Y", None) };
    let year = |at, or| time_at(at).map_or(or, |time| i32::from(time.year()));
    let months = 12 * year(low, 1) / step * step..12 * (year(high, 9999) + 1);
    let start = |month: i32| Date::new((month / 12) as i16, (month % 12 + 1) as i8, 1).ok();
    let starts = months.step_by(step as usize).filter_map(start);
    starts.map(|day| tick(day.into(), label, context)).collect()
}

fn time_at(seconds: f64) -> Option<DateTime> {
    EPOCH.checked_add(SignedDuration::from_secs(seconds as i64)).ok()
}

fn tick(time: DateTime, label: &str, context: Option<&str>) -> Tick {
    Tick {
        at: time.duration_since(EPOCH).as_secs_f64(),
        label: time.strftime(label).to_string(),
        context: context.map(|format| time.strftime(format).to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(from: &str, to: &str) -> String {
        let at = |text| crate::clock::moment(text).unwrap().since_epoch.as_secs_f64();
        let ticks = axis([at(from), at(to)].into_iter()).ticks;
        ticks.into_iter().map(|tick| tick.label).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn ticks_fall_on_the_calendar() {
        assert_eq!(labels("2024-02-28", "2024-03-01"), "Feb 28|Feb 29|Mar 1");
        assert_eq!(labels("2024-03-01", "2024-03-31"), "Mar 4|Mar 11|Mar 18|Mar 25");
        assert_eq!(labels("2023-10-15", "2024-04-20"), "Nov|Dec|Jan|Feb|Mar|Apr");
        assert_eq!(labels("1965-06-01", "2001-01-01"), "1970|1975|1980|1985|1990|1995|2000");
        assert_eq!(labels("2024-03-01 09:10", "2024-03-01 10:20"), "09:15|09:30|09:45|10:00|10:15");
        assert!(labels("0001-01-01", "9999-12-31").ends_with("8000|9000"));
    }
}
