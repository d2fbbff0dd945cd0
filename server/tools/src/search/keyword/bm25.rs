//! BM25, written with PostgreSQL's own functions and the textbook constants.
//!
//! Unnesting each `tsvector` would be several times slower than `ts_rank_cd`, which gives both
//! figures that are needed. With every weight at 1, it is the number of times that a term occurs;
//! with normalisation 2, it is that number over the document's length.

use super::prune::Weighted;
use super::terms::Term;
use crate::search::compose::{Part, emit, part};
use pgwright_runtime::sql::{Bind, Ident};

const K1: f64 = 1.2;
const B: f64 = 0.75;

/// One query's terms, weighed against a corpus.
pub(super) struct Bm25 {
    /// Each term as a query, with its weight and its share of the documents.
    terms: Vec<(String, f64, f64)>,
    pub documents: f64,
    average_length: f64,
}

impl Bm25 {
    pub fn new<'t>(
        terms: impl Iterator<Item = (&'t Term, f64)>,
        documents: f64,
        average_length: f64,
    ) -> Self {
        let documents = documents.max(1.0);
        let weigh = |(term, count): (&Term, f64)| {
            let count = count.min(documents);
            let rarity = (1.0 + (documents - count + 0.5) / (count + 0.5)).ln();
            (term.quoted.clone(), term.repeats as f64 * rarity * (K1 + 1.0), count / documents)
        };
        Self { terms: terms.map(weigh).collect(), documents, average_length }
    }

    pub fn weighted(&self) -> Vec<Weighted<'_>> {
        self.terms
            .iter()
            .map(|(quoted, weight, share)| Weighted { quoted, weight: *weight, share: *share })
            .collect()
    }

    /// The score of `words`, a column made by [`marked`].
    pub fn score(&self, words: &Ident) -> impl Part {
        part(move |sql| {
            let number = |value: f64| (Bind::text(value.to_string()), "::float8");
            let terms = Bind::array(self.terms.iter().map(|(quoted, ..)| quoted));
            let weights = Bind::array(self.terms.iter().map(|(_, weight, _)| weight.to_string()));
            emit!(sql, "(SELECT coalesce(sum(weight / (1 + (", number(K1 * (1.0 - B)), " + ");
            emit!(sql, number(K1 * B / self.average_length), " * ", length(words));
            // A vector that was stripped of its positions counts each term once.
            emit!(sql, ") / greatest(ts_rank_cd('{1,1,1,1}', ", words, ", term), 1))), 0)");
            emit!(
                sql,
                " FROM unnest(",
                terms,
                "::tsquery[], ",
                weights,
                "::float8[]) terms (term, weight)"
            );
            emit!(sql, " WHERE ", words, " @@ term)");
        })
    }
}

/// A document with one occurrence of a lexeme that no parser makes, to measure its length by.
pub(super) fn marked(document: impl Part) -> impl Part {
    (document, " || ''' '':1'")
}

/// The number of words in a [`marked`] document.
pub(super) fn length(marked: impl Part) -> impl Part {
    ("(round(1 / ts_rank_cd('{1,1,1,1}', ", marked, ", ''' ''', 2)) - 1)")
}
