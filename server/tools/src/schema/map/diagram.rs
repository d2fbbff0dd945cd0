//! Writes a map as a Mermaid ER diagram.
//!
//! Invariant: no name reaches Mermaid's grammar as anything but a plain word or quoted text.

use std::collections::{HashMap, HashSet};

use pgwright_generated::schema_map::ReferencesRow;
use pgwright_runtime::gate::unquoted;

use super::fit::{Detail, Shown, within};
use super::model::{Column, Mapped, Reference};

/// More boxes than this take a browser minutes to lay out, and nobody can read them.
pub(super) const MAX_TABLES: usize = 100;
/// Mermaid's default `maxTextSize`.
const MAX_BYTES: usize = 50_000;

/// Whether the diagram takes at most `room` bytes, even as a JSON string.
pub(super) fn fits(shown: &[Shown<'_>], room: usize) -> bool {
    let size = |piece: String| piece.len() + piece.matches(['"', '\n']).count();
    within(room.min(MAX_BYTES), pieces(shown).map(size))
}

pub(super) fn write(shown: &[Shown<'_>]) -> String {
    std::iter::once("erDiagram\n".to_owned()).chain(pieces(shown)).collect()
}

fn pieces(shown: &[Shown<'_>]) -> impl Iterator<Item = String> {
    let titles = titles(shown);
    let mut entities = Vec::new();
    let mut lines = Vec::new();
    for (table, detail) in shown {
        let Some(title) = titles.get(&table.about.oid) else { continue };
        entities.push(entity(title, table, *detail));
        let line = |Reference { key, .. }: &Reference| {
            Some(relationship(titles.get(&key.parent)?, title, key))
        };
        lines.extend(table.references.iter().filter_map(line));
    }
    entities.into_iter().chain(lines)
}

/// Each table's name without SQL's quotes, unless two would then be one box.
fn titles(shown: &[Shown<'_>]) -> HashMap<u32, String> {
    let plain =
        |Mapped { about, .. }: &Mapped| match about.name.starts_with(&format!("{}.", about.schema))
        {
            true => format!("{}.{}", unquoted(&about.schema), about.bare_name),
            false => about.bare_name.clone(),
        };
    let distinct: HashSet<_> = shown.iter().map(|(table, _)| plain(table)).collect();
    let title = |table: &Mapped| {
        if distinct.len() == shown.len() {
            quoted(&plain(table))
        } else {
            quoted(&table.about.name)
        }
    };
    shown.iter().map(|(table, _)| (table.about.oid, title(table))).collect()
}

fn entity(title: &str, table: &Mapped, detail: Detail) -> String {
    // Mermaid has no attribute without a type, so that step shows only the keys too.
    let wanted = |column: &&Column| match detail {
        Detail::Name => false,
        Detail::Keys | Detail::Columns => table.is_primary(column) || table.is_foreign(column),
        Detail::Types | Detail::Comments => true,
    };
    let attributes: String =
        table.columns.iter().filter(wanted).map(|column| attribute(table, column)).collect();
    match attributes.as_str() {
        "" => format!("  {title}\n"),
        _ => format!("  {title} {{\n{attributes}  }}\n"),
    }
}

/// A name or a type that had to be respelt is given truly in the attribute's comment.
fn attribute(table: &Mapped, column: &Column) -> String {
    let name = unquoted(&column.name);
    let (type_word, name_word) = (word(&column.sql_type), word(&name));
    let keys = [
        table.is_primary(column).then_some("PK"),
        table.is_foreign(column).then_some("FK"),
        table.is_unique(column).then_some("UK"),
    ];
    let mut line = format!("    {type_word} {name_word}");
    let keys: Vec<_> = keys.into_iter().flatten().collect();
    if !keys.is_empty() {
        line += &format!(" {}", keys.join(", "));
    }
    let truths = [(&name, &name_word), (&column.sql_type, &type_word)].into_iter();
    let truths: Vec<_> =
        truths.filter(|(truth, word)| truth != word).map(|(truth, _)| truth.as_str()).collect();
    if !truths.is_empty() {
        line += &format!(" {}", quoted(&truths.join(", ")));
    }
    line + "\n"
}

fn relationship(parent: &str, child: &str, key: &ReferencesRow) -> String {
    let columns: Vec<_> = key.columns.iter().map(|column| unquoted(column)).collect();
    format!(
        "  {parent} {}--{} {child} : {}\n",
        if key.optional { "|o" } else { "||" },
        if key.one_to_one { "o|" } else { "o{" },
        quoted(&columns.join(", ")),
    )
}

/// The nearest word that every version of Mermaid reads as an attribute's name or type.
fn word(text: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || "()[]".contains(c) { c } else { '_' };
    let word: String = text.chars().map(plain).collect();
    let head = word.split(['(', ')', '[', ']']).next().unwrap_or_default().to_ascii_lowercase();
    let misread = head.is_empty()
        || head.starts_with(|first: char| first.is_ascii_digit())
        || ["pk", "fk", "uk"].contains(&head.as_str());
    if misread { format!("_{word}") } else { word }
}

/// Text in quotes. Whatever Mermaid, markdown or HTML could act on is written as its entity code.
fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    let mut previous = '_';
    for character in text.chars() {
        let safe = match character {
            // Markdown takes an underscore at the start of a word for emphasis.
            '_' => previous.is_alphanumeric(),
            // Mermaid finds `direction TB` even between quotes.
            ' ' => !quoted.to_ascii_lowercase().ends_with("direction"),
            _ => character.is_alphanumeric() || ".,()".contains(character),
        };
        match safe {
            true => quoted.push(character),
            false => quoted += &format!("#{};", u32::from(character)),
        }
        previous = character;
    }
    quoted + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_a_plain_word_and_text_that_decodes_to_it() {
        let parts =
            ["pk", "Direction", " ", "TB", "\"", "%", "\\", "\n", "#", "3", ";", "(", "_", "ß"];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2_000 {
            let name: String =
                (0..random.usize(1..6)).filter_map(|_| random.choice(parts)).collect();
            let word = word(&name).to_ascii_lowercase();
            assert!(word.starts_with(|first: char| first == '_' || first.is_ascii_lowercase()));
            assert!(word != "pk" && !word.starts_with("pk("), "{word}");

            let quoted = quoted(&name);
            let inner = &quoted[1..quoted.len() - 1];
            assert!(!inner.contains(['"', '%', '\\', '\n']) && !inner.contains("Direction "));
            let mut pieces = inner.split('#');
            let mut decoded = pieces.next().unwrap().to_owned();
            for (code, rest) in pieces.map(|piece| piece.split_once(';').unwrap()) {
                decoded.push(char::from_u32(code.parse().unwrap()).unwrap());
                decoded.push_str(rest);
            }
            assert_eq!(decoded, name);
        }
    }
}
