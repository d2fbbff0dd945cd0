//! Tries a target's hosts, addresses and choices of encryption in libpq's order.

use std::net::{IpAddr, SocketAddr};

use super::cancel::Canceller;
use super::error::{Cause, ConnectError};
use super::socket::{Address, Socket};
use super::startup;
use super::target::{Details, Host, SessionKind, Target};
use super::tls::{Connector, SslMode};

/// A signed-in session, idle after its first ReadyForQuery.
pub struct Link {
    /// Ready for the extended protocol.
    pub socket: Socket,
    /// The process id from BackendKeyData. A pooler makes one up.
    pub backend_pid: i32,
    /// Stops the session's running statement.
    pub canceller: Canceller,
}

impl Target {
    /// Opens a session on the first server that answers and is of the wanted kind.
    pub async fn connect(&self) -> Result<Link, ConnectError> {
        let details = &*self.0;
        let mut hosts: Vec<_> = details.hosts.iter().collect();
        if details.shuffle_hosts {
            fastrand::shuffle(&mut hosts);
        }
        let passes = match details.wanted {
            SessionKind::PreferStandby => vec![SessionKind::Standby, SessionKind::Any],
            wanted => vec![wanted],
        };
        let mut error = ConnectError::default();
        for wanted in passes {
            for host in &hosts {
                let attempt = Attempt { details, host, wanted };
                let mut failures = Vec::new();
                if let Some(link) = attempt.each_address(&mut failures).await {
                    return Ok(link);
                }
                let is_final = !failures.iter().all(Cause::allows_next_host);
                failures.into_iter().for_each(|failure| error.push(host.to_string(), failure));
                if is_final {
                    return Err(error);
                }
            }
        }
        Err(error)
    }
}

/// A try at one host.
struct Attempt<'a> {
    details: &'a Details,
    host: &'a Host,
    wanted: SessionKind,
}

impl Attempt<'_> {
    async fn each_address(&self, failures: &mut Vec<Cause>) -> Option<Link> {
        let addresses = self.in_time(self.addresses()).await.map_err(|f| failures.push(f)).ok()?;
        for address in addresses {
            match self.in_time(self.each_encryption(&address, failures)).await {
                Ok(link) => return Some(link),
                Err(failure) => failures.push(failure),
            }
            if !failures.iter().all(Cause::allows_next_host) {
                break;
            }
        }
        None
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T, Cause>>) -> Result<T, Cause> {
        let Some(limit) = self.details.connect_timeout else { return work.await };
        tokio::time::timeout(limit, work).await.unwrap_or(Err(Cause::TimedOut(limit)))
    }

    async fn addresses(&self) -> Result<Vec<Address>, Cause> {
        let Host { name, address, port } = self.host;
        if let Some(path) = self.host.socket_file() {
            return Ok(vec![Address::Unix(path)]);
        }
        if let Some(address) = address.or_else(|| name.parse::<IpAddr>().ok()) {
            return Ok(vec![Address::Tcp(SocketAddr::new(address, *port))]);
        }
        let found = tokio::net::lookup_host((name.as_str(), *port)).await;
        let found = found.map_err(|error| Cause::Unresolved(error.to_string()))?;
        let mut addresses: Vec<_> = found.map(Address::Tcp).collect();
        if self.details.shuffle_hosts {
            fastrand::shuffle(&mut addresses);
        }
        Ok(addresses)
    }

    /// `allow` and `prefer` try the other choice when the server turns down their first.
    async fn each_encryption(
        &self,
        address: &Address,
        failures: &mut Vec<Cause>,
    ) -> Result<Link, Cause> {
        // libpq never uses TLS on a Unix socket, whatever the mode.
        let mode = match address {
            Address::Unix(_) => SslMode::Disable,
            Address::Tcp(_) => self.details.tls.mode,
        };
        let asks_for_tls = mode >= SslMode::Prefer;
        let (outcome, used_tls) = match self.open(address, asks_for_tls).await {
            Ok((socket, tls)) => {
                let used_tls = tls.is_some();
                (self.sign_in(socket, address, tls).await, used_tls)
            }
            Err(failure) => (Err(failure), asks_for_tls),
        };
        let has_other_choice = mode == SslMode::Allow || mode == SslMode::Prefer && used_tls;
        match outcome {
            Err(failure) if has_other_choice && failure.depends_on_encryption() => {
                failures.push(failure);
                let (socket, tls) = self.open(address, !used_tls).await?;
                self.sign_in(socket, address, tls).await
            }
            outcome => outcome,
        }
    }

    async fn open(
        &self,
        address: &Address,
        asks_for_tls: bool,
    ) -> Result<(Socket, Option<Connector>), Cause> {
        let options = &self.details.tls;
        match address.open(&self.details.tcp).await? {
            Socket::Tcp(mut stream) if asks_for_tls => {
                if options.negotiation.request(&mut stream).await? {
                    let connector = options.connector(&self.host.name)?;
                    Ok((connector.handshake(stream).await?, Some(connector)))
                } else if options.mode >= SslMode::Require {
                    Err(Cause::NoTls(options.mode.name()))
                } else {
                    Ok((Socket::Tcp(stream), None))
                }
            }
            socket => Ok((socket, None)),
        }
    }

    async fn sign_in(
        &self,
        mut socket: Socket,
        address: &Address,
        tls: Option<Connector>,
    ) -> Result<Link, Cause> {
        let key = startup::sign_in(&mut socket, self.details, self.host, self.wanted).await?;
        let backend_pid = key.backend_pid();
        let canceller = Canceller::new(key, address.clone(), self.details.tcp.clone(), tls);
        Ok(Link { socket, backend_pid, canceller })
    }
}
