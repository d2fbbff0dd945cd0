//! Reads a plan in PostgreSQL's text form, and says in a few lines what stands out in it.
//!
//! The text is read, not the JSON form, since the caller gets the text and the statement runs once.

use pgwright_runtime::abridged;
use pgwright_runtime::config::Limits;
use pgwright_runtime::render;
use pgwright_runtime::result::Output;

/// Estimates are called wrong from this factor on, if there were this many rows, or ten times
/// as many were expected.
const MISESTIMATE_FACTOR: f64 = 10.0;
const MISESTIMATE_ROWS: f64 = 100.0;
/// A node with less than this share of the whole is not worth naming.
const NOTABLE_SHARE: f64 = 0.1;
const MAX_OF_EACH_KIND: usize = 3;

#[derive(Default)]
struct Node<'p> {
    name: &'p str,
    indent: usize,
    parent: Option<usize>,
    /// The line that introduces it, if it heads a `CTE`, an `InitPlan` or a `SubPlan`.
    role: Option<&'p str>,
    cost: f64,
    planned_rows: f64,
    actual: Option<Actual>,
    details: Vec<&'p str>,
}

/// Averages over the loops.
#[derive(Clone, Copy)]
struct Actual {
    ms: f64,
    rows: f64,
    loops: f64,
}

struct Plan<'p>(Vec<Node<'p>>);

/// Adds the notes on the plan in `output`. Part of a plan gets none, since they could mislead.
pub fn append(output: &mut Output, limits: Limits) {
    let Some(plan) = output.groups.first().filter(|group| group.table.cut.is_none()) else {
        return;
    };
    let mut notes = notes(plan.table.rows().filter_map(|row| row.text(0)));
    // Under a tight limit the plan itself comes first.
    while notes.iter().map(String::len).sum::<usize>() > limits.bytes / 4 {
        notes.pop();
    }
    let list = notes.iter().map(|note| format!("- {}\n", render::escape(note)));
    output.epilogue = Some(list.collect());
    output.details.insert("notes".to_owned(), notes.into());
}

/// A sentence for each thing that stands out.
fn notes<'p>(lines: impl Iterator<Item = &'p str>) -> Vec<String> {
    let plan = Plan::read(lines);
    let spills = plan.0.iter().filter_map(spill).take(MAX_OF_EACH_KIND);
    plan.heaviest().into_iter().chain(plan.misestimates()).chain(spills).collect()
}

impl<'p> Plan<'p> {
    fn read(lines: impl Iterator<Item = &'p str>) -> Self {
        let mut nodes: Vec<Node<'p>> = Vec::new();
        let mut role = None;
        for line in lines {
            let text = line.trim_start();
            let heading = text.strip_prefix("->  ").or(nodes.is_empty().then_some(text));
            if let Some(node) = heading.and_then(Node::read) {
                let indent = line.len() - text.len();
                let last = nodes.len().checked_sub(1);
                let parent = std::iter::successors(last, |at| nodes[*at].parent)
                    .find(|at| nodes[*at].indent < indent);
                nodes.push(Node { indent, parent, role: role.take(), ..node });
            } else if ["CTE ", "InitPlan ", "SubPlan "].iter().any(|start| text.starts_with(start))
            {
                role = Some(text);
            } else if let Some(node) = nodes.last_mut() {
                node.details.push(text);
            }
        }
        Self(nodes)
    }

    /// A node and those above it, nearest first.
    fn lineage(&self, at: usize) -> impl Iterator<Item = &Node<'p>> {
        std::iter::successors(self.0.get(at), |node| self.0.get(node.parent?))
    }

    /// The time that a node took with those below it, or its cost if the plan was not run.
    fn weight(&self, at: usize, timed: bool) -> f64 {
        let node = &self.0[at];
        if !timed {
            return node.cost;
        }
        // Loops that ran side by side in workers overlap in time.
        let gather = self.lineage(at).skip(1).find_map(|above| above.figure("Workers Launched: "));
        let processes = gather.filter(|_| node.role.is_none()).unwrap_or(0.0) + 1.0;
        node.actual.map_or(0.0, |actual| actual.ms * (actual.loops / processes).max(1.0))
    }

    /// The node whose own figure includes this one's. A CTE runs inside its first scan.
    fn payer(&self, node: &Node<'_>, timed: bool) -> Option<usize> {
        let cte = node.role.and_then(|role| role.strip_prefix("CTE ")).filter(|_| timed);
        let scans = |name: &str| {
            let is_scan = |at: &usize| {
                let rest = self.0[*at]
                    .name
                    .strip_prefix("CTE Scan on ")
                    .and_then(|n| n.strip_prefix(name));
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
            };
            (0..self.0.len())
                .filter(is_scan)
                .max_by(|a, b| self.weight(*a, true).total_cmp(&self.weight(*b, true)))
        };
        cte.and_then(scans).or(node.parent)
    }

    fn heaviest(&self) -> Option<String> {
        let timed = self.0.first()?.actual.is_some();
        let mut own: Vec<_> = (0..self.0.len()).map(|at| self.weight(at, timed)).collect();
        for (at, node) in self.0.iter().enumerate() {
            if let Some(payer) = self.payer(node, timed) {
                own[payer] -= self.weight(at, timed);
            }
        }
        let whole: f64 = own.iter().map(|weight| weight.max(0.0)).sum();
        let mut ranked: Vec<_> = self.0.iter().zip(own).collect();
        ranked.retain(|(_, weight)| *weight > 0.0);
        ranked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let notable = ranked.iter().take(MAX_OF_EACH_KIND).enumerate();
        let notable = notable.filter(|(rank, (_, own))| *rank == 0 || own / whole >= NOTABLE_SHARE);
        let parts: Vec<_> = notable.map(|(_, (node, own))| node.share(*own, whole)).collect();
        let what = if timed { "time" } else { "estimated cost" };
        // A lone node has all of the cost, which is no news.
        (!parts.is_empty() && (timed || self.0.len() > 1))
            .then(|| format!("Most of the {what} goes to {}.", parts.join("; ")))
    }

    /// Only the nodes where an error starts, since every node above one inherits it.
    fn misestimates(&self) -> Vec<String> {
        let factors: Vec<_> = (0..self.0.len()).map(|at| self.misestimate(at)).collect();
        let mut inherited = vec![false; self.0.len()];
        for (at, node) in self.0.iter().enumerate().rev() {
            if let Some(payer) = self.payer(node, true) {
                inherited[payer] |= factors[at].is_some() || inherited[at];
            }
        }
        let nodes = self.0.iter().zip(factors).zip(inherited).filter(|(_, inherited)| !inherited);
        let mut origins: Vec<_> =
            nodes.filter_map(|((node, factor), _)| Some((node, node.actual?, factor?))).collect();
        origins.sort_by(|(.., a), (.., b)| b.total_cmp(a));
        let sentence = |(node, actual, factor): &(&Node<'_>, Actual, f64)| {
            format!(
                "Misestimate: {} was expected to give {} rows and gave {} ({factor:.0}× off). \
                 ANALYZE may mend it, or a person's CREATE STATISTICS on correlated columns.",
                node.title(),
                node.planned_rows,
                actual.rows.round(),
            )
        };
        origins.iter().take(MAX_OF_EACH_KIND).map(sentence).collect()
    }

    fn misestimate(&self, at: usize) -> Option<f64> {
        let node = &self.0[at];
        let (planned, actual) = (node.planned_rows.max(1.0), node.actual?.rows.max(1.0));
        // A node that is stopped early, or that never counts its rows, gives fewer through no fault.
        let stops_early = |node: &Node<'_>| {
            node.role.is_some()
                || [
                    "Limit",
                    "Merge ",
                    "Nested Loop Semi",
                    "Nested Loop Anti",
                    "BitmapAnd",
                    "BitmapOr",
                ]
                .iter()
                .any(|kind| node.name.starts_with(kind))
        };
        // These read all of their input, whatever is asked of them.
        let drains =
            |node: &Node<'_>| ["Sort", "Hash", "HashAggregate", "Aggregate"].contains(&node.name);
        let mut above =
            self.lineage(at).enumerate().take_while(|(step, n)| *step == 0 || !drains(n));
        let excused = actual < planned && above.any(|(_, node)| stops_early(node));
        let factor = (planned / actual).max(actual / planned);
        (factor >= MISESTIMATE_FACTOR && actual.max(planned / 10.0) >= MISESTIMATE_ROWS && !excused)
            .then_some(factor)
    }
}

impl<'p> Node<'p> {
    /// Reads `Name  (cost=0.00..1.10 rows=10 width=4) (actual time=0.01..0.02 rows=10 loops=1)`.
    fn read(heading: &'p str) -> Option<Self> {
        let (name, figures) = heading.rsplit_once("  (cost=")?;
        let (planned, actual) = figures.split_once(')')?;
        let actual = || {
            Some(Actual {
                ms: number_after(actual, "..")?,
                rows: number_after(actual, "rows=")?,
                loops: number_after(actual, "loops=")?,
            })
        };
        Some(Self {
            name,
            cost: number_after(planned, "..")?,
            planned_rows: number_after(planned, "rows=")?,
            actual: actual(),
            ..Self::default()
        })
    }

    fn title(&self) -> String {
        abridged(self.name, 120)
    }

    /// The number in the detail line that starts with `label`.
    fn figure(&self, label: &str) -> Option<f64> {
        self.details.iter().find_map(|line| number_after(line.strip_prefix(label)?, ""))
    }

    fn share(&self, own: f64, whole: f64) -> String {
        let mut figures = vec![format!("{:.0}%", 100.0 * own / whole)];
        if let Some(Actual { rows, loops, .. }) = self.actual {
            figures.push(format!("{own:.*} ms", if own < 10.0 { 2 } else { 0 }));
            if loops >= 10.0 {
                figures.push(format!("{loops} loops"));
            }
            if let Some(removed) = self.figure("Rows Removed by Filter: ")
                && removed * loops >= 1000.0
                && removed > rows
            {
                figures.push(format!("its filter discards {} rows", removed * loops));
            }
        }
        format!("{} ({})", self.title(), figures.join(", "))
    }
}

fn spill(node: &Node<'_>) -> Option<String> {
    let total = |start: &str, label: &str| {
        let lines = node.details.iter().map(|line| without_worker(line));
        let lines = lines.filter(|line| line.starts_with(start));
        lines.filter_map(|line| number_after(line, label)).sum::<f64>()
    };
    let disk = total("Sort Method: ", "Disk: ")
        + total("Pre-sorted Groups: ", "Peak Disk: ")
        + total("Batches: ", "Disk Usage: ")
        + total("Planned Partitions: ", "Disk Usage: ");
    let batches = total("Buckets: ", "Batches: ");
    let amount = match (disk > 0.0, batches > 1.0) {
        (true, _) => format!("{disk} kB"),
        (_, true) => format!("{batches} batches"),
        _ => return None,
    };
    Some(format!(
        "{} spills to disk ({amount}). Pass it fewer rows or columns, or raise work_mem.",
        node.title()
    ))
}

/// A detail line without its leading `Worker 0:`.
fn without_worker(line: &str) -> &str {
    let rest = line.strip_prefix("Worker ").and_then(|rest| rest.split_once(':'));
    rest.map_or(line, |(_, rest)| rest.trim_start())
}

fn number_after(text: &str, label: &str) -> Option<f64> {
    let (_, rest) = text.split_once(label)?;
    rest.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.parse().ok()
}
