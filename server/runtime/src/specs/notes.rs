//! Checks that the tables of a note exist.

use pgwright_language::{Analysed, Diagnostics};

use super::refusals::mistake;
use crate::Result;
use crate::database::ScopedDatabase;

/// Adds a mistake for each of the spec's `tables` that the connection cannot find.
pub(super) async fn check(
    found: &Analysed<'_>,
    database: &ScopedDatabase,
    mistakes: &mut Diagnostics,
) -> Result<()> {
    for (index, name) in found.spec.tables.iter().enumerate() {
        if let Err(error) = database.relation(None, name).await {
            let path = ["tables", &index.to_string()];
            mistakes.push(found.places.document.at(&path, mistake(error)?));
        }
    }
    Ok(())
}
