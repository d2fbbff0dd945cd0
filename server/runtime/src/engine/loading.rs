//! Which of the user's specs an engine serves, and which it read last.

use std::sync::atomic::AtomicU64;

use pgwright_language::model::Spec;

use super::{Compiled, STANDING_TOOLSETS};
use crate::config::Settings;

/// What an engine remembers about the specs that it loads.
pub(crate) struct Loading {
    /// The chosen toolsets that no compiled spec is in, and that the user's specs must therefore have.
    pub own_toolsets: Vec<String>,
    /// A hash of what was last read, good or not.
    pub last_read: AtomicU64,
}

impl Loading {
    /// Divides the chosen toolsets, and gives those that choose among the compiled specs.
    pub fn new(settings: &Settings, compiled: &[Compiled]) -> (Self, Vec<String>) {
        let is_compiled = |name: &String| {
            settings.tools.is_empty()
                || STANDING_TOOLSETS.contains(&name.as_str())
                || compiled.iter().any(|entry| entry.toolsets.contains(&name.as_str()))
        };
        let (mut chosen, own_toolsets): (Vec<_>, _) =
            settings.toolsets.iter().cloned().partition(is_compiled);
        chosen.extend(settings.toolsets.is_empty().then(|| "default".to_owned()));
        (Self { own_toolsets, last_read: AtomicU64::new(0) }, chosen)
    }

    /// Every spec is served, unless the operator named some of the user's toolsets.
    pub fn serves(&self, spec: &Spec) -> bool {
        self.own_toolsets.is_empty()
            || spec.toolsets.is_empty()
            || spec.toolsets.iter().any(|toolset| self.own_toolsets.contains(toolset))
    }
}
