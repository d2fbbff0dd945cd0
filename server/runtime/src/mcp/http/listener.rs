//! Accepts connections, and drains them at the end.
//!
//! `axum::serve` would do, but for two things: it waits for ever for a request's headers, and it
//! cannot end the connections that outlast the drain.

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use futures_util::FutureExt;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::settings::HttpSettings;
use super::socket::Socket;
use crate::engine::LAST_REPLIES_TIME;

/// How long a connection may stay silent between requests. Proxies commonly keep theirs for 60 s,
/// and must be the ones to close, or a request could cross the closing.
const IDLE_TIME: Duration = Duration::from_secs(75);
/// Enough for a crowd of clients that all connect at once.
const BACKLOG: u32 = 1_024;
/// What one connection may buffer, and the most that a request's headers may hold.
const BUFFER_BYTES: usize = 64 << 10;

/// Most systems start a process with room for 1,024 files, and each client keeps one or two open.
pub(super) fn allow_many_connections() {
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
}

pub(super) fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    // Accepted connections inherit this.
    socket.set_nodelay(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Marks a response that is not sent. The connection is closed in its place.
#[derive(Clone)]
pub(super) struct HangUp;

/// Returns when every connection has ended. Calls that outlast the drain are stopped with `halt`.
pub(super) async fn run(
    mut listener: TcpListener,
    router: Router,
    settings: &HttpSettings,
    stop: &CancellationToken,
    halt: impl FnOnce(),
) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            (stream, _) = Listener::accept(&mut listener) => {
                let socket = Socket::new(stream, settings.send_timeout);
                connections.spawn(converse(socket, router.clone(), stop.child_token()));
            }
            Some(_) = connections.join_next() => {}
            () = stop.cancelled() => break,
        }
    }
    drop(listener);
    tracing::info!(connections = connections.len(), "draining");
    if !drain(&mut connections, settings.drain_timeout).await {
        tracing::warn!(connections = connections.len(), "stopping calls that outlasted the drain");
        halt();
        drain(&mut connections, LAST_REPLIES_TIME).await;
        connections.shutdown().await;
    }
}

/// Whether every connection ended in time.
async fn drain(connections: &mut JoinSet<()>, time: Duration) -> bool {
    let drained = async { while connections.join_next().await.is_some() {} };
    tokio::time::timeout(time, drained).await.is_ok()
}

/// A client that hangs up ends this, which drops its call and so stops its statement.
async fn converse(socket: Socket, router: Router, stop: CancellationToken) {
    let router = TowerToHyperService::new(router);
    let service = service_fn(|request| {
        router.call(request).map(|Ok(response)| match response.extensions().get() {
            Some(HangUp) => Err("the call was stopped"),
            None => Ok(response),
        })
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(IDLE_TIME)
            .max_buf_size(BUFFER_BYTES)
            .max_header_size(BUFFER_BYTES)
            .serve_connection(TokioIo::new(socket), service)
    );
    let outcome = match stop.run_until_cancelled(connection.as_mut()).await {
        Some(outcome) => outcome,
        None => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = outcome {
        tracing::debug!(%error, "a connection ended early");
    }
}
