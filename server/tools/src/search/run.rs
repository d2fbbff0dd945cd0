//! Runs a request: its questions, then all of its queries together, and again those that stopped short.

use super::frame::Frame;
use super::lexical::Matches;
use super::memory::Memory;
use super::plan::Plan;
use super::questions::Questions;
use super::report::{self, Found};
use super::request::{Lexical, Ranking, Request};
use super::semantic::{Gaps, Nearest};
use super::table::{Context, SearchedTable};
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::Output;
use pgwright_runtime::sql::Statement;
use pgwright_runtime::{Error, Result};

/// Answers a search tool's call.
pub(super) async fn search(call: &Call, memory: &Memory, request: &Request<'_>) -> Result<Output> {
    let context = Context::of(call, memory)?;
    // Without its extension, that is the cause, whatever else is missing.
    if request.ranking.semantic().is_some() {
        context.database.require_extension("vector").await?;
    }
    if let Some(Lexical::Trigrams { .. }) = request.ranking.lexical() {
        context.database.require_extension("pg_trgm").await?;
    }
    if let Some(table) = SearchedTable::recall(context, request.target).await? {
        match Box::pin(answer(call, &table, request)).await {
            Err(error) if table.is_outdated(&error).await => {}
            answered => return answered,
        }
    }
    let table = Box::pin(SearchedTable::open(context, request.target)).await?;
    Box::pin(answer(call, &table, request)).await
}

async fn answer(call: &Call, table: &SearchedTable<'_>, request: &Request<'_>) -> Result<Output> {
    let mut frame = Frame::new(table, request)?;
    let ranking = &request.ranking;
    let fusion = ranking.fusion();
    let wanted = fusion.map_or(request.limit, |fusion| fusion.candidates);
    // A wrong name is refused before anything is embedded.
    let text = ranking.lexical().map(|lexical| Matches::column(table, lexical)).transpose()?;
    let nearest = ranking.semantic().map(|semantic| Nearest::new(table, &frame, semantic, wanted));
    let nearest = nearest.transpose()?;
    let vector = nearest.as_ref().map(|nearest| &nearest.vectors.column.name);
    let mut text_scope = frame.scope.clone();
    if let (Some(fusion), Some(text), Some(vector)) = (fusion, text, vector) {
        if frame.key.is_none() {
            frame.carry(&text.name);
        }
        if frame.key.is_none() || fusion.shows_distance {
            frame.carry(vector);
        }
        if fusion.shows_distance {
            text_scope = text_scope.with_value_in(vector);
        }
    }

    let mut questions = Questions::default();
    let by_text = (ranking.lexical())
        .map(|lexical| {
            Matches::ask(table, lexical, text_scope, &request.texts, wanted, &mut questions)
        })
        .transpose()?;
    let mut by_vector = None;
    if let Some(nearest) = &nearest {
        let rankings = nearest.rankings(table, &request.texts).await?;
        by_vector = Some(nearest.ask(table, &frame, rankings, &mut questions));
    }
    let answers = questions.run(table).await?;
    let by_text = by_text.map_or(Ok(Vec::new()), |finish| finish(&answers))?.into_iter();
    let by_vector = by_vector.map_or(Ok(Vec::new()), |finish| finish(&answers))?.into_iter();
    let mut plans: Vec<_> = match *ranking {
        Ranking::Semantic(_) => by_vector.map(Plan::Semantic).collect(),
        Ranking::Lexical(_) => by_text.map(Plan::Lexical).collect(),
        Ranking::Hybrid(.., fusion) => by_vector
            .zip(by_text)
            .map(|(dense, words)| Plan::Hybrid(dense, words, fusion))
            .collect(),
    };

    let expands = fusion.is_some_and(|fusion| fusion.expands);
    if let Some(columns) = plans.first().filter(|_| expands).and_then(Plan::lent_columns) {
        let frame = frame.showing(&columns);
        let best = run(table, &frame, &mut plans, |plan| plan.lending(&frame), None).await?;
        plans.iter_mut().zip(best).try_for_each(|(plan, best)| plan.expand(&best.table))?;
    }
    let gaps = vector.map(|column| Gaps { table, frame: &frame, column });
    let statement =
        |plan: &Plan<'_>| plan.statement(&frame, request.limit).within(table.context.limits);
    let found = run(table, &frame, &mut plans, statement, gaps).await?;
    found.iter().take(1).for_each(|found| call.note_sql(&found.sql));
    Ok(report::output(request, &frame, &plans, found, call.format()))
}

/// Runs each plan's statement until its result will do. `gaps` are counted in the first round trip.
async fn run(
    table: &SearchedTable<'_>,
    frame: &Frame<'_>,
    plans: &mut [Plan<'_>],
    statement: impl Fn(&Plan<'_>) -> Statement,
    mut gaps: Option<Gaps<'_>>,
) -> Result<Vec<Found>> {
    let mut all: Vec<Found> = plans.iter().map(|_| Found::default()).collect();
    let mut open: Vec<_> = plans.iter_mut().zip(&mut all).collect();
    let mut gaps_notice = None;
    while !open.is_empty() {
        let mut batch: Vec<_> = gaps.and_then(Gaps::count).into_iter().collect();
        let counts_gaps = !batch.is_empty();
        let mut places = Vec::new();
        for (plan, found) in &mut open {
            let (tuning, statement) = (plan.tuning(), statement(plan));
            found.sql = statement.text().to_owned();
            found.settings = tuning.report();
            batch.extend(tuning.apply(table));
            places.push(batch.len());
            batch.push(statement);
            batch.extend(tuning.reset(table));
        }
        let mut results = table.read(batch).await?;
        if let Some(gaps) = gaps.take() {
            gaps_notice = gaps.notice(results.first().filter(|_| counts_gaps))?;
        }
        let mut again = Vec::new();
        for ((plan, found), place) in open.into_iter().zip(places) {
            found.table = (results.get_mut(place).map(std::mem::take))
                .ok_or_else(|| Error::internal("a search gave no result"))?;
            found.notices = plan.notices(frame, &found.table, gaps_notice.as_deref())?;
            if plan.retry(frame, &found.table)? {
                again.push((plan, found));
            }
        }
        open = again;
    }
    Ok(all)
}
