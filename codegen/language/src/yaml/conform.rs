//! Walks a document beside its JSON Schema, reading each scalar as the type expected there.
//!
//! A schema may carry `x-mistaken`, a map from a word that people reach for to the key or value
//! that they need, for repairs that spelling alone would not find. `x-opposite` maps a
//! word for what holds by default to the key that turns it off. Text whose schema has `x-lone-item`
//! is read as a list of one.

use std::fmt::Write;

use serde_json::{Map, Number, Value};

use super::shapes::{Choice, Shape, Shapes};
use super::tree::{Content, Entry, Node, name_key};
use crate::nearest::listed;
use crate::{Mistake, nearest, suggest};

/// More than PostgreSQL allows of columns. Finding a key is linear, and each key is looked for.
const MAX_KEYS: usize = 2_000;

/// Rewrites each text value before it is checked, as in expanding `${VAR}`.
pub type Expand<'a> = &'a dyn Fn(&str) -> Result<String, Mistake>;

/// The part of the document that fits, and each mistake after its byte.
pub(super) fn conform(
    root: &mut Node,
    shapes: &Shapes<'_>,
    expand: Option<Expand<'_>>,
) -> (Value, Vec<(usize, Mistake)>) {
    let mut walk = Walk { shapes, expand, path: String::new(), mistakes: Vec::new() };
    let value = walk.value(root, root.start, &shapes.root).unwrap_or_else(|| Map::new().into());
    (value, walk.mistakes)
}

struct Walk<'a> {
    shapes: &'a Shapes<'a>,
    expand: Option<Expand<'a>>,
    path: String,
    mistakes: Vec<(usize, Mistake)>,
}

impl<'a> Walk<'a> {
    /// `owner` is the key that holds the node, where mistakes about a whole map or list are shown.
    fn value(&mut self, node: &mut Node, owner: usize, shape: &Shape) -> Option<Value> {
        let shapes = self.shapes;
        let pick = |ty| shapes.choices(shape).find(|choice| choice.ty == ty);
        if let (Some(expand), Content::Text(text)) = (self.expand, &mut node.content) {
            *text =
                expand(text).map_err(|mistake| self.mistakes.push((node.start, mistake))).ok()?;
        }
        if pick("any").is_some() {
            return Some(node.to_json());
        }
        match (&mut node.content, pick("object"), pick("array")) {
            (Content::Map(entries), Some(map), _)
                if entries.len() > MAX_KEYS && map.members.is_some() =>
            {
                let message = format!("{} has over {MAX_KEYS} keys", self.subject());
                self.mistakes.push((owner, Mistake::new("too_large", message, "shorten it")));
                None
            }
            (Content::Map(entries), Some(map), _) => Some(self.map(entries, owner, map)),
            (Content::Null(_), Some(map), _) => Some(self.map(&mut [], owner, map)),
            (Content::List(items), _, Some(list)) => self.list(items, owner, list),
            (Content::Null(_), ..) if pick("null").is_some() => Some(Value::Null),
            (Content::Null(text), ..) if text.is_empty() => self.wrong_type(owner, shape),
            (Content::Map(_) | Content::List(_), ..) => self.wrong_type(owner, shape),
            (Content::Typed(typed, text), ..) => self.scalar(node.start, text, Some(typed), shape),
            (Content::Null(text) | Content::Text(text), ..) => {
                self.scalar(node.start, text, None, shape)
            }
        }
    }

    fn map(&mut self, entries: &mut [Entry], owner: usize, choice: &Choice<'_>) -> Value {
        let mut map = Map::with_capacity(entries.len());
        if choice.members.is_none() {
            self.respell(entries, choice);
        }
        for &key in &choice.required {
            let given = |entry: &Entry| entry.key == key && !is_null(&entry.value);
            if !entries.iter().any(given) {
                let message = format!("{} has no `{key}`", self.subject());
                let help = match choice.schema["properties"][key]["description"].as_str() {
                    Some(doc) => format!("add `{key}:`. {}", doc.lines().next().unwrap_or(doc)),
                    None => format!("add `{key}:`"),
                };
                self.mistakes.push((owner, Mistake::new("missing_key", message, help)));
            }
        }
        for entry in entries {
            let shape = match (choice.property(&entry.key), &choice.members) {
                (Some(_), _) if is_null(&entry.value) => continue,
                (Some(shape), _) | (None, Some(shape)) => shape,
                (None, None) => continue,
            };
            let length = self.path.len();
            self.path.extend([if length == 0 { "" } else { "." }, &entry.key]);
            if let Some(value) = self.value(&mut entry.value, entry.key_start, shape) {
                map.insert(entry.key.clone(), value);
            }
            self.path.truncate(length);
        }
        map.into()
    }

    /// Reports unknown keys, and gives each the spelling that it probably meant if that is free.
    fn respell(&mut self, entries: &mut [Entry], choice: &Choice<'_>) {
        let is_unknown = |entry: &Entry| choice.property(&entry.key).is_none();
        if !entries.iter().any(is_unknown) {
            return;
        }
        let (schema, known) = (choice.schema, || choice.properties.iter().map(|(key, _)| *key));
        let mut free: Vec<_> =
            known().filter(|key| entries.iter().all(|entry| entry.key != *key)).collect();
        for entry in entries.iter_mut().filter(|entry| is_unknown(entry)) {
            let opposite = schema["x-opposite"][&entry.key].as_str();
            let meant = match opposite {
                Some(opposite) => turn_on(&mut entry.value).then_some(opposite),
                None => schema["x-mistaken"][&entry.key]
                    .as_str()
                    .or_else(|| nearest(&entry.key, known()).first().copied()),
            };
            let help = match meant {
                Some(key) if opposite.is_some() => format!("write `{key}: true`"),
                None if opposite.is_some() => {
                    format!("remove it: {} is {} by default", self.subject(), entry.key)
                }
                _ if entry.key.contains('\u{a0}') => {
                    "type an ordinary space in place of the no-break space".to_owned()
                }
                _ if entry.key.contains(':') => "put a space after the colon".to_owned(),
                None if is_null(&entry.value) => {
                    "inside `{ }` a comma ends a value: put the value in quotes".to_owned()
                }
                _ => suggest(meant.unwrap_or(&entry.key), known()),
            };
            let message = format!("{} is not a key of {}", name_key(&entry.key), self.subject());
            self.mistakes.push((entry.key_start, Mistake::new("unknown_key", message, help)));
            if let Some(index) = free.iter().position(|key| Some(*key) == meant) {
                entry.key = free.swap_remove(index).to_owned();
            }
        }
    }

    fn list(&mut self, items: &mut [Node], owner: usize, choice: &Choice<'_>) -> Option<Value> {
        if !self.bound(owner, items.len() as f64, choice, ("have", " items")) {
            return None;
        }
        let mut values = Vec::with_capacity(items.len());
        for (index, item) in items.iter_mut().enumerate() {
            let length = self.path.len();
            let _ = write!(self.path, "[{index}]");
            let start = item.start;
            values.extend(self.value(item, start, choice.members.as_ref()?));
            self.path.truncate(length);
        }
        Some(values.into())
    }

    /// A scalar keeps its own type if the schema allows that, and is otherwise read from its text.
    fn scalar(
        &mut self,
        start: usize,
        text: &str,
        typed: Option<&Value>,
        shape: &Shape,
    ) -> Option<Value> {
        let shapes = self.shapes;
        let own = |choice: &'a Choice<'a>| match (choice.ty, typed) {
            ("string", None) => Some((text.into(), choice)),
            ("boolean", Some(value @ Value::Bool(_)))
            | ("number", Some(value @ Value::Number(_))) => Some((value.clone(), choice)),
            ("integer", Some(value)) if value.is_i64() || value.is_u64() => {
                Some((value.clone(), choice))
            }
            _ => None,
        };
        let parsed = |choice: &'a Choice<'a>| Some((parse_as(choice.ty, text)?, choice));
        let choices = || shapes.choices(shape);
        let mut words = Vec::new();
        for (value, choice) in choices().filter_map(own).chain(choices().filter_map(parsed)) {
            if choice.is_lone_item {
                return self.lone_item(start, text);
            }
            if choice.words.is_empty() || choice.words.contains(&text) {
                return self.within_bounds(start, &value, choice).then_some(value);
            }
            words.extend_from_slice(&choice.words);
        }
        if words.is_empty() {
            return self.wrong_type(start, shape);
        }
        let mut seen = std::collections::HashSet::new();
        words.retain(|word| seen.insert(*word));
        let message = format!("{} must be one of {}", self.subject(), listed(words.clone()));
        let mut enums = choices().filter(|choice| choice.ty == "string");
        let known = enums.find_map(|choice| choice.schema["x-mistaken"][text].as_str());
        let help = match known.or_else(|| nearest(text, words).first().copied()) {
            Some(best) => format!("did you mean `{best}`?"),
            None => "use one of those".to_owned(),
        };
        self.mistakes.push((start, Mistake::new("unknown_value", message, help)));
        None
    }

    /// `a, b` read as one name would match nothing, and a list of what is denied would deny nothing.
    fn lone_item(&mut self, start: usize, text: &str) -> Option<Value> {
        if !text.is_empty() && !text.contains(|c: char| c == ',' || c.is_whitespace()) {
            return Some(vec![text].into());
        }
        let message = format!("{} must be one word or a list", self.subject());
        self.mistakes.push((start, Mistake::new("wrong_type", message, "write `[a, b]`")));
        None
    }

    fn within_bounds(&mut self, start: usize, value: &Value, choice: &Choice<'_>) -> bool {
        match value.as_str() {
            Some(text) => {
                self.bound(start, text.chars().count() as f64, choice, ("have", " characters"))
            }
            None => value.as_f64().is_none_or(|n| self.bound(start, n, choice, ("be", ""))),
        }
    }

    fn bound(&mut self, start: usize, n: f64, choice: &Choice<'_>, words: (&str, &str)) -> bool {
        let limit = |bound: &Option<Number>| bound.as_ref().and_then(Number::as_f64);
        let low = limit(&choice.least).is_some_and(|least| n < least);
        let is_outside = low || limit(&choice.most).is_some_and(|most| n > most);
        let range = match (&choice.least, &choice.most) {
            (None, Some(most)) if is_outside => format!("at most {most}"),
            (Some(least), None) if is_outside => format!("at least {least}"),
            (Some(least), Some(most)) if is_outside => format!("from {least} to {most}"),
            _ => return true,
        };
        let message = format!("{} must {} {range}{}", self.subject(), words.0, words.1);
        let help = match (words.1.is_empty(), low) {
            (true, true) => "raise it",
            (true, false) => "lower it",
            (false, true) => "fill it in",
            (false, false) => "shorten it",
        };
        self.mistakes.push((start, Mistake::new("out_of_range", message, help)));
        false
    }

    fn wrong_type(&mut self, start: usize, shape: &Shape) -> Option<Value> {
        let choices = self.shapes.choices(shape);
        let mut wanted: Vec<_> = choices.filter_map(|choice| describe(choice.ty)).collect();
        wanted.dedup();
        let (names, helps): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
        let message = format!("{} must be {}", self.subject(), names.join(" or "));
        self.mistakes.push((start, Mistake::new("wrong_type", message, helps.join(", or "))));
        None
    }

    fn subject(&self) -> String {
        if self.path.is_empty() { "the document".to_owned() } else { format!("`{}`", self.path) }
    }
}

/// Makes a false value true, and says whether it was false.
fn turn_on(node: &mut Node) -> bool {
    let (Content::Typed(_, text) | Content::Text(text)) = &node.content else { return false };
    let was_false = parse_as("boolean", text) == Some(false.into());
    if was_false {
        node.content = Content::Typed(true.into(), "true".into());
    }
    was_false
}

/// Text as a value of one of JSON Schema's types, if it can be read as one.
pub(crate) fn parse_as(ty: &str, text: &str) -> Option<Value> {
    match (ty, text.trim().to_lowercase().as_str()) {
        ("string", _) => Some(text.into()),
        ("boolean", "true" | "yes" | "on") => Some(true.into()),
        ("boolean", "false" | "no" | "off") => Some(false.into()),
        ("integer", digits) => digits.replace('_', "").parse::<i64>().ok().map(Value::from),
        ("number", digits) => digits.parse::<Number>().ok().map(Value::from),
        _ => None,
    }
}

/// A type's name for people, and how to write one.
fn describe(ty: &str) -> Option<(&'static str, &'static str)> {
    Some(match ty {
        "string" => ("text", "write one value, in quotes if it starts with `{` or `[`"),
        "integer" => ("a whole number", "write digits alone, with no unit"),
        "number" => ("a number", "write digits alone, with no unit"),
        "boolean" => ("true or false", "write `true` or `false`"),
        "array" => ("a list", "write `[a, b]`"),
        "object" => ("a map", "write `key: value` pairs, with a space after each colon"),
        _ => return None,
    })
}

fn is_null(node: &Node) -> bool {
    matches!(node.content, Content::Null(_))
}
