//! What our own HTTP requests share: to the embeddings endpoint, the model hub and a token issuer.

use std::error::Error;

use reqwest::{Client, ClientBuilder, Response, Url};

/// Starts a client for `url` that trusts the system's certificate authorities.
pub(crate) fn builder(url: &Url) -> ClientBuilder {
    // This fails only when a provider is installed already, which serves as well.
    #[expect(deprecated, reason = "ring is the only provider that is compiled in")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder().user_agent(concat!("pgwright/", env!("CARGO_PKG_VERSION")));
    // Plain HTTP must work in an image that has no certificates.
    if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder }
}

/// The text as a URL, if it is one of `http` or `https`.
pub(crate) fn url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// A response's body, or `None` as soon as it is longer than `max_bytes`.
pub(crate) async fn body(
    mut response: Response,
    max_bytes: usize,
) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > max_bytes {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}

/// The URL without its credentials and query, either of which may hold a secret.
pub(crate) fn printable(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// The innermost cause of a failure, such as "Connection refused".
pub(crate) fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
