//! What the workbench's requests share.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::StatusCode;
use pgwright_runtime::engine::{Answer, Caller, Engine};
use tokio::sync::oneshot;

pub type Shared = State<Arc<Bench>>;

/// A request that failed, with words for the person.
pub type Failure = (StatusCode, String);

pub struct Bench {
    pub engine: Arc<Engine>,
    pub is_demo: bool,
    /// The questions that await an answer, by their ids.
    pub questions: Mutex<HashMap<String, oneshot::Sender<Answer>>>,
}

impl Bench {
    pub fn new(engine: Arc<Engine>, is_demo: bool) -> Self {
        Self { engine, is_demo, questions: Mutex::default() }
    }

    pub fn caller(&self) -> Caller {
        Caller { name: Some("(workbench)".to_owned()), ..Caller::local(&self.engine.settings) }
    }
}

pub fn failure(cause: impl Display) -> Failure {
    (StatusCode::UNPROCESSABLE_ENTITY, cause.to_string())
}
