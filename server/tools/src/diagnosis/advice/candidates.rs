//! Proposes the indexes that could serve a plan's filters, joins and sorts.

use std::collections::HashMap;
use std::sync::Arc;

use pgwright_runtime::sql::Ident;

use super::catalog::{Kind, Scanned, Subject, Tables};
use super::conditions::{Filter, Form, Operand, Term, Test, sort_key};
use super::plan::Node;

/// An index rarely beats a whole scan when more than this share of the rows is wanted.
const SELECTIVE_SHARE: f64 = 0.1;
/// An index scan that costs this much for each row it keeps discards most of what it reads.
const WASTEFUL_COST_PER_ROW: f64 = 20.0;
const MAX_EQUAL_KEYS: usize = 3;
const BTREE: &str = "btree";
const GIN: &str = "gin";

/// An index that does not exist yet.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub table: Arc<Subject>,
    method: &'static str,
    keys: Vec<String>,
    pub reason: String,
    /// Whether the plan's own estimates speak for it.
    pub likely: bool,
}

impl Candidate {
    /// Whether HypoPG can make it. It passes an index on to direct partitions only.
    pub fn can_be_costed(&self) -> bool {
        self.method == BTREE && !self.table.sub_partitioned
    }

    pub fn width(&self) -> usize {
        self.keys.len()
    }

    /// Whether it serves all that `other` would.
    pub fn covers(&self, other: &Self) -> bool {
        (&self.table.name, self.method) == (&other.table.name, other.method)
            && self.keys.starts_with(&other.keys)
    }

    /// The statement that builds it, without blocking writes where PostgreSQL can.
    pub fn create_sql(&self) -> String {
        let manner = if self.table.partitioned { "" } else { "CONCURRENTLY " };
        let method =
            if self.method == BTREE { String::new() } else { format!("USING {} ", self.method) };
        format!("CREATE INDEX {manner}ON {} {method}({});", self.table.name, self.keys.join(", "))
    }

    fn exists(&self) -> bool {
        // The catalog puts parentheses elsewhere, and names an operator class without its schema.
        let plain = |key: &String| {
            let (start, class) = key.rsplit_once(' ').unwrap_or((key, ""));
            let class = class.rsplit('.').next().unwrap_or(class);
            format!("{start}{class}").replace(['(', ')', ' '], "")
        };
        let keys: Vec<_> = self.keys.iter().map(plain).collect();
        self.table.indexes.iter().any(|index| {
            index.method == self.method
                && index.keys.iter().map(plain).take(keys.len()).eq(keys.clone())
        })
    }
}

/// One of the plan's scans, with what it tests.
struct Scan<'p> {
    node: &'p Node,
    table: &'p Scanned,
    terms: Filter,
}

struct Proposals<'p> {
    trigram: Option<&'p Ident>,
    found: Vec<Candidate>,
}

/// The candidates that no existing index covers, the likely ones first.
pub(super) fn propose(plan: &Node, tables: &Tables<'_>, trigram: Option<&Ident>) -> Vec<Candidate> {
    let mut scans = Vec::new();
    for node in plan.scans() {
        let name = (node.schema.as_str(), node.relation.as_deref().unwrap_or_default());
        let terms = || Filter::read(node.index_condition.iter().chain(&node.filter));
        scans.extend(tables.get(&name).map(|table| Scan { node, table, terms: terms() }));
    }
    let mut by_alias: HashMap<_, _> =
        scans.iter().map(|scan| (scan.node.alias.as_str(), scan)).collect();
    // Above its partitions, a table goes by their alias without the number.
    for scan in scans.iter().filter(|scan| scan.table.subject.partitioned) {
        if let Some((stem, _)) = scan.node.alias.rsplit_once('_') {
            by_alias.entry(stem).or_insert(scan);
        }
    }

    let mut proposals = Proposals { trigram, found: Vec::new() };
    scans.iter().filter(|scan| scan.node.filter.is_some()).for_each(|scan| proposals.filter(scan));
    for node in plan.all() {
        for term in Filter::read(node.join_condition.iter().chain(&node.join_filter)).all {
            if let Some(scan) = by_alias.get(term.operand.alias.as_str()) {
                proposals.join(node, scan, &term);
            }
        }
        for sort in node
            .children
            .iter()
            .filter(|child| node.kind == "Limit" && child.kind.ends_with("Sort"))
        {
            proposals.top_rows(node, sort, &by_alias);
        }
    }
    let mut found = proposals.found;
    found.retain(|candidate| !candidate.exists());
    found.sort_by_key(|candidate| !candidate.likely);
    found
}

impl Scan<'_> {
    /// What an index can do with the operand. `None` if it is not this table's, or not immutable.
    fn kind(&self, operand: &Operand) -> Option<Kind> {
        let kinds =
            operand.columns.iter().map(|column| self.table.subject.columns.get(column).copied());
        let kinds: Vec<_> = kinds.collect::<Option<_>>()?;
        match (operand.form, kinds.as_slice()) {
            (Form::Column, [kind]) | (Form::AsText, [kind @ Kind::Text]) => Some(*kind),
            (Form::Expression, _) => {
                let immutable =
                    kinds.iter().all(|k| matches!(k, Kind::Text | Kind::Json | Kind::Jsonb));
                immutable.then_some(Kind::Text)
            }
            _ => None,
        }
    }

    /// The B-tree keys for the terms that make one of `tests`.
    fn keys(&self, terms: &[Term], tests: &[Test]) -> Vec<String> {
        let mut keys = Vec::new();
        for Term { operand, test } in terms.iter().filter(|term| tests.contains(&term.test)) {
            let key = match (test, self.kind(operand)) {
                (Test::Prefix, Some(Kind::Text)) => format!("{} text_pattern_ops", operand.key),
                (Test::Equal | Test::Range, Some(Kind::Text | Kind::Ordered)) => {
                    operand.key.clone()
                }
                _ => continue,
            };
            push_new(&mut keys, key);
        }
        keys
    }

    /// The scan's equality keys, and then `last`.
    fn after_equals(&self, terms: &[Term], last: impl IntoIterator<Item = String>) -> Vec<String> {
        let mut keys = self.keys(terms, &[Test::Equal]);
        keys.truncate(MAX_EQUAL_KEYS);
        last.into_iter().for_each(|key| push_new(&mut keys, key));
        keys
    }
}

impl Proposals<'_> {
    fn filter(&mut self, scan: &Scan<'_>) {
        let Scan { node, table, terms } = scan;
        let (likely, reason) = match (node.kind.as_str(), table.rows) {
            ("Seq Scan", Some(rows)) => (
                node.rows < rows * SELECTIVE_SHARE,
                format!("A scan reads about {rows:.0} rows to keep about {}.", node.rows),
            ),
            ("Seq Scan", None) => (true, "A scan reads the whole table to filter it.".to_owned()),
            _ => (
                node.cost > WASTEFUL_COST_PER_ROW * (node.rows + 1.0),
                "The index in use leaves a filter to apply.".to_owned(),
            ),
        };
        // The arms of an `OR` matter only if nothing else narrows the scan.
        let narrowed = !scan.keys(&terms.all, &[Test::Equal, Test::Prefix]).is_empty();
        let arms = terms.arms.iter().map(|arm| (arm, likely && !narrowed));
        for (terms, likely) in std::iter::once((&terms.all, likely)).chain(arms) {
            let ranges = scan.keys(terms, &[Test::Range, Test::Prefix]);
            let widest = scan.after_equals(terms, ranges.first().cloned());
            self.add(scan, BTREE, widest, &reason, likely);
            self.add(scan, BTREE, scan.after_equals(terms, None), &reason, false);
            for range in &ranges {
                self.add(scan, BTREE, scan.after_equals(terms, [range.clone()]), &reason, false);
            }
            for key in scan.keys(terms, &[Test::Equal, Test::Range, Test::Prefix]) {
                self.add(scan, BTREE, vec![key], &reason, false);
            }
            for Term { operand, test } in terms {
                let key = match (test, scan.kind(operand), self.trigram) {
                    (Test::Contains, Some(Kind::Jsonb | Kind::Collection), _) => {
                        operand.key.clone()
                    }
                    (Test::Contains, Some(_), _) if operand.key.starts_with("to_tsvector(") => {
                        operand.key.clone()
                    }
                    (Test::Pattern, Some(Kind::Text), Some(schema)) => {
                        format!("{} {schema}.gin_trgm_ops", operand.key)
                    }
                    _ => continue,
                };
                self.add(scan, GIN, vec![key], &reason, likely && !narrowed);
            }
        }
    }

    fn join(&mut self, join: &Node, scan: &Scan<'_>, term: &Term) {
        let [key] = &scan.keys(std::slice::from_ref(term), &[Test::Equal])[..] else { return };
        // Looking rows up pays when few of this table's are wanted, and few others ask for them.
        let is_few = |rows: f64| {
            let all = if scan.table.subject.partitioned {
                scan.table.subject.rows
            } else {
                Some(scan.node.rows)
            };
            all.is_some_and(|all| rows < all * SELECTIVE_SHARE)
        };
        let likely = scan.node.kind == "Seq Scan"
            && is_few(join.rows)
            && join.children.iter().any(|side| is_few(side.rows));
        let reason = format!("A join scans the table to give about {} rows.", join.rows);
        self.add(scan, BTREE, vec![key.clone()], &reason, likely);
        self.add(scan, BTREE, scan.after_equals(&scan.terms.all, [key.clone()]), &reason, false);
    }

    /// An index in the order of a sort lets its `LIMIT` stop the scan early.
    fn top_rows(&mut self, limit: &Node, sort: &Node, scans: &HashMap<&str, &Scan<'_>>) {
        let Some(keys) = sort.sort_keys.iter().map(|key| sort_key(key)).collect::<Option<Vec<_>>>()
        else {
            return;
        };
        let Some((first, _)) = keys.first() else { return };
        let Some(scan) = scans.get(first.alias.as_str()) else { return };
        let is_key = |operand: &Operand| {
            operand.alias == first.alias
                && matches!(scan.kind(operand), Some(Kind::Text | Kind::Ordered))
        };
        if !keys.iter().all(|(operand, _)| is_key(operand)) {
            return;
        }
        // An index is read backwards as easily as forwards.
        let backwards = keys.iter().all(|(_, direction)| direction == "DESC");
        let keys =
            keys.iter().map(|(operand, direction)| match backwards || direction.is_empty() {
                true => operand.key.clone(),
                false => format!("{} {direction}", operand.key),
            });
        // Rows that were grouped on the way to the sort no longer come in an index's order.
        let likely = limit.rows <= sort.rows * SELECTIVE_SHARE
            && !sort
                .all()
                .iter()
                .any(|node| matches!(node.kind.as_str(), "Aggregate" | "WindowAgg"));
        let reason = format!("About {} rows are sorted to return {}.", sort.rows, limit.rows);
        self.add(scan, BTREE, scan.after_equals(&scan.terms.all, keys), &reason, likely);
    }

    fn add(
        &mut self,
        scan: &Scan<'_>,
        method: &'static str,
        keys: Vec<String>,
        reason: &str,
        likely: bool,
    ) {
        let table = Arc::clone(&scan.table.subject);
        let new = Candidate { table, method, keys, reason: reason.to_owned(), likely };
        match self.found.iter_mut().find(|old| old.covers(&new) && new.covers(old)) {
            Some(old) if likely && !old.likely => *old = new,
            None if !new.keys.is_empty() => self.found.push(new),
            _ => {}
        }
    }
}

fn push_new(keys: &mut Vec<String>, key: String) {
    if !keys.contains(&key) {
        keys.push(key);
    }
}
