//! The timeouts that a database's owner has set, which pgwright may lower and never raises.

use std::borrow::Cow;
use std::time::Duration;

/// The longest that a statement may run.
pub(super) const STATEMENT: &str = "statement_timeout";
/// The longest that it may wait for one lock.
pub(super) const LOCK: &str = "lock_timeout";
/// The settings that limit time. For each, 0 means no limit.
pub(super) const NAMES: [&str; 4] =
    [STATEMENT, LOCK, "idle_in_transaction_session_timeout", "transaction_timeout"];

/// The limits that are set, by the setting's name.
#[derive(Clone, Debug, Default)]
pub(super) struct Timeouts(Vec<(&'static str, Duration)>);

impl Timeouts {
    /// Keeps the settings that are timeouts. Of two with one name, the first holds.
    pub fn among<'s>(settings: impl Iterator<Item = (&'s str, &'s str)> + Clone) -> Self {
        let limit = |name: &'static str| {
            let (_, value) = settings.clone().find(|(own, _)| own.eq_ignore_ascii_case(name))?;
            Some((name, duration(value).filter(|limit| !limit.is_zero())?))
        };
        Self(NAMES.into_iter().filter_map(limit).collect())
    }

    /// The limit that a setting has, if any.
    pub fn of(&self, name: &str) -> Option<Duration> {
        self.0.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, limit)| *limit)
    }

    /// Each limit as a setting.
    pub fn settings(&self) -> impl Iterator<Item = (&'static str, String)> {
        self.0.iter().map(|(name, limit)| (*name, milliseconds(*limit)))
    }

    /// A value for any setting, lowered to the owner's limit if there is one.
    pub fn clamp<'v>(&self, name: &str, value: Cow<'v, str>) -> Cow<'v, str> {
        let is_within = |limit| duration(&value).is_some_and(|own| !own.is_zero() && own <= limit);
        match self.of(name) {
            Some(limit) if !is_within(limit) => milliseconds(limit).into(),
            _ => value,
        }
    }
}

/// A timeout as a setting's value. It is never 0, which would lift the limit.
pub(super) fn milliseconds(limit: Duration) -> String {
    limit.as_millis().max(1).to_string()
}

/// A timeout's value, as PostgreSQL reads it.
pub(super) fn duration(value: &str) -> Option<Duration> {
    let value = value.trim();
    let number = value.trim_end_matches(char::is_alphabetic);
    let unit_ms = match value.strip_prefix(number)? {
        "us" => 0.001,
        "" | "ms" => 1.0,
        "s" => 1e3,
        "min" => 60e3,
        "h" => 3_600e3,
        "d" => 86_400e3,
        _ => return None,
    };
    Some(Duration::from_millis((number.trim().parse::<f64>().ok()? * unit_ms).round() as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_lowered_to_the_limit_and_never_raised() {
        let owners = [("lock_timeout", "1.5s"), ("statement_timeout", "0"), ("work_mem", "1")];
        let timeouts = Timeouts::among(owners.into_iter());
        for (value, held) in
            [("1s", "1s"), ("2 s", "1500"), ("0", "1500"), ("1min", "1500"), ("10us", "1500")]
        {
            assert_eq!(timeouts.clamp("Lock_Timeout", value.into()), held);
            assert_eq!(timeouts.clamp("statement_timeout", value.into()), value);
        }
    }
}
