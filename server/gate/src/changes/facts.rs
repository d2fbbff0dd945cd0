//! What a `CHECK` constraint proves of its columns, which spares PostgreSQL a scan.

use std::cmp::Ordering;

use super::syntax::{column, constant, uncast, unwrapped, word};
use crate::tree::{self, Node};

/// One condition that holds for every row.
#[derive(Clone, Debug)]
pub(super) struct Fact {
    pub column: String,
    pub test: Test,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Test {
    /// `IS NOT NULL`, which of a composite value is about its fields.
    NotNull,
    /// `IS DISTINCT FROM NULL`, which is what a `NOT NULL` column asks of any value.
    Present,
    AtLeast(String),
    Below(String),
    AtMost(String),
    Among(Vec<String>),
    NoneOf(Vec<String>),
    /// All the tests of at least one of these lists.
    Either(Vec<Vec<Test>>),
}

impl Test {
    /// Whether a value that passes this test passes the other.
    pub fn implies(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Either(lists), _) => in_each(lists, |own| own.implies(other)),
            (Self::NotNull | Self::Present, Self::NotNull) | (Self::Present, Self::Present) => true,
            (Self::AtLeast(own), Self::AtLeast(bound)) => holds(own, bound, Ordering::is_ge),
            (Self::Below(own), Self::Below(bound)) => holds(own, bound, Ordering::is_le),
            (Self::AtMost(own), Self::Below(bound)) => holds(own, bound, Ordering::is_lt),
            (Self::Among(own), Self::Among(values) | Self::NoneOf(values)) => {
                let is_among = matches!(other, Self::Among(_));
                own.iter().all(|own| match is_among {
                    true => values.iter().any(|value| holds(own, value, Ordering::is_eq)),
                    false => values.iter().all(|value| order(own, value) != Some(Ordering::Equal)),
                })
            }
            (Self::Among(own), Self::AtLeast(_) | Self::Below(_)) => own.iter().all(|value| {
                Self::AtLeast(value.clone()).implies(other)
                    || Self::AtMost(value.clone()).implies(other)
            }),
            _ => false,
        }
    }

    /// Whether a value that passes this test fails one of a partition's.
    pub fn rules_out(&self, bound: &[Self]) -> bool {
        if let Self::Either(lists) = self {
            return in_each(lists, |own| own.rules_out(bound));
        }
        bound.iter().any(|test| match (self, test) {
            (_, Self::AtLeast(low)) => self.implies(&Self::Below(low.clone())),
            (_, Self::Below(high)) => self.implies(&Self::AtLeast(high.clone())),
            (Self::NoneOf(own), Self::Among(_)) => test.implies(&Self::Among(own.clone())),
            (Self::Among(own), Self::Among(_)) => test.implies(&Self::NoneOf(own.clone())),
            (Self::AtLeast(low), Self::Among(_)) => test.implies(&Self::Below(low.clone())),
            (Self::Below(high), Self::Among(_)) => test.implies(&Self::AtLeast(high.clone())),
            _ => false,
        })
    }
}

fn in_each(lists: &[Vec<Test>], suffices: impl Fn(&Test) -> bool) -> bool {
    lists.iter().all(|list| list.iter().any(&suffices))
}

fn holds(left: &str, right: &str, wanted: fn(Ordering) -> bool) -> bool {
    order(left, right).is_some_and(wanted)
}

/// The order of two constants, where their text tells it: numbers, and dates and times in ISO form.
fn order(left: &str, right: &str) -> Option<Ordering> {
    if let (Ok(left), Ok(right)) = (left.parse::<f64>(), right.parse::<f64>()) {
        return left.partial_cmp(&right);
    }
    match (moment(left), moment(right)) {
        // One without an offset is in the session's zone, in which PostgreSQL has printed the other.
        (Some(left), Some(right)) if left.1.zip(right.1).is_none_or(|(a, b)| a == b) => {
            Some(left.0.cmp(&right.0))
        }
        _ => (left == right).then_some(Ordering::Equal),
    }
}

/// A date and its time, as text that sorts, and its offset from UTC.
fn moment(text: &str) -> Option<(String, Option<&str>)> {
    let (day, rest) = text.split_at_checked(10)?;
    let (time, offset) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
    let time = time.trim_start_matches([' ', 'T']);
    let is_plain = time.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte));
    let offset = Some(offset.trim_end_matches(":00")).filter(|own| !own.is_empty());
    (is_plain && day.split('-').map(str::len).eq([4, 2, 2]))
        .then(|| (format!("{day} {}", time.trim_end_matches(['0', ':', '.'])), offset))
}

/// The facts in a check as PostgreSQL prints it.
pub(super) fn of_sql(check: &str) -> Vec<Fact> {
    let facts = tree::with_statements(&format!("SELECT WHERE {check}"), |all| {
        let conditions = all.iter().map(|raw| raw.get("stmt").get("SelectStmt").get("whereClause"));
        Ok(conditions.flat_map(of_expression).collect())
    });
    facts.unwrap_or_default()
}

/// The facts in the conditions that an expression joins with `AND`.
pub(super) fn of_expression(expression: &Node<'_>) -> Vec<Fact> {
    let (kind, node) = unwrapped(expression);
    let (subject, tests) = match (kind, word(node, "boolop"), node.get("args").items()) {
        ("BoolExpr", "AND_EXPR", parts) => return parts.iter().flat_map(of_expression).collect(),
        ("BoolExpr", "OR_EXPR", parts) => return of_alternatives(parts),
        ("BoolExpr", "NOT_EXPR", [only])
            if word(only.get("NullTest"), "nulltesttype") == "IS_NULL" =>
        {
            (only.get("NullTest").get("arg"), vec![Test::NotNull])
        }
        ("NullTest", ..) if word(node, "nulltesttype") == "IS_NOT_NULL" => {
            (node.get("arg"), vec![Test::NotNull])
        }
        ("A_Expr", ..) => (node.get("lexpr"), comparison(node).unwrap_or_default()),
        _ => return Vec::new(),
    };
    let Some(column) = column(uncast(subject)) else { return Vec::new() };
    tests.into_iter().map(|test| Fact { column: column.to_owned(), test }).collect()
}

fn of_alternatives(parts: &[Node<'_>]) -> Vec<Fact> {
    let parts: Vec<_> = parts.iter().map(of_expression).collect();
    let of_column = |Fact { column, .. }: &Fact| {
        let tests = |facts: &Vec<Fact>| {
            facts.iter().filter(|own| own.column == *column).map(|own| own.test.clone()).collect()
        };
        Fact { column: column.clone(), test: Test::Either(parts.iter().map(tests).collect()) }
    };
    parts.first().into_iter().flatten().map(of_column).collect()
}

fn comparison(comparison: &Node<'_>) -> Option<Vec<Test>> {
    let right = uncast(comparison.get("rexpr"));
    let lists = [right.get("List").get("items"), right.get("A_ArrayExpr").get("elements")];
    let values: Option<Vec<_>> = lists.iter().flat_map(|list| list.items()).map(constant).collect();
    let operator = comparison.get("name").strings().pop()?;
    Some(match (word(comparison, "kind"), operator, values?.as_slice()) {
        ("AEXPR_OP", ">=" | ">", _) => vec![Test::AtLeast(constant(right)?)],
        ("AEXPR_OP", "<", _) => vec![Test::Below(constant(right)?)],
        ("AEXPR_OP", "<=", _) => vec![Test::AtMost(constant(right)?)],
        ("AEXPR_OP", "=", _) => vec![Test::Among(vec![constant(right)?])],
        ("AEXPR_IN" | "AEXPR_OP_ANY", "=", values @ [_, ..]) => vec![Test::Among(values.to_vec())],
        ("AEXPR_OP", "<>", _) => vec![Test::NoneOf(vec![constant(right)?])],
        ("AEXPR_IN" | "AEXPR_OP_ALL", "<>", values) => vec![Test::NoneOf(values.to_vec())],
        ("AEXPR_DISTINCT", ..) if right.get("A_Const").has("isnull") => vec![Test::Present],
        ("AEXPR_BETWEEN", _, [low, high]) => {
            vec![Test::AtLeast(low.clone()), Test::AtMost(high.clone())]
        }
        _ => return None,
    })
}
