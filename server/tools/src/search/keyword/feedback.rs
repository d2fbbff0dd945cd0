//! The words that the best rows of a first search lend to the query.

use std::collections::BTreeMap;

use super::bm25::Bm25;
use super::corpus::{Corpus, Frequencies};
use super::terms::{self, Term};
use crate::search::compose::Part;
use pgwright_runtime::result::Row;
use pgwright_runtime::{Error, Result};

const LENT_TERMS: usize = 20;
/// How many columns [`lending`] adds.
pub(super) const COLUMNS: usize = 2;

/// The rows of the search `best`, each followed by the terms that weigh most in them all, and by
/// those terms' frequencies. A term weighs its share of each row's words, and a later row less.
pub(super) fn lending(corpus: Corpus<'_>, best: impl Part) -> impl Part {
    let shares = (
        "SELECT lexeme, times / sum(times) OVER (PARTITION BY place) / sqrt(place) AS share FROM (SELECT ",
        corpus.document,
        " AS words, row_number() OVER () AS place FROM pgwright_best) best, unnest(words),",
        " LATERAL (SELECT coalesce(cardinality(positions), 1)::float8 AS times) counted",
    );
    let terms = (
        "SELECT array_to_tsvector(ARRAY[lexeme])::text::tsquery AS term, sum(share) AS weight FROM (",
        shares,
        ") shares GROUP BY lexeme ORDER BY weight DESC, lexeme LIMIT ",
        LENT_TERMS,
    );
    (
        (
            "WITH pgwright_best AS MATERIALIZED (",
            best,
            "), pgwright_terms AS MATERIALIZED (",
            terms,
        ),
        ") SELECT *, (SELECT json_object_agg(term::text, weight) FROM pgwright_terms), ",
        corpus.frequencies(None),
        " FROM pgwright_best",
    )
}

/// Adds the terms in `row`, from the column `first` on, so that they weigh `total` words in all.
/// Gives them, heaviest first.
pub(super) fn borrow(bm25: &mut Bm25, row: Row<'_>, first: usize, total: f64) -> Result<Vec<Term>> {
    let frequencies = Frequencies::read(row.text(first + 1))?;
    let weights: BTreeMap<String, f64> =
        serde_json::from_str(row.text(first).unwrap_or("{}")).map_err(Error::internal)?;
    let weigh = |(quoted, weight): (String, f64)| {
        let rarity = bm25.rarity(frequencies.of(&quoted));
        (quoted, weight * rarity)
    };
    let mut weights: Vec<_> = weights.into_iter().map(weigh).collect();
    weights.sort_by(|(_, left), (_, right)| right.total_cmp(left));
    let sum: f64 = weights.iter().map(|(_, weight)| weight).sum();
    for (quoted, weight) in &weights {
        bm25.add(quoted, total * weight / sum, frequencies.of(quoted));
    }
    Ok(weights.iter().flat_map(|(quoted, _)| terms::parse(quoted).terms).collect())
}
