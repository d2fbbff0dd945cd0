//! Verifies a JWT: its signature, issuer, audience, lifetime and scopes.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, Weak};
use std::time::UNIX_EPOCH;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{AlgorithmFamily, Header, Validation};
use lru::LruCache;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::keys::{KeySet, Keys, Source};
use crate::engine::has_scope;
use crate::lock;

/// How far the issuer's clock may be from ours.
const LEEWAY_S: f64 = 10.0;
/// A signature costs more to check than a small query to run, so the verdict is kept.
const VERDICTS_KEPT: NonZeroUsize = NonZeroUsize::new(10_000).expect("not zero");
const UNSIGNED: Rejection = Rejection::Invalid("the token is not a JWT signed with a public key");
const INCOMPLETE: Rejection =
    Rejection::Invalid("the token must have `iss`, `aud`, `sub` and `exp`, each well formed");
const BAD_SIGNATURE: Rejection = Rejection::Invalid("no key of the issuer signed the token");

type Claims = Arc<Map<String, Value>>;

/// A token's SHA-256. Comparing these hides the token's length too.
pub(super) type Fingerprint = [u8; 32];

pub(super) fn fingerprint(token: &str) -> Fingerprint {
    Sha256::digest(token).into()
}

/// The one issuer whose tokens are accepted.
pub(super) struct Issuer {
    pub name: String,
    pub scopes: Vec<String>,
    audiences: Vec<String>,
    keys: Arc<Keys>,
    verified: Mutex<LruCache<Fingerprint, Verified>>,
}

#[derive(PartialEq, Eq)]
pub(super) enum Rejection {
    Invalid(&'static str),
    Scope,
    NoKeys,
}

/// Holds until the token expires, or the keys are fetched again.
struct Verified {
    claims: Claims,
    expires_s: f64,
    keys: Weak<KeySet>,
}

impl Issuer {
    pub fn new(name: String, audiences: Vec<String>, scopes: Vec<String>, source: Source) -> Self {
        let keys = Keys::new(name.clone(), source);
        Self {
            name,
            scopes,
            audiences,
            keys,
            verified: Mutex::new(LruCache::sparse(VERDICTS_KEPT)),
        }
    }

    /// The claims of a good token, which always have a subject.
    pub async fn verify(&self, token: &str, fingerprint: Fingerprint) -> Result<Claims, Rejection> {
        let keys = self.keys.current();
        if let (Some(keys), Some(known)) = (&keys, lock(&self.verified).get(&fingerprint))
            && std::ptr::eq(known.keys.as_ptr(), Arc::as_ptr(keys))
            && now_s() < known.expires_s
        {
            return Ok(Arc::clone(&known.claims));
        }
        let header = jsonwebtoken::decode_header(token).map_err(|_| UNSIGNED)?;
        // With a shared secret, anyone who has read the public keys could sign.
        if header.alg.family() == AlgorithmFamily::Hmac {
            return Err(UNSIGNED);
        }
        let verified = match keys.map(|keys| self.check(token, &header, &keys)) {
            // The issuer may have a new key.
            None | Some(Err(BAD_SIGNATURE)) => {
                let keys = Box::pin(self.keys.refreshed()).await.ok_or(Rejection::NoKeys)?;
                self.check(token, &header, &keys)
            }
            Some(verdict) => verdict,
        }?;
        let claims = Arc::clone(&verified.claims);
        lock(&self.verified).put(fingerprint, verified);
        Ok(claims)
    }

    fn check(
        &self,
        token: &str,
        header: &Header,
        keys: &Arc<KeySet>,
    ) -> Result<Verified, Rejection> {
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["iss", "aud", "sub"]);
        validation.set_issuer(&[&self.name]);
        validation.set_audience(&self.audiences);
        // The library cannot read a time with a fraction while serde_json keeps all digits.
        validation.validate_exp = false;
        let claims = keys
            .candidates(header)
            .map(|key| jsonwebtoken::decode::<Map<_, _>>(token, key, &validation))
            .map(|outcome| outcome.map(|data| data.claims).map_err(|error| rejection(error.kind())))
            .find(|outcome| outcome.as_ref().err() != Some(&BAD_SIGNATURE))
            .unwrap_or(Err(BAD_SIGNATURE))?;
        if claims.get("sub").and_then(Value::as_str).is_none_or(str::is_empty) {
            return Err(Rejection::Invalid("the token's `sub` is empty"));
        }
        let expires_s = check_lifetime(&claims)?;
        if !self.scopes.iter().all(|scope| has_scope(&claims, scope)) {
            return Err(Rejection::Scope);
        }
        Ok(Verified { claims: Arc::new(claims), expires_s, keys: Arc::downgrade(keys) })
    }
}

fn rejection(kind: &ErrorKind) -> Rejection {
    match kind {
        ErrorKind::InvalidIssuer => Rejection::Invalid("the token is from another issuer"),
        ErrorKind::InvalidAudience => Rejection::Invalid("the token is for another audience"),
        ErrorKind::MissingRequiredClaim(_) | ErrorKind::InvalidClaimFormat(_) => INCOMPLETE,
        _ => BAD_SIGNATURE,
    }
}

/// Gives `exp`, if the token is valid now.
fn check_lifetime(claims: &Map<String, Value>) -> Result<f64, Rejection> {
    let time = |name| claims.get(name).map(|time| time.as_f64().ok_or(INCOMPLETE)).transpose();
    let expires_s = time("exp")?.ok_or(INCOMPLETE)?;
    if expires_s + LEEWAY_S < now_s() {
        return Err(Rejection::Invalid("the token has expired"));
    }
    if time("nbf")?.is_some_and(|starts_s| starts_s - LEEWAY_S > now_s()) {
        return Err(Rejection::Invalid("the token is not valid yet"));
    }
    Ok(expires_s)
}

/// With a clock that is unreadable, every token has expired.
fn now_s() -> f64 {
    UNIX_EPOCH.elapsed().map_or(f64::INFINITY, |time| time.as_secs_f64())
}
