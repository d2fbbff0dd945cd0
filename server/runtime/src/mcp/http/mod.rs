//! Serves many clients over Streamable HTTP.
//!
//! A request passes `origins`, then `auth`, then `exchange`. rmcp speaks the protocol, always in
//! its stateless mode; the sessions of older clients are kept in `sessions`. rmcp's own sessions
//! belong to whoever has their id, answer only in SSE, and let a call run on after a hang-up.

mod auth;
mod body;
mod exchange;
mod headers;
mod jwt;
mod keys;
mod listener;
mod origins;
mod refusal;
mod routes;
mod sessions;
mod settings;

use std::sync::Arc;

use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
pub use settings::HttpSettings;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::Handler;
use crate::engine::Engine;
use crate::{Code, Error, Result};

/// The target of the one line that says where the server listens, which is logged at any level.
pub const ANNOUNCEMENT: &str = "pgwright::listening";

/// What every request shares.
struct Server {
    engine: Arc<Engine>,
    settings: HttpSettings,
    protocol: StreamableHttpService<Handler, NeverSessionManager>,
    sessions: sessions::Sessions,
    bodies: body::Reader,
    calls: Semaphore,
    refusals: refusal::Counts,
    /// Fires when the server starts to drain.
    stop: CancellationToken,
}

/// Serves until `stop` is cancelled, and then lets the calls under way finish.
pub async fn serve(
    engine: Arc<Engine>,
    settings: HttpSettings,
    stop: CancellationToken,
) -> Result<()> {
    listener::allow_many_connections();
    let listener = bind(&settings)?;
    let address = listener.local_addr().map_err(Error::internal)?;
    let (shared, stopped) = (Arc::clone(&engine), stop.clone());
    let handler = move || Ok(Handler::new(Arc::clone(&shared), None, stopped.clone()));
    // `origins` checks Host, with a refusal that names the setting to change.
    let protocol = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(settings.max_body_bytes);
    let server = Arc::new(Server {
        engine: Arc::clone(&engine),
        protocol: StreamableHttpService::new(handler, Arc::default(), protocol),
        sessions: sessions::Sessions::new(&engine.settings.http),
        bodies: body::Reader::new(settings.max_body_bytes),
        calls: Semaphore::new(settings.max_calls),
        refusals: refusal::Counts::default(),
        stop: stop.clone(),
        settings,
    });
    engine.count_calls();
    tracing::info!(target: ANNOUNCEMENT, "listening on http://{address}{}", server.settings.path);
    let drain_timeout = server.settings.drain_timeout;
    engine.serving(listener::run(listener, routes::router(&server), &stop, drain_timeout)).await;
    Ok(())
}

fn bind(settings: &HttpSettings) -> Result<TcpListener> {
    listener::bind(settings.address).map_err(|error| {
        Error::new(Code::ConfigError, format!("cannot listen on {}: {error}", settings.address))
            .with_hint("Choose another address with --host or --port.")
    })
}
