//! Gathers the trees that could join the caller's tables, and chooses those worth showing.

use std::collections::{BTreeSet, VecDeque};

use pgwright_runtime::{Error, Result};

use super::bridges::{Arrow, Bridges, MAX_GROUPS, Nodes, Search};
use super::clause::Clause;
use super::graph::{Graph, JOIN, Node};
use super::trees::{self, Step};
use crate::schema::keys::Keys;
use crate::schema::tables::TableId;

/// How many likely paths are shown.
const MAX_SHOWN: usize = 4;
/// How many searches are made for other ways, each around a table of an earlier one.
const MAX_DETOURS: usize = 12;
/// With more groups of tables than this, one search takes long enough.
const MAX_GROUPS_FOR_DETOURS: usize = 4;
const MAX_TREES_OF_A_SET: usize = 40;
const MAX_JOINS: usize = 60;

pub(super) enum Paths<'k> {
    Found(Vec<Vec<Step<'k>>>),
    /// One of the caller's tables that nothing connects to the first.
    Apart(usize),
}

/// The cheapest trees, some that take another way, and the one with the fewest joins.
pub(super) fn find<'k>(graph: &Graph<'k>) -> Result<Paths<'k>> {
    let (given, arrows, adjacent) = (graph.asked().len(), graph.arrows(), graph.adjacent());
    let bridges = Bridges::new(&arrows, given, &adjacent);
    let searches = if bridges.groups() > MAX_GROUPS_FOR_DETOURS { 1 } else { MAX_DETOURS };
    let (mut sets, mut queue) = (Vec::new(), VecDeque::from([Nodes::new()]));
    for _ in 0..searches {
        let Some(avoided) = queue.pop_front() else { break };
        match bridges.search(&avoided) {
            Search::Found(set, _) if set.len() <= MAX_JOINS + 1 => {
                if !sets.contains(&set) {
                    queue
                        .extend(set.range(given..).map(|node| &avoided | &BTreeSet::from([*node])));
                    sets.push(set);
                }
            }
            _ if !avoided.is_empty() => {}
            Search::Apart(node) => return Ok(Paths::Apart(node)),
            Search::Found(..) | Search::TooLarge => {
                let message = format!(
                    "the tables lie in more than {MAX_GROUPS} separate places, or more than {MAX_JOINS} joins apart"
                );
                return Err(
                    Error::invalid(message).with_hint("Ask for fewer or nearer tables at a time.")
                );
            }
        }
    }
    // Whoever looks at the keys alone would take this one, and should be told what is wrong with it.
    let plain: Vec<_> = arrows.iter().map(|arrow| Arrow { cost: 1, ..*arrow }).collect();
    if let Search::Found(set, _) = Bridges::new(&plain, given, &adjacent).search(&Nodes::new()) {
        sets.extend((!sets.contains(&set)).then_some(set));
    }
    let trees: Vec<_> =
        sets.iter().flat_map(|set| trees::spanning(graph, set, MAX_TREES_OF_A_SET)).collect();
    Ok(if trees.is_empty() { Paths::Apart(given - 1) } else { Paths::Found(trees) })
}

/// The tables on the likeliest way between these, if it is short and passes no hub.
pub(crate) fn between(keys: &Keys<'_>, tables: &[TableId]) -> Vec<TableId> {
    const MOST: usize = 3;
    let mut near: BTreeSet<_> = tables.iter().copied().collect();
    for _ in 0..2 {
        let open =
            near.iter().copied().filter(|table| tables.contains(table) || !keys.is_hub(*table));
        let next =
            open.flat_map(|table| keys.touching(table).map(move |key| key.link.other_end(table)));
        near.extend(next.collect::<Vec<_>>());
    }
    let asked: Vec<_> = tables.iter().map(|table| Node::of(&keys.catalog[*table])).collect();
    let others =
        near.into_iter().filter(|table| !keys.is_hub(*table)).map(|table| &keys.catalog[table]);
    let graph = Graph::new(keys, &asked, others);
    match Bridges::new(&graph.arrows(), asked.len(), &graph.adjacent()).search(&Nodes::new()) {
        Search::Found(set, _) if set.len() <= asked.len() + MOST => {
            set.range(asked.len()..).map(|node| graph.node(*node).table.id).collect()
        }
        _ => Vec::new(),
    }
}

/// The clauses that are about as likely as the best, and last a shorter one that misleads.
/// Also whether likely ones were left out.
pub(super) fn choose(mut clauses: Vec<Clause>) -> (Vec<Clause>, bool) {
    clauses.sort_by(|a, b| {
        let rank = |clause: &Clause| (clause.misleads, clause.cost, clause.multiplying);
        rank(a).cmp(&rank(b))
    });
    let Some(&Clause { cost, joins, misleads, .. }) = clauses.first() else {
        return (clauses, false);
    };
    let is_likely = |clause: &Clause| clause.misleads == misleads && clause.cost < cost + JOIN;
    let (mut likely, others): (Vec<_>, Vec<_>) = clauses.into_iter().partition(is_likely);
    let more = likely.len() > MAX_SHOWN;
    likely.truncate(MAX_SHOWN);
    let tempting = others.into_iter().filter(|clause| clause.misleads && clause.joins <= joins);
    likely.extend(tempting.min_by_key(|clause| clause.joins));
    (likely, more)
}
