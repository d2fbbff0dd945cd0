//! Reads PostgreSQL's dates and timestamps as numbers.

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use jiff::fmt::temporal::Pieces;

/// Where the count of time starts.
pub(crate) const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

/// A date or a timestamp.
pub(crate) struct Moment {
    /// From [`EPOCH`]: in UTC if the value has an offset, and else by its own clock.
    pub since_epoch: SignedDuration,
    /// How far its clock is ahead of UTC.
    #[cfg_attr(not(feature = "charts"), expect(dead_code))]
    pub offset: SignedDuration,
}

/// `None` for `infinity`, and outside the years 1 to 9999.
pub(crate) fn moment(text: &str) -> Option<Moment> {
    let pieces = Pieces::parse(text).ok()?;
    let clock = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let seconds_ahead = pieces.to_numeric_offset().map_or(0, |offset| offset.seconds());
    let offset = SignedDuration::from_secs(seconds_ahead.into());
    Some(Moment { since_epoch: clock.duration_since(EPOCH) - offset, offset })
}
