//! The server's secret, and names that nobody can guess.
//!
//! Invariant: the secret itself never leaves this file. Each purpose has a key of its own, from
//! which neither the secret nor another key can be worked out.

use std::sync::OnceLock;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::{Error, Result};

const NAME_BYTES: usize = 16;
const SHORT_SECRET_BYTES: usize = 16;

/// `PGWRIGHT_SECRET`, or else a random one that lasts as long as the process.
pub struct Secret {
    root: OnceLock<Key>,
    is_shared: bool,
}

/// A key for one purpose.
#[derive(Clone)]
pub struct Key([u8; 32]);

impl Secret {
    /// The variable that holds it.
    pub const VARIABLE: &str = "PGWRIGHT_SECRET";

    /// The operator's secret. With none, one is made on first use.
    pub fn new(given: Option<&str>) -> Self {
        // A value that was read from a file often ends in a line break.
        let given = given.map(str::trim).filter(|text| !text.is_empty());
        if given.is_some_and(|text| text.len() < SHORT_SECRET_BYTES) {
            let name = Self::VARIABLE;
            tracing::warn!("{name} is short enough to guess; `openssl rand -hex 32` makes one");
        }
        let root = given.map(|text| Key(Key([0; 32]).sign(&[text.as_bytes()])));
        Self { is_shared: root.is_some(), root: root.map_or_else(OnceLock::new, OnceLock::from) }
    }

    /// Whether the operator set it, so that other processes can have the same.
    pub fn is_shared(&self) -> bool {
        self.is_shared
    }

    /// The key for a purpose.
    pub fn key(&self, purpose: &'static str) -> Result<Key> {
        let root = match self.root.get() {
            Some(root) => root,
            None => random().map(|bytes| self.root.get_or_init(|| Key(bytes)))?,
        };
        Ok(Key(root.sign(&[purpose.as_bytes()])))
    }
}

impl Key {
    /// The key itself, for a hash that is worked out elsewhere.
    pub fn bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// The HMAC-SHA256 of a list. No other way of dividing the same bytes has the same signature.
    pub fn sign(&self, parts: &[&[u8]]) -> [u8; 32] {
        self.mac(parts).finalize().into_bytes().into()
    }

    /// Whether [`Self::sign`] gives this signature, found in constant time.
    pub fn has_signed(&self, parts: &[&[u8]], signature: &[u8]) -> bool {
        self.mac(parts).verify_slice(signature).is_ok()
    }

    fn mac(&self, parts: &[&[u8]]) -> Hmac<Sha256> {
        let mac = Hmac::new_from_slice(&self.0).expect("HMAC takes a key of any length");
        parts.iter().fold(mac, |mac: Hmac<Sha256>, part| {
            mac.chain_update((part.len() as u64).to_be_bytes()).chain_update(part)
        })
    }
}

/// 128 random bits, in hexadecimal.
pub fn generate() -> Result<String> {
    random::<NAME_BYTES>().map(hex::encode)
}

/// Whether [`generate`] could have given this text.
pub(crate) fn has_form(text: &str) -> bool {
    text.len() == NAME_BYTES * 2 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn random<const BYTES: usize>() -> Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::Secret;

    #[test]
    fn only_the_same_secret_and_purpose_give_the_same_key() {
        let key = |given, purpose| *Secret::new(given).key(purpose).unwrap().bytes();
        assert_eq!(key(Some("one"), "a"), key(Some("one\n"), "a"));
        assert_ne!(key(Some("one"), "a"), key(Some("one"), "b"));
        assert_ne!(key(Some("one"), "a"), key(Some("two"), "a"));
        assert_ne!(key(Some(" "), "a"), key(Some(" "), "a"));
        let own = Secret::new(None);
        assert_eq!(own.key("a").unwrap().bytes(), own.key("a").unwrap().bytes());
    }

    #[test]
    fn a_signature_covers_where_the_parts_divide() {
        let key = Secret::new(None).key("a").unwrap();
        let signature = key.sign(&[b"ab", b"c"]);
        assert!(key.has_signed(&[b"ab", b"c"], &signature));
        assert!(!key.has_signed(&[b"a", b"bc"], &signature));
        assert!(!key.has_signed(&[b"ab", b"c"], &signature[..31]));
    }
}
