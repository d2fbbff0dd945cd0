//! What libpq reads from a server's certificate, beside the chain that OpenSSL verifies: its
//! names, and its hash for SCRAM's channel binding.

use std::ffi::c_int;
use std::net::IpAddr;
use std::ptr::null_mut;

use foreign_types::ForeignTypeRef;
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::x509::X509Ref;

/// Matches a host as libpq does, or gives the names that the certificate has instead. The Common
/// Name counts only when there is no alternative name of the host's own kind, DNS or IP.
pub(super) fn match_name(certificate: &X509Ref, host: &str) -> Result<(), Vec<String>> {
    let address = host.parse::<IpAddr>().ok();
    let (mut names, mut has_own_kind) = (Vec::new(), false);
    for alternative in certificate.subject_alt_names().iter().flatten() {
        if let Some(name) = alternative.dnsname() {
            has_own_kind |= address.is_none();
            names.push(name.to_owned());
        } else if let Some(named) = alternative.ipaddress().and_then(ip_address) {
            if Some(named) == address {
                return Ok(());
            }
            has_own_kind |= address.is_some();
            names.push(named.to_string());
        }
    }
    let common = certificate.subject_name().entries_by_nid(Nid::COMMONNAME).next();
    let common = common.filter(|_| !has_own_kind).map(|name| name.data().as_slice());
    names.extend(common.map(|name| String::from_utf8_lossy(name).into_owned()));
    if names.iter().any(|name| name_matches(name, host)) { Ok(()) } else { Err(names) }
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

/// The hash that RFC 5929 binds to. There is none for a signature that names no hash.
pub(super) fn binding(certificate: &X509Ref) -> Option<Vec<u8>> {
    let digest = match signature_digest(certificate) {
        Nid::MD5 | Nid::SHA1 => MessageDigest::sha256(),
        digest => MessageDigest::from_nid(digest)?,
    };
    Some(certificate.digest(digest).ok()?.to_vec())
}

/// The `openssl` crate lacks this function, which alone knows the digest of an RSA-PSS signature.
#[allow(unsafe_code)]
fn signature_digest(certificate: &X509Ref) -> Nid {
    unsafe extern "C" {
        fn X509_get_signature_info(
            certificate: *mut <X509Ref as ForeignTypeRef>::CType,
            digest: *mut c_int,
            key: *mut c_int,
            security_bits: *mut c_int,
            flags: *mut u32,
        ) -> c_int;
    }
    let mut digest = Nid::UNDEF.as_raw();
    // SAFETY: the certificate is alive, and OpenSSL writes only the outputs that are not null.
    unsafe {
        X509_get_signature_info(
            certificate.as_ptr(),
            &mut digest,
            null_mut(),
            null_mut(),
            null_mut(),
        )
    };
    Nid::from_raw(digest)
}
