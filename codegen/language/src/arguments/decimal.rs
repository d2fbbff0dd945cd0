//! Compares JSON numbers exactly, however many digits they have.

use std::cmp::Ordering;

use serde_json::Number;

/// `0.DIGITS × 10^exponent`, with no zero at either end of the digits, and none at all for zero.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Decimal {
    sign: i8,
    exponent: i64,
    digits: String,
}

impl Decimal {
    pub fn of(number: &Number) -> Self {
        let text = number.as_str();
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let (mantissa, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let beyond = if power.starts_with('-') { i32::MIN } else { i32::MAX };
        let power = i64::from(power.parse().unwrap_or(beyond));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = format!("{whole}{fraction}");
        let significant = all.trim_start_matches('0');
        let exponent = power + significant.len() as i64 - fraction.len() as i64;
        match significant.trim_end_matches('0') {
            "" => Self { sign: 0, exponent: 0, digits: String::new() },
            digits => Self { sign, exponent, digits: digits.to_owned() },
        }
    }

    /// Whether it has no fraction, as `5.0` and `1e3` have not.
    pub fn is_whole(&self) -> bool {
        self.digits.len() as i64 <= self.exponent
    }

    /// The number, if it is whole and fits.
    pub fn to_i64(&self) -> Option<i64> {
        let width = usize::try_from(self.exponent).ok().filter(|w| *w < 20 && self.is_whole())?;
        format!("{}0{:0<width$}", if self.sign < 0 { "-" } else { "" }, self.digits).parse().ok()
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let size = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        Some(self.sign.cmp(&other.sign).then(if self.sign < 0 { size.reverse() } else { size }))
    }
}
