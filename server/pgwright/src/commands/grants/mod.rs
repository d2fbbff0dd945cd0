//! `pgwright grants`: the SQL that makes a role which can only read.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use pgwright_language::model::Kind;
use pgwright_runtime::config::{ConnectionSettings, Overrides};
use pgwright_runtime::engine::Caller;
use pgwright_runtime::gate::{Pattern, masks};
use pgwright_runtime::sql::Ident;
use postgres_protocol::escape::escape_literal;

use super::arguments::NameArgument;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    connection: NameArgument,
    /// The role to make
    #[arg(long, default_value = "pgmcp_ro")]
    role: String,
    /// Its password, which then appears in the SQL. Without it, use psql's \password afterwards
    #[arg(long)]
    password: Option<String>,
}

pub fn run(arguments: Arguments, overrides: Overrides) -> Result<ExitCode> {
    let role = Ident::new(&arguments.role).context("--role is not valid")?;
    ensure!(
        !role.name().starts_with("pg_") && !["public", "none"].contains(&role.name()),
        "PostgreSQL reserves the role names `public`, `none` and all that start with `pg_`; \
         choose another, such as --role pgmcp_ro"
    );
    let (name, overrides) = arguments.connection.apply(overrides);
    let engine = super::engine(&overrides)?;
    // Making the role may well come before writing the config.
    let database = match engine.databases() {
        [] => None,
        _ => Some(engine.database(name.as_deref(), &Caller::operator())?),
    };
    let connection = database.as_ref().map(|database| &*database.settings);
    let tools = engine.listed(Kind::Tool, &Caller::operator());
    let reveals = tools.iter().flat_map(|tool| &tool.spec().reveals);
    let reveals: Vec<_> = reveals.filter_map(|name| Pattern::column(name).ok()).collect();
    super::print(script(&role, arguments.password.as_deref(), connection, &reveals)?)
}

/// No name is written into a comment, where a line break in it would start a statement.
fn script(
    role: &Ident,
    password: Option<&str>,
    connection: Option<&ConnectionSettings>,
    reveals: &[Pattern],
) -> Result<String> {
    let ending = match password {
        Some(password) => format!(" PASSWORD {};", escape_literal(password)),
        None => "; -- Then give it a password, with psql's \\password.".to_owned(),
    };
    let mut connect = String::new();
    if let Some(connection) = connection {
        let database = Ident::new(connection.target.database())?;
        connect = format!("GRANT CONNECT ON DATABASE {database} TO {role};\n");
    }
    let policy = connection.map(|connection| connection.policy.clone()).unwrap_or_default();
    let block = format!(
        include_str!("each_schema.sql"),
        role = escape_literal(role.name()),
        policy = policy.allows_in_sql("nspname")
    );
    let (schemas, mut columns) = (anonymous(&block), String::new());
    if policy.rules.protects() {
        let block = format!(
            include_str!("each_column.sql"),
            role = escape_literal(role.name()),
            unneeded = masks::unneeded_columns(&policy.rules, reveals)
        );
        columns = format!(
            "-- It may not read what is denied or redacted. Run this block again after a migration.\n{}\n\n",
            anonymous(&block)
        );
    }
    Ok(format!(
        "-- Makes a role that can only read. Run it as an administrator, connected to the database.\n\
         CREATE ROLE {role} LOGIN{ending}\n\
         ALTER ROLE {role} SET default_transaction_read_only = on;\n\
         {connect}\n\
         -- It may read every schema that the connection allows, and tables added to them later.\n\
         {schemas}\n\n{columns}\
         -- Optional. Granting it pg_read_all_stats lets the activity tools show everyone's queries.\n\
         -- Optional before PostgreSQL 15. Beware: this line affects EVERY role of the database.\n\
         -- REVOKE CREATE ON SCHEMA public FROM PUBLIC;"
    ))
}

fn anonymous(block: &str) -> String {
    let mut tag = "grants".to_owned();
    while block.contains(&format!("${tag}$")) {
        tag.push('_');
    }
    format!("DO ${tag}$\n{block}${tag}$;")
}
