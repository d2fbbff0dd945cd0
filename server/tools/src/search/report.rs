//! A search's result: the rows of each query, and what was searched.

use pgwright_language::model::Format;
use serde_json::{Map, Value};

use super::frame::Frame;
use super::plan::Plan;
use super::request::{Lexical, Ranking, Request};
use pgwright_runtime::abridged;
use pgwright_runtime::result::{Group, Output, Table};

const MAX_TITLE_CHARS: usize = 200;

/// What one query's last attempt gave.
#[derive(Default)]
pub(super) struct Found {
    pub table: Table,
    pub sql: String,
    pub settings: Map<String, Value>,
    pub notices: Vec<String>,
}

pub(super) fn output(
    request: &Request<'_>,
    frame: &Frame<'_>,
    plans: &[Plan<'_>],
    found: Vec<Found>,
    format: Format,
) -> Output {
    let mut output = Output { notices: notices(&request.texts, &found), ..Output::default() };
    let has_several = plans.len() > 1;
    let mut searches: Vec<_> = plans
        .iter()
        .zip(&found)
        .map(|(plan, found)| describe(request, frame, plan, found))
        .collect();
    // What all the queries share is said once; a group holds only what is its own.
    let mut shared = searches.first().cloned().unwrap_or_default();
    shared.retain(|key, value| searches.iter().all(|search| search.get(key) == Some(value)));
    searches.iter_mut().for_each(|search| search.retain(|key, _| !shared.contains_key(key)));
    let shared_sql = found.first().map(|found| found.sql.clone()).unwrap_or_default();

    let texts =
        request.texts.iter().map(|text| Some(abridged(text, MAX_TITLE_CHARS))).chain([None]);
    for (((plan, found), search), text) in plans.iter().zip(found).zip(searches).zip(texts) {
        let Found { mut table, sql, .. } = found;
        table.keep_columns(
            frame.payload.len() + if request.include_scores { plan.scores() } else { 0 },
        );
        let mut details = Map::new();
        let has_own_sql = request.include_sql && sql != shared_sql;
        details.extend(has_own_sql.then(|| ("sql".to_owned(), sql.into())));
        details.extend((!search.is_empty()).then(|| ("search".to_owned(), search.into())));
        let title = text
            .filter(|_| has_several || format == Format::Markdown)
            .map(|text| format!("Results for {text}"));
        output.groups.push(Group { title, table, details, ..Group::default() });
    }
    if format == Format::Markdown {
        output.facts.insert("approximate".into(), plans.iter().any(Plan::is_approximate).into());
        let told = ["metric", "ranker", "matched_with", "widened"].into_iter();
        output
            .facts
            .extend(told.filter_map(|key| Some((key.to_owned(), shared.get(key)?.clone()))));
    }
    output.details.extend(request.include_sql.then(|| ("sql".to_owned(), shared_sql.into())));
    output.details.insert("search".to_owned(), shared.into());
    output
}

/// A notice that holds for every query is given once, and any other after its query's text.
fn notices(texts: &[&str], all: &[Found]) -> Vec<String> {
    let is_shared = |notice: &&String| all.iter().all(|found| found.notices.contains(notice));
    let shared = all.iter().take(1).flat_map(|found| &found.notices).filter(is_shared).cloned();
    let own = all.iter().zip(texts).flat_map(|(found, text)| {
        let own = found.notices.iter().filter(move |notice| !is_shared(notice));
        own.map(move |notice| format!("{}: {notice}", abridged(text, MAX_TITLE_CHARS)))
    });
    shared.chain(own).collect()
}

/// One query's `search` object.
fn describe(
    request: &Request<'_>,
    frame: &Frame<'_>,
    plan: &Plan<'_>,
    found: &Found,
) -> Map<String, Value> {
    let mode = match request.ranking {
        Ranking::Semantic(_) => "vector",
        Ranking::Lexical(Lexical::Keywords(_)) => "fulltext",
        Ranking::Lexical(Lexical::Trigrams { .. }) => "trigram",
        Ranking::Hybrid(..) => "hybrid",
    };
    let mut search = Map::new();
    search.insert("mode".into(), mode.into());
    search.insert("schema".into(), frame.source.schema.name().into());
    search.insert("table".into(), frame.source.name.name().into());
    search.insert("limit".into(), request.limit.into());
    search.insert("filters".into(), request.filters.len().into());
    plan.report(frame, &mut search);
    if !request.include_scores {
        search.retain(|key, _| {
            !["distance_column", "score_column"].contains(&key.as_str())
                && !key.ends_with("rank_column")
        });
    }
    if !found.settings.is_empty() {
        search.insert("settings".into(), found.settings.clone().into());
    }
    search.insert("approximate".into(), plan.is_approximate().into());
    search
}
