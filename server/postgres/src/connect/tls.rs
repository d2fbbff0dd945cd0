//! Turns libpq's `ssl*` parameters into a TLS session.
//!
//! Files are read only once a server has agreed to TLS, and again for each connection, so that
//! start-up pays nothing for them and a renewed certificate is picked up.

use std::fmt::Display;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::BytesMut;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, InconsistentKeys, SupportedProtocolVersion};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use x509_cert::crl::CertificateList;
use x509_cert::der::Decode;

use super::algorithms::PROVIDER;
use super::error::Cause;
use super::parameters::{ParameterError, Parameters};
use super::socket::Socket;
use super::verifier::{Trust, Verifier};

/// `sslmode`, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SslMode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl SslMode {
    const ALL: [Self; 6] =
        [Self::Disable, Self::Allow, Self::Prefer, Self::Require, Self::VerifyCa, Self::VerifyFull];

    pub fn name(self) -> &'static str {
        match self {
            Self::Disable => "disable",
            Self::Allow => "allow",
            Self::Prefer => "prefer",
            Self::Require => "require",
            Self::VerifyCa => "verify-ca",
            Self::VerifyFull => "verify-full",
        }
    }
}

/// `sslnegotiation`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Negotiation {
    Postgres,
    Direct,
}

impl Negotiation {
    /// Whether the server is ready for a handshake.
    pub async fn request(self, stream: &mut TcpStream) -> Result<bool, Cause> {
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

/// A file that a parameter names, or one in `~/.postgresql`, which counts only if it exists.
enum TlsFile {
    Named(PathBuf),
    Default(PathBuf),
    None,
}

impl TlsFile {
    fn path(&self) -> Option<&Path> {
        match self {
            Self::Named(path) => Some(path),
            Self::Default(path) => path.exists().then_some(path),
            Self::None => None,
        }
    }
}

pub(super) struct TlsOptions {
    pub mode: SslMode,
    pub negotiation: Negotiation,
    uses_system_roots: bool,
    roots: TlsFile,
    revocations: TlsFile,
    certificate: TlsFile,
    key: TlsFile,
    sends_name: bool,
    versions: Vec<&'static SupportedProtocolVersion>,
}

impl TlsOptions {
    pub fn new(parameters: &Parameters, home: Option<&Path>) -> Result<Self, ParameterError> {
        let file = |keyword, default: &str| match (parameters.get(keyword), home) {
            (Some(path), _) => TlsFile::Named(path.into()),
            (None, Some(home)) => TlsFile::Default(home.join(".postgresql").join(default)),
            (None, None) => TlsFile::None,
        };
        let uses_system_roots = parameters.get("sslrootcert") == Some("system");
        let mode = parameters
            .choice("sslmode", &SslMode::ALL.map(|mode| (mode.name(), mode)))?
            .unwrap_or(if uses_system_roots { SslMode::VerifyFull } else { SslMode::Prefer });
        if uses_system_roots && mode != SslMode::VerifyFull {
            return Err(ParameterError::new(
                "sslrootcert=system needs sslmode=verify-full, since anyone can get a \
                 certificate from a public authority",
            ));
        }
        let negotiations = [("postgres", Negotiation::Postgres), ("direct", Negotiation::Direct)];
        let negotiation =
            parameters.choice("sslnegotiation", &negotiations)?.unwrap_or(Negotiation::Postgres);
        if negotiation == Negotiation::Direct && mode < SslMode::Require {
            return Err(ParameterError::new("sslnegotiation=direct needs sslmode=require or more"));
        }
        let certificate =
            match parameters.choice("sslcertmode", &[("disable", false), ("allow", true)])? {
                Some(false) => TlsFile::None,
                _ => file("sslcert", "postgresql.crt"),
            };
        Ok(Self {
            mode,
            negotiation,
            uses_system_roots,
            roots: file("sslrootcert", "root.crt"),
            revocations: file("sslcrl", "root.crl"),
            certificate,
            key: file("sslkey", "postgresql.key"),
            sends_name: parameters.choice("sslsni", &[("0", false), ("1", true)])?.unwrap_or(true),
            versions: versions(parameters)?,
        })
    }

    /// Reads the certificates, for a handshake with `host`.
    pub fn connector(&self, host: &str) -> Result<Connector, Cause> {
        let provider = Arc::clone(&PROVIDER);
        let verifier = Verifier {
            trust: self.trust()?,
            host: (self.mode == SslMode::VerifyFull).then(|| host.to_owned()),
            algorithms: provider.signature_verification_algorithms,
        };
        let identity = self.identity(&provider)?;
        let builder = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&self.versions)
            .map_err(|error| Cause::Tls(error.to_string()))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match identity {
            Some(key) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(key))),
            None => builder.with_no_client_auth(),
        };
        config.enable_sni = self.sends_name;
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(Connector {
            negotiation: self.negotiation,
            maker: Arc::new(config).into(),
            host: ServerName::try_from(host.to_owned())
                .map_err(|_| Cause::Tls("TLS needs a valid host name or address".to_owned()))?,
        })
    }

    /// As in libpq, the chain is verified in every mode once there is a root file.
    fn trust(&self) -> Result<Option<Trust>, Cause> {
        let must_verify = self.mode >= SslMode::VerifyCa;
        let (roots, origin) = match self.roots.path() {
            _ if self.uses_system_roots => {
                (rustls_native_certs::load_native_certs().certs, "the system's store".to_owned())
            }
            Some(path) if must_verify || path.exists() => {
                (read_pem("sslrootcert", path)?, path.display().to_string())
            }
            _ if must_verify => {
                return Err(Cause::Tls(format!(
                    "sslmode={} needs a root certificate. Set sslrootcert to its file or to \
                     `system`, or save it as ~/.postgresql/root.crt",
                    self.mode.name()
                )));
            }
            _ => return Ok(None),
        };
        let mut revocations = Vec::new();
        if let Some(path) = self.revocations.path() {
            for list in read_pem::<CertificateRevocationListDer>("sslcrl", path)? {
                let list = CertificateList::from_der(&list);
                revocations.push(list.map_err(|error| unusable("sslcrl", path, error))?);
            }
        }
        Ok(Some(Trust { roots, origin, revocations }))
    }

    fn identity(&self, provider: &CryptoProvider) -> Result<Option<CertifiedKey>, Cause> {
        // As in libpq, a missing file means no certificate. Some set PGSSLCERT to one for that.
        let Some(certificate) = self.certificate.path().filter(|path| path.exists()) else {
            return Ok(None);
        };
        let chain: Vec<CertificateDer> = read_pem("sslcert", certificate)?;
        let path = self.key.path().ok_or_else(|| {
            Cause::Tls(format!("{} has no private key. Set sslkey", certificate.display()))
        })?;
        let key = provider.key_provider.load_private_key(read_key(path)?);
        let identity = CertifiedKey::new(chain, key.map_err(|e| unusable("sslkey", path, e))?);
        // Any other error only says that rustls cannot parse a version 1 certificate, which the
        // server will accept.
        if identity.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
            return Err(unusable(
                "sslkey",
                path,
                "it is not the key of the certificate in sslcert",
            ));
        }
        Ok(Some(identity))
    }
}

fn versions(
    parameters: &Parameters,
) -> Result<Vec<&'static SupportedProtocolVersion>, ParameterError> {
    let minors = [("TLSv1", 0), ("TLSv1.1", 1), ("TLSv1.2", 2), ("TLSv1.3", 3)];
    let least = parameters.choice("ssl_min_protocol_version", &minors)?.unwrap_or(2);
    let most = parameters.choice("ssl_max_protocol_version", &minors)?.unwrap_or(3);
    let versions: Vec<_> = [(3, &rustls::version::TLS13), (2, &rustls::version::TLS12)]
        .into_iter()
        .filter_map(|(minor, version)| (least..=most).contains(&minor).then_some(version))
        .collect();
    if versions.is_empty() {
        return Err(ParameterError::new(
            "ssl_min_protocol_version and ssl_max_protocol_version must allow TLSv1.2 or TLSv1.3",
        ));
    }
    Ok(versions)
}

fn unusable(keyword: &str, path: &Path, cause: impl Display) -> Cause {
    Cause::Tls(format!("cannot use {} as {keyword}: {cause}", path.display()))
}

fn read_pem<T: PemObject>(keyword: &str, path: &Path) -> Result<Vec<T>, Cause> {
    let bytes = std::fs::read(path).map_err(|error| unusable(keyword, path, error))?;
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    match T::pem_slice_iter(text).collect::<Result<Vec<_>, _>>() {
        Ok(items) if !items.is_empty() => Ok(items),
        _ => Err(unusable(keyword, path, "it holds nothing of that kind in PEM form")),
    }
}

fn read_key(path: &Path) -> Result<PrivateKeyDer<'static>, Cause> {
    let metadata = path.metadata().map_err(|error| unusable("sslkey", path, error))?;
    // libpq's rule: root may share a key with a group.
    let forbidden = if metadata.uid() == 0 { 0o037 } else { 0o077 };
    if metadata.mode() & forbidden != 0 {
        return Err(unusable("sslkey", path, "others may read it. Run chmod 600 on it"));
    }
    let bytes = std::fs::read(path).map_err(|error| unusable("sslkey", path, error))?;
    PrivateKeyDer::from_pem_slice(&bytes).or_else(|_| PrivateKeyDer::try_from(bytes)).map_err(
        |_| unusable("sslkey", path, "it holds no unencrypted key. Decrypt it with `openssl pkey`"),
    )
}

/// Makes TLS sessions with one server.
pub(super) struct Connector {
    pub negotiation: Negotiation,
    maker: TlsConnector,
    host: ServerName<'static>,
}

impl Connector {
    pub async fn handshake(&self, stream: TcpStream) -> Result<Socket, Cause> {
        match self.maker.connect(self.host.clone(), stream).await.map_err(Cause::from) {
            Ok(stream) => Ok(Socket::Tls(Box::new(stream))),
            Err(Cause::Unreachable(cause)) => {
                Err(Cause::Tls(format!("the TLS handshake broke off ({cause})")))
            }
            Err(failure) => Err(failure),
        }
    }
}
