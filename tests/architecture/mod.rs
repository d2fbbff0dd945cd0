//! Crates, modules and files import in one direction, as docs/architecture.md lays them out.

mod imports;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex::Regex;

use crate::support::*;
use imports::{circles, imports};

fn page() -> String {
    fs::read_to_string(repository("docs/architecture.md")).unwrap()
}

/// Each crate's folder, with the folders of the crates that it may use.
fn crates() -> Vec<(String, BTreeSet<String>)> {
    let row = Regex::new(r"(?m)^\| `([\w/]+)` \| [^|]+ \|([^|]*)\|$").unwrap();
    let used = |cell: &str| cell.split('`').skip(1).step_by(2).map(String::from).collect();
    row.captures_iter(&page()).map(|row| (row[1].to_owned(), used(&row[2]))).collect()
}

#[test]
fn a_crate_uses_the_crates_that_the_page_names() {
    let workspace = fs::read_to_string(repository("Cargo.toml")).unwrap();
    let member = Regex::new(r#"(?m)^(pgwright-\w+) = .*path = "(?:\w+/)?(\w+)""#).unwrap();
    let members: Vec<_> = member.captures_iter(&workspace).collect();
    let crates = crates();
    assert_eq!(crates.len(), members.len() + 1, "the page lists each library, and the binary");
    for (folder, stated) in crates {
        let manifest = fs::read_to_string(repository(&format!("{folder}/Cargo.toml"))).unwrap();
        let manifest = manifest.split("[dev-dependencies]").next().unwrap();
        let needed = members.iter().filter(|found| manifest.contains(&format!("\n{}", &found[1])));
        let needed: BTreeSet<_> = needed.map(|found| found[2].to_owned()).collect();
        assert_eq!(needed, stated, "{folder}");
    }
}

#[test]
fn a_module_of_the_runtime_uses_only_lower_layers() {
    let row = Regex::new(r"(?m)^\| (\d+) \| ([^|]*) \|").unwrap();
    let mut layers = BTreeMap::new();
    for row in row.captures_iter(&page()) {
        let modules = row[2].split(", ").map(|module| module.trim_matches('`').to_owned());
        layers.extend(modules.map(|module| (module, row[1].parse::<u32>().unwrap())));
    }
    let layer = |name| *layers.get(name).unwrap_or_else(|| panic!("`{name}` is in no layer"));
    let (graph, mut crossings) = (imports(&repository("server/runtime/src")), 0);
    for (file, used) in graph.iter().filter(|(file, _)| !file.is_empty()) {
        for other in used.iter().filter_map(|other| other.first()).filter(|top| **top != file[0]) {
            assert!(layer(other) < layer(&file[0]), "{} uses {other}", file.join("::"));
            crossings += 1;
        }
    }
    assert!(crossings > 100, "only {crossings} imports were found");
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut found = Vec::new();
    for (folder, _) in crates() {
        let graph = imports(&repository(&format!("{folder}/src")));
        found.extend(circles(&graph).iter().map(|circle| format!("{folder}: {circle}")));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_circle_is_seen_through_a_re_export_and_in_an_inline_path() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("lib.rs", "mod a;\nmod b;\npub use a::A;");
    write("a.rs", "pub struct A(crate::b::B);");
    write("b.rs", "pub struct B; // Unlike crate::A.");
    assert_eq!(circles(&imports(folder.path())), [""; 0]);
    write("b.rs", "use super::{A, a as _};\npub struct B(Box<A>);");
    assert_eq!(circles(&imports(folder.path())), ["a > b > a"]);
}
