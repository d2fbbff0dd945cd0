//! Which rows a query matches: those with all of its terms, with any, or with any uncommon one.

use super::corpus::Frequencies;
use super::terms::{Parsed, Term, any_of};
use crate::search::request::{Keywords, MatchMode, QueryMode};

/// Under [`MatchMode::AnyUncommon`], a term in more than this share of the rows is dropped.
const COMMON_PERCENT: f64 = 40.0;

/// How a query was understood.
#[derive(Default)]
pub(super) struct Reading {
    /// The `tsquery` that rows must match; empty if there is nothing to look for.
    pub matching: String,
    pub is_any: bool,
    /// Whether it has a phrase or a negation, which any term alone would not meet.
    pub has_operator: bool,
    pub widened: bool,
    pub widening_refused: bool,
    /// The terms that were too common to search for.
    pub dropped: Vec<String>,
}

impl Reading {
    /// `strict` is what `text` parsed to, and `has_match` says whether a row matches that.
    pub fn new(
        request: &Keywords<'_>,
        text: &str,
        strict: String,
        parsed: &Parsed,
        has_match: bool,
    ) -> Self {
        // A hyphenated word parses to a phrase too.
        let asked_for_phrase = request.query_mode == QueryMode::Phrase || text.contains('"');
        let has_operator = parsed.has_negation || parsed.has_phrase && asked_for_phrase;
        let wants_any = match request.match_mode {
            MatchMode::AllThenAny => (has_operator || parsed.terms.len() > 1) && !has_match,
            mode => mode == MatchMode::Any,
        };
        let is_any = wants_any && !has_operator;
        Self {
            matching: if is_any { any_of(&parsed.terms) } else { strict },
            is_any,
            has_operator,
            widened: is_any && request.match_mode == MatchMode::AllThenAny,
            widening_refused: wants_any && has_operator,
            dropped: Vec::new(),
        }
    }

    /// Any term that some rows have, but not too many; failing that, the rarest that occurs.
    pub fn uncommon(terms: &[Term], among: &Frequencies, documents: f64) -> Self {
        let occurring = || {
            terms
                .iter()
                .map(|term| (term, among.of(&term.quoted)))
                .filter(|(_, count)| *count > 0.0)
        };
        let is_uncommon = |(_, count): &(&Term, f64)| count * 100.0 <= documents * COMMON_PERCENT;
        let mut kept: Vec<_> = occurring().filter(is_uncommon).map(|(term, _)| term).collect();
        if kept.is_empty() {
            let rarest = occurring().min_by_key(|(term, count)| (*count as u64, &term.lexeme));
            kept.extend(rarest.map(|(term, _)| term));
        }
        let dropped = occurring()
            .filter(|(term, _)| !kept.contains(term))
            .map(|(term, _)| term.lexeme.clone());
        Self { dropped: dropped.collect(), matching: any_of(kept), is_any: true, ..Self::default() }
    }

    pub fn notice(&self) -> Option<String> {
        let notice = if self.widened {
            "No row has every term, so rows with any of them were ranked."
        } else if self.widening_refused {
            "The query has a phrase or a negation, so it was not widened to any term."
        } else if self.matching.is_empty() && self.is_any {
            "No row has any of the query's words."
        } else if self.matching.is_empty() {
            "The query has only stop words, so no keyword was searched for."
        } else {
            return None;
        };
        Some(notice.to_owned())
    }
}
