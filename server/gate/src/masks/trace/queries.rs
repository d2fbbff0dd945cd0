//! Traces whole queries and writes, clause by clause.

use pgwright_postgres::Result;

use super::expressions::output_name;
use super::ranges::renamed;
use super::tracer::{Field, Grouping, Origin, Output, Purpose, Row, Scope, Tracer, Value};
use crate::masks::names::Reference;
use crate::rules::Mask;
use crate::tree::Node;

impl<'n> Tracer<'n> {
    /// Traces a statement of any kind, and gives its columns.
    pub fn statement(&mut self, node: &'n Node<'_>) -> Result<Row<'n>> {
        match node.fields() {
            [("SelectStmt", select)] => self.query(select),
            [("InsertStmt" | "UpdateStmt" | "DeleteStmt" | "MergeStmt", write)] => {
                self.writes = true;
                self.with_ctes(write, &|tracer| tracer.write(write))
            }
            // `EXPLAIN`, `PREPARE` and the like.
            [(_, outer)] if outer.has("query") => self.statement(outer.get("query")),
            _ => Ok(Row::default()),
        }
    }

    pub(super) fn query(&mut self, select: &'n Node<'_>) -> Result<Row<'n>> {
        let mut row = self.with_ctes(select, &|tracer| {
            for key in ["limitCount", "limitOffset"] {
                tracer.decide(select.get(key))?;
            }
            if !select.has("larg") && !select.has("valuesLists") {
                let scope =
                    tracer.add_ranges(Scope::default(), select.get("fromClause").items())?;
                return tracer.within(scope, |tracer| tracer.select(select));
            }
            let row = if select.has("larg") {
                tracer.combination(select)?
            } else {
                tracer.values(select)?
            };
            let scope = Scope { ranges: vec![("*VALUES*", row.clone())], row: row.clone() };
            tracer.within(scope, |tracer| tracer.sort(select, &row)).map(|()| row)
        })?;
        self.spend(row.fields.len())?;
        row.fields.iter_mut().for_each(|field| field.value.origin = None);
        Ok(row)
    }

    fn with_ctes(
        &mut self,
        node: &'n Node<'_>,
        trace: &dyn Fn(&mut Self) -> Result<Row<'n>>,
    ) -> Result<Row<'n>> {
        let (outer, clause) = (self.ctes.len(), node.get("withClause"));
        for cte in clause.get("ctes").items().iter().map(|cte| cte.get("CommonTableExpr")) {
            let (name, body) = (cte.get("ctename").text().unwrap_or_default(), cte.get("ctequery"));
            let named = |row| renamed(row, cte.get("aliascolnames"));
            let union = body.get("SelectStmt");
            if !clause.has("recursive") || !union.has("larg") {
                let row = named(self.statement(body)?);
                self.ctes.push((name, row));
                continue;
            }
            let mut row = named(self.with_ctes(union, &|tracer| tracer.query(union.get("larg")))?);
            loop {
                self.ctes.push((name, row.clone()));
                let next = either(&row, &named(self.statement(body)?));
                self.ctes.pop();
                if std::mem::replace(&mut row, next) == row {
                    break;
                }
            }
            // `SEARCH` and `CYCLE` add columns, and stop or sort by others.
            if cte.has("search_clause") || cte.has("cycle_clause") {
                let mut keys = cte.get("search_clause").get("search_col_list").strings();
                keys.extend(cte.get("cycle_clause").get("cycle_col_list").strings());
                let keys = keys.into_iter().map(|key| row.find(key).unwrap_or_else(|| row.whole()));
                let added =
                    keys.fold(row.rest.clone().unwrap_or_default(), |all, key| all.or(&key));
                self.note(&added, Purpose::Decides);
                row.rest = Some(added.computed());
            }
            self.ctes.push((name, row));
        }
        let outcome = trace(self);
        self.ctes.truncate(outer);
        outcome
    }

    fn combination(&mut self, select: &'n Node<'_>) -> Result<Row<'n>> {
        let (left, right) = (self.query(select.get("larg"))?, self.query(select.get("rarg"))?);
        let row = either(&left, &right);
        if !select.has("all") || select.get("op").text() != Some("SETOP_UNION") {
            for (place, value) in row.values().enumerate() {
                let sides = left
                    .fields
                    .get(place)
                    .zip(right.fields.get(place))
                    .filter(|_| row.rest.is_none());
                let outcome = sides
                    .map_or(value.clone(), |(left, right)| self.matched(&left.value, &right.value));
                self.note(&outcome, Purpose::Decides);
            }
        }
        Ok(row)
    }

    fn values(&mut self, select: &'n Node<'_>) -> Result<Row<'n>> {
        Ok(Row::open(self.expression(select.get("valuesLists"))?))
    }

    fn select(&mut self, select: &'n Node<'_>) -> Result<Row<'n>> {
        self.decide(select.get("whereClause"))?;
        let start = self.seen.len();
        let row = self.targets(select.get("targetList"), false)?;
        for key in ["havingClause", "windowClause"] {
            self.decide(select.get(key))?;
        }
        self.sort(select, &row)?;
        match select.get("distinctClause").items() {
            [] => {}
            [only] if only.fields().is_empty() => {
                self.group(&row.values().cloned().collect::<Vec<_>>())
            }
            keys => {
                let keys: Result<Vec<_>> =
                    keys.iter().map(|key| self.key(key, &row, true)).collect();
                self.group(&keys?);
            }
        }
        let end = self.seen.len();
        let mut keys = Vec::new();
        for key in select.get("groupClause").items().iter().flat_map(flattened) {
            keys.push((self.key(key, &row, false)?, key));
        }
        let values: Vec<_> = keys.iter().map(|(value, _)| value.clone()).collect();
        self.group(&values);
        for (value, key) in &keys {
            let Some(Origin { mention, .. }) =
                value.origin.filter(|origin| self.is_keyed(origin.mention, &values))
            else {
                continue;
            };
            let is_grouped = |column| {
                values.iter().any(|value| value.origin == Some(Origin { mention, column }))
            };
            let seen = self.seen.get(start..end).unwrap_or_default().iter();
            let shown =
                seen.filter(|(own, column, _)| *own == mention && !column.is_some_and(is_grouped));
            let shown = shown.map(|(_, column, offset)| (*column, *offset)).collect();
            let offset = key.fields().first().map_or(0, |(_, inner)| inner.get("location").size());
            if !self.groupings.iter().any(|known| known.mention == mention) {
                self.groupings.push(Grouping { mention, offset, shown });
            }
        }
        Ok(row)
    }

    fn targets(&mut self, list: &'n Node<'_>, is_returned: bool) -> Result<Row<'n>> {
        let mut row = Row::default();
        for target in list.items().iter().map(|target| target.get("ResTarget")) {
            let (expression, name) = (target.get("val"), target.get("name").text());
            let reference =
                expression.has("ColumnRef").then(|| Reference::new(expression.get("ColumnRef")));
            let steps = expression.get("A_Indirection").get("indirection").items();
            let own = match &reference {
                Some(star) if star.last.is_none() => {
                    let all = self.star(star);
                    all.values().for_each(|value| self.see(value, star.offset));
                    all
                }
                _ if steps.last().is_some_and(|step| step.has("A_Star")) => {
                    Row::open(self.expression(expression)?)
                }
                _ => {
                    let (name, value) = (
                        name.unwrap_or_else(|| output_name(expression)),
                        self.expression(expression)?,
                    );
                    let qualifier = reference
                        .as_ref()
                        .and_then(|reference| reference.qualifiers.last().copied());
                    Row::closed(vec![Field { qualifier, name, value }])
                }
            };
            self.spend(own.fields.len())?;
            self.outputs.extend(reference.map(|reference| {
                let fields = own.rest.is_none().then(|| own.fields.clone());
                Output { reference, is_named: name.is_some(), is_returned, fields }
            }));
            row.append(own);
        }
        Ok(row)
    }

    fn sort(&mut self, select: &'n Node<'_>, row: &Row<'n>) -> Result<()> {
        let keys =
            || select.get("sortClause").items().iter().map(|key| key.get("SortBy").get("node"));
        // Paging sorts a query that was judged as it was written, and breaks its ties by all that it shows.
        let is_paging = keys().next_back().is_some_and(is_page_text)
            && keys().rev().skip(1).all(|key| key.has("A_Const"));
        if is_paging && !self.is_view && !self.writes {
            return Ok(());
        }
        for key in keys() {
            let value = self.key(key, row, true)?;
            self.note(&value, Purpose::Decides);
        }
        Ok(())
    }

    /// A key may be an output, by its number or its name. Only in `GROUP BY` does a column go first.
    fn key(&mut self, key: &'n Node<'_>, row: &Row<'n>, prefers_output: bool) -> Result<Value<'n>> {
        if key.get("A_Const").has("ival") {
            let place = key.get("A_Const").get("ival").get("ival").size().saturating_sub(1);
            let is_placed = !self.is_view && place + row.unplaced < row.fields.len();
            let field = row.fields.get(place).filter(|_| row.rest.is_none() || is_placed);
            return Ok(field.map_or_else(|| row.whole(), |field| field.value.clone()));
        }
        if let [name] = key.get("ColumnRef").get("fields").strings().as_slice()
            && key.get("ColumnRef").get("fields").items().len() == 1
            && let Some(output) = row.find(name)
        {
            let scope = self.scopes.last().filter(|_| !prefers_output);
            match scope.map(|scope| (scope.row.find(name), &scope.row.rest)) {
                Some((Some(_), _)) => {}
                Some((None, Some(rest))) => return Ok(output.or(rest)),
                _ => return Ok(output),
            }
        }
        self.expression(key)
    }

    /// Notes what tells groups apart. Beside its table's whole key, a column adds nothing.
    fn group(&mut self, keys: &[Value<'n>]) {
        for key in keys {
            if key.mask() == Some(Mask::Hash) {
                self.note(key, Purpose::Matched);
            } else if !key.origin.is_some_and(|origin| self.is_keyed(origin.mention, keys)) {
                self.note(key, Purpose::Decides);
            }
        }
    }

    /// Whether the values hold a mention's primary key, and that tells its rows apart when masked.
    fn is_keyed(&self, mention: usize, keys: &[Value<'n>]) -> bool {
        let shape = self.mentions.get(mention).and_then(|mention| self.shapes.of(mention));
        let is_held = |column: &usize| {
            let mut found =
                keys.iter().filter(|key| key.origin == Some(Origin { mention, column: *column }));
            found.any(|key| key.sources.is_empty() || key.mask() == Some(Mask::Hash))
        };
        shape.is_some_and(|shape| !shape.key.is_empty() && shape.key.iter().all(is_held))
    }

    fn write(&mut self, write: &'n Node<'_>) -> Result<Row<'n>> {
        if write.has("selectStmt") {
            let source = self.statement(write.get("selectStmt"))?.whole();
            self.note(&source, Purpose::Stored);
        }
        let target = self.relation(write.get("relation"));
        let returning = write.get("returningClause");
        let versions = returning
            .get("options")
            .items()
            .iter()
            .filter_map(|option| option.get("ReturningOption").get("value").text());
        let mut scope = Scope::default();
        if write.has("sourceRelation") {
            scope = self.add_ranges(scope, std::slice::from_ref(write.get("sourceRelation")))?;
        }
        let versions: Vec<_> = ["old", "new"]
            .into_iter()
            .chain(versions)
            .map(|name| {
                let mut row = target.row.clone();
                row.fields.iter_mut().for_each(|field| field.qualifier = Some(name));
                (name, row)
            })
            .collect();
        scope.append(target);
        for key in ["fromClause", "usingClause"] {
            scope = self.add_ranges(scope, write.get(key).items())?;
        }
        self.within(Scope { ranges: versions, row: Row::default() }, |tracer| {
            tracer.within(scope, |tracer| {
                for key in ["whereClause", "joinCondition"] {
                    tracer.decide(write.get(key))?;
                }
                for key in ["targetList", "onConflictClause", "mergeWhenClauses"] {
                    let value = tracer.expression(write.get(key))?;
                    tracer.note(&value, Purpose::Stored);
                }
                let mut row = tracer.targets(returning.get("exprs"), true)?;
                row.fields.iter_mut().for_each(|field| field.value.origin = None);
                Ok(row)
            })
        })
    }
}

/// Whether a sort key is `ROW(page.*)::text COLLATE "C"`.
fn is_page_text(key: &Node<'_>) -> bool {
    let row = key.get("CollateClause").get("arg").get("TypeCast").get("arg").get("RowExpr");
    let is_page = |item: &Node<'_>| {
        let reference = Reference::new(item.get("ColumnRef"));
        reference.last.is_none() && reference.qualifiers == ["page"]
    };
    matches!(row.get("args").items(), [only] if is_page(only))
}

/// `GROUP BY (a, b)` is `GROUP BY a, b`.
fn flattened<'n>(key: &'n Node<'n>) -> &'n [Node<'n>] {
    match key.get("RowExpr").get("row_format").text() {
        Some("COERCE_IMPLICIT_CAST") => key.get("RowExpr").get("args").items(),
        _ => std::slice::from_ref(key),
    }
}

/// A row that is either of two, with the names of the first.
fn either<'n>(first: &Row<'n>, second: &Row<'n>) -> Row<'n> {
    let mut row = first.clone();
    if first.rest.is_none() && second.rest.is_none() {
        for (field, other) in row.fields.iter_mut().zip(&second.fields) {
            field.value = std::mem::take(&mut field.value).or(&other.value);
        }
        return row;
    }
    // Where columns of unknown number come between, any may meet any.
    let any = second.values().fold(Value::default(), Value::or);
    for value in row.fields.iter_mut().map(|field| &mut field.value).chain(&mut row.rest) {
        *value = std::mem::take(value).or(&any);
    }
    row
}
