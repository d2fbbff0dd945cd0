//! Reads the parts of a parse tree that many kinds of statement share.

use std::fmt;

use super::text::quoted;
use crate::tree::Node;

/// An object's name, as a statement gives it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Name {
    /// `None` follows the search path.
    pub schema: Option<String>,
    pub name: String,
}

impl Name {
    /// Of a `RangeVar`, wrapped or not.
    pub fn of_relation(range: &Node<'_>) -> Self {
        let range = if range.has("RangeVar") { range.get("RangeVar") } else { range };
        let temporary = (word(range, "relpersistence") == "t").then_some("pg_temp");
        Self {
            schema: temporary.or(range.get("schemaname").text()).map(str::to_owned),
            name: word(range, "relname").to_owned(),
        }
    }

    /// Of `[database.][schema.]name`.
    pub fn of_parts(parts: &[&str]) -> Self {
        let mut parts = parts.iter().rev().map(|part| (*part).to_owned());
        let name = parts.next().unwrap_or_default();
        Self { schema: parts.next(), name }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.schema.iter().try_for_each(|schema| write!(formatter, "{}.", quoted(schema)))?;
        formatter.write_str(&quoted(&self.name))
    }
}

/// A table's name as SQL, with quotes only where it needs them.
pub fn table_name(schema: Option<&str>, name: &str) -> String {
    Name { schema: schema.map(str::to_owned), name: name.to_owned() }.to_string()
}

/// The text of a field, or nothing.
pub(super) fn word<'n>(node: &'n Node<'_>, key: &str) -> &'n str {
    node.get(key).text().unwrap_or_default()
}

/// The names in a list of `String` nodes.
pub(super) fn names(list: &Node<'_>) -> Vec<String> {
    list.strings().into_iter().map(str::to_owned).collect()
}

/// The kind of a wrapped node, and its fields.
pub(super) fn unwrapped<'n, 't>(node: &'n Node<'t>) -> (&'t str, &'n Node<'t>) {
    node.fields().first().map_or(("", &Node::Absent), |(kind, fields)| (*kind, fields))
}

/// The items of a list that are of one kind, unwrapped.
pub(super) fn of_kind<'n, 't>(
    list: &'n Node<'t>,
    kind: &'static str,
) -> impl Iterator<Item = &'n Node<'t>> + Clone {
    list.items().iter().filter(move |item| item.has(kind)).map(move |item| item.get(kind))
}

/// The parts of the name by which `DROP`, `COMMENT` and the like give their object.
pub(super) fn object_parts<'n>(object: &'n Node<'_>) -> Vec<&'n str> {
    match unwrapped(object) {
        ("List", list) => list.get("items").strings(),
        ("TypeName", name) => name.get("names").strings(),
        ("ObjectWithArgs", function) => function.get("objname").strings(),
        _ => object.string().into_iter().collect(),
    }
}

/// Every field called `key` under a node, at any depth.
pub(super) fn all<'n, 't>(node: &'n Node<'t>, key: &str) -> Vec<&'n Node<'t>> {
    let mut found = Vec::new();
    visit(node, &mut |name, child| {
        found.extend((name == key).then_some(child));
        true
    });
    found
}

/// Shows each field to `enter`, which says whether to look inside it.
pub(super) fn visit<'n, 't>(
    node: &'n Node<'t>,
    enter: &mut impl FnMut(&'t str, &'n Node<'t>) -> bool,
) {
    node.items().iter().for_each(|item| visit(item, enter));
    for (key, child) in node.fields() {
        if enter(key, child) {
            visit(child, enter);
        }
    }
}

/// The column that an expression is, if it is one.
pub(super) fn column<'n>(expression: &'n Node<'_>) -> Option<&'n str> {
    expression.get("ColumnRef").get("fields").items().last()?.string()
}

/// The distinct columns in an expression.
pub(super) fn columns_in(expression: &Node<'_>) -> Vec<String> {
    let references = all(expression, "ColumnRef").into_iter();
    let names = references.filter_map(|name| name.get("fields").items().last()?.string());
    let mut names: Vec<_> = names.map(str::to_owned).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// An expression without the casts around it.
pub(super) fn uncast<'n, 't>(mut expression: &'n Node<'t>) -> &'n Node<'t> {
    while expression.has("TypeCast") {
        expression = expression.get("TypeCast").get("arg");
    }
    expression
}

/// The text of a constant that is not null, cast or not.
pub(super) fn constant(expression: &Node<'_>) -> Option<String> {
    let (kind, value) = unwrapped(uncast(expression).get("A_Const"));
    match (kind, value.get(kind)) {
        ("ival", Node::Integer(number)) => Some(number.to_string()),
        ("ival", _) => Some("0".to_owned()),
        ("boolval", flag) => Some(matches!(flag, Node::True).to_string()),
        ("fval" | "sval", text) => Some(text.text().unwrap_or_default().to_owned()),
        _ => None,
    }
}

/// The value of an option in a list of `DefElem`s, if it is there.
pub(super) fn option<'n, 't>(options: &'n Node<'t>, name: &str) -> Option<&'n Node<'t>> {
    let found = of_kind(options, "DefElem").filter(|option| word(option, "defname") == name);
    found.last().map(|option| option.get("arg"))
}

/// Whether an option such as `FULL` or `CONCURRENTLY` is switched on.
pub(crate) fn is_on(options: &Node<'_>, name: &str) -> bool {
    option(options, name).is_some_and(|value| match unwrapped(value) {
        ("Integer", number) => number.has("ival"),
        ("Boolean", flag) => flag.has("boolval"),
        _ => !value.string().is_some_and(|text| ["false", "off"].contains(&&*text.to_lowercase())),
    })
}

/// Whether a statement says `CASCADE`.
pub(super) fn cascades(statement: &Node<'_>) -> bool {
    word(statement, "behavior") == "DROP_CASCADE"
}
