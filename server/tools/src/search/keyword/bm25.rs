//! BM25, written with PostgreSQL's own functions and the textbook constants.
//!
//! Unnesting each `tsvector` would be several times slower than `ts_rank`, from which both figures
//! follow. With every weight at 1, a term that occurs n times ranks (1/1² + … + 1/n²) / (π²/6);
//! and normalisation 2 divides that by the document's length.

use std::f64::consts::PI;

use super::prune::Weighted;
use crate::search::compose::{Part, emit, part};
use pgwright_runtime::sql::{Bind, Ident};

const K1: f64 = 1.2;
const B: f64 = 0.75;
/// π²/6, as PostgreSQL has it.
const SERIES: &str = "1.64493406685";
/// Few documents have a term more often than this.
const USUAL_OCCURRENCES: usize = 3;

/// One query's terms, weighed against a corpus.
pub(super) struct Bm25 {
    /// Each term as a query, with its weight and its share of the documents.
    terms: Vec<(String, f64, f64)>,
    pub documents: f64,
    average_length: f64,
}

impl Bm25 {
    pub fn new(documents: f64, average_length: f64) -> Self {
        Self { terms: Vec::new(), documents: documents.max(1.0), average_length }
    }

    /// The inverse frequency of a term that `count` documents have.
    pub fn rarity(&self, count: f64) -> f64 {
        let count = count.min(self.documents);
        (1.0 + (self.documents - count + 0.5) / (count + 0.5)).ln()
    }

    /// Has the query ask for a term this many more times.
    pub fn add(&mut self, quoted: &str, times: f64, count: f64) {
        let weight = times * self.rarity(count) * (K1 + 1.0);
        match self.terms.iter_mut().find(|(known, ..)| known == quoted) {
            Some((_, earlier, _)) => *earlier += weight,
            None => self.terms.push((quoted.to_owned(), weight, (count / self.documents).min(1.0))),
        }
    }

    pub fn weighted(&self) -> Vec<Weighted<'_>> {
        self.terms
            .iter()
            .map(|(quoted, weight, share)| Weighted { quoted, weight: *weight, share: *share })
            .collect()
    }

    /// The score of `words`, a column made by [`marked`]. `measured` may hold its [`length`].
    pub fn score(&self, words: &Ident, measured: Option<&Ident>) -> impl Part {
        let terms = Bind::array(self.terms.iter().map(|(quoted, ..)| quoted));
        let weights = Bind::array(self.terms.iter().map(|(_, weight, _)| weight.to_string()));
        let measuring = ("(SELECT ", length(words), " OFFSET 0) measured (length), ");
        let length = (measured, measured.is_none().then_some("length"));
        let each = self.term_score("weight", occurrences(rank(words, "term", "")), length);
        (
            ("(SELECT coalesce(sum(", each, "), 0) FROM ", measured.is_none().then_some(measuring)),
            ("unnest(", terms, "::tsquery[], ", weights),
            ("::float8[]) terms (term, weight) WHERE ", words, " @@ term)"),
        )
    }

    /// A much cheaper score, if `matching` is the one term, which `term` stands for.
    ///
    /// Each usual number of occurrences has a branch, so that most documents are ranked only twice.
    /// A subquery that named the two ranks would keep PostgreSQL from working in parallel.
    pub fn lone_score(
        &self,
        matching: &str,
        document: impl Part,
        term: impl Part,
    ) -> Option<impl Part> {
        let [(quoted, weight, _)] = self.terms.as_slice() else { return None };
        let weight = *weight;
        let score = part(move |sql| {
            let (plain, divided) = (rank(&document, &term, ""), rank(&document, &term, ", 2"));
            emit!(sql, "CASE ", occurrences(&plain));
            let mut known = 0.0;
            for times in 1..=USUAL_OCCURRENCES {
                known += 6.0 / (PI * times as f64).powi(2);
                let length = ("round(", number(known), " / ", (&divided, ")"));
                emit!(
                    sql,
                    " WHEN ",
                    times,
                    " THEN ",
                    self.term_score(number(weight), times, length)
                );
            }
            let length = ("round(", &plain, " / ", (&divided, ")"));
            emit!(
                sql,
                " ELSE ",
                self.term_score(number(weight), occurrences(&plain), length),
                " END"
            );
        });
        (quoted == matching).then_some(score)
    }

    fn term_score(&self, weight: impl Part, times: impl Part, length: impl Part) -> impl Part {
        let (fixed, for_each_word) = (K1 * (1.0 - B), K1 * B / self.average_length);
        let damping = (number(fixed), " + ", number(for_each_word), (" * ", length));
        ((weight, " / (1 + ("), damping, ") / ", (times, ")"))
    }
}

/// How often a term occurs, from its rank. What the series lacks after n terms is close to
/// 1 / (n + 0.5), up to the 255 that are kept.
fn occurrences(rank: impl Part) -> impl Part {
    (("round(1 / (", SERIES, " * (1 - "), rank, ")) - 0.5)")
}

/// A document with one occurrence of a lexeme that no parser makes, to measure its length by.
pub(super) fn marked(document: impl Part) -> impl Part {
    (document, " || ''' '':1'")
}

/// The number of words in a [`marked`] document.
pub(super) fn length(marked: impl Part) -> impl Part {
    (("(round(1 / (", SERIES, " * "), rank(marked, "''' '''", ", 2"), ")) - 1)")
}

fn rank(document: impl Part, term: impl Part, normalisation: &'static str) -> impl Part {
    (("ts_rank('{1,1,1,1}', ", document, ", "), term, normalisation, ")::float8")
}

fn number(value: f64) -> impl Part {
    (Bind::text(value.to_string()), "::float8")
}
