//! The embedding settings: the config file's `embeddings:` section over the `EMBEDDING_*` variables.

use std::fmt;
use std::num::NonZeroUsize;
use std::time::Duration;

use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;

use super::outcome::EmbeddingError;
use crate::web;

const DEFAULT_TIMEOUT_MS: usize = 30_000;
const DEFAULT_MAX_RESPONSE_BYTES: usize = 50 * 1024 * 1024;
const DEFAULT_BATCH_SIZE: usize = 32;

/// The config file's `embeddings:` section. Each key `x` stands for the variable `EMBEDDING_X`.
#[derive(Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EmbeddingOptions {
    /// An OpenAI-compatible `/v1/embeddings` endpoint.
    pub url: Option<String>,
    /// The endpoint's name for it, or `local:` and a Hugging Face name or a folder.
    pub model: Option<String>,
    /// Sent as a bearer token; best written as `${VAR}`.
    pub api_key: Option<String>,
    /// The length that every vector must have.
    pub dimensions: Option<NonZeroUsize>,
    /// For one request, its retries included; by default 30000.
    pub timeout_ms: Option<NonZeroUsize>,
    /// The longest reply; by default 52428800.
    pub max_response_bytes: Option<NonZeroUsize>,
    /// The most texts in a request; by default 32.
    pub batch_size: Option<NonZeroUsize>,
    /// Put before each text that is searched for.
    pub query_prefix: Option<String>,
    /// Put before each text that is stored.
    pub document_prefix: Option<String>,
}

// Written out, because the key and the URL are secrets.
impl fmt::Debug for EmbeddingOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("EmbeddingOptions")
            .field("model", &self.model)
            .finish_non_exhaustive()
    }
}

/// The settings, complete and checked.
pub(super) struct Settings {
    pub source: Source,
    pub dimensions: Option<usize>,
    pub query_prefix: Option<String>,
    pub document_prefix: Option<String>,
}

pub(super) enum Source {
    Endpoint(EndpointSettings),
    /// A Hugging Face name or a folder.
    #[cfg(feature = "local-embeddings")]
    Local(String),
}

pub(super) struct EndpointSettings {
    pub url: Url,
    pub model: String,
    pub api_key: Option<String>,
    /// For one request, its retries included.
    pub timeout: Duration,
    pub max_response_bytes: usize,
    pub batch_size: usize,
}

impl Settings {
    pub fn resolve(
        options: EmbeddingOptions,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, EmbeddingError> {
        let text = |option: Option<String>, name: &str| {
            let value = option.or_else(|| variable(name))?;
            Some(value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let number = |option: Option<NonZeroUsize>, name: &str| {
            let Some(value) = text(option.map(|number| number.to_string()), name) else {
                return Ok(None);
            };
            value.parse().map(|number: NonZeroUsize| Some(number.get())).map_err(|_| {
                EmbeddingError(format!("{name} must be a whole number above 0, not `{value}`"))
            })
        };
        // A prefix usually ends in a space, so it is not trimmed.
        let prefix = |option: Option<String>, name| option.or_else(|| variable(name));

        let Some(model) = text(options.model, "EMBEDDING_MODEL") else {
            return Err(EmbeddingError(
                "no embedding model is set: give the server EMBEDDING_URL and EMBEDDING_MODEL for an \
                 OpenAI-compatible endpoint, or EMBEDDING_MODEL=local:sentence-transformers/all-MiniLM-L6-v2"
                    .into(),
            ));
        };
        let source = match model.strip_prefix("local:") {
            #[cfg(feature = "local-embeddings")]
            Some(name) => Source::Local(name.trim().to_owned()),
            #[cfg(not(feature = "local-embeddings"))]
            Some(_) => return Err(EmbeddingError("this build cannot run `local:` models; it lacks the cargo feature `local-embeddings`".into())),
            None => {
                let timeout_ms = number(options.timeout_ms, "EMBEDDING_TIMEOUT_MS")?;
                let max_bytes = number(options.max_response_bytes, "EMBEDDING_MAX_RESPONSE_BYTES")?;
                let batch_size = number(options.batch_size, "EMBEDDING_BATCH_SIZE")?;
                Source::Endpoint(EndpointSettings {
                    url: parse_url(text(options.url, "EMBEDDING_URL"), &model)?,
                    model,
                    api_key: text(options.api_key, "EMBEDDING_API_KEY"),
                    timeout: Duration::from_millis(timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS) as u64),
                    max_response_bytes: max_bytes.unwrap_or(DEFAULT_MAX_RESPONSE_BYTES),
                    batch_size: batch_size.unwrap_or(DEFAULT_BATCH_SIZE),
                })
            }
        };
        Ok(Self {
            source,
            dimensions: number(options.dimensions, "EMBEDDING_DIMENSIONS")?,
            query_prefix: prefix(options.query_prefix, "EMBEDDING_QUERY_PREFIX"),
            document_prefix: prefix(options.document_prefix, "EMBEDDING_DOCUMENT_PREFIX"),
        })
    }
}

fn parse_url(url: Option<String>, model: &str) -> Result<Url, EmbeddingError> {
    let Some(url) = url else {
        return Err(EmbeddingError(format!(
            "EMBEDDING_URL is not set: set it to the endpoint that serves `{model}`, or write \
             EMBEDDING_MODEL=local:<Hugging Face name or folder> to run a model in process"
        )));
    };
    // The value is not echoed: it may hold a password.
    web::url(&url).ok_or_else(|| {
        EmbeddingError(
            "EMBEDDING_URL must be a full URL, such as http://localhost:11434/v1/embeddings".into(),
        )
    })
}
