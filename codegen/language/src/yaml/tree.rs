//! A document as a tree that keeps each scalar as it was typed, and where.

use std::collections::HashSet;

use serde_json::Value;

use crate::Mistake;

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    /// Its first byte. A node that an alias repeats has that of the original.
    pub start: usize,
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
    pub key_start: usize,
    pub value: Node,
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
                mistakes.push((entry.key_start, Mistake::new("duplicate_key", message, help)));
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
                    mistakes.push((merge.key_start, mistake));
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
