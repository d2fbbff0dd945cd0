//! The two settings that change what later statements do: the search path and the time zone.

use crate::changes::planner::Planner;
use crate::changes::syntax::{self, word};
use crate::tree::Node;

/// `SET` and `RESET`.
pub(super) fn set(planner: &mut Planner<'_>, statement: &Node<'_>) {
    let values: Vec<_> =
        statement.get("args").items().iter().filter_map(syntax::constant).collect();
    match word(statement, "kind") {
        "VAR_RESET_ALL" => {
            ["timezone", "search_path"].iter().for_each(|own| apply(planner, own, &[]))
        }
        _ => apply(planner, word(statement, "name"), &values),
    }
}

/// The calls of `set_config` in a query, as `pg_dump` writes them.
pub(super) fn set_config(planner: &mut Planner<'_>, query: &Node<'_>) {
    for call in syntax::all(query, "FuncCall") {
        let arguments: Vec<_> = call.get("args").items().iter().map(syntax::constant).collect();
        if let (Some("set_config"), [Some(name), Some(value), _]) =
            (call.get("funcname").strings().pop(), arguments.as_slice())
        {
            let item = |item: &str| match item.strip_prefix('"') {
                Some(quoted) => quoted.trim_end_matches('"').to_owned(),
                None => item.to_lowercase(),
            };
            let values: Vec<_> = value.split(',').map(str::trim).map(item).collect();
            planner.wants.words.extend(values.clone());
            apply(planner, name, &values);
        }
    }
}

/// Without values, the setting goes back to the session's own.
fn apply(planner: &mut Planner<'_>, name: &str, values: &[String]) {
    let catalog = &mut *planner.catalog;
    let (first_path, first_zone) = &catalog.first_settings;
    match (name.to_lowercase().as_str(), values.first()) {
        ("timezone", zone) => catalog.time_zone = zone.unwrap_or(first_zone).clone(),
        ("search_path", None) => catalog.search_path = first_path.clone(),
        ("search_path", Some(_)) => {
            let is_real = |schema: &&String| {
                !["$user", "pg_catalog", "pg_temp", ""].contains(&schema.as_str())
            };
            let has_own = first_path.contains(&catalog.role);
            let schemas = values
                .iter()
                .map(|schema| if schema == "$user" && has_own { &catalog.role } else { schema });
            catalog.search_path = schemas.filter(is_real).cloned().collect();
        }
        _ => {}
    }
}
