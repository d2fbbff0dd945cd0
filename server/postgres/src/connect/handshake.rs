//! Agrees on TLS with a server, and says why OpenSSL did not trust its certificate.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};

use bytes::BytesMut;
use openssl::asn1::{Asn1Time, Asn1TimeRef};
use openssl::ssl::{Ssl, SslContext, SslVerifyMode};
use openssl::x509::X509StoreContextRef;
use openssl_sys::{
    X509_V_ERR_CERT_HAS_EXPIRED, X509_V_ERR_CERT_NOT_YET_VALID, X509_V_ERR_CERT_REVOKED,
    X509_V_ERR_CRL_HAS_EXPIRED, X509_V_ERR_UNABLE_TO_GET_CRL,
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_openssl::SslStream;

use super::certificate;
use super::error::Cause;
use super::socket::Socket;

/// `sslnegotiation`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Negotiation {
    Postgres,
    Direct,
}

impl Negotiation {
    /// Whether the server is ready for a handshake.
    pub async fn request(self, stream: &mut Socket) -> Result<bool, Cause> {
        if self == Self::Direct {
            return Ok(true);
        }
        let mut request = BytesMut::new();
        postgres_protocol::message::frontend::ssl_request(&mut request);
        stream.write_all(&request).await?;
        // Exactly one byte: anything read ahead here would escape the encryption.
        match stream.read_u8().await? {
            b'S' => Ok(true),
            b'N' => Ok(false),
            b'E' => Err(Cause::Unreachable("the server could not start a session".to_owned())),
            _ => Err(Cause::NotPostgres),
        }
    }
}

/// Makes TLS sessions with one server.
pub(super) struct Connector {
    pub negotiation: Negotiation,
    pub context: SslContext,
    /// Where the trusted authorities came from. With none, any certificate is accepted: the
    /// session is encrypted, but the server is not identified.
    pub roots: Option<String>,
    pub host: String,
    pub sends_name: bool,
    pub checks_name: bool,
}

impl Connector {
    pub async fn handshake(&self, socket: Socket) -> Result<Socket, Cause> {
        let mut ssl = Ssl::new(&self.context)?;
        if self.sends_name {
            // The library panics at a name that it cannot pass to C.
            ssl.set_hostname(&self.host.replace('\0', ""))?;
        }
        let rejection = Arc::new(OnceLock::new());
        if let Some(roots) = self.roots.clone() {
            let rejection = Arc::clone(&rejection);
            ssl.set_verify_callback(SslVerifyMode::PEER, move |is_trusted, chain| {
                if !is_trusted {
                    rejection.get_or_init(|| explain(chain, &roots));
                }
                is_trusted
            });
        }
        let mut stream = SslStream::new(ssl, socket)?;
        if let Err(error) = Pin::new(&mut stream).connect().await {
            return Err(match (rejection.get(), error.io_error()) {
                (Some(rejection), _) => Cause::Tls(rejection.clone()),
                (None, Some(cause)) => cause.into(),
                (None, None) => (&error).into(),
            });
        }
        if self.checks_name {
            let (host, leaf) = (&self.host, stream.ssl().peer_certificate());
            let named = leaf.map_or(Err(Vec::new()), |leaf| certificate::match_name(&leaf, host));
            named.map_err(|names| {
                Cause::Tls(format!(
                    "the server's certificate is for {names:?}, which does not match the host name \
                     \"{host}\". Connect by one of those names, or use sslmode=verify-ca"
                ))
            })?;
        }
        Ok(Socket::Tls(Box::new(stream)))
    }
}

fn explain(chain: &X509StoreContextRef, roots: &str) -> String {
    let leaf = chain.current_cert().filter(|_| chain.error_depth() == 0);
    let fault = match (chain.error().as_raw(), leaf) {
        (X509_V_ERR_CERT_HAS_EXPIRED, Some(leaf)) => {
            format!("expired on {}. Renew it", moment(leaf.not_after()))
        }
        (X509_V_ERR_CERT_NOT_YET_VALID, Some(leaf)) => {
            format!("is not valid until {}. Check this machine's clock", moment(leaf.not_before()))
        }
        (X509_V_ERR_CERT_REVOKED, _) => "has been revoked. Replace it".to_owned(),
        (X509_V_ERR_CRL_HAS_EXPIRED | X509_V_ERR_UNABLE_TO_GET_CRL, _) => format!(
            "cannot be checked ({}). Give sslcrl a current list from each authority of its chain",
            chain.error()
        ),
        _ => format!(
            "chain does not lead to a root in {roots} ({}). Set sslrootcert to the certificate of \
             the authority that signed it",
            chain.error()
        ),
    };
    format!("the server's certificate {fault}")
}

fn moment(time: &Asn1TimeRef) -> String {
    let since = Asn1Time::from_unix(0).and_then(|epoch| epoch.diff(time)).ok();
    let seconds = since.map(|since| i64::from(since.days) * 86_400 + i64::from(since.secs));
    let moment = seconds.and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    moment.map_or_else(|| time.to_string(), |moment| moment.to_string())
}
