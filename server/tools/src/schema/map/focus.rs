//! Chooses the tables that a map is about, and orders them by how much they matter.

use std::cmp::Reverse;
use std::collections::HashSet;

use pgwright_runtime::{Code, Error, Result, nearest};

use super::model::Mapped;

/// The tables of a map, the most important of each kind first.
pub(super) struct Chosen<'m> {
    pub centre: Vec<&'m Mapped>,
    /// The tables one foreign key away from a focus.
    pub neighbours: Vec<&'m Mapped>,
}

/// Chooses by the caller's `focus`, or everything of the users' own if there is none.
pub(super) fn choose<'m>(
    tables: &'m [Mapped],
    focus: &[String],
    notices: &mut Vec<String>,
) -> Result<Chosen<'m>> {
    let terms: Vec<_> = focus.iter().map(|term| term.trim()).filter(|t| !t.is_empty()).collect();
    if terms.is_empty() {
        return Ok(Chosen { centre: own_tables(tables, notices), neighbours: Vec::new() });
    }
    let (mut centre, mut unmatched) = (Vec::new(), Vec::new());
    for term in terms {
        let mut found = matching(tables, term);
        if found.is_empty() {
            // Several terms are often sent as one string.
            let words = term.split([',', ' ']).filter(|word| !word.is_empty() && *word != term);
            found.extend(words.take(50).flat_map(|word| matching(tables, word)));
        }
        unmatched.extend(found.is_empty().then_some(term));
        centre.extend(found);
    }
    if let Some(first) = unmatched.first() {
        let message = format!("no table, column or comment matches `{}`", unmatched.join("`, `"));
        if centre.is_empty() {
            return Err(Error::new(Code::ObjectNotFound, message)
                .with_suggestions(&nearest(
                    first,
                    tables.iter().map(|table| table.about.name.as_str()),
                ))
                .with_hint("Call schema_map without `focus` for every table."));
        }
        notices.push(format!("In `focus`, {message}."));
    }

    let mut central = HashSet::new();
    centre.retain(|table| central.insert(table.about.oid));
    let parents: HashSet<_> = centre.iter().copied().flat_map(parents_of).collect();
    let neighbours = ranked(tables.iter().filter(|table| {
        let oid = &table.about.oid;
        !central.contains(oid)
            && (parents.contains(oid) || parents_of(table).any(|parent| central.contains(&parent)))
    }));
    let others = tables.len() - centre.len() - neighbours.len();
    if others > 0 {
        notices.push(format!("{others} other table(s) lie outside the focus."));
    }
    Ok(Chosen { centre, neighbours })
}

/// An extension's tables are noise, unless they are all there is.
fn own_tables<'m>(tables: &'m [Mapped], notices: &mut Vec<String>) -> Vec<&'m Mapped> {
    let own = ranked(tables.iter().filter(|table| !table.about.of_extension));
    match tables.len() - own.len() {
        _ if own.is_empty() => return ranked(tables.iter()),
        0 => {}
        count => notices.push(format!(
            "Left out: {count} table(s) or view(s) of extensions; `focus` finds them."
        )),
    }
    own
}

/// The tables of that name; or else those with the keyword in their name, then in anything else.
fn matching<'m>(tables: &'m [Mapped], term: &str) -> Vec<&'m Mapped> {
    let keyword = term.to_lowercase();
    let named = ranked(tables.iter().filter(|Mapped { about, .. }| {
        let in_schema = |term: &str| {
            let name = term.strip_prefix(&about.schema).and_then(|rest| rest.strip_prefix('.'));
            name.is_some_and(|name| name == about.name || name == about.bare_name)
        };
        [term, &keyword]
            .into_iter()
            .any(|t| t == about.name || t == about.bare_name || in_schema(t))
    }));
    if !named.is_empty() {
        return named;
    }
    let holds = |text: &String| text.to_lowercase().contains(&keyword);
    let (by_name, others): (Vec<_>, Vec<_>) =
        tables.iter().partition(|table| holds(&table.about.name));
    let by_content = others.into_iter().filter(|Mapped { about, columns, .. }| {
        let names = columns.iter().map(|column| &column.name);
        names.chain(&about.comment).chain(&about.column_comments).any(holds)
    });
    [ranked(by_name.into_iter()), ranked(by_content)].concat()
}

fn parents_of(table: &Mapped) -> impl Iterator<Item = u32> {
    table.references.iter().map(|reference| reference.key.parent)
}

/// The most connected first, then the largest.
fn ranked<'m>(tables: impl Iterator<Item = &'m Mapped>) -> Vec<&'m Mapped> {
    let mut tables: Vec<_> = tables.collect();
    tables.sort_by_key(|table| Reverse((table.degree, table.about.approx_rows)));
    tables
}
