//! The process's one source of embeddings.
//!
//! Invariant: nothing is built, loaded or downloaded until the first text is embedded, and every
//! vector handed out is finite and of the configured length.

use std::num::NonZeroUsize;
use std::sync::Mutex;

use lru::LruCache;
use pgvector::Vector;

use super::endpoint::Endpoint;
#[cfg(feature = "local-embeddings")]
use super::local::LocalModel;
use super::outcome::{EmbeddingError, Outcome};
use super::settings::{EmbeddingOptions, Settings, Source};
use crate::lock;

/// How many query vectors are remembered.
const CACHED_QUERIES: NonZeroUsize = NonZeroUsize::new(256).expect("not zero");
/// Longer queries are rarely repeated, and would let callers fill the memory.
const MAX_CACHED_QUERY_BYTES: usize = 4_096;

/// The process's source of embeddings.
pub struct Embedder {
    // Wrong settings fail the calls that need them, and leave the other tools working.
    configured: Result<Configured, EmbeddingError>,
    queries: Mutex<LruCache<String, Vector>>,
}

struct Configured {
    backend: Backend,
    dimensions: Option<usize>,
    query_prefix: String,
    document_prefix: String,
}

enum Backend {
    Endpoint(Box<Endpoint>),
    #[cfg(feature = "local-embeddings")]
    Local(LocalModel),
}

impl Embedder {
    /// Combines the config file's section with the `EMBEDDING_*` variables, which it overrides.
    pub fn new(options: EmbeddingOptions, variable: impl Fn(&str) -> Option<String>) -> Self {
        let configured = Settings::resolve(options, &variable).map(|settings| Configured {
            backend: match settings.source {
                Source::Endpoint(endpoint) => Backend::Endpoint(Box::new(Endpoint::new(endpoint))),
                #[cfg(feature = "local-embeddings")]
                Source::Local(model) => Backend::Local(LocalModel::new(model, &variable)),
            },
            dimensions: settings.dimensions,
            query_prefix: settings.query_prefix,
            document_prefix: settings.document_prefix,
        });
        Self { configured, queries: Mutex::new(LruCache::sparse(CACHED_QUERIES)) }
    }

    /// Says where embeddings come from, or what is wrong with the settings. Contacts nothing.
    pub fn describe(&self) -> Result<String, EmbeddingError> {
        Ok(match &self.configured()?.backend {
            Backend::Endpoint(endpoint) => endpoint.to_string(),
            #[cfg(feature = "local-embeddings")]
            Backend::Local(model) => model.to_string(),
        })
    }

    /// One vector for each search string. Those not seen lately are embedded together.
    pub async fn queries(&self, texts: &[&str]) -> Result<Vec<Vector>, EmbeddingError> {
        let configured = self.configured()?;
        let cached: Vec<Option<Vector>> = {
            let mut cache = lock(&self.queries);
            texts.iter().map(|text| cache.get(*text).cloned()).collect()
        };
        let missing: Vec<&str> = (texts.iter().zip(&cached))
            .filter_map(|(text, vector)| vector.is_none().then_some(*text))
            .collect();
        let mut fresh = configured.embed(&configured.query_prefix, &missing).await?.into_iter();

        let mut cache = lock(&self.queries);
        let mut remember = |text: &str| {
            let vector = fresh.next().expect("one outcome for each text")?;
            if text.len() <= MAX_CACHED_QUERY_BYTES {
                cache.put(text.to_owned(), vector.clone());
            }
            Ok(vector)
        };
        texts
            .iter()
            .zip(cached)
            .map(|(text, vector)| vector.map_or_else(|| remember(text), Ok))
            .collect()
    }

    /// One outcome for each text to be stored. The outer error means that the source itself failed.
    pub async fn documents(&self, texts: &[&str]) -> Result<Vec<Outcome>, EmbeddingError> {
        let configured = self.configured()?;
        configured.embed(&configured.document_prefix, texts).await
    }

    fn configured(&self) -> Result<&Configured, EmbeddingError> {
        self.configured.as_ref().map_err(Clone::clone)
    }
}

/// The text form of `vector` and `halfvec`, which for finite numbers is also JSON's.
pub fn vector_text(values: &[f32]) -> String {
    serde_json::to_string(values).expect("numbers always serialize")
}

impl Configured {
    async fn embed(&self, prefix: &str, texts: &[&str]) -> Result<Vec<Outcome>, EmbeddingError> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        if texts.iter().any(|text| text.is_empty()) {
            return Err(EmbeddingError("empty text cannot be embedded".into()));
        }
        let texts: Vec<String> = texts.iter().map(|text| format!("{prefix}{text}")).collect();
        let outcomes = match &self.backend {
            Backend::Endpoint(endpoint) => endpoint.embed(texts).await?,
            #[cfg(feature = "local-embeddings")]
            Backend::Local(model) => model.embed(texts).await?.into_iter().map(Ok).collect(),
        };
        outcomes.iter().flatten().try_for_each(|vector| self.check(vector))?;
        Ok(outcomes)
    }

    fn check(&self, vector: &Vector) -> Result<(), EmbeddingError> {
        let values = vector.as_slice();
        let problem = match self.dimensions {
            _ if values.is_empty() => "an empty vector".to_owned(),
            _ if !values.iter().all(|value| value.is_finite()) => {
                "a value that is not finite".into()
            }
            Some(expected) if expected != values.len() => {
                format!("{} dimensions, but EMBEDDING_DIMENSIONS is {expected}", values.len())
            }
            _ => return Ok(()),
        };
        Err(EmbeddingError(format!("the model returned {problem}")))
    }
}
