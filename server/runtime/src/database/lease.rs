//! The use of one session, which cleans up after a call however it ends.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use deadpool::managed::Object;
use pgwright_postgres::wire::{BatchError, Notices, Session};
use tokio::sync::Notify;
use tokio_util::task::TaskTracker;

use super::baseline::Baseline;
use super::connector::{Connector, Pooled, housekeep};
use super::control;
use crate::result::Table;
use crate::sql::Statement;
use crate::{Error, Result};

/// Dropping it rolls back, or stops a statement that is still running.
pub(super) struct Lease {
    session: Option<Object<Connector>>,
    returns: Arc<Returns>,
    /// Whether an open transaction is ended by closing the connection, and never by a rollback.
    pub fragile: bool,
}

/// Where a pool's leases end.
pub(super) struct Returns {
    /// The work that outlives a call.
    pub cleanups: TaskTracker,
    /// Wakes a call that waits because the server takes no more connections.
    pub freed: Notify,
}

impl Lease {
    pub fn new(session: Object<Connector>, returns: Arc<Returns>) -> Self {
        Self { session: Some(session), returns, fragile: false }
    }

    /// Where work that outlives the call is added.
    pub fn cleanups(&self) -> &TaskTracker {
        &self.returns.cleanups
    }

    /// What the pool knows of the session.
    pub fn pooled(&self) -> &Pooled {
        self.session.as_ref().expect("a lease holds its session until it is released")
    }

    pub fn pooled_mut(&mut self) -> &mut Pooled {
        self.session.as_mut().expect("a lease holds its session until it is released")
    }

    /// What the session was like when it was opened. Every transaction's lease has asked.
    pub fn baseline(&self) -> Result<&Baseline> {
        self.pooled().baseline.as_ref().ok_or_else(|| Error::internal("the session is not set up"))
    }

    /// Runs a batch. `None` if the server has not finished it in time.
    pub async fn run_within(
        &mut self,
        patience: Duration,
        batch: &[&Statement],
    ) -> Option<Result<Vec<Table>, BatchError>> {
        tokio::time::timeout(patience, self.run(batch, None, &mut Notices::default())).await.ok()
    }

    /// Ends an open transaction. If that fails, the session is abandoned when the lease ends.
    pub async fn roll_back(&mut self) {
        if let Some(session) = self.session.as_mut().filter(|_| !self.fragile) {
            roll_back(session).await;
        }
    }

    /// Removes what a transaction that has ended may have left.
    pub async fn tidy(&mut self) {
        tidy(self, None).await;
    }

    /// Whether a transaction is open, and ready for more statements.
    pub fn is_open(&self) -> bool {
        self.session.as_ref().is_some_and(|pooled| pooled.session.in_transaction())
    }

    /// Frees the session's place in the pool. The lease must be replaced before its next use.
    pub fn release(&mut self) {
        let Some(mut pooled) = self.session.take() else { return };
        if pooled.session.is_idle() {
            drop(pooled);
            self.returns.freed.notify_one();
        } else if tokio::runtime::Handle::try_current().is_ok() {
            let (fragile, returns) = (self.fragile, Arc::clone(&self.returns));
            self.returns.cleanups.spawn(async move {
                if !fragile {
                    roll_back(&mut pooled).await;
                }
                if pooled.session.is_idle() {
                    drop(pooled);
                } else {
                    Object::take(pooled).session.abandon().await;
                }
                returns.freed.notify_one();
            });
        }
    }
}

/// Whatever the transaction left is removed in the same batch, before a pooler hands the backend on.
async fn roll_back(Pooled { session, .. }: &mut Pooled) {
    if session.in_transaction() {
        tidy(session, Some(&control::ROLLBACK)).await;
    }
}

async fn tidy(session: &mut Session, first: Option<&Statement>) {
    let tidying = control::tidying(session.direct);
    let batch: Vec<_> = first.into_iter().chain(&tidying).collect();
    if let Ok(tidied) = housekeep(session, &batch).await {
        session.soiled |= control::is_prepared_left(&tidied);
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
        &self.pooled().session
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Session {
        &mut self.pooled_mut().session
    }
}
