//! Names, in an error's hint, a tool that shows what the caller lacked.

use crate::{Error, Missing};

/// Adds the hint, if such a tool is offered.
pub(super) fn advise(error: Error, is_offered: impl Fn(&str) -> bool) -> Error {
    let (what, tools): (_, &[_]) = match error.missing {
        Some(Missing::Schemas) => ("schemas", &["list_schemas", "schema_map"]),
        Some(Missing::Tables) => ("tables", &["schema_map", "list_tables"]),
        Some(Missing::Columns) => {
            ("columns", &["describe_table", "describe_tables", "list_columns"])
        }
        Some(Missing::Plan) => ("plan", &["explain_query"]),
        None => return error,
    };
    match tools.iter().find(|tool| is_offered(tool)) {
        Some(tool) => error.with_hint(format!("Call {tool} for the {what}.")),
        None => error,
    }
}
