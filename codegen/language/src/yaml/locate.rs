//! Turns a path into a document, or a byte of one of its values, into a place in the file.

use std::ops::Range;

use super::Document;
use super::tree::{self, Content, Node, Starts};
use crate::{Diagnostic, Mistake};

/// A place may cost a parse of its document. Past this much, such mistakes name only their file.
const MAX_SEARCHED_BYTES: usize = 8 << 20;

/// What placing a document's mistakes has found so far, and cost.
#[derive(Clone, Debug, Default)]
pub(super) struct Search {
    starts: Starts,
    parsed_bytes: usize,
}

impl Document<'_> {
    /// Places a mistake at the value that `path` leads to, or else as near it as the document goes.
    pub fn at(&self, path: &[&str], mistake: Mistake) -> Diagnostic {
        let (key_id, node, whole) = self.find(path);
        let scalar = matches!(node.content, Content::Text(_) | Content::Typed(..));
        self.at_node(if whole && scalar { node.id } else { key_id }, mistake)
    }

    /// Places a mistake at the last key of `path`.
    pub(crate) fn at_key(&self, path: &[&str], mistake: Mistake) -> Diagnostic {
        self.at_node(self.find(path).0, mistake)
    }

    /// Places a mistake at some bytes of the text that `path` leads to, however it is quoted.
    pub(crate) fn within(
        &self,
        path: &[&str],
        bytes: Range<usize>,
        mistake: Mistake,
    ) -> Diagnostic {
        let (_, node, _) = self.find(path);
        let (Content::Text(value), Some(start)) = (&node.content, self.offset_of(node.id)) else {
            return self.at(path, mistake);
        };
        // Folding and indentation change only white space, so the other characters are counted.
        let before = value.get(..bytes.start).unwrap_or(value);
        let wanted = visible(before).min(visible(value).saturating_sub(1));
        let typed = self.text.get(start..).unwrap_or_default();
        let offset = start + nth_visible(typed, wanted).unwrap_or_default();
        let bytes = offset..offset + bytes.len();
        Diagnostic::in_text(self.path, self.text, self.first_line, bytes, mistake)
    }

    /// Whether the document has a value at `path`, even one that was refused.
    pub fn has(&self, path: &[&str]) -> bool {
        let (_, node, whole) = self.find(path);
        whole && !matches!(node.content, Content::Null(_))
    }

    /// Whether the document has a key at `path`, even one with no value.
    pub fn mentions(&self, path: &[&str]) -> bool {
        self.find(path).2
    }

    /// The text at `path`.
    pub(crate) fn text_at(&self, path: &[&str]) -> Option<&str> {
        match self.find(path) {
            (_, Node { content: Content::Text(text), .. }, true) => Some(text),
            _ => None,
        }
    }

    /// The number or boolean at `path`, as it was typed.
    pub(crate) fn spelling(&self, path: &[&str]) -> Option<&str> {
        match self.find(path) {
            (_, Node { content: Content::Typed(_, text), .. }, true) => Some(text),
            _ => None,
        }
    }

    /// The keys of the map at `path`, with those whose values were refused.
    pub(crate) fn keys(&self, path: &[&str]) -> impl Iterator<Item = &str> + use<'_> {
        let entries = match self.find(path) {
            (_, Node { content: Content::Map(entries), .. }, true) => entries.as_slice(),
            _ => &[],
        };
        entries.iter().map(|entry| entry.key.as_str())
    }

    pub(super) fn at_node(&self, id: usize, mistake: Mistake) -> Diagnostic {
        match self.offset_of(id) {
            Some(offset) => self.at_byte(offset, mistake),
            None => Diagnostic::in_file(self.path, mistake),
        }
    }

    pub(super) fn at_byte(&self, offset: usize, mistake: Mistake) -> Diagnostic {
        let bytes = word_at(self.text, offset);
        Diagnostic::in_text(self.path, self.text, self.first_line, bytes, mistake)
    }

    fn offset_of(&self, id: usize) -> Option<usize> {
        let Search { starts, parsed_bytes } = &mut *self.search.borrow_mut();
        let whole = (*parsed_bytes == 0).then_some(None);
        for stop_at in whole.into_iter().chain([Some(id)]) {
            if !starts.contains_key(&id) && *parsed_bytes < MAX_SEARCHED_BYTES {
                *parsed_bytes += self.text.len();
                starts.extend(tree::find_starts(self.text, stop_at));
            }
        }
        starts.get(&id).copied()
    }

    /// The last key and node on `path`, and whether the whole path exists.
    fn find(&self, path: &[&str]) -> (usize, &Node, bool) {
        let (mut key_id, mut node) = (self.root.id, &self.root);
        for step in path {
            let next = match &node.content {
                Content::Map(entries) => entries
                    .iter()
                    .find(|entry| entry.key == *step)
                    .map(|entry| (entry.key_id, &entry.value)),
                Content::List(items) => {
                    step.parse().ok().and_then(|index: usize| items.get(index)).map(|n| (n.id, n))
                }
                _ => None,
            };
            match next {
                Some(next) => (key_id, node) = next,
                None => return (key_id, node, false),
            }
        }
        (key_id, node, true)
    }
}

/// The bytes of the word that starts at `offset`.
pub fn word_at(text: &str, offset: usize) -> Range<usize> {
    let rest = text.get(offset..).unwrap_or_default();
    let end = rest.find(|c: char| c.is_whitespace() || ",:;()]}".contains(c));
    offset..offset + end.unwrap_or(rest.len())
}

fn visible(text: &str) -> usize {
    text.chars().filter(|c| !c.is_whitespace()).count()
}

/// Where the scalar at the start of `typed` has its `n`th character that is not white space.
fn nth_visible(typed: &str, n: usize) -> Option<usize> {
    let mut body = typed;
    while body.starts_with(['&', '!']) {
        body = body.trim_start_matches(|c: char| !c.is_whitespace()).trim_start();
    }
    let style = body.chars().next()?;
    body = match style {
        '|' | '>' => body.split_once('\n')?.1,
        '"' | '\'' => body.get(1..)?,
        _ => body,
    };
    let mut chars = body.char_indices();
    let mut seen = 0;
    loop {
        let (offset, c) = chars.next()?;
        let blank = match (style, c) {
            ('\'', '\'') => chars.next().is_none(),
            ('"', '\\') => {
                let escape = chars.next()?.1;
                let digits = [('x', 2), ('u', 4), ('U', 8)].iter().find(|(c, _)| *c == escape);
                chars.by_ref().take(digits.map_or(0, |(_, digits)| *digits)).for_each(drop);
                escape.is_whitespace() || "nrt".contains(escape)
            }
            _ => c.is_whitespace(),
        };
        if !blank && seen == n {
            return Some(typed.len() - body.len() + offset);
        }
        seen += usize::from(!blank);
    }
}
