//! The tools, resources and prompts that a server offers.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use pgwright_language::model::Spec;

use super::Call;
use crate::result::Output;
use crate::{Code, Error, Result};

/// The toolsets that are known whatever the specs say.
pub(crate) const STANDING_TOOLSETS: [&str; 3] = ["all", "default", "none"];

/// Rust code that answers a tool's calls.
pub type Hook = Arc<dyn for<'c> Fn(&'c Call) -> BoxFuture<'c, Result<Output>> + Send + Sync>;

/// A spec that was checked when the program was built.
#[derive(Clone)]
pub struct Compiled {
    /// The spec's name.
    pub name: &'static str,
    /// The toolsets that it is in.
    pub toolsets: &'static [&'static str],
    /// The checked model. It is read on first use, so that start-up costs nothing.
    pub spec_json: &'static str,
    /// What answers its calls, if its SQL does not.
    pub hook: Option<Hook>,
    /// Whether it is one of pgwright's own, in which a blank argument means omitted.
    pub is_built_in: bool,
}

/// Reads a [`Compiled::spec_json`].
pub fn parse(spec_json: &str) -> Spec {
    serde_json::from_str(spec_json).expect("the build wrote this JSON, and read it back")
}

/// A tool, resource or prompt, compiled or loaded.
pub struct Entry {
    spec: OnceLock<Spec>,
    spec_json: &'static str,
    pub(super) hook: Option<Hook>,
    pub(super) is_built_in: bool,
}

/// Entries by name.
#[derive(Clone, Default)]
pub struct Catalogue(BTreeMap<String, Arc<Entry>>);

impl Entry {
    /// A spec that was loaded at run time.
    pub fn loaded(spec: Spec) -> Self {
        Self { spec: spec.into(), spec_json: "", hook: None, is_built_in: false }
    }

    /// The checked spec.
    pub fn spec(&self) -> &Spec {
        self.spec.get_or_init(|| parse(self.spec_json))
    }
}

impl Catalogue {
    /// The compiled specs of the named toolsets.
    pub(super) fn of_toolsets(compiled: Vec<Compiled>, toolsets: &[String]) -> Result<Self> {
        let known =
            || compiled.iter().flat_map(|entry| entry.toolsets).chain(&STANDING_TOOLSETS).copied();
        if let Some(unknown) = toolsets.iter().find(|name| !known().any(|toolset| toolset == *name))
        {
            let names: std::collections::BTreeSet<_> = known().collect();
            let message = format!("there is no toolset `{unknown}`");
            return Err(Error::new(Code::ConfigError, message)
                .with_hint(pgwright_language::suggest(unknown, names)));
        }
        let is_in = |entry: &Compiled, toolset: &str| {
            toolset == "all"
                || entry.toolsets.contains(&toolset)
                || entry.toolsets.is_empty() && toolset == "default"
        };
        let chosen = compiled
            .into_iter()
            .filter(|entry| toolsets.iter().any(|toolset| is_in(entry, toolset)));
        let entry = |Compiled { name, spec_json, hook, is_built_in, .. }| {
            (
                name.to_owned(),
                Arc::new(Entry { spec: OnceLock::new(), spec_json, hook, is_built_in }),
            )
        };
        Ok(Self(chosen.map(entry).collect()))
    }

    /// This catalogue with specs that were loaded at run time.
    pub(super) fn with_loaded(&self, specs: Vec<Spec>) -> Result<Self> {
        let mut entries = self.0.clone();
        for spec in specs {
            let name = spec.name.clone();
            if entries.insert(name.clone(), Arc::new(Entry::loaded(spec))).is_some() {
                return Err(Error::new(
                    Code::ConfigError,
                    format!("the name `{name}` is already that of a built-in"),
                )
                .with_hint("Rename it, or leave the built-in out with --toolset."));
            }
        }
        Ok(Self(entries))
    }

    /// The entry with this name.
    pub fn get(&self, name: &str) -> Option<&Arc<Entry>> {
        self.0.get(name)
    }

    /// Every entry, in order of name.
    pub fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.0.values()
    }
}
