//! The pool of sessions, which waits where the server takes no more of them.

use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

use deadpool::managed::{self, PoolError, QueueMode};
use pgwright_postgres::wire::Session;
use tokio::sync::Notify;
use tokio_util::task::TaskTracker;

use super::connector::{Connector, housekeep};
use super::lease::{Lease, Returns};
use crate::config::ConnectionSettings;
use crate::sql::{Bind, Statement};
use crate::{Code, Error, Result, lock};

/// Connections beyond the pool's minimum are closed after this long without use.
const IDLE_LIFETIME: Duration = Duration::from_secs(300);
/// How often a server that has no room is asked again. It logs each refusal.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
/// The limit of the server, the database or the role.
const TOO_MANY_CONNECTIONS: &str = "53300";

const IS_RUNNING: &str = "SELECT FROM pg_catalog.pg_stat_activity
    WHERE pid = $1 AND state = 'active' AND wait_event_type IS DISTINCT FROM 'Client'";

pub(super) struct Pool {
    sessions: managed::Pool<Connector>,
    returns: Arc<Returns>,
    /// When the server last had no room for a session, and what it said.
    refusal: Mutex<Option<(Instant, Error)>>,
    reaper: Once,
}

/// How much of a pool is in use.
#[derive(Clone, Copy, Debug)]
pub struct PoolUse {
    /// The sessions that exist.
    pub open: usize,
    /// Those that no call is using.
    pub idle: usize,
    /// The most that may be opened.
    pub max: usize,
    /// The calls that wait for one.
    pub waiting: usize,
}

impl Pool {
    pub fn new(settings: Arc<ConnectionSettings>, cleanups: TaskTracker) -> Self {
        let builder = managed::Pool::builder(Connector::new(Arc::clone(&settings)))
            .max_size(settings.pool_max)
            .wait_timeout(Some(settings.acquire_timeout))
            // The last backend used has the warmest caches, and the others can go idle.
            .queue_mode(QueueMode::Lifo)
            .runtime(deadpool::Runtime::Tokio1);
        Self {
            sessions: builder.build().expect("the pool has a runtime"),
            returns: Arc::new(Returns { cleanups, freed: Notify::new() }),
            refusal: Mutex::default(),
            reaper: Once::new(),
        }
    }

    pub async fn lease(&self) -> Result<Lease> {
        self.reaper.call_once(|| drop(tokio::spawn(close_unused(self.sessions.weak()))));
        let (settings, started) = (&self.sessions.manager().settings, Instant::now());
        loop {
            let refusal = match self.recent_refusal() {
                Some(refusal) if self.sessions.status().available == 0 => refusal,
                _ => match self.sessions.get().await {
                    Ok(session) => return Ok(Lease::new(session, Arc::clone(&self.returns))),
                    Err(PoolError::Backend(error)) if error.has_sqlstate(TOO_MANY_CONNECTIONS) => {
                        *lock(&self.refusal) = Some((Instant::now(), error.clone()));
                        error
                    }
                    Err(PoolError::Backend(error)) => return Err(error),
                    Err(PoolError::Timeout(_)) => {
                        return Err(self
                            .exhausted(settings.pool_max)
                            .with_hint("The operator can raise `pool.max_size`."));
                    }
                    Err(error) => return Err(Error::internal(error)),
                },
            };
            let Some(left) = settings.acquire_timeout.checked_sub(started.elapsed()) else {
                return Err(match self.usage().open {
                    0 => refusal,
                    open => self
                        .exhausted(open)
                        .with_hint(format!("The server allows no more: {}.", refusal.message)),
                });
            };
            if self.sessions.status().available == 0 {
                let _ =
                    tokio::time::timeout(left.min(RETRY_INTERVAL), self.returns.freed.notified())
                        .await;
            }
        }
    }

    pub fn usage(&self) -> PoolUse {
        let status = self.sessions.status();
        PoolUse {
            open: status.size,
            idle: status.available,
            max: status.max_size,
            waiting: status.waiting,
        }
    }

    pub fn close_idle(&self) {
        self.sessions.retain(|_, _| false);
    }

    /// Closes the idle sessions now, and the others when their calls end.
    pub fn distrust_sessions(&self) {
        self.sessions.manager().distrust_sessions();
        self.close_idle();
    }

    /// Why a batch has had no answer. Its statement may be resisting the timeout, which a new
    /// session can see. Otherwise the way to the server is lost.
    pub async fn cause_of_silence(&self, lease: &Lease) -> Error {
        let question = Statement::new(IS_RUNNING, [Bind::integer(lease.announced_pid.into())]);
        if lease.direct
            && let target = &self.sessions.manager().settings.target
            && let Ok(mut other) = target.connect_promptly().await.map(Session::new)
            && housekeep(&mut other, &[&question]).await.is_ok_and(|found| !found.is_empty())
        {
            return Error::new(Code::QueryTimeout, "the statement ran on past its timeout");
        }
        self.distrust_sessions();
        Error::new(Code::ConnectionUnavailable, "the server stopped answering")
            .with_hint("The next call opens a new connection.")
    }

    fn recent_refusal(&self) -> Option<Error> {
        let refusal = lock(&self.refusal);
        refusal
            .as_ref()
            .filter(|(at, _)| at.elapsed() < RETRY_INTERVAL)
            .map(|(_, said)| said.clone())
    }

    fn exhausted(&self, sessions: usize) -> Error {
        let waited = self.sessions.manager().settings.acquire_timeout;
        let message = format!("all {sessions} connections stayed busy for {waited:?}");
        Error::new(Code::ConnectionPoolExhausted, message)
            .with_hint("Retry with fewer calls at once.")
    }
}

async fn close_unused(sessions: managed::WeakPool<Connector>) {
    loop {
        tokio::time::sleep(IDLE_LIFETIME / 5).await;
        let Some(sessions) = sessions.upgrade() else { return };
        let mut spare = sessions.status().size.saturating_sub(sessions.manager().settings.pool_min);
        sessions.retain(|_, metrics| {
            let close = spare > 0 && metrics.last_used() > IDLE_LIFETIME;
            spare -= usize::from(close);
            !close
        });
    }
}
