//! The spec language, from YAML to a served tool, both compiled and loaded.

mod arguments;
mod built_ins;
mod commands;
mod compiled;
mod conformance;
mod injection;
mod language;
mod loading;
mod mistakes;
mod operations;
mod toolbox;
mod uses;
mod yaml;

use pgwright_language::model::Spec;
use pgwright_language::{Origin, front_end, read_sources};

use crate::support::{Client, Database, repository};

const TOP_CUSTOMERS: &str = include_str!("../fixtures/top_customers/spec.yaml");
const TOP_CUSTOMERS_SETUP: &str = include_str!("../fixtures/top_customers/setup.sql");

/// A server of these specs alone.
fn serve(db: &Database, specs: &str, options: &[&str]) -> Client {
    db.pgwright(&["--toolset", "none", "--tools", "t.yaml"])
        .args(options)
        .file("t.yaml", specs)
        .mcp()
}

/// The built-in specs, read from their source.
pub(crate) fn built_in_specs() -> &'static [Spec] {
    static SPECS: std::sync::LazyLock<Vec<Spec>> = std::sync::LazyLock::new(|| {
        front_end(&read_sources(&[repository("spec")]).unwrap(), Origin::Compiled).unwrap()
    });
    &SPECS
}
