//! Lists the ways to join a set of tables, each as the joins in an order that SQL accepts.

use super::bridges::Nodes;
use super::graph::{BARREN, Edge, Graph};
use crate::schema::tables::Origin;

/// Bounds the search when one table is named many times, and few ways are valid.
const MAX_ATTEMPTS: usize = 2_000;

/// One join: from a node that is already joined, along an edge, to a new one.
#[derive(Clone, Copy)]
pub(super) struct Step<'r> {
    pub edge: Edge<'r>,
    pub from: usize,
    pub to: usize,
}

impl Step<'_> {
    /// Whether a row so far can meet several rows of the new table.
    pub fn multiplies(&self) -> bool {
        self.edge.key.link.is_temporal() || self.to == self.edge.child && self.edge.fans_out
    }
}

struct Search<'r> {
    size: usize,
    most: usize,
    attempts: usize,
    steps: Vec<Step<'r>>,
    found: Vec<Vec<Step<'r>>>,
}

/// Up to `most` trees over `nodes` that start at the first table. The cheapest joins are tried first,
/// and those to a hub last.
pub(super) fn spanning<'r>(graph: &Graph<'r>, nodes: &Nodes, most: usize) -> Vec<Vec<Step<'r>>> {
    let inside = |edge: &&Edge<'_>| nodes.contains(&edge.child) && nodes.contains(&edge.parent);
    let mut edges: Vec<_> = graph.edges.iter().filter(inside).copied().collect();
    edges.sort_by_key(|edge| (edge.cost >= BARREN, graph.is_hub(edge.parent), edge.cost));
    let mut search =
        Search { size: nodes.len(), most, attempts: 0, steps: Vec::new(), found: Vec::new() };
    search.grow(edges);
    // A table that was not asked for must lead somewhere.
    let leads_on = |steps: &Vec<Step<'_>>| {
        let mut bridges = nodes.range(graph.asked().len()..);
        bridges.all(|node| steps.iter().any(|step| step.from == *node))
    };
    search.found.into_iter().filter(leads_on).collect()
}

impl<'r> Search<'r> {
    /// Finds each tree with the best next edge, then each without it.
    fn grow(&mut self, mut edges: Vec<Edge<'r>>) {
        if self.steps.len() + 1 == self.size {
            return self.found.push(self.steps.clone());
        }
        while self.found.len() < self.most && self.attempts < MAX_ATTEMPTS && self.spans(&edges) {
            let next =
                edges.iter().enumerate().find_map(|(at, edge)| Some((at, self.step(*edge)?)));
            let Some((at, step)) = next else { return };
            edges.remove(at);
            // Following one key of one row twice would only pair a table with its own copy, and a
            // polymorphic key points at one table at a time.
            let is_repeat = |edge: &Edge<'_>| {
                let (a, b) = (&edge.key.link, &step.edge.key.link);
                let is_polymorphic = matches!(a.origin, Origin::Polymorphic { .. });
                edge.child == step.edge.child
                    && (a == b || is_polymorphic && a.columns == b.columns)
            };
            self.attempts += 1;
            self.steps.push(step);
            self.grow(edges.iter().copied().filter(|edge| !is_repeat(edge)).collect());
            self.steps.pop();
        }
    }

    fn is_joined(&self, node: usize) -> bool {
        node == 0 || self.steps.iter().any(|step| step.to == node)
    }

    fn step(&self, edge: Edge<'r>) -> Option<Step<'r>> {
        match (self.is_joined(edge.child), self.is_joined(edge.parent)) {
            (true, false) => Some(Step { edge, from: edge.child, to: edge.parent }),
            (false, true) => Some(Step { edge, from: edge.parent, to: edge.child }),
            _ => None,
        }
    }

    /// Whether these edges can still bring in every node.
    fn spans(&self, edges: &[Edge<'_>]) -> bool {
        let mut reached: Nodes = self.steps.iter().map(|step| step.to).chain([0]).collect();
        loop {
            let before = reached.len();
            for edge in edges {
                if reached.contains(&edge.child) != reached.contains(&edge.parent) {
                    reached.extend([edge.child, edge.parent]);
                }
            }
            if reached.len() == before {
                return before == self.size;
            }
        }
    }
}
