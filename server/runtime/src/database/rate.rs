//! The limits on calls a minute: one for a connection, and one for each of its callers.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::lock;
use crate::{Code, Error, Result};

const MINUTE: Duration = Duration::from_secs(60);

/// Refused calls count towards neither limit, so a caller who is past its own locks out no other.
pub(super) struct Window {
    limit: Option<u32>,
    caller_limit: Option<u32>,
    calls: Mutex<Calls>,
}

/// The calls of the last minute, the oldest first.
#[derive(Default)]
struct Calls {
    all: VecDeque<(Instant, Arc<str>)>,
    by_caller: HashMap<Arc<str>, VecDeque<Instant>>,
}

impl Window {
    pub fn new(limit: Option<u32>, caller_limit: Option<u32>) -> Self {
        Self { limit, caller_limit, calls: Mutex::default() }
    }

    /// Callers without a subject count as one.
    pub fn admit(&self, subject: Option<&str>) -> Result<()> {
        match self.limit.or(self.caller_limit) {
            Some(_) => self.admit_at(subject.unwrap_or_default(), Instant::now()),
            None => Ok(()),
        }
    }

    fn admit_at(&self, caller: &str, now: Instant) -> Result<()> {
        let Calls { all, by_caller } = &mut *lock(&self.calls);
        while let Some((_, caller)) = all.pop_front_if(|(oldest, _)| now - *oldest >= MINUTE) {
            let own = by_caller.entry(Arc::clone(&caller)).or_default();
            own.pop_front();
            if own.is_empty() {
                by_caller.remove(&caller);
            }
        }
        if let Some(own) = by_caller.get(caller) {
            check(self.caller_limit, own.len(), own.front(), now, " from each caller")?;
        }
        check(self.limit, all.len(), all.front().map(|(oldest, _)| oldest), now, "")?;
        let caller = Arc::<str>::from(caller);
        by_caller.entry(Arc::clone(&caller)).or_default().push_back(now);
        all.push_back((now, caller));
        Ok(())
    }
}

fn check(
    limit: Option<u32>,
    count: usize,
    oldest: Option<&Instant>,
    now: Instant,
    whose: &str,
) -> Result<()> {
    let Some((limit, oldest)) = limit.filter(|limit| count >= *limit as usize).zip(oldest) else {
        return Ok(());
    };
    let wait = (MINUTE - (now - *oldest)).as_secs() + 1;
    let message = format!("this connection takes {limit} calls a minute{whose}");
    Err(Error::new(Code::RateLimited, message).with_hint(format!("Retry after {wait} s.")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_rolls_and_ignores_refused_calls() {
        for window in [Window::new(Some(2), None), Window::new(None, Some(2))] {
            let start = Instant::now();
            let admitted = [0, 30, 40, 59, 60, 61, 90]
                .map(|second| window.admit_at("a", start + Duration::from_secs(second)).is_ok());
            assert_eq!(admitted, [true, true, false, false, true, false, true]);
            window.admit_at("b", start + MINUTE * 3).unwrap();
            assert_eq!(lock(&window.calls).by_caller.len(), 1);
        }
    }
}
