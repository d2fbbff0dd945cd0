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
/// How long a call is silent before it says that it still runs.
const BEAT_PAUSE: Duration = Duration::from_secs(2);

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
    /// As the call gave it.
    last: Progress,
    at: Instant,
    /// The reports that only said that the call still runs. Each counts as a step, since MCP
    /// forbids a number that does not grow.
    beats: u64,
}

impl Route {
    pub fn new(client: Client) -> Self {
        Self { client, ..Self::default() }
    }

    /// Passes a report on, unless it goes back, which MCP forbids, or is one of a flood.
    pub fn progress(&self, done: u64, total: Option<u64>, message: &dyn Display) {
        if self.client.progress.is_none() {
            return;
        }
        let mut reported = lock(&self.reported);
        if let Some(Reported { count, last, at, .. }) = &*reported {
            let is_due = *count < FIRST_REPORTS || at.elapsed() >= REPORT_PAUSE;
            if done <= last.done || !is_due && Some(done) != total {
                return;
            }
        }
        let (count, beats) = reported.as_ref().map_or((0, 0), |own| (own.count, own.beats));
        let last = Progress { done, total, message: message.to_string() };
        self.send(
            reported.insert(Reported { count: count + 1, last, at: Instant::now(), beats }),
            "",
        );
    }

    /// Tells a client that takes progress that the call still runs, whenever it has been silent.
    pub async fn beat<T>(&self) -> T {
        if self.client.progress.is_none() {
            return std::future::pending().await;
        }
        let started = Instant::now();
        loop {
            Box::pin(tokio::time::sleep(BEAT_PAUSE)).await;
            let mut reported = lock(&self.reported);
            let reported = reported.get_or_insert_with(|| {
                let last = Progress { done: 0, total: None, message: "Running".to_owned() };
                Reported { count: 0, last, at: started, beats: 0 }
            });
            if reported.at.elapsed() >= BEAT_PAUSE {
                reported.beats += 1;
                self.send(reported, &format!(" ({} s)", started.elapsed().as_secs()));
            }
        }
    }

    fn send(&self, Reported { last, beats, .. }: &Reported, suffix: &str) {
        let (done, total) = (last.done + beats, last.total.map(|total| total + beats));
        if let Some(listener) = &self.client.progress {
            listener(Progress { done, total, message: format!("{}{suffix}", last.message) });
        }
    }

    /// From here on, the call can no longer be undone by stopping it.
    pub fn note_commit(&self) {
        self.has_sent_commit.store(true, Ordering::Relaxed);
    }

    pub fn has_sent_commit(&self) -> bool {
        self.has_sent_commit.load(Ordering::Relaxed)
    }
}
