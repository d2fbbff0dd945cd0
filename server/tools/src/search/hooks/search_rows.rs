//! `search_rows`, which every search tool uses: its arguments as a request.

use pgwright_generated::search_rows::{Args, Hook, Ranker};
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::Output;
use pgwright_runtime::{Error, Result};
use serde::de::DeserializeOwned;
use serde::de::value::StrDeserializer;
use serde_json::Number;

use super::arguments::predicate;
use crate::Hooks;
use crate::search::request::{
    Filter, Fusion, Keywords, Lexical, Ranking, Request, Semantic, Target,
};
use crate::search::run::search;

impl Hook for Hooks {
    async fn call(&self, call: &Call, args: Args) -> Result<Output> {
        let filters = args.filters.iter().flatten().map(|filter| {
            let (column, value) = (filter.column.clone(), filter.value.clone());
            Ok(Filter { column, operator: named(filter.operator.as_str())?, value })
        });
        let is_served = |toolset: &String| call.engine().settings.toolsets.contains(toolset);
        let ranking = ranking(&args)?;
        let request = Request {
            target: Target { schema: args.schema.as_deref(), table: &args.table },
            columns: args.columns.as_deref(),
            left_out: args.leave_out.as_deref().unwrap_or_default(),
            filters: filters.collect::<Result<_>>()?,
            predicate: predicate(call, args.r#where.as_deref())?,
            limit: count(args.limit),
            include_scores: args.include_scores,
            include_sql: args.include_sql.unwrap_or(args.sql_toolset.iter().any(is_served)),
            texts: texts(&args, &ranking)?,
            ranking,
        };
        search(call, &self.searches, &request).await
    }
}

fn ranking(args: &Args) -> Result<Ranking<'_>> {
    let semantic = args.vector_column.as_deref().map(|column| semantic(args, column));
    let lexical = args.text_column.as_deref().map(|column| lexical(args, column));
    Ok(match (semantic.transpose()?, lexical.transpose()?) {
        (Some(semantic), Some(lexical)) => Ranking::Hybrid(semantic, lexical, fusion(args)?),
        (Some(semantic), None) => Ranking::Semantic(semantic),
        (None, Some(lexical)) => Ranking::Lexical(lexical),
        (None, None) => return Err(Error::invalid("give `vector_column`, `text_column` or both")),
    })
}

fn semantic<'a>(args: &Args, column: &'a str) -> Result<Semantic<'a>> {
    let float = |number: &Number| number.as_str().parse().map_err(Error::internal);
    let vector = args.query_vector.as_ref().filter(|numbers| !numbers.is_empty());
    Ok(Semantic {
        column,
        vector: vector.map(|numbers| numbers.iter().map(float).collect()).transpose()?,
        metric: args.metric.map(|metric| named(metric.as_str())).transpose()?,
        probes: args.probes.map(count),
        ef_search: args.ef_search.map(count),
    })
}

fn lexical<'a>(args: &'a Args, column: &'a str) -> Result<Lexical<'a>> {
    Ok(match args.ranker {
        Ranker::Similarity => Lexical::Trigrams { column, within: false },
        Ranker::WordSimilarity => Lexical::Trigrams { column, within: true },
        ranker => Lexical::Keywords(Keywords {
            column,
            language: &args.language,
            query_mode: named(args.query_mode.as_str())?,
            match_mode: named(args.match_mode.as_str())?,
            ranker: named(ranker.as_str())?,
        }),
    })
}

fn fusion(args: &Args) -> Result<Fusion<'_>> {
    let asked = &args.fusion;
    if asked.expand && args.ranker != Ranker::Bm25 {
        return Err(Error::invalid("`expand` needs the ranker bm25, which can weigh words"));
    }
    let candidates = asked.candidates_per_row * args.limit;
    Ok(Fusion {
        k: count(asked.k),
        candidates: count(candidates.max(asked.min_candidates).min(asked.max_candidates)),
        expands: asked.expand,
        shows_distance: asked.show_distance,
        columns: [&asked.score_column, &asked.vector_rank_column, &asked.text_rank_column],
    })
}

/// A vector that is given stands for one text, or for none where no text is ranked.
fn texts<'a>(args: &'a Args, ranking: &Ranking<'_>) -> Result<Vec<&'a str>> {
    let texts: Vec<_> = args.texts.iter().flatten().map(|text| text.trim()).collect();
    let has_vector = ranking.semantic().is_some_and(|semantic| semantic.vector.is_some());
    if has_vector && texts.len() > 1 {
        return Err(Error::invalid("`query_vector` goes with at most one text"));
    }
    let needs_text = !has_vector || ranking.lexical().is_some();
    if texts.contains(&"") || needs_text && texts.is_empty() {
        return Err(Error::invalid("a search needs text to search for, and no blank string"));
    }
    Ok(texts)
}

/// The core's value for a word of the spec's enum.
fn named<T: DeserializeOwned>(word: &str) -> Result<T> {
    T::deserialize(StrDeserializer::<serde::de::value::Error>::new(word)).map_err(Error::internal)
}

/// A number whose bounds the spec has checked.
fn count(number: i64) -> usize {
    usize::try_from(number).unwrap_or_default()
}
