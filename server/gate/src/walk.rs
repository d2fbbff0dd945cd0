//! Walks a whole parse tree, and lists what the statement is, reads and calls.
//!
//! Invariant: the walk visits every node. It recognises names and calls by their fields, not by
//! their place, so no clause can hide one.

use super::analysis::{Analysis, Bound};
use super::policy::Permission;
use super::statements::{self, Command};
use super::tree::{self, Node};
use pgwright_postgres::sql::checks::{Form, Invocation, Mention};
use pgwright_postgres::{Error, Reason, Result};

/// Reads one statement, and refuses it if it needs more than `permission`.
pub fn analyse(sql: &str, permission: Permission) -> Result<Analysis> {
    tree::with_statements(sql, |all| analyse_statements(sql, all, permission))
}

/// Reads one statement of any kind, for what it names.
pub fn survey(sql: &str) -> Result<Analysis> {
    // PostgreSQL refuses several statements as one, and so runs none of them.
    tree::with_statements(sql, |all| {
        if all.len() == 1 { survey_statements(sql, all) } else { Ok(Analysis::default()) }
    })
}

pub(super) fn survey_statements(sql: &str, all: &[Node<'_>]) -> Result<Analysis> {
    read(sql, all, None)
}

pub(super) fn analyse_statements(
    sql: &str,
    all: &[Node<'_>],
    permission: Permission,
) -> Result<Analysis> {
    read(sql, all, Some(permission))
}

fn read(sql: &str, all: &[Node<'_>], permission: Option<Permission>) -> Result<Analysis> {
    let raw = match all {
        [raw] => raw,
        [] => {
            return Err(Error::refused(Reason::EmptySql, "the SQL holds no statement")
                .with_hint("Send one statement, such as SELECT 1."));
        }
        _ => {
            let message = format!("the SQL holds {} statements; none was run", all.len());
            return Err(Error::refused(Reason::MultipleStatements, message)
                .with_hint("Send one statement in each call."));
        }
    };
    let root = raw.get("stmt");
    let start = raw.get("stmt_location").size();
    let end = if raw.has("stmt_len") { start + raw.get("stmt_len").size() } else { sql.len() };
    let analysis =
        Analysis { span: start..end, bound: bound(root.get("SelectStmt")), ..Analysis::default() };
    let mut walk = Walk {
        analysis,
        permission,
        analyzed: false,
        writing: false,
        functions: Vec::new(),
        ctes: Vec::new(),
        columns: Some(Vec::new()),
    };
    walk.node(root)?;
    let mut analysis = walk.analysis;
    let columns = walk.columns.filter(|_| analysis.command == Command::Select);
    analysis.named_columns = columns.map(|names| names.into_iter().map(str::to_owned).collect());
    analysis.invocations.sort_unstable();
    analysis.invocations.dedup();
    analysis
        .doubt_rows(|call| walk.functions.iter().any(|function| may_be_value_of(call, function)));
    Ok(analysis)
}

/// Whether `alias.name` may apply the function `name` to the result of this function in `FROM`.
fn may_be_value_of(call: &Invocation, function: &Node<'_>) -> bool {
    let alias = function.get("alias");
    let first = function.get("functions").items().first();
    let first = first.and_then(|pair| pair.get("List").get("items").items().first());
    // With no alias a call goes by its function's name, and other syntax by one that PostgreSQL makes up.
    let name = (alias.get("aliasname").text())
        .or_else(|| first?.get("FuncCall").get("funcname").items().last()?.string());
    let defined = function.get("coldeflist").items().iter();
    let mut columns = defined
        .filter_map(|column| column.get("ColumnDef").get("colname").text())
        .chain(alias.get("colnames").strings());
    (name.is_none() || name == call.qualifier.as_deref()) && !columns.any(|own| own == call.name)
}

/// How many arguments a call has, those in `WITHIN GROUP` included.
pub(super) fn argument_count(call: &Node<'_>) -> usize {
    let ordered = if call.has("agg_within_group") { call.get("agg_order").items() } else { &[] };
    call.get("args").items().len() + ordered.len()
}

pub(super) fn bound(select: &Node<'_>) -> Bound {
    let count = select.get("limitCount").get("A_Const").get("ival");
    match select.get("limitOption").text() {
        Some(_) if !select.has("limitCount") && !select.has("limitOffset") => Bound::NoLimit,
        Some("LIMIT_OPTION_COUNT") if matches!(count, Node::Fields(_)) => {
            Bound::AtMost(count.get("ival").size())
        }
        _ => Bound::Unknown,
    }
}

struct Walk<'n> {
    analysis: Analysis,
    /// `None` refuses no kind of statement.
    permission: Option<Permission>,
    /// Whether the walk is under `EXPLAIN ANALYZE`.
    analyzed: bool,
    /// Whether the relations met now are written.
    writing: bool,
    /// The functions in any `FROM`.
    functions: Vec<&'n Node<'n>>,
    /// The CTEs in scope, which hide tables of the same name.
    ctes: Vec<&'n str>,
    /// See [`Analysis::named_columns`].
    columns: Option<Vec<&'n str>>,
}

impl<'n> Walk<'n> {
    fn node(&mut self, node: &'n Node<'_>) -> Result<()> {
        if let Node::List(items) = node {
            return items.iter().try_for_each(|item| self.node(item));
        }
        let outer_ctes = self.ctes.len();
        self.with_clause(node.get("withClause"))?;
        for (key, child) in node.fields() {
            self.field(node, key, child)?;
        }
        self.ctes.truncate(outer_ctes);
        Ok(())
    }

    /// A CTE is visible after its own body; under `RECURSIVE`, in every body of its clause.
    fn with_clause(&mut self, clause: &'n Node<'_>) -> Result<()> {
        let ctes = clause.get("ctes").items();
        let name = |cte: &'n Node<'_>| cte.get("CommonTableExpr").get("ctename").text();
        if clause.has("recursive") {
            self.ctes.extend(ctes.iter().filter_map(name));
        }
        for cte in ctes {
            self.node(cte)?;
            self.ctes.extend(name(cte));
        }
        Ok(())
    }

    fn field(&mut self, parent: &'n Node<'_>, key: &str, child: &'n Node<'_>) -> Result<()> {
        match key {
            // `FOR UPDATE OF` names what is in `FROM`, by its alias.
            "withClause" | "lockedRels" => return Ok(()),
            "relname" => self.relation(parent, child),
            "funcname" => self.invoke(Form::Call, child, argument_count(parent)),
            "A_Expr" => self.invoke(Form::Operator, child.get("name"), 2),
            "operName" | "useOp" => self.invoke(Form::Operator, child, 2),
            "typeName" => self.invoke(Form::Cast, child.get("names"), 1),
            "ColumnRef" => {
                let fields = child.get("fields").items();
                self.column(fields.last().and_then(Node::string));
                if let [.., qualifier, last] = fields {
                    self.maybe_call(Form::RowField, qualifier.string(), last);
                }
            }
            "usingClause" => child.items().iter().for_each(|name| self.column(name.string())),
            "isNatural" | "colnames" => self.column(None),
            "indirection" => {
                child.items().iter().for_each(|step| self.maybe_call(Form::Field, None, step))
            }
            "SortBy" => self.key(child.get("node")),
            "groupClause" => child.items().iter().for_each(|key| self.key(key)),
            "RangeFunction" => self.functions.push(child),
            "ParamRef" => {
                self.analysis.parameters = self.analysis.parameters.max(child.get("number").size())
            }
            "A_Const" => {
                self.analysis.reads_clock |=
                    child.get("sval").get("sval").text().is_some_and(names_the_clock)
            }
            // The target of a write is always a table, never a CTE.
            "relation" | "rel" | "view" | "sequence" | "typevar" => return self.written(child),
            "ExplainStmt" => {
                self.analyzed = statements::has_option(child, "analyze");
                self.analysis.is_generic = statements::has_option(child, "generic_plan");
            }
            _ => {}
        }
        if let Some(command) = statements::classify(key, child) {
            self.permission
                .map_or(Ok(()), |permission| command.permit(permission, self.analyzed))?;
            self.analysis.command.include(command);
            if command.is_ddl() {
                super::ddl::inspect(key, child, &mut self.analysis)?;
            }
            if key == "ViewStmt" {
                // A simple view can be updated, and would pass the write on to what it reads.
                self.writing = true;
            }
        }
        self.node(child)
    }

    /// `None` stands for columns that are read under no name of theirs.
    fn column(&mut self, name: Option<&'n str>) {
        match self.columns.as_mut().zip(name) {
            Some((names, name)) => names.push(name),
            None => self.columns = None,
        }
    }

    fn key(&mut self, key: &Node<'_>) {
        if let Some(wrapper) = ["TypeCast", "CollateClause"].into_iter().find(|name| key.has(name))
        {
            self.key(key.get(wrapper).get("arg"));
        } else if key.has("ParamRef") {
            self.analysis.constant_keys.push(key.get("ParamRef").get("location").size());
        }
    }

    fn written(&mut self, relation: &'n Node<'_>) -> Result<()> {
        // `TABLESAMPLE` has a field of the same name, whose relation is wrapped and only read.
        if !relation.has("relname") {
            return self.node(relation);
        }
        let saved = (std::mem::replace(&mut self.writing, true), std::mem::take(&mut self.ctes));
        let outcome = self.node(relation);
        (self.writing, self.ctes) = saved;
        outcome
    }

    fn relation(&mut self, range: &Node<'_>, name: &Node<'_>) {
        let schema = range.get("schemaname").text();
        let name = name.text().unwrap_or_default();
        if schema.is_none() && self.ctes.contains(&name) {
            return;
        }
        let temporary = range.get("relpersistence").text() == Some("t");
        self.analysis.relations.push(Mention {
            schema: if temporary { Some("pg_temp") } else { schema }.map(str::to_owned),
            name: name.to_owned(),
            written: self.writing,
            offset: range.get("location").size(),
            aliased: range.has("alias"),
        });
    }

    fn invoke(&mut self, form: Form, dotted: &Node<'_>, arguments: usize) {
        let mut parts = dotted.items().iter().rev().filter_map(Node::string).map(str::to_owned);
        if let Some(name) = parts.next() {
            self.analysis.invocations.push(Invocation::new(form, parts.next(), name, arguments));
        }
    }

    fn maybe_call(&mut self, form: Form, qualifier: Option<&str>, field: &Node<'_>) {
        if let Some(name) = field.string().map(str::to_owned) {
            let qualifier = qualifier.map(str::to_owned);
            self.analysis
                .invocations
                .push(Invocation { qualifier, ..Invocation::new(form, None, name, 1) });
        }
    }
}

fn names_the_clock(literal: &str) -> bool {
    let mut words = literal.split(|character: char| !character.is_ascii_alphabetic());
    words.any(|word| {
        ["now", "today", "tomorrow", "yesterday"].iter().any(|name| word.eq_ignore_ascii_case(name))
    })
}
