//! Compiled use, on the crate in `examples/own-server`.
//!
//! The tests do what its build script and cargo would, but call rustc themselves: a second cargo
//! would have to build every dependency again.

use std::path::PathBuf;
use std::process::Command;

use pgwright_codegen::{self as emit, compile};
use pgwright_language::{Origin, Source, front_end, read_sources};

use super::operations::{REFUND, refunds_all_or_nothing};
use super::uses::SEARCH_HELP;
use super::{TOP_CUSTOMERS, TOP_CUSTOMERS_SETUP};
use crate::support::*;

/// The example's specs and one more file.
fn with_new_file(text: &str) -> Vec<Source> {
    let mut sources = read_sources(&[repository("examples/own-server/spec")]).unwrap();
    sources.push(Source { path: "spec/new.yaml".into(), text: text.to_owned() });
    sources
}

/// Compiles `main` beside the generated code in `home`, against the crates that cargo just built.
fn try_rustc(home: &Home, main: PathBuf, options: &[&str]) -> Output {
    let dependencies = std::env::current_exe().unwrap().with_file_name("");
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "-Dwarnings", "--out-dir"]).arg(home.root());
    rustc.args(options).arg(main).arg("-L").arg(&dependencies);
    for name in ["pgwright_runtime", "pgwright_tools"] {
        let is_its = |path: &PathBuf| {
            let file = path.file_name().unwrap().to_string_lossy();
            file.starts_with(&format!("lib{name}-")) && file.ends_with(".rlib")
        };
        let builds = listing(&dependencies).into_iter().filter(is_its);
        let last = builds.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap();
        rustc.arg(format!("--extern={name}={}", last.display()));
    }
    Process::spawn(rustc.env("OUT_DIR", home.root())).wait()
}

#[track_caller]
fn rustc(home: &Home, main: PathBuf, options: &[&str]) {
    try_rustc(home, main, options).success();
}

fn start(home: &Home, program: &str, db: &Database) -> Process {
    let mut command = Command::new(home.path(program));
    command.current_dir(home.root()).env_clear().env("HOME", home.root());
    Process::spawn(command.env("DATABASE_URL", db.url()))
}

#[test]
fn one_new_yaml_file_gives_a_tool_with_its_schema_its_page_and_its_test() {
    let (home, db, sources) = (Home::new(), Database::demo(), with_new_file(TOP_CUSTOMERS));
    db.execute(TOP_CUSTOMERS_SETUP);
    home.write("specs.rs", compile(&sources).unwrap());
    let main = repository("examples/own-server/src/main.rs");
    rustc(&home, main.clone(), &["--crate-name=server"]);
    rustc(&home, main, &["--crate-name=tests", "--test"]);
    let start = |program| start(&home, program, &db);

    let mut compiled = Client::new(start("server"));
    compiled.initialize("2025-06-18").result();
    let mut loaded = db
        .pgwright(&["--toolset", "none", "--tools", "t.yaml"])
        .file("t.yaml", TOP_CUSTOMERS)
        .mcp();
    assert_eq!(compiled.tool_names(), ["category_names", "shipping_quote", "top_customers"]);
    assert_eq!(compiled.tools()[2], loaded.tools()[0]);
    assert_eq!(
        compiled.call_json("top_customers", json!({"country": "Chile"})).rows(),
        json!([["Rojas", "46.62"]])
    );
    assert_eq!(
        compiled.call_json("shipping_quote", json!({"order": "1"})).column("cents"),
        json!([500])
    );
    let unknown = compiled.call("shipping_quote", json!({"order": 9999}));
    assert_eq!(unknown.error_code(), "object_not_found");

    let specs = front_end(&sources, Origin::Compiled).unwrap();
    assert_contains(&emit::pages(&specs)["top_customers.md"], "Sum of all invoices.");
    let tests = start("tests").wait().success();
    assert_contains(&tests, "top_customers_1 ... ok");
    assert_contains(&tests, "3 passed");
    db.execute("DELETE FROM invoice WHERE total = 40");
    assert_contains(start("tests").wait().exits(101), "top_customers_1 ... FAILED");
}

#[test]
fn an_operation_and_a_tool_that_uses_a_built_in_work_when_compiled() {
    let (home, db) = (Home::new(), Database::demo());
    let text = format!("{REFUND}---{SEARCH_HELP}");
    home.write("specs.rs", compile(&[Source { path: "t.yaml".into(), text }]).unwrap());
    let main = r#"
        use pgwright_runtime::{config::Overrides, standalone};
        include!("specs.rs");
        fn main() -> std::process::ExitCode {
            let overrides = Overrides { allow_writes: true, ..Overrides::default() };
            standalone::serve(&overrides, [tools(()), pgwright_tools::built_ins()].concat())
        }"#;
    rustc(&home, home.write("server.rs", main).into(), &[]);
    let mut client = Client::new(start(&home, "server", &db));
    client.initialize("2025-06-18").result();
    refunds_all_or_nothing(&db, &mut client);
    let found = client.call_json("search_help", json!({"query": "thorn in the tyre"}));
    assert_eq!(found.column("title"), json!(["Fixing a puncture by the roadside"]));
}

#[test]
fn a_hook_does_not_compile_once_its_spec_renames_a_parameter() {
    let (home, mut sources) = (Home::new(), with_new_file(""));
    sources.iter_mut().for_each(|source| source.text = source.text.replace("speed", "pace"));
    home.write("specs.rs", compile(&sources).unwrap());
    let main = repository("examples/own-server/src/main.rs");
    let refused = try_rustc(&home, main, &["--emit=metadata"]);
    assert_contains(refused.exits(1), "no field `speed`");
}

#[test]
fn names_that_rust_would_refuse_still_compile() {
    let specs = r#"
name: type
description: "```\n    not a test */"
hook: true
params:
  where: {type: predicate, optional: true}
  option: {type: enum, values: ["<", ">", "1", a, A, Self, é]}
  crate: {type: list, items: {type: object, fields: {self: {type: enum, values: [a]}, gen: number}}}
  row: {type: object, fields: {args: {type: enum, values: [a]}}}
  userId: uuid
  user_id: date
sections:
  - {sql: SELECT 1, columns: {type: "text[]", "1 x": {type: int, nullable: true}, 価格: numeric}}
  - {title: "?", sql: SELECT 2}
examples: [{error: x}]
---
{name: a-b, description: d, sql: SELECT 1, examples: [{}]}
---
{name: a_b, description: d, kind: prompt, render: x, examples: [{}]}
---
{name: std, description: d, kind: resource, sql: SELECT 1}
"#;
    let home = Home::new();
    let library = home.write("specs.rs", compile(&with_new_file(specs)).unwrap());
    rustc(&home, library.into(), &["--crate-type=lib", "--emit=metadata"]);
}

#[test]
fn a_broken_spec_fails_the_build_with_its_place_and_its_repair() {
    let broken = TOP_CUSTOMERS.replace("LIMIT {{ limit }}", "LIMIT {{ limt }}");
    // A build script's `main` prints its error with `Debug`.
    let printed = format!("{:?}", compile(&with_new_file(&broken)).unwrap_err());
    assert_contains(&printed, "spec/new.yaml:13:12: unknown_parameter");
    assert_contains(&printed, "did you mean `limit`?");
}
