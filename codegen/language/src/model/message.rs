//! A sentence of a spec that shows some of a call's values.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Text with `{{ … }}` in it, such as the question of `confirm`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message(pub Vec<Part>);

/// A part of a [`Message`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Part {
    /// The spec's own words.
    Text(String),
    /// `{{ p }}`
    Value(String),
    /// `{{ p.field }}`
    Field(String, String),
}

impl Message {
    /// The text, with each value in its place. An absent one reads `none`. `a.b` is a field of `a`,
    /// or else a key of its own.
    ///
    /// A value that could pass for more of the message, by a line break or a character that is not
    /// shown, is quoted with its escapes.
    pub fn fill(&self, values: &Map<String, Value>) -> String {
        let show = |value: Option<&Value>| match value {
            None | Some(Value::Null) => "none".to_owned(),
            Some(Value::String(text)) if text.chars().all(is_plain) => text.clone(),
            Some(other) => other.to_string().chars().map(escaped).collect(),
        };
        let part = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Value(name) => show(values.get(name)),
            Part::Field(name, field) => {
                let own = values.get(name).and_then(|value| value.get(field));
                show(own.or_else(|| values.get(&format!("{name}.{field}"))))
            }
        };
        self.0.iter().map(part).collect()
    }
}

/// Whether a character neither ends a line nor turns the text around it.
fn is_plain(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escaped(c: char) -> String {
    if is_plain(c) { c.into() } else { c.escape_unicode().collect() }
}

/// As a spec writes it.
impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Text(text) => f.write_str(text),
            Part::Value(name) => write!(f, "{{{{ {name} }}}}"),
            Part::Field(name, field) => write!(f, "{{{{ {name}.{field} }}}}"),
        })
    }
}
