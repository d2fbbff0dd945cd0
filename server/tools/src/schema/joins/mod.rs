//! `join_path`: the shortest foreign-key joins between tables.

mod bridges;
mod clause;
mod graph;
mod trees;

use pgwright_generated::join_path;
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::{ColumnType, Output, Table};
use pgwright_runtime::{Error, Result, render};

use self::bridges::Search;
use self::clause::Clause;
use self::graph::Graph;
use crate::Hooks;
use crate::markdown::block;

/// How many equally short paths are shown.
const MAX_SHOWN: usize = 5;
/// How many are compared in order to choose those.
const MAX_COMPARED: usize = 40;

impl join_path::Hook for Hooks {
    async fn call(&self, call: &Call, args: join_path::Args) -> Result<Output> {
        let rows = join_path::run(call, &args).await?;
        let graph = Graph::new(&rows);
        let mut notices: Vec<_> = (graph.asked().iter().filter(|table| !table.readable))
            .map(|table| format!("This role may not read {}.", table.name))
            .collect();
        let sets = match bridges::search(&graph.pairs(), graph.asked().len(), MAX_COMPARED) {
            Search::Found(sets) => sets,
            Search::Apart(node) => return Ok(unconnected(&graph, node, &rows, notices)),
            Search::TooLarge => {
                return Err(Error::invalid(format!(
                    "the tables lie in more than {} separate places, or more than {} joins apart",
                    bridges::MAX_GROUPS,
                    bridges::MAX_JOINS
                ))
                .with_hint("Ask for fewer or nearer tables at a time."));
            }
        };
        let found = sets.iter().flat_map(|set| trees::spanning(&graph, set, MAX_SHOWN + 1));
        let mut clauses: Vec<_> = found.map(|steps| Clause::new(&graph, &steps)).collect();
        if clauses.is_empty() {
            return Ok(unconnected(&graph, graph.asked().len() - 1, &rows, notices));
        }
        clauses.sort_by_key(|clause| clause.multiplying);
        if clauses.len() > MAX_SHOWN {
            clauses.truncate(MAX_SHOWN);
            notices.push("There are more paths as short. Name a table on the way.".to_owned());
        }
        Ok(Output { notices, markdown: Some(markdown(&clauses)), ..table(&clauses).into() })
    }
}

fn unconnected(
    graph: &Graph<'_>,
    node: usize,
    rows: &join_path::Rows,
    mut notices: Vec<String>,
) -> Output {
    let name = |node| graph.table(node).name.as_str();
    let finding = format!(
        "No path of foreign keys leads from {} to {}. Compare their columns with schema_map.",
        name(0),
        name(node)
    );
    let unreadable = rows.tables.iter().filter(|table| !table.readable && table.places.is_empty());
    if let count @ 1.. = unreadable.count() {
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
            text += &format!("\nAlternative {index}, equally short:\n");
        }
        text += &block("sql", &clause.sql);
        text.extend(clause.notes.iter().map(|note| format!("- {}\n", render::escape(note))));
    }
    text
}
