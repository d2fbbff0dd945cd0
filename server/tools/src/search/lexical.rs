//! Ranks rows by their text, with keywords or with trigrams.

use serde_json::{Map, Value};

use super::compose::{Part, emit, part};
use super::frame::Frame;
use super::keyword::{KeywordSearch, Scored};
use super::questions::{Answers, Questions};
use super::request::Lexical;
use super::scope::Scope;
use super::source::Column;
use super::table::SearchedTable;
use pgwright_runtime::Result;
use pgwright_runtime::sql::{Bind, Ident};

/// The text side of a search, for one query.
pub(super) struct Matches<'s> {
    matcher: Matcher<'s>,
    scope: Scope<'s>,
    wanted: usize,
    /// The name of the computed score, of which more is better.
    pub measure: Ident,
    /// The name of the number of rows that were scored, where it is needed.
    scored: Ident,
}

enum Matcher<'s> {
    Keywords(Box<KeywordSearch<'s>>),
    Trigrams { column: &'s Column, within: bool, schema: &'s Ident, text: &'s str },
}

impl<'s> Matches<'s> {
    /// The column that is searched. This also checks that it can be.
    pub fn column(table: &'s SearchedTable<'_>, request: &Lexical<'_>) -> Result<&'s Column> {
        match request {
            Lexical::Keywords(keywords) => KeywordSearch::column(table, keywords),
            Lexical::Trigrams { column, .. } => {
                table.source().column_of(column, "text", Column::is_text)
            }
        }
    }

    /// Asks what each text's search must know. The answers make the searches.
    pub fn ask(
        table: &'s SearchedTable<'s>,
        request: &'s Lexical<'s>,
        scope: Scope<'s>,
        texts: &[&'s str],
        wanted: usize,
        questions: &mut Questions,
    ) -> Result<impl FnOnce(&Answers) -> Result<Vec<Self>> + use<'s>> {
        let source = table.source();
        let (mut asked, mut matchers) = (Vec::new(), Vec::new());
        for &text in texts {
            match request {
                Lexical::Keywords(keywords) => {
                    asked.push(KeywordSearch::ask(
                        table, keywords, &scope, text, wanted, questions,
                    )?);
                }
                Lexical::Trigrams { within, .. } => {
                    let (column, within) = (Self::column(table, request)?, *within);
                    let schema = &table.extension("pg_trgm")?.schema;
                    matchers.push(Matcher::Trigrams { column, within, schema, text });
                }
            }
        }
        let measure = if asked.is_empty() { "score" } else { "rank" };
        Ok(move |answers: &Answers| {
            for finish in asked {
                matchers.push(Matcher::Keywords(Box::new(finish(answers)?)));
            }
            let matches = |matcher| Self {
                matcher,
                scope: scope.clone(),
                wanted,
                measure: source.unused_name(measure),
                scored: source.unused_name("scored"),
            };
            Ok(matchers.into_iter().map(matches).collect())
        })
    }

    /// A `FROM` item: the best rows and their scores.
    pub fn best(&self, frame: &Frame<'_>) -> impl Part {
        part(move |sql| {
            let count = self.scored().map(|name| (", count(*) OVER () AS ", name));
            let selection = (" AS ", &self.measure, count);
            emit!(sql, "(");
            match &self.matcher {
                Matcher::Keywords(search) => search.select(sql, frame, &self.scope, selection),
                Matcher::Trigrams { column, within, schema, text } => {
                    let (function, operator) = if *within {
                        (".word_similarity(", ".%>) ")
                    } else {
                        (".similarity(", ".%) ")
                    };
                    let (query, column) =
                        ((sql.declare(Bind::text(*text)), "::text"), (&column.name, "::text"));
                    emit!(
                        sql,
                        "SELECT ",
                        frame.carried_list(),
                        schema,
                        function,
                        query,
                        ", ",
                        column,
                        ")",
                        selection
                    );
                    emit!(
                        sql,
                        " FROM ",
                        frame.source,
                        " WHERE ",
                        column,
                        " OPERATOR(",
                        schema,
                        operator,
                        query,
                        self.scope
                    );
                }
            }
            emit!(sql, " ", self.order(frame), " LIMIT ", self.wanted, ") best");
        })
    }

    /// The order of [`Self::best`].
    pub fn order(&self, frame: &Frame<'_>) -> impl Part {
        ("ORDER BY ", &self.measure, " DESC", frame.tie_breaks())
    }

    /// The key of a result's `search` object that names [`Self::measure`].
    pub fn measure_key(&self) -> &'static str {
        if self.keywords().is_some() { "rank_column" } else { "score_column" }
    }

    /// Further columns over [`Self::best`], for the [`Scored`] of a search that is pruned.
    pub fn scored_columns(&self) -> impl Part {
        self.scored()
            .map(|count| (", max(", count, ") OVER (), min(", (&self.measure, ") OVER ()")))
    }

    pub fn scored(&self) -> Option<&Ident> {
        self.keywords().is_some_and(KeywordSearch::is_pruned).then_some(&self.scored)
    }

    /// Whether the search must run again, because it scored too few of the matches.
    pub fn broaden(&mut self, scored: Scored) -> bool {
        self.keywords_mut().is_some_and(|search| search.broaden(scored))
    }

    pub fn is_approximate(&self) -> bool {
        self.keywords().is_some_and(KeywordSearch::is_approximate)
    }

    pub fn notices(&self) -> Vec<String> {
        self.keywords().map(KeywordSearch::notices).unwrap_or_default()
    }

    /// Adds what was searched to a result's `search` object.
    pub fn report(&self, search: &mut Map<String, Value>) {
        match &self.matcher {
            Matcher::Keywords(keywords) => keywords.report(search),
            Matcher::Trigrams { column, within, .. } => {
                search.insert("text_column".into(), column.name.name().into());
                search.insert(
                    "ranker".into(),
                    if *within { "word_similarity" } else { "similarity" }.into(),
                );
            }
        }
    }

    pub fn keywords_mut(&mut self) -> Option<&mut KeywordSearch<'s>> {
        match &mut self.matcher {
            Matcher::Keywords(search) => Some(search),
            Matcher::Trigrams { .. } => None,
        }
    }

    pub fn keywords(&self) -> Option<&KeywordSearch<'s>> {
        match &self.matcher {
            Matcher::Keywords(search) => Some(search),
            Matcher::Trigrams { .. } => None,
        }
    }
}
