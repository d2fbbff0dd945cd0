//! Parses one document into a tree that keeps each scalar as it was typed.
//!
//! Invariant: a node's id is its place in the order of reading, so reading again finds its position.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Number, Value};

use super::explain::{COMPLEX_KEY, TAG, TOO_MANY, explain};
use crate::Mistake;

/// Aliases may make a document this many times larger, beyond an allowance for small ones.
const MAX_GROWTH: usize = 10;
const ALLOWANCE_BYTES: usize = 256 << 10;
/// What a node counts for, beside its text.
const NODE_BYTES: usize = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub id: usize,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    Null(String),
    /// A number or boolean, and its text.
    Typed(Value, String),
    Text(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

impl Default for Content {
    fn default() -> Self {
        Self::Null(String::new())
    }
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub key: String,
    pub key_id: usize,
    pub value: Node,
}

/// The bytes at which some nodes start, by their ids.
pub(super) type Starts = BTreeMap<usize, usize>;

/// A document's tree, or the byte at which it stops being YAML.
pub(super) fn parse(text: &str) -> Result<Node, (usize, Mistake)> {
    super::size::check(text)?;
    let mut reading = Reading::new(text);
    let mut root = reading.run().map_err(|error| explain(text, &error))?;
    // The parser gives a scalar either its type or its text, so the text may take a second pass.
    if reading.lost_text || has_unusual_spelling(text) {
        Spelling(&mut root)
            .deserialize(yaml_serde::Deserializer::from_str(text))
            .map_err(|error| explain(text, &error))?;
    }
    Ok(root)
}

/// Whether an integer or a boolean might be written in another way than JSON writes it.
fn has_unusual_spelling(text: &str) -> bool {
    // Inside a word, as in the date 2024-03-09, these do not start a number.
    let starts_number = |bytes: &[u8]| match bytes {
        [before, b'0', b'x' | b'o' | b'b'] | [before, b'+', b'0'..=b'9'] | [before, b'-', b'0'] => {
            !before.is_ascii_alphanumeric()
        }
        _ => false,
    };
    ["True", "TRUE", "False", "FALSE"].iter().any(|word| text.contains(word))
        || text.starts_with(['0', '+', '-']) && !text.starts_with("---")
        || text.as_bytes().windows(3).any(starts_number)
}

/// Finds where a node starts. The parser tells positions only in its errors, so this is a parse
/// that fails there. If the text is read to its end, it also shows where most keys and words are.
pub(super) fn find_starts(text: &str, id: Option<usize>) -> Starts {
    let mut reading = Reading { stop_at: id, starts: Some(Starts::new()), ..Reading::new(text) };
    let stopped = reading.run().err().and_then(|error| error.location());
    let mut starts = reading.starts.unwrap_or_default();
    starts.extend(id.zip(stopped.map(|location| location.index())));
    starts
}

/// The first pass, which finds the shape and the types.
struct Reading<'t> {
    text: &'t str,
    next_id: usize,
    stop_at: Option<usize>,
    /// Kept only when a mistake has to be placed.
    starts: Option<Starts>,
    bytes_left: usize,
    /// Whether some scalar's text cannot be told from its value.
    lost_text: bool,
}

impl<'t> Reading<'t> {
    fn new(text: &'t str) -> Self {
        Self {
            text,
            next_id: 0,
            stop_at: None,
            starts: None,
            lost_text: false,
            bytes_left: text.len() * MAX_GROWTH + ALLOWANCE_BYTES,
        }
    }

    fn run(&mut self) -> Result<Node, yaml_serde::Error> {
        let parser = yaml_serde::Deserializer::from_str(self.text);
        self.deserialize(parser)
    }

    fn begin<E: de::Error>(&mut self, bytes: usize) -> Result<usize, E> {
        let id = self.next_id;
        self.next_id += 1;
        match self.bytes_left.checked_sub(bytes + NODE_BYTES) {
            Some(left) if self.stop_at != Some(id) => self.bytes_left = left,
            _ => return Err(E::custom(TOO_MANY)),
        }
        Ok(id)
    }

    fn typed<E: de::Error>(&mut self, value: Value) -> Result<Node, E> {
        self.lost_text |= !value.is_boolean() && !value.is_i64();
        let text = value.to_string();
        Ok(Node { id: self.begin(0)?, content: Content::Typed(value, text) })
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reading<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_typed {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Node, E> {
            self.typed(serde_json::json!(value))
        }
    )*};
}

impl<'de> Visitor<'de> for &mut Reading<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    visit_typed!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128,
        visit_u128: u128, visit_f64: f64);

    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        self.lost_text = true;
        Ok(Node { id: self.begin(0)?, content: Content::default() })
    }

    fn visit_none<E: de::Error>(self) -> Result<Node, E> {
        self.visit_unit()
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        Ok(Node { id: self.begin(text.len())?, content: Content::Text(text.to_owned()) })
    }

    /// Text that needed no unescaping is a slice of the document, whose address shows its place.
    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Node, E> {
        let offset = text.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        if let (Some(starts), Some(before)) = (&mut self.starts, self.text.get(..offset)) {
            starts.insert(self.next_id, offset - usize::from(before.ends_with(['"', '\''])));
        }
        self.visit_str(text)
    }

    fn visit_enum<A: de::EnumAccess<'de>>(self, _: A) -> Result<Node, A::Error> {
        Err(de::Error::custom(TAG))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Node, A::Error> {
        let id = self.begin(0)?;
        let mut items = Vec::new();
        while let Some(item) = seq.next_element_seed(&mut *self)? {
            items.push(item);
        }
        Ok(Node { id, content: Content::List(items) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let id = self.begin(0)?;
        let mut entries = Vec::new();
        while let Some(key) = map.next_key_seed(&mut *self)? {
            let (Content::Text(text) | Content::Typed(_, text) | Content::Null(text)) = key.content
            else {
                return Err(de::Error::custom(COMPLEX_KEY));
            };
            let value = map.next_value_seed(&mut *self)?;
            entries.push(Entry { key: text, key_id: key.id, value });
        }
        Ok(Node { id, content: Content::Map(entries) })
    }
}

/// The second pass, which fills in the keys and the text of scalars that are not strings.
struct Spelling<'n>(&'n mut Node);

impl<'de> DeserializeSeed<'de> for Spelling<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match &mut self.0.content {
            Content::Null(text) if self.0.id > 0 => *text = String::deserialize(deserializer)?,
            Content::Typed(value, text) => {
                *text = String::deserialize(deserializer)?;
                if let Ok(exact) = text.parse::<Number>() {
                    *value = exact.into();
                } else if value.is_null() {
                    // `.inf` and `.nan`, which JSON lacks.
                    *value = text.as_str().into();
                }
            }
            Content::Null(_) | Content::Text(_) => drop(de::IgnoredAny::deserialize(deserializer)?),
            Content::List(_) | Content::Map(_) => deserializer.deserialize_any(self)?,
        }
        Ok(())
    }
}

impl<'de> Visitor<'de> for Spelling<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("what the first pass found")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        if let Content::List(items) = &mut self.0.content {
            for item in items {
                seq.next_element_seed(Spelling(item))?;
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        if let Content::Map(entries) = &mut self.0.content {
            for entry in entries {
                entry.key = map.next_key()?.unwrap_or_default();
                map.next_value_seed(Spelling(&mut entry.value))?;
            }
        }
        Ok(())
    }
}

impl Node {
    /// Reports and drops repeated keys, and applies `<<` merges.
    pub fn settle_keys(&mut self, mistakes: &mut Vec<(usize, Mistake)>) {
        let entries = match &mut self.content {
            Content::List(items) => {
                return items.iter_mut().for_each(|item| item.settle_keys(mistakes));
            }
            Content::Map(entries) => entries,
            _ => return,
        };
        entries.iter_mut().for_each(|entry| entry.value.settle_keys(mistakes));
        let merges: Vec<_> = entries.extract_if(.., |entry| entry.key == "<<").collect();
        let mut seen = HashSet::new();
        entries.retain(|entry| {
            let fresh = seen.insert(entry.key.clone());
            if !fresh {
                let message = format!("{} is given twice", name_key(&entry.key));
                let help = "remove one, or put `---` on a line between two documents";
                mistakes.push((entry.key_id, Mistake::new("duplicate_key", message, help)));
            }
            fresh
        });
        for merge in merges {
            let maps = match merge.value.content {
                Content::List(items) => items.into_iter().map(|item| item.content).collect(),
                other => vec![other],
            };
            for map in maps {
                if let Content::Map(more) = map {
                    entries.extend(more.into_iter().filter(|entry| seen.insert(entry.key.clone())));
                } else {
                    let mistake =
                        Mistake::new("wrong_type", "`<<` merges maps", "write `<<: *name`");
                    mistakes.push((merge.key_id, mistake));
                }
            }
        }
    }

    pub fn to_json(&self) -> Value {
        match &self.content {
            Content::Null(_) => Value::Null,
            Content::Typed(value, _) => value.clone(),
            Content::Text(text) => text.as_str().into(),
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Map(entries) => {
                entries.iter().map(|entry| (entry.key.clone(), entry.value.to_json())).collect()
            }
        }
    }
}

/// A key as a message shows it. One that is no word may be `password:secret` without its space.
pub(super) fn name_key(key: &str) -> String {
    let word = key.len() <= 64 && key.chars().all(|c| c.is_alphanumeric() || "_- ".contains(c));
    if word { format!("`{key}`") } else { "this key".to_owned() }
}
