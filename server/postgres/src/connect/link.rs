//! Tries a target's hosts, addresses and choices of encryption in libpq's order.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::cancel::Canceller;
use super::error::{Cause, ConnectError};
use super::handshake::Connector;
use super::host::Host;
use super::socket::{Address, Socket};
use super::startup;
use super::target::{Details, SessionKind, Target};
use super::tls::SslMode;

/// Where `connect_timeout` is not set: the wait for a server that has another after it,
const PROMPT: Duration = Duration::from_secs(5);
/// and for the last, which may be a serverless database that has to wake.
const PATIENT: Duration = Duration::from_secs(30);
/// How often a server that is starting up is asked again.
const STARTING_INTERVAL: Duration = Duration::from_millis(500);

/// A signed-in session, idle after its first ReadyForQuery.
pub struct Link {
    /// Ready for the extended protocol.
    pub socket: Socket,
    /// The process id from BackendKeyData. A pooler makes one up.
    pub backend_pid: i32,
    /// Whether the other end called the role a superuser. A pooler repeats what it once heard.
    pub is_superuser: bool,
    /// Stops the session's running statement.
    pub canceller: Canceller,
}

impl Target {
    /// Opens a session on the first server that answers and is of the wanted kind, with time for
    /// one that is paused or starting up.
    pub async fn connect(&self) -> Result<Link, ConnectError> {
        let (patience, started) = (self.0.connect_timeout.unwrap_or(PATIENT), Instant::now());
        loop {
            match self.with_password(PATIENT).await {
                Err(error) if error.any(Cause::is_starting) && started.elapsed() < patience => {
                    sleep(STARTING_INTERVAL).await;
                }
                outcome => return outcome,
            }
        }
    }

    /// The same, for a server that was awake a moment ago.
    pub async fn connect_promptly(&self) -> Result<Link, ConnectError> {
        self.with_password(PROMPT).await
    }

    async fn with_password(&self, patience: Duration) -> Result<Link, ConnectError> {
        let details = &*self.0;
        let Some(command) = &details.password_command else {
            return each_host(details, details.password.as_deref(), patience).await;
        };
        let failed = |cause| ConnectError::of(self.to_string(), cause);
        let remembered = command.password(None).await.map_err(failed)?;
        match each_host(details, Some(&remembered), patience).await {
            Err(error) if error.any(Cause::is_denial) => {
                let renewed = command.password(Some(&remembered)).await.map_err(failed)?;
                each_host(details, Some(&renewed), patience).await
            }
            outcome => outcome,
        }
    }
}

async fn each_host(
    details: &Details,
    password: Option<&str>,
    patience: Duration,
) -> Result<Link, ConnectError> {
    let mut hosts: Vec<_> = details.hosts.iter().collect();
    if details.shuffle_hosts {
        fastrand::shuffle(&mut hosts);
    }
    let passes = match details.wanted {
        SessionKind::PreferStandby => vec![SessionKind::Standby, SessionKind::Any],
        wanted => vec![wanted],
    };
    let (mut error, mut left) = (ConnectError::default(), passes.len() * hosts.len());
    for wanted in passes {
        for host in &hosts {
            left -= 1;
            let patience = if left == 0 { patience } else { PROMPT };
            let attempt = Attempt { details, password, host, wanted, patience };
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

/// A try at one host.
struct Attempt<'a> {
    details: &'a Details,
    password: Option<&'a str>,
    host: &'a Host,
    wanted: SessionKind,
    patience: Duration,
}

impl Attempt<'_> {
    async fn each_address(&self, failures: &mut Vec<Cause>) -> Option<Link> {
        let addresses = self.within(PROMPT, self.addresses()).await;
        let mut addresses = addresses.map_err(|f| failures.push(f)).ok()?.into_iter().peekable();
        let started = Instant::now();
        while let Some(address) = addresses.next() {
            // An address that cannot be reached must not use up the time of those after it.
            let patience = self.patience.saturating_sub(started.elapsed()).max(PROMPT);
            let to_open = if addresses.peek().is_some() { PROMPT } else { patience };
            let attempt = async {
                let socket = self.within(to_open, address.open(&self.details.tcp)).await?;
                self.each_encryption(socket, &address, failures).await
            };
            match self.within(patience, attempt).await {
                Ok(link) => return Some(link),
                Err(failure) => failures.push(failure),
            }
            if !failures.iter().all(Cause::allows_next_host) {
                break;
            }
        }
        None
    }

    async fn within<T>(
        &self,
        default: Duration,
        work: impl Future<Output = Result<T, Cause>>,
    ) -> Result<T, Cause> {
        let limit = self.details.connect_timeout.unwrap_or(default);
        tokio::time::timeout(limit, work).await.unwrap_or(Err(Cause::TimedOut(limit)))
    }

    async fn addresses(&self) -> Result<Vec<Address>, Cause> {
        let Host { name, address, port } = self.host;
        if let Some(bastion) = &self.details.bastion {
            // The bastion resolves the name, which may mean nothing here.
            let host = address.map_or_else(|| name.clone(), |address| address.to_string());
            return Ok(vec![Address::Beyond { bastion: bastion.clone(), host, port: *port }]);
        }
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

    /// `allow` and `prefer` try the other choice when the server turns down their first. Unlike
    /// libpq, they never do when TLS itself fails, since anyone on the way can make it fail.
    async fn each_encryption(
        &self,
        socket: Socket,
        address: &Address,
        failures: &mut Vec<Cause>,
    ) -> Result<Link, Cause> {
        // libpq never uses TLS on a Unix socket, whatever the mode.
        let mode = match address {
            Address::Unix(_) => SslMode::Disable,
            _ => self.details.tls.mode,
        };
        let (socket, tls) = self.secure(socket, mode >= SslMode::Prefer).await?;
        let used_tls = tls.is_some();
        let has_other_choice = mode == SslMode::Allow || mode == SslMode::Prefer && used_tls;
        // A cloud's token travels as it is, and one that was refused here may be good elsewhere.
        let would_expose_token = |failure: &Cause| {
            used_tls && self.details.password_command.is_some() && !failure.is_hba_refusal()
        };
        let link = match self.sign_in(socket, address, tls).await {
            Err(failure)
                if has_other_choice && failure.is_denial() && !would_expose_token(&failure) =>
            {
                failures.push(failure);
                let socket = address.open(&self.details.tcp).await?;
                let (socket, tls) = self.secure(socket, !used_tls).await?;
                self.sign_in(socket, address, tls).await
            }
            outcome => outcome,
        }?;
        if mode == SslMode::Prefer && !matches!(link.socket, Socket::Tls(_)) {
            self.details.tls.warn_of_unused_root(self.host);
        }
        Ok(link)
    }

    async fn secure(
        &self,
        mut socket: Socket,
        asks_for_tls: bool,
    ) -> Result<(Socket, Option<Connector>), Cause> {
        let options = &self.details.tls;
        if asks_for_tls && options.negotiation.request(&mut socket).await? {
            let connector = options.connector(&self.host.name)?;
            Ok((connector.handshake(socket).await?, Some(connector)))
        } else if asks_for_tls && options.mode >= SslMode::Require {
            Err(Cause::NoTls(options.mode.name()))
        } else {
            Ok((socket, None))
        }
    }

    async fn sign_in(
        &self,
        mut socket: Socket,
        address: &Address,
        tls: Option<Connector>,
    ) -> Result<Link, Cause> {
        let Self { details, password, host, wanted, .. } = *self;
        let (key, is_superuser) =
            startup::sign_in(&mut socket, details, password, host, wanted).await?;
        let backend_pid = key.backend_pid();
        let canceller = Canceller::new(key, address.clone(), details.tcp.clone(), tls);
        Ok(Link { socket, backend_pid, is_superuser, canceller })
    }
}
