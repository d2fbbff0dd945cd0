//! A request that is turned away before it reaches a tool.

use axum::Json;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use rmcp::ErrorData;
use rmcp::model::RequestId;

use crate::mcp::lines::ErrorReply;

/// How many requests were refused, by status.
pub(super) type Counts = Family<[(&'static str, u16); 1], Counter>;

/// An HTTP error with a JSON-RPC error for its body. The message repeats no secret.
pub(super) struct Refusal {
    status: StatusCode,
    message: String,
    id: Option<RequestId>,
    challenge: Option<HeaderValue>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), id: None, challenge: None }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// A request that may succeed in a moment.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, cause.to_string())
    }

    /// Says which request it answers.
    pub fn of(self, id: Option<RequestId>) -> Self {
        Self { id, ..self }
    }

    /// Tells the client how to sign in.
    pub fn with_challenge(self, challenge: String) -> Self {
        Self { challenge: challenge.try_into().ok(), ..self }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        tracing::info!(status = self.status.as_u16(), cause = self.message, "refused a request");
        let error = if self.status.is_server_error() {
            ErrorData::internal_error(self.message, None)
        } else {
            ErrorData::invalid_request(self.message, None)
        };
        let body = ErrorReply { id: self.id, error };
        let mut response = (self.status, Json(body)).into_response();
        let headers = response.headers_mut();
        headers.extend(self.challenge.map(|challenge| (WWW_AUTHENTICATE, challenge)));
        if self.status == StatusCode::SERVICE_UNAVAILABLE {
            headers.insert(RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}
