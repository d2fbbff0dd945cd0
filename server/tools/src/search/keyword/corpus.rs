//! The statistics that ranking needs: how many documents there are, how many have each term, and
//! how long they are.
//!
//! They are counted, through the index where there is one. Only on a large table with current
//! statistics does `ANALYZE`'s estimate stand in for the count of a common term.

use std::time::{Duration, Instant};

use super::bm25;
use super::document::Document;
use super::terms::{Term, any_of};
use crate::search::compose::{emit, joined, part, statement};
use crate::search::memory::Measured;
use crate::search::scope::Scope;
use crate::search::table::{SearchedTable, several};
use pgwright_runtime::Result;
use pgwright_runtime::lock;
use pgwright_runtime::sql::{Bind, Statement};

/// A table of up to this many rows is always counted.
const COUNTED_ROWS: i64 = 20_000;
/// So is a term in fewer documents than this: counting is quick, and the estimate rough.
const COUNTED_DOCUMENTS: f64 = 3_000.0;
/// How many documents the average length is taken from. Parsing one costs far more than reading it.
const SAMPLE_STORED: f64 = 3_000.0;
const SAMPLE_PARSED: f64 = 1_500.0;
/// The average length is kept while the number of documents stays this close, for this long.
const LENGTH_DRIFT: f64 = 0.02;
const LENGTH_LIFETIME: Duration = Duration::from_secs(300);
/// Fewer documents are measured anew each time.
const MIN_REMEMBERED_DOCUMENTS: f64 = 200.0;

/// How many documents there are, and how many have each term.
#[derive(Clone, Debug, Default)]
pub(super) struct Frequencies {
    pub documents: f64,
    pub of_terms: Vec<f64>,
    pub is_estimated: bool,
}

/// The documents of one table.
#[derive(Clone, Copy)]
pub(super) struct Corpus<'s> {
    pub table: &'s SearchedTable<'s>,
    pub document: &'s Document<'s>,
}

impl Corpus<'_> {
    /// The frequencies in the whole table, whatever the search's filters.
    pub async fn frequencies(self, terms: &[Term]) -> Result<Frequencies> {
        let everything = Scope::default();
        let Some((documents, shares)) = self.estimates(terms).await? else {
            return self.count(terms, &everything, &everything).await;
        };
        let estimate = |share: Option<f64>| {
            Some(share? * documents).filter(|count| *count >= COUNTED_DOCUMENTS)
        };
        let estimates: Vec<_> = shares.into_iter().map(estimate).collect();
        let rare = terms.iter().zip(&estimates).filter(|(_, estimate)| estimate.is_none());
        let rare: Vec<_> = rare.map(|(term, _)| term.clone()).collect();
        let mut counts = Vec::new().into_iter();
        if !rare.is_empty() {
            let counted = self.table.fetch(self.term_counts(&rare, &everything)).await?;
            counts = counted.one()?.get::<Vec<f64>>(0)?.into_iter();
        }
        let of_terms = estimates
            .into_iter()
            .filter_map(|estimate| estimate.or_else(|| counts.next()))
            .collect();
        Ok(Frequencies { documents, of_terms, is_estimated: rare.len() < terms.len() })
    }

    /// The exact frequencies in a scope. Those of its rows that are in `documents` count as such.
    pub async fn count(
        self,
        terms: &[Term],
        scope: &Scope<'_>,
        documents: &Scope<'_>,
    ) -> Result<Frequencies> {
        let (source, column) = (self.table.source(), &self.document.column.name);
        let all = statement!(
            "SELECT count(*) FROM ",
            source,
            " WHERE ",
            column,
            " IS NOT NULL",
            documents
        );
        let statements = vec![all.unprepared(), self.term_counts(terms, scope).unprepared()];
        let [all, each] = several(self.table.read(statements).await?)?;
        Ok(Frequencies {
            documents: all.one()?.get(0)?,
            of_terms: each.one()?.get(0)?,
            is_estimated: false,
        })
    }

    /// Whether any row of the scope matches a `tsquery`.
    pub async fn has_match(self, tsquery: &str, scope: &Scope<'_>) -> Result<bool> {
        // Told of a limit, the planner would scan the table in the hope of an early match.
        let probe = statement!(
            ("WITH pgwright_matches AS MATERIALIZED (SELECT FROM ", self.table.source()),
            (" WHERE ", self.document, " @@ ", Bind::text(tsquery)),
            ("::tsquery", scope, ") SELECT FROM pgwright_matches LIMIT 1"),
        );
        Ok(!self.table.fetch(probe).await?.is_empty())
    }

    /// The average number of words in a document: of all of them, or of a fixed sample of many.
    pub async fn average_length(self, documents: f64) -> Result<f64> {
        let Self { table, document } = self;
        let (source, column) = (table.source(), &document.column.name);
        let remembered = &table.context.memory.lengths;
        let key = (
            table.context.database.key(),
            source.oid,
            column.name().to_owned(),
            document.language.clone(),
        );
        let holds = |measured: &Measured| {
            measured.at.elapsed() < LENGTH_LIFETIME
                && (measured.documents / documents - 1.0).abs() <= LENGTH_DRIFT
        };
        if let Some(measured) = lock(remembered).get(&key).copied().filter(holds) {
            return Ok(measured.length);
        }
        let share = if document.is_stored() { SAMPLE_STORED } else { SAMPLE_PARSED } / documents;
        let sample = part(|sql| match Bind::text((100.0 * share).to_string()) {
            _ if share >= 1.0 => emit!(sql, " WHERE "),
            // Only a table's own pages can be sampled.
            percent if source.is_opaque() => {
                emit!(
                    sql,
                    " WHERE hashtext(",
                    column,
                    "::text) & 1048575 < 10486 * ",
                    percent,
                    "::float8 AND "
                );
            }
            percent => emit!(sql, " TABLESAMPLE SYSTEM (", percent, ") REPEATABLE (0) WHERE "),
        });
        let length = bm25::length(bm25::marked(document));
        let average =
            statement!("SELECT avg(", length, ") FROM ", source, sample, column, " IS NOT NULL");
        let length = table.fetch(average).await?.one()?.get::<Option<f64>>(0)?;
        let length = length.filter(|length| *length > 0.0).unwrap_or(1.0);
        if documents >= MIN_REMEMBERED_DOCUMENTS {
            lock(remembered).put(key, Measured { length, documents, at: Instant::now() });
        }
        Ok(length)
    }

    async fn estimates(self, terms: &[Term]) -> Result<Option<(f64, Vec<Option<f64>>)>> {
        let Some(index) = self.document.index.filter(|_| !self.table.source().is_opaque()) else {
            return Ok(None);
        };
        let binds = [
            Bind::oid(self.table.source().oid),
            if self.document.is_stored() { Bind::null() } else { Bind::text(&index.name) },
            Bind::text(self.document.column.name.name()),
            Bind::array(terms.iter().map(|term| &term.lexeme)),
            Bind::integer(index.place),
            Bind::integer(COUNTED_ROWS),
        ];
        let [found] = several(
            self.table.read(vec![Statement::new(include_str!("statistics.sql"), binds)]).await?,
        )?;
        found.rows().next().map(|row| Ok((row.get(0)?, row.get(1)?))).transpose()
    }

    /// The statement whose one cell is an array of each term's count.
    fn term_counts(self, terms: &[Term], scope: &Scope<'_>) -> Statement {
        let Self { table, document } = self;
        let source = table.source();
        // A lookup for each term is no use where the planner cannot hand it to an index.
        if document.index.is_some() && !source.is_opaque() && !table.profile.is_cloudberry() {
            let term = source.unused_name("term");
            return statement!(
                ("SELECT ARRAY(SELECT (SELECT count(*) FROM ", source),
                (" WHERE ", document, " @@ ", &term),
                scope,
                (") FROM unnest(", Bind::array(terms.iter().map(|term| &term.quoted))),
                ("::tsquery[]) terms (", &term, "))"),
            );
        }
        let counts = terms.iter().map(|term| {
            ("count(*) FILTER (WHERE words @@ ", Bind::text(&term.quoted), "::tsquery)")
        });
        // Without an index, matching first would parse most documents twice.
        let may_be_indexed = document.index.is_some() || source.is_opaque();
        let matches = may_be_indexed
            .then(|| (" AND ", document, " @@ ", (Bind::text(any_of(terms)), "::tsquery")));
        statement!(
            ("SELECT ARRAY[", joined(counts, ", "), "]"),
            (" FROM (SELECT ", document, " AS words FROM ", source),
            (" WHERE true", matches, scope, " OFFSET 0) documents"),
        )
    }
}
