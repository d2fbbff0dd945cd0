//! Tables and their foreign keys as a graph.
//!
//! Invariant: the first nodes are the caller's tables, in the caller's order. A table that is named
//! twice is two nodes.

use std::collections::HashMap;

use pgwright_generated::join_path::{LinksRow, Rows, TablesRow};

pub(super) struct Graph<'r> {
    nodes: Vec<&'r TablesRow>,
    asked: usize,
    pub edges: Vec<Edge<'r>>,
}

/// A foreign key between two nodes.
#[derive(Clone, Copy)]
pub(super) struct Edge<'r> {
    pub child: usize,
    pub parent: usize,
    pub link: &'r LinksRow,
}

impl<'r> Graph<'r> {
    /// A table that the role may not read is of no use on the way, so it is left out.
    pub fn new(rows: &'r Rows) -> Self {
        let places = |table: &'r TablesRow| table.places.iter().map(move |place| (place, table));
        let mut asked: Vec<_> = rows.tables.iter().flat_map(places).collect();
        asked.sort_by_key(|(place, _)| *place);
        let others = rows.tables.iter().filter(|table| table.readable && table.places.is_empty());
        let nodes: Vec<_> = asked.iter().map(|(_, table)| *table).chain(others).collect();

        let mut by_oid = HashMap::<_, Vec<_>>::new();
        for (node, table) in nodes.iter().enumerate() {
            by_oid.entry(table.oid).or_default().push(node);
        }
        let copies = |oid| by_oid.get(&oid).into_iter().flatten().copied();
        let mut edges = Vec::new();
        for link in &rows.links {
            for child in copies(link.child) {
                let parents = copies(link.parent).filter(|parent| *parent != child);
                edges.extend(parents.map(|parent| Edge { child, parent, link }));
            }
        }
        Self { nodes, asked: asked.len(), edges }
    }

    /// The caller's tables.
    pub fn asked(&self) -> &[&'r TablesRow] {
        &self.nodes[..self.asked]
    }

    pub fn table(&self, node: usize) -> &'r TablesRow {
        self.nodes[node]
    }

    /// The two ends of each edge.
    pub fn pairs(&self) -> Vec<(usize, usize)> {
        self.edges.iter().map(|edge| (edge.child, edge.parent)).collect()
    }
}
