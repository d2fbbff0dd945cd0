//! A plan, as `EXPLAIN (VERBOSE, FORMAT JSON)` gives it.

use pgwright_runtime::{Error, Result};
use serde::Deserialize;

/// One node, with those below it.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    #[serde(rename = "Node Type")]
    pub kind: String,
    #[serde(rename = "Schema")]
    pub schema: String,
    #[serde(rename = "Relation Name")]
    pub relation: Option<String>,
    #[serde(rename = "Alias")]
    pub alias: String,
    #[serde(rename = "Index Name")]
    pub index: Option<String>,
    #[serde(rename = "Total Cost")]
    pub cost: f64,
    #[serde(rename = "Plan Rows")]
    pub rows: f64,
    #[serde(rename = "Filter")]
    pub filter: Option<String>,
    #[serde(rename = "Index Cond", alias = "Recheck Cond")]
    pub index_condition: Option<String>,
    #[serde(rename = "Hash Cond", alias = "Merge Cond")]
    pub join_condition: Option<String>,
    #[serde(rename = "Join Filter")]
    pub join_filter: Option<String>,
    #[serde(rename = "Sort Key")]
    pub sort_keys: Vec<String>,
    #[serde(rename = "Plans")]
    pub children: Vec<Node>,
}

#[derive(Deserialize)]
struct Explained {
    #[serde(rename = "Plan")]
    plan: Node,
}

impl Node {
    /// The top node of the plan in `json`.
    pub fn read(json: &str) -> Result<Self> {
        let explained = serde_json::from_str::<Vec<Explained>>(json).map_err(|error| {
            Error::invalid(format!("the plan is too deep to read: {error}"))
                .with_hint("Ask about the slow part of the statement alone.")
        })?;
        let first = explained.into_iter().next();
        first.map(|first| first.plan).ok_or_else(|| Error::invalid("the statement has no plan"))
    }

    /// This node and all below it.
    pub fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::all)).collect()
    }

    /// The nodes that read a table.
    pub fn scans(&self) -> impl Iterator<Item = &Self> {
        self.all().into_iter().filter(|node| node.relation.is_some() && node.kind.ends_with("Scan"))
    }
}
