//! The process's one source of embeddings.
//!
//! Invariant: nothing is built, loaded or downloaded until the first text is embedded, and every
//! vector handed out is finite and of the configured length.

use std::hash::{BuildHasher, Hash, RandomState};
use std::num::NonZeroUsize;
use std::sync::Mutex;

use lru::LruCache;
use pgvector::Vector;

use super::endpoint::Endpoint;
#[cfg(feature = "local-embeddings")]
use super::local::LocalModel;
use super::outcome::{Embedded, EmbeddingError, Outcome, Purpose};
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
    has_model: bool,
    queries: Mutex<LruCache<(u64, String), Embedded>>,
    scopes: RandomState,
}

/// The embedder as one caller uses it. What it remembers, which makes an answer quicker, would
/// tell another caller what was searched for; so each has a memory of its own.
#[derive(Clone, Copy)]
pub struct ScopedEmbedder<'e> {
    shared: &'e Embedder,
    scope: u64,
}

struct Configured {
    backend: Backend,
    dimensions: Option<usize>,
    query_prefix: Option<String>,
    document_prefix: Option<String>,
}

enum Backend {
    Endpoint(Box<Endpoint>),
    #[cfg(feature = "local-embeddings")]
    Local(LocalModel),
}

impl Embedder {
    /// Combines the config file's section with the `EMBEDDING_*` variables, which it overrides.
    pub fn new(options: EmbeddingOptions, variable: impl Fn(&str) -> Option<String>) -> Self {
        let model = options.model.clone().or_else(|| variable("EMBEDDING_MODEL"));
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
        Self {
            configured,
            has_model: model.is_some_and(|model| !model.trim().is_empty()),
            queries: Mutex::new(LruCache::sparse(CACHED_QUERIES)),
            scopes: RandomState::new(),
        }
    }

    /// Whether the operator named a model, even if some other setting is wrong.
    pub fn has_model(&self) -> bool {
        self.has_model
    }

    /// Says where embeddings come from, or what is wrong with the settings. Contacts nothing.
    pub fn describe(&self) -> Result<String, EmbeddingError> {
        Ok(match &self.configured()?.backend {
            Backend::Endpoint(endpoint) => endpoint.to_string(),
            #[cfg(feature = "local-embeddings")]
            Backend::Local(model) => model.to_string(),
        })
    }

    /// The embedder for whoever `scope` stands for.
    pub fn scoped(&self, scope: impl Hash) -> ScopedEmbedder<'_> {
        ScopedEmbedder { shared: self, scope: self.scopes.hash_one(scope) }
    }

    fn configured(&self) -> Result<&Configured, EmbeddingError> {
        self.configured.as_ref().map_err(Clone::clone)
    }
}

impl ScopedEmbedder<'_> {
    /// One vector for each search string. Those not seen lately are embedded together.
    pub async fn queries(self, texts: &[&str]) -> Result<Vec<Embedded>, EmbeddingError> {
        let key = |text: &str| (self.scope, text.to_owned());
        let cached: Vec<Option<Embedded>> = {
            let mut cache = lock(&self.shared.queries);
            texts.iter().map(|text| cache.get(&key(text)).cloned()).collect()
        };
        let missing: Vec<&str> = (texts.iter().zip(&cached))
            .filter_map(|(text, vector)| vector.is_none().then_some(*text))
            .collect();
        let mut fresh = self.embed(Purpose::Query, &missing).await?.into_iter();

        let mut cache = lock(&self.shared.queries);
        let mut remember = |text: &str| {
            let embedded = fresh.next().expect("one outcome for each text")?;
            if text.len() <= MAX_CACHED_QUERY_BYTES {
                cache.put(key(text), embedded.clone());
            }
            Ok(embedded)
        };
        texts
            .iter()
            .zip(cached)
            .map(|(text, vector)| vector.map_or_else(|| remember(text), Ok))
            .collect()
    }

    /// One outcome for each text to be stored. The outer error means that the source itself failed.
    pub async fn documents(self, texts: &[&str]) -> Result<Vec<Outcome>, EmbeddingError> {
        // Once stored, such a row would look filled, and no search by cosine would ever find it.
        let refuse_zeros = |embedded: Embedded| {
            let is_zero = embedded.vector.as_slice().iter().all(|value| *value == 0.0);
            let zeros = || EmbeddingError("the model returned a vector that is all zeros".into());
            if is_zero { Err(zeros()) } else { Ok(embedded) }
        };
        let outcomes = self.embed(Purpose::Document, texts).await?;
        Ok(outcomes.into_iter().map(|outcome| outcome.and_then(refuse_zeros)).collect())
    }

    async fn embed(self, purpose: Purpose, texts: &[&str]) -> Result<Vec<Outcome>, EmbeddingError> {
        let configured = self.shared.configured()?;
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        if texts.iter().any(|text| text.is_empty()) {
            return Err(EmbeddingError("empty text cannot be embedded".into()));
        }
        let prefix = match purpose {
            Purpose::Query => configured.query_prefix.as_deref(),
            Purpose::Document => configured.document_prefix.as_deref(),
        };
        let texts = texts.iter().map(|text| [prefix.unwrap_or_default(), text].concat()).collect();
        let outcomes = match &configured.backend {
            Backend::Endpoint(endpoint) => endpoint.embed(self.scope, texts).await?,
            // The operator's prefix takes the place of the model's own prompt.
            #[cfg(feature = "local-embeddings")]
            Backend::Local(model) => {
                let prompted = prefix.is_none().then_some(purpose);
                model.embed(prompted, texts).await?.into_iter().map(Ok).collect()
            }
        };
        outcomes.iter().flatten().try_for_each(|embedded| configured.check(&embedded.vector))?;
        Ok(outcomes)
    }
}

/// The text form of `vector` and `halfvec`, which for finite numbers is also JSON's.
pub fn vector_text(values: &[f32]) -> String {
    serde_json::to_string(values).expect("numbers always serialize")
}

impl Configured {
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
