//! What the text of a write tells of how to bound it.

use pg_query::protobuf::Token;

use super::syntax::{self, Name, of_kind, word};
use super::text::Text;
use crate::statements::classify;
use crate::tree::{self, Node};
use crate::{Permission, tokens};
use pgwright_postgres::Result;
use pgwright_postgres::sql::{Bind, Statement, trusted};

/// How one statement of a write is bounded.
#[derive(Debug, Default)]
pub struct Shape {
    /// Whether it changes a definition.
    pub is_ddl: bool,
    /// Whether it inserts, updates or deletes rows, as `CREATE TABLE AS` does too.
    pub changes_rows: bool,
    /// Whether it is DDL of a kind that can destroy rows or values.
    pub can_lose: bool,
    /// What it is, if it cannot run inside a transaction.
    pub alone: Option<Alone>,
    /// Whether it has an `INSERT`, `UPDATE`, `DELETE` or `MERGE` in a CTE.
    pub has_write_in_cte: bool,
    /// The table of a write that has no other in a CTE.
    pub target: Option<Target>,
    /// The rows that such a write would change.
    pub chosen: Option<Chosen>,
}

/// A statement that PostgreSQL runs only outside a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alone {
    /// A concurrent build, rebuild or drop of an index.
    Index,
    /// `VACUUM`.
    Vacuum,
    /// `DETACH PARTITION CONCURRENTLY`.
    Detach,
}

impl Alone {
    /// The keyword that makes it one.
    pub fn keyword(self) -> &'static str {
        if self == Self::Vacuum { "VACUUM" } else { "CONCURRENTLY" }
    }
}

/// The one table that a statement writes.
#[derive(Clone, Debug)]
pub struct Target {
    /// As SQL.
    pub table: String,
    /// Whether it may delete rows there.
    pub deletes: bool,
    /// The columns that it may update.
    pub updates: Vec<String>,
}

/// The rows that a write chooses, as a query.
#[derive(Debug)]
pub struct Chosen {
    /// The write's `WITH` clause, or nothing.
    ctes: String,
    /// A query with a row for each.
    query: String,
    /// The functions that the write calls.
    functions: Vec<String>,
}

impl Shape {
    /// Of a statement that has passed the gate.
    pub fn of(statement: &Statement) -> Result<Self> {
        let sql = statement.text();
        tree::with_statements(sql, |all| {
            let root = all.first().map_or(&Node::Absent, |raw| raw.get("stmt"));
            let (kind, node) = syntax::unwrapped(root);
            let is_ddl = node.has("intoClause")
                || classify(kind, node).is_some_and(|command| command.needs() == Permission::Ddl);
            let commands = || of_kind(node.get("cmds"), "AlterTableCmd");
            let is_lossy = |own: &Node<'_>| {
                ["AT_DropColumn", "AT_AlterColumnType"].contains(&word(own, "subtype"))
            };
            let is_write =
                |kind| ["InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt"].contains(&kind);
            let mut writes = 0;
            syntax::visit(root, &mut |key, _| {
                writes += usize::from(is_write(key));
                true
            });
            let is_plain = is_write(kind) && writes == 1;
            let tokens = if is_plain { tokens::significant(sql)? } else { Vec::new() };
            Ok(Self {
                is_ddl,
                changes_rows: !is_ddl || node.has("intoClause") || kind == "CreateTableAsStmt",
                can_lose: ["DropStmt", "TruncateStmt"].contains(&kind) || commands().any(is_lossy),
                alone: alone(kind, node),
                has_write_in_cte: writes > usize::from(is_write(kind)),
                target: is_plain.then(|| target(kind, node)),
                chosen: is_plain.then(|| chosen(kind, node, Text::new(sql, &tokens))).flatten(),
            })
        })
    }

    /// A statement that counts up to `most` of the rows that the write would change, and changes
    /// none. It counts 0 where the two could differ. `None` if the text allows no such count.
    pub fn count_ahead(&self, write: &Statement, most: u64) -> Option<Statement> {
        let (Chosen { ctes, query, functions }, target) =
            (self.chosen.as_ref()?, self.target.as_ref()?);
        let mut count = trusted::statement(String::new(), write.checks.clone());
        count.binds.clone_from(&write.binds);
        // PostgreSQL cannot tell the type of a value that only the `SET` clause used.
        let kept = format!("{ctes} {query}");
        let used = tokens::words(&kept);
        for (bind, number) in count.binds.iter_mut().zip(1..) {
            if !used.contains(&format!("${number}").as_str()) {
                *bind = Bind::boolean(true);
            }
        }
        let first = count.binds.len() + 1;
        count.binds.extend([Bind::text(&target.table), Bind::array(functions)]);
        let counts_alike = include_str!("counts_alike.sql")
            .replace(":table", &format!("${first}"))
            .replace(":functions", &format!("${}", first + 1));
        *trusted::text_of(&mut count) = format!(
            "{ctes} SELECT pg_catalog.count(*) FROM (SELECT 1 FROM ({query}) chosen WHERE (\n{counts_alike}) LIMIT {most}) chosen"
        );
        Some(count.own())
    }
}

pub(super) fn alone(kind: &str, node: &Node<'_>) -> Option<Alone> {
    match kind {
        "IndexStmt" | "DropStmt" if node.has("concurrent") => Some(Alone::Index),
        "ReindexStmt" if syntax::is_on(node.get("params"), "concurrently") => Some(Alone::Index),
        "VacuumStmt" if node.has("is_vacuumcmd") => Some(Alone::Vacuum),
        _ => syntax::all(node, "PartitionCmd")
            .iter()
            .any(|own| own.has("concurrent"))
            .then_some(Alone::Detach),
    }
}

fn target(kind: &str, node: &Node<'_>) -> Target {
    let clauses = || of_kind(node.get("mergeWhenClauses"), "MergeWhenClause");
    let lists = clauses()
        .filter(|own| word(own, "commandType") == "CMD_UPDATE")
        .chain([node, node.get("onConflictClause")]);
    let set = lists.flat_map(|own| of_kind(own.get("targetList"), "ResTarget"));
    Target {
        table: Name::of_relation(node.get("relation")).to_string(),
        deletes: kind == "DeleteStmt"
            || clauses().any(|own| word(own, "commandType") == "CMD_DELETE"),
        updates: set.map(|own| word(own, "name").to_owned()).collect(),
    }
}

fn chosen(kind: &str, node: &Node<'_>, text: Text<'_>) -> Option<Chosen> {
    let (keyword, others) = match kind {
        "UpdateStmt" => (Token::Update, Token::From),
        "DeleteStmt" => (Token::DeleteP, Token::Using),
        "InsertStmt" => (Token::Insert, Token::Nul),
        _ => return None,
    };
    let (ctes, write) = text.split_once(keyword)?;
    let write = write.without_clause(Token::Returning).0;
    let query = if keyword == Token::Insert {
        // The rows of `VALUES` are as many as were sent, and a conflict may change nothing.
        let source = node.get("selectStmt").get("SelectStmt");
        let start = [Token::With, Token::Select, Token::Table]
            .into_iter()
            .find_map(|own| write.split_once(own));
        let (before, _) = start.filter(|_| {
            !source.has("valuesLists") && !source.has("larg") && !node.has("onConflictClause")
        })?;
        write.split_at(before.tokens().len()).1.to_string()
    } else {
        let (write, condition) =
            write.split_at(usize::from(keyword == Token::DeleteP)).1.without_clause(Token::Where);
        let (write, joined) = write.without_clause(others);
        let table = write.without_clause(Token::Set).0;
        let condition = condition.map(|own| format!(" WHERE {own}")).unwrap_or_default();
        match joined {
            // A row that several others join to changes once.
            Some(joined) => {
                format!("SELECT 1 FROM {table} WHERE EXISTS (SELECT 1 FROM {joined}{condition})")
            }
            None => format!("SELECT 1 FROM {table}{condition}"),
        }
    };
    let choosing =
        ["withClause", "selectStmt", "fromClause", "usingClause", "whereClause"].into_iter();
    let calls = choosing.flat_map(|key| syntax::all(node.get(key), "funcname"));
    let functions = calls.filter_map(|name| name.strings().pop()).map(str::to_owned).collect();
    Some(Chosen { ctes: ctes.to_string(), query, functions })
}
