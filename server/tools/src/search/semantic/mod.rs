//! Ranks rows by their distance from a vector.
//!
//! Invariant: a ranking is never short while more rows match. pgvector filters after its index
//! scan, so a short scan is repeated with more effort, and at last without the index.

mod effort;
mod gaps;
mod tuning;

use serde_json::{Map, Value};

pub(super) use effort::Effort;
use effort::{NEIGHBOURS, PASSING_NEIGHBOURS};
pub(super) use gaps::Gaps;
pub(super) use tuning::Tuning;
use tuning::{EF_SEARCH, ITERATIVE_SCAN, Level, PROBES};

use super::compose::{Part, emit, part, statement};
use super::frame::Frame;
use super::questions::{Answers, Questions};
use super::request::{Metric, Semantic};
use super::source::{Index, Source};
use super::table::{SearchedTable, explained};
use super::vector::{Kind, VectorColumn};
use pgwright_runtime::result::Table;
use pgwright_runtime::sql::{Bind, Ident, Placeholder};
use pgwright_runtime::{Code, Error, Result};

const DEFAULT_EF_SEARCH: usize = 40;
const MAX_EF_SEARCH: usize = 1_000;
/// A filter discards much of what a scan finds, so it looks at this many rows for each one wanted.
const FILTERED_BREADTH: usize = 10;
const MIN_FILTERED_EF_SEARCH: usize = 400;
const DEFAULT_LISTS: usize = 100;
/// How far the best rows of a first search draw the query's vector, which itself counts as 1.
const FEEDBACK_PULL: f32 = 0.75;

const FAR_FROM_FILTER: &str = "The filter rejects the rows nearest to the query, and keeps too many \
    to compare them all, so better rows may be missed. A narrower filter gives an exact result.";

/// The vector side of a search.
pub(super) struct Nearest<'s> {
    request: &'s Semantic<'s>,
    source: &'s Source,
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
    /// The metric that the column has an index for, if not for this one.
    other_metric: Option<Metric>,
    /// Whether an index that is out of sight may serve.
    is_opaque: bool,
    is_filtered: bool,
}

/// A ranking by vector, for one query.
pub(super) struct Dense<'s> {
    pub nearest: &'s Nearest<'s>,
    values: Vec<f32>,
    pub query: Bind,
    pub effort: Effort,
    pub notices: Vec<String>,
}

impl<'s> Nearest<'s> {
    pub fn new(
        table: &'s SearchedTable<'_>,
        frame: &Frame<'_>,
        request: &'s Semantic<'_>,
        wanted: usize,
    ) -> Result<Self> {
        let source = table.source();
        let vectors = VectorColumn::find(table, request.column)?;
        if request.metric == Some(Metric::L1) && !vectors.has_release(7) {
            let message =
                format!("`l1` needs pgvector 0.7, and this is {}", vectors.extension.version);
            return Err(
                Error::new(Code::ExtensionMissing, message).with_hint("Use another metric.")
            );
        }
        let quoted = &vectors.column.quoted;
        let on_column = || {
            let holds = |index: &&Index| index.key == *quoted || cast_in(index, quoted).is_some();
            source.indexes_beside(vectors.column).filter(holds)
        };
        let is_served = |metric: &Metric| on_column().any(|index| index.serves(metric.operator()));
        let preferred = request.metric.unwrap_or(Metric::L2);
        let served = [preferred].into_iter().chain(Metric::ALL).find(is_served);
        let metric = request.metric.or(served).unwrap_or(preferred);
        let indexes: Vec<_> = on_column().filter(|index| index.serves(metric.operator())).collect();
        let casts: Option<Vec<_>> = indexes.iter().map(|index| cast_in(index, quoted)).collect();
        Ok(Self {
            indexed_as: casts.and_then(|casts| casts.first().copied()),
            distance: source.unused_name("distance"),
            other_metric: served.filter(|served| *served != metric),
            is_opaque: source.shape.is_remote || source.is_opaque() && indexes.is_empty(),
            is_filtered: !frame.scope.is_everything() || source.hides_rows(),
            request,
            source,
            metric,
            vectors,
            wanted,
            indexes,
        })
    }

    /// A ranking for the vector that was given, or else one for each text.
    pub async fn rankings(
        &'s self,
        table: &SearchedTable<'_>,
        texts: &[&str],
    ) -> Result<Vec<Dense<'s>>> {
        let ranking = |values: Vec<f32>, is_embedded, notice: Option<String>| {
            let query = self.vectors.query(&values, self.metric, is_embedded)?;
            let notices = notice.into_iter().collect();
            Ok(Dense { nearest: self, values, query, effort: Effort::Exact, notices })
        };
        if let Some(vector) = &self.request.vector {
            return Ok(vec![ranking(vector.clone(), false, None)?]);
        }
        let embedded = table.context.embedder.queries(texts).await?;
        let cut = |tokens| format!("The model read only the first {tokens} tokens of the query.");
        (embedded.into_iter())
            .map(|text| ranking(text.vector.into(), true, text.cut_at_tokens.map(cut)))
            .collect()
    }

    /// Asks what decides each ranking's first effort, which the answers then set.
    pub fn ask(
        &'s self,
        table: &SearchedTable<'_>,
        frame: &Frame<'_>,
        mut rankings: Vec<Dense<'s>>,
        questions: &mut Questions,
    ) -> impl FnOnce(&Answers) -> Result<Vec<Dense<'s>>> + use<'s> {
        let source = self.source;
        let may_be_indexed = self.is_opaque || !self.indexes.is_empty();
        // No setting reaches a remote server, where a scan would stop short without a sign.
        let outruns_remote =
            source.shape.is_remote && (self.is_filtered || self.wanted > DEFAULT_EF_SEARCH);
        let scan = |dense: &Dense<'_>, rows| {
            let query = dense.query.clone();
            part(move |sql| {
                let query = sql.declare(query.clone());
                emit!(sql, self.rows(frame, query, Effort::Index, rows));
            })
        };
        let (mut plan, mut suits) = (None, Vec::new());
        if may_be_indexed && !outruns_remote {
            let is_tuned = self.request.probes.is_some() || self.request.ef_search.is_some();
            if self.is_filtered && !is_tuned {
                let stops =
                    self.can_iterate().then_some(ITERATIVE_SCAN.map(|name| (name, Level::Off)));
                let narrow = [(EF_SEARCH, Level::Number(NEIGHBOURS))].into_iter();
                let narrow = Tuning(narrow.chain(stops.into_iter().flatten()).collect());
                narrow.apply(table).into_iter().for_each(|set| _ = questions.ask(set));
                let ask = |dense: &Dense<'_>| {
                    let measured = (&self.vectors.column.name, self.distance_from(&dense.query));
                    // A view is searched as its table is, unless the neighbours speak against that.
                    let is_view_alone =
                        frame.scope.is_everything() && !source.shape.has_row_security;
                    let few = if is_view_alone {
                        self.wanted
                    } else {
                        effort::few_rows(dense.dimensions())
                    };
                    let near = scan(dense, PASSING_NEIGHBOURS);
                    questions.ask(effort::suits_filter(frame, few, near, &self.distance, measured))
                };
                suits = rankings.iter().map(ask).collect();
                narrow.reset(table).into_iter().for_each(|reset| _ = questions.ask(reset));
            } else if !questions.is_empty() {
                // A scan of fewer rows than are wanted would only have to be repeated.
                let has_enough = statement!("SELECT ", effort::has_more_than(frame, self.wanted));
                suits = vec![questions.ask(has_enough); rankings.len()];
            }
            // Only the planner knows what is out of sight, or whether a partial index holds these rows.
            let is_unsure = self.is_opaque
                || source.shape.leaves_out_rows
                || self.indexes.iter().all(|index| index.partial);
            plan = (rankings.first().filter(|_| is_unsure))
                .map(|dense| questions.ask(explained(statement!(scan(dense, self.wanted)))));
        }

        move |answers| {
            let plan = plan.map(|plan| answers.to(plan)).transpose()?;
            let has_index = may_be_indexed && plan.is_none_or(may_order_by_index);
            for (place, dense) in rankings.iter_mut().enumerate() {
                let suits = suits
                    .get(place)
                    .map_or(Ok(Some(true)), |asked| answers.to(*asked)?.one()?.get(0))?;
                // The planner would take no index for a few rows either, so none is missed.
                if !may_be_indexed || !has_index && suits != Some(false) {
                    dense.notices.push(no_index(self.metric, self.other_metric));
                }
                if !has_index || outruns_remote || suits == Some(false) {
                    continue;
                }
                let iterates = self.is_filtered && self.can_iterate();
                dense.effort = if iterates { Effort::Iterate } else { Effort::Index };
                dense.notices.extend(suits.is_none().then(|| FAR_FROM_FILTER.to_owned()));
            }
            Ok(rankings)
        }
    }

    /// The settings that the caller gave, and those that the index needs to give enough rows.
    pub fn tuning(&self, effort: Effort) -> Tuning {
        let method = |name: &str| self.indexes.iter().find(|index| index.method == name);
        let uses =
            |name: &str| effort != Effort::Exact && (self.is_opaque || method(name).is_some());
        let is_wide = self.is_filtered || effort == Effort::Iterate;
        let wide = (self.wanted * FILTERED_BREADTH).max(MIN_FILTERED_EF_SEARCH);
        let breadth = if is_wide { wide } else { self.wanted };
        let breadth =
            (uses("hnsw") && breadth > DEFAULT_EF_SEARCH).then(|| breadth.min(MAX_EF_SEARCH));
        // The default of one list often misses the nearest row; pgvector advises the square root.
        let lists = method("ivfflat").and_then(|index| index.lists).unwrap_or(DEFAULT_LISTS);
        let probes = uses("ivfflat").then(|| lists.isqrt() * if is_wide { 2 } else { 1 });
        let iterates =
            |name| (effort == Effort::Iterate && uses(name)).then_some(Level::RelaxedOrder);
        // A higher value that the database's owner chose is left.
        let level = |name, given: Option<usize>, needed: Option<usize>| {
            let owners = self.source.shape.settings.get(name).copied().flatten();
            (
                name,
                given.or(needed.map(|needed| needed.max(owners.unwrap_or(0)))).map(Level::Number),
            )
        };
        let levels = [
            level(EF_SEARCH, self.request.ef_search, breadth),
            level(PROBES, self.request.probes, probes),
            (ITERATIVE_SCAN[0], iterates("hnsw")),
            (ITERATIVE_SCAN[1], iterates("ivfflat")),
        ];
        Tuning(levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect())
    }

    /// A `FROM` item with its `WHERE`: the nearest rows and their distances.
    pub fn nearest(&self, frame: &Frame<'_>, query: Placeholder, effort: Effort) -> impl Part {
        // A zero vector has no cosine distance, and no index holds it.
        let rows = self.rows(frame, query, effort, self.wanted);
        ("(", rows, ") nearest WHERE ", (&self.distance, " <> 'NaN'"))
    }

    /// The order of [`Self::nearest`]. `+ 0` keeps the planner from trusting a relaxed scan's order.
    pub fn order(&self, frame: &Frame<'_>) -> impl Part {
        ("ORDER BY ", &self.distance, " + 0", frame.tie_breaks())
    }

    /// The operator and the query, to follow a vector.
    pub fn distance_from(&self, query: impl Part) -> impl Part {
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

    fn rows(
        &self,
        frame: &Frame<'_>,
        query: Placeholder,
        effort: Effort,
        count: usize,
    ) -> impl Part {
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
            emit!(sql, " LIMIT ", count);
        })
    }

    fn can_iterate(&self) -> bool {
        self.vectors.has_release(8)
    }
}

impl Dense<'_> {
    /// Whether another attempt is worth making, after one that found this many rows.
    pub fn try_harder(&mut self, found: usize) -> bool {
        let nearest = self.nearest;
        self.effort = match self.effort {
            Effort::Exact => return false,
            _ if found >= nearest.wanted => return false,
            Effort::Index if nearest.can_iterate() && !nearest.source.is_tiny() => Effort::Iterate,
            Effort::Index | Effort::Iterate => Effort::Exact,
        };
        if !nearest.can_iterate() {
            self.notices.push(format!(
                "The index scan found too few rows, so every row was compared. pgvector 0.8 can \
                 continue a scan, and this is {}.",
                nearest.vectors.extension.version
            ));
        }
        true
    }

    /// Draws the query towards the vectors of the best rows, a later row less.
    pub fn draw_towards<'t>(&mut self, best: impl Iterator<Item = Option<&'t str>>) -> Result<()> {
        let Nearest { vectors, metric, .. } = self.nearest;
        let weighed = best.zip(1u16..).filter_map(|(text, place)| {
            Some((vectors.decode(text?, self.values.len())?, f32::from(place).sqrt().recip()))
        });
        let weighed: Vec<_> = weighed.collect();
        if weighed.is_empty() {
            return Ok(());
        }
        let total: f32 = weighed.iter().map(|(_, weight)| weight).sum();
        for (place, own) in self.values.iter_mut().enumerate() {
            let shares = weighed.iter().filter_map(|(row, weight)| Some(row.get(place)? * weight));
            *own = (*own + FEEDBACK_PULL * shares.sum::<f32>() / total) / (1.0 + FEEDBACK_PULL);
        }
        self.query = vectors.query(&self.values, *metric, true)?;
        Ok(())
    }

    pub fn dimensions(&self) -> usize {
        self.values.len()
    }
}

/// The type of an index on `(column::halfvec(2560))`, which is how wide vectors are indexed.
fn cast_in(index: &Index, quoted: &str) -> Option<(Kind, usize)> {
    let cast = index.key.strip_prefix('(')?.strip_prefix(quoted)?.strip_prefix("::")?;
    let (name, dimensions) = cast.strip_suffix("))")?.rsplit_once('(')?;
    // A partial one is for the rows of one length, and the cast would fail on the others.
    (!index.partial).then_some((Kind::named(name.rsplit('.').next()?)?, dimensions.parse().ok()?))
}

/// Whether a plan shows an ordering index scan, or a remote sort that may be one.
fn may_order_by_index(plan: &Table) -> bool {
    plan.rows().filter_map(|row| row.text(0)).map(str::trim_start).any(|line| {
        line.starts_with("Order By:")
            || line.starts_with("Remote SQL:") && line.contains("ORDER BY")
    })
}

fn no_index(metric: Metric, indexed: Option<Metric>) -> String {
    let advice = indexed.map(|other| format!(" The column's index is for `{}`.", other.name()));
    format!(
        "No index matches the metric `{}`, so every row was compared.{}",
        metric.name(),
        advice.unwrap_or_default()
    )
}
