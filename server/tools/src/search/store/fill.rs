//! Stores on each row the vector of that row's own text.
//!
//! Invariant: the `UPDATE` picks a row's vector by the text that the row has at that moment, so no
//! vector lands on a row whose text changed while it was being embedded.

use std::fmt;

use indexmap::IndexSet;

use super::checks::check_remote_update;
use crate::search::compose::{Part, emit, joined, part, statement};
use crate::search::scope::{HAS_TEXT, Scope};
use crate::search::source::Column;
use crate::search::table::SearchedTable;
use crate::search::vector::VectorColumn;
use pgwright_runtime::embeddings::Embedded;
use pgwright_runtime::result::Row;
use pgwright_runtime::sql::{Bind, Ident, Statement};
use pgwright_runtime::{Error, Result};

/// A row whose text the model would not take.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// Such as `id = 7`.
    pub row: String,
    /// What the model said.
    pub cause: String,
}

/// The texts that were longer than the model reads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cut {
    rows: u64,
    at_tokens: usize,
}

/// The values of a row's key, as text.
pub(super) type Key = Vec<String>;

/// A row that is to get a vector.
pub(super) struct Pending {
    key: Key,
    label: String,
    text: String,
}

/// Vectors that are ready to be stored.
pub(super) struct Filling {
    pub update: Statement,
    /// How many rows it writes, if none has changed meanwhile.
    pub embedded: u64,
    pub refused: Vec<Refusal>,
    pub cut: Cut,
}

pub(super) struct Filler<'s> {
    table: &'s SearchedTable<'s>,
    vectors: VectorColumn<'s>,
    /// The columns that make up a row's text.
    texts: Vec<&'s Ident>,
    scope: Scope<'s>,
    key: &'s [Ident],
    /// The columns that name a row to a person.
    label: &'s [Ident],
}

impl<'s> Filler<'s> {
    /// `id_column` stands in for the key of a view or a foreign table.
    pub fn new(
        table: &'s SearchedTable<'s>,
        vector_column: &str,
        text_columns: &[&str],
        id_column: &str,
        scope: Scope<'s>,
    ) -> Result<Self> {
        let source = table.source();
        let vectors = VectorColumn::find(table, vector_column)?;
        let text = |name: &&str| Ok(&source.column_of(name, "text", Column::is_text)?.name);
        let texts = text_columns.iter().map(text).collect::<Result<_>>()?;
        let id = source.column(id_column).map(|column| std::slice::from_ref(&column.name));
        let key = match source.key() {
            Some(key) => key,
            None => id.clone().map_err(|error| {
                error.with_hint("It has no key, so name the column that identifies a row.")
            })?,
        };
        Ok(Self { table, vectors, texts, scope, key, label: id.unwrap_or(key) })
    }

    /// The first rows, in the order of their keys.
    pub async fn first_rows(&self, limit: usize) -> Result<Vec<Pending>> {
        self.rows((" ORDER BY ", self.key_list(), " LIMIT ", limit)).await
    }

    /// The rows with these keys that still want a vector.
    pub async fn rows_with(&self, keys: &[Key]) -> Result<Vec<Pending>> {
        self.rows(self.among(keys)).await
    }

    /// The keys that follow `last`, in order.
    pub async fn keys_after(&self, last: Option<&Key>, limit: usize) -> Result<Vec<Key>> {
        let after = last.map(|last| (" AND (", self.key_list(), ") > ", tuple(last)));
        let keys = statement!(
            "SELECT DISTINCT ",
            self.key_list(),
            self.from(),
            after,
            " ORDER BY ",
            self.key_list(),
            " LIMIT ",
            limit
        );
        self.table.fetch(keys).await?.rows().map(|row| self.key_of(row)).collect()
    }

    /// How many rows want a vector.
    pub async fn count(&self) -> Result<u64> {
        self.table.fetch(statement!("SELECT count(*)", self.from())).await?.one()?.get(0)
    }

    /// Embeds the rows' texts, and gives the statement that stores the vectors.
    pub async fn embed(&self, rows: &[Pending], returning: Option<impl Part>) -> Result<Filling> {
        let texts: IndexSet<&str> = rows.iter().map(|row| row.text.as_str()).collect();
        let outcomes =
            self.table.context.embedder.documents(&Vec::from_iter(texts.iter().copied())).await?;
        let (mut accepted, mut vectors) = (Vec::new(), Vec::new());
        for (text, embedded) in texts
            .iter()
            .zip(&outcomes)
            .filter_map(|(text, outcome)| Some((text, outcome.as_ref().ok()?)))
        {
            accepted.push(*text);
            vectors.push(self.vectors.embedded(embedded.vector.as_slice())?);
        }
        let (mut keys, mut refused, mut cut) = (Vec::new(), Vec::new(), Cut::default());
        for row in rows {
            match texts.get_index_of(row.text.as_str()).and_then(|index| outcomes.get(index)) {
                Some(Err(error)) => {
                    refused.push(Refusal { row: row.label.clone(), cause: error.to_string() })
                }
                Some(Ok(embedded)) => {
                    keys.push(row.key.clone());
                    cut.add(Cut::of(embedded));
                }
                None => return Err(Error::internal("a text gave no vector")),
            }
        }
        let (text, column) = (self.exact_text(), &self.vectors.column.name);
        let choice = |(accepted, vector)| {
            (
                " WHEN ",
                (&text, " = ", Bind::text(accepted)),
                " THEN ",
                (Bind::text(vector), self.vectors.cast()),
            )
        };
        let choices = joined(accepted.iter().copied().zip(vectors).map(choice), "");
        let update = statement!(
            ("UPDATE ", self.table.source(), " SET ", column),
            (" = CASE WHEN false THEN ", column, choices, " END"),
            (" WHERE ", &text, " = ANY (", Bind::array(&accepted)),
            ("::text[])", self.among(&keys), &self.scope, returning),
        );
        check_remote_update(self.table, &update).await?;
        Ok(Filling { update, embedded: keys.len() as u64, refused, cut })
    }

    async fn rows(&self, ending: impl Part) -> Result<Vec<Pending>> {
        let label = ("concat_ws(', ', ", joined(self.label, ", "), ")");
        let select = statement!(
            "SELECT ",
            self.key_list(),
            ", ",
            label,
            " AS pgwright_label, ",
            self.text(),
            "::text AS pgwright_text",
            self.from(),
            ending
        );
        let names = self.label.iter().map(Ident::name).collect::<Vec<_>>().join(", ");
        let pending = |row: Row<'_>| {
            let label = format!("{names} = {}", row.get::<String>(self.key.len())?);
            Ok::<_, Error>(Pending {
                key: self.key_of(row)?,
                label,
                text: row.get(self.key.len() + 1)?,
            })
        };
        self.table.fetch(select).await?.rows().map(pending).collect()
    }

    /// The rows of the scope that have a key.
    fn from(&self) -> impl Part {
        let has_key = (" WHERE (", self.key_list(), ") IS NOT NULL");
        ((" FROM ", self.table.source(), has_key), &self.scope, " AND ", (self.text(), HAS_TEXT))
    }

    fn among(&self, keys: &[Key]) -> impl Part {
        part(move |sql| match keys {
            [] => emit!(sql, " AND false"),
            keys => emit!(
                sql,
                " AND (",
                self.key_list(),
                ") IN (",
                joined(keys.iter().map(tuple), ", "),
                ")"
            ),
        })
    }

    /// A row's text: that of each column which has some, with a blank line between them.
    fn text(&self) -> impl Part {
        part(|sql| match self.texts.as_slice() {
            [only] => emit!(sql, only),
            several => {
                // Citus allows no `concat_ws` in an update, since it is not immutable.
                let each = several.iter().map(|name| {
                    (
                        ("CASE WHEN ", name, HAS_TEXT),
                        r" THEN E'\n\n' || ",
                        name,
                        "::text ELSE '' END",
                    )
                });
                emit!(sql, "substr(", joined(each, " || "), ", 3)");
            }
        })
    }

    /// The text, compared byte for byte. A collation cannot be sent to a remote server.
    fn exact_text(&self) -> impl Part {
        (self.text(), "::text", (!self.table.source().shape.is_remote).then_some(" COLLATE \"C\""))
    }

    fn key_list(&self) -> impl Part {
        joined(self.key, ", ")
    }

    fn key_of(&self, row: Row<'_>) -> Result<Key> {
        (0..self.key.len()).map(|column| row.get(column)).collect()
    }
}

impl Cut {
    pub(super) fn of(embedded: &Embedded) -> Self {
        embedded.cut_at_tokens.map_or_else(Self::default, |at_tokens| Self { rows: 1, at_tokens })
    }

    pub(super) fn add(&mut self, other: Self) {
        *self =
            Self { rows: self.rows + other.rows, at_tokens: self.at_tokens.max(other.at_tokens) };
    }

    /// What to tell whoever stored them, if there were any.
    pub fn notice(self) -> Option<String> {
        let Self { rows, at_tokens } = self;
        (rows > 0).then(|| format!(
            "The text of {rows} row(s) was cut to the model's {at_tokens} tokens, so a search by meaning \
             misses the rest. Split long texts into rows of their own."
        ))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the row with {}: {}", self.row, self.cause)
    }
}

fn tuple(key: &Key) -> impl Part {
    ("(", joined(key.iter().map(Bind::text), ", "), ")")
}
