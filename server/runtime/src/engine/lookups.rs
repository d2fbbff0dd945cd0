//! Holds arguments to the values that a spec's queries give, and finds the nearest of those.

use std::collections::HashSet;

use pgwright_language::model::{Access, Param};
use pgwright_language::nearest;
use pgwright_postgres::sql::trusted;
use serde_json::Value;
use tokio_postgres::types::Type as SqlType;

use super::binds::bind_list;
use super::filling::Filling;
use super::parts::Call;
use super::results::Results;
use super::slots;
use crate::sql::{Bind, Statement};
use crate::{Error, Result};

/// How many of a lookup's values are searched for the nearest.
const MAX_CANDIDATES: usize = 10_000;
const NEIGHBOURS: usize = 100;
/// The longest list that an error or a schema spells out.
pub(super) const MAX_LISTED: usize = 30;

impl Call {
    /// Refuses an argument that is not among the values of its `values_from`, in one round trip.
    pub(super) async fn check_values(&self, filling: &Filling<'_>) -> Result<()> {
        let (mut checked, mut statements) = (Vec::new(), Vec::new());
        for param in
            filling.spec.params.iter().filter(|param| !filling.items(&param.name).is_empty())
        {
            let Some(lookup) = param.values_from else { continue };
            let Some(values) = self.lookup(lookup, filling)? else { continue };
            statements.push(first_stranger(values, param, filling.items(&param.name)));
            checked.push((param, lookup));
        }
        if statements.is_empty() {
            return Ok(());
        }
        for ((param, lookup), table) in checked.into_iter().zip(self.read(statements).await?) {
            let Some(row) = table.rows().next() else { continue };
            let position = usize::try_from(row.get::<i64>(0)?).map_err(Error::internal)?;
            let given = filling.items(&param.name).get(position).map(text).unwrap_or_default();
            let values = self.candidates(lookup, filling, &given).await?;
            let values = || values.iter().map(String::as_str);
            let name = match param.rules.is_list() {
                true => format!("{}[{position}]", param.name),
                false => param.name.clone(),
            };
            let message = match values().len() {
                1..=MAX_LISTED => format!(
                    "`{name}` must be one of `{}`",
                    values().collect::<Vec<_>>().join("`, `")
                ),
                _ => format!("`{name}` is not one of the values that it may have"),
            };
            return Err(Error::invalid(message).with_suggestions(&nearest(&given, values())));
        }
        Ok(())
    }

    /// Adds the values of a lookup that are nearest to an argument. One that fails adds nothing.
    pub(super) async fn with_nearest(
        &self,
        error: Error,
        name: &str,
        lookup: usize,
        filling: &Filling<'_>,
    ) -> Error {
        let given = filling.arguments.get(name).map(text).unwrap_or_default();
        let values = self.candidates(lookup, filling, &given).await.unwrap_or_default();
        error.with_suggestions(&nearest(&given, values.iter().map(String::as_str)))
    }

    /// The values among which the nearest are sought. Of a long list, those that sort beside `given` too.
    async fn candidates(
        &self,
        lookup: usize,
        filling: &Filling<'_>,
        given: &str,
    ) -> Result<Vec<String>> {
        let mut first = self.values(lookup, filling, MAX_CANDIDATES).await?;
        let values = self.lookup(lookup, filling)?.filter(|_| first.len() == MAX_CANDIDATES);
        let Some(values) = values else { return Ok(first) };
        let mut statement = values.prefixed("WITH known (value) AS NOT MATERIALIZED (");
        statement.binds.push(Bind::typed(given, &SqlType::TEXT));
        let given = statement.binds.len();
        let sides = [("<", "DESC"), (">=", "ASC")].map(|(test, way)| {
            format!(
                r#"(SELECT value::text COLLATE "C" FROM known WHERE value::text COLLATE "C" {test} ${given} ORDER BY 1 {way} LIMIT {NEIGHBOURS})"#
            )
        });
        *trusted::text_of(&mut statement) += &format!("\n) {}", sides.join(" UNION "));
        // To sort a huge list may take too long, and the argument is wrong all the same.
        let beside = self.fetch(statement).await.unwrap_or_default();
        first.extend(beside.rows().filter_map(|row| Some(row.text(0)?.to_owned())));
        first.sort();
        first.dedup();
        Ok(first)
    }

    /// Up to `most` values of a lookup, as text.
    pub(super) async fn values(
        &self,
        lookup: usize,
        filling: &Filling<'_>,
        most: usize,
    ) -> Result<Vec<String>> {
        let Some(values) = self.lookup(lookup, filling)? else { return Ok(Vec::new()) };
        let mut statement = values.prefixed("SELECT value::text FROM (");
        *trusted::text_of(&mut statement) +=
            &format!("\n) AS known (value) WHERE value IS NOT NULL LIMIT {most}");
        let table = self.fetch(statement).await?;
        let mut seen = HashSet::new();
        let texts = table.rows().filter_map(|row| row.text(0));
        // A list that was cut keeps its length, so that it is not taken for the whole.
        Ok(texts
            .filter(|text| table.len() == most || seen.insert(*text))
            .map(str::to_owned)
            .collect())
    }

    fn lookup(&self, index: usize, filling: &Filling<'_>) -> Result<Option<Statement>> {
        let Some(lookup) = filling.spec.lookups.get(index) else { return Ok(None) };
        let results = Results::new(filling.spec);
        let statement =
            slots::statement(&filling.pieces(&lookup.sql, &results), filling, &results, drop)?;
        statement
            .map(|sql| Ok(self.admit_statement(Access::Read, sql)?.into_statement()))
            .transpose()
    }
}

/// The statement that gives the index of the first of `given` that `values` lack. However many
/// values there are, none is fetched, and an index on them serves.
fn first_stranger(values: Statement, param: &Param, given: &[Value]) -> Statement {
    let ty = param.rules.item_type();
    let mut statement = values.prefixed("WITH known (value) AS (");
    let (bind, cast) = match ty.name() {
        "string" | "scalar" => (bind_list(ty, given).cast(&SqlType::TEXT_ARRAY), "::text"),
        _ => (bind_list(ty, given), ""),
    };
    statement.binds.push(bind);
    let number = statement.binds.len();
    *trusted::text_of(&mut statement) += &format!(
        "\n) SELECT place - 1 FROM pg_catalog.unnest(${number}) WITH ORDINALITY AS asked (given, place)
        WHERE NOT EXISTS (SELECT FROM known WHERE value{cast} = given) ORDER BY place LIMIT 1"
    );
    statement
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
