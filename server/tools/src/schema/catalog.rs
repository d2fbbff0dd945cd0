//! What the catalog tools cannot do in SQL: survive an error, raise one, or choose a statement.

use pgwright_generated::{
    describe_tables, describe_view, get_function_definition, get_table_stats, list_user_permissions,
};
use pgwright_runtime::database::Relation;
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::Output;
use pgwright_runtime::sql::{Builder, Statement};
use pgwright_runtime::{Code, Error, Result, nearest};
use serde_json::Value;

use crate::Hooks;

const ROLES: &str = "SELECT rolname FROM pg_catalog.pg_roles";

const FUNCTIONS: &str =
    "SELECT DISTINCT n.nspname, p.proname, pg_catalog.format('%I.%I', n.nspname, p.proname)
    FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
    WHERE n.nspname NOT IN ('pg_catalog', 'information_schema') ORDER BY 1";

impl describe_view::Hook for Hooks {
    async fn call(&self, call: &Call, args: describe_view::Args) -> Result<Output> {
        let output = describe_view::show(call, &args).await?;
        if !is_true(&output, "readable") {
            return Ok(output.with_fact("view_status", "unchecked"));
        }
        let view = relation(call, args.schema.as_deref(), &args.view).await?;
        // Planning finds what is missing or forbidden beneath the view, and no row is computed.
        let mut probe = Builder::default();
        probe.text("SELECT * FROM ").qualified(&view.schema, &view.name).text(" LIMIT 0");
        match call.fetch(probe.finish().own().unprepared()).await {
            Ok(_) => Ok(output.with_fact("view_status", "ok")),
            Err(error) if error.code == Code::PostgresError && !error.is_lock_timeout() => {
                Ok(output
                    .with_fact("view_status", "broken")
                    .with_fact("view_error", &*error.message))
            }
            Err(error) => Err(error),
        }
    }
}

impl describe_tables::Hook for Hooks {
    async fn call(&self, call: &Call, args: describe_tables::Args) -> Result<Output> {
        let (mut tables, mut unknown) = (Vec::new(), Vec::new());
        for name in &args.tables {
            match relation(call, args.schema.as_deref(), name).await {
                Ok(table) => tables.push(format!("{}.{}", table.schema, table.name)),
                Err(error) if error.code == Code::ObjectNotFound => unknown.push(error),
                Err(error) => return Err(error),
            }
        }
        if let ([], [first, ..]) = (tables.as_slice(), unknown.as_slice()) {
            return Err(first.clone());
        }
        let mut output =
            describe_tables::show(call, &describe_tables::Args { tables, ..args }).await?;
        output.notices.extend(unknown.iter().map(Error::to_string));
        Ok(output)
    }
}

impl get_table_stats::Hook for Hooks {
    async fn call(&self, call: &Call, mut args: get_table_stats::Args) -> Result<Output> {
        let is_our_choice = args.exact.is_none();
        if is_our_choice {
            args.exact = Some(is_true(&get_table_stats::show(call, &args).await?, "exact"));
        }
        match get_table_stats::show(call, &args).await {
            Err(error)
                if is_our_choice
                    && matches!(error.code, Code::QueryTimeout | Code::PostgresError) =>
            {
                args.exact = Some(false);
                let mut output = get_table_stats::show(call, &args).await?;
                output.notices.push(format!("The rows could not be counted: {}", error.message));
                Ok(output)
            }
            outcome => outcome,
        }
    }
}

impl get_function_definition::Hook for Hooks {
    async fn call(&self, call: &Call, args: get_function_definition::Args) -> Result<Output> {
        let output = get_function_definition::show(call, &args).await?;
        if has_rows(&output) || args.offset > 0 {
            return Ok(output);
        }
        let policy = &call.database()?.settings.policy;
        let all = call.fetch(Statement::new(FUNCTIONS, [])).await?;
        let allowed =
            || all.rows().filter(|row| row.text(0).is_some_and(|schema| policy.allows(schema)));
        let name = args.function.as_str();
        let place = args
            .schema
            .map_or("on the search path".to_owned(), |schema| format!("in the schema `{schema}`"));
        let error =
            Error::new(Code::ObjectNotFound, format!("there is no function `{name}` {place}"));
        let error = match allowed()
            .find(|row| row.text(1) == Some(name))
            .and_then(|row| row.text(2))
        {
            Some(elsewhere) => error.with_hint(format!("Did you mean `{elsewhere}`?")),
            None => error.with_suggestions(&nearest(name, allowed().filter_map(|row| row.text(1)))),
        };
        Err(error.with_hint("Call list_functions for the functions."))
    }
}

impl list_user_permissions::Hook for Hooks {
    async fn call(&self, call: &Call, args: list_user_permissions::Args) -> Result<Output> {
        let output = list_user_permissions::show(call, &args).await?;
        if has_rows(&output) {
            return Ok(output);
        }
        let roles = call.fetch(Statement::new(ROLES, [])).await?;
        let names = || roles.rows().filter_map(|row| row.text(0));
        if names().any(|name| name == args.username) {
            return Ok(output);
        }
        Err(Error::new(Code::ObjectNotFound, format!("there is no role `{}`", args.username))
            .with_suggestions(&nearest(&args.username, names()))
            .with_hint("Call list_users for the roles that log in."))
    }
}

/// Finds a table as the engine finds a `table` parameter beside its `schema`.
async fn relation(call: &Call, schema: Option<&str>, name: &str) -> Result<Relation> {
    let database = call.database()?;
    match schema {
        Some(schema) => {
            database.relation(Some(database.schema(schema).await?.name.name()), name).await
        }
        None => database.relation(None, name).await,
    }
}

fn is_true(output: &Output, fact: &str) -> bool {
    output.facts.get(fact) == Some(&Value::Bool(true))
}

fn has_rows(output: &Output) -> bool {
    output.groups.iter().any(|group| !group.table.is_empty())
}
