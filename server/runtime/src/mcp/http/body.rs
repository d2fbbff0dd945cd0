//! Reads a request's body within limits of size, time and memory.

use std::time::Duration;

use axum::body::Bytes;
use axum::body::{Body, BodyDataStream, HttpBody};
use axum::http::StatusCode;
use futures_util::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::refusal::Refusal;

const READ_TIME: Duration = Duration::from_secs(30);
/// Many clients read no reply until they have sent everything, and would see only a reset.
const DISCARD_TIME: Duration = Duration::from_secs(1);
/// Bodies past this size take turns, or a crowd of them could fill the memory.
const LARGE_BYTES: usize = 256 << 10;
const LARGE_AT_ONCE: usize = 4;

pub(super) struct Reader {
    max_bytes: usize,
    turns: Semaphore,
}

/// A whole body. A large one keeps its turn until this is dropped.
pub(super) struct Received<'r> {
    pub bytes: Bytes,
    _turn: Option<SemaphorePermit<'r>>,
}

impl Reader {
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, turns: Semaphore::new(LARGE_AT_ONCE) }
    }

    pub async fn read(&self, body: Body) -> Result<Received<'_>, Refusal> {
        let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        let reading = self.collect(body.into_data_stream(), declared);
        tokio::time::timeout(READ_TIME, reading).await.unwrap_or_else(|_| {
            let message = format!("the body was not read within {} s", READ_TIME.as_secs());
            Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, message))
        })
    }

    async fn collect(
        &self,
        mut chunks: BodyDataStream,
        declared: usize,
    ) -> Result<Received<'_>, Refusal> {
        let (mut bytes, mut turn) = (Vec::new(), None);
        while bytes.len().max(declared) <= self.max_bytes {
            if bytes.len() > LARGE_BYTES && turn.is_none() {
                turn = self.turns.acquire().await.ok();
            }
            match chunks.next().await {
                Some(Ok(chunk)) => bytes.extend_from_slice(&chunk),
                Some(Err(_)) => return Err(Refusal::bad_request("the body broke off")),
                None => return Ok(Received { bytes: bytes.into(), _turn: turn }),
            }
        }
        drop((bytes, turn));
        let discarding = async { while let Some(Ok(_)) = chunks.next().await {} };
        let _ = tokio::time::timeout(DISCARD_TIME, discarding).await;
        let message = format!(
            "the body is longer than {} bytes; the operator can raise http.max_body_bytes",
            self.max_bytes
        );
        Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message))
    }
}
