//! Finds the real names that are nearest to a table or column that does not exist.

use crate::Error;
use crate::Missing;
use crate::config::SchemaPolicy;
use crate::gate::{self, tokens};
use crate::result::Table;
use crate::sql::{Bind, Statement};

/// Each row is a schema, a name, and that name as it must be written in SQL.
const RELATIONS: &str = "SELECT n.nspname, c.relname, c.oid::pg_catalog.regclass::text
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT c.relispartition AND c.relpersistence <> 't'
      AND (n.nspname NOT IN ('pg_catalog', 'information_schema') OR pg_catalog.starts_with($1, 'pg_'))
      AND pg_catalog.has_schema_privilege(n.oid, 'USAGE')";

const COLUMNS: &str = "SELECT DISTINCT n.nspname, a.attname, pg_catalog.quote_ident(a.attname)
    FROM pg_catalog.json_to_recordset($1) AS mention(schema text, name text)
    JOIN pg_catalog.pg_class c ON c.oid = pg_catalog.to_regclass(
        pg_catalog.concat_ws('.', pg_catalog.quote_ident(mention.schema), pg_catalog.quote_ident(mention.name)))
    JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped";

/// A misspelt name, and the query for the names that it might have meant.
pub(super) struct Search {
    name: String,
    pub candidates: Statement,
    /// What to look up when no name is near.
    otherwise: Missing,
}

/// The search for an error of PostgreSQL's, if it is about an unknown table or column.
pub(super) fn search(error: &Error, statement: &Statement) -> Option<Search> {
    let is_table = error.has_sqlstate("42P01");
    if !is_table && !error.has_sqlstate("42703") {
        return None;
    }
    // The message is in the server's language, so the name is read from the SQL.
    let text = statement.text_at(error.position?)?;
    let lexemes = tokens::significant(text).ok()?;
    let name = text.get(tokens::dotted_name(&lexemes).last()?.span.clone())?.trim_matches('"');
    if is_table {
        // The same error is given for an alias that no FROM item has.
        return statement
            .checks
            .relations
            .iter()
            .any(|mention| mention.name.eq_ignore_ascii_case(name))
            .then(|| Search::table(name));
    }
    let mentions = Bind::text(serde_json::to_string(&statement.checks.relations).ok()?);
    let candidates = Statement::new(COLUMNS, [mentions]);
    // PostgreSQL often names the nearest column itself.
    error.hint.is_none().then(|| Search {
        name: name.to_owned(),
        candidates,
        otherwise: Missing::Columns,
    })
}

impl Search {
    pub fn table(name: &str) -> Self {
        let candidates = Statement::new(RELATIONS, [Bind::text(name)]);
        Self { name: name.to_owned(), candidates, otherwise: Missing::Tables }
    }

    /// Adds the nearest names that the policy lets the caller see.
    pub fn advise(&self, error: Error, found: Option<&Table>, policy: &SchemaPolicy) -> Error {
        let rows = found
            .into_iter()
            .flat_map(Table::rows)
            .filter_map(|row| Some((row.text(0)?, row.text(1)?, row.text(2)?)));
        let visible: Vec<_> =
            rows.filter(|(schema, ..)| gate::check_visible(schema, policy).is_ok()).collect();
        let nearest =
            pgwright_language::nearest(&self.name, visible.iter().map(|(_, name, _)| *name));
        let mut written = Vec::new();
        for (.., sql) in
            nearest.iter().flat_map(|near| visible.iter().filter(move |(_, name, _)| name == near))
        {
            if written.len() < 3 && !written.contains(sql) {
                written.push(*sql);
            }
        }
        if written.is_empty() {
            error.with_missing(self.otherwise)
        } else {
            error.with_hint(format!("Did you mean `{}`?", written.join("`, `")))
        }
    }
}
