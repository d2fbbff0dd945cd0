//! Chooses tables one at a time, for what each adds to those before it.

use std::collections::{BTreeSet, HashMap};

use super::candidate::{Candidate, importance, neighbours};
use super::question::Question;
use super::scores::Scores;
use crate::schema::joins;
use crate::schema::keys::Keys;
use crate::schema::tables::{TableId, TableInfo};

/// So many of the best matches are weighed against each other, with some neighbours of the first few.
const CANDIDATES: usize = 60;
const SEEDS: usize = 15;
const NEIGHBOURS_OF_A_SEED: usize = 15;
/// How many of the tables that a question names are joined up.
const MAX_ANCHORS: usize = 4;
/// The least that a table keeps for lying in a schema that answers to little of the question.
const LEAST_SCHEMA_SHARE: f32 = 0.05;
/// What a table of a small schema counts as its context, as a share of the best match there.
const FELLOW: f32 = 0.65;

/// A table that was chosen.
#[derive(Clone, Copy)]
pub(crate) struct Ranked {
    pub table: TableId,
    /// Its score as a share of the best one's.
    pub strength: f32,
}

/// Up to `limit` tables that `is_wanted` accepts, the best first, after those that are `pinned`.
pub(crate) fn choose(
    keys: &Keys<'_>,
    (question, scores): (&Question, &Scores),
    pinned: &[TableId],
    limit: usize,
    is_wanted: impl Fn(&TableInfo) -> bool,
) -> Vec<Ranked> {
    let (mut open, top) = candidates(keys, (question, scores), pinned, limit, &is_wanted);
    let mut ranked = Vec::new();
    let mut covered = HashMap::<_, Vec<f32>>::new();
    while ranked.len() < limit {
        let gains = open.iter().map(|candidate| match pinned.get(ranked.len()) {
            Some(next) if *next == candidate.table.id => top,
            Some(_) => 0.0,
            None => candidate.gain(scores, covered.get(&candidate.table.about.schema)),
        });
        // Of equals, the first by name.
        let best = gains.enumerate().rev().max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((place, gain)) = best.filter(|(_, gain)| *gain > 0.0) else { break };
        let taken = open.remove(place);
        let words = covered.entry(&taken.table.about.schema);
        scores.cover(taken.table.id, words.or_insert_with(|| vec![0.0; scores.width]));
        open.iter_mut().for_each(|candidate| candidate.meet(&taken));
        ranked.push(Ranked { table: taken.table.id, strength: gain / top });
    }
    join_up(keys, scores, pinned, &mut ranked, &is_wanted);
    ranked.truncate(limit);
    ranked
}

/// The tables that are worth weighing, and the score of the best match.
fn candidates<'s>(
    keys: &Keys<'s>,
    (question, scores): (&Question, &Scores),
    pinned: &[TableId],
    limit: usize,
    is_wanted: impl Fn(&TableInfo) -> bool,
) -> (Vec<Candidate<'s>>, f32) {
    let catalog = keys.catalog;
    let schemas = schema_shares(keys, scores, &is_wanted);
    let share = |table: &TableInfo| match schemas.get(table.about.schema.as_str()) {
        _ if !pinned.is_empty() => 1.0,
        share => share.map_or(LEAST_SCHEMA_SHARE, |share| share.max(LEAST_SCHEMA_SHARE)),
    };
    let matched = scores.tables.keys().map(|id| &catalog[*id]).filter(|table| is_wanted(table));
    let mut best: Vec<_> =
        matched.map(|table| (table.id, scores.total(table.id) * share(table))).collect();
    best.sort_by(|a, b| b.1.total_cmp(&a.1));
    let top = best.first().map_or(1.0, |(_, score)| *score);

    let mut ids: BTreeSet<_> = best.iter().take(CANDIDATES.max(limit)).map(|(id, _)| *id).collect();
    for seed in pinned.iter().chain(best.iter().take(SEEDS).map(|(id, _)| id)) {
        let near = neighbours(keys, *seed).into_iter().filter(|id| is_wanted(&catalog[*id]));
        let mut near: Vec<_> = near.map(|id| (id, importance(keys, &catalog[id]))).collect();
        near.sort_by(|a, b| b.1.total_cmp(&a.1));
        ids.extend(near.iter().take(NEIGHBOURS_OF_A_SEED + limit).map(|(id, _)| id).chain([seed]));
    }
    // Where the best match lies in a small schema, any table there may be needed.
    let home = best.first().map(|(id, _)| &catalog[*id].about.schema);
    let fellows =
        catalog.listed().filter(|table| Some(&table.about.schema) == home && is_wanted(table));
    let mut fellows: Vec<_> = fellows.map(|table| table.id).collect();
    if fellows.len() > limit || fellows.len() * 4 >= catalog.all().len() {
        fellows.clear();
    }
    ids.extend(&fellows);
    let candidate = |id: TableId| {
        let mut candidate = Candidate::new(keys, question, scores, &catalog[id]);
        candidate.standing *= share(candidate.table);
        candidate.context += if fellows.contains(&id) { FELLOW * top } else { 0.0 };
        candidate.own = if pinned.contains(&id) { top } else { candidate.own };
        candidate
    };
    (ids.into_iter().map(candidate).collect(), top)
}

/// Puts the tables that join the named ones behind the last of those.
fn join_up(
    keys: &Keys<'_>,
    scores: &Scores,
    pinned: &[TableId],
    ranked: &mut Vec<Ranked>,
    is_wanted: impl Fn(&TableInfo) -> bool,
) {
    let Some(first) = ranked.first().map(|first| &keys.catalog[first.table].about.schema) else {
        return;
    };
    let is_anchor = |id: &TableId| {
        pinned.contains(id) || scores.named.contains(id) && keys.catalog[*id].about.schema == *first
    };
    let leaders = ranked.iter().map(|it| it.table).take(pinned.len() + MAX_ANCHORS + 1);
    let anchors: Vec<_> = leaders.filter(is_anchor).take(MAX_ANCHORS).collect();
    let [_, .., last] = anchors.as_slice() else { return };
    let mut place =
        ranked.iter().position(|it| it.table == *last).map_or(0, |at| at + 1).max(pinned.len());
    for table in
        joins::between(keys, &anchors).into_iter().filter(|id| is_wanted(&keys.catalog[*id]))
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
    is_wanted: impl Fn(&TableInfo) -> bool,
) -> HashMap<&'s str, f32> {
    let mut words = HashMap::<_, Vec<f32>>::new();
    for id in scores.tables.keys().filter(|id| is_wanted(&keys.catalog[**id])) {
        let most = words
            .entry(keys.catalog[*id].about.schema.as_str())
            .or_insert_with(|| vec![0.0; scores.width]);
        scores.cover(*id, most);
    }
    let totals = words.into_iter().map(|(schema, words)| (schema, words.iter().sum::<f32>()));
    let mut totals: HashMap<_, _> = totals.collect();
    // Schemas that keys tie together are one application.
    let own = totals.clone();
    for key in keys.all() {
        let ends =
            [key.link.child, key.link.parent].map(|id| keys.catalog[id].about.schema.as_str());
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
