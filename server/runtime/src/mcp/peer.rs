//! What is under way with the client of one stream or session: its requests, and our questions.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use rmcp::model::{ClientJsonRpcMessage, ClientNotification, RequestId};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::engine::Answer;
use crate::lock;

pub(super) struct Peer {
    ended: CancellationToken,
    requests: Mutex<HashMap<RequestId, CancellationToken>>,
    questions: Mutex<HashMap<RequestId, oneshot::Sender<Answer>>>,
    questions_put: AtomicU64,
}

/// A request that can be cancelled, until this is dropped.
pub(super) struct Listed {
    peer: Arc<Peer>,
    id: RequestId,
    cancelled: CancellationToken,
}

impl Peer {
    /// Every request is cancelled when `ended` fires.
    pub fn new(ended: CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            ended,
            requests: Mutex::default(),
            questions: Mutex::default(),
            questions_put: AtomicU64::new(0),
        })
    }

    /// Lists a request at once, so that a cancellation which follows it closely finds it.
    pub fn list(self: &Arc<Self>, id: RequestId) -> Listed {
        let cancelled = self.ended.child_token();
        lock(&self.requests).insert(id.clone(), cancelled.clone());
        Listed { peer: Arc::clone(self), id, cancelled }
    }

    /// Stops the request that a message cancels, if it is such a message.
    pub fn heed(&self, message: &ClientJsonRpcMessage) {
        if let ClientJsonRpcMessage::Notification(sent) = message
            && let ClientNotification::CancelledNotification(cancelled) = &sent.notification
            && let Some(id) = &cancelled.params.request_id
            && let Some(request) = lock(&self.requests).get(id)
        {
            request.cancel();
        }
    }

    /// The id for a new question, and where its answer will arrive.
    pub fn expect_answer(&self) -> (RequestId, oneshot::Receiver<Answer>) {
        let number = self.questions_put.fetch_add(1, Ordering::Relaxed) + 1;
        let id = RequestId::String(format!("question-{number}").into());
        let (sender, receiver) = oneshot::channel();
        lock(&self.questions).insert(id.clone(), sender);
        (id, receiver)
    }

    /// Settles a question, and says whether it was still open.
    pub fn answer(&self, id: &RequestId, answer: Answer) -> bool {
        let open = lock(&self.questions).remove(id);
        // The call that asked may have ended.
        open.map(|question| question.send(answer)).is_some()
    }
}

impl Listed {
    /// Does the request's work, unless it is cancelled first. Dropping the work is what stops it.
    pub async fn run<T>(self, work: impl Future<Output = T>) -> Option<T> {
        self.cancelled.run_until_cancelled(work).await
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        lock(&self.peer.requests).remove(&self.id);
    }
}
