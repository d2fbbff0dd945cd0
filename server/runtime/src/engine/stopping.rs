//! How a call stops early.
//!
//! Invariant: a call that has sent `COMMIT` is never reported as cancelled. It finishes, or says
//! that its outcome is unknown.

use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::route::Route;
use crate::{Code, Error, Result};

/// How long a sent `COMMIT` may hold up the end of the process. The official SDKs kill their server
/// 2 s after SIGTERM, and the audit line must be written before that.
const LAST_COMMIT_TIME: Duration = Duration::from_millis(1_500);
/// How long after the halt a transport waits for the last replies to be written.
pub(crate) const LAST_REPLIES_TIME: Duration = Duration::from_secs(2);

/// Does a call's work until `halt` fires, and then only if it is committing.
pub(super) async fn until_halted<T>(
    work: impl Future<Output = Result<T>>,
    route: &Route,
    halt: &CancellationToken,
) -> Result<T> {
    let mut work = pin!(work);
    match halt.run_until_cancelled(work.as_mut()).await {
        Some(outcome) => outcome,
        None if route.has_sent_commit() => {
            tokio::time::timeout(LAST_COMMIT_TIME, work).await.unwrap_or_else(|_| {
                let message = "pgwright stopped before PostgreSQL had answered the COMMIT";
                Err(Error::new(Code::OutcomeUnknown, message).with_unknown_outcome())
            })
        }
        None => Err(Error::new(Code::Cancelled, "the call was cancelled")),
    }
}

/// A call's work. Dropping it stops the call, unless that is committing: it then ends unwatched, so
/// that its audit line tells what happened.
pub(super) struct Droppable<'c, T: Send + 'static> {
    work: Option<BoxFuture<'static, T>>,
    route: &'c Route,
    cleanups: &'c TaskTracker,
}

impl<'c, T: Send + 'static> Droppable<'c, T> {
    pub fn new(work: BoxFuture<'static, T>, route: &'c Route, cleanups: &'c TaskTracker) -> Self {
        Self { work: Some(work), route, cleanups }
    }
}

impl<T: Send + 'static> Future for Droppable<'_, T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        // Taken out meanwhile, so that work which has ended or panicked is not taken up again.
        let Some(mut work) = self.work.take() else { return Poll::Pending };
        let polled = work.as_mut().poll(context);
        self.work = polled.is_pending().then_some(work);
        polled
    }
}

impl<T: Send + 'static> Drop for Droppable<'_, T> {
    fn drop(&mut self) {
        if let Some(work) = self.work.take().filter(|_| self.route.has_sent_commit())
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            self.cleanups.spawn_on(work, &runtime);
        }
    }
}
