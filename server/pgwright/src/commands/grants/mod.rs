//! `pgwright grants`: the SQL that makes a role which can only read.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use pgwright_runtime::config::{ConnectionSettings, Overrides, SchemaPolicy};
use pgwright_runtime::engine::Caller;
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
    super::print(script(&role, arguments.password.as_deref(), connection)?)
}

/// No name is written into a comment, where a line break in it would start a statement.
fn script(
    role: &Ident,
    password: Option<&str>,
    connection: Option<&ConnectionSettings>,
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
        policy = conditions(&policy)
    );
    let mut tag = "grants".to_owned();
    while block.contains(&format!("${tag}$")) {
        tag.push('_');
    }
    Ok(format!(
        "-- Makes a role that can only read. Run it as an administrator, connected to the database.\n\
         CREATE ROLE {role} LOGIN{ending}\n\
         ALTER ROLE {role} SET default_transaction_read_only = on;\n\
         {connect}\n\
         -- It may read every schema that the connection allows, and tables added to them later.\n\
         DO ${tag}$\n{block}${tag}$;\n\n\
         -- Optional. Granting it pg_read_all_stats lets the activity tools show everyone's queries.\n\
         -- Optional before PostgreSQL 15. Beware: this line affects EVERY role of the database.\n\
         -- REVOKE CREATE ON SCHEMA public FROM PUBLIC;"
    ))
}

fn conditions(policy: &SchemaPolicy) -> String {
    let condition = |comparison: &str, names: &[String]| {
        let names: Vec<_> = names.iter().map(|name| escape_literal(name)).collect();
        let names = names.join(", ");
        // A name's own collation would lower only ASCII.
        format!(
            "\n      AND lower(nspname COLLATE \"default\") {comparison} (ARRAY[{names}]::text[])"
        )
    };
    let allowed = policy.allowed.as_ref().map(|names| condition("= ANY", names));
    let denied = (!policy.denied.is_empty()).then(|| condition("<> ALL", &policy.denied));
    allowed.into_iter().chain(denied).collect()
}
