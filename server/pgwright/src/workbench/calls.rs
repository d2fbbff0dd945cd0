//! Makes the page's calls, and carries their progress and questions to it as lines of JSON.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use futures_util::{FutureExt, StreamExt, stream};
use pgwright_language::model::{Arguments, Kind};
use pgwright_runtime::config::Approve;
use pgwright_runtime::engine::{Answer, Asking, Client, Progress};
use pgwright_runtime::{lock, secret};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::bench::{Bench, Failure, Shared, failure};
use super::reply;

/// The tools behind the view of the schema, which works whatever the toolset.
const LOOK_UPS: [&str; 3] = ["schema_map", "describe_table", "list_masked_columns"];

type Events = mpsc::UnboundedSender<Value>;

#[derive(Deserialize)]
pub struct Request {
    tool: String,
    /// Empty where there is none.
    connection: String,
    arguments: Arguments,
}

/// The call runs as the response is read, so a page that stops reading cancels it.
pub async fn call(State(bench): Shared, Json(request): Json<Request>) -> Result<Body, Failure> {
    let Request { tool, connection, mut arguments } = request;
    let look_up =
        || bench.engine.library().compiled_as(&tool).filter(|_| LOOK_UPS.contains(&tool.as_str()));
    let tool = bench
        .engine
        .find(Kind::Tool, &tool, &bench.caller())
        .or_else(|error| look_up().ok_or(error))
        .map_err(failure)?;
    if tool.spec().takes_connection() {
        arguments.insert("connection".to_owned(), connection.into());
    }
    let (events, mut sent) = mpsc::unbounded_channel();
    let statements = Arc::new(Mutex::new(Vec::new()));
    let client = Client { statements: Some(Arc::clone(&statements)), ..client(&bench, &events) };
    let replied = async move {
        let started = Instant::now();
        let reply = bench.engine.call_from(client, tool, arguments, bench.caller()).await;
        json!({ "reply": reply::for_page(reply, &lock(&statements), started.elapsed()) })
    };
    let lines = stream::select(
        replied.into_stream(),
        stream::poll_fn(move |context| sent.poll_recv(context)),
    );
    Ok(Body::from_stream(lines.map(|event| Ok::<_, Infallible>(format!("{event}\n")))))
}

/// A client that is asked before every write, whatever the connection's own `approve`.
fn client(bench: &Arc<Bench>, events: &Events) -> Client {
    let (bench, asked, told) = (Arc::clone(bench), events.clone(), events.clone());
    let ask = move |text| {
        ask(Arc::clone(&bench), asked.clone(), text)
            .map(|answer| answer.unwrap_or(Answer::Unanswered))
            .boxed()
    };
    let tell = move |progress: Progress| drop(told.send(json!({ "progress": progress.message })));
    Client {
        name: Some("workbench".to_owned()),
        progress: Some(Box::new(tell)),
        asking: Asking::Waiting(Box::new(ask)),
        approve: Some(Approve::Writes),
        ..Client::default()
    }
}

async fn ask(bench: Arc<Bench>, events: Events, text: String) -> Option<Answer> {
    let (id, (answer, answered)) = (secret::generate().ok()?, oneshot::channel());
    lock(&bench.questions).retain(|_, earlier| !earlier.is_closed());
    lock(&bench.questions).insert(id.clone(), answer);
    events.send(json!({ "question": { "id": id, "text": text } })).ok()?;
    answered.await.ok()
}

#[derive(Deserialize)]
pub struct Answering {
    id: String,
    accepted: bool,
}

/// Says whether a call was still waiting for it.
pub async fn answer(State(bench): Shared, Json(given): Json<Answering>) -> Json<bool> {
    let answer = if given.accepted { Answer::Accepted } else { Answer::Declined };
    Json(lock(&bench.questions).remove(&given.id).is_some_and(|call| call.send(answer).is_ok()))
}
