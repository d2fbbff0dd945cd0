//! How hard a search by vector must look.
//!
//! An index finds the rows near the query, and the filter is applied to those. If it rejects them,
//! the scan wanders on through a graph that was not built for that, and misses most of the best
//! rows. So a filtered search takes the index only where the query's neighbours pass the filter.

use std::ops::RangeInclusive;

use crate::search::compose::{Part, statement};
use crate::search::frame::Frame;
use pgwright_runtime::sql::{Ident, Statement};

/// Filtered rows whose vectors hold this many numbers in all are compared, within these bounds on
/// the rows: that is about as quick as the index, and misses nothing.
const FEW_NUMBERS: usize = 8_000_000;
const FEW_ROWS: RangeInclusive<usize> = 10_000..=50_000;
/// Comparing more than this could outlast the timeout.
const MOST_COMPARED_ROWS: usize = 500_000;
/// Of this many neighbours of the query, so many must pass the filter.
pub(super) const NEIGHBOURS: usize = 100;
pub(super) const PASSING_NEIGHBOURS: usize = 3;
/// How many rows are compared, to check what the index found.
const SAMPLED_ROWS: usize = 2_000;

/// How hard one attempt looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::search) enum Effort {
    Index,
    /// An index scan that goes on until it has enough rows.
    Iterate,
    Exact,
}

/// How many rows are too few for an index to be worth its misses.
pub(super) fn few_rows(dimensions: usize) -> usize {
    (FEW_NUMBERS / dimensions.max(1)).clamp(*FEW_ROWS.start(), *FEW_ROWS.end())
}

/// The statement whose cell says if the index suits a filter: null if it does not, though too many
/// rows pass for anything else.
///
/// `neighbours` gives the `distance` of [`PASSING_NEIGHBOURS`] rows, through the index. `measured`
/// is any row's distance. If as many of a small sample are nearer, filtered or not, then the scan
/// has missed the query's cluster.
pub(super) fn suits_filter(
    frame: &Frame<'_>,
    few: usize,
    neighbours: impl Part,
    distance: &Ident,
    measured: impl Part,
) -> Statement {
    let sample =
        (("SELECT ", measured, " AS apart FROM ", frame.source), (" LIMIT ", SAMPLED_ROWS));
    // Citus runs every subquery, needed or not, and has each shard send that many rows. Its
    // workers also share the comparing.
    let (few, has_too_many) = match frame.source.shape.is_in_citus {
        true => (few.min(*FEW_ROWS.start()), None),
        false => (few, Some(has_more_than(frame, MOST_COMPARED_ROWS))),
    };
    statement!(
        ("WITH pgwright_near AS MATERIALIZED (SELECT count(*) AS found, max(", distance),
        (") AS farthest FROM (", neighbours, ") near)"),
        (" SELECT CASE WHEN NOT ", has_more_than(frame, few), " THEN false"),
        (" WHEN (SELECT found FROM pgwright_near) = ", PASSING_NEIGHBOURS),
        (" AND (SELECT count(*) FROM (", sample),
        (") sample WHERE apart < (SELECT farthest FROM pgwright_near)) < ", PASSING_NEIGHBOURS),
        (" THEN true", has_too_many.map(|test| (" WHEN ", test, " THEN NULL")), " ELSE false END"),
    )
    .unprepared()
}

/// Whether the search has more rows than this to choose from.
pub(super) fn has_more_than(frame: &Frame<'_>, rows: usize) -> impl Part {
    let all = ("EXISTS (SELECT 1 FROM ", frame.source, " WHERE true", &frame.scope);
    (all, " OFFSET ", rows, " LIMIT 1)")
}
