//! Reads YAML into any type that has a JSON Schema, and reports every mistake at its place.
//!
//! A scalar is read as the type that the schema expects, so `1.10`, `no` and `007` stay what was
//! typed where text is wanted. Invariant: no message repeats a value, which may be a password.

mod conform;
mod document;
mod explain;
mod locate;
mod read;
mod shapes;
mod tree;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Diagnostic, Diagnostics, Mistake, Source};
pub use conform::Expand;
pub(crate) use conform::parse_as;
pub use document::Document;
pub use locate::word_at;
pub(crate) use shapes::Shapes;

const MAX_DOCUMENTS: usize = 10_000;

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

#[cfg(test)]
mod tests;
