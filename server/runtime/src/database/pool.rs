//! The pool of sessions, and the lease that cleans up after a call however it ends.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Once};
use std::time::Duration;

use deadpool::managed::{self, Metrics, Object, PoolError, QueueMode, RecycleError, RecycleResult};
use tokio_util::task::TaskTracker;

use super::control;
use crate::config::ConnectionSettings;
use crate::sql::Statement;
use crate::{Code, Error, Result};
use pgwright_postgres::wire::Session;

/// Connections beyond the pool's minimum are closed after this long without use.
const IDLE_LIFETIME: Duration = Duration::from_secs(300);
/// The time allowed for pgwright's own statements that open or tidy a session.
const HOUSEKEEPING_TIME: Duration = Duration::from_secs(10);

pub(super) struct Pool {
    sessions: managed::Pool<Connector>,
    cleanups: TaskTracker,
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

struct Connector(Arc<ConnectionSettings>);

impl Pool {
    pub fn new(settings: Arc<ConnectionSettings>, cleanups: TaskTracker) -> Self {
        let builder = managed::Pool::builder(Connector(Arc::clone(&settings)))
            .max_size(settings.pool_max)
            .wait_timeout(Some(settings.acquire_timeout))
            // The last backend used has the warmest caches, and the others can go idle.
            .queue_mode(QueueMode::Lifo)
            .runtime(deadpool::Runtime::Tokio1);
        Self {
            sessions: builder.build().expect("the pool has a runtime"),
            cleanups,
            reaper: Once::new(),
        }
    }

    pub async fn lease(&self) -> Result<Lease> {
        self.reaper.call_once(|| drop(tokio::spawn(close_unused(self.sessions.weak()))));
        match self.sessions.get().await {
            Ok(session) => Ok(Lease {
                session: Some(session),
                cleanups: self.cleanups.clone(),
                fragile: false,
            }),
            Err(PoolError::Backend(error)) => Err(error),
            Err(PoolError::Timeout(_)) => {
                let settings = &self.sessions.manager().0;
                let message = format!(
                    "all {} connections stayed busy for {:?}",
                    settings.pool_max, settings.acquire_timeout
                );
                Err(Error::new(Code::ConnectionPoolExhausted, message).with_hint(
                    "Retry with fewer calls at once. The operator can raise `pool.max_size`.",
                ))
            }
            Err(error) => Err(Error::internal(error)),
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
}

async fn close_unused(sessions: managed::WeakPool<Connector>) {
    loop {
        tokio::time::sleep(IDLE_LIFETIME / 5).await;
        let Some(sessions) = sessions.upgrade() else { return };
        let mut spare = sessions.status().size.saturating_sub(sessions.manager().0.pool_min);
        sessions.retain(|_, metrics| {
            let close = spare > 0 && metrics.last_used() > IDLE_LIFETIME;
            spare -= usize::from(close);
            !close
        });
    }
}

impl Connector {
    async fn set_up(&self, session: &mut Session) -> Result<()> {
        let statement = control::set_up_session(&control::pinned(&self.0)?, session.announced_pid);
        let table = housekeep(session, &[&statement]).await?;
        let row = table.one()?;
        if (row.text(1), row.text(2)) != (Some("on"), Some("UTF8")) {
            let message = "the server would not set standard_conforming_strings = on and client_encoding = UTF8";
            return Err(Error::new(Code::ConnectionUnavailable, message));
        }
        session.direct = row.get(0)?;
        Ok(())
    }
}

impl managed::Manager for Connector {
    type Type = Session;
    type Error = Error;

    fn create(&self) -> impl Future<Output = Result<Session>> + Send {
        // Boxed, or every call's future would carry the state of a TLS handshake.
        Box::pin(async {
            let link = self.0.target.connect().await.map_err(|cause| {
                let mut error = Error::new(Code::ConnectionUnavailable, cause.to_string());
                error.sqlstate = cause.sqlstate().map(str::to_owned);
                error
            })?;
            let mut session = Session::new(link);
            self.set_up(&mut session).await?;
            Ok(session)
        })
    }

    async fn recycle(&self, session: &mut Session, _: &Metrics) -> RecycleResult<Error> {
        if !session.is_alive() {
            return Err(RecycleError::message("the server closed the connection"));
        }
        if std::mem::take(&mut session.soiled) && session.direct {
            Box::pin(async {
                housekeep(session, &[&control::DISCARD.clone().unprepared()]).await?;
                session.forget_prepared();
                self.set_up(session).await
            })
            .await?;
        }
        Ok(())
    }
}

async fn housekeep(
    session: &mut Session,
    statements: &[&Statement],
) -> Result<crate::result::Table> {
    match tokio::time::timeout(HOUSEKEEPING_TIME, session.run(statements, None, &mut Vec::new()))
        .await
    {
        Ok(outcome) => outcome.map_err(|failure| failure.error).and_then(super::only),
        Err(_) => Err(Error::new(
            Code::ConnectionUnavailable,
            "the server accepted the connection, but does not answer",
        )),
    }
}

/// The use of one session. Dropping it rolls back, or stops a statement that is still running.
pub(super) struct Lease {
    session: Option<Object<Connector>>,
    cleanups: TaskTracker,
    /// Whether an open transaction is ended by closing the connection, and never by a rollback.
    pub fragile: bool,
}

impl Lease {
    /// Ends an open transaction. If that fails, the session is abandoned when the lease ends.
    pub async fn roll_back(&mut self) {
        if let Some(session) = self.session.as_mut().filter(|_| !self.fragile) {
            roll_back(session).await;
        }
    }

    /// Whether a transaction is open, and ready for more statements.
    pub fn is_open(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.in_transaction())
    }

    /// Frees the session's place in the pool. The lease must be replaced before its next use.
    pub fn release(&mut self) {
        let Some(mut session) = self.session.take().filter(|session| !session.is_idle()) else {
            return;
        };
        if tokio::runtime::Handle::try_current().is_ok() {
            let fragile = self.fragile;
            self.cleanups.spawn(async move {
                if !fragile {
                    roll_back(&mut session).await;
                }
                if !session.is_idle() {
                    Object::take(session).abandon().await;
                }
            });
        }
    }
}

async fn roll_back(session: &mut Session) {
    if session.in_transaction() {
        let _ = housekeep(session, &[&control::ROLLBACK, &control::UNLOCK]).await;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.release();
    }
}

impl Deref for Lease {
    type Target = Session;

    fn deref(&self) -> &Session {
        self.session.as_ref().expect("a lease holds its session until it is released")
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Session {
        self.session.as_mut().expect("a lease holds its session until it is released")
    }
}
