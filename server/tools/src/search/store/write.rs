//! A call's write of vectors: an insert, or an update of one row or of several.

use serde_json::{Map, Value};

use super::checks::{check_remote_update, open};
use super::fill::{Cut, Filler, Filling};
use crate::search::compose::{Part, joined, statement};
use crate::search::frame::shown_by_default;
use crate::search::memory::Memory;
use crate::search::request::{Filter, Operator, Target};
use crate::search::scope::Scope;
use crate::search::source::Column;
use crate::search::table::{Context, SearchedTable};
use crate::search::vector::VectorColumn;
use pgwright_runtime::database::only;
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::Output;
use pgwright_runtime::sql::{Bind, Predicate, Statement};
use pgwright_runtime::{Code, Error, Result};

/// A call's write to one vector column. Its result holds the rows, without their vectors.
#[derive(Clone, Copy)]
pub struct VectorWrite<'r> {
    /// The call that writes.
    pub call: &'r Call,
    /// What earlier searches learnt.
    pub memory: &'r Memory,
    /// The table.
    pub target: Target<'r>,
    /// Where the vectors go.
    pub vector_column: &'r str,
    /// Whether the write is rolled back.
    pub dry_run: bool,
}

/// The rows to update.
#[derive(Clone, Copy)]
pub enum Chosen<'r> {
    /// Those with this value in the id column.
    Id(&'r Value),
    /// Those that meet the caller's `where`.
    Where(&'r Predicate),
}

impl VectorWrite<'_> {
    /// Inserts a row with the vector of `text`, which `text_column` also stores.
    pub async fn insert(
        self,
        text: &str,
        text_column: Option<&str>,
        fields: &Map<String, Value>,
    ) -> Result<Output> {
        let table = open(Context::of(self.call, self.memory)?, self.target).await?;
        let (source, vectors) = (table.source(), VectorColumn::find(&table, self.vector_column)?);
        let mut values = Vec::new();
        if let Some(name) = text_column {
            values.push((&source.column_of(name, "text", Column::is_text)?.name, Bind::text(text)));
        }
        for (name, value) in fields {
            let column = source.column(name)?;
            if column.name == vectors.column.name
                || values.iter().any(|(earlier, _)| **earlier == column.name)
            {
                return Err(Error::invalid(format!(
                    "`fields` cannot set `{name}`, which this call already writes"
                )));
            }
            values.push((&column.name, column.bind(value)));
        }
        let (vector, cut) = embed_one(&table, &vectors, text).await?;
        values.push((&vectors.column.name, vector));
        let (names, values): (Vec<_>, Vec<_>) = values.into_iter().unzip();
        let insert = statement!(
            ("INSERT INTO ", source, " (", joined(names, ", ")),
            (") VALUES (", joined(values, ", "), ")", returning(&table)),
        );
        Ok(self.write(insert, None, cut).await?.0)
    }

    /// Stores the vector of `text` on the one row that is chosen.
    pub async fn update_one(
        self,
        text: &str,
        chosen: Chosen<'_>,
        id_column: &str,
    ) -> Result<Output> {
        let table = open(Context::of(self.call, self.memory)?, self.target).await?;
        let (source, vectors) = (table.source(), VectorColumn::find(&table, self.vector_column)?);
        let scope = chosen.scope(&table, id_column)?;
        let count = (
            "SELECT count(*) FROM (SELECT 1 FROM ",
            source,
            (" WHERE true", &scope),
            " LIMIT 2) chosen",
        );
        match table.fetch(statement!(count)).await?.one()?.get::<u32>(0)? {
            0 => {
                let error = Error::invalid("`text` needs exactly one row, and none matches");
                return Err(match source.shape.has_row_security {
                    true => error.with_hint("Row security may hide the row from this role."),
                    false => error,
                });
            }
            1 => {}
            _ => {
                return Err(Error::new(
                    Code::TooManyRowsAffected,
                    "`text` needs exactly one row, and several match",
                )
                .with_hint("Narrow `where`, or pass `text_column` to embed each row's own text."));
            }
        }
        let (vector, cut) = embed_one(&table, &vectors, text).await?;
        // Rows may have come or gone while the text was embedded, so they are counted again. A
        // count would keep the update from a remote server, so there the cap on rows does that.
        let is_remote = source.shape.is_remote;
        let update = statement!(
            ("UPDATE ", source, " SET ", &vectors.column.name),
            (" = ", vector, " WHERE true", (!is_remote).then_some((" AND (", &count, ") = 1"))),
            (&scope, returning(&table)),
        );
        check_remote_update(&table, &update).await?;
        match self.write(update, is_remote.then_some(1), cut).await? {
            (_, 0) => Err(Error::invalid(
                "the row has changed meanwhile or may not be updated; nothing was changed",
            )),
            (output, _) => Ok(output),
        }
    }

    /// Stores on up to `limit` chosen rows the vector of each one's own text.
    pub async fn update_each(
        self,
        text_column: &str,
        chosen: Chosen<'_>,
        id_column: &str,
        limit: usize,
    ) -> Result<Output> {
        let table = open(Context::of(self.call, self.memory)?, self.target).await?;
        let scope = chosen.scope(&table, id_column)?;
        let filler = Filler::new(&table, self.vector_column, &[text_column], id_column, scope)?;
        let mut rows = filler.first_rows(limit + 1).await?;
        let has_more = rows.len() > limit;
        rows.truncate(limit);
        let Filling { update, embedded, refused, cut } =
            filler.embed(&rows, Some(returning(&table))).await?;
        if let Some(first) = refused.first().filter(|_| embedded == 0) {
            return Err(Error::new(Code::EmbeddingFailed, format!("no row was embedded; {first}")));
        }
        let (mut output, written) = self.write(update, None, cut).await?;
        output.facts.insert("has_more".into(), has_more.into());
        if !refused.is_empty() {
            output.facts.insert(
                "not_embedded".into(),
                refused.iter().map(|refusal| refusal.row.as_str()).collect(),
            );
            output.notices.extend(refused.iter().map(|refusal| format!("Not embedded, {refusal}")));
        }
        if rows.is_empty() {
            output.notices.push("No row matches, or those that do have blank text.".to_owned());
        }
        if written < embedded {
            let left = embedded - written;
            let or = if table.source().shape.has_row_security {
                ", or row security forbids their update"
            } else {
                ""
            };
            output.notices.push(format!(
                "{left} row(s) changed while their text was embedded{or}, and were left alone."
            ));
        }
        Ok(output)
    }

    /// The result, and the number of rows written.
    async fn write(
        self,
        statement: Statement,
        max_rows: Option<u64>,
        cut: Cut,
    ) -> Result<(Output, u64)> {
        self.call.note_sql(statement.text());
        let statements = vec![statement.within(self.call.limits())];
        let (tables, mut output) = self.call.write(statements, max_rows, self.dry_run).await?;
        let rows = only(tables)?;
        let written = rows.rows_affected().unwrap_or(0);
        output.notices.extend(cut.notice());
        output.details.insert("rowCount".into(), written.into());
        Ok((Output { groups: Output::from(rows).groups, ..output }, written))
    }
}

impl<'r> Chosen<'r> {
    fn scope(self, table: &SearchedTable<'_>, id_column: &str) -> Result<Scope<'r>> {
        match self {
            Self::Id(id) => {
                let filter = Filter {
                    column: id_column.to_owned(),
                    operator: Operator::Eq,
                    value: Some(id.clone()),
                };
                Scope::new(table.source(), &[filter], None).map_err(|error| {
                    error.with_hint("`id_column` names the column that `id` is in.")
                })
            }
            Self::Where(predicate) => Scope::new(table.source(), &[], Some(predicate)),
        }
    }
}

async fn embed_one(
    table: &SearchedTable<'_>,
    vectors: &VectorColumn<'_>,
    text: &str,
) -> Result<(Bind, Cut)> {
    let outcome = table.context.embedder.documents(&[text]).await?.pop();
    let embedded = outcome.ok_or_else(|| Error::internal("a text gave no vector"))??;
    Ok((Bind::text(vectors.embedded(embedded.vector.as_slice())?), Cut::of(&embedded)))
}

fn returning(table: &SearchedTable<'_>) -> impl Part {
    let columns: Vec<_> = shown_by_default(table.source()).map(|column| &column.name).collect();
    (!columns.is_empty()).then(|| (" RETURNING ", joined(columns, ", ")))
}
