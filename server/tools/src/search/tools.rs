//! The search tools: each turns its own arguments into the one kind of request.

use super::{
    Filter, Fusion, Keywords, Lexical, MatchMode, Metric, QueryMode, Ranker, Ranking, Request,
    Semantic, Target, search,
};
use pgwright_generated::{fulltext_search, hybrid_search, resolve_mentions, vector_search};
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::Output;
use pgwright_runtime::sql::Predicate;
use pgwright_runtime::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Number;

use crate::Hooks;

/// The most rows for each string, and for a vector.
const MAX_ROWS_FOR_TEXT: usize = 100;
const MAX_ROWS_FOR_VECTOR: usize = 1_000;
const DEFAULT_ROWS: usize = 10;
const DEFAULT_MENTIONS: usize = 5;
const RRF_K: usize = 60;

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
            metric: recast::<Option<Metric>>(args.metric)?.unwrap_or(metric),
            follows_index: false,
            probes: recast(args.probes)?,
            ef_search: recast(args.ef_search)?,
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
                ranker: recast(args.ranker)?,
            })),
        };
        let fusion = Fusion {
            k: RRF_K,
            candidates: (4 * limit).clamp(40, MAX_ROWS_FOR_TEXT),
            shows_distance: true,
            columns: ["rrf", "dense_rank", "lexical_rank"],
        };
        let request = Request {
            target: Target { schema: args.schema.as_deref(), table: &args.table },
            columns: args.columns.as_deref(),
            hides_hashes: args.query.is_some(),
            filters: recast::<Option<_>>(&args.filters)?.unwrap_or_default(),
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

/// The arguments that `fulltext_search` and `hybrid_search` share.
#[derive(Deserialize)]
struct TextArgs {
    schema: Option<String>,
    table: String,
    text_column: String,
    query: String,
    limit: usize,
    select_columns: Option<Vec<String>>,
    r#where: Option<String>,
    filters: Option<Vec<Filter>>,
    language: String,
    query_mode: QueryMode,
    match_mode: MatchMode,
    ranker: Ranker,
}

impl TextArgs {
    fn keywords(&self) -> Lexical<'_> {
        Lexical::Keywords(Keywords {
            column: &self.text_column,
            language: if self.language.is_empty() { "english" } else { &self.language },
            query_mode: self.query_mode,
            match_mode: self.match_mode,
            ranker: self.ranker,
        })
    }

    fn request<'r>(&'r self, call: &Call, ranking: Ranking<'r>) -> Result<Request<'r>> {
        Ok(Request {
            target: Target { schema: self.schema.as_deref(), table: &self.table },
            columns: self.select_columns.as_deref(),
            hides_hashes: false,
            filters: self.filters.clone().unwrap_or_default(),
            predicate: predicate(call, self.r#where.as_deref())?,
            limit: self.limit,
            include_scores: true,
            texts: trimmed("query", std::slice::from_ref(&self.query))?,
            ranking,
        })
    }
}

impl fulltext_search::Hook for Hooks {
    async fn call(&self, call: &Call, _: fulltext_search::Args) -> Result<Output> {
        let text: TextArgs = call.typed_arguments()?;
        let ranking = Ranking::Lexical(text.keywords());
        search(call, &self.searches, &text.request(call, ranking)?).await
    }
}

impl hybrid_search::Hook for Hooks {
    async fn call(&self, call: &Call, mut args: hybrid_search::Args) -> Result<Output> {
        args.query_vector.take_if(|numbers| numbers.is_empty());
        let text: TextArgs = call.typed_arguments()?;
        let limit = text.limit;
        let candidates = recast::<Option<usize>>(args.candidates)?.unwrap_or((5 * limit).max(50));
        if candidates < limit {
            return Err(Error::invalid(format!(
                "`candidates` must be at least `limit`, which is {limit}"
            )));
        }
        let semantic = Semantic {
            column: &args.vector_column,
            vector: args.query_vector.as_deref().map(floats).transpose()?,
            metric: recast::<Option<Metric>>(args.metric)?.unwrap_or(Metric::L2),
            follows_index: args.metric.is_none() && args.query_vector.is_none(),
            probes: recast(args.probes)?,
            ef_search: recast(args.ef_search)?,
        };
        let columns = ["score", "vector_rank", "text_rank"];
        let fusion = Fusion { k: recast(args.rrf_k)?, candidates, shows_distance: false, columns };
        let ranking = Ranking::Hybrid(semantic, text.keywords(), fusion);
        search(call, &self.searches, &text.request(call, ranking)?).await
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

/// A limit as mcp-postgres-pgvector reads it: too high is lowered, and too low means the default.
pub(super) fn clamped(limit: i64, default: usize) -> usize {
    usize::try_from(limit).ok().filter(|limit| *limit > 0).unwrap_or(default).min(MAX_ROWS_FOR_TEXT)
}

pub(super) fn predicate(call: &Call, expression: Option<&str>) -> Result<Option<Predicate>> {
    expression.filter(|text| !text.trim().is_empty()).map(|text| call.predicate(text)).transpose()
}

/// A checked argument as the runtime's type of the same shape. Each spec has types of its own.
fn recast<T: DeserializeOwned>(argument: impl Serialize) -> Result<T> {
    serde_json::to_value(argument).and_then(serde_json::from_value).map_err(Error::internal)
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
