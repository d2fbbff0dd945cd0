//! Reads which file of a crate takes something from which other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use syn::{Item, UseTree, Visibility};

use crate::support::listing;

/// A path from the crate's root, such as `["engine", "call"]`.
pub type Route = Vec<String>;
pub type Graph = BTreeMap<Route, BTreeSet<Route>>;

#[derive(Default)]
struct Module {
    /// What each `use` brings in: the name, its path as written, and whether it is passed on.
    uses: Vec<(String, Route, bool)>,
    /// The source, without comments, `use` items and unit tests.
    code: String,
}

struct Crate(BTreeMap<Route, Module>);

/// For each file under `source`, the files that define what it names. A re-export is followed to
/// the definition, and is no import in itself.
pub fn imports(source: &Path) -> Graph {
    static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+(::\w+)*").unwrap());
    let mut all = Crate(BTreeMap::new());
    all.read(source, &[]);
    let taken = |(at, module): (&Route, &Module)| {
        let named: BTreeSet<_> = PATH.find_iter(&module.code).map(|found| found.as_str()).collect();
        let named = named.iter().map(|path| path.split("::").map(String::from).collect::<Route>());
        let named = named.filter(|path| path.len() > 1 || module.brings(&path[0]).is_some());
        let used = module.uses.iter().filter(|(.., passed_on)| !passed_on);
        let paths = named.chain(used.map(|(_, path, _)| path.clone()));
        let homes = paths.filter_map(|path| all.home(at, &path, true));
        (at.clone(), homes.filter(|home| home != at).collect())
    };
    all.0.iter().map(taken).collect()
}

impl Crate {
    fn read(&mut self, folder: &Path, at: &[String]) {
        for path in listing(folder) {
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let inner = [at, &[stem.to_owned()]].concat();
            if path.is_dir() {
                self.read(&path, &inner);
            } else if path.extension().is_some_and(|found| found == "rs") && stem != "tests" {
                let is_root = ["mod", "lib", "main"].contains(&stem);
                let module = Module::parse(&fs::read_to_string(&path).unwrap());
                self.0.insert(if is_root { at.to_vec() } else { inner }, module);
            }
        }
    }

    /// The file that defines `path`, as the module `at` sees it. `None` for another crate's item.
    fn home(&self, at: &[String], path: &[String], is_start: bool) -> Option<Route> {
        let Some((first, rest)) = path.split_first() else { return Some(at.to_vec()) };
        let inner = [at, std::slice::from_ref(first)].concat();
        match first.as_str() {
            "crate" => self.home(&[], rest, false),
            "super" => self.home(&at[..at.len().checked_sub(1)?], rest, false),
            "self" => self.home(at, rest, false),
            _ if self.0.contains_key(&inner) => self.home(&inner, rest, false),
            name => match self.0.get(at)?.brings(name).filter(|from| from[0] != name) {
                Some(from) => self.home(at, &[from, rest].concat(), true),
                None => (!is_start).then(|| at.to_vec()),
            },
        }
    }
}

impl Module {
    fn parse(text: &str) -> Self {
        static NO_CODE: LazyLock<Regex> = LazyLock::new(|| {
            let parts = [
                r"(?s)#\[cfg\(test\)\]\s*mod \w+ \{.*",
                r"//.*|pub\(in [^)]*\)",
                r#""(\\(?s:.)|[^"\\])*""#,
                r#"'\\?"'"#,
                r"(?m)^(pub(\([^)]*\))? )?(use|mod) [^;]*;",
            ];
            Regex::new(&parts.map(|part| format!("(?:{part})")).join("|")).unwrap()
        });
        let mut module = Self { code: NO_CODE.replace_all(text, "").into(), ..Self::default() };
        for item in syn::parse_file(text).unwrap().items {
            if let Item::Use(item) = item {
                module.add(&item.tree, &[], !matches!(item.vis, Visibility::Inherited));
            }
        }
        module
    }

    fn add(&mut self, tree: &UseTree, prefix: &[String], passed_on: bool) {
        let longer = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let (name, path) = match tree {
            UseTree::Path(path) => return self.add(&path.tree, &longer(&path.ident), passed_on),
            UseTree::Group(group) => {
                return group.items.iter().for_each(|item| self.add(item, prefix, passed_on));
            }
            UseTree::Name(name) if name.ident == "self" => {
                (prefix.last().unwrap().clone(), prefix.to_vec())
            }
            UseTree::Name(name) => (name.ident.to_string(), longer(&name.ident)),
            UseTree::Rename(name) => (name.rename.to_string(), longer(&name.ident)),
            UseTree::Glob(_) => ("*".into(), prefix.to_vec()),
        };
        self.uses.push((name, path, passed_on));
    }

    fn brings(&self, name: &str) -> Option<&[String]> {
        self.uses.iter().find(|(found, ..)| found == name).map(|(_, path, _)| path.as_slice())
    }
}

/// The circles that a walk in depth meets. There is none only if the graph has none.
pub fn circles(graph: &Graph) -> Vec<String> {
    fn walk<'a>(
        graph: &'a Graph,
        trail: &mut Vec<&'a Route>,
        done: &mut BTreeSet<&'a Route>,
        found: &mut Vec<String>,
    ) {
        let at = *trail.last().unwrap();
        for next in graph.get(at).into_iter().flatten() {
            if let Some(start) = trail.iter().position(|earlier| *earlier == next) {
                let names = trail[start..].iter().chain([&next]).map(|route| route.join("::"));
                found.push(names.collect::<Vec<_>>().join(" > "));
            } else if !done.contains(next) {
                trail.push(next);
                walk(graph, trail, done, found);
                trail.pop();
            }
        }
        done.insert(at);
    }
    let (mut done, mut found) = (BTreeSet::new(), Vec::new());
    for start in graph.keys() {
        if !done.contains(start) {
            walk(graph, &mut vec![start], &mut done, &mut found);
        }
    }
    found
}
