//! What the catalog says of the tables that a plan reads.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use pgwright_runtime::engine::Call;
use pgwright_runtime::result::Table;
use pgwright_runtime::sql::{Bind, Statement};
use pgwright_runtime::{Error, Result, gate};
use serde::Deserialize;

use super::plan::Node;

/// A table that could be given an index. It stands for its partitions.
#[derive(Debug, Deserialize)]
pub(super) struct Subject {
    /// Qualified and quoted.
    pub name: String,
    schema: String,
    pub partitioned: bool,
    pub sub_partitioned: bool,
    /// Of the partitions that the plan reads. `None` without statistics.
    pub rows: Option<f64>,
    /// By each column's name as written in SQL.
    pub columns: HashMap<String, Kind>,
    pub indexes: Vec<Index>,
    places: Vec<usize>,
    rows_by_place: Vec<Option<f64>>,
}

/// What an index can do with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Text,
    Ordered,
    /// An array or a `tsvector`.
    Collection,
    Jsonb,
    Json,
    Other,
}

/// An index that exists, is valid and covers every row.
#[derive(Debug, Deserialize)]
pub(super) struct Index {
    pub method: String,
    pub keys: Vec<String>,
}

/// A table or a partition that a plan reads.
pub(super) struct Scanned {
    pub subject: Arc<Subject>,
    pub rows: Option<f64>,
}

/// By schema and name, as the plan gives them.
pub(super) type Tables<'p> = HashMap<(&'p str, &'p str), Scanned>;

/// The schema and name of each table that a plan reads.
fn names(plan: &Node) -> Vec<(&str, &str)> {
    let names =
        plan.scans().filter_map(|scan| Some((scan.schema.as_str(), scan.relation.as_deref()?)));
    names.collect::<BTreeSet<_>>().into_iter().collect()
}

/// The query whose rows [`tables`] reads.
pub(super) fn query(plan: &Node) -> Statement {
    let names = names(plan);
    let schemas = Bind::array(names.iter().map(|(schema, _)| schema));
    let text = match plan.is_distributed() {
        true => concat!(include_str!("shards.sql"), include_str!("tables.sql")),
        false => concat!(
            "WITH shards (oid, rows) AS (SELECT 0::oid, 0::float8 WHERE false),",
            include_str!("tables.sql")
        ),
    };
    Statement::new(text, [schemas, Bind::array(names.iter().map(|(_, name)| name))])
}

/// The plan's tables, but for the catalogs and those that the schema policy hides: a view can
/// lead a plan to either.
pub(super) fn tables<'p>(call: &Call, plan: &'p Node, found: &Table) -> Result<Tables<'p>> {
    let names = names(plan);
    let policy = &call.database()?.settings.policy;
    let mut tables = Tables::new();
    for json in found.rows().filter_map(|row| row.text(0)) {
        let subject = Arc::new(serde_json::from_str::<Subject>(json).map_err(Error::internal)?);
        if gate::is_catalog(&subject.schema) || !policy.allows(&subject.schema) {
            continue;
        }
        for (place, rows) in subject.places.iter().zip(&subject.rows_by_place) {
            let scanned = Scanned { subject: Arc::clone(&subject), rows: *rows };
            tables.extend(names.get(*place).map(|name| (*name, scanned)));
        }
    }
    Ok(tables)
}
