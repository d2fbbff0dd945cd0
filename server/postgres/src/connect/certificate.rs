//! The checks that libpq and OpenSSL make on an X.509 certificate, where webpki's differ.

use std::net::IpAddr;

use rustls::pki_types::UnixTime;
use x509_cert::Certificate;
use x509_cert::certificate::Version;
use x509_cert::crl::CertificateList;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::oid::db::rfc5280::ID_KP_SERVER_AUTH;
use x509_cert::der::{Encode, EncodeValue};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};
use x509_cert::spki::AlgorithmIdentifierOwned;

use super::algorithms::Algorithm;

/// As many as webpki follows.
const MAX_INTERMEDIATES: u8 = 6;

/// Why a server's certificate is not trusted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Rejection {
    #[error(
        "the server's certificate chain does not lead to a root in {roots}. Set sslrootcert to \
         the certificate of the authority that signed it"
    )]
    Untrusted { roots: String },
    #[error(
        "the server's certificate is for {names:?}, which does not match the host name \
         \"{host}\". Connect by one of those names, or use sslmode=verify-ca"
    )]
    WrongName { host: String, names: Vec<String> },
    #[error("the server's certificate expired on {0}. Renew it")]
    Expired(String),
    #[error("the server's certificate is not valid until {0}. Check this machine's clock")]
    NotYetValid(String),
    #[error("the server's certificate has been revoked. Replace it")]
    Revoked,
    #[error("the revocation list in sslcrl expired on {0}. Fetch a new one")]
    StaleRevocations(String),
    #[error("the server's certificate chain is not valid ({0}). Issue a new certificate")]
    Invalid(String),
}

/// The field of a certificate that matched a host.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum NamedBy {
    AlternativeName,
    CommonName,
}

/// Matches a host as libpq does: the Common Name counts only when there is no alternative name
/// of the host's own kind, DNS or IP.
pub(super) fn match_name(certificate: &Certificate, host: &str) -> Result<NamedBy, Rejection> {
    let tbs = &certificate.tbs_certificate;
    let address = host.parse::<IpAddr>().ok();
    let alternatives = tbs.get::<SubjectAltName>();
    let alternatives = alternatives.map_err(|error| Rejection::Invalid(error.to_string()))?;
    let mut names = Vec::new();
    let mut has_own_kind = false;
    for alternative in alternatives.into_iter().flat_map(|(_, names)| names.0) {
        let (name, matches) = match alternative {
            GeneralName::DnsName(name) => {
                has_own_kind |= address.is_none();
                (name.to_string(), name_matches(name.as_str(), host))
            }
            GeneralName::IpAddress(octets) => {
                has_own_kind |= address.is_some();
                let Some(named) = ip_address(octets.as_bytes()) else { continue };
                (named.to_string(), Some(named) == address)
            }
            _ => continue,
        };
        if matches {
            return Ok(NamedBy::AlternativeName);
        }
        names.push(name);
    }
    let mut attributes = tbs.subject.0.iter().flat_map(|part| part.0.iter());
    if !has_own_kind && let Some(common) = attributes.find(|part| part.oid == COMMON_NAME) {
        let name = String::from_utf8_lossy(common.value.value());
        if name_matches(&name, host) {
            return Ok(NamedBy::CommonName);
        }
        names.push(name.into_owned());
    }
    Err(Rejection::WrongName { host: host.to_owned(), names })
}

fn ip_address(octets: &[u8]) -> Option<IpAddr> {
    let version_4 = <[u8; 4]>::try_from(octets).map(IpAddr::from);
    version_4.or_else(|_| <[u8; 16]>::try_from(octets).map(IpAddr::from)).ok()
}

/// A leading `*.` stands for exactly one label.
fn name_matches(pattern: &str, host: &str) -> bool {
    match (pattern.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((label, rest))) => {
            !label.is_empty() && !domain.is_empty() && domain.eq_ignore_ascii_case(rest)
        }
        _ => pattern.eq_ignore_ascii_case(host),
    }
}

pub(super) fn check_dates(certificate: &Certificate, now: UnixTime) -> Result<(), Rejection> {
    let validity = &certificate.tbs_certificate.validity;
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        return Err(Rejection::NotYetValid(validity.not_before.to_string()));
    }
    if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        return Err(Rejection::Expired(validity.not_after.to_string()));
    }
    Ok(())
}

/// The lists come from the operator's own file, so their signatures need no check.
pub(super) fn check_revocation(
    certificate: &Certificate,
    lists: &[CertificateList],
    now: UnixTime,
) -> Result<(), Rejection> {
    let tbs = &certificate.tbs_certificate;
    for list in lists.iter().map(|list| &list.tbs_cert_list).filter(|l| l.issuer == tbs.issuer) {
        let mut revoked = list.revoked_certificates.iter().flatten();
        if revoked.any(|entry| entry.serial_number == tbs.serial_number) {
            return Err(Rejection::Revoked);
        }
        if let Some(due) = list.next_update
            && due.to_unix_duration().as_secs() < now.as_secs()
        {
            return Err(Rejection::StaleRevocations(due.to_string()));
        }
    }
    Ok(())
}

pub(super) fn is_authority(certificate: &Certificate) -> bool {
    matches!(certificate.tbs_certificate.get::<BasicConstraints>(), Ok(Some((_, basic))) if basic.ca)
}

/// Whether `leaf` is a root, or is signed by one through valid intermediates.
///
/// A chain with name constraints, or a critical extension that is not checked here, is refused.
pub(super) fn verify_chain(
    leaf: &Certificate,
    intermediates: &[Certificate],
    roots: &[Certificate],
    now: UnixTime,
    algorithms: &[Algorithm],
) -> bool {
    if !may_serve(leaf, now) {
        return false;
    }
    if roots.contains(leaf) {
        return true;
    }
    let mut current = leaf;
    for below in 0..=MAX_INTERMEDIATES {
        let issued = |issuer: &&Certificate| {
            issuer.tbs_certificate.subject == current.tbs_certificate.issuer
                && may_serve(issuer, now)
                && may_issue(issuer, below)
                && has_issued(issuer, current, algorithms)
        };
        // Version 1 has no way to mark an authority, so only a root may go without the mark.
        let is_version_1 = |root: &Certificate| root.tbs_certificate.version == Version::V1;
        if roots.iter().filter(issued).any(|root| is_authority(root) || is_version_1(root)) {
            return true;
        }
        match intermediates.iter().filter(issued).find(|issuer| is_authority(issuer)) {
            Some(issuer) => current = issuer,
            None => return false,
        }
    }
    false
}

/// Whether a certificate may stand anywhere in a server's chain.
fn may_serve(certificate: &Certificate, now: UnixTime) -> bool {
    let tbs = &certificate.tbs_certificate;
    let checked =
        [BasicConstraints::OID, KeyUsage::OID, ExtendedKeyUsage::OID, SubjectAltName::OID];
    let is_understood = tbs.extensions.iter().flatten().all(|extension| {
        checked.contains(&extension.extn_id)
            || !extension.critical && extension.extn_id != NameConstraints::OID
    });
    let is_for_servers = tbs
        .get::<ExtendedKeyUsage>()
        .is_ok_and(|usage| usage.is_none_or(|(_, usage)| usage.0.contains(&ID_KP_SERVER_AUTH)));
    is_understood && is_for_servers && check_dates(certificate, now).is_ok()
}

/// Whether its limits let a certificate sign, with `below` intermediates under it.
fn may_issue(certificate: &Certificate, below: u8) -> bool {
    let tbs = &certificate.tbs_certificate;
    let may_sign =
        tbs.get::<KeyUsage>().is_ok_and(|usage| usage.is_none_or(|(_, u)| u.key_cert_sign()));
    let is_short_enough = tbs.get::<BasicConstraints>().is_ok_and(|basic| {
        basic.and_then(|(_, basic)| basic.path_len_constraint).is_none_or(|most| below <= most)
    });
    may_sign && is_short_enough
}

fn has_issued(issuer: &Certificate, subject: &Certificate, algorithms: &[Algorithm]) -> bool {
    let (Ok(message), Some(signature)) =
        (subject.tbs_certificate.to_der(), subject.signature.as_bytes())
    else {
        return false;
    };
    algorithms.iter().any(|algorithm| {
        is_algorithm(&subject.signature_algorithm, &algorithm.signature_alg_id())
            && has_signed(issuer, *algorithm, &message, signature)
    })
}

/// Whether the key of `signer` made this signature.
pub(super) fn has_signed(
    signer: &Certificate,
    algorithm: Algorithm,
    message: &[u8],
    signature: &[u8],
) -> bool {
    let key = &signer.tbs_certificate.subject_public_key_info;
    is_algorithm(&key.algorithm, &algorithm.public_key_alg_id())
        && key
            .subject_public_key
            .as_bytes()
            .is_some_and(|key| algorithm.verify_signature(key, message, signature).is_ok())
}

fn is_algorithm(identifier: &AlgorithmIdentifierOwned, encoded: &[u8]) -> bool {
    let mut bytes = Vec::new();
    identifier.encode_value(&mut bytes).is_ok() && bytes == encoded
}
