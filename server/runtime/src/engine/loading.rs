//! Which of the user's specs an engine serves, and which it read last.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicU64;

use pgwright_language::model::Spec;

use crate::config::Settings;

/// The toolsets that are known whatever the specs say.
pub(crate) const STANDING_TOOLSETS: [&str; 3] = ["all", "default", "none"];
/// The toolset that a folder for exports adds.
const EXPORT_TOOLSET: &str = "export";

/// What an engine remembers about the specs that it loads.
pub(crate) struct Loading {
    /// The chosen toolsets that no compiled spec is in, and that the user's specs must therefore have.
    pub own_toolsets: Vec<String>,
    /// The toolsets that exist without any spec of the user's.
    pub compiled_toolsets: BTreeSet<&'static str>,
    /// A hash of what was last read, good or not.
    pub last_read: AtomicU64,
}

impl Loading {
    /// Divides the chosen toolsets, and gives those that choose among the compiled specs.
    pub fn new(
        settings: &Settings,
        of_specs: impl Iterator<Item = &'static str>,
    ) -> (Self, Vec<String>) {
        let compiled_toolsets: BTreeSet<_> = of_specs.chain(STANDING_TOOLSETS).collect();
        let is_compiled =
            |name: &String| settings.tools.is_empty() || compiled_toolsets.contains(name.as_str());
        let (mut chosen, own_toolsets): (Vec<_>, _) =
            settings.toolsets.iter().cloned().partition(is_compiled);
        chosen.extend(settings.toolsets.is_empty().then(|| "default".to_owned()));
        let exports = settings.export.dir.is_some() && compiled_toolsets.contains(EXPORT_TOOLSET);
        chosen.extend(exports.then(|| EXPORT_TOOLSET.to_owned()));
        (Self { own_toolsets, compiled_toolsets, last_read: AtomicU64::new(0) }, chosen)
    }

    /// Every spec is served, unless the operator named some of the user's toolsets.
    pub fn serves(&self, spec: &Spec) -> bool {
        self.own_toolsets.is_empty()
            || spec.toolsets.is_empty()
            || spec.toolsets.iter().any(|toolset| self.own_toolsets.contains(toolset))
    }
}
