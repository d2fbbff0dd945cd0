//! The statement of one query's search, and the decision whether its result will do.

use serde_json::{Map, Value};

use super::compose::{Part, emit, joined, part, statement};
use super::frame::Frame;
use super::keyword::Scored;
use super::lexical::Matches;
use super::request::Fusion;
use super::semantic::{Dense, Effort, Tuning};
use pgwright_runtime::result::Table;
use pgwright_runtime::sql::{Builder, Ident, Statement};
use pgwright_runtime::{Error, Result};

/// The rankings of one query.
pub(super) enum Plan<'s> {
    Semantic(Dense<'s>),
    Lexical(Matches<'s>),
    Hybrid(Dense<'s>, Matches<'s>, Fusion<'s>),
}

/// How many rows of a first search the query is expanded with.
const LENDING_ROWS: usize = 5;

impl<'s> Plan<'s> {
    /// Its columns are the payload, the scores, and last any counts that [`Self::retry`] reads.
    pub fn statement(&self, frame: &Frame<'_>, limit: usize) -> Statement {
        let mut builder = Builder::default();
        let sql = &mut builder;
        let payload = joined(frame.payload.iter().map(|name| (*name, ", ")), "");
        match self {
            Self::Semantic(Dense { nearest, query, effort, .. }) => {
                let query = sql.declare(query.clone());
                emit!(
                    sql,
                    "SELECT ",
                    payload,
                    nearest.distance,
                    " FROM ",
                    nearest.nearest(frame, query, *effort)
                );
                emit!(sql, " ", nearest.order(frame));
            }
            Self::Lexical(matches) => {
                emit!(sql, "SELECT ", payload, matches.measure, matches.scored_columns());
                emit!(sql, " FROM ", matches.best(frame), " ", matches.order(frame));
            }
            Self::Hybrid(dense, matches, fusion) => {
                fuse(sql, frame, dense, matches, *fusion, limit)
            }
        }
        // Which plan suits a filter or a term depends on its value.
        let is_plain = matches!(self, Self::Semantic(_)) && frame.scope.is_everything();
        if is_plain { builder.finish() } else { builder.finish().unprepared() }
    }

    /// The columns that [`Self::expand`] needs of the best rows, if this search can be expanded.
    pub fn lent_columns(&self) -> Option<[&'s Ident; 2]> {
        let Self::Hybrid(dense, matches, _) = self else { return None };
        Some([&dense.nearest.vectors.column.name, matches.keywords()?.words_column()])
    }

    /// The statement of a first search, whose `frame` shows [`Self::lent_columns`].
    pub fn lending(&self, frame: &Frame<'_>) -> Statement {
        match (self, self.matches().and_then(Matches::keywords)) {
            (Self::Hybrid(dense, matches, fusion), Some(keywords)) => {
                let best = part(|sql| fuse(sql, frame, dense, matches, *fusion, LENDING_ROWS));
                statement!(keywords.lending(best)).unprepared()
            }
            _ => self.statement(frame, LENDING_ROWS),
        }
    }

    /// Adds to the query what the rows of [`Self::lending`] suggest.
    pub fn expand(&mut self, best: &Table) -> Result<()> {
        let Self::Hybrid(dense, matches, _) = self else { return Ok(()) };
        dense.draw_towards(best.rows().map(|row| row.text(0)))?;
        matches.keywords_mut().map_or(Ok(()), |keywords| keywords.borrow(best))
    }

    pub fn tuning(&self) -> Tuning {
        self.dense().map(|dense| dense.nearest.tuning(dense.effort)).unwrap_or_default()
    }

    /// The number of score columns.
    pub fn scores(&self) -> usize {
        match self {
            Self::Semantic(_) | Self::Lexical(_) => 1,
            Self::Hybrid(.., fusion) => fusion.columns.len() + usize::from(fusion.shows_distance),
        }
    }

    /// Whether the statement must run again, because a ranking in `found` stopped short.
    pub fn retry(&mut self, frame: &Frame<'_>, found: &Table) -> Result<bool> {
        let (by_vector, _, scored) = self.counts(frame, found)?;
        Ok(match self {
            // What was cut had more rows than can be shown.
            Self::Semantic(dense) => found.cut.is_none() && dense.try_harder(by_vector),
            Self::Lexical(matches) => matches.broaden(scored),
            Self::Hybrid(dense, matches, _) => {
                dense.try_harder(by_vector) | matches.broaden(scored)
            }
        })
    }

    /// How many rows were ranked by vector and by text, and what a pruned search scored.
    fn counts(&self, frame: &Frame<'_>, found: &Table) -> Result<(usize, usize, Scored)> {
        let extra = |place: usize| -> Result<f64> {
            let column = frame.payload.len() + self.scores() + place;
            let row = found.rows().next().filter(|_| column < found.columns.len());
            Ok(row.map(|row| row.get::<Option<f64>>(column)).transpose()?.flatten().unwrap_or(0.0))
        };
        let count = |place| extra(place).map(|count| count as usize);
        let scored = |place| match self.matches().and_then(Matches::scored) {
            Some(_) => {
                Ok::<_, Error>(Scored { count: count(place)?, lowest_kept: extra(place + 1)? })
            }
            None => Ok(Scored::default()),
        };
        Ok(match self {
            Self::Semantic(_) => (found.len(), 0, Scored::default()),
            Self::Lexical(_) => (0, found.len(), scored(0)?),
            Self::Hybrid(..) => (count(0)?, count(1)?, scored(2)?),
        })
    }

    /// Whether a better row than those found may exist.
    pub fn is_approximate(&self) -> bool {
        self.dense().is_some_and(|dense| dense.effort != Effort::Exact)
            || self.matches().is_some_and(Matches::is_approximate)
    }

    /// What the caller should know about `found`. Above all, a fusion of one ranking is never silent.
    pub fn notices(
        &self,
        frame: &Frame<'_>,
        found: &Table,
        gaps: Option<&str>,
    ) -> Result<Vec<String>> {
        let (by_vector, by_text, _) = self.counts(frame, found)?;
        let is_hybrid = matches!(self, Self::Hybrid(..));
        let mut notices = self.matches().map(Matches::notices).unwrap_or_default();
        if is_hybrid && by_text == 0 && by_vector > 0 {
            notices.push("No row's text matches, so the order is by vector alone.".to_owned());
        }
        if let Some(dense) = self.dense() {
            notices.extend_from_slice(&dense.notices);
            if by_vector == 0 && (by_text > 0 || gaps.is_some() && frame.scope.is_everything()) {
                let name = dense.nearest.vectors.column.name.name();
                notices.push(format!(
                    "No row searched has a vector in `{name}`. `pgwright embed` fills one."
                ));
            } else {
                notices.extend(gaps.map(str::to_owned));
            }
        }
        Ok(notices)
    }

    /// Adds the rankings and the names of the computed columns to a result's `search` object.
    pub fn report(&self, frame: &Frame<'_>, search: &mut Map<String, Value>) {
        if let Some(dense) = self.dense() {
            dense.nearest.report(dense.effort, dense.dimensions(), search);
        }
        if let Some(matches) = self.matches() {
            matches.report(search);
        }
        let mut name =
            |key: &str, column: &Ident| search.insert(key.to_owned(), column.name().into());
        match self {
            Self::Semantic(dense) => drop(name("distance_column", &dense.nearest.distance)),
            Self::Lexical(matches) => drop(name(matches.measure_key(), &matches.measure)),
            Self::Hybrid(dense, _, fusion) => {
                if fusion.shows_distance {
                    name("distance_column", &dense.nearest.distance);
                }
                let keys = ["score_column", "vector_rank_column", "text_rank_column"];
                for (key, column) in keys.into_iter().zip(fusion.columns) {
                    name(key, &frame.source.unused_name(column));
                }
                let key = frame.key.map_or_else(|| frame.content(), |key| key.iter().collect());
                search.insert("rrf_k".into(), fusion.k.into());
                search.insert("candidates".into(), fusion.candidates.into());
                search.insert("row_key".into(), key.into_iter().map(Ident::name).collect());
            }
        }
    }

    fn dense(&self) -> Option<&Dense<'_>> {
        match self {
            Self::Semantic(dense) | Self::Hybrid(dense, ..) => Some(dense),
            Self::Lexical(_) => None,
        }
    }

    fn matches(&self) -> Option<&Matches<'_>> {
        match self {
            Self::Lexical(matches) | Self::Hybrid(_, matches, _) => Some(matches),
            Self::Semantic(_) => None,
        }
    }
}

/// Each ranking carries its own rows, so no row is looked up again: a view or a shard could not do that.
fn fuse(
    sql: &mut Builder,
    frame: &Frame<'_>,
    dense: &Dense<'_>,
    matches: &Matches<'_>,
    fusion: Fusion<'_>,
    limit: usize,
) {
    let (nearest, query) = (dense.nearest, sql.declare(dense.query.clone()));
    let [score, vector_rank, text_rank] = fusion.columns.map(|name| frame.source.unused_name(name));
    let either = |column| ("coalesce(v.", column, ", t.", (column, ")"));
    let share = |rank| ("coalesce(1 / (", fusion.k, " + ", (rank, ")::float8, 0)"));
    emit!(
        sql,
        "SELECT ",
        joined(frame.payload.iter().map(|name| (either(*name), " AS ", *name, ", ")), "")
    );
    if fusion.shows_distance {
        let vector = either(&nearest.vectors.column.name);
        emit!(
            sql,
            "nullif(",
            vector,
            nearest.distance_from(query),
            ", 'NaN') AS ",
            nearest.distance,
            ", "
        );
    }
    emit!(
        sql,
        share(&vector_rank),
        " + ",
        share(&text_rank),
        " AS ",
        score,
        ", ",
        vector_rank,
        ", ",
        text_rank
    );
    emit!(sql, ", count(", vector_rank, ") OVER (), count(", text_rank, ") OVER ()");
    emit!(sql, matches.scored_columns());

    let stand_in = ["content", "copy"].map(|name| frame.source.unused_name(name));
    let by_vector = ranked(frame, nearest.order(frame), &vector_rank, &stand_in);
    let by_text = ranked(frame, matches.order(frame), &text_rank, &stand_in);
    emit!(sql, " FROM (", by_vector, nearest.nearest(frame, query, dense.effort), ") v");
    emit!(sql, " FULL JOIN (", by_text, matches.best(frame), ") t");
    emit!(
        sql,
        " USING (",
        joined(frame.key.unwrap_or(&stand_in), ", "),
        ") ORDER BY ",
        score,
        " DESC, "
    );
    emit!(
        sql,
        fusion.shows_distance.then_some((&nearest.distance, ", ")),
        vector_rank,
        ", ",
        text_rank,
        " LIMIT ",
        limit
    );
}

/// `SELECT … FROM `, numbering the rows. Rows without a key get a stand-in for one: a hash of
/// their content, and a number that keeps equal rows apart.
fn ranked(
    frame: &Frame<'_>,
    order: impl Part,
    rank: &Ident,
    [content, copy]: &[Ident; 2],
) -> impl Part {
    part(move |sql| {
        emit!(sql, "SELECT *, row_number() OVER (", order, ") AS ", rank);
        if frame.key.is_none() {
            let hash = (
                "hashtextextended(ROW(",
                joined(frame.content(), ", "),
                ")::text COLLATE \"C\", 0)",
            );
            emit!(
                sql,
                ", ",
                hash,
                " AS ",
                content,
                ", row_number() OVER (PARTITION BY ",
                hash,
                " ",
                order,
                ") AS ",
                copy
            );
        }
        emit!(sql, " FROM ");
    })
}
