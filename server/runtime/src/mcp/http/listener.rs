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
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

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

/// Returns when every connection has ended, at most `drain_timeout` after `stop`.
pub(super) async fn run(
    mut listener: TcpListener,
    router: Router,
    stop: &CancellationToken,
    drain_timeout: Duration,
) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            (stream, _) = Listener::accept(&mut listener) => {
                connections.spawn(converse(stream, router.clone(), stop.child_token()));
            }
            Some(_) = connections.join_next() => {}
            () = stop.cancelled() => break,
        }
    }
    drop(listener);
    tracing::info!(connections = connections.len(), "draining");
    let drained = async { while connections.join_next().await.is_some() {} };
    if tokio::time::timeout(drain_timeout, drained).await.is_err() {
        tracing::warn!(connections = connections.len(), "stopping calls that outlasted the drain");
        connections.shutdown().await;
    }
}

/// A client that hangs up ends this, which drops its call and so stops its statement.
async fn converse(stream: TcpStream, router: Router, stop: CancellationToken) {
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(IDLE_TIME)
            .max_buf_size(BUFFER_BYTES)
            .max_header_size(BUFFER_BYTES)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router))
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
