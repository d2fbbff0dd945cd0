//! What a search tool asks for.

use serde::{Deserialize, Serialize};

use super::{Filter, Metric};
use crate::Result;
use crate::config::Limits;
use crate::database::{Database, Terms};
use crate::embeddings::Embedder;
use crate::engine::Call;
use crate::sql::Predicate;

/// What a search or a vector write runs with.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub database: &'c Database,
    pub terms: &'c Terms,
    pub limits: Limits,
    pub embedder: &'c Embedder,
}

impl<'c> Context<'c> {
    /// That of a tool's call.
    pub(super) fn of(call: &'c Call) -> Result<Self> {
        let embedder = call.engine().embedder();
        Ok(Self {
            database: call.database()?,
            terms: call.terms(),
            limits: call.limits(),
            embedder,
        })
    }
}

/// A table or view, as the caller named it.
#[derive(Clone, Copy, Debug)]
pub struct Target<'r> {
    pub schema: Option<&'r str>,
    pub table: &'r str,
}

/// One search, to be run once for each of its queries.
pub struct Request<'r> {
    pub target: Target<'r>,
    /// `None` gives every column but the vectors.
    pub columns: Option<&'r [String]>,
    /// Whether the default columns also leave out `hash` and `*_hash`.
    pub hides_hashes: bool,
    pub filters: Vec<Filter>,
    pub predicate: Option<Predicate>,
    pub limit: usize,
    pub include_scores: bool,
    /// The strings to search for. Empty when a vector alone is given.
    pub texts: Vec<&'r str>,
    pub ranking: Ranking<'r>,
}

/// What puts the rows in order.
pub enum Ranking<'r> {
    Semantic(Semantic<'r>),
    Lexical(Lexical<'r>),
    Hybrid(Semantic<'r>, Lexical<'r>, Fusion),
}

/// Ranking by the distance between vectors.
pub struct Semantic<'r> {
    pub column: &'r str,
    /// `None` embeds each of the request's texts.
    pub vector: Option<Vec<f32>>,
    pub metric: Metric,
    /// Whether the metric gives way to the index's, where no index serves it.
    pub follows_index: bool,
    pub probes: Option<usize>,
    pub ef_search: Option<usize>,
}

/// Ranking by the words or letters that a text shares with the query.
pub enum Lexical<'r> {
    Keywords(Keywords<'r>),
    /// By pg_trgm. With `within`, the query may match a part of the text alone.
    Trigrams {
        column: &'r str,
        within: bool,
    },
}

/// Full-text search.
pub struct Keywords<'r> {
    pub column: &'r str,
    /// A text search configuration.
    pub language: &'r str,
    pub query_mode: QueryMode,
    pub match_mode: MatchMode,
    pub ranker: Ranker,
}

/// How a query's text is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QueryMode {
    /// Quotes, a leading minus and `or` are operators.
    Websearch,
    Plain,
    Phrase,
}

/// Which of a query's terms a row must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MatchMode {
    All,
    Any,
    /// All; but any, if no row has all.
    AllThenAny,
    /// Any of the terms that at most 40% of the searched rows have.
    AnyUncommon,
}

/// How the rows that match keywords are scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ranker {
    Bm25,
    TsRank,
    TsRankCd,
}

/// Reciprocal rank fusion: a row scores `1 / (k + rank)` in each ranking that holds it.
#[derive(Clone, Copy, Debug)]
pub struct Fusion {
    pub k: usize,
    /// How many rows each ranking puts forward.
    pub candidates: usize,
    /// Whether each row shows its distance, so that a row without a vector cannot be found.
    pub shows_distance: bool,
    /// The names of the score, and of the ranks by vector and by text.
    pub columns: [&'static str; 3],
}
