//! The client of an OpenAI-compatible `/v1/embeddings` endpoint.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use lru::LruCache;
use pgvector::Vector;
use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder, redirect};
use serde_json::json;
use sha2::{Digest as _, Sha256};
use tokio::sync::OnceCell;

use super::outcome::{Embedded, EmbeddingError, Outcome};
use super::reply;
use super::settings::EndpointSettings;
use crate::lock;
use crate::web;

const REMEMBERED_REFUSALS: NonZeroUsize = NonZeroUsize::new(1_024).expect("not zero");
/// The endpoint's limits may be raised, so a refusal is not kept for ever.
const REFUSAL_LIFETIME: Duration = Duration::from_secs(300);
const MAX_ATTEMPTS: u32 = 4;
/// A 500 is as often the text's fault as the server's, and the search for that text repeats it.
const MAX_ATTEMPTS_AFTER_500: u32 = 2;
/// llama.cpp and Ollama answer 500 to a text that is too long, with one of these words.
const TOO_LONG: [&str; 4] = ["too large", "too long", "context length", "exceeds"];
const FIRST_BACKOFF: Duration = Duration::from_millis(200);
/// Keeps a request under OpenAI's 300,000 tokens, whatever the language.
const MAX_BATCH_BYTES: usize = 256 * 1024;

pub(super) struct Endpoint {
    settings: EndpointSettings,
    client: OnceCell<Client>,
    /// Lowered once the endpoint has shown that it takes fewer texts in a request.
    batch_size: AtomicUsize,
    /// Cleared once the endpoint has refused `encoding_format: float`, as Voyage does.
    names_format: AtomicBool,
    /// The texts that it refused lately, by their digests, with when and why.
    refused: Mutex<LruCache<Digest, (Instant, EmbeddingError)>>,
}

type Digest = [u8; 32];

/// Why a request failed, by what might cure it.
enum RequestError {
    /// Fewer or other texts might be accepted.
    Refused(String),
    /// The same request might succeed later.
    Transient {
        cause: String,
        wait: Option<Duration>,
    },
    /// The server failed, perhaps over one of the texts.
    Internal(String),
    Fatal(String),
}

impl Endpoint {
    pub fn new(settings: EndpointSettings) -> Self {
        Self {
            batch_size: settings.batch_size.into(),
            settings,
            client: OnceCell::new(),
            names_format: true.into(),
            refused: Mutex::new(LruCache::sparse(REMEMBERED_REFUSALS)),
        }
    }

    /// One outcome for each text. A text that was refused lately in this scope is not sent again.
    pub async fn embed(
        &self,
        scope: u64,
        texts: Vec<String>,
    ) -> Result<Vec<Outcome>, EmbeddingError> {
        let digest = |text: &String| {
            Digest::from(Sha256::new_with_prefix(scope.to_le_bytes()).chain_update(text).finalize())
        };
        let recall = |text| {
            let (at, error) = lock(&self.refused).get(&digest(text)).cloned()?;
            (at.elapsed() < REFUSAL_LIFETIME).then_some(Err(error))
        };
        let known: Vec<Option<Outcome>> = texts.iter().map(recall).collect();
        let unknown = texts.into_iter().zip(&known).filter(|(_, known)| known.is_none());
        let unknown: Vec<String> = unknown.map(|(text, _)| text).collect();
        let outcomes = self.send(&unknown).await?;
        for (text, outcome) in unknown.iter().zip(&outcomes) {
            if let Err(error) = outcome {
                lock(&self.refused).put(digest(text), (Instant::now(), error.clone()));
            }
        }
        let mut outcomes = outcomes.into_iter();
        Ok(known.into_iter().filter_map(|known| known.or_else(|| outcomes.next())).collect())
    }

    /// Sends the texts in batches. A refused batch is halved until it fits, or until the text at
    /// fault stands alone; that text then gets the error.
    async fn send(&self, texts: &[String]) -> Result<Vec<Outcome>, EmbeddingError> {
        let mut outcomes = Vec::with_capacity(texts.len());
        let mut answers = false;
        let mut rest = texts;
        // The last refused batch: its size, and how many of its texts are still to be sent.
        let mut suspect: Option<(usize, usize)> = None;
        while !rest.is_empty() {
            let most = match suspect {
                Some((size, unsent)) => size.div_ceil(2).min(unsent),
                None => self.batch_size.load(Ordering::Relaxed),
            };
            let (batch, after) = rest.split_at(batch_length(rest, most));
            match self.request(batch).await {
                Ok(vectors) => {
                    outcomes.extend(
                        vectors
                            .into_iter()
                            .map(|vector| Ok(Embedded { vector, cut_at_tokens: None })),
                    );
                    answers = true;
                    suspect = match suspect {
                        // Every text passed in a smaller batch, so the size was at fault.
                        Some((size, unsent)) if unsent == batch.len() => {
                            self.batch_size.fetch_min(size.div_ceil(2), Ordering::Relaxed);
                            None
                        }
                        other => other.map(|(size, unsent)| (size, unsent - batch.len())),
                    };
                }
                Err(RequestError::Refused(_) | RequestError::Internal(_)) if batch.len() > 1 => {
                    suspect = Some((batch.len(), batch.len()));
                    continue;
                }
                Err(RequestError::Refused(cause) | RequestError::Internal(cause)) => {
                    // A wrong model name is refused too, and no text is to blame for that.
                    answers = answers || self.request(&["test".to_owned()]).await.is_ok();
                    if !answers {
                        return Err(self.error(&cause));
                    }
                    outcomes.push(Err(self.error(&cause)));
                    suspect = None;
                }
                Err(RequestError::Transient { cause, .. } | RequestError::Fatal(cause)) => {
                    return Err(self.error(&cause));
                }
            }
            rest = after;
        }
        Ok(outcomes)
    }

    /// Sends one batch, with a few retries inside one deadline.
    async fn request(&self, texts: &[String]) -> Result<Vec<Vector>, RequestError> {
        let (timeout, started) = (self.settings.timeout, Instant::now());
        let mut attempt = 1;
        loop {
            let left = timeout.saturating_sub(started.elapsed());
            let Ok(answer) = tokio::time::timeout(left, self.attempt(texts)).await else {
                let ms = timeout.as_millis();
                return Err(RequestError::Fatal(format!(
                    "timed out after {ms} ms (EMBEDDING_TIMEOUT_MS)"
                )));
            };
            let (cause, wait) = match answer {
                Err(RequestError::Transient { cause, wait }) => (cause, wait),
                Err(RequestError::Internal(cause)) if attempt < MAX_ATTEMPTS_AFTER_500 => {
                    (cause, None)
                }
                settled => return settled,
            };
            // The jitter keeps callers that were refused together from returning together.
            let backoff =
                (FIRST_BACKOFF * (1 << (attempt - 1))).mul_f64(1.0 + fastrand::f64() / 4.0);
            let pause = wait.unwrap_or(backoff);
            if attempt == MAX_ATTEMPTS || pause >= timeout.saturating_sub(started.elapsed()) {
                let asked = wait
                    .map(|wait| format!("; it asks for a wait of {wait:?}"))
                    .unwrap_or_default();
                return Err(RequestError::Fatal(format!("{cause} (attempt {attempt}{asked})")));
            }
            tokio::time::sleep(pause).await;
            attempt += 1;
        }
    }

    async fn attempt(&self, texts: &[String]) -> Result<Vec<Vector>, RequestError> {
        let EndpointSettings { url, model, max_response_bytes: limit, .. } = &self.settings;
        let build = || async { web::builder(url).redirect(redirect::Policy::none()).build() };
        let client = self.client.get_or_try_init(build).await.map_err(transport_failure)?;
        // `dimensions` is never sent: many servers refuse it.
        let mut body = json!({ "model": model, "input": texts });
        let names_format = self.names_format.load(Ordering::Relaxed);
        if names_format {
            body["encoding_format"] = "float".into();
        }
        let request = self.with_key(client.post(url.clone()).json(&body));
        let response = request.send().await.map_err(transport_failure)?;
        let (status, wait) = (response.status(), requested_wait(response.headers()));
        let Some(body) = web::body(response, *limit).await.map_err(transport_failure)? else {
            let cause = format!("sent more than {limit} bytes (EMBEDDING_MAX_RESPONSE_BYTES)");
            return Err(RequestError::Fatal(cause));
        };
        if status.is_success() {
            return reply::vectors(&body, texts.len()).map_err(RequestError::Fatal);
        }
        let body = self.without_key(&String::from_utf8_lossy(&body));
        let cause = format!("answered {status}: {}", reply::complaint(&body));
        if names_format && status.is_client_error() && cause.contains("encoding_format") {
            self.names_format.store(false, Ordering::Relaxed);
            return Err(RequestError::Transient { cause, wait: Some(Duration::ZERO) });
        }
        Err(match status.as_u16() {
            429 if body.contains("insufficient_quota") => RequestError::Fatal(cause),
            // Text Embeddings Inference answers 424 when its model fails on a batch.
            400 | 413 | 422 | 424 => RequestError::Refused(cause),
            500 if TOO_LONG.iter().any(|words| cause.contains(words)) => {
                RequestError::Refused(cause)
            }
            500 => RequestError::Internal(cause),
            408 | 429 | 502.. => RequestError::Transient { cause, wait },
            401 | 403 => RequestError::Fatal(format!("{cause} (check EMBEDDING_API_KEY)")),
            _ if !url.path().ends_with("/embeddings") => RequestError::Fatal(format!(
                "{cause} (EMBEDDING_URL must be the full URL, which commonly ends in /v1/embeddings)"
            )),
            _ => RequestError::Fatal(format!("{cause} (check EMBEDDING_URL and EMBEDDING_MODEL)")),
        })
    }

    /// At a deployment's URL, Azure OpenAI takes only a JWT as a bearer token, and a key in `api-key`.
    fn with_key(&self, request: RequestBuilder) -> RequestBuilder {
        let Some(key) = &self.settings.api_key else { return request };
        let is_deployment = self.settings.url.path().contains("/openai/deployments/");
        let request = request.bearer_auth(key);
        if is_deployment && !key.starts_with("eyJ") {
            request.header("api-key", key)
        } else {
            request
        }
    }

    /// Some servers quote the key that they refuse.
    fn without_key(&self, text: &str) -> String {
        self.settings
            .api_key
            .as_ref()
            .map_or_else(|| text.to_owned(), |key| text.replace(key, "***"))
    }

    fn error(&self, cause: &str) -> EmbeddingError {
        let url = web::printable(&self.settings.url);
        EmbeddingError(format!("the embeddings endpoint {url} {}", self.without_key(cause)))
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} at {}", self.settings.model, web::printable(&self.settings.url))
    }
}

/// How many of the leading texts make one request: at least one.
fn batch_length(texts: &[String], most: usize) -> usize {
    let mut bytes = 0;
    let fitting = texts.iter().take(most).take_while(|text| {
        bytes += text.len();
        bytes <= MAX_BATCH_BYTES
    });
    fitting.count().max(1)
}

fn transport_failure(error: reqwest::Error) -> RequestError {
    if error.is_connect() || error.is_builder() {
        return RequestError::Fatal(format!("could not be reached: {}", web::cause(error)));
    }
    RequestError::Transient { cause: format!("broke off: {}", web::cause(error)), wait: None }
}

/// The wait that `retry-after-ms` or `Retry-After` asks for, the latter in seconds or as a date.
fn requested_wait(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let count = |name: &str, seconds_per_unit: f64| {
        Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? * seconds_per_unit).ok()
    };
    let date = || {
        let moment = DateTimeParser::new().parse_timestamp(text("retry-after")?).ok()?;
        Timestamp::now().duration_until(moment).try_into().ok()
    };
    count("retry-after-ms", 0.001).or_else(|| count("retry-after", 1.0)).or_else(date)
}
