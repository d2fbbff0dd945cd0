//! Holds a connection's policy against its database: which rules match nothing, and what they mask.

use std::collections::BTreeSet;

use pgwright_runtime::database::{ScopedDatabase, Status};
use pgwright_runtime::gate::{Mask, Pattern, masks};
use pgwright_runtime::result::{FromRow, Row};
use pgwright_runtime::secret::Secret;
use pgwright_runtime::sql::Statement;
use pgwright_runtime::{Result, nearest};

use super::findings::{Finding, Level, Probe};

/// A column of one of the users' tables or views.
pub struct Column {
    pub schema: String,
    pub table: String,
    pub name: String,
    /// Whether it is of a table, and not of a view or a partition.
    pub is_stored: bool,
    /// Its type's `typcategory`.
    pub category: String,
    pub mask: Option<String>,
}

impl FromRow for Column {
    fn from_row(row: Row<'_>) -> Result<Self> {
        Ok(Self {
            schema: row.get(0)?,
            table: row.get(1)?,
            name: row.get(2)?,
            is_stored: row.get(3)?,
            category: row.get(4)?,
            mask: row.get(5)?,
        })
    }
}

/// Every column, the hidden ones too.
pub async fn columns(database: &ScopedDatabase) -> Result<Vec<Column>> {
    let database = database.clone().with_setting("jit", "off");
    database.fetch(masks::inventory(&database.settings.policy.rules)).await?.typed()
}

/// A misspelt rule hides nothing, and nothing else would say so.
pub async fn examine(probe: &Probe, secret: &Secret) -> Vec<Finding> {
    if probe.status != Status::Available {
        return Vec::new();
    }
    let database = &probe.database.for_operator();
    let mut report = Vec::new();
    for findings in [schemas(database).await, rules(database).await] {
        let failure = |error| vec![Finding::new(Level::Failure, database.name(), error)];
        report.extend(findings.unwrap_or_else(failure));
    }
    let mut rules = database.settings.policy.rules.columns().iter();
    if !secret.is_shared() && rules.any(|rule| rule.mask == Some(Mask::Hash)) {
        let text = "the `hash` mask gives other values each time that pgwright starts";
        let remedy = format!("Set {} to keep them, as replicas must.", Secret::VARIABLE);
        report.push(Finding::new(Level::Note, database.name(), text).remedy(remedy));
    }
    report
}

async fn schemas(database: &ScopedDatabase) -> Result<Vec<Finding>> {
    let policy = &database.settings.policy;
    if !policy.is_set() {
        return Ok(Vec::new());
    }
    let all = r"SELECT nspname FROM pg_catalog.pg_namespace WHERE nspname NOT LIKE 'pg\_%'";
    let all = database.fetch(Statement::new(all, [])).await?;
    let all: Vec<_> = all.rows().filter_map(|row| row.text(0)).map(str::to_lowercase).collect();
    let allowed = policy.allowed.iter().flatten().map(|schema| ("allowed_schemas", schema));
    let named = allowed.chain(policy.denied.iter().map(|schema| ("denied_schemas", schema)));
    let absent = named.filter(|(_, schema)| !schema.starts_with("pg_") && !all.contains(schema));
    let warning = |(key, schema): (&str, &String)| {
        let help = pgwright_language::suggest(schema, all.iter().map(String::as_str));
        let text = format!("`{key}` names `{schema}`, which does not exist; {help}");
        Finding::new(Level::Warning, database.name(), text)
    };
    Ok(absent.map(warning).collect())
}

async fn rules(database: &ScopedDatabase) -> Result<Vec<Finding>> {
    let rules = &database.settings.policy.rules;
    let tables = rules.tables().iter().map(|pattern| ("denied_tables", pattern, false));
    let of_columns = rules.columns().iter().map(|rule| (Mask::key(rule.mask), &rule.pattern, true));
    let patterns: Vec<_> = tables.chain(of_columns).collect();
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let columns = columns(database).await?;
    let matches = |pattern: &Pattern| {
        let mut all = columns.iter();
        all.any(|own| pattern.has_column(&own.name) && pattern.has_table(&own.schema, &own.table))
    };
    let unmatched = patterns.iter().filter(|(_, pattern, _)| !matches(pattern));
    let warning = |(key, pattern, is_column): &(&str, &Pattern, bool)| {
        let text = format!("`{pattern}` in `{key}` matches nothing, and so has no effect");
        let remedy = match meant(&pattern.to_string(), *is_column, &columns) {
            Some(meant) => format!("Did you mean `{}`?", meant.escape_debug()),
            None => "Mend the name, or remove the rule.".to_owned(),
        };
        Finding::new(Level::Warning, database.name(), text).remedy(remedy)
    };
    let mut report: Vec<_> = unmatched.map(warning).collect();
    if report.is_empty() {
        let text = format!("each of the {} rules on tables and columns matches", patterns.len());
        report.push(Finding::new(Level::Ok, database.name(), text));
    }
    Ok(report)
}

/// The real name that is nearest to a rule's.
fn meant(written: &str, is_column: bool, columns: &[Column]) -> Option<String> {
    let has_schema = written.matches('.').count() > usize::from(is_column);
    let spelt = |column: &Column| {
        let table = if written.starts_with("*.") && is_column { "*" } else { &column.table };
        let parts = [
            has_schema.then_some(&*column.schema),
            Some(table),
            is_column.then_some(&*column.name),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(".")
    };
    let names: BTreeSet<_> = columns.iter().map(spelt).collect();
    nearest(written, names.iter().map(String::as_str)).first().map(|name| (*name).to_owned())
}
