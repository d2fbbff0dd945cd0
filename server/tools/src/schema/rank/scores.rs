//! How strongly each table answers to each word of a question.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::index::{Field, Index, Phrase, TermId, Word};
use super::question::{Question, stems};
use crate::schema::notes::Note;
use crate::schema::survey::{Survey, TableId};
use crate::schema::words::abbreviates;

/// What a word is worth when it only resembles the question's.
const RESEMBLANCE: f32 = 0.45;
/// What a word is worth in a note, where a table's name is worth 2 to 3.
const NOTE: f32 = 2.5;

/// For each table that answers to the question at all, a match for each of its words.
pub(crate) struct Scores {
    pub(super) tables: BTreeMap<TableId, Vec<Match>>,
    /// How many matches each table has. The last is for what a model finds.
    pub(super) width: usize,
    /// The tables whose whole name is in the question, or that a note ties to it.
    pub(super) named: HashSet<TableId>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Match {
    pub weight: f32,
    pub in_name: bool,
}

impl Scores {
    pub fn new(survey: &Survey, index: &Index, question: &Question, notes: &[Note]) -> Self {
        let compounds = question.compounds.iter().filter(|compound| {
            !question.terms.contains_key(*compound) && index.terms.contains_key(*compound)
        });
        let compounds: BTreeMap<_, _> = compounds.map(|compound| (compound, 1.0)).collect();
        let terms = question.terms.iter().map(|(term, weight)| (term, *weight)).chain(compounds);
        let terms: Vec<_> =
            terms.map(|(term, weight)| (term, weight, alike(index, term))).collect();
        let mut found = HashMap::<_, f32>::new();
        for (term, likeness) in terms.iter().flat_map(|(.., alike)| alike) {
            found
                .entry(*term)
                .and_modify(|known| *known = known.max(*likeness))
                .or_insert(*likeness);
        }

        let mut scores =
            Self { tables: BTreeMap::new(), width: terms.len() + 1, named: HashSet::new() };
        let count = survey.listed().count() as f32;
        let rarity =
            |tables: usize| (1.0 + (count - tables as f32 + 0.5) / (tables as f32 + 0.5)).ln();
        let noted: Vec<HashSet<_>> = notes.iter().map(|note| stems(&note.text).collect()).collect();
        let reading = Reading { survey, index, question, found };
        for (place, (text, weight, alike)) in terms.into_iter().enumerate() {
            let own = index.terms.get_index_of(text).map_or(0, |term| tables_with(index, term));
            for (term, likeness) in alike {
                let weight = weight * likeness * rarity(own.max(tables_with(index, term)));
                for phrase in index.terms[term].phrases.iter().map(|phrase| &index.phrases[*phrase])
                {
                    reading.score(phrase, term, |table, field, worth, is_whole| {
                        let in_name = field == Field::Name;
                        scores.raise(table, place, Match { weight: weight * worth, in_name });
                        scores.named.extend((in_name && is_whole).then_some(table));
                    });
                }
            }
            let about = notes.iter().zip(&noted).filter(|(_, stems)| stems.contains(text));
            let about: Vec<_> = about.flat_map(|(note, _)| &note.tables).collect();
            for table in &about {
                // A word that the schema has too is in the note only in passing.
                let worth = if own == 0 { NOTE } else { NOTE / 3.0 };
                let weight = weight * worth * rarity(own.max(about.len())).max(0.1);
                scores.raise(**table, place, Match { weight, in_name: false });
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

    pub(super) fn raise(&mut self, table: TableId, place: usize, new: Match) {
        let known =
            &mut self.tables.entry(table).or_insert_with(|| vec![Match::default(); self.width])
                [place];
        *known =
            Match { weight: known.weight.max(new.weight), in_name: known.in_name || new.in_name };
    }
}

/// Phrases as one question reads them.
struct Reading<'r> {
    survey: &'r Survey,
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
        // The last word of a name says what its rows are.
        let is_head = phrase.words.last().is_some_and(|word| word.terms().any(|own| own == term));
        let lacks_first = phrase.words.first().is_some_and(|word| self.has(word) == 0.0);
        for (table, field) in phrase.uses.iter().copied() {
            let width = self.survey[table].columns.len() as f32 / self.index.mean_width;
            let column = (0.25 + share.powi(2) * if length > 1.0 { 0.45 } else { 0.3 })
                / (0.9 + 0.1 * width);
            let worth = match field {
                Field::Name => {
                    let spared =
                        if lacks_first && self.index.prefixed.contains(&table) { 0.8 } else { 0.0 };
                    let share = share * length / (length - spared);
                    (1.0 + share.powi(2)) * if is_head { 1.6 } else { 1.0 } / length.powf(0.1)
                }
                Field::Schema => 0.6,
                Field::Column => column,
                Field::Reference => 0.3 * column,
                Field::TableComment => 0.8,
                Field::ColumnComment => 0.3,
                Field::Value => 0.1 + 0.8 * share.powi(2),
            };
            each(table, field, worth * if is_paired { 1.3 } else { 1.0 }, share >= 1.0);
        }
    }

    /// How much of a word the question has.
    fn has(&self, word: &Word) -> f32 {
        let has = |term: &TermId| self.found.get(term).copied().unwrap_or_default();
        has(&word.term).max(word.parts.iter().flatten().map(has).sum::<f32>() / 2.0)
    }
}

/// The schema's terms that a question's term could mean, each with how likely that is.
fn alike(index: &Index, asked: &str) -> Vec<(TermId, f32)> {
    let resembles = |known: &str| {
        let common = known.bytes().zip(asked.bytes()).take_while(|(a, b)| a == b).count();
        let shorter = known.len().min(asked.len());
        common > 0
            && (common == shorter && shorter >= 4
                || common >= 5 && common + 1 == shorter
                || abbreviates(known, asked))
    };
    let names = index
        .terms
        .iter()
        .enumerate()
        .filter(|(_, (text, term))| term.in_names > 0 && *text != asked);
    let similar =
        names.filter(|(_, (text, _))| resembles(text)).map(|(term, _)| (term, RESEMBLANCE));
    index.terms.get_index_of(asked).map(|term| (term, 1.0)).into_iter().chain(similar).collect()
}

fn tables_with(index: &Index, term: TermId) -> usize {
    let uses = index.terms[term].phrases.iter().flat_map(|phrase| &index.phrases[*phrase].uses);
    let mut tables: Vec<_> = uses.map(|(table, _)| *table).collect();
    tables.sort_unstable();
    tables.dedup();
    tables.len()
}
