//! Writes a tree of joins as SQL, and says what it does to the number of rows.

use std::collections::HashMap;

use super::graph::Graph;
use super::trees::Step;

/// One way to join the tables.
pub(super) struct Clause {
    pub sql: String,
    pub joins: usize,
    /// How many of the joins multiply rows.
    pub multiplying: usize,
    pub notes: Vec<String>,
}

impl Clause {
    pub fn new(graph: &Graph<'_>, steps: &[Step<'_>]) -> Self {
        let labels = labels(graph, steps);
        let source = |node: usize| {
            let table = graph.table(node);
            match &labels[&node] {
                label if *label == table.bare_name => table.name.clone(),
                label => format!("{} AS {label}", table.name),
            }
        };
        let (mut sql, mut notes) = (format!("FROM {}", source(0)), Vec::new());
        for step in steps {
            let (from, to) = (&labels[&step.from], &labels[&step.to]);
            sql += &format!("\nJOIN {} ON {}", source(step.to), condition(step, from, to));
            if step.multiplies() {
                notes.push(format!(
                    "{to} multiplies rows: one {from} row can have many (one-to-many)."
                ));
            } else if step.to == step.edge.child || step.edge.link.optional {
                notes
                    .push(format!("{from} rows with no {to} are dropped; a left join keeps them."));
            }
        }
        if let Some((a, b)) = crossed(steps) {
            let (a, b) = (&labels[&a], &labels[&b]);
            notes.push(format!(
                "{a} and {b} repeat each other's rows: aggregate each before joining."
            ));
        }
        let multiplying = steps.iter().filter(|step| step.multiplies()).count();
        if multiplying == 0 {
            notes.insert(0, format!("Each {} row gives at most one row.", labels[&0]));
        }
        Self { sql, joins: steps.len(), multiplying, notes }
    }
}

/// What each node is called: its table's own name, unless an earlier node has taken that.
fn labels(graph: &Graph<'_>, steps: &[Step<'_>]) -> HashMap<usize, String> {
    let mut nodes: Vec<_> = steps.iter().map(|step| step.to).chain([0]).collect();
    nodes.sort_unstable();
    let names: Vec<_> = nodes.iter().map(|node| &graph.table(*node).bare_name).collect();
    let mut labels = HashMap::new();
    for (node, name) in nodes.iter().zip(&names) {
        let is_taken = |label: &String| labels.values().any(|other| other == label);
        let stem = if name.starts_with('"') || name.len() > 50 { "t" } else { name };
        let mut numbered = (2..).map(|number| format!("{stem}_{number}"));
        let alias = is_taken(name)
            .then(|| numbered.find(|alias| !is_taken(alias) && !names.contains(&alias)))
            .flatten();
        labels.insert(*node, alias.unwrap_or_else(|| (*name).clone()));
    }
    labels
}

fn condition(step: &Step<'_>, from: &str, to: &str) -> String {
    let link = step.edge.link;
    let (new, old) = match step.to == step.edge.child {
        true => (&link.columns, &link.parent_columns),
        false => (&link.parent_columns, &link.columns),
    };
    let pairs = new.iter().zip(old).enumerate().map(|(at, (new_column, old_column))| {
        let operator = if link.temporal && at + 1 == new.len() { "&&" } else { "=" };
        format!("{to}.{new_column} {operator} {from}.{old_column}")
    });
    pairs.collect::<Vec<_>>().join(" AND ")
}

/// Two tables that multiply rows on separate branches, so that a sum over either is inflated.
fn crossed(steps: &[Step<'_>]) -> Option<(usize, usize)> {
    let above = |node: &usize| steps.iter().find(|step| step.to == *node).map(|step| step.from);
    let fans: Vec<_> = steps.iter().filter(|step| step.multiplies()).map(|step| step.to).collect();
    let mut pairs = fans.iter().zip(fans.iter().skip(1)).map(|(earlier, later)| (*earlier, *later));
    pairs
        .find(|(earlier, later)| !std::iter::successors(Some(*later), above).any(|n| n == *earlier))
}
