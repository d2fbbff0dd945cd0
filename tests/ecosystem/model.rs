//! A stand-in for a language model: it calls `run_query` once, and then says that it is done.

use std::sync::{Arc, Mutex};

use axum::{Json, Router};
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

use crate::support::*;

pub const LAST_WORD: &str = "Done.";

/// The interface that the model is called through.
#[derive(Clone, Copy)]
pub enum Api {
    ChatCompletions,
    Responses,
    Gemini,
}

pub struct Model {
    pub url: String,
    requests: Arc<Mutex<Vec<Value>>>,
    _runtime: Runtime,
}

impl Model {
    /// Listens on loopback, and will call `run_query` with these arguments.
    pub fn start(api: Api, arguments: Value) -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        let answer = move |Json(request): Json<Value>| {
            let mut log = log.lock().unwrap();
            let reply = api.reply(log.is_empty().then_some(&arguments));
            log.push(request);
            std::future::ready(Json(reply))
        };
        runtime.spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        Self { url, requests, _runtime: runtime }
    }

    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }
}

impl Api {
    /// The functions that a request offers, each with `name`, `description` and `parameters`.
    pub fn functions(self, request: &Value) -> Vec<Value> {
        let functions = |tool: &Value| match self {
            Self::ChatCompletions => vec![tool["function"].clone()],
            Self::Responses => vec![tool.clone()],
            Self::Gemini => tool["functionDeclarations"].as_array().unwrap().clone(),
        };
        request["tools"].as_array().unwrap().iter().flat_map(functions).collect()
    }

    /// The last item of a request's conversation.
    pub fn last_turn(self, request: &Value) -> &Value {
        let key = match self {
            Self::ChatCompletions => "messages",
            Self::Responses => "input",
            Self::Gemini => "contents",
        };
        request[key].as_array().unwrap().last().unwrap()
    }

    fn reply(self, arguments: Option<&Value>) -> Value {
        let id = if arguments.is_some() { "first" } else { "second" };
        let name = "run_query";
        match self {
            Self::ChatCompletions => {
                let mut message = json!({"role": "assistant", "content": LAST_WORD});
                if let Some(arguments) = arguments {
                    let function = json!({"name": name, "arguments": arguments.to_string()});
                    let call = json!({"id": "call", "type": "function", "function": function});
                    message = json!({"role": "assistant", "tool_calls": [call]});
                }
                json!({"id": id, "choices": [{"index": 0, "message": message}]})
            }
            Self::Responses => {
                let item = match arguments {
                    Some(arguments) => json!({
                        "type": "function_call", "call_id": "call",
                        "name": name, "arguments": arguments.to_string(),
                    }),
                    None => json!({
                        "type": "message", "id": id, "role": "assistant", "status": "completed",
                        "content": [{"type": "output_text", "text": LAST_WORD, "annotations": []}],
                    }),
                };
                json!({"id": id, "status": "completed", "output": [item]})
            }
            Self::Gemini => {
                let part = match arguments {
                    Some(arguments) => json!({"functionCall": {"name": name, "args": arguments}}),
                    None => json!({"text": LAST_WORD}),
                };
                let content = json!({"role": "model", "parts": [part]});
                json!({"candidates": [{"content": content, "finishReason": "STOP"}]})
            }
        }
    }
}
