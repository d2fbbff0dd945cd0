//! What the integration tests share: real databases, the real binary, and a client for it.
//!
//! ```ignore
//! let db = Database::new("CREATE TABLE stock (qty int); INSERT INTO stock VALUES (7)");
//! let mut client = db.mcp(&["--row-limit", "50"]);
//! assert_eq!(client.query("TABLE stock").rows(), json!([[7]]));
//! assert_eq!(client.query("DELETE FROM stock").error_code(), "sql_rejected_by_policy");
//! assert_eq!(db.value("SELECT count(*) FROM stock"), "1");
//! ```
//!
//! Everything here panics at the caller's line when it fails, and gives up after [`PATIENCE`].

mod client;
mod command;
mod database;
mod external;
mod http;
mod process;
mod relay;
mod reply;
mod server;
mod session;
mod workbench;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

pub use client::Client;
pub use command::{Home, Pgwright, pgwright};
pub use database::{Database, Role};
pub use external::{external, hypopg_postgres};
pub use http::{HttpClient, HttpServer, STATELESS};
pub use pgwright_bootstrap::{ClusterOptions, free_port};
pub use process::{Output, Process, Signal};
pub use relay::Relay;
pub use reply::Reply;
pub use serde_json::{Value, json};
pub use server::Server;
pub use session::Session;
pub use workbench::Workbench;

/// How long anything is awaited. It is generous, since it only has to turn a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A path from the root of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join(path)
}

/// What a folder holds, in order of name.
pub fn listing(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Polls until `probe` gives a value, and returns it.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(
            (started.elapsed() / 4).clamp(Duration::from_millis(2), Duration::from_millis(100)),
        );
    }
}

/// Polls until the condition holds.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

/// Asserts that the text holds the part, and shows all of it if not.
#[track_caller]
pub fn assert_contains(text: impl AsRef<str>, part: &str) {
    let text = text.as_ref();
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

/// Asserts that the text does not hold the part, and shows all of it if it does.
#[track_caller]
pub fn assert_lacks(text: impl AsRef<str>, part: &str) {
    let text = text.as_ref();
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}

#[track_caller]
pub fn parse_json(text: &str) -> Value {
    match serde_json::from_str(text) {
        Ok(value) => value,
        Err(error) => panic!("not JSON ({error}):\n{text}"),
    }
}
