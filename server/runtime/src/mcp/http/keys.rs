//! Fetches an issuer's public keys, and follows their rotation.
//!
//! Only the operator's settings and the issuer's metadata say where to look, never a token.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jsonwebtoken::jwk::{Jwk, KeyAlgorithm, PublicKeyUse};
use jsonwebtoken::{DecodingKey, Header};
use reqwest::{Url, redirect};
use serde_json::Value;
use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;

use super::origins::is_loopback;
use crate::lock;
use crate::web;

/// Keys this old are fetched again in the background, so that a withdrawn one stops working.
const REFRESH_AGE: Duration = Duration::from_secs(300);
/// How long the keys serve while the issuer is down.
const MAX_AGE: Duration = Duration::from_secs(3_600);
/// However many bad tokens arrive, the issuer is asked no more often than this.
const FETCH_INTERVAL: Duration = Duration::from_secs(1);
const FETCH_TIME: Duration = Duration::from_secs(5);
const MAX_DOCUMENT_BYTES: usize = 1 << 20;

/// Where the search for keys starts.
pub(super) enum Source {
    Keys(Url),
    Issuer(Url),
}

pub(super) struct Keys {
    issuer: String,
    source: Source,
    latest: Mutex<Option<Arc<KeySet>>>,
    /// When the last fetch began. Whoever holds this lock is the one who fetches.
    asked: Arc<tokio::sync::Mutex<Option<Instant>>>,
}

/// The signing keys of one fetch.
pub(super) struct KeySet {
    keys: Vec<(Jwk, DecodingKey)>,
    fetched: Instant,
}

impl Keys {
    pub fn new(issuer: String, source: Source) -> Arc<Self> {
        Arc::new(Self { issuer, source, latest: Mutex::default(), asked: Arc::default() })
    }

    /// The keys at hand, without waiting.
    pub fn current(self: &Arc<Self>) -> Option<Arc<KeySet>> {
        let keys = self.usable()?;
        if keys.fetched.elapsed() > REFRESH_AGE
            && let Ok(asked) = Arc::clone(&self.asked).try_lock_owned()
        {
            tokio::spawn(Arc::clone(self).renew(asked));
        }
        Some(keys)
    }

    /// The keys after a fetch that began no earlier than this call. Callers that wait share one.
    pub async fn refreshed(self: &Arc<Self>) -> Option<Arc<KeySet>> {
        let wanted = Instant::now();
        let asked = Arc::clone(&self.asked).lock_owned().await;
        if asked.is_none_or(|asked| asked < wanted) {
            // On a task of its own, since others count on this fetch even if our client hangs up.
            let _ = tokio::spawn(Arc::clone(self).renew(asked)).await;
        }
        self.usable()
    }

    fn usable(&self) -> Option<Arc<KeySet>> {
        lock(&self.latest).clone().filter(|keys| keys.fetched.elapsed() < MAX_AGE)
    }

    async fn renew(self: Arc<Self>, mut asked: OwnedMutexGuard<Option<Instant>>) {
        if let Some(earlier) = *asked {
            tokio::time::sleep_until(earlier + FETCH_INTERVAL).await;
        }
        *asked = Some(Instant::now());
        match self.fetch().await {
            Ok(keys) => *lock(&self.latest) = Some(Arc::new(keys)),
            Err(cause) => tracing::warn!(cause, "cannot fetch the issuer's keys"),
        }
    }

    async fn fetch(&self) -> Result<KeySet, String> {
        let url = match &self.source {
            Source::Keys(url) => url.clone(),
            Source::Issuer(issuer) => self.discover(issuer).await?,
        };
        let document = get(&url).await?;
        let listed = document.get("keys").and_then(Value::as_array);
        let listed = listed.ok_or_else(|| format!("{} lists no `keys`", web::printable(&url)))?;
        // A key of a kind that we do not know must not spoil the others.
        let keys = listed
            .iter()
            .filter_map(|key| serde_json::from_value::<Jwk>(key.clone()).ok())
            .filter(|jwk| matches!(jwk.common.public_key_use, None | Some(PublicKeyUse::Signature)))
            .filter_map(|jwk| DecodingKey::from_jwk(&jwk).ok().map(|key| (jwk, key)));
        Ok(KeySet { keys: keys.collect(), fetched: Instant::now() })
    }

    /// Looks for the issuer's metadata in each place that MCP allows, the most common first.
    async fn discover(&self, issuer: &Url) -> Result<Url, String> {
        let path = issuer.path().trim_end_matches('/');
        let mut places = vec![
            format!("{path}/.well-known/openid-configuration"),
            format!("/.well-known/oauth-authorization-server{path}"),
        ];
        places
            .extend((!path.is_empty()).then(|| format!("/.well-known/openid-configuration{path}")));
        let (mut url, mut causes) = (issuer.clone(), Vec::new());
        for place in places {
            url.set_path(&place);
            match get(&url).await.and_then(|metadata| self.keys_url(&metadata)) {
                Ok(found) => return Ok(found),
                Err(cause) => causes.push(cause),
            }
        }
        Err(format!("{}; set --jwks-url", causes.join(", and ")))
    }

    fn keys_url(&self, metadata: &Value) -> Result<Url, String> {
        if metadata["issuer"] != self.issuer.as_str() {
            return Err(format!("--jwt-issuer differs from the metadata's {}", metadata["issuer"]));
        }
        let url = metadata["jwks_uri"].as_str().and_then(web::url);
        url.filter(is_safe_source).ok_or_else(|| "the metadata has no https `jwks_uri`".to_owned())
    }
}

impl KeySet {
    /// The keys that could have signed a token with this header.
    pub fn candidates(&self, header: &Header) -> impl Iterator<Item = &DecodingKey> {
        let fits = |(jwk, key): &&(Jwk, DecodingKey)| {
            (header.kid.is_none() || header.kid == jwk.common.key_id)
                && key.family() == header.alg.family()
                && jwk.common.key_algorithm.is_none_or(|own| own == KeyAlgorithm::from(header.alg))
        };
        self.keys.iter().filter(fits).map(|(_, key)| key)
    }
}

/// Whether nobody on the way could put their own keys in the reply.
pub(super) fn is_safe_source(url: &Url) -> bool {
    url.scheme() == "https" || url.host_str().is_some_and(is_loopback)
}

async fn get(url: &Url) -> Result<Value, String> {
    let read = async {
        let client = web::builder(url).redirect(redirect::Policy::none()).timeout(FETCH_TIME);
        let request = client.build().map_err(web::cause)?.get(url.clone());
        let response = request.send().await.map_err(web::cause)?;
        if !response.status().is_success() {
            return Err(format!("it answered {}", response.status()));
        }
        let body = web::body(response, MAX_DOCUMENT_BYTES).await.map_err(web::cause)?;
        let body = body.ok_or("its reply is over 1 MiB")?;
        serde_json::from_slice(&body).map_err(|_| "its reply is not JSON".to_owned())
    };
    read.await.map_err(|cause| format!("{}: {cause}", web::printable(url)))
}
