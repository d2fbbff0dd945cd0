//! One connection to PostgreSQL, and the state that it is in.

use std::num::NonZeroUsize;
use std::time::Duration;

use lru::LruCache;
use postgres_protocol::message::frontend;

use super::stream::Stream;
use crate::Encoding;
use crate::connect::{Canceller, Link};

const PREPARED_STATEMENTS: NonZeroUsize = NonZeroUsize::new(128).expect("not zero");
const CANCEL_ATTEMPTS: usize = 10;
const CANCEL_INTERVAL: Duration = Duration::from_millis(200);

/// A signed-in connection.
pub struct Session {
    pub(super) stream: Stream,
    canceller: Canceller,
    /// The process id that the other end gave at start-up. A pooler makes one up.
    pub announced_pid: i32,
    /// Whether it then called the role a superuser.
    pub announced_superuser: bool,
    /// Whether the backend is ours alone, so that settings and prepared statements last.
    pub direct: bool,
    /// Whether a call may have left state in the backend.
    pub soiled: bool,
    /// That of the text in both directions.
    pub encoding: Encoding,
    pub(super) state: State,
    pub(super) prepared: LruCache<String, Prepared>,
    pub(super) names_used: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Idle,
    InTransaction,
    /// A batch was sent and its end has not been read, or the connection is lost.
    Unsettled,
}

pub(super) struct Prepared {
    pub name: String,
    /// The parameter types that were asked for, before any fell back.
    pub declared: Vec<u32>,
    /// Those of its statement.
    pub assumptions: u64,
}

impl Session {
    /// Takes over a socket.
    pub fn new(link: Link) -> Self {
        Self {
            stream: Stream::new(link.socket),
            canceller: link.canceller,
            announced_pid: link.backend_pid,
            announced_superuser: link.is_superuser,
            direct: false,
            soiled: false,
            encoding: Encoding::default(),
            state: State::Idle,
            prepared: LruCache::new(PREPARED_STATEMENTS),
            names_used: 0,
        }
    }

    /// Whether no transaction is open and no reply is due.
    pub fn is_idle(&self) -> bool {
        self.state == State::Idle
    }

    /// Whether a transaction is open, and no reply is due.
    pub fn in_transaction(&self) -> bool {
        self.state == State::InTransaction
    }

    /// Whether an idle session can be used again, as far as can be told without a round trip.
    pub fn is_alive(&mut self) -> bool {
        self.is_idle() && self.stream.is_quiet()
    }

    /// Forgets the prepared statements, which the server has dropped.
    pub fn forget_prepared(&mut self) {
        self.prepared.clear();
    }

    /// Drops every prepared statement, ahead of the next batch.
    pub fn drop_prepared(&mut self) {
        while let Some((_, prepared)) = self.prepared.pop_lru() {
            self.release(&prepared);
        }
    }

    /// Drops one prepared statement, ahead of the next batch.
    pub(super) fn release(&mut self, prepared: &Prepared) {
        frontend::close(b'S', &prepared.name, &mut self.stream.outgoing)
            .expect("our statement names hold no NUL");
    }

    /// Stops whatever the backend is doing, and ends the connection.
    ///
    /// The session is never used again, so a late cancel cannot hit another call's statement.
    pub async fn abandon(mut self) {
        // A cancel that arrives between two statements of a batch is ignored, so it is repeated.
        for _ in 0..CANCEL_ATTEMPTS {
            self.canceller.cancel().await;
            if tokio::time::timeout(CANCEL_INTERVAL, self.stream.close()).await.is_ok() {
                return;
            }
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.is_idle() {
            // Without a goodbye, poolers and TLS servers log the end of the connection as a fault.
            self.stream.outgoing.clear();
            frontend::terminate(&mut self.stream.outgoing);
            self.stream.send_now();
        }
    }
}
