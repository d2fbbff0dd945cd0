//! The tools, resources and prompts that a server offers.

use std::collections::BTreeMap;
use std::sync::Arc;

use pgwright_language::model::{Kind, Spec};
use pgwright_language::{Library, check_use};

use super::entry::Compiled;
use super::loading::STANDING_TOOLSETS;
use super::parts::{Catalogue, Entry};
use crate::{Code, Error, Result};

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
        let (mut offered, mut all, mut unchecked) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for entry in compiled {
            let is_offered = toolsets.iter().any(|name| entry.is_in(name));
            let name = entry.name;
            unchecked.extend(entry.uses_others.then_some(entry.spec));
            let entry = Arc::new(Entry::from(entry));
            offered.extend(is_offered.then(|| (name.to_owned(), Arc::clone(&entry))));
            all.insert(name, entry);
        }
        let catalogue = Self { offered, compiled: Arc::new(all) };
        unchecked.into_iter().try_for_each(|spec| catalogue.check_uses(spec))?;
        Ok(catalogue)
    }

    fn check_uses(&self, spec: &Spec) -> Result<()> {
        for used in spec.uses() {
            let target = self.tool(&used.tool).filter(|_| used.tool != spec.name);
            let target = target.ok_or_else(|| no_such_tool(spec, &used.tool))?;
            if let Some((_, mistake)) = check_use(spec, used, target).into_iter().next() {
                let message = format!("in `{}`, {}", spec.name, mistake.message);
                return Err(Error::new(Code::ConfigError, message).with_hint(mistake.help));
            }
        }
        Ok(())
    }

    /// This catalogue with specs that were loaded at run time.
    pub(super) fn with_loaded(&self, loaded: Vec<Arc<Entry>>) -> Result<Self> {
        let mut catalogue = self.clone();
        for entry in loaded {
            let spec = entry.spec();
            let (name, is_offered) =
                (spec.name.clone(), !spec.internal && spec.kind != Kind::Params);
            if is_offered && catalogue.offered.insert(name.clone(), entry).is_some() {
                return Err(Error::new(
                    Code::ConfigError,
                    format!("the name `{name}` is already that of a built-in"),
                )
                .with_hint("Rename it, or leave the built-in out with --toolset."));
            }
        }
        Ok(catalogue)
    }

    /// The tool that an entry means by `uses: name`, whether or not it is offered.
    pub(super) fn used_by(&self, entry: &Entry, name: &str) -> Result<Arc<Entry>> {
        let found = entry.sibling(name).or_else(|| self.compiled_as(name));
        found.ok_or_else(|| no_such_tool(entry.spec(), name))
    }

    /// The entry that is offered under this name.
    pub fn get(&self, name: &str) -> Option<&Arc<Entry>> {
        self.offered.get(name)
    }

    /// Every entry that is offered, in order of name.
    pub fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.offered.values()
    }

    /// The compiled entry of this name, offered or not.
    pub fn compiled_as(&self, name: &str) -> Option<Arc<Entry>> {
        self.compiled.get(name).cloned()
    }

    /// Every compiled entry, offered or not, in order of name.
    pub fn compiled(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.compiled.values()
    }
}

impl Library for Catalogue {
    fn names(&self) -> Vec<&str> {
        self.compiled.keys().copied().collect()
    }

    fn tool(&self, name: &str) -> Option<&Spec> {
        Some(self.compiled.get(name)?.spec()).filter(|spec| spec.kind == Kind::Tool)
    }
}

fn no_such_tool(spec: &Spec, name: &str) -> Error {
    Error::new(Code::ConfigError, format!("`{}` uses `{name}`, which this server lacks", spec.name))
}
