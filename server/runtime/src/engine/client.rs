//! What a transport gives a call, so that it can report progress and ask a person a question.

use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;

use crate::config::Approve;
use crate::sql::Statement;

/// The way back to whoever made one call. The default hears nothing, and can ask nobody.
#[derive(Default)]
pub struct Client {
    /// What the client calls itself, for the audit log of an approval.
    pub name: Option<String>,
    /// Passes progress on, without waiting.
    pub progress: Option<Box<dyn Fn(Progress) + Send + Sync>>,
    /// How it asks a person.
    pub asking: Asking,
    /// Replaces the connection's `approve`, for a client that a person sits at.
    pub approve: Option<Approve>,
    /// Receives the statements that the call runs, for a client that shows them.
    pub statements: Option<Arc<Mutex<Vec<Statement>>>>,
}

/// How far a call has come. `done` grows with each report.
#[derive(Clone, Debug)]
pub struct Progress {
    /// The steps, rows or blocks so far.
    pub done: u64,
    /// How many there will be, if that is known.
    pub total: Option<u64>,
    /// What the call is doing now.
    pub message: String,
}

/// How a client puts a question to a person.
#[derive(Default)]
pub enum Asking {
    /// It cannot.
    #[default]
    Impossible,
    /// The call waits for the answer. Dropping the future withdraws the question.
    Waiting(Box<dyn Fn(String) -> BoxFuture<'static, Answer> + Send + Sync>),
    /// The reply is a [`Question`], and the client makes the call again with what was answered.
    RoundTrip(Option<Answered>),
}

/// A reply that asks, in place of a result.
#[derive(Clone, Debug)]
pub struct Question {
    /// What the person reads.
    pub text: String,
    /// What the client must send back with the answer.
    pub ticket: String,
}

/// The answer to an earlier reply's [`Question`].
pub struct Answered {
    /// As the client sent it back.
    pub ticket: String,
    /// What the person said.
    pub answer: Answer,
}

/// What became of a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The person said yes.
    Accepted,
    /// The person said no.
    Declined,
    /// The person closed the question.
    Dismissed,
    /// No answer came in time, or the client failed to ask.
    Unanswered,
}
