//! What every request shares, and how a request finds its session and its caller's database.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::body;
use super::headers::{self, SESSION};
use super::refusal::{self, Refusal};
use super::sessions::{HttpSession, Sessions};
use super::settings::HttpSettings;
use crate::engine::{Caller, Engine, Login};
use crate::mcp::handler::Handler;

pub(super) struct Server {
    pub engine: Arc<Engine>,
    pub settings: HttpSettings,
    pub protocol: StreamableHttpService<Handler, NeverSessionManager>,
    pub sessions: Sessions,
    pub bodies: body::Reader,
    pub calls: Arc<Semaphore>,
    pub refusals: refusal::Counts,
    /// Fires when the server starts to drain.
    pub stop: CancellationToken,
}

impl Server {
    pub fn new(engine: Arc<Engine>, settings: HttpSettings, stop: CancellationToken) -> Self {
        let (shared, stopped) = (Arc::clone(&engine), stop.clone());
        let handler = move || Ok(Handler::new(Arc::clone(&shared), None, stopped.clone()));
        // `origins` checks Host, with a refusal that names the setting to change.
        let protocol = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(settings.max_body_bytes);
        Self {
            protocol: StreamableHttpService::new(handler, Arc::default(), protocol),
            sessions: Sessions::new(&engine.settings.http),
            bodies: body::Reader::new(settings.max_body_bytes),
            calls: Arc::new(Semaphore::new(settings.max_calls)),
            refusals: refusal::Counts::default(),
            engine,
            settings,
            stop,
        }
    }

    /// A place among the requests under way.
    pub fn place(&self) -> Result<OwnedSemaphorePermit, Refusal> {
        Arc::clone(&self.calls).try_acquire_owned().map_err(|_| {
            Refusal::unavailable(
                "too many calls are under way; the operator can raise http.max_calls",
            )
        })
    }

    /// The session that a request names. An older client may also do without one.
    pub fn session(
        &self,
        sent: &HeaderMap,
        caller: &Caller,
    ) -> Result<Option<Arc<HttpSession>>, Refusal> {
        let id = headers::single(sent, SESSION)?.filter(|_| !headers::is_stateless(sent));
        id.map(|id| self.sessions.find(id, caller)).transpose()
    }

    /// Gives the caller its session, and the database of its headers or else of its session's.
    pub fn complete(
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
}
