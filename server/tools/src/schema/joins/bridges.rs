//! Finds the fewest other nodes that connect some given ones: a Steiner tree, by the exact method of
//! Dreyfus and Wagner. Joining the nearest table first would miss a hub that serves several.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap};

/// The work triples with each group of given nodes. Those that are adjacent count as one group.
pub(super) const MAX_GROUPS: usize = 9;
pub(super) const MAX_JOINS: u32 = 60;
/// Small enough that the sum of two cannot overflow.
const UNREACHED: u32 = u32::MAX / 2;

pub(super) type Nodes = BTreeSet<usize>;

#[derive(Debug, PartialEq)]
pub(super) enum Search {
    /// Smallest connected sets, each with all the given nodes.
    Found(Vec<Nodes>),
    /// A given node that no path connects to the first.
    Apart(usize),
    TooLarge,
}

struct Costs {
    neighbours: Vec<Vec<usize>>,
    /// For each set of groups, as a bit mask, and each node: the fewest edges that connect them.
    edges: Vec<Vec<u32>>,
    known: HashMap<(usize, usize), Vec<Nodes>>,
    most: usize,
}

/// Up to `most` smallest sets that connect the nodes `0..given`.
pub(super) fn search(pairs: &[(usize, usize)], given: usize, most: usize) -> Search {
    let count = pairs.iter().map(|(a, b)| a.max(b) + 1).max().unwrap_or(0).max(given).max(1);
    // Each group of adjacent given nodes is contracted into its lowest.
    let mut leaders: Vec<_> = (0..given).collect();
    for (a, b) in pairs.iter().filter(|(a, b)| *a.max(b) < given) {
        let (kept, merged) = (leaders[*a].min(leaders[*b]), leaders[*a].max(leaders[*b]));
        leaders.iter_mut().filter(|leader| **leader == merged).for_each(|leader| *leader = kept);
    }
    let leader = |node: usize| leaders.get(node).copied().unwrap_or(node);
    let mut neighbours = vec![Vec::new(); count];
    for (a, b) in pairs.iter().map(|(a, b)| (leader(*a), leader(*b))).filter(|(a, b)| a != b) {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    let groups: Vec<_> = (1..given).filter(|node| leader(*node) == *node).collect();

    let mut costs = Costs { neighbours, edges: vec![vec![0; count]], known: HashMap::new(), most };
    let from_first = costs.spread(alone(0, count));
    if let Some(node) = groups.iter().find(|node| from_first[**node] == UNREACHED) {
        return Search::Apart(*node);
    }
    if groups.len() >= MAX_GROUPS {
        return Search::TooLarge;
    }
    let all = (1_usize << groups.len()) - 1;
    for mask in 1..=all {
        let seeds = match mask.is_power_of_two() {
            true => alone(groups[mask.trailing_zeros() as usize], count),
            false => costs.branched(mask),
        };
        let spread = costs.spread(seeds);
        costs.edges.push(spread);
    }
    if costs.edges[all][0] > MAX_JOINS {
        return Search::TooLarge;
    }
    let sets = costs.sets(all, 0).into_iter();
    Search::Found(sets.map(|set| set.into_iter().chain(0..given).collect()).collect())
}

fn alone(node: usize, count: usize) -> Vec<u32> {
    (0..count).map(|other| if other == node { 0 } else { UNREACHED }).collect()
}

/// Each way to part a mask in two, once.
fn partings(mask: usize) -> impl Iterator<Item = (usize, usize)> {
    (1..mask)
        .filter(move |part| part & mask == *part)
        .map(move |part| (part, mask ^ part))
        .filter(|(a, b)| a < b)
}

impl Costs {
    /// The cost at each node of a tree that branches there.
    fn branched(&self, mask: usize) -> Vec<u32> {
        let mut least = vec![UNREACHED; self.neighbours.len()];
        for (a, b) in partings(mask) {
            for ((least, a), b) in least.iter_mut().zip(&self.edges[a]).zip(&self.edges[b]) {
                *least = (*least).min(a + b);
            }
        }
        least
    }

    /// Lowers each cost to what a path from another node offers.
    fn spread(&self, mut costs: Vec<u32>) -> Vec<u32> {
        let reached = costs.iter().copied().zip(0..).filter(|(cost, _)| *cost < UNREACHED);
        let mut queue: BinaryHeap<Reverse<(u32, usize)>> = reached.map(Reverse).collect();
        while let Some(Reverse((cost, node))) = queue.pop() {
            for next in &self.neighbours[node] {
                if cost + 1 < costs[*next] {
                    costs[*next] = cost + 1;
                    queue.push(Reverse((cost + 1, *next)));
                }
            }
        }
        costs
    }

    /// The nodes of the cheapest trees that connect `node` to the groups of `mask`.
    fn sets(&mut self, mask: usize, node: usize) -> Vec<Nodes> {
        let cost = self.edges[mask][node];
        if cost == 0 {
            return vec![Nodes::from([node])];
        }
        if let Some(known) = self.known.get(&(mask, node)) {
            return known.clone();
        }
        let nearer =
            self.neighbours[node].iter().filter(|next| self.edges[mask][**next] + 1 == cost);
        let by_path = nearer.map(|next| ((mask, *next), (0, node)));
        let even =
            partings(mask).filter(|(a, b)| self.edges[*a][node] + self.edges[*b][node] == cost);
        let ways: Vec<_> = by_path.chain(even.map(|(a, b)| ((a, node), (b, node)))).collect();

        let mut found = BTreeSet::new();
        for (one, other) in ways {
            let (ones, others) = (self.sets(one.0, one.1), self.sets(other.0, other.1));
            found.extend(
                ones.iter().flat_map(|a| others.iter().map(move |b| a | b)).take(self.most),
            );
            if found.len() >= self.most {
                break;
            }
        }
        let found: Vec<_> = found.into_iter().take(self.most).collect();
        self.known.insert((mask, node), found.clone());
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_connected(pairs: &[(usize, usize)], nodes: &Nodes) -> bool {
        let mut reached = Nodes::from([0]);
        for _ in nodes {
            for (a, b) in pairs.iter().filter(|(a, b)| nodes.contains(a) && nodes.contains(b)) {
                if reached.contains(a) || reached.contains(b) {
                    reached.extend([a, b]);
                }
            }
        }
        reached == *nodes
    }

    #[test]
    fn finds_exactly_the_sets_that_trying_every_set_finds() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..300 {
            let (count, given) = (10, random.usize(2..6));
            let pair = |_| (random.usize(..count), random.usize(..count));
            let pairs: Vec<_> = (0..14).map(pair).collect();
            let subset = |bits: usize| {
                (0..count).filter(|node| *node < given || bits >> (node - given) & 1 == 1).collect()
            };
            let mut expected: Vec<Nodes> = (0..1 << (count - given)).map(subset).collect();
            expected.retain(|nodes| is_connected(&pairs, nodes));
            let least = expected.iter().map(Nodes::len).min();
            expected.retain(|nodes| Some(nodes.len()) == least);
            expected.sort();
            match search(&pairs, given, usize::MAX) {
                Search::Found(mut found) => {
                    found.sort();
                    assert_eq!(found, expected, "{pairs:?}, {given} given");
                }
                other => assert!(expected.is_empty(), "{other:?} for {pairs:?}, {given} given"),
            }
        }
    }
}
