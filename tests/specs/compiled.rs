//! Compiled use, on the crate in `examples/own-server`.
//!
//! The tests do what its build script and cargo would, but call rustc themselves: a second cargo
//! would have to build every dependency again.

use std::path::PathBuf;
use std::process::Command;

use pgwright_codegen::{self as emit, compile};
use pgwright_language::{Origin, Source, front_end, read_sources};

use super::{TOP_CUSTOMERS, TOP_CUSTOMERS_SETUP};
use crate::support::*;

/// The example's specs and one more file.
fn with_new_file(text: &str) -> Vec<Source> {
    let mut sources = read_sources(&[repository("examples/own-server/spec")]).unwrap();
    sources.push(Source { path: "spec/new.yaml".into(), text: text.to_owned() });
    sources
}

/// Compiles `main` beside the generated code in `home`, against the runtime that cargo just built.
#[track_caller]
fn rustc(home: &Home, main: PathBuf, options: &[&str]) {
    let dependencies = std::env::current_exe().unwrap().with_file_name("");
    let is_runtime = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libpgwright_runtime-") && name.ends_with(".rlib")
    };
    let runtimes = listing(&dependencies).into_iter().filter(is_runtime);
    let runtime = runtimes.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap();
    let mut rustc = Command::new("rustc");
    rustc
        .args(["--edition=2024", "-Dwarnings", "--out-dir"])
        .arg(home.root())
        .args(options)
        .arg(main);
    rustc
        .arg("-L")
        .arg(dependencies)
        .arg(format!("--extern=pgwright_runtime={}", runtime.display()));
    Process::spawn(rustc.env("OUT_DIR", home.root())).wait().success();
}

#[test]
fn one_new_yaml_file_gives_a_tool_with_its_schema_its_page_and_its_test() {
    let (home, db, sources) = (Home::new(), Database::demo(), with_new_file(TOP_CUSTOMERS));
    db.execute(TOP_CUSTOMERS_SETUP);
    home.write("specs.rs", compile(&sources).unwrap());
    let main = repository("examples/own-server/src/main.rs");
    rustc(&home, main.clone(), &["--crate-name=server"]);
    rustc(&home, main, &["--crate-name=tests", "--test"]);
    let start = |program| {
        let mut command = Command::new(home.path(program));
        command.current_dir(home.root()).env_clear().env("HOME", home.root());
        Process::spawn(command.env("DATABASE_URL", db.url()))
    };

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

    let specs = front_end(&sources, Origin::Compiled).unwrap();
    assert_contains(&emit::pages(&specs)["top_customers.md"], "Sum of all invoices.");
    let tests = start("tests").wait().success();
    assert_contains(&tests, "top_customers_1 ... ok");
    assert_contains(&tests, "3 passed");
    db.execute("DELETE FROM invoice WHERE total = 40");
    assert_contains(start("tests").wait().exits(101), "top_customers_1 ... FAILED");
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
