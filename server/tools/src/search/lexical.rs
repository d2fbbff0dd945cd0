//! Ranks rows by their text, with keywords or with trigrams.

use serde_json::{Map, Value};

use super::compose::{Part, emit, part};
use super::frame::Frame;
use super::keyword::{KeywordSearch, Scored};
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
    Trigrams { column: &'s Column, within: bool, schema: Ident, text: &'s str },
}

impl<'s> Matches<'s> {
    /// The column that is searched. This also checks that it can be.
    pub async fn column(table: &'s SearchedTable<'_>, request: &Lexical<'_>) -> Result<&'s Column> {
        match request {
            Lexical::Keywords(keywords) => KeywordSearch::column(table, keywords),
            Lexical::Trigrams { column, .. } => {
                table.context.database.require_extension("pg_trgm").await?;
                table.source().column_of(column, "text", Column::is_text)
            }
        }
    }

    pub async fn prepare(
        table: &'s SearchedTable<'s>,
        request: &'s Lexical<'s>,
        scope: Scope<'s>,
        text: &'s str,
        wanted: usize,
    ) -> Result<Self> {
        let (matcher, measure) = match request {
            Lexical::Keywords(keywords) => {
                let search = KeywordSearch::prepare(table, keywords, &scope, text, wanted).await?;
                (Matcher::Keywords(Box::new(search)), "rank")
            }
            Lexical::Trigrams { within, .. } => {
                let schema = table.context.database.require_extension("pg_trgm").await?.schema;
                let column = Self::column(table, request).await?;
                (Matcher::Trigrams { column, within: *within, schema, text }, "score")
            }
        };
        let source = table.source();
        Ok(Self {
            matcher,
            scope,
            wanted,
            measure: source.unused_name(measure),
            scored: source.unused_name("scored"),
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

    fn scored(&self) -> Option<&Ident> {
        self.keywords().is_some_and(KeywordSearch::is_pruned).then_some(&self.scored)
    }

    /// Whether the search must run again, because it scored too few of the matches.
    pub fn broaden(&mut self, scored: Scored) -> bool {
        match &mut self.matcher {
            Matcher::Keywords(search) => search.broaden(scored),
            Matcher::Trigrams { .. } => false,
        }
    }

    pub fn is_approximate(&self) -> bool {
        self.keywords().is_some_and(KeywordSearch::is_approximate)
    }

    pub fn notices(&self) -> &[String] {
        self.keywords().map_or(&[], |search| &search.notices)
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

    fn keywords(&self) -> Option<&KeywordSearch<'s>> {
        match &self.matcher {
            Matcher::Keywords(search) => Some(search),
            Matcher::Trigrams { .. } => None,
        }
    }
}
