//! What a column holds, from statistics or from a sample, and its description in a few words.

use std::cmp::Ordering;

use indexmap::IndexMap;
use pgwright_generated::profile_table::ColumnsRow;
use pgwright_runtime::abridged;

use crate::schema::rows::quoted;
use crate::schema::tables::Family;

const MAX_VALUE_CHARS: usize = 60;

/// Shares are of all rows, the null ones included.
pub(super) struct Summary {
    pub null_share: Option<f64>,
    pub distinct: Option<u64>,
    /// The commonest first.
    common: Vec<(String, f64)>,
    /// Rarer values, among which are the lowest and the highest that were seen.
    others: Vec<String>,
}

impl Summary {
    pub fn of_statistics(column: &ColumnsRow, rows: Option<i64>) -> Option<Self> {
        let null_share = f64::from(column.null_share?);
        let distinct = match f64::from(column.distinct_values?) {
            share if share < 0.0 => rows.map(|rows| -share * rows as f64),
            // Zero stands for unknown, unless every value is null.
            count => (count > 0.0 || null_share >= 1.0).then_some(count),
        };
        let shares = column.shares.iter().map(|share| f64::from(*share));
        Some(Self {
            null_share: Some(null_share),
            distinct: distinct.map(|count| count.round() as u64),
            common: column.common_values.iter().cloned().zip(shares).collect(),
            others: column.bounds.clone(),
        })
    }

    /// `total` is the number of rows from which the sample was drawn, if that is known.
    pub fn of_sample<'v>(
        cells: impl ExactSizeIterator<Item = Option<&'v str>>,
        total: Option<f64>,
    ) -> Self {
        let rows = cells.len() as f64;
        let mut counts = IndexMap::<_, u32>::new();
        cells.flatten().for_each(|value| *counts.entry(value).or_default() += 1);
        counts.sort_by(|a, a_count, b, b_count| b_count.cmp(a_count).then(a.cmp(b)));
        let filled = f64::from(counts.values().sum::<u32>());
        let (seen, single) =
            (counts.len() as f64, counts.values().filter(|count| **count == 1).count() as f64);
        // The estimator of Haas and Stokes, which ANALYZE uses too.
        let distinct = match total {
            _ if single == 0.0 => Some(seen),
            Some(total) => {
                Some(filled * seen / (filled - single + single * rows / total.max(rows)))
            }
            None => None,
        };
        let is_common = |count: u32| count > 1 || seen <= 20.0 && single < filled;
        let (common, others): (Vec<_>, Vec<_>) =
            counts.into_iter().partition(|(_, count)| is_common(*count));
        Self {
            null_share: (rows > 0.0).then(|| 1.0 - filled / rows),
            distinct: distinct.map(|count| count.round() as u64),
            common: common
                .into_iter()
                .map(|(value, count)| (value.to_owned(), f64::from(count) / rows))
                .collect(),
            others: others.into_iter().map(|(value, _)| value.to_owned()).collect(),
        }
    }

    /// Up to `most` common values, and the range or some examples of the rest.
    pub fn describe(&self, family: Family, most: usize) -> Option<String> {
        let is_ordered = matches!(family, Family::Integer | Family::Number | Family::Time);
        let is_listed = self.others.is_empty() && self.common.len() <= most + 2;
        let shown = match family {
            _ if is_listed && (family != Family::Uuid || self.common.len() <= 2) => {
                self.common.len()
            }
            Family::Text | Family::Enum | Family::Texts => most,
            // A number that is merely the commonest of many says nothing.
            _ => self.common.iter().take(most / 2).filter(|(_, share)| *share >= 0.1).count(),
        };
        let written = |value: &str| match (family, value) {
            (Family::Boolean, "t") => "true".to_owned(),
            (Family::Boolean, "f") => "false".to_owned(),
            (Family::Integer | Family::Number, _) => abridged(value, MAX_VALUE_CHARS),
            _ => quoted(&abridged(value, MAX_VALUE_CHARS)),
        };
        let common = self
            .common
            .iter()
            .take(shown)
            .map(|(value, share)| format!("{} {}", written(value), percent(*share)));
        let mut parts: Vec<_> = common.collect();
        let mut rest =
            self.common.iter().skip(shown).map(|(value, _)| value).chain(&self.others).peekable();
        if rest.peek().is_some() {
            let all = || self.common.iter().map(|(value, _)| value).chain(&self.others);
            match (all().min_by(|a, b| order(a, b)), all().max_by(|a, b| order(a, b))) {
                (Some(low), Some(high)) if is_ordered => {
                    parts.insert(0, format!("from {} to {}", written(low), written(high)));
                }
                _ if parts.is_empty() => {
                    let count = if family == Family::Text { most / 3 } else { 1 };
                    let examples: Vec<_> = rest.take(count).map(|value| written(value)).collect();
                    parts.push(format!("e.g. {}", examples.join(", ")));
                }
                _ => parts.push("…".to_owned()),
            }
        }
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

/// Numbers by their size, and dates, which are in ISO form, by their text.
fn order(a: &str, b: &str) -> Ordering {
    match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(x), Ok(y)) if a.contains(|c: char| c.is_ascii_digit()) || x != y => {
            // Whole numbers past 2^53 can be equal as floats.
            let exact = || a.parse::<i128>().ok().cmp(&b.parse().ok());
            x.total_cmp(&y).then_with(exact)
        }
        _ => a.cmp(b),
    }
}

/// Never `0%` for something, or `100%` for less than all.
pub(super) fn percent(share: f64) -> String {
    match (share * 100.0).round() {
        0.0 => "<1%".to_owned(),
        100.0 if share < 0.99999 => ">99%".to_owned(),
        whole => format!("{whole}%"),
    }
}
