//! The tools, resources and prompts that describe a database, on a schema of awkward names.

mod activity;
mod ddl;
mod describing;
mod listing;
mod locks;
mod policy;
mod privileges;
mod resources;
mod row_security;
mod statistics;
mod toolsets;

use std::sync::LazyLock;

use crate::support::*;

pub(crate) const AWKWARD: &str = include_str!("../fixtures/awkward.sql");
const PARTITIONS: &str = include_str!("../fixtures/awkward_partitions.sql");
const SELECT_ONLY: &str = r#"GRANT USAGE ON SCHEMA pgbench, "Sales Dept", vault TO {role};
    GRANT SELECT ON ALL TABLES IN SCHEMA public, pgbench, "Sales Dept", vault TO {role}"#;

/// The awkward schema with all its partitions, and a role that may only select. No test changes it.
pub(crate) fn awkward() -> &'static (Database, Role) {
    static SHARED: LazyLock<(Database, Role)> = LazyLock::new(|| {
        let db = Database::new(AWKWARD);
        db.execute(PARTITIONS);
        let reader = db.role(SELECT_ONLY);
        (db, reader)
    });
    &SHARED
}

/// A client with every tool.
pub(crate) fn client_of(url: &str) -> Client {
    pgwright(&["serve", url, "--toolset", "all"]).mcp()
}

/// Clients of a database: the superuser's, then the role's.
fn clients_of(db: &Database, role: &Role) -> [Client; 2] {
    [db.url(), db.url_as(role)].map(|url| client_of(&url))
}

/// Clients of the awkward schema: the superuser's, then that of a role that may only select.
pub(crate) fn both_roles() -> [Client; 2] {
    let (db, reader) = awkward();
    clients_of(db, reader)
}

/// The rows of a JSON result's group, or null if there is no such group.
#[track_caller]
fn group(result: &Value, title: &str) -> Value {
    let mut groups = result["groups"].as_array().expect("the result has groups").iter();
    groups.find(|group| group["title"] == title).map_or(Value::Null, |group| group["rows"].clone())
}

/// The row of a JSON result whose `column` holds `value`, as an object.
#[track_caller]
fn row_where(reply: &Reply, column: &str, value: impl Into<Value>) -> Value {
    let (result, value) = (reply.json(), value.into());
    let names = result["columns"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
    let object = |row: &Value| names.clone().zip(row.as_array().unwrap().clone()).collect();
    let mut rows = result["rows"].as_array().unwrap().iter().map(object);
    rows.find(|row: &Value| row[column] == value)
        .unwrap_or_else(|| panic!("no row has {column} = {value} in {result}"))
}

/// The notices of a JSON result, as one text.
#[track_caller]
pub(crate) fn notices(reply: &Reply) -> String {
    let result = reply.json();
    let all = result["notices"].as_array().into_iter().flatten();
    all.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

/// The text that the rows of a `ddl` or `definition` column make.
#[track_caller]
fn script(rows: &Value) -> String {
    let pieces = rows.as_array().unwrap().iter().map(|row| row[0].as_str().unwrap());
    pieces.collect::<Vec<_>>().join("\n")
}

/// A tool's script, from as many pages as it takes.
#[track_caller]
fn whole_script(client: &mut Client, tool: &str, mut arguments: Value) -> String {
    let mut rows = Vec::new();
    loop {
        arguments["offset"] = rows.len().into();
        let page = client.call(tool, arguments.clone()).json();
        rows.extend(page["rows"].as_array().unwrap().clone());
        if page["truncated"] == false {
            return script(&rows.into());
        }
    }
}
