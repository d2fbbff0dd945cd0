//! The words of a schema, and where each occurs.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;

use super::question::telling_words;
use crate::schema::tables::{Catalog, Link, TableId, TableInfo};
use crate::schema::words::stem;

/// The common values of smaller tables are left out past this many.
const MAX_VALUES: usize = 50_000;

/// A stem's place in [`Index::terms`].
pub(super) type TermId = usize;

pub(crate) struct Index {
    pub(super) terms: IndexMap<String, Term>,
    /// Each name or value once, however many tables have it.
    pub(super) phrases: Vec<Phrase>,
    /// The tables whose name starts with a word that marks their family, as `dim` or `fact` does.
    pub(super) prefixed: HashSet<TableId>,
    pub(super) mean_width: f32,
}

#[derive(Default)]
pub(super) struct Term {
    pub phrases: Vec<usize>,
    /// How often it is a word of a name.
    pub in_names: usize,
}

pub(super) struct Phrase {
    pub words: Vec<Word>,
    pub uses: Vec<(TableId, Field)>,
}

pub(super) struct Word {
    pub term: TermId,
    /// The two words of which it is made, as `countrycode` is.
    pub parts: Option<[TermId; 2]>,
}

/// Where in a table a phrase stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Name,
    Schema,
    Column,
    /// A column that points at another table, and is named after that.
    Reference,
    TableComment,
    ColumnComment,
    /// An enum's label or a common value.
    Value,
}

impl Word {
    pub fn terms(&self) -> impl Iterator<Item = TermId> {
        std::iter::once(self.term).chain(self.parts.into_iter().flatten())
    }
}

impl Index {
    pub fn new(catalog: &Catalog, inferred: &[Arc<Link>]) -> Self {
        let texts = texts(catalog, inferred);
        let mut terms = IndexMap::<_, Term>::new();
        let mut worded = Vec::with_capacity(texts.len());
        for (text, uses) in texts {
            let names = uses.iter().filter(|(_, field)| {
                matches!(field, Field::Name | Field::Column | Field::Reference)
            });
            let names = names.count();
            let words = telling_words(text).map(|word| {
                let entry = terms.entry(stem(&word));
                let term = entry.index();
                entry.or_default().in_names += names;
                (word, term)
            });
            worded.push((words.collect::<Vec<_>>(), uses, names > 0));
        }
        let mut phrases = Vec::with_capacity(worded.len());
        for (words, uses, is_name) in worded {
            let word = |(word, term): (String, TermId)| Word {
                term,
                parts: is_name.then(|| parts(&word, terms[term].in_names, &terms)).flatten(),
            };
            let words: Vec<_> = words.into_iter().map(word).collect();
            for term in words.iter().flat_map(Word::terms) {
                let known = &mut terms[term].phrases;
                known.extend((known.last() != Some(&phrases.len())).then_some(phrases.len()));
            }
            phrases.push(Phrase { words, uses });
        }
        let widths = catalog.listed().map(|table| table.columns.len());
        let mean_width = widths.clone().sum::<usize>() as f32 / widths.count().max(1) as f32;
        Self {
            prefixed: prefixed(catalog, &phrases),
            terms,
            phrases,
            mean_width: mean_width.max(1.0),
        }
    }
}

/// Every name, value and word of a comment, with the tables that have it.
fn texts<'s>(
    catalog: &'s Catalog,
    inferred: &[Arc<Link>],
) -> IndexMap<&'s str, Vec<(TableId, Field)>> {
    let links = catalog.declared.iter().chain(inferred).filter(|link| link.child != link.parent);
    let references: HashSet<_> =
        links.filter_map(|link| Some((link.child, link.columns.last()?))).collect();
    let has_schemas = catalog
        .listed()
        .zip(catalog.listed().skip(1))
        .any(|(a, b)| a.about.schema != b.about.schema);
    let mut texts = IndexMap::<_, Vec<_>>::new();
    let mut add = |text: &'s str, table: &TableInfo, field| {
        let uses = texts.entry(text).or_default();
        uses.extend((uses.last() != Some(&(table.id, field))).then_some((table.id, field)));
    };
    let prose = |comment: &'s Option<String>| {
        comment.iter().flat_map(|text| text.split_whitespace().take(200))
    };
    for table in catalog.listed() {
        add(&table.about.bare_name, table, Field::Name);
        if has_schemas && table.about.schema != "public" {
            add(&table.about.schema, table, Field::Schema);
        }
        prose(&table.about.comment).for_each(|word| add(word, table, Field::TableComment));
        for column in &table.columns {
            let points = references.contains(&(table.id, &column.name));
            add(&column.name, table, if points { Field::Reference } else { Field::Column });
            prose(&column.comment).for_each(|word| add(word, table, Field::ColumnComment));
        }
    }
    let mut largest_first: Vec<_> = catalog.listed().collect();
    largest_first.sort_by_key(|table| std::cmp::Reverse(table.about.approx_rows));
    let values = largest_first.into_iter().flat_map(|table| {
        table
            .columns
            .iter()
            .flat_map(|column| column.known_values())
            .map(move |value| (value, table))
    });
    values.take(MAX_VALUES).for_each(|(value, table)| add(value, table, Field::Value));
    texts
}

/// Two words that names use at least as often as this one, and that make it up.
fn parts(word: &str, uses: usize, terms: &IndexMap<String, Term>) -> Option<[TermId; 2]> {
    let known = |part: &str| terms.get_full(&stem(part)).filter(|(.., term)| term.in_names > 0);
    (3..word.len().saturating_sub(1)).rev().filter(|_| word.len() >= 6).find_map(|at| {
        let (first, second) =
            word.split_at_checked(at).filter(|(_, rest)| rest.len() > 2 || *rest == "id")?;
        let ((first, _, a), (second, _, b)) = (known(first)?, known(second)?);
        (a.in_names.min(b.in_names) >= uses).then_some([first, second])
    })
}

/// Three tables of a schema start with the word, and none is named by it alone.
fn prefixed(catalog: &Catalog, phrases: &[Phrase]) -> HashSet<TableId> {
    let mut families = HashMap::<_, Vec<_>>::new();
    for Phrase { words, uses } in phrases {
        for (table, _) in uses.iter().filter(|(_, field)| *field == Field::Name) {
            let family = (&catalog[*table].about.schema, words.first().map(|word| word.term));
            families.entry(family).or_default().push((*table, words.len()));
        }
    }
    let marked = families
        .into_values()
        .filter(|all| all.len() >= 3 && all.iter().all(|(_, words)| *words > 1));
    marked.flatten().map(|(table, _)| table).collect()
}
