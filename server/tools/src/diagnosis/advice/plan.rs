//! A plan, as `EXPLAIN (VERBOSE, FORMAT JSON)` gives it.

use pgwright_runtime::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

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
    /// What Citus has its workers do. Once it is read, their plans are among the children.
    #[serde(rename = "Distributed Query")]
    distributed: Option<Value>,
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
        let mut plan = first.ok_or_else(|| Error::invalid("the statement has no plan"))?.plan;
        plan.adopt_remote_plans(false);
        Ok(plan)
    }

    /// Makes the plan of one shard stand for its table, whose name it has before a number.
    fn adopt_remote_plans(&mut self, is_remote: bool) {
        if let Some(name) = self.relation.as_mut().filter(|_| is_remote) {
            let digits = |number: &str| number.bytes().all(|byte| byte.is_ascii_digit());
            let table = name.rsplit_once('_').filter(|(_, number)| digits(number));
            name.truncate(table.map_or(name.len(), |(table, _)| table.len()));
        }
        self.children.iter_mut().for_each(|child| child.adopt_remote_plans(is_remote));
        for (mut plan, is_remote) in
            self.distributed.iter().flat_map(|query| plans_in(query, false))
        {
            plan.adopt_remote_plans(is_remote);
            self.children.push(plan);
        }
        // Citus gives its own nodes no cost.
        if self.cost == 0.0 {
            self.cost = self.children.iter().map(|child| child.cost).sum();
        }
    }

    /// Whether Citus runs any of it on other nodes.
    pub fn is_distributed(&self) -> bool {
        self.all().iter().any(|node| node.distributed.is_some())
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

/// The outermost plans anywhere in a description of Citus's, each with whether a worker made it.
fn plans_in(value: &Value, is_remote: bool) -> Vec<(Node, bool)> {
    match value {
        Value::Array(items) => items.iter().flat_map(|item| plans_in(item, is_remote)).collect(),
        Value::Object(keys) => match keys.get("Plan") {
            Some(plan) => {
                Node::deserialize(plan).map(|plan| (plan, is_remote)).into_iter().collect()
            }
            None => {
                keys.iter().flat_map(|(key, inner)| plans_in(inner, key == "Remote Plan")).collect()
            }
        },
        _ => Vec::new(),
    }
}
