//! Writes the JSON Schema of the spec language. Deriving it was a third of a server's start-up.

// Only the types' schemas are used here.
#![allow(dead_code, unused_imports)]

#[path = "src/model/mod.rs"]
mod model;
#[path = "src/front/syntax.rs"]
mod syntax;

use std::error::Error;
use std::path::Path;

use schemars::generate::SchemaSettings;

fn main() -> Result<(), Box<dyn Error>> {
    // A change to the modules above compiles this script again, and so runs it.
    println!("cargo::rerun-if-changed=build.rs");
    let schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<syntax::Spec>();
    let path = Path::new(&std::env::var("OUT_DIR")?).join("language.json");
    Ok(std::fs::write(path, serde_json::to_vec(schema.as_value())?)?)
}
