//! Full-text search: decides which rows match a query, and how they are scored.

mod bm25;
mod corpus;
mod document;
mod prune;
mod terms;

use serde_json::{Map, Value, json};

use bm25::Bm25;
use corpus::{Corpus, Frequencies};
use document::Document;
use prune::Candidates;
use terms::{Parsed, Term, any_of};

use super::compose::{Part, emit, statement};
use super::frame::Frame;
use super::request::{Keywords, MatchMode, QueryMode, Ranker};
use super::scope::Scope;
use super::source::Column;
use super::table::SearchedTable;
use pgwright_runtime::sql::{Bind, Builder};
use pgwright_runtime::{Error, Result, nearest};

const MAX_TERMS: usize = 500;
/// Under [`MatchMode::AnyUncommon`], a term in more than this share of the rows is dropped.
const COMMON_PERCENT: f64 = 40.0;
/// How many documents a pruned search scores: at least this, and this many for each row wanted.
const MIN_BUDGET: usize = 1_500;
const BUDGET_PER_ROW: usize = 20;

/// One query, ready to run.
pub(super) struct KeywordSearch<'s> {
    request: &'s Keywords<'s>,
    column: &'s Column,
    document: Document<'s>,
    reading: Reading,
    bm25: Option<Bm25>,
    is_estimated: bool,
    wanted: usize,
    pruned: Option<Candidates>,
    pub notices: Vec<String>,
}

/// What a pruned search found: how many rows it scored, and the lowest score among those it kept.
#[derive(Clone, Copy, Default)]
pub(super) struct Scored {
    pub count: usize,
    pub lowest_kept: f64,
}

/// How a query was understood.
#[derive(Default)]
struct Reading {
    /// The `tsquery` that rows must match; empty if there is nothing to look for.
    matching: String,
    is_any: bool,
    widened: bool,
    widening_refused: bool,
    /// The terms that were too common to search for.
    dropped: Vec<String>,
}

impl<'s> KeywordSearch<'s> {
    /// The column that `request` names.
    pub fn column(table: &'s SearchedTable<'_>, request: &Keywords<'_>) -> Result<&'s Column> {
        table
            .source()
            .column_of(request.column, "text", |column| column.is_text() || column.is_tsvector())
    }

    pub async fn prepare(
        table: &'s SearchedTable<'s>,
        request: &'s Keywords<'s>,
        scope: &Scope<'_>,
        text: &str,
        wanted: usize,
    ) -> Result<Self> {
        let column = Self::column(table, request)?;
        let text = &match request.query_mode {
            QueryMode::Websearch => terms::without_stray_operators(text),
            QueryMode::Plain | QueryMode::Phrase => text.to_owned(),
        };
        let (language, strict) = parse_in_database(table, request, text).await?;
        let document = Document::new(table.source(), column, &language);
        let corpus = Corpus { table, document: &document };
        let parsed = terms::parse(&strict);
        if parsed.terms.len() > MAX_TERMS {
            return Err(Error::invalid(format!(
                "a query can have at most {MAX_TERMS} distinct words"
            )));
        }
        let is_bm25 = request.ranker == Ranker::Bm25;
        let frequencies = match parsed.terms.as_slice() {
            terms if is_bm25 && !terms.is_empty() => corpus.frequencies(terms).await?,
            _ => Frequencies::default(),
        };
        let reading = match request.match_mode {
            _ if strict.is_empty() => Reading::default(),
            MatchMode::AnyUncommon => {
                let with_text = scope.with_text_in(&column.name);
                Reading::uncommon(
                    &parsed.terms,
                    &corpus.count(&parsed.terms, scope, &with_text).await?,
                )
            }
            mode => {
                let has_operator = has_typed_operator(text, request.query_mode, &parsed);
                let can_widen = has_operator || parsed.terms.len() > 1;
                let wants_any = match mode {
                    MatchMode::AllThenAny => can_widen && !corpus.has_match(&strict, scope).await?,
                    mode => mode == MatchMode::Any,
                };
                let is_any = wants_any && !has_operator;
                Reading {
                    matching: if is_any { any_of(&parsed.terms) } else { strict },
                    is_any,
                    widened: is_any && mode == MatchMode::AllThenAny,
                    widening_refused: wants_any && has_operator,
                    dropped: Vec::new(),
                }
            }
        };
        let mut bm25 = None;
        if is_bm25 && !reading.matching.is_empty() {
            let counted = parsed.terms.iter().zip(frequencies.of_terms.iter().copied());
            let kept = counted.filter(|(term, _)| !reading.dropped.contains(&term.lexeme));
            let length = if frequencies.documents > 0.0 {
                corpus.average_length(frequencies.documents).await?
            } else {
                1.0
            };
            bm25 = Some(Bm25::new(kept, frequencies.documents, length));
        }
        let notices = reading
            .notice()
            .into_iter()
            .chain(document.notice(table.source()))
            .chain(document.language_notice())
            .collect();
        let is_estimated = frequencies.is_estimated;
        let mut search = Self {
            request,
            column,
            document,
            reading,
            bm25,
            is_estimated,
            wanted,
            pruned: None,
            notices,
        };
        search.prune(wanted as f64, search.budget() as f64);
        Ok(search)
    }

    /// Whether only the likeliest matches are scored, so that their number must be checked.
    pub fn is_pruned(&self) -> bool {
        self.pruned.is_some()
    }

    /// Takes in more candidates, unless enough were scored or the best are out of the others' reach.
    /// There may be too few because of a filter, or because the terms avoid each other.
    pub fn broaden(&mut self, scored: Scored) -> bool {
        let (Some(pruned), Some(bm25)) = (&self.pruned, &self.bm25) else { return false };
        let is_certain = scored.count >= self.wanted && scored.lowest_kept >= pruned.ceiling;
        if is_certain || scored.count >= self.budget() / 3 {
            return false;
        }
        let shortfall = pruned.share * bm25.documents / scored.count.max(1) as f64;
        let most = self.budget() as f64 * shortfall.max(1.0);
        self.prune(most / 2.0, most);
        true
    }

    pub fn is_approximate(&self) -> bool {
        self.is_pruned() || self.is_estimated
    }

    /// Writes `SELECT … FROM … WHERE …` for the scored matches.
    pub fn select(
        &self,
        sql: &mut Builder,
        frame: &Frame<'_>,
        scope: &Scope<'_>,
        selection: impl Part,
    ) {
        let (source, document, carried) = (frame.source, &self.document, frame.carried_list());
        let matching =
            self.pruned.as_ref().map_or(&self.reading.matching, |pruned| &pruned.matching);
        if matching.is_empty() {
            return emit!(
                sql,
                "SELECT ",
                carried,
                "0::float8",
                selection,
                " FROM ",
                source,
                " WHERE false",
                scope
            );
        }
        let query = (sql.declare(Bind::text(matching)), "::tsquery");
        let Some(bm25) = &self.bm25 else {
            let ranker =
                if self.request.ranker == Ranker::TsRank { "ts_rank(" } else { "ts_rank_cd(" };
            emit!(sql, "SELECT ", carried, ranker, document, ", ", query, ")", selection);
            return emit!(sql, " FROM ", source, " WHERE ", document, " @@ ", query, scope);
        };
        let words = source.unused_name("words");
        emit!(sql, "SELECT ", carried, bm25.score(&words), selection);
        // `OFFSET 0` has each document fetched or parsed once, however often the score reads it.
        emit!(
            sql,
            " FROM (SELECT ",
            carried,
            bm25::marked(document),
            " AS ",
            words,
            " FROM ",
            source
        );
        if self.may_be_indexed(frame) || document.is_stored() {
            emit!(sql, " WHERE ", document, " @@ ", query, scope, " OFFSET 0) documents");
        } else {
            emit!(sql, " WHERE true", scope, " OFFSET 0) documents WHERE ", words, " @@ ", query);
        }
    }

    /// Adds what was searched to a result's `search` object.
    pub fn report(&self, search: &mut Map<String, Value>) {
        let Self { request, reading, .. } = self;
        let entries = [
            ("text_column", self.column.name.name().into()),
            ("language", request.language.into()),
            ("query_mode", json!(request.query_mode)),
            ("match_mode", json!(request.match_mode)),
            ("matched_with", if reading.is_any { "any" } else { "all" }.into()),
            ("widened", reading.widened.into()),
            ("widening_refused", reading.widening_refused.into()),
            ("ranker", json!(request.ranker)),
        ];
        search.extend(entries.map(|(key, value): (&str, Value)| (key.to_owned(), value)));
        search.extend(
            self.document.index.map(|index| ("text_index".to_owned(), index.name.as_str().into())),
        );
        if request.match_mode == MatchMode::AnyUncommon {
            search.insert("dropped_terms".into(), json!(reading.dropped));
        }
    }

    fn may_be_indexed(&self, frame: &Frame<'_>) -> bool {
        self.document.index.is_some() || frame.source.is_opaque()
    }

    /// How many documents should be scored.
    fn budget(&self) -> usize {
        MIN_BUDGET.max(BUDGET_PER_ROW * self.wanted)
    }

    fn prune(&mut self, least: f64, most: f64) {
        let narrow = |bm25: &Bm25| {
            prune::candidates(&bm25.weighted(), least / bm25.documents, most / bm25.documents)
        };
        self.pruned = self.bm25.as_ref().filter(|_| self.reading.is_any).and_then(narrow);
    }
}

impl Reading {
    /// Any term that some rows have, but not too many; failing that, the rarest that occurs.
    fn uncommon(terms: &[Term], among: &Frequencies) -> Self {
        let occurring =
            || terms.iter().zip(among.of_terms.iter().copied()).filter(|(_, count)| *count > 0.0);
        let is_uncommon =
            |(_, count): &(&Term, f64)| count * 100.0 <= among.documents * COMMON_PERCENT;
        let mut kept: Vec<_> = occurring().filter(is_uncommon).map(|(term, _)| term).collect();
        if kept.is_empty() {
            let rarest = occurring().min_by_key(|(term, count)| (*count as u64, &term.lexeme));
            kept.extend(rarest.map(|(term, _)| term));
        }
        let dropped = occurring()
            .filter(|(term, _)| !kept.contains(term))
            .map(|(term, _)| term.lexeme.clone());
        Self { dropped: dropped.collect(), matching: any_of(kept), is_any: true, ..Self::default() }
    }

    fn notice(&self) -> Option<String> {
        let notice = if self.widened {
            "No row has every term, so rows with any of them were ranked."
        } else if self.widening_refused {
            "The query has a phrase or a negation, so it was not widened to any term."
        } else if self.matching.is_empty() && self.is_any {
            "No row has any of the query's words."
        } else if self.matching.is_empty() {
            "The query has only stop words, so no keyword was searched for."
        } else {
            return None;
        };
        Some(notice.to_owned())
    }
}

/// The configuration's name as PostgreSQL prints it, and the query as a `tsquery`.
async fn parse_in_database(
    table: &SearchedTable<'_>,
    request: &Keywords<'_>,
    text: &str,
) -> Result<(String, String)> {
    let parser = match request.query_mode {
        QueryMode::Websearch => "websearch_to_tsquery",
        QueryMode::Plain => "plainto_tsquery",
        QueryMode::Phrase => "phraseto_tsquery",
    };
    let language = (Bind::text(request.language), "::regconfig");
    let parse = statement!("SELECT ", language, ", ", parser, "($1, ", Bind::text(text), "::text)");
    match table.fetch(parse).await {
        Ok(parsed) => Ok((parsed.one()?.get(0)?, parsed.one()?.get(1)?)),
        Err(error)
            if ["42704", "42602", "42601", "3F000"]
                .iter()
                .any(|state| error.has_sqlstate(state)) =>
        {
            let known =
                table.fetch(statement!("SELECT cfgname FROM pg_catalog.pg_ts_config")).await?;
            Err(Error::invalid("`language` is not a text search configuration of this database")
                .with_suggestions(&nearest(
                    request.language,
                    known.rows().filter_map(|row| row.text(0)),
                ))
                .with_hint("pg_ts_config lists them; `simple` suits any language."))
        }
        Err(error) => Err(error),
    }
}

/// Whether the caller asked for a phrase or a negation. A hyphenated word parses to a phrase too.
fn has_typed_operator(text: &str, mode: QueryMode, parsed: &Parsed) -> bool {
    let asked_for_phrase = mode == QueryMode::Phrase || text.contains('"');
    parsed.has_negation || parsed.has_phrase && asked_for_phrase
}
