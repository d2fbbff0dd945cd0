//! Decides whether to trust a server's certificate, by libpq's rules.
//!
//! webpki judges the chain of every certificate that it can. It refuses three kinds that libpq
//! accepts and PostgreSQL's manual shows how to make: version 1, marked as an authority, and
//! named by Common Name alone. Those go to [`certificate::verify_chain`].

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme,
};
use x509_cert::Certificate;
use x509_cert::crl::CertificateList;
use x509_cert::der::{Decode, Encode};

use super::certificate::{self, NamedBy, Rejection};

/// The authorities that the operator trusts.
#[derive(Debug)]
pub(super) struct Trust {
    pub roots: Vec<CertificateDer<'static>>,
    /// Where the roots came from, for messages.
    pub origin: String,
    pub revocations: Vec<CertificateList>,
}

#[derive(Debug)]
pub(super) struct Verifier {
    /// `None` accepts any certificate: the session is encrypted, but the server is not identified.
    pub trust: Option<Trust>,
    /// The name that the certificate must bear, under `verify-full`.
    pub host: Option<String>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    fn verify(
        &self,
        trust: &Trust,
        leaf_der: &CertificateDer<'_>,
        intermediates_der: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<(), Error> {
        let parse_all = |all: &[CertificateDer<'_>]| -> Vec<Certificate> {
            all.iter().filter_map(|der| parse(der).ok()).collect()
        };
        let (leaf, intermediates) = (parse(leaf_der)?, parse_all(intermediates_der));
        let untrusted = || Rejection::Untrusted { roots: trust.origin.clone() };
        let named = self.host.as_ref().map(|host| certificate::match_name(&leaf, host));
        certificate::check_dates(&leaf, now)?;

        let by_common_name = named == Some(Ok(NamedBy::CommonName));
        match ParsedCertificate::try_from(leaf_der) {
            Ok(parsed) if !by_common_name && !certificate::is_authority(&leaf) => {
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(trust.roots.iter().cloned());
                let algorithms = self.algorithms.all;
                verify_server_cert_signed_by_trust_anchor(
                    &parsed,
                    &roots,
                    intermediates_der,
                    now,
                    algorithms,
                )
                .map_err(|error| match error {
                    Error::InvalidCertificate(
                        CertificateError::UnknownIssuer | CertificateError::BadSignature,
                    ) => untrusted(),
                    error => Rejection::Invalid(error.to_string()),
                })?;
            }
            _ => {
                let roots = parse_all(&trust.roots);
                certificate::verify_chain(&leaf, &intermediates, &roots, now, self.algorithms.all)
                    .then_some(())
                    .ok_or_else(untrusted)?;
            }
        }
        for presented in intermediates.iter().chain([&leaf]) {
            certificate::check_revocation(presented, &trust.revocations, now)?;
        }
        named.transpose()?;
        Ok(())
    }
}

fn parse(der: &CertificateDer<'_>) -> Result<Certificate, Rejection> {
    Certificate::from_der(der).map_err(|error| Rejection::Invalid(error.to_string()))
}

impl From<Rejection> for Error {
    fn from(rejection: Rejection) -> Self {
        CertificateError::Other(OtherError(Arc::new(rejection))).into()
    }
}

// The handshake's signature is checked against the bare public key, because rustls's own helpers
// for certificates refuse version 1.
impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(trust) = &self.trust {
            self.verify(trust, leaf, intermediates, now)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let leaf = parse(leaf)?;
        let mapping = self.algorithms.mapping.iter();
        mapping
            .filter(|(scheme, _)| *scheme == signed.scheme)
            .flat_map(|(_, algorithms)| *algorithms)
            .any(|algorithm| {
                certificate::has_signed(&leaf, *algorithm, message, signed.signature())
            })
            .then(HandshakeSignatureValid::assertion)
            .ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = parse(leaf)?.tbs_certificate.subject_public_key_info.to_der();
        let key = key.map_err(|_| CertificateError::BadEncoding)?;
        verify_tls13_signature_with_raw_key(message, &key.into(), signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
