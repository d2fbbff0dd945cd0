//! Runs a request: all of its queries together, and again those whose rankings stopped short.

use serde_json::{Map, Value};

use super::Memory;
use super::frame::Frame;
use super::lexical::Matches;
use super::plan::{Dense, Plan};
use super::semantic::{Nearest, VectorColumn};
use super::table::OpenTable;
use super::{Context, Lexical, Ranking, Request, Semantic, report};
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::{Output, Table};
use pgwright_runtime::sql::Ident;
use pgwright_runtime::{Error, Result};

/// What one query's last attempt gave.
#[derive(Default)]
pub(super) struct Found {
    pub table: Table,
    pub sql: String,
    pub settings: Map<String, Value>,
    pub notices: Vec<String>,
}

/// Answers a search tool's call.
pub async fn search(call: &Call, memory: &Memory, request: &Request<'_>) -> Result<Output> {
    let context = Context::of(call, memory)?;
    if !matches!(request.ranking, Ranking::Lexical(_)) {
        // Without pgvector, that is the cause, whatever else is missing.
        context.database.require_extension("vector").await?;
    }
    if let Some(opened) = OpenTable::recall(context, request.target).await? {
        match answer(call, &opened, request).await {
            Err(error) if opened.is_outdated(&error).await => {}
            answered => return answered,
        }
    }
    Box::pin(async {
        answer(call, &OpenTable::open(context, request.target).await?, request).await
    })
    .await
}

async fn answer(call: &Call, opened: &OpenTable<'_>, request: &Request<'_>) -> Result<Output> {
    let mut frame = Frame::new(opened, request)?;
    let mut nearest = None;
    let mut plans = Vec::new();
    match &request.ranking {
        Ranking::Semantic(semantic) => {
            let dense =
                by_vector(opened, &frame, request, semantic, request.limit, &mut nearest).await?;
            plans.extend(dense.into_iter().map(Plan::Semantic));
        }
        Ranking::Lexical(lexical) => {
            let matches = by_text(opened, &frame, request, lexical, request.limit, None).await?;
            plans.extend(matches.into_iter().map(Plan::Lexical));
        }
        Ranking::Hybrid(semantic, lexical, fusion) => {
            // A wrong name is refused before anything is embedded.
            let text = &Matches::column(opened, lexical).await?.name;
            let vector = &VectorColumn::find(opened, semantic.column).await?.column.name;
            if frame.key.is_none() {
                frame.carry(text);
            }
            if frame.key.is_none() || fusion.shows_distance {
                frame.carry(vector);
            }
            let dense =
                by_vector(opened, &frame, request, semantic, fusion.candidates, &mut nearest)
                    .await?;
            let needed = fusion.shows_distance.then_some(vector);
            let matches =
                by_text(opened, &frame, request, lexical, fusion.candidates, needed).await?;
            plans.extend(
                dense
                    .into_iter()
                    .zip(matches)
                    .map(|(dense, matches)| Plan::Hybrid(dense, matches, *fusion)),
            );
        }
    }
    let found = run(opened, &frame, &mut plans, request.limit).await?;
    found.iter().take(1).for_each(|found| call.note_sql(&found.sql));
    Ok(report::output(request, &frame, &plans, found, call.format()))
}

/// The ranking by vector of each query. They share `nearest`, which this fills in.
async fn by_vector<'s: 'n, 'n>(
    opened: &'s OpenTable<'_>,
    frame: &Frame<'_>,
    request: &Request<'_>,
    semantic: &'s Semantic<'_>,
    wanted: usize,
    nearest: &'n mut Option<Nearest<'s>>,
) -> Result<Vec<Dense<'n>>> {
    let nearest = nearest.insert(Nearest::new(opened, semantic, wanted).await?);
    let queries = nearest.queries(opened, &request.texts).await?;
    let Some((sample, _)) = queries.first() else { return Ok(Vec::new()) };
    let effort = nearest.first_effort(opened, frame, sample).await?;
    let nearest = &*nearest;
    Ok(queries
        .into_iter()
        .map(|(query, dimensions)| Dense { nearest, query, dimensions, effort })
        .collect())
}

/// The ranking by text of each query, among the rows that have a value in the `needed` column.
async fn by_text<'s>(
    opened: &'s OpenTable<'s>,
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
        all.push(Box::pin(Matches::prepare(opened, lexical, scope.clone(), text, wanted)).await?);
    }
    Ok(all)
}

async fn run(
    opened: &OpenTable<'_>,
    frame: &Frame<'_>,
    plans: &mut [Plan<'_>],
    limit: usize,
) -> Result<Vec<Found>> {
    let is_cloudberry = opened.profile.is_cloudberry();
    let mut all: Vec<Found> = plans.iter().map(|_| Found::default()).collect();
    let mut open: Vec<_> = plans.iter_mut().zip(&mut all).collect();
    while !open.is_empty() {
        let (mut batch, mut places) = (Vec::new(), Vec::new());
        for (plan, found) in &mut open {
            let (tuning, statement) = (plan.tuning(), plan.statement(frame, limit));
            found.sql = statement.text().to_owned();
            batch.extend(tuning.apply(is_cloudberry));
            let place = batch.len();
            batch.push(statement.within(opened.context.limits));
            batch.extend(tuning.reset(is_cloudberry));
            places.push((place, tuning));
        }
        let mut tables = opened.read(batch).await?;
        let mut again = Vec::new();
        for ((plan, found), (place, tuning)) in open.into_iter().zip(places) {
            let before = place.checked_sub(1).and_then(|place| tables.get(place));
            found.settings = before.map(|table| tuning.applied(table)).unwrap_or_default();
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
