//! Serves one client on standard input and output.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, GetExtensions, RequestId, ServerJsonRpcMessage,
};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::dispatch::{Context, Dispatch, Ending};
use super::handler::Handler;
use super::lines::{Line, ToolCall};
use super::peer::Peer;
use super::pipes::{self, Input, Output};
use super::results;
use super::revision::Introduction;
use crate::engine::{Caller, Engine, LAST_REPLIES_TIME, McpSession};
use crate::{Error, Result, lock};

/// How long calls may still run after the end of the input.
const LAST_CALLS_TIME: Duration = Duration::from_secs(2);
/// With this many requests unanswered, reading pauses.
const MAX_REQUESTS_IN_FLIGHT: usize = 512;

/// What the tasks that serve the client share.
struct Client {
    engine: Arc<Engine>,
    caller: Caller,
    output: Output,
    /// The id of an `initialize`, and who waits until it has been answered.
    handshake: Mutex<Option<(RequestId, oneshot::Sender<()>)>>,
    peer: Arc<Peer>,
    replies: TaskTracker,
    stop: CancellationToken,
}

/// rmcp's end of the streams. It gets every message but the tool calls and the answers to their questions.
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
    let caller = Caller { session: Some(McpSession::open()), ..Caller::local(&engine.settings) };
    let handler = Handler::new(Arc::clone(&engine), Some(caller.clone()), stop.clone());
    let client = Arc::new(Client {
        engine,
        caller,
        output,
        handshake: Mutex::default(),
        // The session ends with the process, when the engine stops the calls and they say so.
        peer: Peer::new(CancellationToken::new()),
        replies: TaskTracker::new(),
        stop: stop.clone(),
    });
    let (relayed, messages) = mpsc::channel(1);
    let _reading = AbortOnDropHandle::new(tokio::spawn(Arc::clone(&client).read(input, relayed)));
    let relay = Relay { client: Arc::clone(&client), messages };
    let (engine, stopped) = (Arc::clone(&client.engine), stop.clone());
    let _halting = AbortOnDropHandle::new(tokio::spawn(async move {
        stopped.cancelled().await;
        engine.halt();
    }));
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
        let mut introduction = None;
        while let Ok(place) = Arc::clone(&in_flight).acquire_owned().await
            && let Some(line) = input.next_line().await
        {
            match line {
                Line::Call(id, call) => self.start(id, *call, introduction.clone(), place),
                Line::Answer(id, answer) => drop(self.peer.answer(&id, answer)),
                Line::Message(message) => {
                    introduction = self.relay(message, &relayed, place).await.or(introduction);
                }
                Line::Refusal(reply) => {
                    let client = Arc::clone(&self);
                    self.replies.spawn(async move {
                        let _place = place;
                        client.write(serde_json::to_vec(&reply)?).await
                    });
                }
                Line::Nothing => {}
            }
        }
        drop(relayed);
        tokio::time::sleep(LAST_CALLS_TIME).await;
        self.stop.cancel();
    }

    /// Hands a message to rmcp. For `initialize`, gives what the client said of itself.
    async fn relay(
        &self,
        mut message: Box<ClientJsonRpcMessage>,
        relayed: &mpsc::Sender<Box<ClientJsonRpcMessage>>,
        place: OwnedSemaphorePermit,
    ) -> Option<Introduction> {
        self.peer.heed(&message);
        let mut handshake = None;
        if let ClientJsonRpcMessage::Request(sent) = &mut *message {
            sent.request.extensions_mut().insert(Arc::new(place));
            if let ClientRequest::InitializeRequest(request) = &sent.request {
                let (sender, answered) = oneshot::channel();
                *lock(&self.handshake) = Some((sent.id.clone(), sender));
                handshake = Some((Introduction::of_handshake(&request.params), answered));
            }
        }
        // rmcp stops reading only when the server stops.
        relayed.send(message).await.ok()?;
        // A script sends its calls without waiting, and still expects this reply to come first.
        let (introduction, answered) = handshake?;
        let _ = answered.await;
        Some(introduction)
    }

    fn start(
        self: &Arc<Self>,
        id: RequestId,
        call: ToolCall,
        introduction: Option<Introduction>,
        place: OwnedSemaphorePermit,
    ) {
        let (client, caller) = (Arc::clone(self), self.caller.clone());
        let context = Context { caller, introduction, peer: Some(&self.peer), takes_interim: true };
        let started = Dispatch::start(&self.engine, id.clone(), call, context);
        self.replies.spawn(async move {
            let _place = place;
            let mut dispatch = match started {
                Ok(dispatch) => dispatch,
                Err(misfit) => return client.write(results::error(id, misfit)).await,
            };
            while let Some(message) = dispatch.next_interim().await {
                dispatch.during(client.write(message)).await?;
            }
            match dispatch.ending() {
                Ending::Reply(reply) | Ending::Halted(reply) | Ending::Forbidden(_, reply) => {
                    client.write(reply).await
                }
                Ending::Cancelled => Ok(()),
            }
        });
    }

    async fn write(&self, message: Vec<u8>) -> io::Result<()> {
        // With nobody reading, there is nobody left to work for.
        self.output.write_line(message).await.inspect_err(|_| self.stop.cancel())
    }
}

impl Transport<RoleServer> for Relay {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let answered = match &message {
            ServerJsonRpcMessage::Response(response) => Some(&response.id),
            ServerJsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let handshake = lock(&self.client.handshake).take_if(|(id, _)| Some(&*id) == answered);
        let (client, line) = (Arc::clone(&self.client), serde_json::to_vec(&message));
        async move {
            let _ends_the_wait = handshake;
            client.write(line?).await
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.messages.recv().await.map(|message| *message)
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
