//! The three servers that pgwright replaces, started and called as their users do it. Their searches
//! are in `search::replaced`.

mod cloudberry;
mod pg_mcp;
mod pgvector;

use crate::support::*;

/// The run, with the database in the variables for its host, port, user, password and name.
fn with_variables(run: Pgwright, db: &Database, names: [&str; 5]) -> Pgwright {
    let port = db.server.port().to_string();
    let values = ["127.0.0.1", &port, "postgres", db.server.password(), &db.name];
    names.iter().zip(values).fold(run, |run, (name, value)| run.env(name, value))
}

/// Asserts that the JSON result has these columns, in this order, whatever stands between them.
#[track_caller]
fn assert_has_columns(reply: &Reply, wanted: &str) {
    let columns = reply.json()["columns"].take();
    let mut rest = columns.as_array().unwrap().iter();
    for name in wanted.split_whitespace() {
        assert!(rest.any(|column| column == name), "{columns} is to hold: {wanted}");
    }
}
