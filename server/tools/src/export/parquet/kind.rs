//! The Parquet type for each of PostgreSQL's, and the numbers that stand for its values.

use jiff::civil::Time;
use pgwright_runtime::result::Column;

use crate::clock;

/// The most digits of a decimal that all readers take.
pub(super) const MAX_PRECISION: usize = 38;

/// The type of a value, or of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Boolean,
    SmallInt,
    Integer,
    BigInt,
    Real,
    Double,
    Decimal { precision: usize, scale: usize },
    Date,
    Time,
    Timestamp { in_utc: bool },
    Uuid,
    Bytes,
    Json,
    Text,
}

impl Kind {
    pub fn of(column: &Column) -> Self {
        match column.ty.name.trim_end_matches("[]") {
            "boolean" => Self::Boolean,
            "smallint" => Self::SmallInt,
            "integer" => Self::Integer,
            "bigint" | "oid" => Self::BigInt,
            "real" => Self::Real,
            "double precision" => Self::Double,
            "numeric" => Self::decimal(column.type_modifier),
            "date" => Self::Date,
            "time without time zone" => Self::Time,
            "timestamp without time zone" => Self::Timestamp { in_utc: false },
            "timestamp with time zone" => Self::Timestamp { in_utc: true },
            "uuid" => Self::Uuid,
            "bytea" => Self::Bytes,
            "json" | "jsonb" => Self::Json,
            _ => Self::Text,
        }
    }

    /// As declared, if Parquet has that type. Otherwise the widest, whose scale the values raise.
    fn decimal(type_modifier: Option<u32>) -> Self {
        let packed = type_modifier.and_then(|modifier| (modifier as usize).checked_sub(4));
        let declared = packed.map(|packed| (packed >> 16, packed & 0xffff));
        let (precision, scale) = declared
            .filter(|(precision, scale)| scale <= precision && *precision <= MAX_PRECISION)
            .unwrap_or((MAX_PRECISION, 0));
        Self::Decimal { precision, scale }
    }
}

/// The digits before and after the point. `None` for `NaN` and the infinities.
pub(super) fn digits(text: &str) -> Option<(&str, &str)> {
    let unsigned = text.trim_start_matches('-');
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    whole
        .starts_with(|first: char| first.is_ascii_digit())
        .then(|| (whole.trim_start_matches('0'), fraction))
}

/// A decimal, times ten to the power of `scale`.
pub(super) fn unscaled(text: &str, scale: usize) -> Option<i128> {
    let (whole, fraction) = digits(text)?;
    let padding = std::iter::repeat_n(b'0', scale.checked_sub(fraction.len())?);
    let size =
        whole.bytes().chain(fraction.bytes()).chain(padding).try_fold(0_i128, |sum, digit| {
            sum.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into())
        })?;
    Some(if text.starts_with('-') { -size } else { size })
}

pub(super) fn days(text: &str) -> Option<i32> {
    (clock::moment(text)?.since_epoch.as_hours() / 24).try_into().ok()
}

pub(super) fn microseconds(text: &str) -> Option<i64> {
    clock::moment(text)?.since_epoch.as_micros().try_into().ok()
}

/// `None` for 24:00.
pub(super) fn microseconds_of_day(text: &str) -> Option<i64> {
    text.parse::<Time>().ok()?.duration_since(Time::midnight()).as_micros().try_into().ok()
}
