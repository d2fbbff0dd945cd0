//! Collects the mistakes of one spec.

use crate::yaml::Document;
use crate::{Diagnostics, Mistake};

pub(super) struct Report<'r, 's> {
    pub document: &'r Document<'s>,
    pub mistakes: &'r mut Diagnostics,
}

impl Report<'_, '_> {
    /// Reports a mistake in the value at `path`.
    pub fn at(
        &mut self,
        path: &[&str],
        code: &'static str,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.mistakes.push(self.document.at(path, Mistake::new(code, message, help)));
    }

    /// Reports a mistake in the last key of `path`.
    pub fn at_key(
        &mut self,
        path: &[&str],
        code: &'static str,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.mistakes.push(self.document.at_key(path, Mistake::new(code, message, help)));
    }

    /// Reports the key at `path`, if it is there, as one that has no meaning where it stands.
    pub fn misplaced(&mut self, path: &[&str], place: &str, help: &str) {
        if let Some(key) = path.last().filter(|_| self.document.has(path)) {
            self.at_key(path, "misplaced_key", format!("`{key}` does not apply to {place}"), help);
        }
    }

    /// The name of an item: its key in a map, or its own `key` in a list.
    pub fn name_of(
        &mut self,
        path: &[&str],
        key: &str,
        in_map: Option<String>,
        own: Option<String>,
    ) -> Option<String> {
        if in_map.is_some() {
            self.misplaced(&join(path, key), "an item that a map names", "remove it");
        } else if own.is_none() && key == "name" {
            self.at(
                path,
                "missing_key",
                "this item has no `name`",
                "write `- { name: …, type: … }`",
            );
        }
        in_map.or(own)
    }
}

/// `path` and one more step.
pub(super) fn join<'p>(path: &[&'p str], step: &'p str) -> Vec<&'p str> {
    [path, &[step]].concat()
}
