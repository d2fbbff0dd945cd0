//! Tells from the place of a parameter what type it needs, or why it lacks one.

use std::collections::BTreeMap;

use crate::tree::{self, Node};

/// Where a `$n` stands.
#[derive(Clone, Debug, PartialEq)]
struct Place {
    /// The kind of node that holds it, with the name of its function or operator.
    holder: String,
    /// Which of the holder's operands are parameters, and which of them it is.
    operands: Vec<bool>,
    index: usize,
}

/// The index of each parameter that is used just as the one at `index` is.
///
/// `takes_anything` says that its place gave it no type at all. In a call, that is then true of
/// the later arguments too, as in `concat`.
pub fn parameters_placed_like(sql: &str, index: usize, takes_anything: bool) -> Vec<usize> {
    let places = tree::with_statements(sql, |all| {
        let mut places = BTreeMap::new();
        all.iter().for_each(|node| find("", node, &mut places));
        Ok(places)
    });
    let places = places.unwrap_or_default();
    let Some(model) = places.get(&(index + 1)) else { return Vec::new() };
    let is_alike = |(own, model): (&Place, &Place)| {
        own == model || takes_anything && own.holder == model.holder && own.index >= model.index
    };
    let alike = places
        .iter()
        .filter(|(_, own)| own.len() == model.len() && own.iter().zip(model).all(is_alike));
    alike.filter_map(|(number, _)| number.checked_sub(1)).collect()
}

/// The index of each parameter that plainly stands for an array, as in `= ANY($1)`, `$1::int[]` or
/// `unnest($1)`.
pub(crate) fn array_parameters(sql: &str) -> Vec<usize> {
    let found = tree::with_statements(sql, |all| {
        let mut found = Vec::new();
        all.iter().for_each(|node| find_arrays(node, &mut found));
        Ok(found)
    });
    found.unwrap_or_default()
}

fn find_arrays(node: &Node<'_>, found: &mut Vec<usize>) {
    let (cast, call) = (node.get("TypeCast"), node.get("FuncCall"));
    let operation = node.get("A_Expr");
    let operands = match call.get("funcname").strings().last() {
        Some(&"unnest") => call.get("args").items(),
        Some(&("cardinality" | "array_length" | "array_position" | "array_to_string")) => {
            call.get("args").items().get(..1).unwrap_or_default()
        }
        _ if cast.get("typeName").has("arrayBounds") => std::slice::from_ref(cast.get("arg")),
        _ if matches!(operation.get("kind").text(), Some("AEXPR_OP_ANY" | "AEXPR_OP_ALL")) => {
            std::slice::from_ref(operation.get("rexpr"))
        }
        _ => &[],
    };
    let numbers = operands.iter().map(|operand| operand.get("ParamRef").get("number").size());
    found.extend(numbers.filter_map(|number| number.checked_sub(1)));
    let children = node.fields().iter().map(|(_, child)| child);
    node.items().iter().chain(children).for_each(|child| find_arrays(child, found));
}

fn find(kind: &str, node: &Node<'_>, places: &mut BTreeMap<usize, Vec<Place>>) {
    node.items().iter().for_each(|item| find(kind, item, places));
    let operands = node.fields().iter().flat_map(|(_, field)| match field {
        Node::List(items) => items.as_slice(),
        _ => std::slice::from_ref(field),
    });
    // Names and positions are no operands.
    let operands =
        operands.filter(|operand| !operand.fields().is_empty() && !operand.has("String"));
    let numbers: Vec<_> =
        operands.map(|operand| operand.get("ParamRef").get("number").size()).collect();
    if numbers.iter().any(|number| *number > 0) {
        let name = [node.get("funcname").strings(), node.get("name").strings()].concat();
        let holder = format!("{kind} {}", name.join("."));
        // A long list is a variadic call or a row, whose items do not decide each other's types.
        let operands: Vec<_> = numbers.iter().take(8).map(|number| *number > 0).collect();
        for (index, number) in numbers.iter().enumerate().filter(|(_, number)| **number > 0) {
            let place = Place { holder: holder.clone(), operands: operands.clone(), index };
            places.entry(*number).or_default().push(place);
        }
    }
    node.fields().iter().for_each(|(key, child)| find(key, child, places));
}
