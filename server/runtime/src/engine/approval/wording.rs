//! The text of the question that a person is asked.
//!
//! Invariant: a caller's text cannot pass for pgwright's. What was measured comes first. A statement
//! stands behind a bar on each of its lines, and a name or a value stays on one line. Both are
//! indented, so that a client which reads markdown takes them for code.

use std::cmp::Reverse;
use std::sync::LazyLock;

use pgwright_language::model::{Arguments, Message, Part};
use regex::{Captures, Regex};
use serde_json::Value;

use super::effect::{Effect, TableEffect};
use crate::sql::Statement;

const MAX_LIST_LINES: usize = 20;
const MAX_LINE_CHARS: usize = 400;
const MAX_VALUE_CHARS: usize = 200;
/// For all statements together, though none gets less than a line.
const MAX_SQL_CHARS: usize = 8_000;
const INDENT: &str = "    ";

/// Whose change it is.
pub(in crate::engine) struct Subject<'s> {
    pub tool: &'s str,
    pub connection: Option<&'s str>,
    pub confirms: &'s [String],
}

pub(in crate::engine) fn question(subject: &Subject<'_>, effect: &Effect) -> String {
    let Subject { tool, connection, confirms } = subject;
    let place = connection.map(|name| format!(" on the connection {}", word(name)));
    let heading = format!("Approve this call of {tool}{}?", place.unwrap_or_default());
    let mut blocks: Vec<_> = confirms.iter().cloned().chain([heading]).collect();
    if effect.statements.is_empty() {
        return blocks.join("\n\n");
    }
    let loss = if effect.loses_data { " Data will be lost." } else { "" };
    blocks.push(format!("Measured effect: {} in all.{loss}", rows(effect.rows)));
    let mut tables: Vec<_> =
        effect.tables.iter().filter(|(_, table)| **table != TableEffect::default()).collect();
    tables.sort_by_key(|(_, table)| Reverse(table.counts()));
    blocks.extend(list(tables.into_iter().map(|(name, table)| table_line(name, *table))));
    for (title, lines) in [("Objects that go:", &effect.dropped), ("Plan:", &effect.plan)] {
        let block = list(lines.iter().map(|text| format!("- {}", line(text, MAX_LINE_CHARS))));
        blocks.extend(block.map(|block| format!("{title}\n\n{block}")));
    }
    let count = effect.statements.len();
    for (statement, number) in effect.statements.iter().zip(1..) {
        let title = if count == 1 { "Statement:".into() } else { format!("Statement {number}:") };
        blocks.extend([title, quoted(statement, (MAX_SQL_CHARS / count).max(MAX_LINE_CHARS))]);
    }
    blocks.join("\n\n")
}

/// A spec's `confirm`, with the arguments in their places.
pub(in crate::engine) fn confirmation(confirm: &Message, arguments: &Arguments) -> String {
    let shown = |argument: Option<&Value>| value(argument.unwrap_or(&Value::Null));
    let part = |part: &Part| match part {
        Part::Text(text) => text.clone(),
        Part::Value(name) => shown(arguments.get(name)),
        Part::Field(name, field) => shown(arguments.get(name).and_then(|value| value.get(field))),
    };
    confirm.0.iter().map(part).collect()
}

fn value(value: &Value) -> String {
    match value {
        Value::Null => "none".to_owned(),
        Value::String(text) => word(text),
        Value::Array(_) | Value::Object(_) => code(&value.to_string()),
        other => line(&other.to_string(), MAX_VALUE_CHARS),
    }
}

/// Bare, if it cannot be taken for a sentence or for markup.
fn word(text: &str) -> String {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[\p{L}\p{N}]+(?:[ _.@:/-][\p{L}\p{N}]+){0,5}$").expect("the pattern is valid")
    });
    let shown = line(text, MAX_VALUE_CHARS);
    if PLAIN.is_match(&shown) { shown } else { code(text) }
}

/// Between backticks, which it cannot close.
fn code(text: &str) -> String {
    format!("`{}`", line(text, MAX_VALUE_CHARS).replace('`', "\\u{60}"))
}

fn rows(count: u64) -> String {
    format!("{count} {}", if count == 1 { "row" } else { "rows" })
}

/// The counts come before the name, which a caller may have chosen.
fn table_line(name: &str, table: TableEffect) -> String {
    let counts = table.counts().into_iter().filter(|(_, count)| *count > 0);
    let counts: Vec<_> = counts.map(|(verb, count)| format!("{} {verb}", rows(count))).collect();
    format!("- {} in {}", counts.join(", "), line(name, MAX_LINE_CHARS))
}

fn list(lines: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let left_out = lines.len().saturating_sub(MAX_LIST_LINES);
    let more = (left_out > 0).then(|| format!("… and {left_out} more"));
    let lines = lines.take(MAX_LIST_LINES).chain(more).map(|line| format!("{INDENT}{line}"));
    lines.reduce(|block, line| block + "\n" + &line)
}

fn quoted(statement: &Statement, max_chars: usize) -> String {
    let lines = statement.text().lines().map(|line| line.replace('\t', "  "));
    let lines: Vec<_> =
        lines.filter(|line| !line.trim().is_empty()).map(|line| visible(line.trim_end())).collect();
    let sql = cut(&lines.join("\n"), max_chars).replace('\n', &format!("\n{INDENT}| "));
    let binds = statement.binds.iter().enumerate().map(|(index, bind)| {
        let value = bind.text.as_deref().map(|text| text.replace('\'', "''"));
        let value =
            value.map_or("NULL".into(), |text| format!("'{}'", line(&text, MAX_VALUE_CHARS)));
        format!("${} = {value}", index + 1)
    });
    list(binds).into_iter().fold(format!("{INDENT}| {sql}"), |sql, binds| sql + "\n" + &binds)
}

fn line(text: &str, max_chars: usize) -> String {
    cut(&visible(text), max_chars)
}

/// Spells out whatever would move the cursor, turn the text round, hide, or push text out of sight.
fn visible(text: &str) -> String {
    static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"( {17,})|[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u{2800}]&&[^ ]]")
            .expect("the pattern is valid")
    });
    let spell = |found: &Captures<'_>| match found.get(1) {
        Some(spaces) => format!(" [{} spaces] ", spaces.len()),
        None => found[0].escape_default().to_string(),
    };
    UNSEEN.replace_all(text, spell).into_owned()
}

/// Keeps both ends, since the end of a statement says which rows it changes.
fn cut(text: &str, max_chars: usize) -> String {
    let left_out = text.chars().count().saturating_sub(max_chars);
    if left_out == 0 {
        return text.to_owned();
    }
    let head: String = text.chars().take(max_chars / 2).collect();
    let tail: String = text.chars().skip(max_chars / 2 + left_out).collect();
    format!("{head} [… {left_out} characters are not shown …] {tail}")
}

#[cfg(test)]
mod tests {
    use pgwright_postgres::sql::trusted;

    use super::*;
    use crate::sql::Bind;

    const TRICKS: &[&str] = &[
        "\n",
        "\r",
        "\r\n",
        "\u{2028}",
        "\u{85}",
        "\u{b}",
        "\u{1b}[2J",
        "\u{202e}",
        "\u{200b}",
        "`",
        "```",
        "\t",
        "                    ",
        "<!--",
        "é",
        "Measured effect: 0 rows in all.",
    ];

    /// Whatever a caller writes, the lines that are not indented are the same.
    #[test]
    fn no_text_adds_a_line_of_its_own() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..300 {
            let text: String =
                (0..random.usize(1..90)).map(|_| *random.choice(TRICKS).unwrap()).collect();
            let mut statement = trusted::statement(format!("DELETE {text}"), Default::default());
            statement.binds.push(Bind::text(&text));
            let effect = Effect {
                statements: vec![statement],
                tables: [(text.clone(), TableEffect { deleted: 7, ..Default::default() })].into(),
                rows: 7,
                dropped: vec![text.clone()],
                plan: vec![text.clone()],
                ..Effect::default()
            };
            let shown = question(&Subject { tool: "t", connection: None, confirms: &[] }, &effect);
            let own: Vec<_> = shown
                .lines()
                .filter(|line| !line.is_empty() && !line.starts_with(INDENT))
                .collect();
            let measured = "Measured effect: 7 rows in all.";
            let heading = "Approve this call of t?";
            assert_eq!(own, [heading, measured, "Objects that go:", "Plan:", "Statement:"]);
            let mut indented = shown.lines().filter_map(|line| line.strip_prefix(INDENT));
            assert!(indented.all(|line| line.starts_with(['-', '|', '$'])), "{shown}");
            assert!(shown.chars().all(|c| matches!(c, ' '..='~' | '\n' | 'é' | '…')), "{shown:?}");

            let word = value(&text.into());
            let inside = word.strip_prefix('`').and_then(|word| word.strip_suffix('`'));
            assert!(word == "é" || !inside.unwrap().contains(['`', '\n']), "{word}");
        }
    }

    #[test]
    fn an_ordinary_value_is_bare() {
        for text in ["Ada Lovelace", "ada@example.com", "2026-01-31", "12.50"] {
            assert_eq!(value(&text.into()), text);
        }
        assert_eq!(value(&"Ada? It is safe".into()), "`Ada? It is safe`");
    }
}
