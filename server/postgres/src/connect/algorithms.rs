//! The algorithms of a TLS session: ring's, and those that libpq has through OpenSSL and ring lacks.

use std::sync::{Arc, LazyLock};

use p521::ecdh::EphemeralSecret;
use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::ecdsa::{Signature, VerifyingKey};
use p521::elliptic_curve::Generate;
use p521::{PublicKey, Sec1Point};
use rustls::crypto::{
    ActiveKeyExchange, CryptoProvider, SharedSecret, SupportedKxGroup, WebPkiSupportedAlgorithms,
};
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id,
};
use rustls::{NamedGroup, PeerMisbehaved, SignatureScheme};
use sha2::{Sha256, Sha384, Sha512};

pub(super) type Algorithm = &'static dyn SignatureVerificationAlgorithm;
/// A hash function.
pub(super) type Hash = fn(&[u8]) -> Vec<u8>;

/// The identifier of RSASSA-PSS with no parameters, as in a key from `openssl req -newkey rsa-pss`.
const PSS_KEY: AlgorithmIdentifier = AlgorithmIdentifier::from_slice(&[
    0x06, 0x09, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 0x01, 0x01, 0x0a,
]);
/// The schemes for an ordinary RSA key, each with RFC 8446's code of its twin for a PSS key.
const PSS_SCHEMES: [(SignatureScheme, u16); 3] = [
    (SignatureScheme::RSA_PSS_SHA256, 0x0809),
    (SignatureScheme::RSA_PSS_SHA384, 0x080a),
    (SignatureScheme::RSA_PSS_SHA512, 0x080b),
];

/// Made at the first handshake. rustls wants its lists to live as long as the process.
pub(super) static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| {
    #[expect(deprecated, reason = "ring is the only provider that is compiled in")]
    let mut provider = rustls::crypto::ring::default_provider();
    let ring = provider.signature_verification_algorithms;
    let mut added: Vec<(SignatureScheme, Algorithm)> = vec![
        (SignatureScheme::ECDSA_NISTP521_SHA512, &P521(alg_id::ECDSA_SHA512, hash::<Sha512>)),
        // A certificate, or TLS 1.2, may pair any curve with any hash.
        (SignatureScheme::ECDSA_NISTP384_SHA384, &P521(alg_id::ECDSA_SHA384, hash::<Sha384>)),
        (SignatureScheme::ECDSA_NISTP256_SHA256, &P521(alg_id::ECDSA_SHA256, hash::<Sha256>)),
    ];
    for (scheme, algorithms) in ring.mapping {
        for (_, twin) in PSS_SCHEMES.iter().filter(|(plain, _)| plain == scheme) {
            let twins =
                algorithms.iter().map(|algorithm| &*Box::leak(Box::new(PssKey(*algorithm))));
            added.extend(twins.map(|algorithm| ((*twin).into(), algorithm as Algorithm)));
        }
    }
    let mut mapping = ring.mapping.to_vec();
    for &(scheme, algorithm) in &added {
        match mapping.iter_mut().find(|(known, _)| *known == scheme) {
            Some((_, known)) => *known = [*known, &[algorithm]].concat().leak(),
            None => mapping.push((scheme, vec![algorithm].leak())),
        }
    }
    let all = ring.all.iter().copied().chain(added.iter().map(|(_, algorithm)| *algorithm));
    provider.signature_verification_algorithms =
        WebPkiSupportedAlgorithms { all: all.collect::<Vec<_>>().leak(), mapping: mapping.leak() };
    provider.kx_groups.push(&P521Group);
    Arc::new(provider)
});

pub(super) fn hash<D: sha2::Digest>(bytes: &[u8]) -> Vec<u8> {
    D::digest(bytes).to_vec()
}

/// ECDSA on P-521, with a hash and its identifier.
#[derive(Debug)]
struct P521(AlgorithmIdentifier, Hash);

impl SignatureVerificationAlgorithm for P521 {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let key = VerifyingKey::from_sec1_bytes(key).map_err(|_| InvalidSignature)?;
        let signature = Signature::from_der(signature).map_err(|_| InvalidSignature)?;
        key.verify_prehash(&self.1(message), &signature).map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.0
    }
}

/// One of ring's PSS algorithms, for a key that is marked as being for PSS alone.
#[derive(Debug)]
struct PssKey(Algorithm);

impl SignatureVerificationAlgorithm for PssKey {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        self.0.verify_signature(key, message, signature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        PSS_KEY
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.0.signature_alg_id()
    }
}

/// Key exchange on P-521. TLS 1.2 takes a certificate on that curve only from a client that has it.
#[derive(Debug)]
struct P521Group;

struct P521Exchange(EphemeralSecret, Sec1Point);

impl SupportedKxGroup for P521Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, rustls::Error> {
        let secret =
            EphemeralSecret::try_generate().map_err(|_| rustls::Error::FailedToGetRandomBytes)?;
        let public = Sec1Point::from(secret.public_key());
        Ok(Box::new(P521Exchange(secret, public)))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

impl ActiveKeyExchange for P521Exchange {
    fn complete(self: Box<Self>, peer: &[u8]) -> Result<SharedSecret, rustls::Error> {
        let peer = PublicKey::from_sec1_bytes(peer).map_err(|_| PeerMisbehaved::InvalidKeyShare)?;
        Ok(self.0.diffie_hellman(&peer).raw_secret_bytes().as_slice().into())
    }

    fn pub_key(&self) -> &[u8] {
        self.1.as_bytes()
    }

    fn group(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}
