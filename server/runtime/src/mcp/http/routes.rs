//! The paths that are served, and the checks in front of them.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE, ACCESS_CONTROL_REQUEST_HEADERS,
    CONTENT_TYPE, VARY,
};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use prometheus_client::metrics::gauge::ConstGauge;
use serde_json::{Value, json};

use super::origins::spellings;
use super::paths::{DEFAULT_PATH, HEALTH, METADATA, METRICS};
use super::refusal::Refusal;
use super::server::Server;
use super::{auth, downloads, exchange};

type Shared = State<Arc<Server>>;

pub(super) fn router(server: &Arc<Server>) -> Router {
    let endpoint =
        post(exchange::message).get(exchange::notifications).delete(exchange::end_session);
    let paths: BTreeSet<_> =
        [DEFAULT_PATH, &server.settings.path].into_iter().flat_map(spellings).collect();
    paths
        .iter()
        .fold(Router::new(), |router, path| router.route(path, endpoint.clone()))
        .route(&downloads::route(&server.settings.path), get(downloads::file))
        .route(METRICS, get(metrics))
        .route(METADATA, get(metadata))
        .route(&format!("{METADATA}/{{*resource}}"), get(metadata))
        .fallback(async |State(server): Shared| not_found(&server))
        .layer(middleware::from_fn_with_state(Arc::clone(server), guard))
        // A load balancer's probe has no token, and sends whatever Host it likes.
        .route(HEALTH, get(health))
        .with_state(Arc::clone(server))
}

/// Checks Host and Origin, answers for CORS, and counts what is refused.
async fn guard(State(server): Shared, request: Request, next: Next) -> Response {
    let origins = &server.settings.origins;
    let page = origins.cross_origin(request.headers());
    let response = match origins.check(request.headers()) {
        Err(refusal) => refusal.into_response(),
        Ok(()) if page.is_some() && request.method() == Method::OPTIONS => {
            let asked = request.headers().get(ACCESS_CONTROL_REQUEST_HEADERS).cloned();
            let allowed = [
                (ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE"),
                (ACCESS_CONTROL_MAX_AGE, "600"),
            ];
            let asked = asked.map(|names| [(ACCESS_CONTROL_ALLOW_HEADERS, names)]);
            (StatusCode::NO_CONTENT, allowed, asked, ()).into_response()
        }
        Ok(()) => next.run(request).await,
    };
    if !response.status().is_success() {
        server.refusals.get_or_create(&[("status", response.status().as_u16())]).inc();
    }
    let Some(page) = page else { return response };
    let shown =
        [(ACCESS_CONTROL_EXPOSE_HEADERS, "mcp-session-id, www-authenticate"), (VARY, "origin")];
    ([(ACCESS_CONTROL_ALLOW_ORIGIN, page)], shown, response).into_response()
}

/// Says that the process serves. A database that is down is no reason to restart it.
async fn health(State(server): Shared) -> Json<Value> {
    let sessions = server.sessions.count();
    Json(json!({ "status": "ok", "transport": "streamable-http", "activeSessions": sessions }))
}

async fn metrics(State(server): Shared, sent: HeaderMap) -> Result<Response, Refusal> {
    let caller = auth::caller(&server.settings, &sent).await?;
    if caller.subject().is_some() && server.engine.hides_anything_from(&caller) {
        let message = "the metrics name every tool and connection, so they need every scope, or PGWRIGHT_TOKEN";
        return Err(Refusal::new(StatusCode::FORBIDDEN, message));
    }
    let gauge = |count: usize| ConstGauge::new(i64::try_from(count).unwrap_or_default());
    let in_flight = server.settings.max_calls - server.calls.available_permits();
    let mut registry = server.engine.metrics();
    registry.register("http_sessions", "Open MCP sessions", gauge(server.sessions.count()));
    registry.register("http_calls_in_flight", "Requests under way", gauge(in_flight));
    registry.register("http_refusals", "Requests that were turned away", server.refusals.clone());
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).map_err(Refusal::internal)?;
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(CONTENT_TYPE, kind)], text).into_response())
}

/// Tells a client where to sign in (RFC 9728).
async fn metadata(State(server): Shared, sent: HeaderMap) -> Result<Json<Value>, Refusal> {
    let settings = &server.settings;
    let issuer = settings.sign_in.issuer.as_ref().ok_or_else(|| not_found(&server))?;
    let mut metadata = json!({
        "resource": settings.origins.as_seen(&sent, &settings.path).1,
        "resource_name": "pgwright",
        "authorization_servers": [issuer.name],
        "bearer_methods_supported": ["header"],
    });
    if !issuer.scopes.is_empty() {
        metadata["scopes_supported"] = json!(issuer.scopes);
    }
    Ok(Json(metadata))
}

fn not_found(server: &Server) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, format!("MCP is served at {}", server.settings.path))
}
