//! The statistics that ranking needs: how many documents there are, how many have each term, and
//! how long they are.
//!
//! They are counted, through the index where there is one. Only on a large table with current
//! statistics does `ANALYZE`'s estimate stand in for the count of a common term. It is of all rows,
//! so it is never used for a caller who sees only some.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::bm25;
use super::document::Document;
use crate::search::compose::{Part, emit, joined, once, part, statement};
use crate::search::memory::Measured;
use crate::search::questions::{Answers, Questions};
use crate::search::scope::Scope;
use crate::search::table::SearchedTable;
use pgwright_runtime::sql::{Bind, Statement};
use pgwright_runtime::{Error, Result, lock};

/// A table of up to this many rows is always counted.
const COUNTED_ROWS: usize = 20_000;
/// So is a term in fewer documents than this, since the estimate is rough. A lone term is not:
/// its frequency changes no order.
const COUNTED_DOCUMENTS: usize = 3_000;
/// How many documents the average length is taken from. Parsing one costs far more than reading it.
const SAMPLE_STORED: usize = 3_000;
const SAMPLE_PARSED: usize = 1_500;
/// How many pages show what share of the rows a filter keeps.
const SAMPLED_PAGES: f64 = 100.0;
/// The average length is kept while the number of documents stays this close, for this long.
const LENGTH_DRIFT: f64 = 0.02;
const LENGTH_LIFETIME: Duration = Duration::from_secs(300);
/// Fewer documents are measured anew each time.
const MIN_REMEMBERED_DOCUMENTS: f64 = 200.0;
/// Bounds the work for a query that is about to be refused for its length.
const MOST_COUNTED_TERMS: usize = 1_000;

/// How many documents there are, and their average number of words.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub documents: f64,
    pub average_length: f64,
    pub is_estimated: bool,
}

/// How many documents have each term, by its quoted form, and whether that is an estimate.
#[derive(Default)]
pub(super) struct Frequencies(HashMap<String, (f64, bool)>);

/// The documents of one table.
#[derive(Clone, Copy)]
pub(super) struct Corpus<'s> {
    pub table: &'s SearchedTable<'s>,
    pub document: &'s Document<'s>,
}

impl Frequencies {
    /// Reads the value of [`Corpus::frequencies`].
    pub fn read(json: Option<&str>) -> Result<Self> {
        serde_json::from_str(json.unwrap_or("{}")).map(Self).map_err(Error::internal)
    }

    pub fn of(&self, quoted: &str) -> f64 {
        self.0.get(quoted).map_or(0.0, |(count, _)| *count)
    }

    pub fn is_estimated(&self) -> bool {
        self.0.values().any(|(_, is_estimated)| *is_estimated)
    }
}

impl Corpus<'_> {
    /// The statement whose row is a `tsquery` and the [`Frequencies`] of its terms: in a scope, or
    /// else in the whole table.
    pub fn count_terms(self, query: impl Part, scope: Option<&Scope<'_>>) -> Statement {
        let quoted = Bind::text("'(?:[^']|'')*'");
        let counting = statement!(
            ("WITH pgwright_query AS MATERIALIZED (SELECT ", query, "::text AS printed), "),
            "pgwright_terms AS MATERIALIZED (SELECT DISTINCT quoted[1]::tsquery AS term ",
            ("FROM pgwright_query, regexp_matches(printed, ", quoted, ", 'g') quoted"),
            (" LIMIT ", MOST_COUNTED_TERMS, ")"),
            (" SELECT printed, ", self.frequencies(scope), " FROM pgwright_query"),
        );
        if scope.is_some() { counting.unprepared() } else { counting }
    }

    /// A JSON value with the frequency of each `term` of the CTE `pgwright_terms`.
    pub fn frequencies(self, scope: Option<&Scope<'_>>) -> impl Part {
        part(move |sql| {
            let Self { table, document } = self;
            let source = table.source();
            let [term, count] = ["term", "count"].map(|name| source.unused_name(name));
            let aggregate = ("(SELECT json_object_agg(", &term, "::text, json_build_array(");
            if source.shape.is_in_citus {
                // A join is the one form in which the workers do the counting.
                let words = source.unused_name("words");
                let parsed =
                    document.index.is_none().then_some((", ", once(document, "words", &words)));
                let matched = part(|sql| match parsed {
                    Some(_) => emit!(sql, words),
                    None => emit!(sql, document),
                });
                return emit!(
                    sql,
                    (aggregate, &count, ", false)) FROM (SELECT ", &term),
                    (", count(*) FROM ", source, &parsed),
                    (
                        ", (SELECT term FROM pgwright_terms) pgwright_terms (",
                        &term,
                        ") WHERE ",
                        matched
                    ),
                    (" @@ ", &term, scope),
                    (" GROUP BY 1) counted (", &term, ", ", (&count, "))")),
                );
            }
            if !self.looks_up_terms() {
                // Without an index, matching first would parse most documents twice.
                let any = "(SELECT string_agg(term::text, ' | ')::tsquery FROM pgwright_terms)";
                let may_be_indexed = source.is_opaque() || document.index.is_some();
                let matches = may_be_indexed.then_some((" AND ", document, " @@ ", any));
                return emit!(
                    sql,
                    (aggregate, &count, ", false)) FROM (SELECT term, count(*) FROM (SELECT "),
                    (document, " AS words FROM ", source),
                    (" WHERE true", matches, scope, " OFFSET 0) documents, "),
                    "LATERAL (SELECT term FROM pgwright_terms WHERE words @@ term OFFSET 0) had",
                    (" GROUP BY term) counted (", &term, ", ", (&count, "))")),
                );
            }
            emit!(
                sql,
                (aggregate, "coalesce(", &count, ", (SELECT count(*) FROM "),
                (source, " WHERE ", document, " @@ "),
                (&term, scope, ")), ", &count),
                " IS NOT NULL)) FROM (SELECT term, ",
            );
            match self.statistics().filter(|_| scope.is_none()) {
                None => emit!(sql, "NULL::float8 FROM pgwright_terms"),
                Some(statistics) => emit!(
                    sql,
                    ("CASE WHEN estimate >= ", COUNTED_DOCUMENTS, " OR count(*) OVER () = 1"),
                    (" THEN estimate END FROM pgwright_terms LEFT JOIN (", statistics),
                    " OFFSET 0) known ON true, LATERAL (SELECT documents * shares[array_position(",
                    "lexemes, (tsvector_to_array(term::text::tsvector))[1])] AS estimate OFFSET 0) e",
                ),
            }
            emit!(sql, ") estimated (", &term, ", ", &count, "))");
        })
    }

    /// The statement that counts the documents of a scope.
    pub fn count(self, scope: &Scope<'_>) -> Statement {
        statement!(self.documents(), scope).unprepared()
    }

    /// The statement that estimates how many rows pass a filter, where a sample can tell.
    pub fn estimate(self, scope: &Scope<'_>) -> Option<Statement> {
        let source = self.table.source();
        let is_of_use = !scope.is_everything() && !source.is_tiny() && self.table.can_be_sampled();
        let pages = source.shape.pages.filter(|_| is_of_use)?;
        let share = (Bind::text((SAMPLED_PAGES / pages as f64).min(1.0).to_string()), "::float8");
        let counting = statement!(
            ("SELECT count(*) / ", &share, " FROM ", source),
            (" TABLESAMPLE SYSTEM (100 * ", &share, ") REPEATABLE (0) WHERE true", scope),
        );
        Some(counting.unprepared())
    }

    /// The statement that says whether a row of the scope matches a query. A single word, which
    /// cannot be widened, is not looked up.
    pub fn has_match(self, query: impl Part, scope: &Scope<'_>) -> Statement {
        // Told of a limit, the planner would scan the table in the hope of an early match.
        statement!(
            ("WITH pgwright_matches AS MATERIALIZED (SELECT 1 FROM ", self.table.source()),
            (" WHERE numnode(", &query, ") > 1"),
            (" AND ", self.document, " @@ ", &query),
            (scope, ") SELECT EXISTS (SELECT 1 FROM pgwright_matches)"),
        )
        .unprepared()
    }

    /// Asks for the [`Size`]. The length is of all documents, or of a fixed sample of many.
    pub fn size<'t>(
        table: &'t SearchedTable<'t>,
        document: &Document<'_>,
        questions: &mut Questions,
    ) -> impl FnOnce(&Answers) -> Result<Size> + use<'t> {
        let (corpus, source, column) =
            (Corpus { table, document }, table.source(), &document.column.name);
        let lengths = &table.context.memory.lengths;
        let scope = table.context.database.key();
        let key = (scope, source.oid, column.name().to_owned(), document.language.clone());
        let known = lock(lengths).get(&key).copied();
        let known = known.filter(|measured| measured.at.elapsed() < LENGTH_LIFETIME);
        let bound = |factor: f64| {
            let documents = known.map_or(0.0, |measured| measured.documents * factor);
            (Bind::text(documents.to_string()), "::float8")
        };
        let sampled = if document.is_stored() { SAMPLE_STORED } else { SAMPLE_PARSED };
        let share = ("(SELECT least(1, ", sampled, " / greatest(n, 1)) FROM pgwright_size)");
        let sample = part(|sql| match table.can_be_sampled() {
            true => emit!(sql, " TABLESAMPLE SYSTEM (100 * ", share, ") REPEATABLE (0) WHERE "),
            false => {
                emit!(
                    sql,
                    " WHERE hashtext(",
                    column,
                    "::text) & 1048575 < 1048576 * ",
                    share,
                    " AND "
                )
            }
        });
        let estimate =
            corpus.statistics().map(|known| ("(SELECT documents FROM (", known, ") known), "));
        let measuring = statement!(
            ("WITH pgwright_size AS MATERIALIZED (SELECT coalesce(", estimate, "("),
            (corpus.documents(), "))::float8 AS n) SELECT n, "),
            ("(SELECT avg(", bm25::length(bm25::marked(document)), ") FROM ", source),
            (sample, column, " IS NOT NULL AND (SELECT n NOT BETWEEN "),
            (bound(1.0 - LENGTH_DRIFT), " AND ", bound(1.0 + LENGTH_DRIFT)),
            " FROM pgwright_size)) FROM pgwright_size",
        );
        // The coordinator of Citus has no statistics, so a large count serves as its estimate.
        let kept = (known.map(|measured| measured.documents))
            .filter(|documents| source.shape.is_in_citus && *documents > COUNTED_ROWS as f64);
        let question = kept.is_none().then(|| questions.ask(measuring));
        move |answers| {
            let (documents, measured) = match question {
                Some(question) => {
                    let row = answers.to(question)?.one()?;
                    (row.get(0)?, row.get::<Option<f64>>(1)?)
                }
                None => (kept.unwrap_or_default(), None),
            };
            if let Some(length) = measured.filter(|_| documents >= MIN_REMEMBERED_DOCUMENTS) {
                lock(lengths).put(key, Measured { length, documents, at: Instant::now() });
            }
            let length = measured.or(known.map(|measured| measured.length));
            Ok(Size {
                documents,
                average_length: length.filter(|length| *length > 0.0).unwrap_or(1.0),
                is_estimated: kept.is_some(),
            })
        }
    }

    fn documents(self) -> impl Part {
        let has_text = (" WHERE ", &self.document.column.name, " IS NOT NULL");
        ("SELECT count(*) FROM ", self.table.source(), has_text)
    }

    /// Whether the planner can hand each term to an index. Under row security it may not.
    fn looks_up_terms(self) -> bool {
        let shape = &self.table.source().shape;
        self.document.index.is_some()
            && !(shape.is_remote || shape.has_row_security || self.table.may_be_distributed())
    }

    /// `statistics.sql`, for a table that may have statistics which hold for this caller.
    fn statistics(self) -> Option<impl Part> {
        let (source, document) = (self.table.source(), self.document);
        let may_have =
            self.looks_up_terms() && !source.is_opaque() && source.shape.rows > COUNTED_ROWS as f64;
        let index = document.index.filter(|_| may_have)?;
        let (relation, name) = match document.is_stored() {
            true => (source.name.name(), document.column.name.name()),
            false => (index.name.as_str(), index.key_name.as_str()),
        };
        let names =
            [source.schema.name(), relation, name].map(|name| (", ", Bind::text(name), "::name"));
        Some((
            "WITH pgwright_analyzed (oid, fewest, schema, relation, name) AS (SELECT ",
            (Bind::oid(source.oid), ", ", COUNTED_ROWS, joined(names, "")),
            (")\n", include_str!("statistics.sql")),
        ))
    }
}
