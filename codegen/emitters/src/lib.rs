//! The emitters: from the checked model to Rust, docs and schemas. They do no I/O, and the same
//! specs always give the same bytes.

#![warn(missing_docs)]

mod build;
mod docs;
mod names;
mod rust;
mod types;

use std::collections::BTreeMap;

use serde_json::json;

pub use build::{build, compile};
pub use pgwright_language::Diagnostics;
use pgwright_language::model::{Kind, Spec};
use pgwright_language::schema;

/// The contents of a folder, by file name.
pub type Files = BTreeMap<String, String>;

/// The reference as a folder: a page for each spec, and `README.md` as their index.
pub fn pages(specs: &[Spec]) -> Files {
    let file = |name: &str| format!("{name}.md");
    let pages = documented(specs).map(|spec| (file(&spec.name), docs::page(spec, 1)));
    pages.chain([("README.md".to_owned(), docs::index(specs, file))]).collect()
}

/// The reference as one document.
pub fn document(specs: &[Spec]) -> String {
    let index = docs::index(specs, |name| format!("#{}", name.to_lowercase()));
    let pages = documented(specs).map(|spec| docs::page(spec, 2));
    std::iter::once(index).chain(pages).collect::<Vec<_>>().join("\n")
}

/// Shared parameters are shown on the pages of the specs that have them.
fn documented(specs: &[Spec]) -> impl Iterator<Item = &Spec> {
    specs.iter().filter(|spec| spec.kind != Kind::Params)
}

/// Each tool's input and output schemas, as a folder of JSON files.
pub fn schemas(specs: &[Spec]) -> Files {
    let file = |spec: &Spec| {
        let both =
            json!({ "inputSchema": schema::input(spec), "outputSchema": schema::output(spec) });
        (format!("{}.json", spec.name), format!("{both:#}\n"))
    };
    specs.iter().filter(|spec| spec.kind == Kind::Tool).map(file).collect()
}
