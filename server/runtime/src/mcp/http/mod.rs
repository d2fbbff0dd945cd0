//! Serves many clients over Streamable HTTP.
//!
//! A request passes `origins`, then `auth`, then `exchange`, which hands a tool call to `calls` and
//! any other message to rmcp. rmcp always runs in its stateless mode; the sessions of older clients
//! are kept in `sessions`. rmcp's own sessions belong to whoever has their id, answer only in SSE,
//! and let a call run on after a hang-up.

mod auth;
mod body;
mod calls;
mod downloads;
mod events;
mod exchange;
mod headers;
mod jwt;
mod keys;
mod links;
mod listener;
mod origins;
mod paths;
mod refusal;
mod routes;
mod serve;
mod server;
mod sessions;
mod settings;
mod sign_in;
mod socket;

pub use links::download_link;
pub use serve::{ANNOUNCEMENT, serve};
pub use settings::HttpSettings;
