//! One tool, resource or prompt, compiled or loaded.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use pgwright_language::model::{Access, Arguments, Spec};
use pgwright_language::schema;
use serde_json::json;

use super::parts::{Entry, Hook, Source};

/// A spec that was checked when the program was built.
#[derive(Clone)]
pub struct Compiled {
    /// The spec's name.
    pub name: &'static str,
    /// The toolsets that it is in.
    pub toolsets: &'static [&'static str],
    /// The checked model. It is read on first use, so that start-up costs nothing.
    pub spec: &'static LazyLock<Spec>,
    /// A tool's input and output schemas.
    pub schemas: Option<(&'static str, &'static str)>,
    /// Whether only other specs can use it.
    pub is_internal: bool,
    /// Whether it uses a tool that was not compiled with it, so that the build could not check that.
    pub uses_others: bool,
    /// What answers its calls, if its SQL does not.
    pub hook: Option<Hook>,
    /// Whether it is one of pgwright's own, in which a blank argument means omitted.
    pub is_built_in: bool,
}

impl Compiled {
    /// Whether a server of this toolset offers it.
    pub fn is_in(&self, toolset: &str) -> bool {
        !self.is_internal
            && (toolset == "all"
                || self.toolsets.contains(&toolset)
                || self.toolsets.is_empty() && toolset == "default")
    }
}

impl From<Compiled> for Entry {
    fn from(Compiled { spec, schemas, hook, is_built_in, .. }: Compiled) -> Self {
        Self { source: Source::Compiled(spec, schemas), hook, is_built_in }
    }
}

impl Entry {
    /// A spec that was loaded at run time, on its own.
    pub fn loaded(spec: Spec) -> Self {
        Self::beside(Arc::new(spec), Arc::default())
    }

    /// Specs that were loaded together, and so can use each other.
    pub fn all_loaded(specs: Vec<Spec>) -> Vec<Arc<Self>> {
        let specs: Vec<_> = specs.into_iter().map(Arc::new).collect();
        let used: HashSet<_> =
            specs.iter().flat_map(|spec| spec.uses()).map(|used| &used.tool).collect();
        let used = specs.iter().filter(|spec| used.contains(&spec.name));
        let used = Arc::new(used.map(|spec| (spec.name.clone(), Arc::clone(spec))).collect());
        specs.into_iter().map(|spec| Arc::new(Self::beside(spec, Arc::clone(&used)))).collect()
    }

    fn beside(spec: Arc<Spec>, used: Arc<HashMap<String, Arc<Spec>>>) -> Self {
        Self { source: Source::Loaded(spec, used), hook: None, is_built_in: false }
    }

    /// Whether it was loaded at run time.
    pub fn is_loaded(&self) -> bool {
        matches!(self.source, Source::Loaded(..))
    }

    /// The checked spec.
    pub fn spec(&self) -> &Spec {
        match &self.source {
            Source::Compiled(spec, _) => spec,
            Source::Loaded(spec, _) => spec,
        }
    }

    /// The JSON Schema of a tool's arguments.
    pub fn input_schema(&self) -> Arguments {
        let mut input =
            self.written(|(input, _)| input).unwrap_or_else(|| schema::input(self.spec()));
        if let Some(properties) = input.get_mut("properties").filter(|_| self.takes_dry_run()) {
            properties["dry_run"] =
                json!({ "type": "boolean", "description": "Report the effect, and roll it back." });
        }
        input
    }

    /// Whether the engine gives it `dry_run`. A hook, or a parameter of that name, sees to its own.
    pub(super) fn takes_dry_run(&self) -> bool {
        let spec = self.spec();
        let mut names = spec.params.iter().flat_map(|own| own.aliases.iter().chain([&own.name]));
        spec.access == Access::Write && !spec.hook && !names.any(|name| name == "dry_run")
    }

    /// The JSON Schema of a tool's result.
    pub fn output_schema(&self) -> Arguments {
        self.written(|(_, output)| output).unwrap_or_else(|| schema::output(self.spec()))
    }

    fn written(&self, pick: fn((&'static str, &'static str)) -> &'static str) -> Option<Arguments> {
        let Source::Compiled(_, schemas) = &self.source else { return None };
        serde_json::from_str(pick((*schemas)?)).ok()
    }

    /// The other spec of this name that was loaded with this one.
    pub(super) fn sibling(&self, name: &str) -> Option<Arc<Self>> {
        let Source::Loaded(own, used) = &self.source else { return None };
        let spec = used.get(name).filter(|_| name != own.name)?;
        Some(Arc::new(Self::beside(Arc::clone(spec), Arc::clone(used))))
    }
}
