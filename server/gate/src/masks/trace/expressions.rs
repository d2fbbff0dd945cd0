//! Traces expressions. One of a kind that is not known here is computed from all that it holds.

use pgwright_postgres::Result;

use super::tracer::{Purpose, Row, Tracer, Value, is_carrier};
use crate::masks::names::Reference;
use crate::rules::Mask;
use crate::tree::Node;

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
        // Whether one of these is null follows from whether its parts are.
        if let Some(kind) = ["CoalesceExpr", "RowExpr"].iter().find(|kind| operand.has(kind)) {
            let mut parts = operand.get(kind).get("args").items().iter();
            return parts
                .try_fold(Value::default(), |all, part| Ok(all.or(&self.null_test(part)?)));
        }
        let value = self.expression(operand)?;
        let row = self.row_named(operand).unwrap_or_else(|| Row::open(value));
        let mut outcome = Value::default();
        for value in row.values() {
            if value.mask().is_none_or(|mask| mask == Mask::Denied) {
                self.note(value, Purpose::Computed);
                outcome = outcome.or(value).computed();
            } else {
                self.note(value, Purpose::Tested);
            }
        }
        Ok(outcome)
    }

    /// The row that an expression such as `t` or `t.*` surely stands for.
    fn row_named(&self, expression: &'n Node<'_>) -> Option<Row<'n>> {
        let range = Reference::new(expression.get("ColumnRef"));
        let is_column = |name| {
            self.scopes
                .iter()
                .any(|scope| scope.row.rest.is_some() || scope.row.find(name).is_some())
        };
        match (range.qualifiers.as_slice(), range.last) {
            ([.., name], None) => self.range(name),
            ([], Some(name)) if !is_column(name) => self.range(name),
            _ => None,
        }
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
        if let [step] = selection.get("indirection").items()
            && let Some(value) =
                self.row_named(selection.get("arg")).and_then(|row| row.find(step.string()?))
        {
            self.touch(&value);
            return Ok(Value { origin: None, ..value });
        }
        self.parts(selection)
    }

    fn call(&mut self, call: &'n Node<'_>) -> Result<Value<'n>> {
        let name = call.get("funcname").strings().last().copied().unwrap_or_default();
        let arguments = call.get("args").items();
        if let ("count", [argument]) = (name, arguments) {
            self.decide(call.get("over"))?;
            let chosen =
                self.compute(call.get("agg_filter"))?.or(&self.compute(call.get("agg_order"))?);
            return Ok(self.count(argument, call.has("agg_distinct"))?.or(&chosen));
        }
        let value = self.parts(call)?;
        // Equal keys of a JSON object become one.
        let is_object = ["_object_agg", "_build_object"].iter().any(|part| name.contains(part));
        for key in arguments.iter().step_by(2).filter(|_| is_object) {
            self.compute(key)?;
        }
        if self.makes_sets {
            self.note(&value, Purpose::Decides);
        } else if !is_carrier(name) || call.has("agg_distinct") {
            self.note(&value, Purpose::Computed);
        }
        Ok(value)
    }

    fn count(&mut self, argument: &'n Node<'_>, is_distinct: bool) -> Result<Value<'n>> {
        if is_distinct {
            let value = self.expression(argument)?;
            let value = self.matched(&value, &value);
            self.note(&value, Purpose::Computed);
            return Ok(value);
        }
        match self.row_named(argument) {
            // A whole row is counted whatever it holds.
            Some(_) => Ok(Value::default()),
            None => self.null_test(argument),
        }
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
