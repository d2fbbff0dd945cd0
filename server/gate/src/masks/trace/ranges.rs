//! Traces `FROM`: tables, CTEs, subqueries, functions and joins.

use pgwright_postgres::Result;

use super::tracer::{Field, Origin, Purpose, Row, Scope, Tracer, Value};
use crate::tree::Node;

impl<'n> Tracer<'n> {
    /// Adds a list of ranges to a scope. Each that is lateral sees those before it.
    pub(super) fn add_ranges(
        &mut self,
        mut scope: Scope<'n>,
        ranges: &'n [Node<'_>],
    ) -> Result<Scope<'n>> {
        for range in ranges {
            let next = self.item(range, &scope)?;
            scope.append(next);
        }
        Ok(scope)
    }

    fn item(&mut self, node: &'n Node<'_>, earlier: &Scope<'n>) -> Result<Scope<'n>> {
        self.spend(earlier.row.fields.len() + 1)?;
        let [(kind, inner)] = node.fields() else { return Ok(Scope::default()) };
        match *kind {
            "RangeVar" => Ok(self.relation(inner)),
            "JoinExpr" => self.join(inner, earlier),
            "RangeTableSample" => {
                for key in ["args", "repeatable"] {
                    self.within(earlier.clone(), |tracer| tracer.decide(inner.get(key)))?;
                }
                self.item(inner.get("relation"), earlier)
            }
            "RangeSubselect" => {
                let seen = if inner.has("lateral") { earlier.clone() } else { Scope::default() };
                let row = self
                    .within(seen, |tracer| tracer.query(inner.get("subquery").get("SelectStmt")))?;
                Ok(aliased(row, "", inner.get("alias")))
            }
            // A function's arguments decide how many rows it gives, and may be in any of them.
            _ => {
                let value =
                    self.within(earlier.clone(), |tracer| tracer.expression(inner))?.computed();
                let calls = inner
                    .get("functions")
                    .items()
                    .first()
                    .map(|pair| pair.get("List").get("items").items());
                let name = calls.and_then(|calls| {
                    calls.first()?.get("FuncCall").get("funcname").items().last()?.string()
                });
                let name = name.unwrap_or_default();
                let row = match self.is_view {
                    true => {
                        self.note(&value, Purpose::Decides);
                        Row::open(value)
                    }
                    false => taken_apart(name, value),
                };
                Ok(aliased(row, name, inner.get("alias")))
            }
        }
    }

    pub(super) fn within<T>(
        &mut self,
        scope: Scope<'n>,
        trace: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.scopes.push(scope);
        let outcome = trace(self);
        self.scopes.pop();
        outcome
    }

    pub(super) fn relation(&mut self, range: &'n Node<'_>) -> Scope<'n> {
        let (name, offset) =
            (range.get("relname").text().unwrap_or_default(), range.get("location").size());
        let mention =
            self.mentions.iter().enumerate().find(|(_, mention)| mention.offset == offset);
        let row = match mention.map(|(place, mention)| (place, self.shapes.of(mention))) {
            None => {
                let cte = self.ctes.iter().rev().find(|(own, _)| *own == name);
                cte.map_or_else(|| Row::open(self.everything()), |(_, row)| row.clone())
            }
            Some((_, None)) => Row::open(Value::default()),
            Some((mention, Some(shape))) => {
                self.uses.extend(shape.rows.iter().map(|cause| (cause, Purpose::Decides)));
                let columns = shape.columns.iter().enumerate();
                let fields = columns.filter(|(_, own)| self.is_view || !own.is_denied()).map(
                    |(column, own)| {
                        let (sources, origin) =
                            (own.protection.iter().collect(), Some(Origin { mention, column }));
                        Field {
                            qualifier: None,
                            name: &own.name,
                            value: Value { sources, is_computed: false, origin },
                        }
                    },
                );
                Row::closed(fields.collect())
            }
        };
        aliased(row, name, range.get("alias"))
    }

    fn join(&mut self, join: &'n Node<'_>, earlier: &Scope<'n>) -> Result<Scope<'n>> {
        let mut left = self.item(join.get("larg"), earlier)?;
        let mut seen = earlier.clone();
        seen.append(left.clone());
        let mut right = self.item(join.get("rarg"), &seen)?;
        let mut shared = join.get("usingClause").strings();
        if join.has("isNatural") {
            let may_have = |row: &Row<'_>, name| row.rest.is_some() || row.find(name).is_some();
            let names = left.row.fields.iter().chain(&right.row.fields).map(|field| field.name);
            for name in names.filter(|name| may_have(&left.row, name) && may_have(&right.row, name))
            {
                shared.extend((!shared.contains(&name)).then_some(name));
            }
        }
        let mut merged = Row::default();
        for name in shared {
            let [left, right] = [&mut left.row, &mut right.row].map(|row| {
                let value = row.find(name).or_else(|| row.rest.clone()).unwrap_or_default();
                row.fields.retain(|field| field.name != name);
                value
            });
            let outcome = self.matched(&left, &right);
            self.note(&outcome, Purpose::Decides);
            let origin = match join.get("jointype").text() {
                Some("JOIN_FULL") => None,
                Some("JOIN_RIGHT") => right.origin,
                _ => left.origin,
            };
            let value = Value { origin, ..left.or(&right) };
            self.touch(&value);
            merged.fields.push(Field { qualifier: None, name, value });
        }
        let using = join.get("join_using_alias").get("aliasname").text();
        let mut scope =
            Scope { ranges: Vec::from_iter(using.map(|name| (name, merged.clone()))), row: merged };
        scope.append(left);
        scope.append(right);
        self.within(scope.clone(), |tracer| tracer.decide(join.get("quals")))?;
        Ok(if join.has("alias") { aliased(scope.row, "", join.get("alias")) } else { scope })
    }
}

/// What a function in a statement gives. It has only masks to take apart, and they change no key of JSON.
fn taken_apart<'n>(function: &str, value: Value<'n>) -> Row<'n> {
    let field = |name, value| Field { qualifier: None, name, value };
    match function.trim_start_matches("jsonb_").trim_start_matches("json_") {
        "each" | "each_text" => Row {
            fields: vec![field("key", Value::default()), field("value", value)],
            ..Row::open(Value::default())
        },
        "object_keys" => Row::open(Value::default()),
        _ => Row::open(value),
    }
}

/// Gives a row's first columns other names.
pub(super) fn renamed<'n>(mut row: Row<'n>, names: &'n Node<'_>) -> Row<'n> {
    let names = names.strings();
    if row.rest.is_some() && !names.is_empty() {
        let value = row.values().fold(Value::default(), Value::or);
        let fields =
            names.into_iter().map(|name| Field { qualifier: None, name, value: value.clone() });
        return Row { fields: fields.collect(), ..Row::open(value) };
    }
    row.fields.iter_mut().zip(names).for_each(|(field, name)| field.name = name);
    row
}

fn aliased<'n>(row: Row<'n>, name: &'n str, alias: &'n Node<'_>) -> Scope<'n> {
    let name = alias.get("aliasname").text().unwrap_or(name);
    let mut row = renamed(row, alias.get("colnames"));
    row.fields
        .iter_mut()
        .for_each(|field| field.qualifier = Some(name).filter(|name| !name.is_empty()));
    Scope { ranges: vec![(name, row.clone())], row }
}
