//! Reads a line of stdio or the body of a request as a message, or says what is wrong with it.
//!
//! rmcp's own reader drops a malformed line without a word, which leaves its client waiting.

use std::borrow::Cow;
use std::sync::LazyLock;

use pgwright_codegen::arguments::{MAX_JSON_VALUES, has_too_many_values};
use regex::bytes::Regex;
use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientJsonRpcMessage, ClientRequest, JsonObject,
    RequestId, RequestMetaObject,
};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

/// The longest message.
pub(super) const MAX_BYTES: usize = 16 << 20;
/// How much of each end of a longer one is searched for its id.
pub(super) const END_BYTES: usize = 256;

/// What a line calls for.
pub(super) enum Line {
    Message(Box<ClientJsonRpcMessage>),
    /// The reply to send in its place.
    Refusal(serde_json::Value),
    Nothing,
}

#[derive(Deserialize)]
#[serde(expecting = "one JSON-RPC object")]
struct Envelope<'l> {
    #[serde(borrow)]
    jsonrpc: Option<&'l RawValue>,
    id: Option<&'l RawValue>,
    method: Option<&'l RawValue>,
    params: Option<&'l RawValue>,
    result: Option<&'l RawValue>,
    error: Option<&'l RawValue>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `name` and `arguments`")]
struct ToolCall {
    name: Cow<'static, str>,
    arguments: Option<JsonObject>,
    #[serde(rename = "_meta")]
    meta: Option<RequestMetaObject>,
}

pub(super) fn read(line: &[u8]) -> Line {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return Line::Nothing;
    }
    let envelope: Envelope<'_> = match serde_json::from_slice(line) {
        Ok(_) if line.starts_with(b"[") => return invalid(None, "batches are not supported"),
        Ok(envelope) => envelope,
        Err(_) if line.starts_with(b"[") && serde_json::from_slice::<&RawValue>(line).is_ok() => {
            return invalid(None, "batches are not supported");
        }
        Err(error) if error.is_data() => return invalid(None, error),
        Err(error) => {
            return refusal(
                None,
                ErrorData::parse_error(format!("the message is not JSON: {error}"), None),
            );
        }
    };
    let id = envelope.id.map(|id| serde_json::from_str::<RequestId>(id.get()));
    let Ok(id) = id.transpose() else {
        return invalid(None, "`id` must be a string or an integer");
    };
    match (envelope.method.map(RawValue::get), id) {
        // The server sends no request, so a response answers nothing.
        (None, _) if envelope.result.or(envelope.error).is_some() => Line::Nothing,
        (None, id) => invalid(id, "it has no `method`"),
        (_, id) if envelope.jsonrpc.map(RawValue::get) != Some("\"2.0\"") => {
            invalid(id, "`jsonrpc` must be \"2.0\"")
        }
        (_, id) if has_too_many_values(line) => {
            let advice = "pass a long list as the text of an array, as in \"{1,2}\"";
            invalid(id, format!("it holds over {MAX_JSON_VALUES} values; {advice}"))
        }
        // Going by the method spares rmcp trying each kind of request in turn, and keeps the cause of a failure.
        (Some("\"tools/call\""), Some(id)) => {
            match serde_json::from_str(envelope.params.map_or("null", RawValue::get)) {
                Ok(call) => {
                    Line::Message(Box::new(ClientJsonRpcMessage::request(tool_call(call), id)))
                }
                Err(error) => refusal(
                    Some(id),
                    ErrorData::invalid_params(
                        format!("wrong params for tools/call: {error}"),
                        None,
                    ),
                ),
            }
        }
        (Some(_), id) => match serde_json::from_slice(line) {
            Ok(message) => Line::Message(Box::new(message)),
            Err(_) if id.is_none() => Line::Nothing,
            Err(error) => invalid(id, error),
        },
    }
}

/// The refusal of a message that is too long, given its two ends. Clients put the id at one of them.
pub(super) fn too_long(ends: &[u8]) -> Line {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        let id = r#""id"\s*:\s*(-?[0-9]+|"[^"\\]*")"#;
        Regex::new(&format!(r#"^\s*\{{[^{{\[]*?{id}|{id}[^}}\]]*\}}\s*$"#))
            .expect("the pattern is valid")
    });
    let id = ID
        .captures(ends)
        .and_then(|found| serde_json::from_slice(found.get(1).or(found.get(2))?.as_bytes()).ok());
    invalid(id, format!("it is longer than {} MiB", MAX_BYTES >> 20))
}

fn tool_call(call: ToolCall) -> ClientRequest {
    let mut params = CallToolRequestParams::new(call.name);
    params.arguments = call.arguments;
    let mut request = CallToolRequest::new(params);
    if let Some(meta) = call.meta {
        request.extensions.insert(meta);
    }
    ClientRequest::CallToolRequest(request)
}

fn invalid(id: Option<RequestId>, cause: impl std::fmt::Display) -> Line {
    refusal(id, ErrorData::invalid_request(format!("not a valid request: {cause}"), None))
}

fn refusal(id: Option<RequestId>, error: ErrorData) -> Line {
    Line::Refusal(json!({ "jsonrpc": "2.0", "id": id, "error": error }))
}
