//! Lets in only the page that was opened from the printed link.
//!
//! The token is the first part of every path. A cookie would also go to every other server on
//! loopback, since cookies ignore ports.

use std::sync::Arc;

use anyhow::Result;
use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use pgwright_runtime::secret;
use subtle::ConstantTimeEq;

/// Nothing is loaded from elsewhere, no other page may frame this one, and the browser itself
/// refuses to turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

pub struct Guard {
    token: String,
    port: u16,
}

impl Guard {
    pub fn new(port: u16) -> Result<Self> {
        Ok(Self { token: secret::generate()?, port })
    }

    pub fn link(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    fn admit(&self, request: &Request) -> Result<(), &'static str> {
        let header = |name| request.headers().get(name).map(HeaderValue::as_bytes);
        // The name of another site could have been pointed at this machine.
        let host = ["127.0.0.1", "localhost"]
            .map(|name| format!("{name}:{}", self.port))
            .into_iter()
            .find(|own| header(HOST) == Some(own.as_bytes()))
            .ok_or("The workbench answers only to 127.0.0.1 and localhost, on its own port.")?;
        if header(ORIGIN).is_some_and(|origin| origin != format!("http://{host}").as_bytes()) {
            return Err("The workbench answers only to its own page.");
        }
        let token = request.uri().path().split('/').nth(1).unwrap_or_default();
        bool::from(token.as_bytes().ct_eq(self.token.as_bytes()))
            .then_some(())
            .ok_or("Open the link that pgwright printed when it started.")
    }
}

pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let response = match guard.admit(&request) {
        Ok(()) => next.run(request).await,
        Err(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
    };
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CACHE_CONTROL, "no-store"),
    ];
    (headers, response).into_response()
}
