//! The messages that a tool call sends, as JSON-RPC.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::ErrorData;
use rmcp::model::{
    CallToolResult, ContentBlock, MetaObject, ProgressToken, RequestId, Resource,
    ServerJsonRpcMessage, ServerResult,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::revision::Revision;
use crate::engine::{Progress, Question, Reply};
use crate::result::Attachment;
use crate::{Code, Error};

pub(super) const SERVER_NAME: &str = "pgwright";
pub(super) const SERVER_VERSION: &str = env!("CARGO_PKG_VERSION");
/// The key of our one question in `inputRequests`, and so of its answer in `inputResponses`.
pub(super) const QUESTION_KEY: &str = "approval";

/// One message, without a line break.
pub(super) type Encoded = Vec<u8>;

/// The `_meta` of a result of the stateless revision, which has no handshake to name the server.
pub(super) fn server_meta() -> MetaObject {
    let server = json!({ "name": SERVER_NAME, "version": SERVER_VERSION });
    MetaObject([("io.modelcontextprotocol/serverInfo".to_owned(), server)].into_iter().collect())
}

pub(super) fn reply(id: RequestId, reply: Reply, revision: &Revision) -> Encoded {
    if let Some(question) = reply.question {
        return input_required(&id, question);
    }
    // With room for the escapes, a large reply is not copied again as it grows.
    let room = reply.text.len() + reply.text.len() / 4 + 256;
    let attachments = reply.attachments.into_iter().filter_map(|item| block(item, revision));
    let content = [ContentBlock::text(reply.text)].into_iter().chain(attachments).collect();
    let mut result = match reply.error {
        Some(_) => CallToolResult::error(content),
        None => CallToolResult::success(content),
    };
    result.structured_content = reply.structured;
    if revision.is_stateless() {
        result.meta = Some(server_meta());
    } else {
        result.result_type = None;
    }
    encode(&ServerJsonRpcMessage::response(ServerResult::CallToolResult(result), id), room)
}

pub(super) fn error(id: RequestId, error: ErrorData) -> Encoded {
    encode(&ServerJsonRpcMessage::error(error, Some(id)), 0)
}

/// An error that belongs to the request, and not to a tool's result.
pub(super) fn protocol_error(error: Error) -> ErrorData {
    match error.code {
        Code::InvalidParameter | Code::WritesDisabled | Code::NotAuthorized => {
            ErrorData::invalid_params(error.to_string(), None)
        }
        _ => ErrorData::internal_error(error.to_string(), None),
    }
}

/// The answer to a request that was stopped.
pub(super) fn cancelled() -> ErrorData {
    ErrorData::internal_error("the call was cancelled", None)
}

pub(super) fn progress(token: &ProgressToken, progress: Progress) -> Encoded {
    let Progress { done, total, message } = progress;
    let mut params = json!({ "progressToken": token, "progress": done, "message": message });
    if let Some(total) = total {
        params["total"] = total.into();
    }
    notification("notifications/progress", &params)
}

/// A question within a session.
pub(super) fn question(id: &RequestId, text: &str) -> Encoded {
    let mut request = elicitation(text);
    (request["jsonrpc"], request["id"]) = (json!("2.0"), json!(id));
    encode(&request, 0)
}

/// Tells the client that a question needs no answer any more.
pub(super) fn withdrawal(id: &RequestId) -> Encoded {
    notification("notifications/cancelled", &json!({ "requestId": id }))
}

fn input_required(id: &RequestId, question: Question) -> Encoded {
    let result = json!({
        "resultType": "input_required",
        "inputRequests": { QUESTION_KEY: elicitation(&question.text) },
        "requestState": question.ticket,
        "_meta": server_meta(),
    });
    encode(&json!({ "jsonrpc": "2.0", "id": id, "result": result }), 0)
}

/// The form has no field, so that accepting it is all that a person does.
fn elicitation(text: &str) -> Value {
    let form = json!({ "type": "object", "properties": {} });
    let params = json!({ "mode": "form", "message": text, "requestedSchema": form });
    json!({ "method": "elicitation/create", "params": params })
}

fn notification(method: &str, params: &Value) -> Encoded {
    encode(&json!({ "jsonrpc": "2.0", "method": method, "params": params }), 0)
}

fn block(attachment: Attachment, revision: &Revision) -> Option<ContentBlock> {
    match attachment {
        Attachment::Image { mime_type, bytes } => {
            Some(ContentBlock::image(BASE64_STANDARD.encode(bytes), mime_type))
        }
        Attachment::Link { uri, name, mime_type, bytes } => {
            let link = Resource::new(uri, name).with_mime_type(mime_type).with_size(bytes);
            revision.has_resource_links().then(|| ContentBlock::resource_link(link))
        }
    }
}

fn encode(message: &impl Serialize, room: usize) -> Encoded {
    let mut encoded = Vec::with_capacity(room);
    serde_json::to_writer(&mut encoded, message).expect("every key of a message is a string");
    encoded
}
