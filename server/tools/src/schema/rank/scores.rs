//! How strongly each table answers to each word of a question.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::index::{Field, Index, Phrase, TermId, Word};
use super::likeness::alike;
use super::question::{Question, stems};
use crate::schema::notes::Note;
use crate::schema::tables::{Catalog, TableId};

/// What two words are worth if the schema has them as one.
const COMPOUND: f32 = 1.0;
/// What a word is worth in a table's name, where it is 1 at the least: more by this if the question has
/// the whole name, and so many times more as its last word, which says what the rows are.
const WHOLE_NAME: f32 = 1.0;
const LAST_WORD: f32 = 1.15;
/// How much of a first word such as `dim` need not be in the question for the name to be whole.
const PREFIX: f32 = 1.0;
/// What a word is worth in a column's name, and what is added if the question has all of a name of
/// one word or of several.
const COLUMN: f32 = 0.375;
const WHOLE_SHORT_COLUMN: f32 = 0.55;
const WHOLE_LONG_COLUMN: f32 = 0.45;
/// How much the columns of a wide table lose.
const WIDTH: f32 = 0.1;
/// What a column keeps if it is named after the table that it points at.
const REFERENCE: f32 = 0.4;
const SCHEMA: f32 = 0.6;
const TABLE_COMMENT: f32 = 0.8;
const COLUMN_COMMENT: f32 = 0.3;
const WHOLE_VALUE: f32 = 0.8;
const NOTE: f32 = 2.5;
/// How many times more a word is worth if the question has it beside the same neighbour.
const PAIRED: f32 = 1.3;

/// For each table that answers to the question at all, a match for each of its words.
pub(crate) struct Scores {
    pub(super) tables: BTreeMap<TableId, Vec<Match>>,
    /// How many matches each table has. The last is for what a model finds.
    pub(super) width: usize,
    /// The tables whose whole name is in the question, or that a note ties to it.
    pub(super) named: HashSet<TableId>,
}

/// Where a table has a word.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    #[default]
    Inside,
    PartOfName,
    /// In a name of which the question has every word.
    Name,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Match {
    pub weight: f32,
    pub place: Place,
}

impl Scores {
    pub fn new(catalog: &Catalog, index: &Index, question: &Question, notes: &[Note]) -> Self {
        let compounds = question.compounds.iter().filter(|compound| {
            !question.terms.contains_key(*compound) && index.terms.contains_key(*compound)
        });
        let compounds: BTreeMap<_, _> = compounds.map(|compound| (compound, COMPOUND)).collect();
        let terms = question.terms.iter().map(|(term, weight)| (term, *weight)).chain(compounds);
        let terms: Vec<_> = terms
            .map(|(term, weight)| (term, weight, alike(index, term, question.is_literal)))
            .collect();
        let mut found = HashMap::<_, f32>::new();
        for (term, likeness) in terms.iter().flat_map(|(.., alike)| alike) {
            found
                .entry(*term)
                .and_modify(|known| *known = known.max(*likeness))
                .or_insert(*likeness);
        }

        let mut scores =
            Self { tables: BTreeMap::new(), width: terms.len() + 1, named: HashSet::new() };
        let count = catalog.listed().count() as f32;
        let rarity =
            |tables: usize| (1.0 + (count - tables as f32 + 0.5) / (tables as f32 + 0.5)).ln();
        let noted: Vec<HashSet<_>> = notes.iter().map(|note| stems(&note.text).collect()).collect();
        let reading = Reading { catalog, index, question, found };
        for (word, (text, weight, alike)) in terms.into_iter().enumerate() {
            let own = index.terms.get_index_of(text).map_or(0, |term| tables_with(index, term));
            for (term, likeness) in alike {
                let weight = weight * likeness * rarity(own.max(tables_with(index, term)));
                for phrase in index.terms[term].phrases.iter().map(|phrase| &index.phrases[*phrase])
                {
                    reading.score(phrase, term, |table, field, worth, is_whole| {
                        let place = match field {
                            Field::Name if is_whole => Place::Name,
                            Field::Name => Place::PartOfName,
                            _ => Place::Inside,
                        };
                        scores.raise(table, word, Match { weight: weight * worth, place });
                        scores.named.extend((place == Place::Name).then_some(table));
                    });
                }
            }
            let about = notes.iter().zip(&noted).filter(|(_, stems)| stems.contains(text));
            let about: Vec<_> = about.flat_map(|(note, _)| &note.tables).collect();
            for table in &about {
                // A word that the schema has too is in the note only in passing.
                let worth = if own == 0 { NOTE } else { NOTE / 3.0 };
                let weight = weight * worth * rarity(own.max(about.len())).max(0.1);
                scores.raise(**table, word, Match { weight, place: Place::Inside });
                scores.named.extend((own == 0).then_some(**table));
            }
        }
        scores
    }

    /// Whether the table answers to the question at all.
    pub fn has(&self, table: TableId) -> bool {
        self.tables.contains_key(&table)
    }

    /// A table's matches together.
    pub(super) fn total(&self, table: TableId) -> f32 {
        self.of(table).iter().map(|found| found.weight).sum()
    }

    pub(super) fn of(&self, table: TableId) -> &[Match] {
        self.tables.get(&table).map_or(&[], Vec::as_slice)
    }

    /// Raises the weight of each word to that of the table's match.
    pub(super) fn cover(&self, table: TableId, weights: &mut [f32]) {
        let both = weights.iter_mut().zip(self.of(table));
        both.for_each(|(most, found)| *most = most.max(found.weight));
    }

    pub(super) fn raise(&mut self, table: TableId, word: usize, new: Match) {
        let known =
            &mut self.tables.entry(table).or_insert_with(|| vec![Match::default(); self.width])
                [word];
        *known = Match { weight: known.weight.max(new.weight), place: known.place.max(new.place) };
    }
}

/// Phrases as one question reads them.
struct Reading<'r> {
    catalog: &'r Catalog,
    index: &'r Index,
    question: &'r Question,
    /// The schema's terms that the question has, or resembles.
    found: HashMap<TermId, f32>,
}

impl Reading<'_> {
    /// Tells what a term is worth at each use of a phrase, and whether the question has all of that.
    fn score(
        &self,
        phrase: &Phrase,
        term: TermId,
        mut each: impl FnMut(TableId, Field, f32, bool),
    ) {
        let length = phrase.words.len() as f32;
        let share = phrase.words.iter().map(|word| self.has(word)).sum::<f32>() / length;
        let text = |word: &Word| self.index.terms.get_index(word.term).map_or("", |(text, _)| text);
        let is_paired = phrase.words.iter().zip(phrase.words.iter().skip(1)).any(|(a, b)| {
            (a.term == term || b.term == term) && self.question.has_pair(text(a), text(b))
        });
        let is_head = phrase.words.last().is_some_and(|word| word.terms().any(|own| own == term));
        let lacks_first = phrase.words.first().is_some_and(|word| self.has(word) == 0.0);
        let whole_column = if length > 1.0 { WHOLE_LONG_COLUMN } else { WHOLE_SHORT_COLUMN };
        for (table, field) in phrase.uses.iter().copied() {
            let width = self.catalog[table].columns.len() as f32 / self.index.mean_width;
            let column = (COLUMN + share.powi(2) * whole_column) / (1.0 + WIDTH * (width - 1.0));
            let worth = match field {
                Field::Name => {
                    let spared = if lacks_first && self.index.prefixed.contains(&table) {
                        PREFIX
                    } else {
                        0.0
                    };
                    let share = share * length / (length - spared);
                    (1.0 + WHOLE_NAME * share.powi(2)) * if is_head { LAST_WORD } else { 1.0 }
                        / length.powf(0.1)
                }
                Field::Schema => SCHEMA,
                Field::Column => column,
                Field::Reference => REFERENCE * column,
                Field::TableComment => TABLE_COMMENT,
                Field::ColumnComment => COLUMN_COMMENT,
                Field::Value => 0.1 + WHOLE_VALUE * share.powi(2),
            };
            each(table, field, worth * if is_paired { PAIRED } else { 1.0 }, share >= 1.0);
        }
    }

    /// How much of a word the question has.
    fn has(&self, word: &Word) -> f32 {
        let has = |term: &TermId| self.found.get(term).copied().unwrap_or_default();
        has(&word.term).max(word.parts.iter().flatten().map(has).sum::<f32>() / 2.0)
    }
}

fn tables_with(index: &Index, term: TermId) -> usize {
    let uses = index.terms[term].phrases.iter().flat_map(|phrase| &index.phrases[*phrase].uses);
    let mut tables: Vec<_> = uses.map(|(table, _)| *table).collect();
    tables.sort_unstable();
    tables.dedup();
    tables.len()
}
