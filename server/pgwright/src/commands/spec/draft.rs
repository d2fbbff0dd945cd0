//! Writes a spec as YAML, laid out the way that people write them.

use std::ops::Range;

use serde_json::{Map, Value};

/// Bytes of a text, each with the template that replaces them.
pub type Edits = Vec<(Range<usize>, String)>;

/// A spec, after a comment for each note. Keys whose value is null are left out.
pub fn write(spec: &Map<String, Value>, notes: &[String]) -> String {
    let mut yaml = comments(notes);
    for (key, value) in spec {
        yaml += &match value {
            Value::Null => continue,
            Value::Object(entries) if entries.is_empty() => continue,
            Value::Object(entries) => {
                let line =
                    |(name, value): (&String, _)| format!("  {}: {}\n", word(name), flow(value));
                format!("{key}:\n{}", entries.iter().map(line).collect::<String>())
            }
            Value::Array(items) if items.iter().any(Value::is_object) => {
                let line = |item| format!("  - {}\n", flow(item));
                format!("{key}:\n{}", items.iter().map(line).collect::<String>())
            }
            Value::String(text) if (key == "sql" || text.contains('\n')) && fits_block(text) => {
                let indent =
                    |line: &str| format!("{}{line}\n", if line.is_empty() { "" } else { "  " });
                format!("{key}: |\n{}", text.lines().map(indent).collect::<String>())
            }
            other => format!("{key}: {}\n", flow(other)),
        };
    }
    yaml
}

/// A comment line for each note, whatever characters it holds.
pub fn comments(notes: &[String]) -> String {
    notes.iter().map(|note| format!("# {}\n", note.replace(is_unprintable, " "))).collect()
}

/// A template that is `text` but for the edits.
pub fn template(text: &str, mut edits: Edits) -> String {
    edits.sort_by_key(|(at, _)| at.start);
    let (mut template, mut done) = (String::new(), 0);
    for (at, replacement) in edits {
        template += &(literal(text.get(done..at.start).unwrap_or_default()) + &replacement);
        done = at.end;
    }
    template + &literal(text.get(done..).unwrap_or_default())
}

/// Text that a template passes on unchanged, even where it looks like a tag.
pub fn literal(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        // A final brace could join what follows the text.
        if c == '{' && chars.peek().is_none_or(|next| "{%#".contains(*next)) {
            escaped.push_str("{{ \"{\" }}");
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// The nearest thing to `name` that a tool or a parameter can be called.
pub fn identifier(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let taken = pgwright_language::is_reserved(&plain);
    let prefix =
        if taken || !plain.starts_with(|c: char| c.is_ascii_alphabetic()) { "p_" } else { "" };
    format!("{prefix}{plain}")
}

fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => word(text),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", "))
        }
        Value::Object(entries) => {
            let given = entries.iter().filter(|(_, value)| !value.is_null());
            let pairs: Vec<_> = given.map(|(k, v)| format!("{}: {}", word(k), flow(v))).collect();
            if pairs.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", pairs.join(", ")) }
        }
        other => other.to_string(),
    }
}

/// Text as it stands if YAML reads it back the same, and otherwise in quotes.
fn word(text: &str) -> String {
    let plain = text.starts_with(char::is_alphabetic)
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_alphanumeric() || " _-.'()/;".contains(c))
        && !["true", "false", "null"].contains(&text.to_lowercase().as_str());
    if plain {
        return text.to_owned();
    }
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        _ if is_unprintable(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn fits_block(text: &str) -> bool {
    !text.starts_with(char::is_whitespace)
        && !text.contains(|c| is_unprintable(c) && c != '\n' && c != '\t')
}

fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
