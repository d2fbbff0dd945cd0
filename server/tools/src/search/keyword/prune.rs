//! Narrows "any term" to the documents that can rank well, as a `tsquery` that an index answers.
//!
//! A document's score rises with the weight of the terms that it has. So the candidates are the
//! documents whose terms reach a threshold, set so that about a budget of them is expected.

/// More terms add little, and the sets of terms double with each.
const MAX_TERMS: usize = 12;
/// The index evaluates the query for every document that has a term, so it must stay small.
const MAX_OPERANDS: usize = 64;
const ROUNDING: f64 = 1e-9;

/// A term, with the most that it can add to a score, and the share of documents that have it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Weighted<'t> {
    pub quoted: &'t str,
    pub weight: f64,
    pub share: f64,
}

/// The documents that are worth scoring.
#[derive(Debug)]
pub(super) struct Candidates {
    pub matching: String,
    /// The share of all documents that is expected to match.
    pub share: f64,
    /// No other document can score as much.
    pub ceiling: f64,
}

/// The best of the documents: a share of at least `least`, and of at most `most` if that can be.
///
/// `None` if that would save too little, so that every match is better scored.
pub(super) fn candidates(terms: &[Weighted<'_>], least: f64, most: f64) -> Option<Candidates> {
    let matching = 1.0 - terms.iter().map(|term| 1.0 - term.share).product::<f64>();
    let mut terms: Vec<_> = terms.iter().copied().filter(|term| term.share > 0.0).collect();
    if matching <= 1.5 * most {
        return None;
    }
    terms.sort_by(|left, right| right.weight.total_cmp(&left.weight));
    let found = (2..=terms.len().min(MAX_TERMS)).rev().find_map(|count| {
        let (heaviest, others) = terms.split_at(count);
        let Cutoff { threshold, share, next } = cutoff(heaviest, least, most);
        let matching = reaching(heaviest, threshold, &mut { MAX_OPERANDS })?;
        Some(Candidates { matching, share, ceiling: next + weight(others) })
    });
    found.filter(|candidates| candidates.ceiling > 0.0)
}

/// A weight, the share of the documents that reach it, and the greatest weight that falls short.
#[derive(Default)]
struct Cutoff {
    threshold: f64,
    share: f64,
    next: f64,
}

/// The cutoff for a share from `least` to `most`, were the terms independent.
fn cutoff(terms: &[Weighted<'_>], least: f64, most: f64) -> Cutoff {
    // Each set of terms: its weight, and the share of documents that have just that set.
    let mut sets = vec![(0.0, 1.0)];
    for term in terms {
        let split = |&(weight, share): &(f64, f64)| {
            [(weight, share * (1.0 - term.share)), (weight + term.weight, share * term.share)]
        };
        sets = sets.iter().flat_map(split).collect();
    }
    sets.sort_by(|left, right| right.0.total_cmp(&left.0));
    // The last is the empty set.
    sets.pop();
    let mut taken = Cutoff::default();
    for (weight, share) in sets {
        if taken.share >= least && taken.share + share > most {
            return Cutoff { next: weight, ..taken };
        }
        taken = Cutoff { threshold: weight, share: taken.share + share, next: 0.0 };
    }
    taken
}

fn weight(terms: &[Weighted<'_>]) -> f64 {
    terms.iter().map(|term| term.weight).sum()
}

/// The query for documents whose terms weigh at least `needed`, if it fits in `room` operands.
fn reaching(terms: &[Weighted<'_>], needed: f64, room: &mut usize) -> Option<String> {
    let mut alternatives = Vec::new();
    let mut rest = terms;
    while let Some((first, lighter)) = rest.split_first() {
        if weight(rest) < needed - ROUNDING {
            break;
        }
        *room = room.checked_sub(1)?;
        alternatives.push(if first.weight >= needed - 2.0 * ROUNDING {
            first.quoted.to_owned()
        } else {
            format!("{} & ({})", first.quoted, reaching(lighter, needed - first.weight, room)?)
        });
        rest = lighter;
    }
    Some(alternatives.join(" | ")).filter(|query| !query.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn term(quoted: &str, share: f64) -> Weighted<'_> {
        Weighted { quoted, weight: -share.ln(), share }
    }

    #[test]
    fn a_rare_term_stands_alone_and_common_ones_need_each_other() {
        let terms = [term("a", 0.1), term("b", 0.1), term("rare", 0.001)];
        let found = candidates(&terms, 0.006, 0.012).unwrap();
        assert_eq!((found.matching.as_str(), found.ceiling), ("rare | a & (b)", terms[0].weight));
    }

    #[test]
    fn matches_that_are_few_or_alike_are_all_scored() {
        assert!(candidates(&[term("a", 0.01), term("b", 0.01)], 0.001, 0.015).is_none());
        // Too few have the rare term, and nothing tells the others apart.
        assert!(candidates(&[term("a", 0.3), term("rare", 0.0001)], 0.001, 0.015).is_none());
    }

    #[test]
    fn any_terms_give_a_small_query_with_no_empty_group() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..50 {
            let terms: Vec<_> =
                (0..random.usize(2..30)).map(|_| term("t", 0.05 + random.f64() / 2.0)).collect();
            let query = candidates(&terms, 0.001, 0.015).unwrap().matching;
            assert!(query.matches('t').count() <= MAX_OPERANDS && !query.contains("()"), "{query}");
        }
    }
}
