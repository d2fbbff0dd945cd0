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
    NotNull,
    AtLeast(String),
    Below(String),
    AtMost(String),
    Among(Vec<String>),
}

impl Test {
    /// Whether a value that passes this test passes the other.
    pub fn implies(&self, other: &Self) -> bool {
        let holds =
            |a: &str, b: &str, wanted: fn(Ordering) -> bool| order(a, b).is_some_and(wanted);
        match (self, other) {
            (Self::NotNull, Self::NotNull) => true,
            (Self::AtLeast(own), Self::AtLeast(bound)) => holds(own, bound, Ordering::is_ge),
            (Self::Below(own), Self::Below(bound)) => holds(own, bound, Ordering::is_le),
            (Self::AtMost(own), Self::Below(bound)) => holds(own, bound, Ordering::is_lt),
            (Self::Among(own), Self::Among(allowed)) => {
                own.iter().all(|value| allowed.iter().any(|one| holds(value, one, Ordering::is_eq)))
            }
            (Self::Among(own), Self::AtLeast(_) | Self::Below(_)) => own.iter().all(|value| {
                Self::AtLeast(value.clone()).implies(other)
                    || Self::AtMost(value.clone()).implies(other)
            }),
            _ => false,
        }
    }
}

/// The order of two constants, where their text tells it: numbers, and dates in ISO form.
fn order(left: &str, right: &str) -> Option<Ordering> {
    // PostgreSQL prints the date in a check on a timestamp with its midnight.
    let day = |text: &str| text.split(" 00:00:00").next().unwrap_or(text).to_owned();
    let is_date = |text: &str| text.len() == 10 && text.split('-').map(str::len).eq([4, 2, 2]);
    let (left, right) = (day(left), day(right));
    match (left.parse::<f64>(), right.parse::<f64>()) {
        (Ok(left), Ok(right)) => left.partial_cmp(&right),
        _ => (left == right || is_date(&left) && is_date(&right)).then(|| left.cmp(&right)),
    }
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
        ("AEXPR_BETWEEN", _, [low, high]) => {
            vec![Test::AtLeast(low.clone()), Test::AtMost(high.clone())]
        }
        _ => return None,
    })
}
