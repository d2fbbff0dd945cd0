//! Turns a path into a document, or a byte of one of its values, into a place in the file.

use std::ops::Range;

use super::document::Document;
use super::tree::{Content, Node};
use crate::{Diagnostic, Mistake};

impl Document<'_> {
    /// Places a mistake at the value that `path` leads to, or else as near it as the document goes.
    pub fn at(&self, path: &[&str], mistake: Mistake) -> Diagnostic {
        let (key_start, node, whole) = self.find(path);
        let scalar = matches!(node.content, Content::Text(_) | Content::Typed(..));
        self.at_byte(if whole && scalar { node.start } else { key_start }, mistake)
    }

    /// Places a mistake at the last key of `path`.
    pub(crate) fn at_key(&self, path: &[&str], mistake: Mistake) -> Diagnostic {
        self.at_byte(self.find(path).0, mistake)
    }

    /// Places a mistake at some bytes of the text that `path` leads to, however it is quoted.
    pub(crate) fn within(
        &self,
        path: &[&str],
        bytes: Range<usize>,
        mistake: Mistake,
    ) -> Diagnostic {
        let (_, node, _) = self.find(path);
        let &Node { content: Content::Text(ref value), start } = node else {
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

    pub(super) fn at_byte(&self, offset: usize, mistake: Mistake) -> Diagnostic {
        let bytes = word_at(self.text, offset);
        Diagnostic::in_text(self.path, self.text, self.first_line, bytes, mistake)
    }

    /// The last key and node on `path`, and whether the whole path exists.
    fn find(&self, path: &[&str]) -> (usize, &Node, bool) {
        let (mut key_start, mut node) = (self.root.start, &self.root);
        for step in path {
            let next = match &node.content {
                Content::Map(entries) => entries
                    .iter()
                    .find(|entry| entry.key == *step)
                    .map(|entry| (entry.key_start, &entry.value)),
                Content::List(items) => step
                    .parse()
                    .ok()
                    .and_then(|index: usize| items.get(index))
                    .map(|n| (n.start, n)),
                _ => None,
            };
            match next {
                Some(next) => (key_start, node) = next,
                None => return (key_start, node, false),
            }
        }
        (key_start, node, true)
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
    let style = typed.chars().next()?;
    let body = match style {
        '|' | '>' => typed.split_once('\n')?.1,
        '"' | '\'' => typed.get(1..)?,
        _ => typed,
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
