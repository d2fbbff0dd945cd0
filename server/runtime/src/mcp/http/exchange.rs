//! Answers the requests to the MCP endpoint: POST for a message, GET and DELETE for a session.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::header::{ACCEPT, ALLOW, CACHE_CONTROL, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use rmcp::model::{
    CallToolRequest, ClientJsonRpcMessage, ClientRequest, ErrorCode, JsonRpcRequest,
    ProtocolVersion, RequestId, ServerJsonRpcMessage, ServerNotification,
};

use super::headers::{self, EVENTS, SESSION, VERSION};
use super::refusal::Refusal;
use super::sessions::HttpSession;
use super::{Server, auth};
use crate::engine::{Caller, Login};
use crate::mcp::calls::{self, Era};
use crate::mcp::changes::Changes;
use crate::mcp::lines::{self, Line};

/// Short enough that no proxy takes a quiet stream for a dead one.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const COMMENT: &str = ":\n\n";

type Answer = Result<Response, Refusal>;

/// POST: one JSON-RPC message.
pub(super) async fn message(State(server): State<Arc<Server>>, request: Request) -> Answer {
    let (parts, body) = request.into_parts();
    let caller = auth::caller(&server.settings, &parts.headers).await?;
    headers::require_json(&parts.headers)?;
    headers::require_accept(&parts.headers, headers::JSON)?;
    let body = server.bodies.read(body).await?;
    let message = match lines::read(&body.bytes) {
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
            let answer = server.answer(request, parts, body.bytes.clone(), caller).await;
            answer.map_err(|refusal| refusal.of(Some(id)))
        }
        other => {
            if let Some(session) = server.session(&parts.headers, &caller)? {
                session.running.heed(&other);
            }
            Ok(server.delegate(parts, body.bytes.clone(), caller).await)
        }
    }
}

/// GET: a session's stream of notifications.
pub(super) async fn notifications(State(server): State<Arc<Server>>, sent: HeaderMap) -> Answer {
    let caller = auth::caller(&server.settings, &sent).await?;
    let Some(session) = server.session(&sent, &caller)? else { return Ok(only_post()) };
    require_known_version(&sent)?;
    headers::require_accept(&sent, EVENTS)?;
    let (ended, stopped) = (session.replace_stream(), server.stop.clone());
    let pause = KEEP_ALIVE.min(server.engine.settings.http.idle_timeout() / 2);
    let state = (Changes::new(&server.engine), server, session, caller);
    let events = stream::unfold(state, move |(mut changes, server, session, caller)| async move {
        let events = match tokio::time::timeout(pause, changes.next()).await {
            Ok(notifications) => notifications.into_iter().map(event).collect(),
            Err(_) => COMMENT.to_owned(),
        };
        // A client that listens is still there.
        server.sessions.find(&session.id, &caller).ok()?;
        Some((events, (changes, server, session, caller)))
    });
    let events = stream::iter([COMMENT.to_owned()]).chain(events).map(Ok::<_, Infallible>);
    let events = events.take_until(ended.cancelled_owned()).take_until(stopped.cancelled_owned());
    Ok(event_stream(Body::from_stream(events)))
}

/// DELETE: the end of a session.
pub(super) async fn end_session(State(server): State<Arc<Server>>, sent: HeaderMap) -> Answer {
    let caller = auth::caller(&server.settings, &sent).await?;
    let Some(session) = server.session(&sent, &caller)? else { return Ok(only_post()) };
    require_known_version(&sent)?;
    server.sessions.close(&session);
    let caller = server.complete(caller, None, Some(&session))?;
    if let Ok(Some(database)) = server.engine.own_database(&caller) {
        database.close_idle();
    }
    Ok(StatusCode::OK.into_response())
}

impl Server {
    async fn answer(
        &self,
        request: JsonRpcRequest<ClientRequest>,
        parts: Parts,
        body: Bytes,
        caller: Caller,
    ) -> Answer {
        let _place = self.calls.try_acquire().map_err(|_| {
            Refusal::unavailable(
                "too many calls are under way; the operator can raise http.max_calls",
            )
        })?;
        let login = headers::login(&parts.headers)?;
        if let ClientRequest::InitializeRequest(_) = request.request {
            return Box::pin(self.initialize(parts, body, caller, login)).await;
        }
        let session = self.session(&parts.headers, &caller)?;
        let caller = self.complete(caller, login, session.as_deref())?;
        let JsonRpcRequest { id, request, .. } = request;
        let work = async {
            match (plain_call(&request, &parts.headers), request) {
                (Some(era), ClientRequest::CallToolRequest(call)) => {
                    self.call(id.clone(), call, era, caller).await
                }
                _ => self.delegate(parts, body, caller).await,
            }
        };
        Ok(match session {
            // A cancelled request gets no reply, which only a stream can express.
            Some(session) => session
                .running
                .list(id.clone())
                .run(Box::pin(work))
                .await
                .unwrap_or_else(|| event_stream(Body::empty())),
            None => work.await,
        })
    }

    async fn initialize(
        &self,
        parts: Parts,
        body: Bytes,
        caller: Caller,
        login: Option<Login>,
    ) -> Answer {
        let caller = self.complete(caller, login.clone(), None)?;
        let mut response = self.delegate(parts, body, caller.clone()).await;
        if response.status().is_success() && !self.settings.is_stateless {
            let id = self.sessions.open(&caller, login)?;
            response = ([(SESSION, id)], response).into_response();
        }
        Ok(response)
    }

    /// The session that a request names. An older client may also do without one.
    fn session(
        &self,
        sent: &HeaderMap,
        caller: &Caller,
    ) -> Result<Option<Arc<HttpSession>>, Refusal> {
        let id = headers::single(sent, SESSION)?.filter(|_| era(sent) == Era::Sessions);
        id.map(|id| self.sessions.find(id, caller)).transpose()
    }

    /// Gives the caller its session, and the database of its headers or else of its session's.
    fn complete(
        &self,
        mut caller: Caller,
        login: Option<Login>,
        session: Option<&HttpSession>,
    ) -> Result<Caller, Refusal> {
        caller.session = session.map(|session| Arc::clone(&session.memory));
        if let Some(login) = login.or_else(|| session?.login.clone()) {
            let database =
                self.engine.caller_databases().database(&caller, login).map_err(|error| {
                    Refusal::new(
                        StatusCode::FORBIDDEN,
                        format!("the X-PG headers are refused: {error}"),
                    )
                })?;
            caller.database = Some(database);
        }
        Ok(caller)
    }

    async fn call(
        &self,
        id: RequestId,
        call: CallToolRequest,
        era: Era,
        caller: Caller,
    ) -> Response {
        match calls::encode(id, calls::result(&self.engine, call.params, caller).await, era) {
            Ok(body) => {
                ([(CONTENT_TYPE, HeaderValue::from_static(headers::JSON))], Body::from(body))
                    .into_response()
            }
            Err(error) => Refusal::internal(error).into_response(),
        }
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
        if is_stream { event_stream(response.into_body()) } else { response }
    }
}

fn era(sent: &HeaderMap) -> Era {
    let first = ProtocolVersion::V_2026_07_28;
    let is_stateless = sent.get(VERSION).is_some_and(|version| *version >= *first.as_str());
    if is_stateless { Era::Stateless } else { Era::Sessions }
}

fn is_known(version: &str) -> bool {
    ProtocolVersion::KNOWN_VERSIONS.iter().any(|known| known.as_str() == version)
}

/// What rmcp checks of a POST.
fn require_known_version(sent: &HeaderMap) -> Result<(), Refusal> {
    match headers::single(sent, VERSION)? {
        Some(version) if !is_known(version) => Err(Refusal::bad_request(format!(
            "MCP-Protocol-Version `{version:.100}` is unknown; send the one that `initialize` gave"
        ))),
        _ => Ok(()),
    }
}

/// The era of a tool call whose headers and `_meta` are plainly right. rmcp judges all others.
fn plain_call(request: &ClientRequest, sent: &HeaderMap) -> Option<Era> {
    let ClientRequest::CallToolRequest(call) = request else { return None };
    let header = |name| headers::single(sent, name).ok();
    let (version, (own_era, declared)) = (header(VERSION)?, Era::of(call)?);
    let is_right = match declared {
        None => era(sent) == Era::Sessions && version.is_none_or(is_known),
        Some(declared) => {
            version == Some(declared.as_str())
                && header("mcp-method")? == Some("tools/call")
                && header("mcp-name")? == Some(&call.params.name)
        }
    };
    is_right.then_some(own_era)
}

fn event(notification: ServerNotification) -> String {
    format!("data: {}\n\n", serde_json::json!(ServerJsonRpcMessage::notification(notification)))
}

fn event_stream(body: Body) -> Response {
    // The last header asks nginx to pass each event on at once.
    let kind = [(CONTENT_TYPE, EVENTS), (CACHE_CONTROL, "no-cache")];
    (kind, [("x-accel-buffering", "no")], body).into_response()
}

fn only_post() -> Response {
    let message = "without an MCP session, this endpoint takes only POST";
    ([(ALLOW, "POST")], Refusal::new(StatusCode::METHOD_NOT_ALLOWED, message)).into_response()
}
