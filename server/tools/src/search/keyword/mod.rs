//! Full-text search: decides which rows match a query, and how they are scored.

mod bm25;
mod corpus;
mod document;
mod feedback;
mod prune;
mod reading;
mod terms;

use serde_json::{Map, Value, json};

use bm25::Bm25;
use corpus::{Corpus, Frequencies};
use document::Document;
use prune::Candidates;
use reading::Reading;
use terms::{Term, any_of};

use super::compose::{Part, emit, once, statement};
use super::frame::Frame;
use super::questions::{Answers, Questions};
use super::request::{Keywords, MatchMode, QueryMode, Ranker};
use super::scope::Scope;
use super::source::Column;
use super::table::SearchedTable;
use pgwright_runtime::result::Table;
use pgwright_runtime::sql::{Bind, Builder, Ident};
use pgwright_runtime::{Error, Result};

const MAX_TERMS: usize = 500;
/// How many documents a pruned search scores: at least this, and this many for each row wanted.
const MIN_BUDGET: usize = 1_500;
const BUDGET_PER_ROW: usize = 20;
/// Each further attempt takes in this many times the candidates, so that the attempts end.
const LEAST_GROWTH: f64 = 2.0;

/// One query, ready to run.
pub(super) struct KeywordSearch<'s> {
    table: &'s SearchedTable<'s>,
    request: &'s Keywords<'s>,
    column: &'s Column,
    document: Document<'s>,
    terms: Vec<Term>,
    /// The terms that the best rows of a first search added.
    borrowed: Option<Vec<Term>>,
    reading: Reading,
    bm25: Option<Bm25>,
    is_estimated: bool,
    /// About how many documents pass the filters.
    searched: f64,
    wanted: usize,
    pruned: Option<Candidates>,
}

/// What a pruned search found: how many rows it scored, and the lowest score among those it kept.
#[derive(Clone, Copy, Default)]
pub(super) struct Scored {
    pub count: usize,
    pub lowest_kept: f64,
}

impl<'s> KeywordSearch<'s> {
    /// The column that `request` names. This also checks its language.
    pub fn column(table: &'s SearchedTable<'_>, request: &Keywords<'_>) -> Result<&'s Column> {
        let fits = |column: &Column| column.is_text() || column.is_tsvector();
        let column = table.source().column_of(request.column, "text", fits)?;
        table.source().language(request.language).map(|_| column)
    }

    /// Asks how the database reads `text` and how common its terms are. The answers make the search.
    pub fn ask(
        table: &'s SearchedTable<'s>,
        request: &'s Keywords<'s>,
        scope: &Scope<'_>,
        text: &str,
        wanted: usize,
        questions: &mut Questions,
    ) -> Result<impl FnOnce(&Answers) -> Result<Self> + use<'s>> {
        let (source, column) = (table.source(), Self::column(table, request)?);
        let (parser, text) = match request.query_mode {
            QueryMode::Websearch => ("websearch_to_tsquery(", terms::without_stray_operators(text)),
            QueryMode::Plain => ("plainto_tsquery(", text.to_owned()),
            QueryMode::Phrase => ("phraseto_tsquery(", text.to_owned()),
        };
        let document = Document::new(source, column, source.language(request.language)?);
        let corpus = Corpus { table, document: &document };
        let query = || (parser, document.configuration(), ", ", (Bind::text(&text), "::text)"));
        let is_bm25 = request.ranker == Ranker::Bm25;
        let parse = questions.ask(match is_bm25 {
            true => corpus.count_terms(query(), None),
            false => statement!("SELECT ", query(), "::text, NULL"),
        });
        let size = is_bm25.then(|| Corpus::size(table, &document, questions));
        let may_prune = is_bm25 && request.match_mode != MatchMode::All;
        let passing =
            corpus.estimate(scope).filter(|_| may_prune).map(|asked| questions.ask(asked));
        let has_match = (request.match_mode == MatchMode::AllThenAny)
            .then(|| questions.ask(corpus.has_match(query(), scope)));
        let in_scope = (request.match_mode == MatchMode::AnyUncommon).then(|| {
            let documents = corpus.count(&scope.with_text_in(&column.name));
            [corpus.count_terms(query(), Some(scope)), documents].map(|asked| questions.ask(asked))
        });

        Ok(move |answers: &Answers| {
            let row = |question| answers.to(question)?.one();
            let strict: String = row(parse)?.get(0)?;
            let parsed = terms::parse(&strict);
            if parsed.terms.len() > MAX_TERMS {
                let message = format!("a query can have at most {MAX_TERMS} distinct words");
                return Err(Error::invalid(message));
            }
            let reading = match in_scope {
                _ if strict.is_empty() => Reading::default(),
                Some([terms, documents]) => {
                    let among = Frequencies::read(row(terms)?.text(1))?;
                    Reading::uncommon(&parsed.terms, &among, row(documents)?.get(0)?)
                }
                None => {
                    let has_match = has_match.map_or(Ok(false), |asked| row(asked)?.get(0))?;
                    Reading::new(request, &text, strict, &parsed, has_match)
                }
            };
            let mut terms = parsed.terms;
            terms.retain(|term| !reading.dropped.contains(&term.lexeme));
            let frequencies = Frequencies::read(row(parse)?.text(1))?;
            let size = size.map(|size| size(answers)).transpose()?;
            let bm25 = size.map(|size| {
                let mut bm25 = Bm25::new(size.documents, size.average_length);
                for Term { quoted, repeats, .. } in &terms {
                    bm25.add(quoted, *repeats as f64, frequencies.of(quoted));
                }
                bm25
            });
            let passing = passing.map_or(Ok(f64::MAX), |asked| row(asked)?.get(0))?;
            let mut search = Self {
                searched: size.map_or(0.0, |size| size.documents).min(passing).max(1.0),
                table,
                request,
                column,
                document,
                terms,
                borrowed: None,
                reading,
                bm25,
                is_estimated: frequencies.is_estimated()
                    || size.is_some_and(|size| size.is_estimated),
                wanted,
                pruned: None,
            };
            search.prune(wanted as f64, search.budget() as f64);
            Ok(search)
        })
    }

    /// The column that a row's words come from.
    pub fn words_column(&self) -> &'s Ident {
        &self.document.column.name
    }

    /// The search `best`, which shows [`Self::words_column`], with what [`Self::borrow`] reads.
    pub fn lending(&self, best: impl Part) -> impl Part {
        feedback::lending(Corpus { table: self.table, document: &self.document }, best)
    }

    /// Adds the words that weigh most in the best rows. Together they weigh as much as the query's.
    pub fn borrow(&mut self, best: &Table) -> Result<()> {
        let (Some(bm25), Some(row)) = (&mut self.bm25, best.rows().next()) else { return Ok(()) };
        let own = self.terms.iter().map(|term| term.repeats).sum::<usize>().max(1);
        let first = best.columns.len().saturating_sub(feedback::COLUMNS);
        let mut borrowed = feedback::borrow(bm25, row, first, own as f64)?;
        borrowed.retain(|term| self.terms.iter().all(|own| own.quoted != term.quoted));
        // What the caller demanded of every row still holds.
        if !self.reading.has_operator && self.request.match_mode != MatchMode::All {
            let matching = any_of(self.terms.iter().chain(&borrowed));
            self.reading = Reading { matching, is_any: true, ..Reading::default() };
        }
        self.borrowed = Some(borrowed);
        self.prune(self.wanted as f64, self.budget() as f64);
        Ok(())
    }

    pub fn notices(&self) -> Vec<String> {
        let (source, document) = (self.table.source(), &self.document);
        let notices = [self.reading.notice(), document.notice(source), document.language_notice()];
        notices.into_iter().flatten().collect()
    }

    /// Whether only the likeliest matches are scored, so that their number must be checked.
    pub fn is_pruned(&self) -> bool {
        self.pruned.is_some()
    }

    /// Takes in more candidates, unless enough were scored or the best are out of the others' reach.
    /// There may be too few because of a filter, or because the terms avoid each other.
    pub fn broaden(&mut self, scored: Scored) -> bool {
        let Some(pruned) = &self.pruned else { return false };
        let is_certain = scored.count >= self.wanted && scored.lowest_kept >= pruned.ceiling;
        if is_certain || scored.count >= self.budget() / 3 {
            return false;
        }
        let shortfall = pruned.share * self.searched / scored.count.max(1) as f64;
        let (tried, most) = (pruned.share, self.budget() as f64 * shortfall.max(1.0));
        let least = (most / 2.0).max(LEAST_GROWTH * tried * self.searched);
        self.prune(least, most.max(least));
        // The terms may allow no wider choice short of all their matches.
        self.pruned.take_if(|pruned| pruned.share < LEAST_GROWTH * tried);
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
        if let Some(score) =
            bm25.lone_score(matching, document, query).filter(|_| document.is_stored())
        {
            emit!(sql, "SELECT ", carried, score, selection, " FROM ", source);
            return emit!(sql, " WHERE ", document, " @@ ", query, scope);
        }
        let [words, length] = ["words", "length"].map(|name| source.unused_name(name));
        if source.shape.is_in_citus {
            emit!(sql, "SELECT ", carried, bm25.score(&words, Some(&length)), selection);
            emit!(sql, " FROM ", source, ", ", once(bm25::marked(document), "words", &words));
            emit!(sql, ", ", once(bm25::length(&words), "length", &length));
            return emit!(sql, " WHERE ", document, " @@ ", query, scope);
        }
        emit!(sql, "SELECT ", carried, bm25.score(&words, None), selection);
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
        if let Some(borrowed) = &self.borrowed {
            let lexemes = borrowed.iter().map(|term| term.lexeme.as_str());
            search.insert("expanded_with".into(), lexemes.collect());
        }
        if request.match_mode == MatchMode::AnyUncommon {
            search.insert("dropped_terms".into(), json!(reading.dropped));
        }
    }

    fn may_be_indexed(&self, frame: &Frame<'_>) -> bool {
        self.document.index.is_some() || frame.source.is_opaque()
    }

    /// How many documents should be scored.
    fn budget(&self) -> usize {
        // With many more terms, those that a document has say more of its score.
        MIN_BUDGET.max(BUDGET_PER_ROW * self.wanted) / if self.borrowed.is_some() { 2 } else { 1 }
    }

    fn prune(&mut self, least: f64, most: f64) {
        let narrow = |bm25: &Bm25| {
            prune::candidates(&bm25.weighted(), least / self.searched, most / self.searched)
        };
        self.pruned = self.bm25.as_ref().filter(|_| self.reading.is_any).and_then(narrow);
    }
}
