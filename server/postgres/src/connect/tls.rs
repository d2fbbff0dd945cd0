//! Turns libpq's `ssl*` parameters into OpenSSL's settings.
//!
//! Files are read only once a server has agreed to TLS, and again for each connection, so that
//! start-up pays nothing for them and a renewed certificate is picked up.

use std::fmt::Display;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Once;

use openssl::pkey::{PKey, Private};
use openssl::ssl::{self, SslContext, SslContextBuilder, SslFiletype, SslMethod, SslVersion};
use openssl::x509::X509;
use openssl::x509::store::X509Lookup;
use openssl::x509::verify::X509VerifyFlags;

use super::error::Cause;
use super::handshake::{Connector, Negotiation};
use super::parameters::{ParameterError, Parameters};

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
    pub fn choices() -> [(&'static str, Self); 6] {
        [Self::Disable, Self::Allow, Self::Prefer, Self::Require, Self::VerifyCa, Self::VerifyFull]
            .map(|mode| (mode.name(), mode))
    }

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
    /// The oldest and the newest.
    versions: [SslVersion; 2],
    warning: Once,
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
            .choice("sslmode", &SslMode::choices())?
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
            warning: Once::new(),
        })
    }

    /// Reads the certificates, for a handshake with `host`.
    pub fn connector(&self, host: &str) -> Result<Connector, Cause> {
        let mut context = SslContext::builder(SslMethod::tls_client())?;
        let [oldest, newest] = self.versions;
        context.set_min_proto_version(Some(oldest))?;
        context.set_max_proto_version(Some(newest))?;
        context.set_alpn_protos(b"\x0apostgresql")?;
        // A write that had to wait is repeated from wherever its buffer then is.
        context.set_mode(
            ssl::SslMode::ACCEPT_MOVING_WRITE_BUFFER | ssl::SslMode::ENABLE_PARTIAL_WRITE,
        );
        context.set_read_ahead(true);
        let roots = self.load_roots(&mut context)?;
        self.load_identity(&mut context)?;
        Ok(Connector {
            negotiation: self.negotiation,
            context: context.build(),
            roots,
            host: host.to_owned(),
            sends_name: self.sends_name && host.parse::<std::net::IpAddr>().is_err(),
            checks_name: self.mode == SslMode::VerifyFull,
        })
    }

    /// Sends no certificate.
    pub fn forget_identity(&mut self) {
        self.certificate = TlsFile::None;
    }

    /// Whoever names a root certificate expects encryption, which `prefer` does not promise.
    pub fn warn_of_unused_root(&self, host: impl Display) {
        if matches!(self.roots, TlsFile::Named(_)) {
            self.warning.call_once(|| {
                tracing::warn!(
                    "the connection to {host} is not encrypted, so sslrootcert has no effect; set \
                     sslmode=verify-full to insist on it"
                );
            });
        }
    }

    /// Gives where the roots came from. As in libpq, the chain is verified in every mode once
    /// there is a root file.
    fn load_roots(&self, context: &mut SslContextBuilder) -> Result<Option<String>, Cause> {
        let must_verify = self.mode >= SslMode::VerifyCa;
        let (roots, origin) = match self.roots.path() {
            _ if self.uses_system_roots => {
                let found = rustls_native_certs::load_native_certs().certs;
                let roots = found.iter().filter_map(|der| X509::from_der(der).ok());
                (roots.collect(), "the system's store".to_owned())
            }
            Some(path) if must_verify || path.exists() => {
                (read_certificates("sslrootcert", path)?, path.display().to_string())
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
        let store = context.cert_store_mut();
        roots.into_iter().try_for_each(|root| store.add_cert(root))?;
        if let Some(path) = self.revocations.path() {
            // The library panics at a path that it cannot pass to C.
            let name = path.to_str().filter(|name| !name.contains('\0')).unwrap_or_default();
            let lists = store.add_lookup(X509Lookup::file())?.load_crl_file(name, SslFiletype::PEM);
            lists.map_err(|_| unusable("sslcrl", path, "it is no revocation list in PEM form"))?;
            store.set_flags(X509VerifyFlags::CRL_CHECK | X509VerifyFlags::CRL_CHECK_ALL)?;
        }
        Ok(Some(origin))
    }

    fn load_identity(&self, context: &mut SslContextBuilder) -> Result<(), Cause> {
        // As in libpq, a missing file means no certificate. Some set PGSSLCERT to one for that.
        let Some(file) = self.certificate.path().filter(|path| path.exists()) else {
            return Ok(());
        };
        let mut chain = read_certificates("sslcert", file)?.into_iter();
        let path = self.key.path().ok_or_else(|| {
            Cause::Tls(format!("{} has no private key. Set sslkey", file.display()))
        })?;
        let key = read_key(path)?;
        let own = chain.next().map(|own| context.set_certificate(&own));
        own.transpose().map_err(|error| unusable("sslcert", file, error))?;
        chain.try_for_each(|issuer| context.add_extra_chain_cert(issuer))?;
        context.set_private_key(&key).and_then(|()| context.check_private_key()).map_err(|_| {
            unusable("sslkey", path, "it is not the key of the certificate in sslcert")
        })
    }
}

fn versions(parameters: &Parameters) -> Result<[SslVersion; 2], ParameterError> {
    let minors = [("TLSv1", 0), ("TLSv1.1", 1), ("TLSv1.2", 2), ("TLSv1.3", 3)];
    let least = parameters.choice("ssl_min_protocol_version", &minors)?.unwrap_or(2).max(2);
    let most = parameters.choice("ssl_max_protocol_version", &minors)?.unwrap_or(3);
    if least > most {
        return Err(ParameterError::new(
            "ssl_min_protocol_version and ssl_max_protocol_version must allow TLSv1.2 or TLSv1.3",
        ));
    }
    Ok([least, most].map(|minor| if minor == 3 { SslVersion::TLS1_3 } else { SslVersion::TLS1_2 }))
}

fn unusable(keyword: &str, path: &Path, cause: impl Display) -> Cause {
    Cause::Tls(format!("cannot use {} as {keyword}: {cause}", path.display()))
}

fn read_certificates(keyword: &str, path: &Path) -> Result<Vec<X509>, Cause> {
    let bytes = std::fs::read(path).map_err(|error| unusable(keyword, path, error))?;
    let found = X509::stack_from_pem(&bytes).ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| unusable(keyword, path, "it holds no certificate in PEM form"))
}

fn read_key(path: &Path) -> Result<PKey<Private>, Cause> {
    let metadata = path.metadata().map_err(|error| unusable("sslkey", path, error))?;
    // libpq's rule: root may share a key with a group.
    let forbidden = if metadata.uid() == 0 { 0o037 } else { 0o077 };
    if metadata.mode() & forbidden != 0 {
        return Err(unusable("sslkey", path, "others may read it. Run chmod 600 on it"));
    }
    let bytes = std::fs::read(path).map_err(|error| unusable("sslkey", path, error))?;
    // With no passphrase at all, OpenSSL would ask for one at the terminal.
    let key = PKey::private_key_from_pem_passphrase(&bytes, b"");
    key.or_else(|_| PKey::private_key_from_der(&bytes)).map_err(|_| {
        unusable("sslkey", path, "it holds no unencrypted key. Decrypt it with `openssl pkey`")
    })
}
