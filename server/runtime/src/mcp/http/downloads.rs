//! Serves an exported file to the caller who made it.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use tokio_util::io::ReaderStream;

use super::refusal::Refusal;
use super::server::Server;
use super::{auth, links};

const CHUNK_BYTES: usize = 256 << 10;

/// The route beneath a path of the MCP endpoint.
pub(super) fn route(endpoint: &str) -> String {
    format!("{}/{}/{{signature}}/{{name}}", endpoint.trim_end_matches('/'), links::SEGMENT)
}

pub(super) async fn file(
    State(server): State<Arc<Server>>,
    Path((signature, name)): Path<(String, String)>,
    sent: HeaderMap,
) -> Result<Response, Refusal> {
    let caller = auth::caller(&server.settings, &sent).await?;
    // Another caller's file looks like one that does not exist.
    let (file, size) = links::open(&server.engine, &caller, &name, &signature)
        .ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "there is no such export of yours"))?;
    let headers = [
        (CONTENT_TYPE, "application/octet-stream"),
        (CONTENT_DISPOSITION, "attachment"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CACHE_CONTROL, "no-store"),
    ];
    let chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(file), CHUNK_BYTES);
    Ok((headers, [(CONTENT_LENGTH, size)], Body::from_stream(chunks)).into_response())
}
