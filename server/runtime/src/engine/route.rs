//! What all the work of one call shares: its client, its approval, and whether it has committed.

use std::fmt::Display;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::approval::Approval;
use super::client::{Client, Progress};
use crate::lock;

/// So many reports are passed on as they come.
const FIRST_REPORTS: usize = 50;
/// The least time between later ones.
const REPORT_PAUSE: Duration = Duration::from_millis(100);

/// One call's route to its client.
#[derive(Default)]
pub(super) struct Route {
    pub client: Client,
    pub approval: Mutex<Approval>,
    reported: Mutex<Option<Reported>>,
    has_sent_commit: AtomicBool,
}

struct Reported {
    count: usize,
    done: u64,
    at: Instant,
}

impl Route {
    pub fn new(client: Client) -> Self {
        Self { client, ..Self::default() }
    }

    /// Passes a report on, unless it goes back, which MCP forbids, or is one of a flood.
    pub fn progress(&self, done: u64, total: Option<u64>, message: &dyn Display) {
        let Some(listener) = &self.client.progress else { return };
        let mut reported = lock(&self.reported);
        if let Some(last) = &*reported {
            let is_due = last.count < FIRST_REPORTS || last.at.elapsed() >= REPORT_PAUSE;
            if done <= last.done || !is_due && Some(done) != total {
                return;
            }
        }
        let count = reported.as_ref().map_or(1, |last| last.count + 1);
        *reported = Some(Reported { count, done, at: Instant::now() });
        listener(Progress { done, total, message: message.to_string() });
    }

    /// From here on, the call can no longer be undone by stopping it.
    pub fn note_commit(&self) {
        self.has_sent_commit.store(true, Ordering::Relaxed);
    }

    pub fn has_sent_commit(&self) -> bool {
        self.has_sent_commit.load(Ordering::Relaxed)
    }
}
