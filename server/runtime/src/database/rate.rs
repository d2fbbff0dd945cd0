//! The limit on calls a minute.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::lock;
use crate::{Code, Error, Result};

const MINUTE: Duration = Duration::from_secs(60);

/// The calls of the last minute. Refused calls do not count.
pub(super) struct Window {
    limit: Option<u32>,
    calls: Mutex<VecDeque<Instant>>,
}

impl Window {
    pub fn new(limit: Option<u32>) -> Self {
        Self { limit, calls: Mutex::default() }
    }

    pub fn admit(&self) -> Result<()> {
        self.limit.map_or(Ok(()), |limit| self.admit_at(limit, Instant::now()))
    }

    fn admit_at(&self, limit: u32, now: Instant) -> Result<()> {
        let mut calls = lock(&self.calls);
        while calls.pop_front_if(|oldest| now - *oldest >= MINUTE).is_some() {}
        if let Some(oldest) = calls.front().filter(|_| calls.len() >= limit as usize) {
            let wait = (MINUTE - (now - *oldest)).as_secs() + 1;
            return Err(Error::new(
                Code::RateLimited,
                format!("this connection takes {limit} calls a minute"),
            )
            .with_hint(format!("Retry after {wait} s.")));
        }
        calls.push_back(now);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_rolls_and_ignores_refused_calls() {
        let (window, start) = (Window::new(Some(2)), Instant::now());
        let admitted = [0, 30, 40, 59, 60, 61, 90]
            .map(|second| window.admit_at(2, start + Duration::from_secs(second)).is_ok());
        assert_eq!(admitted, [true, true, false, false, true, false, true]);
    }
}
