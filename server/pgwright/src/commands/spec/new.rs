//! `pgwright spec new`: drafts a spec from what the database says of a table, a query or a routine.

use std::collections::HashSet;
use std::process::ExitCode;

use anyhow::{Result, bail};
use pg_query::protobuf::{KeywordKind, Token};
use pgwright_language::Source;
use pgwright_language::model::MAX_NAME_CHARS;
use pgwright_runtime::config::{Overrides, Permission, Settings};
use pgwright_runtime::database::ScopedDatabase;
use pgwright_runtime::engine::Caller;
use pgwright_runtime::gate::Mask;
use pgwright_runtime::gate::masks::Lens;
use pgwright_runtime::result::Column;
use pgwright_runtime::sql::{Bind, Statement};
use pgwright_runtime::{gate, specs};
use serde_json::{Map, Value, json};

use super::inputs::bare_engine;
use super::{draft, routine};
use crate::commands::{block_on, print};

/// More filters than this would crowd a first draft.
const MAX_FILTERS: usize = 4;

/// The columns of `$1` that the role may read, but for vectors, which no agent wants to see.
const COLUMNS: &str = "SELECT a.attname, pg_catalog.quote_ident(a.attname), pg_catalog.format_type(a.atttypid, NULL),
        a.atttypid, NOT a.attnotnull, pg_catalog.col_description(a.attrelid, a.attnum),
        (SELECT pg_catalog.array_position(conkey, a.attnum) FROM pg_catalog.pg_constraint WHERE conrelid = $1 AND contype = 'p'),
        EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid = $1 AND contype IN ('p', 'u', 'f') AND a.attnum = ANY (conkey))
    FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
    WHERE a.attrelid = $1 AND a.attnum > 0 AND NOT a.attisdropped AND pg_catalog.has_column_privilege($1, a.attnum, 'SELECT')
      AND t.typname NOT IN ('vector', 'halfvec', 'sparsevec', 'tsvector')
    ORDER BY a.attnum";

const TABLE: &str =
    "SELECT $1::pg_catalog.regclass::text, pg_catalog.obj_description($1, 'pg_class')";

/// Whether the type `$1` is an array, the name of what it holds beneath any domain, and its labels.
const TYPE: &str = "SELECT t.typcategory = 'A', pg_catalog.format_type(coalesce(nullif(e.typbasetype, 0), e.oid), NULL),
        ARRAY(SELECT enumlabel FROM pg_catalog.pg_enum WHERE enumtypid = e.oid ORDER BY enumsortorder)
    FROM pg_catalog.pg_type t JOIN pg_catalog.pg_type e ON e.oid = CASE t.typcategory WHEN 'A' THEN t.typelem ELSE t.oid END
    WHERE t.oid = $1";

#[derive(clap::Args)]
pub struct Arguments {
    /// The tool's name [default: find_TABLE, or my_query]; with no option below, the table
    name: Option<String>,
    /// A table or view, to list with a filter for each of its keys
    #[arg(long, group = "subject", alias = "from-table")]
    table: Option<String>,
    /// A statement, in which $1, $2… become parameters
    #[arg(long, group = "subject", value_name = "SQL", aliases = ["sql", "from-query"])]
    query: Option<String>,
    /// A function or a procedure, to call; give its argument types too if it is overloaded
    #[arg(long, group = "subject", value_name = "NAME", aliases = ["procedure", "routine"])]
    function: Option<String>,
    /// The connection to draft it from, and to pin it to
    #[arg(long, value_name = "NAME")]
    connection: Option<String>,
}

pub fn run(arguments: &Arguments, overrides: &Overrides) -> Result<ExitCode> {
    let Arguments { name, table, query, function, connection } = arguments;
    let has_subject = [table, query, function].iter().any(|given| given.is_some());
    if !has_subject && name.is_none() {
        bail!("say what to draft a spec for, with --table NAME, --query SQL or --function NAME");
    }
    let engine = bare_engine(Settings::load(overrides)?)?;
    let database = engine.database(connection.as_deref(), &Caller::operator())?.for_operator();
    let mut notes = Vec::new();
    let mut spec = block_on(async {
        let spec = match (query, function) {
            (Some(query), _) => from_query(&database, query.trim(), &mut notes).await,
            (_, Some(function)) => from_routine(&database, function, &mut notes).await,
            _ => from_table(&database, table.as_ref().or(name.as_ref()).map_or("", |t| t)).await,
        };
        engine.shut_down().await;
        spec
    })?;
    if let Some(name) = name.as_deref().filter(|_| has_subject) {
        spec["name"] = name.into();
    }
    spec["connection"] = json!(connection);
    let text = draft::write(&spec.as_object().cloned().unwrap_or_default(), &notes);
    specs::check(&[Source { path: "draft.yaml".into(), text: text.clone() }])?;
    print(text.trim_end())
}

async fn from_table(database: &ScopedDatabase, name: &str) -> Result<Value> {
    let relation = database.relation(None, name).await?;
    let about = database.fetch(Statement::new(TABLE, [Bind::oid(relation.oid)])).await?;
    let (table, comment): (String, Option<String>) = (about.one()?.get(0)?, about.one()?.get(1)?);
    let shape = database.protections(&relation).await?;
    let (mut params, mut columns) = (Map::new(), Map::new());
    let (mut selected, mut filters, mut order) = (Vec::new(), String::new(), Vec::new());
    for row in database.fetch(Statement::new(COLUMNS, [Bind::oid(relation.oid)])).await?.rows() {
        let (column, written): (String, String) = (row.get(0)?, row.get(1)?);
        let protection = shape.protections().find(|(name, _)| *name == column);
        let mask = protection.map(|(_, protection)| protection.mask);
        if matches!(mask, Some(Mask::Credential | Mask::Denied)) {
            continue;
        }
        let written = draft::literal(&written);
        let nullable = row.get::<bool>(4)?.then_some(true);
        let sql_type = mask.map_or(row.text(2), |_| Some("text"));
        columns.insert(
            column.clone(),
            json!({ "type": sql_type, "nullable": nullable, "doc": row.text(5) }),
        );
        order.extend(row.get::<Option<i32>>(6)?.map(|rank| (rank, written.clone())));
        if row.get(7)? && mask.is_none() && params.len() < MAX_FILTERS {
            let name = unused(&column, |name| name == "limit" || params.contains_key(name));
            let mut param = parameter(database, row.get(3)?).await?;
            let test = if param["type"] == "boolean" { " is defined" } else { "" };
            filters += &format!(
                "{{% if {name}{test} %}} AND {written} = {{{{ {name} }}}} {{% endif %}}\n"
            );
            param["optional"] = true.into();
            param["doc"] = format!("Only rows with this {column}.").into();
            params.insert(name, param);
        }
        selected.push(written);
    }
    if selected.is_empty() {
        bail!("the role can read no column of {table}; grant it SELECT");
    }
    let limit =
        json!({ "type": "integer", "default": 20, "min": 1, "max": 1000, "doc": "The most rows." });
    params.insert("limit".into(), limit);
    order.sort();
    let order: Vec<_> = order.into_iter().map(|(_, column)| column).collect();
    let clause =
        |keyword, body: String| if body.is_empty() { body } else { format!("{keyword}{body}\n") };
    let sql = format!(
        "SELECT {}\nFROM {}\n{}{}LIMIT {{{{ limit }}}}",
        selected.join(", "),
        draft::literal(&table),
        clause("WHERE true\n", filters.trim_end().to_owned()),
        clause("ORDER BY ", order.join(", ")),
    );
    let plain =
        relation.name.name().replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_lowercase();
    Ok(json!({
        "name": format!("{:.MAX_NAME_CHARS$}", format!("find_{plain}")),
        "description": format!("Rows of {table}. {:.1500}", comment.unwrap_or_default()).trim(),
        "connection": null,
        "params": params,
        "sql": sql,
        "columns": columns,
        "examples": [{ "args": { "limit": 3 } }],
    }))
}

async fn from_routine(
    database: &ScopedDatabase,
    name: &str,
    notes: &mut Vec<String>,
) -> Result<Value> {
    let found = routine::find(database, name).await?;
    let mut spec = from_query(database, &found.call, notes).await?;
    spec["name"] = format!("{:.MAX_NAME_CHARS$}", draft::identifier(&found.name)).into();
    if let Some(comment) = found.comment.filter(|comment| !comment.trim().is_empty()) {
        spec["description"] = format!("{:.1500}", comment.trim()).into();
    }
    Ok(spec)
}

async fn from_query(
    database: &ScopedDatabase,
    sql: &str,
    notes: &mut Vec<String>,
) -> Result<Value> {
    // A spec sees credentials as they are, and the operator's own masks as masks.
    let as_spec = database.clone().with_lens(Lens::Spec(Vec::new()));
    let (needs, described) = specs::describe(&as_spec, sql).await?;
    database.take_remarks();
    if specs::describe(database, sql).await.is_err()
        || database.take_remarks().iter().any(|notice| notice.contains("(credential)"))
    {
        eprintln!(
            "warning: the query uses a credential, which no spec masks unless `masked_columns` names it"
        );
    }
    let mut writes = needs > Permission::Read;
    let tokens = gate::significant(sql)?;
    if !writes && let Some(function) = routine::volatile(database, sql, &tokens).await? {
        notes.push(format!(
            "`{function}` is VOLATILE, so it may write. If it only reads, remove `access`."
        ));
        writes = true;
    }
    let text = |token: &gate::Lexeme| sql.get(token.span.clone()).unwrap_or_default();
    let (mut params, mut edits) = (Map::new(), Vec::new());
    for (index, Column { type_oid, .. }) in described.parameters.iter().enumerate() {
        let number = format!("${}", index + 1);
        let uses =
            || tokens.iter().filter(|token| token.kind == Token::Param && text(token) == number);
        let Some(first) = uses().next() else { continue };
        // In `total >= $1` and `LIMIT $2`, the word just before says what the value is.
        let names_it = |token: &&gate::Lexeme| {
            matches!(token.kind, Token::Ident | Token::Limit | Token::Offset)
                || token.keyword == KeywordKind::UnreservedKeyword
        };
        let before = &tokens[..tokens.partition_point(|at| at.span.end <= first.span.start)];
        let word = before.iter().rev().take(4).find(names_it);
        let word = word.map_or("value", text).trim_matches('"').to_lowercase();
        let word = routine::argument(database, sql, before).await?.unwrap_or(word);
        let name = unused(&word, |name| params.contains_key(name));
        edits.extend(uses().map(|at| (at.span.clone(), format!("{{{{ {name} }}}}"))));
        params.insert(name, parameter(database, *type_oid).await?);
    }
    let mut seen = HashSet::new();
    let distinct = described.columns.iter().all(|column| seen.insert(&column.name));
    let declared = |column: &Column| (column.name.clone(), json!({ "type": column.ty.name }));
    let columns: Map<_, _> = described.columns.iter().filter(|_| distinct).map(declared).collect();
    Ok(json!({
        "name": "my_query",
        "description": "Say here what this answers, and when an agent should call it.",
        "connection": null,
        "access": writes.then_some("write"),
        "params": params,
        "sql": draft::template(sql, edits),
        "columns": columns,
    }))
}

/// The declaration of a parameter that stands for a value of this type.
async fn parameter(database: &ScopedDatabase, type_oid: u32) -> Result<Value> {
    let found = database.fetch(Statement::new(TYPE, [Bind::oid(type_oid)])).await?;
    let (row, labels): (_, Vec<String>) = (found.one()?, found.one()?.get(2)?);
    let ty = match row.text(1).unwrap_or_default() {
        _ if !labels.is_empty() => "enum",
        "smallint" | "integer" | "bigint" | "oid" => "integer",
        "numeric" | "real" | "double precision" => "number",
        "timestamp with time zone" | "timestamp without time zone" => "timestamp",
        "jsonb" => "json",
        same @ ("boolean" | "date" | "uuid") => same,
        _ => "string",
    };
    let item = json!({ "type": ty, "values": (ty == "enum").then_some(labels) });
    Ok(if row.get(0)? { json!({ "type": "list", "items": item }) } else { item })
}

/// A parameter's name for `word`, with a number if that is taken.
fn unused(word: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = format!("{:.60}", draft::identifier(word));
    let numbered = (2..).map(|number| format!("{stem}_{number}"));
    std::iter::once(stem.clone()).chain(numbered).find(|name| !is_taken(name)).unwrap_or(stem)
}
