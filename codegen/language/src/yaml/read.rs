//! Builds a document's tree from the parser's events, each node with the byte at which it starts.

use std::borrow::Cow;
use std::collections::HashMap;

use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput, Tag};
use serde_json::{Number, Value};

use super::explain::{self, Refusal};
use super::tree::{Content, Entry, Node};
use crate::Mistake;

const MAX_DOCUMENT_BYTES: usize = 1 << 20;
const MAX_TOUCHING_COMMENTS: usize = 50;
const MAX_DEPTH: usize = 128;
/// Aliases may make a document this many times larger, beyond an allowance for small ones.
const MAX_GROWTH: usize = 10;
const ALLOWANCE_BYTES: usize = 256 << 10;
/// What a node counts for, beside its text.
const NODE_BYTES: usize = 16;

/// A document's tree, or the byte at which it stops being YAML.
pub(super) fn parse(text: &str) -> Result<Node, Refusal> {
    if text.len() > MAX_DOCUMENT_BYTES {
        let help = "remove what is not needed; several specs each need a `---` between them";
        return Err((0, Mistake::new("too_large", "this YAML document is over 1 MB", help)));
    }
    // Where the YAML standard and libyaml differ, people's files follow libyaml. It lets a comment
    // touch a quote or a bracket, so such a comment is blanked, and the text is read again.
    let (mut text, mut tries) = (Cow::Borrowed(text), 0..MAX_TOUCHING_COMMENTS);
    loop {
        match read(&text) {
            Err((at, mistake))
                if mistake == explain::touching_comment() && tries.next().is_some() =>
            {
                let length =
                    text.get(at..).and_then(|rest| rest.lines().next()).map_or(0, str::len);
                text.to_mut().replace_range(at..at + length, &" ".repeat(length));
            }
            outcome => return outcome,
        }
    }
}

fn read(text: &str) -> Result<Node, Refusal> {
    let options = granit_parser::options! {
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
    };
    let mut reader = Reader {
        text,
        events: Parser::new_from_str_with_options(text, options),
        anchored: HashMap::new(),
        bytes_left: text.len() * MAX_GROWTH + ALLOWANCE_BYTES,
    };
    let root = reader.node(0)?.unwrap_or_default();
    match reader.node(0)? {
        Some(second) => Err((second.start, explain::second_document())),
        None => Ok(root),
    }
}

struct Reader<'t> {
    text: &'t str,
    events: Parser<'t, StrInput<'t>>,
    /// The nodes that aliases may repeat, by the parser's number for their anchor.
    anchored: HashMap<usize, Node>,
    bytes_left: usize,
}

impl Reader<'_> {
    /// The next node, or `None` at the end of the list, the map or the text that holds it.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Refusal> {
        let (event, span) = loop {
            match self.events.next().transpose().map_err(|e| explain::syntax(self.text, &e))? {
                None | Some((Event::SequenceEnd { .. } | Event::MappingEnd { .. }, _)) => {
                    return Ok(None);
                }
                Some((event, span)) if event.is_node() => break (event, span),
                Some(_) => {}
            }
        };
        let start = start_of(&event, &span);
        if let Some(tag) = span.tag_start().filter(|_| event.tag().is_some_and(is_local)) {
            return Err((tag.byte_offset().unwrap_or(start), explain::unquoted("`!`", "tag")));
        }
        if depth > MAX_DEPTH {
            return Err((start, explain::too_large()));
        }
        let content = match &event {
            Event::Scalar { value, style, tag, .. } => scalar(value, style, tag.as_deref()),
            Event::SequenceStart { .. } => {
                let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                Content::List(items.collect::<Result<_, _>>()?)
            }
            Event::MappingStart { .. } => Content::Map(self.entries(start, depth + 1)?),
            // An alias within the very node that it names would never end.
            _ => {
                let node = event.alias_id().and_then(|id| self.anchored.get(&id)).cloned();
                let node = node.ok_or_else(|| (start, explain::too_large()))?;
                self.spend(&node, depth).ok_or_else(|| (start, explain::too_large()))?;
                return Ok(Some(node));
            }
        };
        let node = Node { start, content };
        if let Some(id) = event.anchor_id() {
            self.spend(&node, depth).ok_or_else(|| (start, explain::too_large()))?;
            self.anchored.insert(id, node.clone());
        }
        Ok(Some(node))
    }

    fn entries(&mut self, start: usize, depth: usize) -> Result<Vec<Entry>, Refusal> {
        let mut entries = Vec::new();
        while let Some(Node { start: key_start, content }) = self.node(depth)? {
            let (Content::Text(key) | Content::Typed(_, key) | Content::Null(key)) = content else {
                return Err((start, explain::unquoted("`{`", "map")));
            };
            entries.push(Entry { key, key_start, value: self.node(depth)?.unwrap_or_default() });
        }
        Ok(entries)
    }

    /// Pays for a copy of a node at this depth. `None` if that makes the tree too large or deep.
    fn spend(&mut self, node: &Node, depth: usize) -> Option<()> {
        let text_bytes = match &node.content {
            _ if depth > MAX_DEPTH => return None,
            Content::Null(text) | Content::Typed(_, text) | Content::Text(text) => text.len(),
            Content::List(items) => {
                items.iter().try_for_each(|item| self.spend(item, depth + 1)).map(|()| 0)?
            }
            Content::Map(entries) => {
                entries.iter().try_for_each(|entry| self.spend(&entry.value, depth + 1))?;
                entries.iter().map(|entry| entry.key.len() + NODE_BYTES).sum()
            }
        };
        self.bytes_left = self.bytes_left.checked_sub(text_bytes + NODE_BYTES)?;
        Some(())
    }
}

/// A `|` or `>` block starts at that sign.
fn start_of(event: &Event<'_>, span: &Span) -> usize {
    let header =
        event.scalar().and_then(|(_, style)| style.block_syntax()?.header_byte_range(span));
    header.map(|header| header.start).or(span.start.byte_offset()).unwrap_or_default()
}

fn is_local(tag: &Tag) -> bool {
    tag.handle().starts_with('!') || tag.handle().is_empty()
}

/// A scalar as YAML's core schema reads it, with the text that was typed.
fn scalar(text: &str, style: &ScalarStyle, tag: Option<&Tag>) -> Content {
    let may_be_typed = tag.map_or(style.is_plain(), |tag| {
        matches!(tag.core_suffix(), Some("null" | "bool" | "int" | "float"))
    });
    let value = match text {
        _ if style.is_omitted() && may_be_typed => return Content::default(),
        _ if !may_be_typed => None,
        "" | "~" | "null" | "Null" | "NULL" => return Content::Null(text.to_owned()),
        "true" | "True" | "TRUE" => Some(true.into()),
        "false" | "False" | "FALSE" => Some(false.into()),
        _ => number(text),
    };
    match value {
        Some(value) => Content::Typed(value, text.to_owned()),
        None => Content::Text(text.to_owned()),
    }
}

/// A number keeps its digits if JSON spells it the same way. One with a leading zero is text.
fn number(text: &str) -> Option<Value> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let finite = || text.parse::<f64>().ok().filter(|float| float.is_finite());
    if let Ok(exact) = text.parse::<Number>() {
        return finite().map(|_| exact.into());
    }
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (rest, 16),
        Some(("0o", rest)) => (rest, 8),
        Some(("0b", rest)) => (rest, 2),
        _ => (digits, 10),
    };
    if !digits.chars().all(|c| c.is_digit(radix)) {
        return finite().map(Value::from);
    }
    let size = i128::from_str_radix(digits, radix).ok()?;
    let signed = Number::from_i128(if text.starts_with('-') { -size } else { size });
    signed
        .filter(|_| radix != 10 || size == 0 && digits.len() == 1 || !digits.starts_with('0'))
        .map(Value::from)
}
