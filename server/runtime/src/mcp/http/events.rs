//! A response that is a stream of server-sent events.

use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

use super::headers::EVENTS;

/// Short enough that no proxy takes a quiet stream for a dead one.
pub(super) const KEEP_ALIVE: Duration = Duration::from_secs(15);
/// What is sent after that long.
pub(super) const COMMENT: &[u8] = b":\n\n";

/// The event that carries a message of one line.
pub(super) fn event(message: &[u8]) -> Vec<u8> {
    [b"data: ", message, b"\n\n"].concat()
}

pub(super) fn response(body: Body) -> Response {
    // The last header asks nginx to pass each event on at once.
    let kind = [(CONTENT_TYPE, EVENTS), (CACHE_CONTROL, "no-cache")];
    (kind, [("x-accel-buffering", "no")], body).into_response()
}

/// The response to a cancelled request. Only a stream can end without a reply.
pub(super) fn no_reply() -> Response {
    response(Body::empty())
}
