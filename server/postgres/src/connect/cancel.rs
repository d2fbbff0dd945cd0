//! Asks a server to stop the statement that one of its sessions is running.

use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::error::Cause;
use super::handshake::Connector;
use super::socket::{Address, TcpOptions};

const CANCEL_TIMEOUT: Duration = Duration::from_secs(2);
/// `ssh` has to sign in first.
const TUNNELLED_CANCEL_TIMEOUT: Duration = Duration::from_secs(10);

/// A whole CancelRequest message: its length, its code, the process id and the secret key.
pub(super) struct CancelKey(pub Vec<u8>);

impl CancelKey {
    pub fn backend_pid(&self) -> i32 {
        self.0.get(8..12).and_then(|bytes| bytes.try_into().ok()).map_or(0, i32::from_be_bytes)
    }
}

/// Cancels the running statement of one session.
#[derive(Clone)]
pub struct Canceller(Arc<Route>);

struct Route {
    key: CancelKey,
    address: Address,
    tcp: TcpOptions,
    tls: Option<Connector>,
}

impl Canceller {
    pub(super) fn new(
        key: CancelKey,
        address: Address,
        tcp: TcpOptions,
        tls: Option<Connector>,
    ) -> Self {
        Self(Arc::new(Route { key, address, tcp, tls }))
    }

    /// Sends the request, and waits a few seconds for the server to act on it.
    ///
    /// Returns whether it did. If not, the request may still arrive and stop a later statement,
    /// so the link must not be used again.
    pub async fn cancel(&self) -> bool {
        let limit = match self.0.address {
            Address::Beyond { .. } => TUNNELLED_CANCEL_TIMEOUT,
            _ => CANCEL_TIMEOUT,
        };
        let outcome = tokio::time::timeout(limit, self.0.send()).await;
        let outcome = outcome.unwrap_or(Err(Cause::TimedOut(limit)));
        outcome
            .inspect_err(|failure| tracing::warn!("cannot cancel a statement: {failure}"))
            .is_ok()
    }
}

impl Route {
    async fn send(&self) -> Result<(), Cause> {
        let mut socket = self.address.open(&self.tcp).await?;
        if let Some(tls) = &self.tls {
            if !tls.negotiation.request(&mut socket).await? {
                return Err(Cause::Tls("the server no longer offers TLS".to_owned()));
            }
            socket = tls.handshake(socket).await?;
        }
        socket.write_all(&self.key.0).await?;
        socket.flush().await?;
        // The server sends nothing, and closes once it has signalled the session. Under TLS
        // that close is abrupt, and reads as an error.
        let _closed = socket.read(&mut [0]).await;
        Ok(())
    }
}
