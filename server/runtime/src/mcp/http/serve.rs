//! Runs the HTTP server from its start to the end of its drain.

use std::sync::Arc;

use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::server::Server;
use super::settings::HttpSettings;
use super::{listener, routes};
use crate::engine::Engine;
use crate::{Code, Error, Result};

/// The target of the one line that says where the server listens, which is logged at any level.
pub const ANNOUNCEMENT: &str = "pgwright::listening";

/// Serves until `stop` is cancelled, and then lets the calls under way finish.
pub async fn serve(
    engine: Arc<Engine>,
    settings: HttpSettings,
    stop: CancellationToken,
) -> Result<()> {
    engine.check_toolset_scopes()?;
    listener::allow_many_connections();
    let listener = bind(&settings)?;
    let address = listener.local_addr().map_err(Error::internal)?;
    let server = Arc::new(Server::new(Arc::clone(&engine), settings, stop.clone()));
    engine.count_calls();
    tracing::info!(target: ANNOUNCEMENT, "listening on http://{address}{}", server.settings.path);
    let halt = || engine.halt();
    let serving = listener::run(listener, routes::router(&server), &server.settings, &stop, halt);
    engine.serving(serving).await;
    Ok(())
}

fn bind(settings: &HttpSettings) -> Result<TcpListener> {
    listener::bind(settings.address).map_err(|error| {
        Error::new(Code::ConfigError, format!("cannot listen on {}: {error}", settings.address))
            .with_hint("Choose another address with --host or --port.")
    })
}
