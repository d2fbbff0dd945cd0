//! One document of a file, on its way from text to a value of some type.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::conform::{self, Expand};
use super::read;
use super::shapes::Shapes;
use super::tree::{Content, Node};
use crate::{Diagnostics, Mistake};

/// A document with more is most likely some other kind of file.
const MAX_MISTAKES: usize = 100;

/// One YAML document. Paths into it are keys, and list indexes written as digits.
#[derive(Clone, Debug)]
pub struct Document<'s> {
    pub(super) path: &'s Path,
    pub(super) text: &'s str,
    pub(super) first_line: usize,
    pub(super) root: Node,
}

impl<'s> Document<'s> {
    pub(super) fn new(path: &'s Path, text: &'s str, first_line: usize) -> Self {
        Self { path, text, first_line, root: Node::default() }
    }

    /// The document with its values, unless it holds none or is not YAML.
    pub(crate) fn parse(mut self, mistakes: &mut Diagnostics) -> Option<Self> {
        let refuse = |(offset, mistake)| mistakes.push(self.at_byte(offset, mistake));
        self.root = read::parse(self.text).map_err(refuse).ok()?;
        let mut found = Vec::new();
        self.root.settle_keys(&mut found);
        self.report(found, mistakes);
        (!matches!(self.root.content, Content::Null(_))).then_some(self)
    }

    /// The document as it is written.
    pub(crate) fn text(&self) -> &'s str {
        self.text
    }

    /// The file that holds the document.
    pub(crate) fn path(&self) -> &'s Path {
        self.path
    }

    /// The document as JSON, with no schema to say what its scalars are.
    pub fn to_json(&self) -> Value {
        self.root.to_json()
    }

    /// The document as JSON that fits a schema. What does not fit is reported and left out, and a
    /// misspelt key is read as the key that it resembles, so that checking can go on.
    pub(crate) fn conform(
        &mut self,
        shapes: &Shapes<'_>,
        expand: Option<Expand<'_>>,
        mistakes: &mut Diagnostics,
    ) -> Value {
        let (value, found) = conform::conform(&mut self.root, shapes, expand);
        self.report(found, mistakes);
        value
    }

    fn report(&self, found: Vec<(usize, Mistake)>, mistakes: &mut Diagnostics) {
        if let Some(more) = found.len().checked_sub(MAX_MISTAKES).filter(|more| *more > 0) {
            let message = format!("the document has {more} more mistakes than are shown");
            mistakes.push(
                self.at(&[], Mistake::new("too_many_mistakes", message, "is it the right file?")),
            );
        }
        let shown = found.into_iter().take(MAX_MISTAKES);
        mistakes.extend(shown.map(|(start, mistake)| self.at_byte(start, mistake)));
    }

    /// Turns conforming JSON into its type, which may have checks that its schema lacks.
    pub(crate) fn deserialize<T: DeserializeOwned>(&self, value: Value) -> Result<T, Diagnostics> {
        serde_json::from_value(value).map_err(|error| {
            let help = "correct the value that is named";
            self.at(&[], Mistake::new("invalid_value", error.to_string(), help)).into()
        })
    }
}
