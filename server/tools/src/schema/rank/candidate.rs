//! What a table would add to those that have been chosen for a question.

use std::collections::{BTreeSet, HashSet};

use super::question::{Question, stems};
use super::scores::{Place, Scores};
use crate::schema::keys::Keys;
use crate::schema::tables::{TableId, TableInfo};

/// The share of a word's worth that is spent once a chosen table has it: in a name that the
/// question has whole, in another name, and elsewhere.
const SPENT_IN_NAME: f32 = 0.2;
const SPENT_IN_PART_OF_NAME: f32 = 0.25;
const SPENT: f32 = 0.5;
/// What a table gains of the words that only its neighbours have.
const CONTEXT: f32 = 0.1;
/// What it gains of the score of a chosen table: that it joins, that points at it, or whose name
/// starts as its own does.
const JOINED: f32 = 0.22;
const POINTED_AT: f32 = 0.05;
const KIN: f32 = 0.03;
/// What each joined table after the best one counts for.
const FURTHER_JOINS: f32 = 0.1;
/// How much its joins and rows speak for a table, and how much more for one that is only joined.
const IMPORTANT: f32 = 0.05;
const IMPORTANT_NEIGHBOUR: f32 = 0.1;
/// What a table loses for having the very columns of a chosen one.
const TWIN: f32 = 0.3;
/// What is left of the score of a copy of another table, of a view, and of an empty table.
const COPY: f32 = 0.5;
const VIEW: f32 = 0.5;
const EMPTY: f32 = 0.5;
/// What is left of the joins of a table that nearly all others point at.
const HUB: f32 = 0.6;
/// A table with more neighbours than this passes less to each.
const FEW_NEIGHBOURS: f32 = 6.0;

/// The stems of words that mark a copy of another table.
const COPIES: [&str; 12] = [
    "hist", "histori", "old", "backup", "bak", "copi", "tmp", "temp", "archiv", "delet", "legaci",
    "stag",
];

/// A table that may yet be chosen.
pub(super) struct Candidate<'s> {
    pub table: &'s TableInfo,
    /// Its own matches together.
    pub own: f32,
    /// What its neighbours match and it does not.
    pub context: f32,
    /// What it is worth beside another that matches as well.
    pub standing: f32,
    importance: f32,
    /// How much its joins count.
    openness: f32,
    name: Vec<String>,
    neighbours: BTreeSet<TableId>,
    parents: Vec<TableId>,
    columns: HashSet<&'s str>,
    ties: Ties,
}

/// How a candidate stands to the tables that have been chosen.
#[derive(Default)]
struct Ties {
    /// What the best of those that it joins passes on, and what they all do.
    best_join: f32,
    all_joins: f32,
    pointed_at: f32,
    kin: f32,
    /// The greatest share of its columns that one of them has too.
    likeness: f32,
}

/// How much a table matters when nothing is asked: by its joins, and by its rows.
pub(crate) fn importance(keys: &Keys<'_>, table: &TableInfo) -> f32 {
    let rows = match table.about.approx_rows {
        _ if table.seems_empty() && keys.catalog.has_rows => 0.2,
        _ if !table.is_stored() => 0.5,
        None if table.about.row_security => 2.0,
        rows => 1.0 + (1.0 + rows.unwrap_or(0) as f32).log10() / 2.0,
    };
    rows * (1.0 + (keys.touching(table.id).len() as f32).ln_1p())
}

/// The other tables that a key joins to this one.
pub(super) fn neighbours(keys: &Keys<'_>, table: TableId) -> BTreeSet<TableId> {
    let ends = keys.touching(table).map(|key| key.link.other_end(table));
    ends.filter(|other| *other != table && keys.catalog[*other].is_listed()).collect()
}

/// The more tables there are of a sort, the less it means to be one of them.
fn selectivity(tables: usize) -> f32 {
    1.0 / (tables as f32 / FEW_NEIGHBOURS).max(1.0).sqrt()
}

impl<'s> Candidate<'s> {
    pub fn new(
        keys: &Keys<'_>,
        question: &Question,
        scores: &Scores,
        table: &'s TableInfo,
    ) -> Self {
        let neighbours = neighbours(keys, table.id);
        let mut around = vec![0.0; scores.width];
        neighbours.iter().for_each(|neighbour| scores.cover(*neighbour, &mut around));
        let own =
            scores.of(table.id).iter().map(|found| found.weight).chain(std::iter::repeat(0.0));
        let context = around.iter().zip(own).map(|(most, own)| (most - own).max(0.0)).sum();

        let name: Vec<_> = stems(&table.about.bare_name).collect();
        let marks_copy = |word: &String| {
            (COPIES.contains(&word.as_str()) || word.starts_with(|first: char| first.is_numeric()))
                && !question.terms.contains_key(word)
        };
        let doubts = [
            (table.about.of_extension || name.len() > 1 && name.iter().any(marks_copy), COPY),
            (table.about.kind == "view", VIEW),
            (table.seems_empty() && keys.catalog.has_rows, EMPTY),
        ];
        let doubts = doubts.iter().filter(|(applies, _)| *applies).map(|(_, factor)| factor);
        let importance = importance(keys, table).ln_1p();
        Self {
            table,
            own: scores.total(table.id),
            context,
            standing: doubts.product::<f32>() * (1.0 + IMPORTANT * importance),
            importance,
            openness: if keys.is_hub(table.id) { HUB } else { 1.0 },
            name,
            neighbours,
            parents: keys.references(table.id).map(|key| key.link.parent).collect(),
            columns: table.columns.iter().map(|column| column.name.as_str()).collect(),
            ties: Ties::default(),
        }
    }

    /// Takes note of a table that has just been chosen.
    pub fn meet(&mut self, taken: &Self) {
        let ties = &mut self.ties;
        if self.neighbours.contains(&taken.table.id) {
            let passed = taken.own * selectivity(taken.neighbours.len());
            ties.best_join = ties.best_join.max(passed);
            ties.all_joins += passed;
        }
        if taken.parents.contains(&self.table.id) {
            ties.pointed_at = ties.pointed_at.max(taken.own * selectivity(taken.parents.len()));
        }
        if self.table.about.schema == taken.table.about.schema {
            let shared = self.columns.intersection(&taken.columns).count() as f32;
            ties.likeness = ties.likeness.max(shared / self.columns.len().max(6) as f32);
            if self.own > 0.0 && self.name.first() == taken.name.first() {
                ties.kin = ties.kin.max(taken.own);
            }
        }
    }

    /// `covered` holds the best match for each word among the chosen tables of its schema.
    pub fn gain(&self, scores: &Scores, covered: Option<&Vec<f32>>) -> f32 {
        let words = scores.of(self.table.id).iter().enumerate().map(|(place, found)| {
            let known = covered.map_or(0.0, |covered| covered[place].min(found.weight));
            let spent = match found.place {
                Place::Name => SPENT_IN_NAME,
                Place::PartOfName => SPENT_IN_PART_OF_NAME,
                Place::Inside => SPENT,
            };
            found.weight - known * spent
        });
        let Ties { best_join, all_joins, pointed_at, kin, likeness } = self.ties;
        let joins = best_join + FURTHER_JOINS * (all_joins - best_join);
        let joins = JOINED * joins * (1.0 + IMPORTANT_NEIGHBOUR * self.importance)
            + POINTED_AT * pointed_at;
        let context = CONTEXT * self.context * selectivity(self.neighbours.len());
        let gain = words.sum::<f32>() + self.openness * (context + joins) + KIN * kin;
        gain * self.standing * (1.0 - TWIN * likeness.powi(2))
    }
}
