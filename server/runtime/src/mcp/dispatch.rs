//! Answers every tool call, on either transport and of any revision.
//!
//! A transport starts a [`Dispatch`], passes on its interim messages, and then its [`Ending`]. The
//! call runs on the transport's own task: through rmcp it would take three more.

use std::panic::AssertUnwindSafe;
use std::pin::{Pin, pin};
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, MaybeDone, maybe_done};
use pgwright_language::model::Kind;
use rmcp::ErrorData;
use rmcp::model::{ProgressToken, RequestId};
use tokio::sync::mpsc;

use super::lines::{self, ToolCall};
use super::peer::Peer;
use super::results::{self, Encoded};
use super::revision::{Introduction, Revision};
use crate::engine::{Answer, Answered, Asking, Caller, Client, Engine, Progress, Reply};
use crate::telemetry::TraceParent;
use crate::{Code, Error};

/// What a transport knows of a call, beside the message itself.
pub(super) struct Context<'s> {
    pub caller: Caller,
    /// What an older client said of itself. Without it, the call must say so in `_meta`.
    pub introduction: Option<Introduction>,
    /// The stream or session on which a cancellation or an answer can arrive.
    pub peer: Option<&'s Arc<Peer>>,
    /// Whether the client takes messages ahead of the reply.
    pub takes_interim: bool,
}

/// A tool call under way. Dropping it cancels the call.
pub(super) struct Dispatch {
    work: MaybeDone<BoxFuture<'static, Ending>>,
    interim: Option<mpsc::UnboundedReceiver<Encoded>>,
}

pub(super) enum Ending {
    Reply(Encoded),
    /// The client cancelled the call, and wants no reply.
    Cancelled,
    /// The server stopped the call before it changed anything. The reply says so.
    Halted(Encoded),
    /// The caller lacks a scope. HTTP has a status for that, and other transports send the reply.
    Forbidden(Error, Encoded),
}

/// Unbounded, so that a question is never lost. The engine limits the rate of progress.
type Outbox = mpsc::UnboundedSender<Encoded>;

impl Dispatch {
    /// Fails for a call that does not fit its revision.
    pub fn start(
        engine: &Arc<Engine>,
        id: RequestId,
        call: ToolCall,
        context: Context<'_>,
    ) -> Result<Self, ErrorData> {
        let Context { mut caller, introduction, peer, takes_interim } = context;
        let Introduction { revision, name, can_ask } =
            Introduction::of_call(&call.meta, introduction)?;
        let token = call.meta.get_progress_token();
        let asked_peer = peer.filter(|_| can_ask && !revision.is_stateless());
        let may_send = takes_interim && (token.is_some() || asked_peer.is_some());
        let (outbox, interim) = may_send.then(mpsc::unbounded_channel).unzip();
        let asking = match (answered(&call), asked_peer.zip(outbox.clone())) {
            (answered, _) if revision.is_stateless() && (can_ask || answered.is_some()) => {
                Asking::RoundTrip(answered)
            }
            (_, Some((peer, outbox))) => asking(Arc::clone(peer), outbox),
            _ => Asking::Impossible,
        };
        let progress = token.zip(outbox).map(|(token, outbox)| reporting(token, outbox));
        let client = Client { name, progress, asking, ..Client::default() };

        caller.spans.extend(TraceParent::read(|field| call.meta.get(field)?.as_str()));

        let (engine, listed) = (Arc::clone(engine), peer.map(|peer| peer.list(id.clone())));
        let work = async move {
            let work = async {
                let tool = engine.find(Kind::Tool, &call.name, &caller)?;
                let given = call.arguments.unwrap_or_default();
                let reply = AssertUnwindSafe(engine.call_from(client, tool, given, caller));
                reply.catch_unwind().await.map_err(|_| Error::internal("the call panicked"))
            };
            let outcome = match listed {
                Some(listed) => listed.run(work).await,
                None => Some(work.await),
            };
            outcome.map_or(Ending::Cancelled, |outcome| ending(id, outcome, &revision))
        };
        Ok(Self { work: maybe_done(Box::pin(work) as _), interim })
    }

    /// Runs the call up to its next progress or question. `None` once it has ended.
    pub async fn next_interim(&mut self) -> Option<Encoded> {
        let Some(interim) = &mut self.interim else {
            (&mut self.work).await;
            return None;
        };
        tokio::select! {
            biased;
            () = &mut self.work => interim.try_recv().ok(),
            Some(message) = interim.recv() => Some(message),
        }
    }

    /// Keeps the call running during a wait, so that a client which reads slowly holds no lock.
    pub async fn during<T>(&mut self, wait: impl Future<Output = T>) -> T {
        let mut wait = pin!(wait);
        tokio::select! {
            biased;
            outcome = &mut wait => outcome,
            () = &mut self.work => wait.await,
        }
    }

    /// How the call ended, after [`Self::next_interim`] has given `None`.
    pub fn ending(mut self) -> Ending {
        Pin::new(&mut self.work).take_output().unwrap_or(Ending::Cancelled)
    }
}

fn ending(id: RequestId, outcome: Result<Reply, Error>, revision: &Revision) -> Ending {
    let error = outcome.as_ref().map_or_else(Some, |reply| reply.error.as_ref());
    if error.is_some_and(|error| error.code == Code::Cancelled) {
        return Ending::Halted(results::error(id, results::cancelled()));
    }
    let forbidden = error.filter(|error| !error.needed_scopes.is_empty()).cloned();
    let reply = match outcome {
        Ok(reply) => results::reply(id, reply, revision),
        Err(error) => results::error(id, results::protocol_error(error)),
    };
    match forbidden {
        Some(error) => Ending::Forbidden(error, reply),
        None => Ending::Reply(reply),
    }
}

fn reporting(token: ProgressToken, outbox: Outbox) -> Box<dyn Fn(Progress) + Send + Sync> {
    // A client that has gone needs no progress.
    Box::new(move |progress| drop(outbox.send(results::progress(&token, progress))))
}

/// The answer that a call brings along. One that lacks either half is asked again.
fn answered(call: &ToolCall) -> Option<Answered> {
    let response = call.input_responses.as_ref()?.get(results::QUESTION_KEY)?;
    Some(Answered { ticket: call.request_state.clone()?, answer: lines::answer(response) })
}

/// Asks with a request of the server's own, as the revisions with sessions do.
fn asking(peer: Arc<Peer>, outbox: Outbox) -> Asking {
    Asking::Waiting(Box::new(move |text| {
        let (id, answer) = peer.expect_answer();
        let _ = outbox.send(results::question(&id, &text));
        let open = OpenQuestion { id, peer: Arc::clone(&peer), outbox: outbox.clone() };
        Box::pin(async move {
            let _withdrawn_at_the_end = open;
            answer.await.unwrap_or(Answer::Unanswered)
        })
    }))
}

/// Withdraws a question that is dropped unanswered.
struct OpenQuestion {
    id: RequestId,
    peer: Arc<Peer>,
    outbox: Outbox,
}

impl Drop for OpenQuestion {
    fn drop(&mut self) {
        if self.peer.answer(&self.id, Answer::Unanswered) {
            let _ = self.outbox.send(results::withdrawal(&self.id));
        }
    }
}
