//! Runs a request: all of its queries together, and again those whose rankings stopped short.

use super::frame::Frame;
use super::lexical::Matches;
use super::memory::Memory;
use super::plan::{Dense, Plan};
use super::report::{self, Found};
use super::request::{Lexical, Ranking, Request, Semantic};
use super::semantic::Nearest;
use super::table::{Context, SearchedTable};
use super::vector::VectorColumn;
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::Output;
use pgwright_runtime::sql::Ident;
use pgwright_runtime::{Error, Result};

/// Answers a search tool's call.
pub(super) async fn search(call: &Call, memory: &Memory, request: &Request<'_>) -> Result<Output> {
    let context = Context::of(call, memory)?;
    if !matches!(request.ranking, Ranking::Lexical(_)) {
        // Without pgvector, that is the cause, whatever else is missing.
        context.database.require_extension("vector").await?;
    }
    if let Some(table) = SearchedTable::recall(context, request.target).await? {
        match answer(call, &table, request).await {
            Err(error) if table.is_outdated(&error).await => {}
            answered => return answered,
        }
    }
    Box::pin(async {
        answer(call, &SearchedTable::open(context, request.target).await?, request).await
    })
    .await
}

async fn answer(call: &Call, table: &SearchedTable<'_>, request: &Request<'_>) -> Result<Output> {
    let mut frame = Frame::new(table, request)?;
    let mut nearest = None;
    let mut plans = Vec::new();
    match &request.ranking {
        Ranking::Semantic(semantic) => {
            let dense =
                by_vector(table, &frame, request, semantic, request.limit, &mut nearest).await?;
            plans.extend(dense.into_iter().map(Plan::Semantic));
        }
        Ranking::Lexical(lexical) => {
            let matches = by_text(table, &frame, request, lexical, request.limit, None).await?;
            plans.extend(matches.into_iter().map(Plan::Lexical));
        }
        Ranking::Hybrid(semantic, lexical, fusion) => {
            // A wrong name is refused before anything is embedded.
            let text = &Matches::column(table, lexical).await?.name;
            let vector = &VectorColumn::find(table, semantic.column).await?.column.name;
            if frame.key.is_none() {
                frame.carry(text);
            }
            if frame.key.is_none() || fusion.shows_distance {
                frame.carry(vector);
            }
            let dense =
                by_vector(table, &frame, request, semantic, fusion.candidates, &mut nearest)
                    .await?;
            let needed = fusion.shows_distance.then_some(vector);
            let matches =
                by_text(table, &frame, request, lexical, fusion.candidates, needed).await?;
            plans.extend(
                dense
                    .into_iter()
                    .zip(matches)
                    .map(|(dense, matches)| Plan::Hybrid(dense, matches, *fusion)),
            );
        }
    }
    let found = run(table, &frame, &mut plans, request.limit).await?;
    found.iter().take(1).for_each(|found| call.note_sql(&found.sql));
    Ok(report::output(request, &frame, &plans, found, call.format()))
}

/// The ranking by vector of each query. They share `nearest`, which this fills in.
async fn by_vector<'s: 'n, 'n>(
    table: &'s SearchedTable<'_>,
    frame: &Frame<'_>,
    request: &Request<'_>,
    semantic: &'s Semantic<'_>,
    wanted: usize,
    nearest: &'n mut Option<Nearest<'s>>,
) -> Result<Vec<Dense<'n>>> {
    let nearest = nearest.insert(Nearest::new(table, semantic, wanted).await?);
    let queries = nearest.queries(table, &request.texts).await?;
    let Some((sample, _)) = queries.first() else { return Ok(Vec::new()) };
    let effort = nearest.first_effort(table, frame, sample).await?;
    let nearest = &*nearest;
    Ok(queries
        .into_iter()
        .map(|(query, dimensions)| Dense { nearest, query, dimensions, effort })
        .collect())
}

/// The ranking by text of each query, among the rows that have a value in the `needed` column.
async fn by_text<'s>(
    table: &'s SearchedTable<'s>,
    frame: &Frame<'s>,
    request: &Request<'s>,
    lexical: &'s Lexical<'s>,
    wanted: usize,
    needed: Option<&Ident>,
) -> Result<Vec<Matches<'s>>> {
    let scope =
        needed.map_or_else(|| frame.scope.clone(), |column| frame.scope.with_value_in(column));
    let mut all = Vec::new();
    for text in &request.texts {
        all.push(Box::pin(Matches::prepare(table, lexical, scope.clone(), text, wanted)).await?);
    }
    Ok(all)
}

async fn run(
    table: &SearchedTable<'_>,
    frame: &Frame<'_>,
    plans: &mut [Plan<'_>],
    limit: usize,
) -> Result<Vec<Found>> {
    let is_cloudberry = table.profile.is_cloudberry();
    let mut all: Vec<Found> = plans.iter().map(|_| Found::default()).collect();
    let mut open: Vec<_> = plans.iter_mut().zip(&mut all).collect();
    while !open.is_empty() {
        let (mut batch, mut places) = (Vec::new(), Vec::new());
        for (plan, found) in &mut open {
            let (tuning, statement) = (plan.tuning(), plan.statement(frame, limit));
            found.sql = statement.text().to_owned();
            batch.extend(tuning.apply(is_cloudberry));
            let place = batch.len();
            batch.push(statement.within(table.context.limits));
            batch.extend(tuning.reset(is_cloudberry));
            places.push((place, tuning));
        }
        let mut tables = table.read(batch).await?;
        let mut again = Vec::new();
        for ((plan, found), (place, tuning)) in open.into_iter().zip(places) {
            let before = place.checked_sub(1).and_then(|place| tables.get(place));
            found.settings = before.map(|set| tuning.applied(set)).unwrap_or_default();
            found.table = tables
                .get_mut(place)
                .map(std::mem::take)
                .ok_or_else(|| Error::internal("a search gave no result"))?;
            found.notices = plan.notices(frame, &found.table)?;
            if plan.retry(frame, &found.table)? {
                again.push((plan, found));
            }
        }
        open = again;
    }
    Ok(all)
}
