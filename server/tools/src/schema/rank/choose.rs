//! Chooses tables one at a time, for what each adds to those before it.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::question::{Question, stems};
use super::scores::Scores;
use crate::schema::joins;
use crate::schema::keys::Keys;
use crate::schema::survey::{Mapped, TableId};

/// How many of the best matches are weighed against each other, with the neighbours of the first few.
const CANDIDATES: usize = 60;
const SEEDS: usize = 15;
const MAX_NEIGHBOURS: usize = 200;
/// How many of the tables that a question names are joined up.
const MAX_ANCHORS: usize = 4;
/// The stems of words that mark a copy of another table.
const COPIES: [&str; 12] = [
    "hist", "histori", "old", "backup", "bak", "copi", "tmp", "temp", "archiv", "delet", "legaci",
    "stag",
];

/// A table that was chosen.
#[derive(Clone, Copy)]
pub(crate) struct Ranked {
    pub table: TableId,
    /// Its score as a share of the best one's.
    pub strength: f32,
}

/// A table that may yet be chosen.
struct Candidate<'s> {
    table: &'s Mapped,
    neighbours: BTreeSet<TableId>,
    parents: Vec<TableId>,
    columns: HashSet<&'s str>,
    /// Its own matches together.
    own: f32,
    /// What its neighbours match and it does not.
    context: f32,
    /// What it is worth beside another that matches as well.
    standing: f32,
    /// The greatest share of its columns that a chosen table has too.
    likeness: f32,
}

/// How much a table matters when nothing is asked: by its joins, and by its rows.
pub(crate) fn importance(keys: &Keys<'_>, table: &Mapped) -> f32 {
    let rows = match table.about.approx_rows {
        _ if table.seems_empty() && keys.survey.has_rows => 0.2,
        _ if !table.is_stored() => 0.5,
        None if table.about.row_security => 2.0,
        rows => 1.0 + (1.0 + rows.unwrap_or(0) as f32).log10() / 2.0,
    };
    rows * (1.0 + (1.0 + keys.touching(table.id).len() as f32).ln())
}

/// Up to `limit` tables that `is_wanted` accepts, the best first, after those that are `pinned`.
pub(crate) fn choose(
    keys: &Keys<'_>,
    (question, scores): (&Question, &Scores),
    pinned: &[TableId],
    limit: usize,
    is_wanted: impl Fn(&Mapped) -> bool,
) -> Vec<Ranked> {
    let survey = keys.survey;
    let schemas = schema_shares(keys, scores, &is_wanted);
    let share = |table: &Mapped| match pinned {
        [] => schemas.get(table.about.schema.as_str()).copied().unwrap_or(0.0).powf(1.5).max(0.05),
        _ => 1.0,
    };
    let matched = scores.tables.keys().map(|id| &survey[*id]).filter(|table| is_wanted(table));
    let mut best: Vec<_> =
        matched.map(|table| (table.id, scores.total(table.id) * share(table))).collect();
    best.sort_by(|a, b| b.1.total_cmp(&a.1));
    let top = best.first().map_or(1.0, |(_, score)| *score);

    let mut ids: BTreeSet<_> = best.iter().take(CANDIDATES.max(limit)).map(|(id, _)| *id).collect();
    for seed in pinned.iter().chain(best.iter().take(SEEDS).map(|(id, _)| id)) {
        let mut near: Vec<_> =
            neighbours(keys, *seed).into_iter().filter(|id| is_wanted(&survey[*id])).collect();
        near.sort_by(|a, b| {
            importance(keys, &survey[*b]).total_cmp(&importance(keys, &survey[*a]))
        });
        ids.extend(near.into_iter().take(MAX_NEIGHBOURS / SEEDS + limit).chain([*seed]));
    }
    // Where the best match lies in a small schema, any table there may be needed.
    let home = best.first().map(|(id, _)| &survey[*id].about.schema);
    let fellows =
        survey.listed().filter(|table| Some(&table.about.schema) == home && is_wanted(table));
    let fellows: Vec<_> = fellows.map(|table| table.id).collect();
    let is_apart = fellows.len() <= limit && fellows.len() * 4 < survey.all().len();
    ids.extend(fellows.iter().filter(|_| is_apart));
    let candidate = |id: TableId| {
        let mut candidate = Candidate::new(keys, question, scores, &survey[id]);
        candidate.standing *= share(candidate.table);
        candidate.context += if is_apart && fellows.contains(&id) { top } else { 0.0 };
        candidate.own = if pinned.contains(&id) { top } else { candidate.own };
        candidate
    };
    let mut open: Vec<_> = ids.into_iter().map(candidate).collect();

    let (mut chosen, mut ranked) = (Vec::<Candidate<'_>>::new(), Vec::new());
    let mut covered = HashMap::<_, Vec<f32>>::new();
    while chosen.len() < limit {
        let gains =
            open.iter().enumerate().map(|(place, candidate)| match pinned.get(chosen.len()) {
                Some(next) => (place, if *next == candidate.table.id { top } else { 0.0 }),
                None => (
                    place,
                    candidate.gain(scores, covered.get(&candidate.table.about.schema), &chosen),
                ),
            });
        // Of equals, the first in the survey's order.
        let Some((place, gain)) = gains.rev().max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        if gain <= 0.0 {
            break;
        }
        let taken = open.remove(place);
        let words =
            covered.entry(&taken.table.about.schema).or_insert_with(|| vec![0.0; scores.width]);
        words
            .iter_mut()
            .zip(scores.of(taken.table.id))
            .for_each(|(most, it)| *most = most.max(it.weight));
        open.iter_mut().for_each(|candidate| candidate.compare_with(&taken));
        ranked.push(Ranked { table: taken.table.id, strength: gain / top });
        chosen.push(taken);
    }
    join_up(keys, scores, pinned, &mut ranked, &is_wanted);
    ranked.truncate(limit);
    ranked
}

/// Puts the tables that join the named ones behind the last of those.
fn join_up(
    keys: &Keys<'_>,
    scores: &Scores,
    pinned: &[TableId],
    ranked: &mut Vec<Ranked>,
    is_wanted: impl Fn(&Mapped) -> bool,
) {
    let Some(first) = ranked.first().map(|first| &keys.survey[first.table].about.schema) else {
        return;
    };
    let is_anchor = |id: &TableId| {
        pinned.contains(id) || scores.named.contains(id) && keys.survey[*id].about.schema == *first
    };
    let leaders = ranked.iter().map(|it| it.table).take(pinned.len() + MAX_ANCHORS + 1);
    let anchors: Vec<_> = leaders.filter(is_anchor).take(MAX_ANCHORS).collect();
    let [_, .., last] = anchors.as_slice() else { return };
    let mut place =
        ranked.iter().position(|it| it.table == *last).map_or(0, |at| at + 1).max(pinned.len());
    for table in
        joins::between(keys, &anchors).into_iter().filter(|id| is_wanted(&keys.survey[*id]))
    {
        let known = ranked.iter().position(|it| it.table == table);
        if known.is_none_or(|at| at >= place) {
            let strength = known.map_or(0.0, |at| ranked.remove(at).strength);
            place = place.min(ranked.len());
            ranked.insert(place, Ranked { table, strength });
            place += 1;
        }
    }
}

/// How much of the question each schema answers to, as a share of what the best one does.
fn schema_shares<'s>(
    keys: &Keys<'s>,
    scores: &Scores,
    is_wanted: impl Fn(&Mapped) -> bool,
) -> HashMap<&'s str, f32> {
    let mut words = HashMap::<_, Vec<f32>>::new();
    for (id, matches) in scores.tables.iter().filter(|(id, _)| is_wanted(&keys.survey[**id])) {
        let most = words
            .entry(keys.survey[*id].about.schema.as_str())
            .or_insert_with(|| vec![0.0; scores.width]);
        most.iter_mut().zip(matches).for_each(|(most, it)| *most = most.max(it.weight));
    }
    let totals = words.into_iter().map(|(schema, words)| (schema, words.iter().sum::<f32>()));
    let mut totals: HashMap<_, _> = totals.collect();
    // Schemas that keys tie together are one application.
    let own = totals.clone();
    for key in keys.all() {
        let ends =
            [key.link.child, key.link.parent].map(|id| keys.survey[id].about.schema.as_str());
        if ends[0] != ends[1] && !key.link.is_inferred() {
            let better =
                ends.iter().filter_map(|schema| own.get(schema)).fold(0.0, |a: f32, b| a.max(*b));
            for schema in ends {
                let total = totals.entry(schema).or_default();
                *total = total.max(0.9 * better);
            }
        }
    }
    let best = totals.values().fold(f32::MIN_POSITIVE, |a, b| a.max(*b));
    totals.into_iter().map(|(schema, total)| (schema, total / best)).collect()
}

fn neighbours(keys: &Keys<'_>, table: TableId) -> BTreeSet<TableId> {
    let ends = keys.touching(table).map(|key| key.link.other_end(table));
    ends.filter(|other| *other != table && keys.survey[*other].is_listed()).collect()
}

impl<'s> Candidate<'s> {
    fn new(keys: &Keys<'_>, question: &Question, scores: &Scores, table: &'s Mapped) -> Self {
        let neighbours = neighbours(keys, table.id);
        let mut around = vec![0.0_f32; scores.width];
        for neighbour in &neighbours {
            around
                .iter_mut()
                .zip(scores.of(*neighbour))
                .for_each(|(most, it)| *most = most.max(it.weight));
        }
        around
            .iter_mut()
            .zip(scores.of(table.id))
            .for_each(|(most, it)| *most = (*most - it.weight).max(0.0));

        let name: Vec<_> = stems(&table.about.bare_name).collect();
        let marks_copy = |word: &String| {
            (COPIES.contains(&word.as_str()) || word.starts_with(|first: char| first.is_numeric()))
                && !question.terms.contains_key(word)
        };
        let doubts = [
            (name.len() > 1 && name.iter().any(marks_copy), 0.5),
            (table.about.kind == "view", 0.6),
            (table.seems_empty() && keys.survey.has_rows, 0.7),
            (table.about.of_extension, 0.5),
        ];
        let standing = doubts
            .iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, factor)| factor)
            .product::<f32>();
        Self {
            table,
            columns: table.columns.iter().map(|column| column.name.as_str()).collect(),
            parents: keys.references(table.id).map(|key| key.link.parent).collect(),
            own: scores.total(table.id),
            context: around.iter().sum(),
            standing: standing * (1.0 + 0.05 * (1.0 + neighbours.len() as f32).ln()),
            neighbours,
            likeness: 0.0,
        }
    }

    /// The more neighbours a table has, the less it means to be one of them.
    fn selectivity(&self) -> f32 {
        1.0 / (self.neighbours.len() as f32 / 4.0).max(1.0).sqrt()
    }

    fn compare_with(&mut self, taken: &Self) {
        if self.table.about.schema == taken.table.about.schema {
            let shared = self.columns.intersection(&taken.columns).count() as f32;
            self.likeness = self.likeness.max(shared / self.columns.len().max(6) as f32);
        }
    }

    fn gain(&self, scores: &Scores, covered: Option<&Vec<f32>>, chosen: &[Self]) -> f32 {
        let words = scores.of(self.table.id).iter().enumerate().map(|(place, found)| {
            let known = covered.map_or(0.0, |covered| covered[place].min(found.weight));
            found.weight - known * if found.in_name { 0.2 } else { 0.5 }
        });
        let joined: Vec<_> =
            chosen.iter().filter(|other| self.neighbours.contains(&other.table.id)).collect();
        let pull = joined.iter().map(|other| other.own * other.selectivity()).fold(0.0, f32::max);
        let parent = joined
            .iter()
            .filter(|other| self.own > 0.0 && other.parents.contains(&self.table.id))
            .map(|other| other.own)
            .fold(0.0, f32::max);
        let gain = 0.05 * parent
            + words.sum::<f32>()
            + 0.1 * self.context * self.selectivity()
            + 0.22 * pull;
        gain * self.standing * (1.0 - 0.3 * self.likeness.powi(2))
    }
}
