//! Ranks rows by their distance from a vector.
//!
//! Invariant: a ranking is never short while more rows match. pgvector filters after its index
//! scan, so a short scan is repeated with more effort, and at last without the index.

mod tuning;

use serde_json::{Map, Value};

pub(super) use tuning::Tuning;
use tuning::{EF_SEARCH, Level, PROBES};

use super::compose::{Part, emit, part, statement};
use super::frame::Frame;
use super::request::{Metric, Semantic};
use super::source::Index;
use super::table::SearchedTable;
use super::vector::{Kind, VectorColumn};
use pgwright_runtime::sql::{Bind, Builder, Ident, Placeholder};
use pgwright_runtime::{Code, Error, Result};

/// Up to this many filtered rows are all compared: that is quick, and misses nothing.
const EXACT_ROWS: usize = 10_000;
const DEFAULT_EF_SEARCH: usize = 40;
const MAX_EF_SEARCH: usize = 1_000;
/// A filter discards much of what a scan finds, so it looks at this many rows for each one wanted.
const ITERATING_BREADTH: usize = 4;
const DEFAULT_LISTS: usize = 100;

/// How hard one attempt looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effort {
    Index,
    /// An index scan that goes on until it has enough rows.
    Iterate,
    Exact,
}

/// The vector side of a search.
pub(super) struct Nearest<'s> {
    request: &'s Semantic<'s>,
    metric: Metric,
    pub vectors: VectorColumn<'s>,
    /// The name of the computed distance.
    pub distance: Ident,
    /// How many rows to find.
    wanted: usize,
    /// The indexes that serve the metric: several where partitions have their own.
    indexes: Vec<&'s Index>,
    /// The type that the index holds the column as, if it is not the column's own.
    indexed_as: Option<(Kind, usize)>,
    is_opaque: bool,
    notice: Option<String>,
    /// Whether the first attempt goes through an index.
    tries_index: bool,
}

impl<'s> Nearest<'s> {
    pub async fn new(
        table: &'s SearchedTable<'_>,
        request: &'s Semantic<'_>,
        wanted: usize,
    ) -> Result<Self> {
        let source = table.source();
        let vectors = VectorColumn::find(table, request.column).await?;
        if request.metric == Metric::L1 && !vectors.has_release(7) {
            let message =
                format!("`l1` needs pgvector 0.7, and this is {}", vectors.extension.version);
            return Err(
                Error::new(Code::ExtensionMissing, message).with_hint("Use another metric.")
            );
        }
        let quoted = &vectors.column.quoted;
        let on_column = || {
            let holds = |index: &&Index| index.key == *quoted || cast_in(index, quoted).is_some();
            source.shape.indexes.iter().filter(holds)
        };
        let is_served = |metric: &Metric| on_column().any(|index| index.serves(metric.operator()));
        let served = [request.metric].into_iter().chain(Metric::ALL).find(is_served);
        let metric = served.filter(|_| request.follows_index).unwrap_or(request.metric);
        let indexes: Vec<_> = on_column().filter(|index| index.serves(metric.operator())).collect();
        let casts: Option<Vec<_>> = indexes.iter().map(|index| cast_in(index, quoted)).collect();
        let notice = (indexes.is_empty() && !source.is_opaque()).then(|| no_index(metric, served));
        Ok(Self {
            indexed_as: casts.and_then(|casts| casts.first().copied()),
            distance: source.unused_name("distance"),
            is_opaque: source.is_opaque(),
            request,
            metric,
            vectors,
            wanted,
            indexes,
            notice,
            tries_index: false,
        })
    }

    /// The vector to search for, or one for each text, with its length.
    pub async fn queries(
        &self,
        table: &SearchedTable<'_>,
        texts: &[&str],
    ) -> Result<Vec<(Bind, usize)>> {
        let query = |values: &[f32], is_embedded| {
            Ok((self.vectors.query(values, self.metric, is_embedded)?, values.len()))
        };
        if let Some(vector) = &self.request.vector {
            return Ok(vec![query(vector, false)?]);
        }
        let embedded = table.context.embedder.queries(texts).await?;
        embedded.iter().map(|vector| query(vector.as_slice(), true)).collect()
    }

    /// The effort to start with. `sample` is any of the query vectors.
    pub async fn first_effort(
        &mut self,
        table: &SearchedTable<'_>,
        frame: &Frame<'_>,
        sample: &Bind,
    ) -> Result<Effort> {
        let (source, is_filtered) = (frame.source, !frame.scope.is_everything());
        // No setting reaches a remote server, where a scan would stop short without a sign.
        let outruns_remote =
            source.shape.is_remote && (is_filtered || self.wanted > DEFAULT_EF_SEARCH);
        if outruns_remote || self.indexes.is_empty() && !self.is_opaque {
            return Ok(Effort::Exact);
        }
        let is_tuned = self.request.probes.is_some() || self.request.ef_search.is_some();
        if is_filtered && !is_tuned {
            let beyond = statement!(
                "SELECT FROM ",
                source,
                " WHERE true",
                frame.scope,
                " OFFSET ",
                EXACT_ROWS,
                " LIMIT 1"
            );
            if table.fetch(beyond).await?.is_empty() {
                return Ok(Effort::Exact);
            }
        }
        let effort =
            if is_filtered && self.can_iterate() { Effort::Iterate } else { Effort::Index };
        // Only the planner knows a view's indexes, or whether a partial one holds these rows.
        if self.is_opaque || self.indexes.iter().all(|index| index.partial) {
            let mut sql = Builder::default();
            let query = sql.declare(sample.clone());
            emit!(&mut sql, self.rows(frame, query, effort));
            if !table.plan_has(sql.finish(), may_order_by_index).await? {
                self.notice = Some(no_index(self.metric, None));
                return Ok(Effort::Exact);
            }
        }
        self.tries_index = true;
        Ok(effort)
    }

    /// Why every row was compared, where the operator could spare that.
    pub fn notice(&self, effort: Effort) -> Option<String> {
        let stopped_short = self.tries_index && effort == Effort::Exact && !self.can_iterate();
        self.notice.clone().or_else(|| {
            stopped_short.then(|| format!(
                "The index scan found too few rows, so every row was compared. pgvector 0.8 can \
                 continue a scan, and this is {}.",
                self.vectors.extension.version
            ))
        })
    }

    /// The effort for another attempt, if this one found too few rows and more might be found.
    pub fn next_effort(&self, effort: Effort, found: usize) -> Option<Effort> {
        match effort {
            _ if found >= self.wanted => None,
            Effort::Index if self.can_iterate() => Some(Effort::Iterate),
            Effort::Index | Effort::Iterate => Some(Effort::Exact),
            Effort::Exact => None,
        }
    }

    /// The settings that the caller gave, and those that the index needs to give enough rows.
    pub fn tuning(&self, effort: Effort) -> Tuning {
        let method = |name: &str| self.indexes.iter().find(|index| index.method == name);
        let uses =
            |name: &str| effort != Effort::Exact && (self.is_opaque || method(name).is_some());
        let breadth = self.wanted * if effort == Effort::Iterate { ITERATING_BREADTH } else { 1 };
        let breadth =
            (uses("hnsw") && breadth > DEFAULT_EF_SEARCH).then(|| breadth.min(MAX_EF_SEARCH));
        // The default of one list often misses the nearest row; pgvector advises the square root.
        let lists = method("ivfflat").and_then(|index| index.lists).unwrap_or(DEFAULT_LISTS);
        let probes = uses("ivfflat").then(|| lists.isqrt());
        let iterates =
            |name| (effort == Effort::Iterate && uses(name)).then_some(Level::RelaxedOrder);
        let levels = [
            (EF_SEARCH, self.request.ef_search.map(Level::Exactly).or(breadth.map(Level::AtLeast))),
            (PROBES, self.request.probes.map(Level::Exactly).or(probes.map(Level::AtLeast))),
            ("hnsw.iterative_scan", iterates("hnsw")),
            ("ivfflat.iterative_scan", iterates("ivfflat")),
        ];
        Tuning(levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect())
    }

    /// A `FROM` item with its `WHERE`: the nearest rows and their distances.
    pub fn nearest(&self, frame: &Frame<'_>, query: Placeholder, effort: Effort) -> impl Part {
        // A zero vector has no cosine distance, and no index holds it.
        let rows = self.rows(frame, query, effort);
        ("(", rows, ") nearest WHERE ", (&self.distance, " <> 'NaN'"))
    }

    /// The order of [`Self::nearest`]. `+ 0` keeps the planner from trusting a relaxed scan's order.
    pub fn order(&self, frame: &Frame<'_>) -> impl Part {
        ("ORDER BY ", &self.distance, " + 0", frame.tie_breaks())
    }

    /// The operator and the query, to follow a vector.
    pub fn distance_from(&self, query: Placeholder) -> impl Part {
        let operator = (" OPERATOR(", &self.vectors.extension.schema, ".", self.metric.operator());
        (operator, ") ", query, self.vectors.cast())
    }

    /// Adds what was searched to a result's `search` object.
    pub fn report(&self, effort: Effort, dimensions: usize, search: &mut Map<String, Value>) {
        let matches = |index: &&&Index| !index.partial || effort != Effort::Exact;
        let index = self.indexes.iter().find(matches).map(|index| index.name.as_str());
        search.insert("vector_column".into(), self.vectors.column.name.name().into());
        search.insert("metric".into(), self.metric.name().into());
        search.insert("dimensions".into(), dimensions.into());
        if !self.is_opaque {
            search.insert("vector_index".into(), index.into());
        }
        search
            .insert("scan".into(), if effort == Effort::Exact { "exact" } else { "index" }.into());
    }

    fn rows(&self, frame: &Frame<'_>, query: Placeholder, effort: Effort) -> impl Part {
        part(move |sql| {
            let (column, from) = (&self.vectors.column.name, self.distance_from(query));
            // An index orders only by the bare operator, so `+ 0` rules it out.
            let is_exact = effort == Effort::Exact;
            let (open, close) = if is_exact { ("(", ") + 0") } else { ("", "") };
            emit!(
                sql,
                "SELECT ",
                frame.carried_list(),
                open,
                column,
                from,
                close,
                " AS ",
                self.distance
            );
            emit!(
                sql,
                " FROM ",
                frame.source,
                " WHERE ",
                column,
                " IS NOT NULL",
                frame.scope,
                " ORDER BY "
            );
            match self.indexed_as {
                _ if is_exact => emit!(sql, self.distance, frame.tie_breaks()),
                Some((kind, dimensions)) => {
                    let cast = (
                        ("::", &self.vectors.extension.schema, "."),
                        kind.name(),
                        ("(", dimensions, ")"),
                    );
                    emit!(sql, column, cast, from, cast);
                }
                None => emit!(sql, self.distance),
            }
            emit!(sql, " LIMIT ", self.wanted);
        })
    }

    fn can_iterate(&self) -> bool {
        self.vectors.has_release(8)
    }
}

/// The type of an index on `(column::halfvec(2560))`, which is how wide vectors are indexed.
fn cast_in(index: &Index, quoted: &str) -> Option<(Kind, usize)> {
    let cast = index.key.strip_prefix('(')?.strip_prefix(quoted)?.strip_prefix("::")?;
    let (name, dimensions) = cast.strip_suffix("))")?.rsplit_once('(')?;
    // A partial one is for the rows of one length, and the cast would fail on the others.
    (!index.partial).then_some((Kind::named(name.rsplit('.').next()?)?, dimensions.parse().ok()?))
}

/// Whether a line of a plan shows an ordering index scan, or a remote sort that may be one.
fn may_order_by_index(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("Order By:") || line.starts_with("Remote SQL:") && line.contains("ORDER BY")
}

fn no_index(metric: Metric, indexed: Option<Metric>) -> String {
    let advice = indexed.map(|other| format!(" The column's index is for `{}`.", other.name()));
    format!(
        "No index matches the metric `{}`, so every row was compared.{}",
        metric.name(),
        advice.unwrap_or_default()
    )
}
