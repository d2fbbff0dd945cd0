//! Finds the cheapest other nodes that connect some given ones: a directed Steiner tree, by the exact
//! method of Dreyfus and Wagner. Joining the nearest table first would miss one that serves several.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

/// The work triples with each group of given nodes. Those that are adjacent count as one group.
pub(super) const MAX_GROUPS: usize = 9;
/// Small enough that the sum of three cannot overflow.
const UNREACHED: u32 = u32::MAX / 4;

pub(super) type Nodes = BTreeSet<usize>;

/// A step that a tree can take, away from its root.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrow {
    pub from: usize,
    pub to: usize,
    /// More than zero.
    pub cost: u32,
}

#[derive(Debug, PartialEq)]
pub(super) enum Search {
    /// A connected set with all the given nodes, and the cost of its tree.
    Found(Nodes, u32),
    /// A given node that no path connects to the first.
    Apart(usize),
    TooLarge,
}

/// A graph in which each group of adjacent given nodes is contracted into its lowest.
pub(super) struct Bridges {
    given: usize,
    groups: Vec<usize>,
    /// For each node, where its arrows come from and what they cost.
    incoming: Vec<Vec<(usize, u32)>>,
}

/// For one set of groups and each node: the cost of the cheapest tree from there, and its first step.
type Costs = Vec<(u32, Option<usize>)>;

impl Bridges {
    /// The given nodes are `0..given`. Each arrow must have one in the opposite direction.
    pub fn new(arrows: &[Arrow], given: usize, adjacent: &[(usize, usize)]) -> Self {
        let count = arrows.iter().map(|arrow| arrow.to + 1).max().unwrap_or(0).max(given);
        let mut leaders: Vec<_> = (0..given).collect();
        for (a, b) in adjacent {
            let (kept, merged) = (leaders[*a].min(leaders[*b]), leaders[*a].max(leaders[*b]));
            leaders
                .iter_mut()
                .filter(|leader| **leader == merged)
                .for_each(|leader| *leader = kept);
        }
        let leader = |node: usize| leaders.get(node).copied().unwrap_or(node);
        let mut incoming = vec![Vec::new(); count];
        for arrow in arrows {
            incoming[leader(arrow.to)].push((leader(arrow.from), arrow.cost));
        }
        Self { given, groups: (0..given).filter(|node| leader(*node) == *node).collect(), incoming }
    }

    pub fn groups(&self) -> usize {
        self.groups.len()
    }

    /// The cheapest tree, from any root, that passes through none of `avoided`.
    pub fn search(&self, avoided: &Nodes) -> Search {
        let alone = |node: usize| {
            let seed = |other| (if other == node { 0 } else { UNREACHED }, None);
            self.spread((0..self.incoming.len()).map(seed).collect(), avoided)
        };
        let to_first = alone(0);
        if let Some(node) = self.groups.iter().find(|node| to_first[**node].0 == UNREACHED) {
            return Search::Apart(*node);
        }
        if self.groups.len() > MAX_GROUPS {
            return Search::TooLarge;
        }
        // By the set of groups, as a bit mask.
        let mut costs = vec![Vec::new(), to_first];
        let all = (1_usize << self.groups.len()) - 1;
        for mask in 2..=all {
            costs.push(match mask.is_power_of_two() {
                true => alone(self.groups[mask.trailing_zeros() as usize]),
                false => self.spread(branched(&costs, mask), avoided),
            });
        }
        let root = (0..self.incoming.len()).min_by_key(|node| costs[all][*node].0).unwrap_or(0);
        let mut nodes = (0..self.given).collect();
        collect(&costs, all, root, &mut nodes);
        Search::Found(nodes, costs[all][root].0)
    }

    /// Lowers each cost to what a step to another node offers.
    fn spread(&self, mut costs: Costs, avoided: &Nodes) -> Costs {
        let reached =
            costs.iter().map(|(cost, _)| *cost).zip(0..).filter(|(cost, _)| *cost < UNREACHED);
        let mut queue: BinaryHeap<Reverse<(u32, usize)>> = reached.map(Reverse).collect();
        while let Some(Reverse((cost, node))) = queue.pop() {
            if cost > costs[node].0 {
                continue;
            }
            for (from, step) in self.incoming[node].iter().copied() {
                if cost + step < costs[from].0 && !avoided.contains(&from) {
                    costs[from] = (cost + step, Some(node));
                    queue.push(Reverse((cost + step, from)));
                }
            }
        }
        costs
    }
}

/// Each way to part a mask in two, once.
fn partings(mask: usize) -> impl Iterator<Item = (usize, usize)> {
    (1..mask)
        .filter(move |part| part & mask == *part)
        .map(move |part| (part, mask ^ part))
        .filter(|(a, b)| a < b)
}

/// The cost at each node of a tree that branches there.
fn branched(costs: &[Costs], mask: usize) -> Costs {
    let mut least = vec![(UNREACHED, None); costs[1].len()];
    for (a, b) in partings(mask) {
        for ((least, a), b) in least.iter_mut().zip(&costs[a]).zip(&costs[b]) {
            least.0 = least.0.min(a.0 + b.0);
        }
    }
    least
}

/// Adds the nodes of the cheapest tree from `node` to the groups of `mask`.
fn collect(costs: &[Costs], mask: usize, mut node: usize, nodes: &mut Nodes) {
    nodes.insert(node);
    while let Some(next) = costs[mask][node].1 {
        node = next;
        nodes.insert(node);
    }
    let is_cheapest =
        |(a, b): &(usize, usize)| costs[*a][node].0 + costs[*b][node].0 == costs[mask][node].0;
    if let Some((a, b)) = partings(mask).find(is_cheapest) {
        collect(costs, a, node, nodes);
        collect(costs, b, node, nodes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cheapest set of arrows that is a tree with the given nodes, and has only those of `within`.
    fn by_trying_all(arrows: &[Arrow], given: usize, within: &Nodes) -> Option<u32> {
        let trees = (0..1_u32 << arrows.len()).filter_map(|bits| {
            let chosen =
                || arrows.iter().enumerate().filter(|(at, _)| bits >> at & 1 == 1).map(|(_, a)| a);
            let heads: Nodes = chosen().map(|arrow| arrow.to).collect();
            let mut reached =
                Nodes::from([chosen().find(|arrow| !heads.contains(&arrow.from))?.from]);
            for _ in chosen() {
                let next: Vec<_> = chosen().filter(|arrow| reached.contains(&arrow.from)).collect();
                reached.extend(next.iter().map(|arrow| arrow.to));
            }
            let is_tree =
                (0..given).all(|node| reached.contains(&node)) && reached.is_subset(within);
            is_tree.then(|| chosen().map(|arrow| arrow.cost).sum())
        });
        trees.min()
    }

    #[test]
    fn finds_the_cost_that_trying_every_tree_finds() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..100 {
            let (count, given) = (6, random.usize(2..4));
            let mut arrows = Vec::new();
            for _ in 0..5 {
                let (from, to) = (random.usize(..count), random.usize(..count));
                arrows.push(Arrow { from, to, cost: random.u32(1..9) });
                arrows.push(Arrow { from: to, to: from, cost: random.u32(1..9) });
            }
            let expected = by_trying_all(&arrows, given, &(0..count).collect());
            match Bridges::new(&arrows, given, &[]).search(&Nodes::new()) {
                Search::Found(nodes, cost) => {
                    assert_eq!(Some(cost), expected, "{arrows:?}, {given} given");
                    assert_eq!(by_trying_all(&arrows, given, &nodes), expected);
                }
                other => assert_eq!(expected, None, "{other:?} for {arrows:?}, {given} given"),
            }
        }
    }
}
