//! Fills every null vector of a table, a batch at a time.
//!
//! Each batch is committed alone, and the nulls are the only record of what is left. So a run that
//! is killed loses one batch at most, and the next run carries on from there.

use super::checks::open;
use super::fill::{Cut, Filler, Filling, Refusal};
use crate::search::request::{Filter, Operator, Target};
use crate::search::scope::Scope;
use crate::search::source::Source;
use crate::search::table::Context;
use crate::search::vector::is_vector;
use pgwright_runtime::gate;
use pgwright_runtime::{Code, Error, Result};

/// Keys are read this many at a time, since a table without a primary key is scanned for each page.
const PAGE_KEYS: usize = 50_000;

/// What to fill.
#[derive(Clone, Copy)]
pub struct Backfill<'r> {
    /// The table.
    pub target: Target<'r>,
    /// What is embedded, in this order.
    pub text_columns: &'r [&'r str],
    /// May be left out if the table has only one.
    pub vector_column: Option<&'r str>,
    /// Names a row in messages, and identifies it where there is no key.
    pub id_column: &'r str,
    /// A SQL condition that the rows must meet.
    pub condition: Option<&'r str>,
    /// How many rows are committed together.
    pub batch_rows: usize,
}

/// How far a backfill has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// The rows that had text and no vector at the start.
    pub total: u64,
    /// The rows that now have a vector.
    pub written: u64,
    /// The rows whose text the model would not take.
    pub refused: u64,
    /// The rows that were left alone because they changed meanwhile.
    pub changed: u64,
    /// The rows whose vector is of only the start of their text.
    pub cut: Cut,
    /// Whether a policy chooses the rows that the role sees and may update.
    pub has_row_security: bool,
}

impl<'r> Backfill<'r> {
    /// Calls `report` at the start and after each batch, with the rows that the batch refused.
    pub async fn run(
        self,
        context: Context<'_>,
        mut report: impl FnMut(Progress, &[Refusal]),
    ) -> Result<()> {
        let table = open(context, self.target).await?;
        let vector_column =
            self.vector_column.map_or_else(|| only_vector_column(table.source()), Ok)?;
        let is_empty =
            Filter { column: vector_column.to_owned(), operator: Operator::IsNull, value: None };
        let gated = |condition| gate::predicate(condition, &context.database.settings.policy);
        let predicate = self.condition.map(gated).transpose()?;
        let scope = Scope::new(table.source(), &[is_empty], predicate.as_ref())?;
        // `a,b` names two columns, unless one has that name.
        let is_column = |name: &str| table.source().column(name).is_ok();
        let split = |name: &&'r str| {
            if is_column(name) { vec![*name] } else { name.split(',').map(str::trim).collect() }
        };
        let text_columns: Vec<_> = self.text_columns.iter().flat_map(split).collect();
        let filler = Filler::new(&table, vector_column, &text_columns, self.id_column, scope)?;
        let (total, has_row_security) =
            (filler.count().await?, table.source().shape.has_row_security);
        if total == 0 && has_row_security {
            let name = table.source().name.name();
            let message = format!(
                "row security applies to `{name}`, and this role sees no row that needs a vector"
            );
            return Err(Error::new(Code::NotAuthorized, message)
                .with_hint("Other rows may need one. Connect as a role that sees them all, such as one with BYPASSRLS."));
        }
        let mut progress = Progress { total, has_row_security, ..Progress::default() };
        report(progress, &[]);
        let mut page = filler.keys_after(None, PAGE_KEYS).await?;
        while !page.is_empty() {
            for keys in page.chunks(self.batch_rows.max(1)) {
                let rows = filler.rows_with(keys).await?;
                let Filling { update, refused, cut, .. } =
                    filler.embed(&rows, None::<&str>).await?;
                let mut writing = context.database.begin_write(None).await?;
                let written = writing.run_last(update).await?.rows_affected().unwrap_or(0);
                writing.commit().await?;
                progress.written += written;
                progress.cut.add(cut);
                progress.refused += refused.len() as u64;
                progress.changed +=
                    (keys.len() as u64).saturating_sub(written + refused.len() as u64);
                report(progress, &refused);
            }
            page = filler.keys_after(page.last(), PAGE_KEYS).await?;
        }
        Ok(())
    }
}

fn only_vector_column(source: &Source) -> Result<&str> {
    let names: Vec<_> = source
        .shape
        .columns
        .iter()
        .filter(|column| is_vector(column))
        .map(|column| column.name.name())
        .collect();
    match names.as_slice() {
        [only] => Ok(only),
        [] => Err(Error::invalid(format!("`{}` has no vector column", source.name.name()))
            .with_hint(
                "Add one of the model's length, as in ALTER TABLE … ADD embedding vector(384).",
            )),
        several => Err(Error::invalid(format!(
            "name the vector column to fill: `{}`",
            several.join("`, `")
        ))),
    }
}
