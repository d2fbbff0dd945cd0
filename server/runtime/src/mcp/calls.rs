//! Answers a tool call on the transport's own task, and keeps it where it can be cancelled.
//!
//! Through rmcp a call would take three more tasks. So rmcp judges every request whose revision is
//! not plain, and answers all the other methods.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use pgwright_language::model::Kind;
use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, ClientJsonRpcMessage,
    ClientNotification, ContentBlock, ProtocolVersion, RequestId, RequestMetaObject,
    ServerJsonRpcMessage, ServerResult,
};
use tokio_util::sync::CancellationToken;

use crate::engine::{Caller, Engine};
use crate::lock;
use crate::{Code, Error};

/// Which revisions of the protocol a request belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Era {
    /// Those that start with `initialize`.
    Sessions,
    /// That of 2026-07-28, and any later.
    Stateless,
}

impl Era {
    /// The era of a call whose `_meta` is plainly right for it, with the revision that it declares.
    pub fn of(call: &CallToolRequest) -> Option<(Self, Option<ProtocolVersion>)> {
        let meta = call.extensions.get::<RequestMetaObject>();
        let Some((meta, version)) = meta.and_then(|meta| Some((meta, meta.protocol_version()?)))
        else {
            return Some((Self::Sessions, None));
        };
        let is_right = !version.has_initialize()
            && ProtocolVersion::KNOWN_VERSIONS.contains(&version)
            && meta.missing_required_keys(&version).is_empty();
        is_right.then_some((Self::Stateless, Some(version)))
    }
}

/// The result of `tools/call`.
pub(super) async fn result(
    engine: &Arc<Engine>,
    request: CallToolRequestParams,
    caller: Caller,
) -> Result<CallToolResult, ErrorData> {
    let tool = engine.find(Kind::Tool, &request.name).map_err(protocol_error)?;
    let call = Box::pin(engine.call(tool, request.arguments.unwrap_or_default(), caller));
    let reply = AssertUnwindSafe(call).catch_unwind().await;
    let reply = reply.map_err(|_| ErrorData::internal_error("the call panicked", None))?;
    let content = vec![ContentBlock::text(reply.text)];
    let mut result = if reply.error.is_some() {
        CallToolResult::error(content)
    } else {
        CallToolResult::success(content)
    };
    result.structured_content = reply.structured;
    Ok(result)
}

/// The JSON-RPC message that carries a call's result.
pub(super) fn encode(
    id: RequestId,
    result: Result<CallToolResult, ErrorData>,
    era: Era,
) -> serde_json::Result<Vec<u8>> {
    let texts = result.iter().flat_map(|result| &result.content).filter_map(ContentBlock::as_text);
    let text_bytes: usize = texts.map(|block| block.text.len()).sum();
    // With room for the escapes, a large reply is not copied again as it grows.
    let mut encoded = Vec::with_capacity(text_bytes + text_bytes / 4 + 256);
    let message = match result {
        Ok(result) => {
            let mut result = ServerResult::CallToolResult(result);
            if era == Era::Sessions {
                result.strip_result_type_for_legacy_peer();
            }
            ServerJsonRpcMessage::response(result, id)
        }
        Err(error) => ServerJsonRpcMessage::error(error, Some(id)),
    };
    serde_json::to_writer(&mut encoded, &message).map(|()| encoded)
}

/// An error that belongs to the request, and not to a tool's result.
pub(super) fn protocol_error(error: Error) -> ErrorData {
    match error.code {
        Code::InvalidParameter | Code::WritesDisabled => {
            ErrorData::invalid_params(error.to_string(), None)
        }
        _ => ErrorData::internal_error(error.to_string(), None),
    }
}

/// The answer to a request that was stopped.
pub(super) fn cancelled() -> ErrorData {
    ErrorData::internal_error("the call was cancelled", None)
}

/// One client's requests that are under way.
pub(super) struct Running {
    ended: CancellationToken,
    requests: Mutex<HashMap<RequestId, CancellationToken>>,
}

/// A request that can be cancelled, until this is dropped.
pub(super) struct Listed {
    running: Arc<Running>,
    id: RequestId,
    cancelled: CancellationToken,
}

impl Running {
    /// Every request is stopped when `ended` fires.
    pub fn new(ended: CancellationToken) -> Arc<Self> {
        Arc::new(Self { ended, requests: Mutex::default() })
    }

    /// Lists a request at once, so that a cancellation which follows it closely finds it.
    pub fn list(self: &Arc<Self>, id: RequestId) -> Listed {
        let cancelled = self.ended.child_token();
        lock(&self.requests).insert(id.clone(), cancelled.clone());
        Listed { running: Arc::clone(self), id, cancelled }
    }

    /// Stops the request that a message cancels, if it is such a message.
    pub fn heed(&self, message: &ClientJsonRpcMessage) {
        if let ClientJsonRpcMessage::Notification(sent) = message
            && let ClientNotification::CancelledNotification(cancelled) = &sent.notification
            && let Some(id) = &cancelled.params.request_id
            && let Some(request) = lock(&self.requests).get(id)
        {
            request.cancel();
        }
    }
}

impl Listed {
    /// Does the request's work, unless it is stopped first. Dropping the work is what stops it.
    pub async fn run<T>(self, work: impl Future<Output = T>) -> Option<T> {
        self.cancelled.run_until_cancelled(work).await
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        lock(&self.running.requests).remove(&self.id);
    }
}
