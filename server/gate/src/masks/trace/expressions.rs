//! Traces expressions. One of a kind that is not known here is computed from all that it holds.

use pgwright_postgres::Result;

use super::tracer::{Purpose, Tracer, Value};
use crate::masks::names::Reference;
use crate::rules::Mask;
use crate::tree::Node;

/// Calls that pass their arguments on, so that a mask in them shows as a mask.
const CARRIERS: [&str; 9] = [
    "to_json",
    "to_jsonb",
    "row_to_json",
    "array_to_json",
    "array_agg",
    "string_agg",
    "concat",
    "concat_ws",
    "format",
];
const CARRYING_OPERATORS: [&str; 6] = ["||", "->", "->>", "#>", "#>>", "-"];
const TEXT_TYPES: [&str; 2] = ["text", "varchar"];

impl<'n> Tracer<'n> {
    pub(super) fn expression(&mut self, node: &'n Node<'_>) -> Result<Value<'n>> {
        self.spend(1)?;
        let [(kind, inner)] = node.fields() else { return self.parts(node) };
        let value = match *kind {
            "ColumnRef" => return self.resolve(&Reference::new(inner)),
            "CollateClause" | "NamedArgExpr" => return self.expression(inner.get("arg")),
            "TypeCast" => return self.cast(inner),
            "NullTest" => return self.null_test(inner.get("arg")),
            "A_Expr" => return self.operation(inner),
            "A_Indirection" => return self.selection(inner),
            "FuncCall" => return self.call(inner),
            "SubLink" => return self.sublink(inner),
            "SelectStmt" => return Ok(self.query(inner)?.whole()),
            "WindowDef" => return self.decide(inner).map(|()| Value::default()),
            "CaseExpr" => {
                let mut value =
                    self.compute(inner.get("arg"))?.or(&self.expression(inner.get("defresult"))?);
                for arm in inner.get("args").items().iter().map(|arm| arm.get("CaseWhen")) {
                    value = value
                        .or(&self.compute(arm.get("expr"))?)
                        .or(&self.expression(arm.get("result"))?);
                }
                value
            }
            "MinMaxExpr" | "BoolExpr" | "BooleanTest" => self.compute(inner)?,
            _ => self.parts(inner)?,
        };
        Ok(value.computed())
    }

    fn parts(&mut self, node: &'n Node<'_>) -> Result<Value<'n>> {
        let mut value = Value::default();
        for item in node.items() {
            value = value.or(&self.expression(item)?);
        }
        for (key, child) in node.fields() {
            match *key {
                "over" => self.decide(child)?,
                "agg_filter" | "agg_order" => value = value.or(&self.compute(child)?),
                _ => value = value.or(&self.expression(child)?),
            }
        }
        Ok(value.computed())
    }

    /// Traces an expression that chooses, groups or sorts rows.
    pub(super) fn decide(&mut self, node: &'n Node<'_>) -> Result<()> {
        let value = self.expression(node)?;
        self.note(&value, Purpose::Decides);
        Ok(())
    }

    fn compute(&mut self, node: &'n Node<'_>) -> Result<Value<'n>> {
        let value = self.expression(node)?.computed();
        self.note(&value, Purpose::Computed);
        Ok(value)
    }

    fn cast(&mut self, cast: &'n Node<'_>) -> Result<Value<'n>> {
        let (value, to) = (self.expression(cast.get("arg"))?, cast.get("typeName"));
        let is_text =
            to.get("names").strings().last().is_some_and(|name| TEXT_TYPES.contains(name));
        let is_same = is_text && !to.has("typmods") && !to.has("arrayBounds");
        Ok(if is_same { Value { origin: None, ..value } } else { value.computed() })
    }

    fn null_test(&mut self, operand: &'n Node<'_>) -> Result<Value<'n>> {
        let value = self.expression(operand)?;
        if value.mask().is_none_or(|mask| mask == Mask::Denied) {
            self.note(&value, Purpose::Computed);
            return Ok(value.computed());
        }
        self.note(&value, Purpose::Tested);
        Ok(Value::default())
    }

    fn operation(&mut self, operation: &'n Node<'_>) -> Result<Value<'n>> {
        let (left, right) = (operation.get("lexpr"), operation.get("rexpr"));
        let kind = operation.get("kind").text().unwrap_or_default();
        if kind.ends_with("DISTINCT") && right.get("A_Const").has("isnull") {
            return self.null_test(left);
        }
        let (left, right) = (self.expression(left)?, self.expression(right)?);
        let name = operation.get("name").strings().last().copied().unwrap_or_default();
        let is_equality =
            ["=", "<>"].contains(&name) && (kind == "AEXPR_OP" || kind.ends_with("DISTINCT"));
        let value =
            if is_equality { self.matched(&left, &right) } else { left.or(&right).computed() };
        if !CARRYING_OPERATORS.contains(&name) {
            self.note(&value, Purpose::Computed);
        }
        Ok(value)
    }

    /// The outcome of a test for equality, which between hashes tells nothing new.
    pub(super) fn matched(&mut self, left: &Value<'n>, right: &Value<'n>) -> Value<'n> {
        let both = left.clone().or(right);
        if left.mask() != Some(Mask::Hash) || right.mask() != Some(Mask::Hash) {
            return both.computed();
        }
        self.note(&both, Purpose::Matched);
        Value::default()
    }

    /// `(t).name`, and any other part of a value.
    fn selection(&mut self, selection: &'n Node<'_>) -> Result<Value<'n>> {
        let range = Reference::new(selection.get("arg").get("ColumnRef"));
        let is_column = |name| {
            self.scopes
                .iter()
                .any(|scope| scope.row.rest.is_some() || scope.row.find(name).is_some())
        };
        let name = match (range.qualifiers.as_slice(), range.last) {
            ([name], None) => Some(*name),
            ([], Some(name)) if !is_column(name) => Some(name),
            _ => None,
        };
        if let [step] = selection.get("indirection").items()
            && let Some(value) = name.and_then(|name| self.range(name)?.find(step.string()?))
        {
            self.touch(&value);
            return Ok(Value { origin: None, ..value });
        }
        self.parts(selection)
    }

    fn call(&mut self, call: &'n Node<'_>) -> Result<Value<'n>> {
        let name = call.get("funcname").strings().last().copied().unwrap_or_default();
        if let ("count", [argument]) = (name, call.get("args").items())
            && !["agg_filter", "agg_order", "over"].iter().any(|key| call.has(key))
        {
            if call.has("agg_distinct") {
                let value = self.expression(argument)?;
                let value = self.matched(&value, &value);
                self.note(&value, Purpose::Computed);
                return Ok(value);
            }
            // A whole row is counted whatever it holds.
            let is_row = argument.has("ColumnRef")
                && Reference::new(argument.get("ColumnRef")).last.is_none();
            return if is_row { Ok(Value::default()) } else { self.null_test(argument) };
        }
        let value = self.parts(call)?;
        let is_carrier = CARRIERS.contains(&name) || name.starts_with("json") || name == "count";
        if self.makes_sets {
            self.note(&value, Purpose::Decides);
        } else if !is_carrier || call.has("agg_distinct") {
            self.note(&value, Purpose::Computed);
        }
        Ok(value)
    }

    fn sublink(&mut self, link: &'n Node<'_>) -> Result<Value<'n>> {
        let start = self.uses.len();
        let row = self.query(link.get("subselect").get("SelectStmt"))?;
        // What decides a subquery's rows decides only this value.
        let mut hidden = Value::default();
        for (source, purpose) in
            self.uses.iter_mut().skip(start).filter(|(_, purpose)| *purpose == Purpose::Decides)
        {
            *purpose = Purpose::Computed;
            hidden = hidden.or(&Value { sources: vec![source], is_computed: true, origin: None });
        }
        let shown = row.values().fold(Value::default(), Value::or);
        let value = match link.get("subLinkType").text() {
            Some("EXISTS_SUBLINK") => Value::default(),
            Some("EXPR_SUBLINK") => shown,
            Some("ARRAY_SUBLINK" | "MULTIEXPR_SUBLINK") => shown.computed(),
            _ => {
                let tested = self.expression(link.get("testexpr"))?;
                let is_equality = link
                    .get("operName")
                    .strings()
                    .last()
                    .is_none_or(|name| ["=", "<>"].contains(name));
                let value = if is_equality {
                    self.matched(&tested, &shown)
                } else {
                    tested.or(&shown).computed()
                };
                self.note(&value, Purpose::Computed);
                value
            }
        };
        Ok(value.or(&hidden))
    }
}

/// The name that PostgreSQL gives an output that has none, as far as another query may use it.
pub(super) fn output_name<'n>(expression: &'n Node<'_>) -> &'n str {
    let [(kind, inner)] = expression.fields() else { return "" };
    let last = |key| inner.get(key).strings().last().copied();
    match *kind {
        "ColumnRef" => last("fields").unwrap_or_default(),
        "FuncCall" => last("funcname").unwrap_or_default(),
        "A_Indirection" => last("indirection").unwrap_or_else(|| output_name(inner.get("arg"))),
        "TypeCast" | "CollateClause" => output_name(inner.get("arg")),
        "CaseExpr" => output_name(inner.get("defresult")),
        "CoalesceExpr" => "coalesce",
        "A_ArrayExpr" => "array",
        "RowExpr" => "row",
        "SubLink" => {
            let targets = inner.get("subselect").get("SelectStmt").get("targetList").items();
            let target = targets.first().map(|target| target.get("ResTarget"));
            target.map_or("", |target| {
                target.get("name").text().unwrap_or_else(|| output_name(target.get("val")))
            })
        }
        _ => "",
    }
}
