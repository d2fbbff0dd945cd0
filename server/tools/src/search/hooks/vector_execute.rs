//! `vector_execute`: which of the three writes its arguments ask for.

use pgwright_generated::vector_execute::{Args, Hook, Operation};
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::Output;
use pgwright_runtime::{Error, Result};

use super::arguments::predicate;
use crate::Hooks;
use crate::search::request::Target;
use crate::search::store::{Chosen, VectorWrite};

const DEFAULT_ROWS: usize = 10;
const MAX_ROWS: usize = 100;

impl Hook for Hooks {
    async fn call(&self, call: &Call, args: Args) -> Result<Output> {
        let write = VectorWrite {
            memory: &self.searches,
            call,
            target: Target { schema: args.schema.as_deref(), table: &args.table },
            vector_column: &args.embedding_column,
            dry_run: args.dry_run,
        };
        let text = args.text.as_deref().filter(|text| !text.trim().is_empty());
        let (text_column, fields) = (args.text_column.as_deref(), args.fields.unwrap_or_default());
        let predicate = predicate(call, args.r#where.as_deref())?;
        let chosen = match (&args.id, &predicate) {
            (Some(id), None) => Some(Chosen::Id(id)),
            (None, Some(predicate)) => Some(Chosen::Where(predicate)),
            (None, None) => None,
            (Some(_), Some(_)) => return Err(Error::invalid("give `id` or `where`, not both")),
        };
        let wrong = |message| Err(Error::invalid(message));
        match (args.operation, chosen, text, text_column) {
            (Operation::Insert, None, Some(text), _) => {
                write.insert(text, text_column, &fields).await
            }
            (Operation::Insert, None, None, _) => wrong("insert needs `text` that is not blank"),
            (Operation::Insert, Some(_), ..) => {
                wrong("insert takes no `id` or `where`; put the new row's key in `fields`")
            }
            (Operation::Update, ..) if !fields.is_empty() => {
                wrong("update writes only the vector; change other columns with execute")
            }
            (Operation::Update, None, ..) => wrong("update needs `id` or `where`"),
            (Operation::Update, Some(chosen), Some(text), None) => {
                write.update_one(text, chosen, &args.id_column).await
            }
            (Operation::Update, Some(chosen), None, Some(column)) => {
                let limit = usize::try_from(args.limit).ok().filter(|limit| *limit > 0);
                let limit = limit.unwrap_or(DEFAULT_ROWS).min(MAX_ROWS);
                write.update_each(column, chosen, &args.id_column, limit).await
            }
            (Operation::Update, ..) => {
                wrong("update needs exactly one of `text` and `text_column`")
            }
        }
    }
}
