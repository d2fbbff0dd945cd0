//! The byte stream to a server: TCP, a Unix socket or a tunnel, and TLS over one of them.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpStream, UnixStream};
use tokio_openssl::SslStream;

use super::error::Cause;
use super::parameters::{ParameterError, Parameters};
use super::tunnel::{Bastion, Tunnel};

/// The system's two hours outlast the idle limits of most NATs and load balancers.
const DEFAULT_KEEPALIVE_IDLE: Duration = Duration::from_secs(60);

/// An open stream to PostgreSQL.
pub enum Socket {
    /// Not encrypted.
    Tcp(TcpStream),
    /// Never encrypted, whatever `sslmode` says.
    Unix(UnixStream),
    /// Encrypted as far as the bastion.
    Tunnel(Box<Tunnel>),
    /// Encrypted, over TCP or a tunnel.
    Tls(Box<SslStream<Socket>>),
}

/// One place where a server may listen.
#[derive(Clone)]
pub(super) enum Address {
    Tcp(SocketAddr),
    Unix(PathBuf),
    Beyond { bastion: Bastion, host: String, port: u16 },
}

/// libpq's `keepalives*` and `tcp_user_timeout`.
#[derive(Clone)]
pub(super) struct TcpOptions {
    keepalive: Option<TcpKeepalive>,
    user_timeout: Option<Duration>,
}

impl TcpOptions {
    pub fn new(parameters: &Parameters) -> Result<Self, ParameterError> {
        // Zero asks for the default.
        let positive = |keyword| {
            parameters.number::<u32>(keyword).map(|number| number.filter(|number| *number > 0))
        };
        let seconds = |count: u32| Duration::from_secs(count.into());
        let idle = positive("keepalives_idle")?.map_or(DEFAULT_KEEPALIVE_IDLE, seconds);
        let mut keepalive = TcpKeepalive::new().with_time(idle);
        if let Some(interval) = positive("keepalives_interval")? {
            keepalive = keepalive.with_interval(seconds(interval));
        }
        if let Some(count) = positive("keepalives_count")? {
            keepalive = keepalive.with_retries(count);
        }
        Ok(Self {
            keepalive: (parameters.number::<u32>("keepalives")? != Some(0)).then_some(keepalive),
            user_timeout: positive("tcp_user_timeout")?.map(|ms| Duration::from_millis(ms.into())),
        })
    }
}

impl Address {
    /// Opens a stream with no TLS yet.
    pub async fn open(&self, options: &TcpOptions) -> Result<Socket, Cause> {
        let stream = match self {
            Self::Unix(path) => return Ok(Socket::Unix(UnixStream::connect(path).await?)),
            Self::Beyond { bastion, host, port } => {
                return Ok(Socket::Tunnel(Box::new(bastion.open(host, *port).await?)));
            }
            Self::Tcp(address) => TcpStream::connect(address).await?,
        };
        stream.set_nodelay(true)?;
        if let Some(keepalive) = &options.keepalive {
            SockRef::from(&stream).set_tcp_keepalive(keepalive)?;
        }
        if options.user_timeout.is_some() {
            // As in libpq, this has no effect on systems that lack it.
            #[cfg(target_os = "linux")]
            SockRef::from(&stream).set_tcp_user_timeout(options.user_timeout)?;
        }
        Ok(Socket::Tcp(stream))
    }
}

macro_rules! delegate {
    ($socket:ident.$method:ident($($argument:expr),*)) => {
        match $socket.get_mut() {
            Socket::Tcp(stream) => Pin::new(stream).$method($($argument),*),
            Socket::Unix(stream) => Pin::new(stream).$method($($argument),*),
            Socket::Tunnel(stream) => Pin::new(stream).$method($($argument),*),
            Socket::Tls(stream) => Pin::new(stream).$method($($argument),*),
        }
    };
}

impl AsyncRead for Socket {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        delegate!(self.poll_read(context, buffer))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        delegate!(self.poll_write(context, bytes))
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        delegate!(self.poll_flush(context))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        delegate!(self.poll_shutdown(context))
    }
}
