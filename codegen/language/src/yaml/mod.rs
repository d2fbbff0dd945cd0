//! Reads YAML into any type that has a JSON Schema, and reports every mistake at its place.
//!
//! A scalar is read as the type that the schema expects, so `1.10`, `no` and `007` stay what was
//! typed where text is wanted. Invariant: no message repeats a value, which may be a password.

mod conform;
mod explain;
mod locate;
mod shapes;
mod size;
mod tree;

use std::cell::RefCell;
use std::path::Path;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Diagnostic, Diagnostics, Mistake, Source};
pub(crate) use conform::parse_as;
use locate::Search;
pub use locate::word_at;
pub(crate) use shapes::Shapes;
use tree::{Content, Node};

/// A document with more is most likely some other kind of file.
const MAX_MISTAKES: usize = 100;
const MAX_DOCUMENTS: usize = 10_000;

/// Rewrites each text value before it is checked, as in expanding `${VAR}`.
pub type Expand<'a> = &'a dyn Fn(&str) -> Result<String, Mistake>;

/// Reads a file of one document. The document is returned so that later checks can place theirs.
pub fn read<'s, T: DeserializeOwned + JsonSchema>(
    source: &'s Source,
    expand: Option<Expand<'_>>,
) -> Result<(T, Document<'s>), Diagnostics> {
    let mut mistakes = Diagnostics::default();
    let mut all = documents(source, &mut mistakes).into_iter();
    let mut document = match all.next() {
        Some(document) => document,
        None => mistakes.clone().or(Document::new(&source.path, "", 1))?,
    };
    if let Some(second) = all.next() {
        let message = "the file holds a second YAML document";
        let mistake = Mistake::new("extra_document", message, "remove the `---` above this line");
        mistakes.push(second.at(&[], mistake));
    }
    let schema = schemars::schema_for!(T);
    let value = document.conform(&Shapes::new(&schema), expand, &mut mistakes);
    let value = document.deserialize(mistakes.or(value)?)?;
    Ok((value, document))
}

/// The documents of a file that parse and hold something. One that does not hides no other.
pub fn documents<'s>(source: &'s Source, mistakes: &mut Diagnostics) -> Vec<Document<'s>> {
    split(source, mistakes).into_iter().filter_map(|document| document.parse(mistakes)).collect()
}

/// The documents of a file, not yet parsed. They are cut at each `---` that starts a line, which
/// YAML reads as a marker wherever it stands.
pub(crate) fn split<'s>(source: &'s Source, mistakes: &mut Diagnostics) -> Vec<Document<'s>> {
    let (text, mut parts) = (source.text.trim_start_matches('\u{feff}'), Vec::new());
    let (mut rest, mut length, mut first_line, mut begun) = (text, 0, 1, false);
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let marker = line
            .strip_prefix("---")
            .is_some_and(|after| after.chars().next().is_none_or(char::is_whitespace));
        if marker && begun {
            let (part, after) = rest.split_at(length);
            parts.push(Document::new(&source.path, part, first_line));
            (rest, length, first_line) = (after, 0, index + 1);
        }
        if parts.len() == MAX_DOCUMENTS {
            let message = format!("the file holds over {MAX_DOCUMENTS} documents");
            let mistake = Mistake::new("too_large", message, "split it into several files");
            mistakes.push(Diagnostic::in_file(&source.path, mistake));
            return Vec::new();
        }
        begun |= !line.starts_with(['#', '%']) && !line.trim().is_empty();
        length += line.len();
    }
    parts.push(Document::new(&source.path, rest, first_line));
    parts
}

/// One YAML document. Paths into it are keys, and list indexes written as digits.
#[derive(Clone, Debug)]
pub struct Document<'s> {
    path: &'s Path,
    text: &'s str,
    first_line: usize,
    root: Node,
    search: RefCell<Search>,
}

impl<'s> Document<'s> {
    fn new(path: &'s Path, text: &'s str, first_line: usize) -> Self {
        Self { path, text, first_line, root: Node::default(), search: RefCell::default() }
    }

    /// The document with its values, unless it holds none or is not YAML.
    pub(crate) fn parse(mut self, mistakes: &mut Diagnostics) -> Option<Self> {
        let refuse = |(offset, mistake)| mistakes.push(self.at_byte(offset, mistake));
        self.root = tree::parse(self.text).map_err(refuse).ok()?;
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
        mistakes.extend(shown.map(|(id, mistake)| self.at_node(id, mistake)));
    }

    /// Turns conforming JSON into its type, which may have checks that its schema lacks.
    pub(crate) fn deserialize<T: DeserializeOwned>(&self, value: Value) -> Result<T, Diagnostics> {
        serde_json::from_value(value).map_err(|error| {
            let help = "correct the value that is named";
            self.at(&[], Mistake::new("invalid_value", error.to_string(), help)).into()
        })
    }
}

#[cfg(test)]
mod tests;
