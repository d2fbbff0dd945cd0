//! Carries a tool call over HTTP.
//!
//! The reply is plain JSON, unless the call reports progress or asks a question first. It then
//! becomes a stream of events.

use std::convert::Infallible;

use axum::Extension;
use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::{StreamExt, stream};
use rmcp::ErrorData;
use rmcp::model::RequestId;
use tokio::sync::OwnedSemaphorePermit;

use super::auth;
use super::events::{self, COMMENT, KEEP_ALIVE};
use super::headers::{self, EVENTS, JSON, VERSION};
use super::listener::HangUp;
use super::refusal::Refusal;
use super::server::Server;
use crate::engine::Caller;
use crate::mcp::dispatch::{Context, Dispatch, Ending};
use crate::mcp::lines::ToolCall;
use crate::mcp::results::{self, Encoded};
use crate::mcp::revision::Introduction;

pub(super) async fn answer(
    server: &Server,
    id: RequestId,
    call: ToolCall,
    sent: &HeaderMap,
    caller: Caller,
) -> Result<Response, Refusal> {
    let place = server.place()?;
    let login = headers::login(sent)?;
    let session = server.session(sent, &caller)?;
    let caller = server.complete(caller, login, session.as_deref())?;
    let misfit =
        |id, error| Ok((StatusCode::BAD_REQUEST, json(results::error(id, error))).into_response());
    if let Err(mismatch) = check_headers(sent, &call) {
        return misfit(id, ErrorData::header_mismatch(mismatch, None));
    }
    let introduction = match &session {
        _ if headers::is_stateless(sent) => None,
        Some(session) => headers::revision(sent).map(|_| Some(session.introduction.clone()))?,
        None => Some(Introduction::bare(headers::revision(sent)?)),
    };
    let peer = session.as_ref().map(|session| &session.peer);
    let takes_interim = headers::accepts(sent, EVENTS);
    let context = Context { caller, introduction, peer, takes_interim };
    let mut dispatch = match Dispatch::start(&server.engine, id.clone(), call, context) {
        Ok(dispatch) => dispatch,
        Err(error) => return misfit(id, error),
    };
    if let Some(first) = dispatch.next_interim().await {
        return Ok(streamed(&first, dispatch, place));
    }
    Ok(match dispatch.ending() {
        Ending::Reply(reply) => json(reply),
        Ending::Forbidden(error, _) => return Err(auth::forbidden(&server.settings, sent, &error)),
        Ending::Cancelled => events::no_reply(),
        // A load balancer takes a lost connection as a reason to try another replica.
        Ending::Halted(_) => Extension(HangUp).into_response(),
    })
}

/// A proxy routes by the headers, so they must say what the body says.
fn check_headers(sent: &HeaderMap, call: &ToolCall) -> Result<(), String> {
    let require = |name: &str, expected: &str| match headers::single(sent, name) {
        Ok(Some(value))
            if value == expected
                || decoded(value).is_some_and(|text| text == expected.as_bytes()) =>
        {
            Ok(())
        }
        Ok(None) => Err(format!("the header {name} is missing; it must be `{expected:.100}`")),
        _ => Err(format!(
            "the header {name} must be sent once, and be `{expected:.100}` as in the body"
        )),
    };
    if let Some(version) = call.meta.protocol_version() {
        require(VERSION, version.as_str())?;
    }
    if headers::is_stateless(sent) {
        require("mcp-method", "tools/call")?;
        require("mcp-name", &call.name)?;
    }
    Ok(())
}

/// What a header holds in the form that MCP has for text that is not plain ASCII.
fn decoded(value: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(value.strip_prefix("=?base64?")?.strip_suffix("?=")?).ok()
}

fn json(message: Encoded) -> Response {
    ([(CONTENT_TYPE, HeaderValue::from_static(JSON))], Body::from(message)).into_response()
}

/// The body runs the rest of the call, so a hang-up still cancels it.
fn streamed(first: &[u8], dispatch: Dispatch, place: OwnedSemaphorePermit) -> Response {
    let rest = stream::unfold(Some((dispatch, place)), async |running| {
        let (mut dispatch, place) = running?;
        let chunk = match tokio::time::timeout(KEEP_ALIVE, dispatch.next_interim()).await {
            Ok(Some(message)) => events::event(&message),
            Err(_) => COMMENT.to_vec(),
            Ok(None) => {
                return match dispatch.ending() {
                    Ending::Reply(reply) | Ending::Halted(reply) | Ending::Forbidden(_, reply) => {
                        Some((events::event(&reply), None))
                    }
                    Ending::Cancelled => None,
                };
            }
        };
        Some((chunk, Some((dispatch, place))))
    });
    let chunks = stream::iter([events::event(first)]).chain(rest);
    events::response(Body::from_stream(chunks.map(Ok::<_, Infallible>)))
}
