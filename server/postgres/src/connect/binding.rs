//! SCRAM's channel binding: the hash of the server's certificate, as RFC 5929 chooses it.

use sha2::{Sha224, Sha256, Sha384, Sha512};
use tokio_postgres::tls::ChannelBinding;
use x509_cert::Certificate;
use x509_cert::der::oid::db::rfc5912 as oid;
use x509_cert::der::{Decode, Reader, SliceReader, TagMode, TagNumber};
use x509_cert::spki::AlgorithmIdentifierOwned;

use super::algorithms::{Hash, hash};
use super::socket::Socket;

/// The binding of a session. There is none without TLS, or for a signature that names no hash.
pub(super) fn of(socket: &Socket) -> ChannelBinding {
    let Socket::Tls(stream) = socket else { return ChannelBinding::none() };
    let leaf = stream.get_ref().1.peer_certificates().and_then(<[_]>::first);
    leaf.and_then(|der| Some(hash_of(&Certificate::from_der(der).ok()?.signature_algorithm)?(der)))
        .map_or_else(ChannelBinding::none, ChannelBinding::tls_server_end_point)
}

/// The hash that a signature uses, with SHA-256 in place of MD5 and SHA-1.
fn hash_of(signature: &AlgorithmIdentifierOwned) -> Option<Hash> {
    let named = if signature.oid == oid::ID_RSASSA_PSS {
        // The hash is the first parameter, and SHA-1 when that is left out.
        let mut parameters = SliceReader::new(signature.parameters.as_ref()?.value()).ok()?;
        let first = parameters
            .context_specific::<AlgorithmIdentifierOwned>(TagNumber::N0, TagMode::Explicit);
        first.ok()?.map_or(oid::ID_SHA_1, |hash| hash.oid)
    } else {
        signature.oid
    };
    Some(match named {
        oid::MD_5_WITH_RSA_ENCRYPTION
        | oid::ID_SHA_1
        | oid::SHA_1_WITH_RSA_ENCRYPTION
        | oid::ID_SHA_256
        | oid::SHA_256_WITH_RSA_ENCRYPTION
        | oid::ECDSA_WITH_SHA_256 => hash::<Sha256>,
        oid::ID_SHA_224 | oid::SHA_224_WITH_RSA_ENCRYPTION | oid::ECDSA_WITH_SHA_224 => {
            hash::<Sha224>
        }
        oid::ID_SHA_384 | oid::SHA_384_WITH_RSA_ENCRYPTION | oid::ECDSA_WITH_SHA_384 => {
            hash::<Sha384>
        }
        oid::ID_SHA_512 | oid::SHA_512_WITH_RSA_ENCRYPTION | oid::ECDSA_WITH_SHA_512 => {
            hash::<Sha512>
        }
        _ => return None,
    })
}
