//! Finds what a table or column that does not exist, or is ambiguous, might have meant.

use crate::config::Policy;
use crate::gate::{self, tokens};
use crate::result::Table;
use crate::sql::{Bind, Statement};
use crate::{Error, Missing, nearest};

const MAX_NAMES: usize = 3;

/// Each row is a schema, a name, and that name as it must be written in SQL.
const RELATIONS: &str = "SELECT n.nspname, c.relname, c.oid::pg_catalog.regclass::text
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT c.relispartition AND c.relpersistence <> 't'
      AND (n.nspname NOT IN ('pg_catalog', 'information_schema') OR pg_catalog.starts_with($1, 'pg_'))
      AND pg_catalog.has_schema_privilege(n.oid, 'USAGE')";

/// The same for the columns of the tables in `$1`, and for those named `$2` in other tables. Each
/// row goes on with its table, and whether that is in `$1`.
const COLUMNS: &str = "WITH named AS (
      SELECT pg_catalog.to_regclass(
        pg_catalog.concat_ws('.', pg_catalog.quote_ident(mention.schema), pg_catalog.quote_ident(mention.name)))::oid
      FROM pg_catalog.json_to_recordset($1) AS mention(schema text, name text))
    SELECT n.nspname, a.attname, pg_catalog.quote_ident(a.attname), c.oid::pg_catalog.regclass::text,
      c.oid IN (TABLE named) AS is_named
    FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_class c ON c.oid = a.attrelid
    JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    WHERE a.attnum > 0 AND NOT a.attisdropped AND (a.attrelid IN (TABLE named)
      OR a.attname = $2 AND c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relpersistence <> 't'
        AND n.nspname NOT IN ('pg_catalog', 'information_schema') AND pg_catalog.has_schema_privilege(n.oid, 'USAGE')
        AND pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT'))
    ORDER BY c.reltuples DESC, c.relname";

/// A name that PostgreSQL refused, and the query for the names that it might have meant.
pub(super) struct Search {
    name: String,
    pub candidates: Statement,
    fault: Fault,
}

enum Fault {
    UnknownTable,
    UnknownColumn,
    AmbiguousColumn,
}

/// A name that the policy lets the caller see.
struct Candidate<'t> {
    name: &'t str,
    written: &'t str,
    /// A column's table, as written in SQL.
    table: &'t str,
    /// Whether the statement names that table.
    is_named: bool,
}

/// The search for an error of PostgreSQL's, if it is about the name of a table or column.
pub(super) fn search(error: &Error, statement: &Statement) -> Option<Search> {
    let fault = match error.sqlstate.as_deref()? {
        "42P01" => Fault::UnknownTable,
        // PostgreSQL often names the nearest column itself.
        "42703" if error.hint.is_none() => Fault::UnknownColumn,
        "42702" => Fault::AmbiguousColumn,
        _ => return None,
    };
    // The message is in the server's language, so the name is read from the SQL.
    let text = statement.text_at(error.position?)?;
    let lexemes = tokens::significant(text).ok()?;
    let name =
        tokens::parse_name(text.get(tokens::dotted_name(&lexemes).last()?.span.clone())?)?.pop()?;
    let mentions = &statement.checks.relations;
    if let Fault::UnknownTable = fault {
        // The same error is given for an alias that no FROM item has.
        return mentions.iter().any(|mention| mention.name == name).then(|| Search::table(&name));
    }
    let binds = [Bind::text(serde_json::to_string(mentions).ok()?), Bind::text(&name)];
    Some(Search { name, candidates: Statement::new(COLUMNS, binds), fault })
}

impl Search {
    pub fn table(name: &str) -> Self {
        let candidates = Statement::new(RELATIONS, [Bind::text(name)]);
        Self { name: name.to_owned(), candidates, fault: Fault::UnknownTable }
    }

    /// Adds a hint, from the rows of [`Self::candidates`].
    pub fn advise(&self, error: Error, found: Option<&Table>, policy: &Policy) -> Error {
        let rows = found.into_iter().flat_map(Table::rows).filter_map(|row| {
            gate::check_visible(row.text(0)?, policy).ok()?;
            let (table, is_named) = (row.text(3).unwrap_or_default(), row.text(4) != Some("f"));
            Some(Candidate { name: row.text(1)?, written: row.text(2)?, table, is_named })
        });
        let (own, elsewhere): (Vec<_>, Vec<_>) = rows.partition(|candidate| candidate.is_named);
        let (meant, missing) = match self.fault {
            Fault::AmbiguousColumn => return self.disambiguate(error, &own),
            Fault::UnknownTable => (self.nearest(own.iter()), Missing::Tables),
            Fault::UnknownColumn => (self.nearest_columns(&own), Missing::Columns),
        };
        if !meant.is_empty() {
            return error.with_hint(format!("Did you mean `{}`?", meant.join("`, `")));
        }
        let tables: Vec<_> =
            elsewhere.iter().take(MAX_NAMES).map(|candidate| candidate.table).collect();
        let more = match elsewhere.len() - tables.len() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        let hint = format!("Other tables have such a column: `{}`{more}.", tables.join("`, `"));
        if tables.is_empty() { error } else { error.with_hint(hint) }.with_missing(missing)
    }

    /// As they are written in SQL.
    fn nearest<'c, 't: 'c>(
        &self,
        among: impl Iterator<Item = &'c Candidate<'t>> + Clone,
    ) -> Vec<&'t str> {
        let mut written = Vec::new();
        for name in nearest(&self.name, among.clone().map(|candidate| candidate.name)) {
            for candidate in among.clone().filter(|candidate| candidate.name == name) {
                if written.len() < MAX_NAMES && !written.contains(&candidate.written) {
                    written.push(candidate.written);
                }
            }
        }
        written
    }

    /// `customer_name` means `name` in `customers`, and in no other table.
    fn nearest_columns<'t>(&self, own: &[Candidate<'t>]) -> Vec<&'t str> {
        let front =
            |candidate: &Candidate<'_>| self.name.strip_suffix(candidate.name)?.strip_suffix('_');
        let is_repeated = |candidate: &&Candidate<'_>| {
            let table = candidate.table.rsplit('.').next().unwrap_or_default();
            front(candidate).is_some_and(|front| {
                table.starts_with(front.trim_end_matches('y')) && table.len() <= front.len() + 2
            }) && own.iter().all(|other| other.table == candidate.table)
        };
        match own.iter().find(is_repeated) {
            Some(candidate) => vec![candidate.written],
            // One that is spelt just so belongs to another table than the one that was asked for it.
            None => {
                self.nearest(own.iter().filter(|it| front(it).is_none() && it.name != self.name))
            }
        }
    }

    fn disambiguate(&self, error: Error, own: &[Candidate<'_>]) -> Error {
        let owners = own.iter().filter(|candidate| candidate.name == self.name);
        let tables: Vec<_> = owners.map(|candidate| candidate.table).collect();
        if tables.is_empty() {
            return error;
        }
        let tables = tables.join("`, `");
        error.with_hint(format!(
            "It is a column of `{tables}`. Put the table's name or alias in front of it."
        ))
    }
}
