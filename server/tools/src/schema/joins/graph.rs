//! Tables and their keys as a graph, with what it costs in meaning to follow each key.
//!
//! Invariant: the first nodes are the caller's tables, in the caller's order. A table that is named
//! twice is two nodes.

use std::collections::HashMap;

use super::bridges::Arrow;
use crate::schema::keys::{Key, Keys};
use crate::schema::tables::{Origin, TableId, TableInfo};
use crate::schema::words::{split, stem};

/// The cost of a plain join. Lesser doubts add less than this.
pub(super) const JOIN: u32 = 20;
/// Added where two tables meet only at a parent: more than any detour that would avoid it.
pub(super) const SHARED_PARENT: u32 = 10 * JOIN;
/// Added for a key that no row uses.
pub(super) const BARREN: u32 = 30 * JOIN;

pub(super) struct Graph<'k> {
    pub keys: &'k Keys<'k>,
    nodes: Vec<Node<'k>>,
    asked: usize,
    pub edges: Vec<Edge<'k>>,
}

/// A table under the name by which it is joined, which may be that of one of its partitions.
#[derive(Clone, Copy)]
pub(super) struct Node<'k> {
    pub table: &'k TableInfo,
    pub name: &'k str,
    /// The name without its schema.
    pub label: &'k str,
}

/// A key between two nodes.
#[derive(Clone, Copy)]
pub(super) struct Edge<'k> {
    pub child: usize,
    pub parent: usize,
    pub key: &'k Key,
    /// Whether a parent can have many children.
    pub fans_out: bool,
    pub cost: u32,
    /// What is added where tables meet at the parent: the more rows it stands for, the more.
    pub breadth: u32,
}

impl<'k> Node<'k> {
    pub fn of(table: &'k TableInfo) -> Self {
        Self { table, name: &table.about.name, label: table.written_name() }
    }
}

impl<'k> Graph<'k> {
    /// A view, or a table that the role may not read, is of no use on the way.
    pub fn new(
        keys: &'k Keys<'k>,
        asked: &[Node<'k>],
        others: impl Iterator<Item = &'k TableInfo>,
    ) -> Self {
        let is_asked = |table: &TableInfo| asked.iter().any(|node| node.table.id == table.id);
        let others = others.filter(|table| {
            table.about.readable && !table.about.kind.ends_with("view") && !is_asked(table)
        });
        let nodes: Vec<_> = asked.iter().copied().chain(others.map(Node::of)).collect();
        let mut by_table = HashMap::<_, Vec<_>>::new();
        for (place, node) in nodes.iter().enumerate() {
            by_table.entry(node.table.id).or_default().push(place);
        }
        let copies = |table: TableId| by_table.get(&table).into_iter().flatten().copied();
        let mut edges = Vec::new();
        for key in keys.all().iter().filter(|key| by_table.contains_key(&key.link.child)) {
            let fans_out = !key.link.is_one_to_one(keys.catalog);
            let (cost, breadth) = (cost(keys, key), breadth(keys, key));
            let is_polymorphic = matches!(key.link.origin, Origin::Polymorphic { .. });
            for child in copies(key.link.child) {
                // Comments and flags hang on many tables, and join none to another.
                let cost = cost + if is_polymorphic && child >= asked.len() { 3 * JOIN } else { 0 };
                let parents = copies(key.link.parent).filter(|parent| *parent != child);
                edges.extend(parents.map(|parent| Edge {
                    child,
                    parent,
                    key,
                    fans_out,
                    cost,
                    breadth,
                }));
            }
        }
        Self { keys, nodes, asked: asked.len(), edges }
    }

    /// The caller's tables.
    pub fn asked(&self) -> &[Node<'k>] {
        &self.nodes[..self.asked]
    }

    pub fn node(&self, node: usize) -> Node<'k> {
        self.nodes[node]
    }

    /// Whether rows that meet at this node as their parent need have nothing to do with each other.
    /// A caller who names an ordinary parent means just those rows.
    pub fn is_mere_parent(&self, node: usize) -> bool {
        node >= self.asked || self.is_hub(node)
    }

    pub fn is_hub(&self, node: usize) -> bool {
        self.keys.is_hub(self.nodes[node].table.id)
    }

    /// What it costs to pass through a node. A table that exists to join two others costs least.
    pub fn toll(&self, node: usize) -> u32 {
        if node < self.asked {
            return 0;
        }
        let table = self.nodes[node].table;
        let parents: Vec<_> = self.keys.references(table.id).map(|key| key.link.parent).collect();
        let own: Vec<_> = split(&table.about.bare_name).iter().map(|word| stem(word)).collect();
        let is_named = |parent: &&TableId| {
            split(&self.keys.catalog[**parent].about.bare_name)
                .last()
                .is_some_and(|word| own.contains(&stem(word)))
        };
        let strangers = parents.len() - parents.iter().filter(is_named).count();
        let hub = if self.is_hub(node) { SHARED_PARENT } else { 0 };
        hub + u32::try_from(strangers.min(8)).unwrap_or_default()
    }

    /// Each edge in both directions. To go from a parent to its many children is what makes two
    /// tables meet at that parent.
    pub fn arrows(&self) -> Vec<Arrow> {
        let tolls: Vec<_> = (0..self.nodes.len()).map(|node| self.toll(node)).collect();
        let both = |edge: &Edge<'_>| {
            let meets = edge.fans_out && self.is_mere_parent(edge.parent);
            let cost = edge.cost + (tolls[edge.child] + tolls[edge.parent]) / 2;
            let down = cost + if meets { SHARED_PARENT + edge.breadth } else { 0 };
            [
                Arrow { from: edge.child, to: edge.parent, cost },
                Arrow { from: edge.parent, to: edge.child, cost: down },
            ]
        };
        self.edges.iter().flat_map(both).collect()
    }

    /// The pairs of the caller's tables that a sound key joins directly.
    pub fn adjacent(&self) -> Vec<(usize, usize)> {
        let is_direct = |edge: &&Edge<'_>| {
            edge.child.max(edge.parent) < self.asked
                && edge.cost < BARREN
                && !self.is_hub(edge.parent)
        };
        self.edges.iter().filter(is_direct).map(|edge| (edge.child, edge.parent)).collect()
    }
}

fn breadth(keys: &Keys<'_>, key: &Key) -> u32 {
    let rows = |table: TableId| keys.catalog[table].about.approx_rows.filter(|rows| *rows > 0);
    let doublings = match rows(key.link.child).zip(rows(key.link.parent)) {
        Some((children, parents)) => (children / parents).max(1).ilog2(),
        None => (keys.touching(key.link.parent).len() / 4).max(1).ilog2(),
    };
    JOIN * doublings.min(6)
}

fn cost(keys: &Keys<'_>, key: &Key) -> u32 {
    let (link, child) = (&key.link, &keys.catalog[key.link.child]);
    let is_nullable =
        link.columns.iter().any(|name| child.column(name).is_some_and(|it| it.nullable));
    let doubt = match link.origin {
        Origin::Declared { .. } => 0,
        Origin::Inferred { plain: true } | Origin::Polymorphic { .. } => 1,
        Origin::Inferred { plain: false } => 5,
    };
    JOIN + doubt + if is_nullable { 4 } else { 0 } + keys.barren(key).map_or(0, |_| BARREN)
}
