//! Reads a line of stdio or the body of a request as a message, or says what is wrong with it.
//!
//! rmcp's own reader drops a malformed line without a word, which leaves its client waiting.

use std::sync::LazyLock;

use pgwright_language::arguments::{MAX_JSON_VALUES, has_too_many_values};
use regex::bytes::Regex;
use rmcp::ErrorData;
use rmcp::model::{
    ClientJsonRpcMessage, CompleteRequestParams, GetPromptRequestParams, InitializeRequestParams,
    JsonObject, PaginatedRequestParams, ReadResourceRequestParams, RequestId, RequestMetaObject,
    SubscriptionsListenRequestParams,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::engine::Answer;

/// The longest message.
pub(super) const MAX_BYTES: usize = 16 << 20;
/// How much of each end of a longer one is searched for its id.
pub(super) const END_BYTES: usize = 256;
const MAX_CAUSE_CHARS: usize = 200;

/// What a line calls for.
pub(super) enum Line {
    Call(RequestId, Box<ToolCall>),
    /// The response to the question with this id.
    Answer(RequestId, Answer),
    /// Any other request or notification.
    Message(Box<ClientJsonRpcMessage>),
    /// The reply to send in its place.
    Refusal(Box<ErrorReply>),
    Nothing,
}

/// A JSON-RPC error. Unlike rmcp's it has `"id": null` when the id is unknown, as JSON-RPC says and
/// the Python SDK requires.
#[derive(Serialize)]
#[serde(tag = "jsonrpc", rename = "2.0")]
pub(super) struct ErrorReply {
    pub id: Option<RequestId>,
    pub error: ErrorData,
}

#[derive(Deserialize)]
#[serde(expecting = "one JSON-RPC object")]
struct Envelope<'l> {
    #[serde(borrow)]
    jsonrpc: Option<&'l RawValue>,
    #[serde(default, deserialize_with = "even_if_null")]
    id: Option<&'l RawValue>,
    method: Option<&'l RawValue>,
    params: Option<&'l RawValue>,
    result: Option<&'l RawValue>,
    error: Option<&'l RawValue>,
}

/// The params of `tools/call`.
#[derive(Deserialize)]
#[serde(expecting = "an object with `name` and `arguments`", rename_all = "camelCase")]
pub(super) struct ToolCall {
    pub name: String,
    pub arguments: Option<JsonObject>,
    #[serde(rename = "_meta", default, deserialize_with = "default_if_null")]
    pub meta: RequestMetaObject,
    pub input_responses: Option<JsonObject>,
    pub request_state: Option<String>,
}

pub(super) fn read(line: &[u8]) -> Line {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return Line::Nothing;
    }
    if line.starts_with(b"[") && serde_json::from_slice::<&RawValue>(line).is_ok() {
        return invalid(None, "batches are not supported; send each message by itself");
    }
    let envelope: Envelope<'_> = match serde_json::from_slice(line) {
        Ok(envelope) => envelope,
        Err(error) if error.is_data() => return invalid(None, cause(&error)),
        Err(error) => {
            let message = format!("the message is not JSON: {error}");
            return refusal(None, ErrorData::parse_error(message, None));
        }
    };
    let method = envelope.method.map(RawValue::get);
    let id = envelope.id.map(|id| serde_json::from_str::<RequestId>(id.get()));
    if method.is_none() && envelope.result.or(envelope.error).is_some() {
        let result =
            envelope.result.filter(|_| envelope.error.is_none() && !has_too_many_values(line));
        let result = result.and_then(|result| serde_json::from_str(result.get()).ok());
        let answer = answer(&result.unwrap_or_default());
        return id.and_then(Result::ok).map_or(Line::Nothing, |id| Line::Answer(id, answer));
    }
    let Ok(id) = id.transpose() else {
        // Some libraries write `"id": null` in a notification, which takes no reply.
        if method.is_some_and(|method| method.starts_with("\"notifications/")) {
            return Line::Nothing;
        }
        return invalid(None, "`id` must be a string or an integer");
    };
    let params = envelope.params.map_or("{}", RawValue::get);
    match (method, id) {
        (None, id) => invalid(id, "it has no `method`"),
        (_, id) if envelope.jsonrpc.map(RawValue::get) != Some("\"2.0\"") => {
            invalid(id, "`jsonrpc` must be \"2.0\"")
        }
        (_, id) if has_too_many_values(line) => {
            let advice = "pass a long list as the text of an array, as in \"{1,2}\"";
            invalid(id, format!("it holds over {MAX_JSON_VALUES} values; {advice}"))
        }
        // Going by the method spares rmcp trying each kind of request in turn, and keeps the cause of a failure.
        (Some(method @ "\"tools/call\""), Some(id)) => match serde_json::from_str(params) {
            Ok(call) => Line::Call(id, call),
            Err(error) => wrong_params(id, method, &error),
        },
        (Some(method), Some(id)) if let Some(error) = mistake_in_params(method, params) => {
            wrong_params(id, method, &error)
        }
        (Some(_), id) => match serde_json::from_slice(line) {
            Ok(message) => Line::Message(Box::new(message)),
            Err(_) if id.is_none() => Line::Nothing,
            Err(error) => invalid(id, cause(&error)),
        },
    }
}

/// What the result of an elicitation says. Only a plain `accept` is a yes.
pub(super) fn answer(result: &Value) -> Answer {
    match result.get("action").and_then(Value::as_str) {
        Some("accept") => Answer::Accepted,
        Some("decline") => Answer::Declined,
        Some("cancel") => Answer::Dismissed,
        _ => Answer::Unanswered,
    }
}

fn default_if_null<'l, D: Deserializer<'l>>(json: D) -> Result<RequestMetaObject, D::Error> {
    Option::deserialize(json).map(Option::unwrap_or_default)
}

fn even_if_null<'l, D: Deserializer<'l>>(json: D) -> Result<Option<&'l RawValue>, D::Error> {
    Deserialize::deserialize(json).map(Some)
}

/// rmcp takes a request whose params are wrong for one of an unknown method.
fn mistake_in_params(method: &str, params: &str) -> Option<serde_json::Error> {
    fn mistake<T: DeserializeOwned>(params: &str) -> Option<serde_json::Error> {
        serde_json::from_str::<T>(params).err()
    }
    match method.trim_matches('"') {
        "initialize" => mistake::<InitializeRequestParams>(params),
        "completion/complete" => mistake::<CompleteRequestParams>(params),
        "prompts/get" => mistake::<GetPromptRequestParams>(params),
        "resources/read" => mistake::<ReadResourceRequestParams>(params),
        "subscriptions/listen" => mistake::<SubscriptionsListenRequestParams>(params),
        "tools/list" | "prompts/list" | "resources/list" | "resources/templates/list" => {
            mistake::<PaginatedRequestParams>(params)
        }
        _ => None,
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

/// serde's words, less the string that it would quote: that may be long, or hold a password.
fn cause(error: &serde_json::Error) -> String {
    let words = error.to_string();
    let quoted = words.split_once(" \"").zip(words.rsplit_once("\", expected"));
    match quoted {
        Some(((before, _), (_, after))) => format!("{before:.MAX_CAUSE_CHARS$}, expected{after}"),
        None => format!("{words:.MAX_CAUSE_CHARS$}"),
    }
}

fn wrong_params(id: RequestId, method: &str, error: &serde_json::Error) -> Line {
    let message = format!("wrong params for {}: {}", method.trim_matches('"'), cause(error));
    refusal(Some(id), ErrorData::invalid_params(message, None))
}

fn invalid(id: Option<RequestId>, cause: impl std::fmt::Display) -> Line {
    refusal(id, ErrorData::invalid_request(format!("not a valid request: {cause}"), None))
}

fn refusal(id: Option<RequestId>, error: ErrorData) -> Line {
    Line::Refusal(Box::new(ErrorReply { id, error }))
}
