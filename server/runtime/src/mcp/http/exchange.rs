//! Answers the requests to the MCP endpoint: POST for a message, GET and DELETE for a session.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::header::{ACCEPT, ALLOW, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use pgwright_language::model::Kind;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, ErrorCode, JsonRpcRequest, ServerJsonRpcMessage,
    ServerNotification,
};

use super::events::{self, COMMENT, KEEP_ALIVE};
use super::headers::{self, EVENTS, SESSION};
use super::refusal::Refusal;
use super::server::Server;
use super::{auth, calls};
use crate::Error;
use crate::engine::Caller;
use crate::mcp::changes::Changes;
use crate::mcp::lines::{self, Line};
use crate::mcp::revision::Introduction;

type Answer = Result<Response, Refusal>;

/// POST: one JSON-RPC message.
pub(super) async fn message(State(server): State<Arc<Server>>, request: Request) -> Answer {
    let (parts, body) = request.into_parts();
    let caller = auth::caller(&server.settings, &parts.headers).await?;
    headers::require_json(&parts.headers)?;
    headers::require_accept(&parts.headers, headers::JSON)?;
    let body = server.bodies.read(body).await?;
    let message = match lines::read(&body.bytes) {
        Line::Call(id, call) => {
            let answer = calls::answer(&server, id.clone(), *call, &parts.headers, caller).await;
            return answer.map_err(|refusal| refusal.of(Some(id)));
        }
        Line::Answer(id, answer) => {
            let session = server.session(&parts.headers, &caller)?;
            let session = session.ok_or_else(|| {
                Refusal::bad_request("a response needs the session that was asked")
            })?;
            session.peer.answer(&id, answer);
            return Ok(StatusCode::ACCEPTED.into_response());
        }
        Line::Message(message) => *message,
        // Clients take any other status for a fault of the transport, and hide the error.
        Line::Refusal(reply) if reply.error.code == ErrorCode::INVALID_PARAMS => {
            return Ok(Json(reply).into_response());
        }
        Line::Refusal(reply) => return Ok((StatusCode::BAD_REQUEST, Json(reply)).into_response()),
        Line::Nothing => return Err(Refusal::bad_request("the body holds no request")),
    };
    match message {
        ClientJsonRpcMessage::Request(request) => {
            let id = request.id.clone();
            let answer = Box::pin(server.answer(request, parts, body.bytes.clone(), caller)).await;
            answer.map_err(|refusal| refusal.of(Some(id)))
        }
        other => {
            if let Some(session) = server.session(&parts.headers, &caller)? {
                session.peer.heed(&other);
            }
            Ok(server.delegate(parts, body.bytes.clone(), caller).await)
        }
    }
}

/// GET: a session's stream of notifications.
pub(super) async fn notifications(State(server): State<Arc<Server>>, sent: HeaderMap) -> Answer {
    let caller = auth::caller(&server.settings, &sent).await?;
    let Some(session) = server.session(&sent, &caller)? else { return Ok(only_post()) };
    headers::revision(&sent)?;
    headers::require_accept(&sent, EVENTS)?;
    let (ended, stopped) = (session.replace_stream(), server.stop.clone());
    let pause = KEEP_ALIVE.min(server.engine.settings.http.idle_timeout() / 2);
    let state = (Changes::new(&server.engine), server, session, caller);
    let events = stream::unfold(state, move |(mut changes, server, session, caller)| async move {
        let events = match tokio::time::timeout(pause, changes.next()).await {
            Ok(notifications) => notifications.into_iter().flat_map(event).collect(),
            Err(_) => COMMENT.to_owned(),
        };
        // A client that listens is still there.
        server.sessions.find(&session.id, &caller).ok()?;
        Some((events, (changes, server, session, caller)))
    });
    let events = stream::iter([COMMENT.to_owned()]).chain(events).map(Ok::<_, Infallible>);
    let events = events.take_until(ended.cancelled_owned()).take_until(stopped.cancelled_owned());
    Ok(events::response(Body::from_stream(events)))
}

/// DELETE: the end of a session.
pub(super) async fn end_session(State(server): State<Arc<Server>>, sent: HeaderMap) -> Answer {
    let caller = auth::caller(&server.settings, &sent).await?;
    let Some(session) = server.session(&sent, &caller)? else { return Ok(only_post()) };
    headers::revision(&sent)?;
    server.sessions.close(&session);
    let caller = server.complete(caller, None, Some(&session))?;
    if let Ok(Some(database)) = server.engine.own_database(&caller) {
        database.close_idle();
    }
    Ok(StatusCode::OK.into_response())
}

impl Server {
    /// Answers a request that is no tool call.
    async fn answer(
        &self,
        request: JsonRpcRequest<ClientRequest>,
        parts: Parts,
        body: Bytes,
        caller: Caller,
    ) -> Answer {
        let _place = self.place()?;
        let login = headers::login(&parts.headers)?;
        if let ClientRequest::InitializeRequest(handshake) = request.request {
            let caller = self.complete(caller, login.clone(), None)?;
            let response = self.delegate(parts, body, caller.clone()).await;
            if !response.status().is_success() || self.settings.is_stateless {
                return Ok(response);
            }
            let introduction = Introduction::of_handshake(&handshake.params);
            let id = self.sessions.open(&caller, login, introduction)?;
            return Ok(([(SESSION, id)], response).into_response());
        }
        let session = self.session(&parts.headers, &caller)?;
        let caller = self.complete(caller, login, session.as_deref())?;
        if let Some(error) = self.lacking_scope(&request.request, &caller) {
            return Err(auth::forbidden(&self.settings, &parts.headers, &error));
        }
        let work = self.delegate(parts, body, caller);
        Ok(match session {
            Some(session) => {
                session.peer.list(request.id).run(work).await.unwrap_or_else(events::no_reply)
            }
            None => work.await,
        })
    }

    /// rmcp would answer this refusal with a 200, so it is looked for first.
    fn lacking_scope(&self, request: &ClientRequest, caller: &Caller) -> Option<Error> {
        let prompt = |name: &str| self.engine.find(Kind::Prompt, name, caller).err();
        let error = match request {
            ClientRequest::GetPromptRequest(get) => prompt(&get.params.name),
            ClientRequest::CompleteRequest(typed) => {
                typed.params.r#ref.as_prompt_name().and_then(prompt)
            }
            ClientRequest::ReadResourceRequest(read) => {
                self.engine.find_resource(&read.params.uri, caller).err()
            }
            _ => None,
        };
        error.filter(|error| !error.needed_scopes.is_empty())
    }

    /// Lets rmcp check a message and answer it.
    async fn delegate(&self, mut parts: Parts, body: Bytes, caller: Caller) -> Response {
        // rmcp insists on both, although all but a subscription is answered in JSON.
        parts
            .headers
            .insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        parts.extensions.insert(caller);
        let request = Request::from_parts(parts, Body::from(body));
        let response = Box::pin(self.protocol.handle(request)).await.map(Body::new);
        let is_stream = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == EVENTS);
        if is_stream { events::response(response.into_body()) } else { response }
    }
}

fn event(notification: ServerNotification) -> Vec<u8> {
    let message = serde_json::json!(ServerJsonRpcMessage::notification(notification));
    events::event(message.to_string().as_bytes())
}

fn only_post() -> Response {
    let message = "without an MCP session, this endpoint takes only POST";
    ([(ALLOW, "POST")], Refusal::new(StatusCode::METHOD_NOT_ALLOWED, message)).into_response()
}
