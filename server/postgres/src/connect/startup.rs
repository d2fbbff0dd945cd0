//! Signs in on an open socket through tokio-postgres, and leaves the socket to its owner.

use std::cell::Cell;
use std::convert::Infallible;
use std::future::{Ready, ready};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::config::{SslMode, SslNegotiation};
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};
use tokio_postgres::{Client, Config, SimpleQueryMessage};

use super::cancel::CancelKey;
use super::error::Cause;
use super::host::{Host, SOCKET_FOLDERS};
use super::methods::{Methods, REQUEST_BYTES};
use super::socket::Socket;
use super::target::{Details, SessionKind};
use super::{certificate, passfile};

/// Runs start-up and authentication, and checks that the server is of the wanted kind. Also gives
/// whether it calls the role a superuser.
pub(super) async fn sign_in(
    socket: &mut Socket,
    details: &Details,
    password: Option<&str>,
    host: &Host,
    wanted: SessionKind,
) -> Result<(CancelKey, bool), Cause> {
    let mut config = Config::new();
    config
        .user(&details.user)
        .dbname(&details.database)
        .application_name(&details.application_name)
        .channel_binding(details.channel_binding)
        // Encryption is settled by now. This pair makes the library send no SSLRequest of its
        // own, yet ask `Settled` for the channel binding.
        .ssl_mode(SslMode::Require)
        .ssl_negotiation(SslNegotiation::Direct);
    if let Some(options) = &details.options {
        config.options(options);
    }
    let password =
        password.map_or_else(|| filed_password(details, host), |given| Ok(Some(given.into())));
    if let Ok(Some(password)) = &password {
        config.password(password);
    }

    let settled = Settled(binding(socket), details.methods.clone());
    let signed_in = config.connect_raw(&mut *socket, settled).await;
    let (client, mut connection) = signed_in.map_err(|error| match Cause::from(error) {
        Cause::NoPassword(_) => Cause::NoPassword(password.err()),
        failure => failure,
    })?;
    if wanted != SessionKind::Any {
        tokio::select! {
            biased;
            checked = check_kind(&client, wanted) => checked?,
            ended = &mut connection => {
                ended?;
                return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
            }
        }
    }

    // The library keeps BackendKeyData to itself, but will write it into a CancelRequest.
    let mut request = Vec::new();
    let recorder = tokio::io::join(tokio::io::empty(), &mut request);
    let settled = Settled(ChannelBinding::none(), Methods::default());
    client.cancel_token().cancel_query_raw(recorder, settled).await?;
    Ok((CancelKey(request), connection.parameter("is_superuser") == Some("on")))
}

/// The password file is read for each connection, so that a rotated password is picked up.
fn filed_password(details: &Details, host: &Host) -> Result<Option<String>, String> {
    if details.is_from_dotenv {
        return Err("An address from .env gets only the password that stands there: add it, or \
                    export the address to use PGPASSWORD or ~/.pgpass"
            .to_owned());
    }
    let Some(path) = &details.passfile else { return Ok(None) };
    let name = host.name.as_str();
    let alias = if SOCKET_FOLDERS.contains(&name) { "localhost" } else { name };
    let rest = [&host.port.to_string(), &details.database, &details.user];
    passfile::find(path, &[name, alias], rest.map(String::as_str))
}

fn binding(socket: &Socket) -> ChannelBinding {
    let Socket::Tls(stream) = socket else { return ChannelBinding::none() };
    let hash = stream.ssl().peer_certificate().and_then(|leaf| certificate::binding(&leaf));
    hash.map_or_else(ChannelBinding::none, ChannelBinding::tls_server_end_point)
}

async fn check_kind(client: &Client, wanted: SessionKind) -> Result<(), Cause> {
    let sql = "SELECT pg_catalog.pg_is_in_recovery(), \
               pg_catalog.current_setting('transaction_read_only')";
    let messages = client.simple_query(sql).await?;
    let has = |column: usize, value: &str| {
        messages.iter().any(|message| match message {
            SimpleQueryMessage::Row(row) => row.try_get(column).is_ok_and(|v| v == Some(value)),
            _ => false,
        })
    };
    let (is_standby, is_read_only) = (has(0, "t"), has(1, "on"));
    match wanted {
        SessionKind::ReadWrite if is_read_only => Err(Cause::WrongKind("read-only")),
        SessionKind::ReadOnly if !is_read_only => Err(Cause::WrongKind("writable")),
        SessionKind::Primary if is_standby => Err(Cause::WrongKind("a standby")),
        SessionKind::Standby if !is_standby => Err(Cause::WrongKind("a primary")),
        _ => Ok(()),
    }
}

/// A TLS connector that adds no encryption. Its stream knows its channel binding, and fails when
/// the server asks for a method that is ruled out.
struct Settled(ChannelBinding, Methods);

struct SettledStream<S> {
    stream: S,
    /// The library asks for it once, and it cannot be cloned.
    binding: Cell<ChannelBinding>,
    methods: Methods,
    /// The first bytes that the server sent.
    start: Vec<u8>,
}

impl<S: AsyncRead + AsyncWrite + Unpin> TlsConnect<S> for Settled {
    type Stream = SettledStream<S>;
    type Error = Infallible;
    type Future = Ready<Result<Self::Stream, Infallible>>;

    fn connect(self, stream: S) -> Self::Future {
        let Self(binding, methods) = self;
        ready(Ok(SettledStream { stream, binding: Cell::new(binding), methods, start: Vec::new() }))
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> TlsStream for SettledStream<S> {
    fn channel_binding(&self) -> ChannelBinding {
        self.binding.replace(ChannelBinding::none())
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for SettledStream<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let (before, missing) = (buffer.filled().len(), REQUEST_BYTES - self.start.len());
        std::task::ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        self.start.extend(buffer.filled().iter().skip(before).take(missing));
        Poll::Ready(self.methods.check(&self.start).map_err(io::Error::other))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for SettledStream<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
