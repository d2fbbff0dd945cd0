//! Posts a batch of spans, on the exporter's own thread.

use std::time::Duration;

use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use reqwest::Certificate;

use super::variables;
use crate::config::Environment;
use crate::web;

const DEFAULT_TIMEOUT_MS: u64 = 10_000;
const MAX_RESPONSE_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct Sender {
    timeout: Duration,
    authorities: Vec<Certificate>,
}

impl Sender {
    pub fn new(environment: &Environment) -> Result<Self, HttpError> {
        let timeout_ms = variables::exporter(environment, "TIMEOUT").map(|ms| ms.trim().parse());
        let timeout_ms =
            timeout_ms.transpose().map_err(|_| "the TIMEOUT must be in milliseconds")?;
        let mut authorities = Vec::new();
        if let Some(path) = variables::exporter(environment, "CERTIFICATE") {
            let pem =
                std::fs::read(&path).map_err(|error| format!("cannot read {path}: {error}"))?;
            authorities = Certificate::from_pem_bundle(&pem)?;
        }
        Ok(Self {
            timeout: Duration::from_millis(timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS)),
            authorities,
        })
    }

    async fn post(&self, request: reqwest::Request) -> reqwest::Result<Response<Bytes>> {
        let client = web::builder(request.url()).tls_certs_merge(self.authorities.clone());
        let answer = client.timeout(self.timeout).build()?.execute(request).await?;
        let mut response = Response::new(Bytes::new());
        (*response.status_mut(), *response.headers_mut()) =
            (answer.status(), answer.headers().clone());
        *response.body_mut() =
            web::body(answer, MAX_RESPONSE_BYTES).await?.unwrap_or_default().into();
        Ok(response)
    }
}

#[async_trait::async_trait]
impl HttpClient for Sender {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        // That thread has no runtime, and the server's own must not wait for a collector.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(runtime.block_on(self.post(request.try_into()?)).map_err(web::cause)?)
    }
}
