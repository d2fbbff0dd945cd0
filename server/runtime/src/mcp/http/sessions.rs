//! The MCP sessions of clients from before the revision of 2026-07-28.
//!
//! Invariant: a session is found only by the subject that opened it. To anyone else it is unknown.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::StatusCode;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::refusal::Refusal;
use crate::config::HttpOptions;
use crate::engine::{Caller, Login, McpSession};
use crate::expiring::Expiring;
use crate::lock;
use crate::mcp::peer::Peer;
use crate::mcp::revision::Introduction;

/// Many clients leave without ending their session, so a full table gives up one that is this idle.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// Dropping an entry ends its session's calls and stream.
pub(super) struct Sessions(Mutex<Expiring<String, (Arc<HttpSession>, DropGuard)>>);

pub(super) struct HttpSession {
    pub id: String,
    pub memory: Arc<McpSession>,
    /// The `X-PG-*` headers of `initialize`.
    pub login: Option<Login>,
    pub introduction: Introduction,
    pub peer: Arc<Peer>,
    subject: Option<String>,
    ended: CancellationToken,
    stream: Mutex<Option<DropGuard>>,
}

impl Sessions {
    pub fn new(options: &HttpOptions) -> Self {
        Self(Mutex::new(Expiring::new(options.session_limit(), options.idle_timeout())))
    }

    /// Gives the id of a new session.
    pub fn open(
        &self,
        caller: &Caller,
        login: Option<Login>,
        introduction: Introduction,
    ) -> Result<String, Refusal> {
        let id = crate::secret::generate().map_err(Refusal::internal)?;
        let ended = CancellationToken::new();
        let session = HttpSession {
            id: id.clone(),
            memory: McpSession::open(),
            login,
            subject: caller.subject().map(str::to_owned),
            introduction,
            peer: Peer::new(ended.clone()),
            ended,
            stream: Mutex::default(),
        };
        let mut sessions = lock(&self.0);
        if !sessions.has_room(ABANDONED_AFTER) {
            return Err(Refusal::unavailable(
                "too many MCP sessions are open; the operator can raise http.max_sessions",
            ));
        }
        let ending = session.ended.clone().drop_guard();
        sessions.put(id.clone(), (Arc::new(session), ending));
        Ok(id)
    }

    /// The caller's session with this id, which counts as used.
    pub fn find(&self, id: &str, caller: &Caller) -> Result<Arc<HttpSession>, Refusal> {
        let mut sessions = lock(&self.0);
        let found =
            sessions.get_if(id, |(session, _)| session.subject.as_deref() == caller.subject());
        found.map(|(session, _)| Arc::clone(session)).ok_or_else(|| {
            Refusal::new(
                StatusCode::NOT_FOUND,
                "this MCP session is unknown or has ended; initialize again. Replicas behind a \
                 load balancer need --stateless",
            )
        })
    }

    pub fn close(&self, session: &HttpSession) {
        lock(&self.0).remove(&session.id);
    }

    pub fn count(&self) -> usize {
        lock(&self.0).values().len()
    }
}

impl HttpSession {
    /// Makes way for a new stream of notifications. What is returned fires when that must end.
    pub fn replace_stream(&self) -> CancellationToken {
        let ended = self.ended.child_token();
        *lock(&self.stream) = Some(ended.clone().drop_guard());
        ended
    }
}
