//! What the tests of exports share.

use std::fs;
use std::path::Path;

use crate::support::*;

/// A server that exports to the folder `out` of its home.
pub fn exporter(db: &Database, flags: &[&str]) -> Client {
    db.pgwright(&["serve", "--export-dir", "out"]).args(flags).mcp()
}

#[track_caller]
pub fn export(client: &mut Client, sql: &str, format: &str) -> Reply {
    client.call_json("export_query", json!({"sql": sql, "format": format}))
}

#[track_caller]
pub fn path_of(reply: &Reply) -> String {
    reply.column("path")[0].as_str().unwrap().to_owned()
}

#[track_caller]
pub fn contents(reply: &Reply) -> String {
    fs::read_to_string(path_of(reply)).unwrap()
}

/// The names in a folder, hidden ones included.
pub fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    let names = listing(folder.as_ref()).into_iter();
    names.map(|path| path.file_name().unwrap().display().to_string()).collect()
}
