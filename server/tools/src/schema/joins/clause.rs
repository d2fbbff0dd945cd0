//! Writes a tree of joins as SQL, and says what it means and what it does to the number of rows.

use std::collections::HashMap;

use super::graph::{BARREN, Edge, Graph, SHARED_PARENT};
use super::trees::Step;
use crate::schema::rows::quoted;
use crate::schema::tables::Origin;
use crate::schema::words::{split, stem};

/// One way to join the tables.
pub(super) struct Clause {
    pub sql: String,
    pub joins: usize,
    /// How many of the joins multiply rows.
    pub multiplying: usize,
    /// The less it costs, the likelier it is what was meant.
    pub cost: u32,
    /// Whether it meets at a shared parent, or has a key that no row uses.
    pub misleads: bool,
    pub notes: Vec<String>,
}

impl Clause {
    pub fn new(graph: &Graph<'_>, steps: &[Step<'_>]) -> Self {
        let labels = labels(graph, steps);
        let source = |node: usize| match (graph.node(node), &labels[&node]) {
            (node, label) if label == node.label => node.name.to_owned(),
            (node, label) => format!("{} AS {label}", node.name),
        };
        let (mut sql, mut notes) = (format!("FROM {}", source(0)), Vec::new());
        for step in steps {
            let (from, to) = (&labels[&step.from], &labels[&step.to]);
            sql += &format!("\nJOIN {} ON {}", source(step.to), condition(graph, step, from, to));
            if step.multiplies() {
                notes.push(format!(
                    "{to} multiplies rows: one {from} row can have many (one-to-many)."
                ));
            } else if step.to == step.edge.child
                || step.edge.key.link.is_optional(graph.keys.catalog)
            {
                notes
                    .push(format!("{from} rows with no {to} are dropped; a left join keeps them."));
            }
            notes.extend(inference(graph, step, &labels[&step.edge.child]));
        }
        notes.extend(repetition(graph, steps, &labels));
        notes.extend(assumed_tenant(graph, steps));
        let multiplying = steps.iter().filter(|step| step.multiplies()).count();
        if multiplying == 0 && steps.iter().all(|step| is_single(graph, step)) {
            notes.insert(0, format!("Each {} row gives at most one row.", labels[&0]));
        }

        let meetings = meetings(graph, steps);
        let mut warnings: Vec<_> = (meetings.iter().map(|nodes| nodes.map(|node| &labels[&node])))
            .map(|[parent, a, b]| {
                format!(
                    "{a} and {b} meet only at their shared parent {parent}: each {a} row is paired with \
                     every {b} row of the same {parent}, so sums and counts are inflated."
                )
            })
            .collect();
        let barren = steps.iter().filter_map(|step| graph.keys.barren(step.edge.key));
        for reason in barren {
            let warning = format!("{reason}, so this path gives no rows.");
            warnings.extend((!warnings.contains(&warning)).then_some(warning));
        }
        let breadth = |[_, a, b]: &[usize; 3]| {
            let edges = steps.iter().map(|step| step.edge).filter(|edge| edge.fans_out);
            let edges = edges
                .filter(|edge| [*a, *b].contains(&edge.child) && graph.is_mere_parent(edge.parent));
            edges.map(|edge| edge.breadth).max().unwrap_or_default()
        };
        let shared: u32 = meetings.iter().map(|meeting| SHARED_PARENT + breadth(meeting)).sum();
        let cost = shared
            + strangeness(graph, steps)
            + steps.iter().map(|step| step.edge.cost + graph.toll(step.to)).sum::<u32>();
        let misleads = shared > 0 || steps.iter().any(|step| step.edge.cost >= BARREN);
        warnings.append(&mut notes);
        Self { sql, joins: steps.len(), multiplying, cost, misleads, notes: warnings }
    }
}

/// What each node is called: its table's own name, unless an earlier node has taken that.
fn labels(graph: &Graph<'_>, steps: &[Step<'_>]) -> HashMap<usize, String> {
    let mut nodes: Vec<_> = steps.iter().map(|step| step.to).chain([0]).collect();
    nodes.sort_unstable();
    let names: Vec<_> = nodes.iter().map(|node| graph.node(*node).label).collect();
    let mut labels = HashMap::<_, String>::new();
    for (node, name) in nodes.iter().zip(&names) {
        let is_taken = |label: &str| labels.values().any(|other| other == label);
        let stem = if name.starts_with('"') || name.len() > 50 { "t" } else { name };
        let mut numbered = (2..).map(|number| format!("{stem}_{number}"));
        let alias = is_taken(name)
            .then(|| numbered.find(|alias| !is_taken(alias) && !names.contains(&alias.as_str())))
            .flatten();
        labels.insert(*node, alias.unwrap_or_else(|| (*name).to_owned()));
    }
    labels
}

fn condition(graph: &Graph<'_>, step: &Step<'_>, from: &str, to: &str) -> String {
    let link = &step.edge.key.link;
    let (new, old, child) = match step.to == step.edge.child {
        true => (&link.columns, &link.parent_columns, to),
        false => (&link.parent_columns, &link.columns, from),
    };
    let pairs = new.iter().zip(old).enumerate().map(|(at, (new_column, old_column))| {
        let operator = if link.is_temporal() && at + 1 == new.len() { "&&" } else { "=" };
        format!("{to}.{new_column} {operator} {from}.{old_column}")
    });
    let mut parts: Vec<_> = pairs.collect();
    if let Origin::Polymorphic { column, value } = &link.origin {
        parts.push(format!("{child}.{column} = {}", quoted(value)));
    }
    let tenant = graph.keys.tenant_of(step.edge.key).map(|column| &column.name);
    parts.extend(tenant.map(|name| format!("{to}.{name} = {from}.{name}")));
    parts.join(" AND ")
}

/// Says that the tenant's condition is a guess, unless every key was seen to meet it.
fn assumed_tenant(graph: &Graph<'_>, steps: &[Step<'_>]) -> Option<String> {
    let keys = steps.iter().map(|step| step.edge.key);
    let mut unproven = keys.filter(|key| !key.sample.is_some_and(|it| it.has_every_key()));
    let name = &unproven.find_map(|key| graph.keys.tenant_of(key))?.name;
    Some(format!("The condition on {name} drops any row that points into another tenant."))
}

/// The cost of the tables that join two others by pointing at both. One that is named after just
/// those two is made for that, and any other records something of its own.
fn strangeness(graph: &Graph<'_>, steps: &[Step<'_>]) -> u32 {
    let words = |node: usize| -> Vec<_> {
        split(&graph.node(node).table.about.bare_name).iter().map(|word| stem(word)).collect()
    };
    let of_bridge = |node: usize| {
        let edges = steps.iter().map(|step| step.edge).filter(|edge| edge.child == node);
        let (own, parents): (_, Vec<_>) = (words(node), edges.map(|it| words(it.parent)).collect());
        let unnamed = parents.iter().filter(|name| !name.last().is_some_and(|it| own.contains(it)));
        let others = own.iter().filter(|word| !parents.iter().any(|name| name.contains(word)));
        (parents.len() > 1).then(|| 5 * unnamed.count().min(2) + 2 * others.count().min(3))
    };
    let bridges = steps.iter().map(|step| step.to).filter(|node| *node >= graph.asked().len());
    u32::try_from(bridges.filter_map(of_bridge).sum::<usize>()).unwrap_or_default()
}

/// Whether a child's row is sure to meet at most one parent.
fn is_single(graph: &Graph<'_>, step: &Step<'_>) -> bool {
    let link = &step.edge.key.link;
    !link.is_inferred() || graph.keys.catalog[link.parent].is_unique_by(&link.parent_columns)
}

/// Marks a key that is not declared, and says how far rows bear it out.
fn inference(graph: &Graph<'_>, step: &Step<'_>, child: &str) -> Option<String> {
    let key = step.edge.key;
    let column = key.link.columns.last().filter(|_| key.link.is_inferred())?;
    let sample = key.sample.filter(|sample| sample.keys > 0);
    let proof = sample.map_or("not checked against rows".to_owned(), |sample| {
        format!("{} of {} sampled values match", sample.found, sample.keys)
    });
    let parent = &graph.keys.catalog[key.link.parent].about.name;
    let repeats = match sample {
        Some(sample) if sample.repeated > 0 => format!(" Some match several rows of {parent}."),
        None if !is_single(graph, step) => format!(" It may match several rows of {parent}."),
        _ => String::new(),
    };
    Some(format!("The key {child}.{column} is inferred ({proof}).{repeats}"))
}

/// Each parent at which two of its children meet for no better reason, with those two.
fn meetings(graph: &Graph<'_>, steps: &[Step<'_>]) -> Vec<[usize; 3]> {
    let fans: Vec<_> = steps.iter().map(|step| step.edge).filter(|edge| edge.fans_out).collect();
    // Tables that are one to one count as one parent.
    let singles = || steps.iter().map(|step| step.edge).filter(|edge| !edge.fans_out);
    let top = |node: usize| {
        let above =
            |node: &usize| singles().find(|edge| edge.child == *node).map(|edge| edge.parent);
        std::iter::successors(Some(node), above).last().unwrap_or(node)
    };
    let meeting = |(at, edge): (usize, &Edge<'_>)| {
        let earlier = fans[..at].iter().find(|earlier| top(earlier.parent) == top(edge.parent))?;
        let parent = top(edge.parent);
        graph.is_mere_parent(parent).then_some([parent, earlier.child, edge.child])
    };
    fans.iter().enumerate().filter_map(meeting).collect()
}

/// Warns of the rows that the joins repeat, and that a sum would therefore count twice.
fn repetition(
    graph: &Graph<'_>,
    steps: &[Step<'_>],
    labels: &HashMap<usize, String>,
) -> Option<String> {
    if let Some((a, b)) = crossed(steps) {
        let (a, b) = (&labels[&a], &labels[&b]);
        return Some(format!(
            "{a} and {b} repeat each other's rows: aggregate each before joining."
        ));
    }
    let is_bridged = |step: &&Step<'_>| {
        step.to < graph.asked().len()
            && step.from >= graph.asked().len()
            && step.to == step.edge.parent
            && step.edge.fans_out
            && steps.iter().any(Step::multiplies)
    };
    let step = steps.iter().find(is_bridged)?;
    let (from, to) = (&labels[&step.from], &labels[&step.to]);
    Some(format!(
        "A row of {to} appears once for each of its {from}: before a sum over {to}, make its rows distinct."
    ))
}

/// Two tables that multiply rows on separate branches, so that a sum over either is inflated.
fn crossed(steps: &[Step<'_>]) -> Option<(usize, usize)> {
    let above = |node: &usize| steps.iter().find(|step| step.to == *node).map(|step| step.from);
    let fans: Vec<_> = steps.iter().filter(|step| step.multiplies()).map(|step| step.to).collect();
    let mut pairs = fans.iter().zip(fans.iter().skip(1)).map(|(earlier, later)| (*earlier, *later));
    pairs
        .find(|(earlier, later)| !std::iter::successors(Some(*later), above).any(|n| n == *earlier))
}
