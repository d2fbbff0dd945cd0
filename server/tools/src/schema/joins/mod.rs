//! `join_path`: the joins between tables, the likeliest in meaning first.

mod bridges;
mod clause;
mod graph;
mod paths;
mod trees;

use std::sync::Arc;

use pgwright_generated::join_path;
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::{ColumnType, Output, Table};
use pgwright_runtime::sql::{Bind, Statement};
use pgwright_runtime::{Error, Result, render};

use self::clause::Clause;
use self::graph::{Graph, Node};
use self::paths::Paths;
pub(super) use self::paths::between;
use super::keys;
use super::tables::{Catalog, TableInfo};
use crate::Hooks;
use crate::markdown::block;

const PARTITION: &str =
    "SELECT pg_catalog.pg_partition_root(oid)::oid, oid::pg_catalog.regclass::text,
    pg_catalog.quote_ident(relname) FROM pg_catalog.pg_class WHERE oid = $1";

impl join_path::Hook for Hooks {
    async fn call(&self, call: &Call, args: join_path::Args) -> Result<Output> {
        let (known, state) = self.schemas.current(call).await?;
        let mut named = Vec::new();
        for name in &args.tables {
            named.push(find(call, &known.catalog, name).await?);
        }
        let asked = named.iter().map(|(table, name, label)| Node { table, name, label });
        let asked: Vec<_> = asked.collect();

        let keys = known.keys();
        let doubted = match paths::find(&Graph::new(&keys, &asked, known.catalog.all().iter()))? {
            Paths::Found(trees) => {
                trees.iter().flatten().map(|step| Arc::clone(&step.edge.key.link)).collect()
            }
            Paths::Apart(_) => Vec::new(),
        };
        let keys =
            if keys::check(call, &state, &keys, doubted).await? { known.keys() } else { keys };
        answer(&Graph::new(&keys, &asked, known.catalog.all().iter()))
    }
}

/// A table, with its name and its name without the schema. A partition has the keys of its table.
async fn find<'s>(
    call: &Call,
    catalog: &'s Catalog,
    name: &str,
) -> Result<(&'s TableInfo, String, String)> {
    if let Some(table) = catalog.named(name) {
        return Ok((table, table.about.name.clone(), table.written_name().to_owned()));
    }
    let relation = call.database()?.relation(None, name).await?;
    let found = call.fetch(Statement::new(PARTITION, [Bind::oid(relation.oid)])).await?;
    let row = found.one()?;
    let root = row.get::<Option<u32>>(0)?.and_then(|oid| catalog.with_oid(oid));
    let root = root.ok_or_else(|| {
        Error::invalid(format!("no keys are known of `{name}`"))
            .with_hint("Name tables that schema_map shows.")
    })?;
    Ok((root, row.get(1)?, row.get(2)?))
}

fn answer(graph: &Graph<'_>) -> Result<Output> {
    let mut notices: Vec<_> = (graph.asked().iter().filter(|node| !node.table.about.readable))
        .map(|node| format!("This role may not read {}.", node.name))
        .collect();
    let trees = match paths::find(graph)? {
        Paths::Found(trees) => trees,
        Paths::Apart(node) => return Ok(unconnected(graph, node, notices)),
    };
    let (clauses, more) =
        paths::choose(trees.iter().map(|steps| Clause::new(graph, steps)).collect());
    notices.extend(
        more.then(|| "There are more paths as likely. Name a table on the way.".to_owned()),
    );
    Ok(Output { notices, markdown: Some(markdown(&clauses)), ..table(&clauses).into() })
}

fn unconnected(graph: &Graph<'_>, node: usize, mut notices: Vec<String>) -> Output {
    let finding = format!(
        "No path of declared or inferred keys leads from {} to {}. Compare their columns with schema_map.",
        graph.node(0).name,
        graph.node(node).name
    );
    if let count @ 1.. =
        graph.keys.catalog.all().iter().filter(|table| !table.about.readable).count()
    {
        notices.push(format!("{count} table(s) that this role may not read were not tried."));
    }
    let mut output =
        Output { notices, markdown: Some(render::escape(&finding)), ..table(&[]).into() };
    output.details.insert("message".to_owned(), finding.into());
    output
}

fn table(clauses: &[Clause]) -> Table {
    let mut table = Table::new([
        ("sql", ColumnType::TEXT),
        ("joins", ColumnType::BIGINT),
        ("notes", ColumnType::JSON),
    ]);
    for clause in clauses {
        let (joins, notes) =
            (clause.joins.to_string(), serde_json::json!(clause.notes).to_string());
        table.push([&clause.sql, &joins, &notes].map(|cell| Some(cell.as_str())));
    }
    table
}

fn markdown(clauses: &[Clause]) -> String {
    let mut text = String::new();
    for (index, clause) in clauses.iter().enumerate() {
        if index > 0 {
            let verdict = if clause.misleads { ", which is unlikely to be right" } else { "" };
            text += &format!("\nAlternative {index}{verdict}:\n");
        }
        text += &block("sql", &clause.sql);
        text.extend(clause.notes.iter().map(|note| format!("- {}\n", render::escape(note))));
    }
    text
}
