//! What searches and vector writes read in the same way.

use pgwright_runtime::Result;
use pgwright_runtime::engine::Call;
use pgwright_runtime::sql::Predicate;

pub(super) fn predicate(call: &Call, expression: Option<&str>) -> Result<Option<Predicate>> {
    expression.filter(|text| !text.trim().is_empty()).map(|text| call.predicate(text)).transpose()
}
