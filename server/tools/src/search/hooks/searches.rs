//! The search tools: each turns its own arguments into the one kind of request.

use super::arguments::{DEFAULT_ROWS, MAX_ROWS_FOR_TEXT, clamped, predicate};
use crate::search::request::{
    Filter, Fusion, Keywords, Lexical, MatchMode, Metric, QueryMode, Ranking, Request, Semantic,
    Target,
};
use crate::search::run::search;
use pgwright_generated::{fulltext_search, hybrid_search, resolve_mentions, vector_search};
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::Output;
use pgwright_runtime::{Error, Result};
use serde::de::DeserializeOwned;
use serde::de::value::StrDeserializer;
use serde_json::Number;

use crate::Hooks;

const MAX_ROWS_FOR_VECTOR: usize = 1_000;
const DEFAULT_MENTIONS: usize = 5;
const RRF_K: usize = 60;

macro_rules! filters {
    ($args:ident) => {
        ($args.filters.iter().flatten())
            .map(|filter| {
                let (column, value) = (filter.column.clone(), filter.value.clone());
                Ok(Filter { column, operator: named(filter.operator.as_str())?, value })
            })
            .collect::<Result<_>>()?
    };
}

/// The request for the arguments that `fulltext_search` and `hybrid_search` share.
macro_rules! text_request {
    ($call:ident, $args:ident, $ranking:expr) => {
        Request {
            target: Target { schema: $args.schema.as_deref(), table: &$args.table },
            columns: $args.select_columns.as_deref(),
            hides_hashes: false,
            filters: filters!($args),
            predicate: predicate($call, $args.r#where.as_deref())?,
            limit: count($args.limit),
            include_scores: true,
            texts: trimmed("query", std::slice::from_ref(&$args.query))?,
            ranking: $ranking(Lexical::Keywords(Keywords {
                column: &$args.text_column,
                language: if $args.language.is_empty() { "english" } else { &$args.language },
                query_mode: named($args.query_mode.as_str())?,
                match_mode: named($args.match_mode.as_str())?,
                ranker: named($args.ranker.as_str())?,
            })),
        }
    };
}

impl vector_search::Hook for Hooks {
    async fn call(&self, call: &Call, mut args: vector_search::Args) -> Result<Output> {
        // Some clients send an empty list for the one that they do not mean.
        args.query.take_if(|texts| texts.is_empty());
        args.query_vector.take_if(|numbers| numbers.is_empty());
        let (texts, limit, metric) = match (&args.query, &args.query_vector) {
            (Some(query), None) => {
                (trimmed("query", query)?, clamped(args.limit, DEFAULT_ROWS), Metric::Cosine)
            }
            (None, Some(_)) if args.text_column.is_none() => {
                let limit = usize::try_from(args.limit)
                    .ok()
                    .filter(|limit| (1..=MAX_ROWS_FOR_VECTOR).contains(limit));
                let wrong =
                    || Error::invalid(format!("`limit` must be from 1 to {MAX_ROWS_FOR_VECTOR}"));
                (Vec::new(), limit.ok_or_else(wrong)?, Metric::L2)
            }
            (None, None) => return Err(Error::invalid("give `query` (text) or `query_vector`")),
            (_, Some(_)) => {
                return Err(Error::invalid(
                    "`query_vector` cannot go with `query` or `text_column`",
                )
                .with_hint("Call hybrid_search to rank by a vector and by keywords."));
            }
        };
        let semantic = Semantic {
            column: &args.embedding_column,
            vector: args.query_vector.as_deref().map(floats).transpose()?,
            metric: args.metric.map_or(Ok(metric), |metric| named(metric.as_str()))?,
            follows_index: false,
            probes: args.probes.map(count),
            ef_search: args.ef_search.map(count),
        };
        let lexical = match (&args.text_column, args.lexical) {
            (None, None) => None,
            (None, Some(_)) => return Err(Error::invalid("`lexical` needs `text_column`")),
            (Some(column), Some(vector_search::Lexical::Trgm)) => {
                Some(Lexical::Trigrams { column, within: true })
            }
            (Some(column), _) => Some(Lexical::Keywords(Keywords {
                column,
                language: "english",
                query_mode: QueryMode::Plain,
                match_mode: MatchMode::AnyUncommon,
                ranker: named(args.ranker.as_str())?,
            })),
        };
        let fusion = Fusion {
            k: RRF_K,
            candidates: (4 * limit).clamp(40, MAX_ROWS_FOR_TEXT),
            expands: false,
            shows_distance: true,
            columns: ["rrf", "dense_rank", "lexical_rank"],
        };
        let request = Request {
            target: Target { schema: args.schema.as_deref(), table: &args.table },
            columns: args.columns.as_deref(),
            hides_hashes: args.query.is_some(),
            filters: filters!(args),
            predicate: predicate(call, args.r#where.as_deref())?,
            limit,
            include_scores: args.include_scores,
            texts,
            ranking: match lexical {
                Some(lexical) => Ranking::Hybrid(semantic, lexical, fusion),
                None => Ranking::Semantic(semantic),
            },
        };
        search(call, &self.searches, &request).await
    }
}

impl fulltext_search::Hook for Hooks {
    async fn call(&self, call: &Call, args: fulltext_search::Args) -> Result<Output> {
        let request = text_request!(call, args, Ranking::Lexical);
        search(call, &self.searches, &request).await
    }
}

impl hybrid_search::Hook for Hooks {
    async fn call(&self, call: &Call, mut args: hybrid_search::Args) -> Result<Output> {
        args.query_vector.take_if(|numbers| numbers.is_empty());
        let limit = count(args.limit);
        let candidates = args.candidates.map_or((5 * limit).max(50), count);
        if candidates < limit {
            return Err(Error::invalid(format!(
                "`candidates` must be at least `limit`, which is {limit}"
            )));
        }
        if args.expand && args.ranker != hybrid_search::Ranker::Bm25 {
            return Err(Error::invalid("`expand` needs the ranker bm25, which can weigh words"));
        }
        let semantic = Semantic {
            column: &args.vector_column,
            vector: args.query_vector.as_deref().map(floats).transpose()?,
            metric: args.metric.map_or(Ok(Metric::L2), |metric| named(metric.as_str()))?,
            follows_index: args.metric.is_none() && args.query_vector.is_none(),
            probes: args.probes.map(count),
            ef_search: args.ef_search.map(count),
        };
        let columns = ["score", "vector_rank", "text_rank"];
        let fusion = Fusion {
            k: count(args.rrf_k),
            candidates,
            expands: args.expand,
            shows_distance: false,
            columns,
        };
        let request = text_request!(call, args, |words| Ranking::Hybrid(semantic, words, fusion));
        search(call, &self.searches, &request).await
    }
}

impl resolve_mentions::Hook for Hooks {
    async fn call(&self, call: &Call, args: resolve_mentions::Args) -> Result<Output> {
        let within = args.operator == resolve_mentions::Operator::Word;
        let request = Request {
            target: Target { schema: args.schema.as_deref(), table: &args.table },
            columns: args.columns.as_deref(),
            hides_hashes: false,
            filters: Vec::new(),
            predicate: predicate(call, args.r#where.as_deref())?,
            limit: clamped(args.limit, DEFAULT_MENTIONS),
            include_scores: args.include_scores,
            texts: trimmed("mentions", &args.mentions)?,
            ranking: Ranking::Lexical(Lexical::Trigrams { column: &args.text_column, within }),
        };
        search(call, &self.searches, &request).await
    }
}

/// The core's value for a word of a spec's enum. Each spec has types of its own.
fn named<T: DeserializeOwned>(word: &str) -> Result<T> {
    T::deserialize(StrDeserializer::<serde::de::value::Error>::new(word)).map_err(Error::internal)
}

/// A number whose bounds the spec has checked.
fn count(number: i64) -> usize {
    usize::try_from(number).unwrap_or_default()
}

fn trimmed<'a>(name: &str, texts: &'a [String]) -> Result<Vec<&'a str>> {
    let texts: Vec<_> = texts.iter().map(|text| text.trim()).collect();
    if texts.is_empty() || texts.contains(&"") {
        return Err(Error::invalid(format!(
            "`{name}` needs text to search for, and no blank string"
        )));
    }
    Ok(texts)
}

fn floats(numbers: &[Number]) -> Result<Vec<f32>> {
    numbers.iter().map(|number| number.as_str().parse().map_err(Error::internal)).collect()
}
