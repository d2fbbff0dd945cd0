//! What a search tool asks for.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use pgwright_runtime::sql::Predicate;

/// A table or view, as the caller named it.
#[derive(Clone, Copy, Debug)]
pub struct Target<'r> {
    /// `None` follows the search path.
    pub schema: Option<&'r str>,
    /// Its exact name, or its name as written in SQL.
    pub table: &'r str,
}

/// One search, to be run once for each of its queries.
pub struct Request<'r> {
    /// What is searched.
    pub target: Target<'r>,
    /// `None` gives every column but the vectors.
    pub columns: Option<&'r [String]>,
    /// The default columns also leave out those whose names end in one of these words.
    pub left_out: &'r [String],
    /// Conditions that every row must meet.
    pub filters: Vec<Filter>,
    /// The caller's `where`.
    pub predicate: Option<Predicate>,
    /// The most rows for each query.
    pub limit: usize,
    /// Whether the distances, ranks and scores are shown.
    pub include_scores: bool,
    /// Whether the statement that ran is shown.
    pub include_sql: bool,
    /// The strings to search for. Empty when a vector alone is given.
    pub texts: Vec<&'r str>,
    /// What puts the rows in order.
    pub ranking: Ranking<'r>,
}

/// What puts the rows in order.
pub enum Ranking<'r> {
    /// By vector.
    Semantic(Semantic<'r>),
    /// By text.
    Lexical(Lexical<'r>),
    /// By both, fused.
    Hybrid(Semantic<'r>, Lexical<'r>, Fusion<'r>),
}

impl<'r> Ranking<'r> {
    pub fn semantic(&self) -> Option<&Semantic<'r>> {
        match self {
            Self::Semantic(semantic) | Self::Hybrid(semantic, ..) => Some(semantic),
            Self::Lexical(_) => None,
        }
    }

    pub fn lexical(&self) -> Option<&Lexical<'r>> {
        match self {
            Self::Lexical(lexical) | Self::Hybrid(_, lexical, _) => Some(lexical),
            Self::Semantic(_) => None,
        }
    }

    pub fn fusion(&self) -> Option<Fusion<'r>> {
        match self {
            Self::Hybrid(.., fusion) => Some(*fusion),
            Self::Semantic(_) | Self::Lexical(_) => None,
        }
    }
}

/// Ranking by the distance between vectors.
pub struct Semantic<'r> {
    /// The column of vectors.
    pub column: &'r str,
    /// `None` embeds each of the request's texts.
    pub vector: Option<Vec<f32>>,
    /// How distance is measured. `None` takes a metric that an index serves, or else l2.
    pub metric: Option<Metric>,
    /// `ivfflat.probes`, if the caller chose it.
    pub probes: Option<usize>,
    /// `hnsw.ef_search`, if the caller chose it.
    pub ef_search: Option<usize>,
}

/// Ranking by the words or letters that a text shares with the query.
pub enum Lexical<'r> {
    /// By full-text search.
    Keywords(Keywords<'r>),
    /// By pg_trgm. With `within`, the query may match a part of the text alone.
    Trigrams {
        /// The column of text.
        column: &'r str,
        /// Whether it is `word_similarity` rather than `similarity`.
        within: bool,
    },
}

/// Full-text search.
pub struct Keywords<'r> {
    /// A column of text, or a `tsvector`.
    pub column: &'r str,
    /// A text search configuration.
    pub language: &'r str,
    /// How the query is read.
    pub query_mode: QueryMode,
    /// Which of its terms a row must have.
    pub match_mode: MatchMode,
    /// How the matches are scored.
    pub ranker: Ranker,
}

/// How a query's text is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QueryMode {
    /// Quotes, a leading minus and `or` are operators.
    Websearch,
    /// Words, with no operators.
    Plain,
    /// Words that must follow each other.
    Phrase,
}

/// Which of a query's terms a row must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MatchMode {
    /// Every one.
    All,
    /// At least one.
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
    /// BM25, computed in the database.
    Bm25,
    /// PostgreSQL's `ts_rank`.
    TsRank,
    /// PostgreSQL's `ts_rank_cd`.
    TsRankCd,
}

/// Reciprocal rank fusion: a row scores `1 / (k + rank)` in each ranking that holds it.
#[derive(Clone, Copy, Debug)]
pub struct Fusion<'r> {
    /// The higher it is, the less the first ranks stand out.
    pub k: usize,
    /// How many rows each ranking puts forward.
    pub candidates: usize,
    /// Whether the search is made again, with what its best rows suggest.
    pub expands: bool,
    /// Whether each row shows its distance, so that a row without a vector cannot be found.
    pub shows_distance: bool,
    /// The names of the score, and of the ranks by vector and by text.
    pub columns: [&'r str; 3],
}

/// How the distance between two vectors is measured. Smaller is always nearer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// One less the cosine of the angle.
    Cosine,
    /// Euclidean.
    L2,
    /// The distance is the inner product, negated.
    #[serde(alias = "ip")]
    InnerProduct,
    /// Taxicab; it needs pgvector 0.7.
    L1,
}

/// One condition on a column. Its value is always a bind.
#[derive(Clone, Debug)]
pub struct Filter {
    /// Its exact name, or its name as written in SQL.
    pub column: String,
    /// How it is compared.
    pub operator: Operator,
    /// A list for `in` and `not_in`, and nothing for a test of null.
    pub value: Option<Value>,
}

/// How a [`Filter`] compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    /// `=`
    Eq,
    /// `<>`
    Ne,
    /// `<`
    Lt,
    /// `<=`
    Lte,
    /// `>`
    Gt,
    /// `>=`
    Gte,
    /// `= ANY`
    In,
    /// `<> ALL`
    NotIn,
    /// `LIKE`
    Like,
    /// `ILIKE`
    Ilike,
    /// `IS NULL`
    IsNull,
    /// `IS NOT NULL`
    IsNotNull,
}
