//! Which of a schema's words a word of a question could stand for.

use super::index::{Index, TermId};
use super::synonyms::synonyms;
use crate::schema::words::{abbreviates, root};

/// What a word is worth in the place of the question's: one made from the same root, one that
/// means the same, one that is short or long for it, and one that ends in it or that it ends in.
const DERIVED: f32 = 0.8;
const SYNONYM: f32 = 0.75;
const SHORTENED: f32 = 0.6;
const COMPOUNDED: f32 = 0.6;

/// The schema's terms that a question's term could mean, each with how likely that is.
/// A literal term means only itself and what is made from its root.
pub(super) fn alike(index: &Index, asked: &str, is_literal: bool) -> Vec<(TermId, f32)> {
    let synonyms: Vec<_> = synonyms(asked).collect();
    let terms = index.terms.iter().enumerate().filter_map(|(id, (known, term))| {
        let likeness = match known == asked {
            true => 1.0,
            false if term.in_names == 0 => return None,
            false => by_spelling(asked, known)
                .or(synonyms.contains(&known.as_str()).then_some(SYNONYM))?,
        };
        (!is_literal || likeness >= DERIVED).then_some((id, likeness))
    });
    terms.collect()
}

fn by_spelling(asked: &str, known: &str) -> Option<f32> {
    let common = known.bytes().zip(asked.bytes()).take_while(|(a, b)| a == b).count();
    let shorter = known.len().min(asked.len());
    if common >= 3 && root(asked) == root(known) {
        Some(DERIVED)
    } else if common == shorter && shorter >= 4
        || common >= 5 && common + 1 == shorter
        || common > 0 && abbreviates(known, asked)
    {
        Some(SHORTENED)
    } else {
        // `checklist` may mean `lists`, but `port` does not mean `reports`.
        let is_ending =
            known.ends_with(asked) && shorter >= 6 || asked.ends_with(known) && shorter >= 4;
        (is_ending && known.len().abs_diff(asked.len()) >= 2).then_some(COMPOUNDED)
    }
}
