//! Writes a map as a Mermaid ER diagram.
//!
//! Invariant: no name reaches Mermaid's grammar as anything but a plain word or quoted text.

use std::collections::{HashMap, HashSet};

use pgwright_runtime::gate::unquoted;

use super::page::{Detail, Page, Shown, within};
use crate::schema::tables::{Catalog, Column, Link, TableId, TableInfo};

/// More boxes than this take a browser minutes to lay out, and nobody can read them.
const MAX_TABLES: usize = 100;
/// Mermaid's default `maxTextSize`.
const MAX_BYTES: usize = 50_000;

/// Whether the diagram takes at most `room` bytes, even as a JSON string.
pub(super) fn fits<'m>(page: &Page<'m>, shown: &[Shown<'m>], room: usize) -> bool {
    let size = |piece: String| piece.len() + piece.matches(['"', '\n']).count();
    shown.len() <= MAX_TABLES && within(room.min(MAX_BYTES), pieces(page, shown).map(size))
}

pub(super) fn write<'m>(page: &Page<'m>, shown: &[Shown<'m>]) -> String {
    std::iter::once("erDiagram\n".to_owned()).chain(pieces(page, shown)).collect()
}

fn pieces<'m>(page: &Page<'m>, shown: &[Shown<'m>]) -> impl Iterator<Item = String> {
    let titles = titles(shown);
    let mut entities = Vec::new();
    let mut lines = Vec::new();
    for (table, detail) in shown {
        let Some(title) = titles.get(&table.id) else { continue };
        let links: Vec<_> = page.references((table, Detail::Types)).collect();
        entities.push(entity(title, table, &links, *detail));
        let line = |link: &&Link| {
            Some(relationship(page.keys.catalog, titles.get(&link.parent)?, title, link))
        };
        lines.extend(links.iter().filter_map(line));
    }
    entities.into_iter().chain(lines)
}

/// Each table's name without SQL's quotes, unless two would then be one box.
fn titles(shown: &[Shown<'_>]) -> HashMap<TableId, String> {
    let plain = |TableInfo { about, .. }: &TableInfo| match about
        .name
        .starts_with(&format!("{}.", about.schema))
    {
        true => format!("{}.{}", unquoted(&about.schema), about.bare_name),
        false => about.bare_name.clone(),
    };
    let distinct: HashSet<_> = shown.iter().map(|(table, _)| plain(table)).collect();
    let title = |table: &TableInfo| {
        if distinct.len() == shown.len() {
            quoted(&plain(table))
        } else {
            quoted(&table.about.name)
        }
    };
    shown.iter().map(|(table, _)| (table.id, title(table))).collect()
}

fn entity(title: &str, table: &TableInfo, links: &[&Link], detail: Detail) -> String {
    let is_foreign = |column: &Column| links.iter().any(|link| link.columns.contains(&column.name));
    // Mermaid has no attribute without a type, so that step shows only the keys too.
    let wanted = |column: &&Column| match detail {
        Detail::Name => false,
        Detail::Keys | Detail::Columns => {
            table.primary_key.contains(&column.name) || is_foreign(column)
        }
        Detail::Types | Detail::Comments => true,
    };
    let attributes: String = table
        .columns
        .iter()
        .filter(wanted)
        .map(|column| attribute(table, column, is_foreign(column)))
        .collect();
    match attributes.as_str() {
        "" => format!("  {title}\n"),
        _ => format!("  {title} {{\n{attributes}  }}\n"),
    }
}

/// A name or a type that had to be respelt is given truly in the attribute's comment.
fn attribute(table: &TableInfo, column: &Column, is_foreign: bool) -> String {
    let name = unquoted(&column.name);
    let (type_word, name_word) = (word(&column.sql_type), word(&name));
    let keys = [
        table.primary_key.contains(&column.name).then_some("PK"),
        is_foreign.then_some("FK"),
        table.unique.iter().any(|key| column.is_all_of(key)).then_some("UK"),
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

fn relationship(catalog: &Catalog, parent: &str, child: &str, link: &Link) -> String {
    let columns: Vec<_> = link.columns.iter().map(|column| unquoted(column)).collect();
    let (stroke, mark) = if link.is_inferred() { ("..", " (inferred)") } else { ("--", "") };
    format!(
        "  {parent} {}{stroke}{} {child} : {}\n",
        if link.is_optional(catalog) { "|o" } else { "||" },
        if link.is_one_to_one(catalog) { "o|" } else { "o{" },
        quoted(&(columns.join(", ") + mark)),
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
