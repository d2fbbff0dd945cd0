//! The workbench: a page on loopback for trying tools, checking specs and reading the schema.
//!
//! Invariant: it reaches a database only by calling the engine's tools, as any client does.

mod audit;
mod bench;
mod calls;
mod files;
mod guard;
mod listing;
mod reply;
mod specs;

use std::sync::Arc;

use anyhow::Result;
use axum::routing::{get, post};
use axum::{Router, middleware};
use pgwright_runtime::engine::Engine;

use self::bench::Bench;
use self::guard::Guard;

/// The link that opens the page, and the routes behind it.
pub fn open(engine: &Arc<Engine>, is_demo: bool, port: u16) -> Result<(String, Router)> {
    let bench = Bench::new(Arc::clone(engine), is_demo);
    let guard = Arc::new(Guard::new(port)?);
    let router = Router::new()
        .route("/{token}/", get(files::index))
        .route("/{token}/{name}", get(files::named))
        .route("/{token}/api/connections", get(listing::connections))
        .route("/{token}/api/tools", get(listing::tools))
        .route("/{token}/api/call", post(calls::call))
        .route("/{token}/api/answer", post(calls::answer))
        .route("/{token}/api/revision", get(specs::revision))
        .route("/{token}/api/specs", post(specs::check))
        .route("/{token}/api/example", post(specs::example))
        .route("/{token}/api/audit", get(audit::latest))
        .layer(middleware::from_fn_with_state(Arc::clone(&guard), guard::check))
        .with_state(Arc::new(bench));
    Ok((guard.link(), router))
}
