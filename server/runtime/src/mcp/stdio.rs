//! Serves one client on standard input and output.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::future::BoxFuture;
use rmcp::model::{
    CallToolRequest, ClientJsonRpcMessage, ClientRequest, GetExtensions, JsonRpcRequest, RequestId,
    ServerJsonRpcMessage, ServerResult,
};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::Handler;
use super::calls::{self, Era, Running};
use super::lines::Line;
use super::pipes::{self, Input, Output};
use crate::engine::{Caller, Engine, McpSession};
use crate::{Error, Result};

/// How long calls may still run after the end of the input.
const LAST_CALLS_TIME: Duration = Duration::from_secs(2);
/// How long their replies then have to be written.
const LAST_REPLIES_TIME: Duration = Duration::from_secs(1);
/// With this many requests unanswered, reading pauses.
const MAX_REQUESTS_IN_FLIGHT: usize = 512;

/// What the tasks that serve the client share.
struct Client {
    engine: Arc<Engine>,
    caller: Caller,
    output: Output,
    /// Whether `initialize` has been answered.
    has_session: AtomicBool,
    running: Arc<Running>,
    replies: TaskTracker,
    stop: CancellationToken,
}

/// rmcp's end of the streams. It gets every message but the plain tool calls.
struct Relay {
    client: Arc<Client>,
    messages: mpsc::Receiver<Box<ClientJsonRpcMessage>>,
}

/// Serves until the input ends or `stop` is cancelled. Statements that still run are then stopped.
pub fn serve(engine: Arc<Engine>, stop: CancellationToken) -> BoxFuture<'static, Result<()>> {
    // Boxed, so that the loop is compiled with this crate's optimisation and not its caller's.
    Box::pin(async move { engine.serving(run(Arc::clone(&engine), stop)).await })
}

async fn run(engine: Arc<Engine>, stop: CancellationToken) -> Result<()> {
    let (input, output) = pipes::open();
    let caller = Caller { session: Some(McpSession::open()), ..Caller::default() };
    let handler = Handler::new(Arc::clone(&engine), Some(caller.clone()), stop.clone());
    let client = Arc::new(Client {
        engine,
        caller,
        output,
        has_session: AtomicBool::new(false),
        running: Running::new(stop.clone()),
        replies: TaskTracker::new(),
        stop: stop.clone(),
    });
    let (relayed, messages) = mpsc::channel(1);
    let _reading = AbortOnDropHandle::new(tokio::spawn(Arc::clone(&client).read(input, relayed)));
    let relay = Relay { client: Arc::clone(&client), messages };
    let outcome = match handler.serve_with_ct(relay, stop.child_token()).await {
        Ok(service) => service.waiting().await.map(drop).map_err(Error::internal),
        Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => {
            Ok(())
        }
        Err(error) => Err(Error::internal(error)),
    };
    client.replies.close();
    if stop.run_until_cancelled(client.replies.wait()).await.is_none() {
        let _ = tokio::time::timeout(LAST_REPLIES_TIME, client.replies.wait()).await;
    }
    outcome
}

impl Client {
    async fn read(
        self: Arc<Self>,
        mut input: Input,
        relayed: mpsc::Sender<Box<ClientJsonRpcMessage>>,
    ) {
        let in_flight = Arc::new(Semaphore::new(MAX_REQUESTS_IN_FLIGHT));
        while let Ok(place) = Arc::clone(&in_flight).acquire_owned().await
            && let Some(line) = input.next_line().await
        {
            match line {
                Line::Message(message) => {
                    if let Some(message) = self.take(message, place) {
                        // rmcp stops reading only when the server stops.
                        let _ = relayed.send(message).await;
                    }
                }
                Line::Refusal(reply) => {
                    let client = Arc::clone(&self);
                    self.replies.spawn(async move {
                        (client.write(serde_json::to_vec(&reply)).await, drop(place))
                    });
                }
                Line::Nothing => {}
            }
        }
        drop(relayed);
        tokio::time::sleep(LAST_CALLS_TIME).await;
        self.stop.cancel();
    }

    /// Starts a plain tool call. Any other message is given back, for rmcp.
    fn take(
        self: &Arc<Self>,
        mut message: Box<ClientJsonRpcMessage>,
        place: OwnedSemaphorePermit,
    ) -> Option<Box<ClientJsonRpcMessage>> {
        self.running.heed(&message);
        let ClientJsonRpcMessage::Request(sent) = &mut *message else { return Some(message) };
        let Some(era) = self.plain_era(&sent.request) else {
            sent.request.extensions_mut().insert(Arc::new(place));
            return Some(message);
        };
        if let ClientJsonRpcMessage::Request(JsonRpcRequest { id, request, .. }) = *message
            && let ClientRequest::CallToolRequest(call) = request
        {
            self.start(id, call, era, place);
        }
        None
    }

    /// The era of a tool call that plainly fits how the client began.
    fn plain_era(&self, request: &ClientRequest) -> Option<Era> {
        let ClientRequest::CallToolRequest(call) = request else { return None };
        let has_session = self.has_session.load(Ordering::Relaxed);
        Era::of(call).map(|(era, _)| era).filter(|era| (*era == Era::Sessions) == has_session)
    }

    fn start(
        self: &Arc<Self>,
        id: RequestId,
        call: CallToolRequest,
        era: Era,
        place: OwnedSemaphorePermit,
    ) {
        let (client, listed) = (Arc::clone(self), self.running.list(id.clone()));
        self.replies.spawn(async move {
            let work = calls::result(&client.engine, call.params, client.caller.clone());
            let result = match listed.run(work).await {
                Some(result) => result,
                None if client.stop.is_cancelled() => Err(calls::cancelled()),
                // A client that cancels wants no reply.
                None => return,
            };
            let _ = client.write(calls::encode(id, result, era)).await;
            drop(place);
        });
    }

    async fn write(&self, message: serde_json::Result<Vec<u8>>) -> io::Result<()> {
        // With nobody reading, there is nobody left to work for.
        self.output.write_line(message?).await.inspect_err(|_| self.stop.cancel())
    }
}

impl Transport<RoleServer> for Relay {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        if let ServerJsonRpcMessage::Response(response) = &message
            && let ServerResult::InitializeResult(_) = response.result
        {
            self.client.has_session.store(true, Ordering::Relaxed);
        }
        let (client, line) = (Arc::clone(&self.client), serde_json::to_vec(&message));
        async move { client.write(line).await }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.messages.recv().await.map(|message| *message)
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
