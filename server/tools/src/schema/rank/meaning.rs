//! Adds to a question's scores what the embedding model finds, where one is configured.
//!
//! Invariant: the model is given names and comments, and never a value.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use lru::LruCache;
use pgwright_runtime::engine::Call;
use pgwright_runtime::{Result, abridged, lock};

use super::scores::{Match, Place, Scores};
use crate::schema::tables::TableInfo;
use crate::schema::words::split;

const VECTORS_KEPT: NonZeroUsize = NonZeroUsize::new(10_000).expect("not zero");
/// How long one call spends on tables that are new to the model. Later calls go on with the rest.
const TIME: Duration = Duration::from_secs(3);
const BATCH: usize = 32;
const MAX_COLUMNS: usize = 30;
const MAX_DESCRIPTION_CHARS: usize = 400;
/// Only a table that is nearer than this many others gains.
const RIVALS: usize = 30;

/// The vectors of tables, by the text that describes each.
pub(crate) struct Vectors(Mutex<LruCache<String, Arc<[f32]>>>);

impl Default for Vectors {
    fn default() -> Self {
        Self(Mutex::new(LruCache::sparse(VECTORS_KEPT)))
    }
}

impl Vectors {
    /// Raises the tables that are near the question in meaning. Gives how many were not compared.
    pub async fn raise(
        &self,
        call: &Call,
        question: &str,
        mut tables: Vec<&TableInfo>,
        scores: &mut Scores,
    ) -> Result<usize> {
        let embedder = call.embedder()?;
        let asked = embedder.queries(&[question]).await?;
        let asked = unit(asked.first().map_or(&[], |text| text.vector.as_slice()));
        tables.sort_by(|a, b| scores.total(b.id).total_cmp(&scores.total(a.id)));
        let most = most_gained(tables.first().map_or(&[], |table| scores.of(table.id)));
        let texts: Vec<_> =
            tables.iter().take(VECTORS_KEPT.get()).map(|table| description(table)).collect();

        let new: Vec<_> = texts
            .iter()
            .filter(|text| lock(&self.0).get(*text).is_none())
            .map(String::as_str)
            .collect();
        let started = Instant::now();
        for batch in new.chunks(BATCH).take_while(|_| started.elapsed() < TIME) {
            let prose: Vec<_> = batch.iter().map(|text| prose(text)).collect();
            let prose: Vec<_> = prose.iter().map(String::as_str).collect();
            for (text, vector) in batch.iter().zip(embedder.documents(&prose).await?) {
                // A text that the model refuses is not sent again.
                let vector =
                    vector.map_or_else(|_| Arc::default(), |text| unit(text.vector.as_slice()));
                lock(&self.0).put((*text).to_owned(), vector);
            }
        }

        let near = tables.iter().zip(&texts).filter_map(|(table, text)| {
            let vector = Arc::clone(lock(&self.0).peek(text)?);
            Some((table.id, vector.iter().zip(asked.iter()).map(|(a, b)| a * b).sum::<f32>()))
        });
        let mut near: Vec<_> = near.collect();
        near.sort_by(|a, b| b.1.total_cmp(&a.1));
        if let (Some((_, nearest)), Some((_, floor))) =
            (near.first(), near.get(RIVALS).or(near.last()))
        {
            for (table, nearness) in near.iter().take_while(|(_, nearness)| nearness > floor) {
                let weight = most * (nearness - floor) / (nearest - floor);
                scores.raise(*table, scores.width - 1, Match { weight, place: Place::Name });
            }
        }
        Ok(tables.len() - near.len())
    }
}

/// What the nearest table gains, beside the table with these matches, which words put first.
///
/// One word may match by chance, and the model counts as much. The more words agree, the less it does.
fn most_gained(best: &[Match]) -> f32 {
    let weights = best.iter().map(|found| found.weight);
    let strongest = weights.clone().fold(1.0, f32::max);
    strongest * strongest / weights.sum::<f32>().max(strongest)
}

/// Built from the names as they stand, since this is done for every table at every call.
fn description(table: &TableInfo) -> String {
    let about = &table.about;
    let mut text = if table.is_on_path() { String::new() } else { format!("{} ", about.schema) };
    text.extend([&about.bare_name, ": "]);
    text.extend(about.comment.iter().flat_map(|comment| [comment, " "]));
    text.extend(table.columns.iter().take(MAX_COLUMNS).flat_map(|column| [&column.name, ", "]));
    abridged(&text, MAX_DESCRIPTION_CHARS)
}

/// A description as the model is given it, with its names taken apart.
fn prose(description: &str) -> String {
    let clauses = description.split([':', ',']).map(|clause| split(clause).join(" "));
    clauses.collect::<Vec<_>>().join(", ")
}

fn unit(vector: &[f32]) -> Arc<[f32]> {
    let length =
        vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.iter().map(|value| value / length).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_counts_less_the_more_words_agree() {
        let gained = |weights: &[f32]| {
            let matches = weights.iter().map(|&weight| Match { weight, place: Place::Name });
            most_gained(&matches.collect::<Vec<_>>())
        };
        assert_eq!([gained(&[]), gained(&[6.0, 0.0]), gained(&[6.0; 3])], [1.0, 6.0, 2.0]);
    }
}
