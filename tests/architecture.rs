//! The runtime's modules import only from the layers below them, as docs/architecture.md lists them.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::*;

/// Each module with its layer, from the rows of the table that start with a number.
fn layers() -> HashMap<String, u32> {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| (\d+) \| ([^|]*) \|").unwrap();
    let mut layers = HashMap::new();
    for row in row.captures_iter(&page) {
        let modules = row[2].split(", ").map(|module| module.trim_matches('`').to_owned());
        layers.extend(modules.map(|module| (module, row[1].parse::<u32>().unwrap())));
    }
    layers
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        return listing(path).iter().flat_map(|inner| rust_files(inner)).collect();
    }
    path.extension().filter(|found| *found == "rs").map(|_| path.to_owned()).into_iter().collect()
}

#[test]
fn imports_run_one_way() {
    let layers = layers();
    let import = Regex::new(r"crate::(\w+|\{[^}]*\})").unwrap();
    let mut imports = 0;
    for path in listing(&repository("server/runtime/src")) {
        let module = path.file_stem().unwrap().to_str().unwrap();
        if module == "lib" {
            continue;
        }
        let own = layers.get(module).unwrap_or_else(|| panic!("`{module}` is in no layer"));
        for file in rust_files(&path) {
            let text = fs::read_to_string(&file).unwrap();
            for found in import.captures_iter(&text) {
                let names = found[1].split(|c: char| !c.is_alphanumeric() && c != '_');
                for (name, layer) in names.filter_map(|name| layers.get_key_value(name)) {
                    assert!(name == module || layer < own, "{} uses {name}", file.display());
                    imports += 1;
                }
            }
        }
    }
    assert!(imports > 100, "only {imports} imports were found");
}
