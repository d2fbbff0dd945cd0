//! The gate's questions that only the catalog can answer.
//!
//! They travel as statements just ahead of the caller's, in the same round trip. A guard that finds
//! a fault raises an error, and PostgreSQL then skips the rest. So no answer is ever stale.

use super::functions::{self, HARMLESS};
use super::policy::SchemaPolicy;
use super::relations;
use pgwright_postgres::sql::checks::{Checks, Form, Invocation, Mention};
use pgwright_postgres::sql::{Bind, Statement, trusted};
use pgwright_postgres::{Code, Error, Reason};

/// A guard fails by casting text that starts with this to a number.
const MARK: &str = "pgwright refused ";

/// Where `guard_overloads.sql` goes in `guard_functions.sql`.
const OVERLOADS: &str = "/* overloads */";
/// What follows the function's name in a refusal.
const IS_VOLATILE: &str = "` is volatile";

/// Operators and types in nearly every query. They are checked only in a database that has a
/// volatile operator or cast.
const EVERYDAY: &[&str] = &[
    "=",
    "<>",
    "<",
    ">",
    "<=",
    ">=",
    "+",
    "-",
    "*",
    "/",
    "%",
    "||",
    "~~",
    "~~*",
    "!~~",
    "!~~*",
    "~",
    "~*",
    "->",
    "->>",
    "@>",
    "BETWEEN",
    "NOT BETWEEN",
    "text",
    "date",
    "jsonb",
    "uuid",
    "timestamptz",
];

/// What makes a function call on a connection worth a guard.
#[derive(Clone, Copy)]
pub struct Exposure {
    /// Whether the role could change anything.
    pub is_privileged: bool,
    /// Whether some operator or cast is defined by a volatile function.
    pub has_volatile_operators: bool,
}

/// The guards to run before a statement. An ordinary lookup needs none.
pub fn guards(
    checks: &Checks,
    policy: &SchemaPolicy,
    allowed_functions: &[String],
    exposure: Exposure,
) -> Vec<Statement> {
    let mut guards = Vec::new();
    let schemas = || {
        [policy.allowed.as_ref().map_or_else(Bind::null, Bind::array), Bind::array(&policy.denied)]
    };
    let (mut indirect, mut direct): (Vec<_>, Vec<_>) = checks
        .invocations
        .iter()
        .partition(|call| matches!(call.form, Form::Operator | Form::Cast));
    direct.retain(|call| call.denied || exposure.is_privileged || policy.is_set());
    if !direct.is_empty() {
        // Only the names in play are sent: the whole list would cost more than the check.
        let harmless = HARMLESS.iter().filter(|name| direct.iter().any(|call| call.name == **name));
        let allowed = Bind::array(allowed_functions);
        let binds =
            [json(&direct), Bind::array(harmless), allowed, Bind::boolean(exposure.is_privileged)];
        let binds = binds.into_iter().chain(schemas());
        let mut guard = Statement::new(include_str!("guard_functions.sql"), binds);
        // Only a probed statement pays for this part.
        if direct.iter().any(|call| call.types.is_some()) {
            *trusted::text_of(&mut guard) =
                guard.text().replace(OVERLOADS, include_str!("guard_overloads.sql"));
        }
        guards.push(guard);
    }
    indirect.retain(|call| {
        exposure.is_privileged && (exposure.has_volatile_operators || !is_everyday(call))
    });
    if !indirect.is_empty() {
        let binds = [json(&indirect), Bind::array(HARMLESS), Bind::array(allowed_functions)];
        guards.push(Statement::new(include_str!("guard_operators.sql"), binds));
    }
    let unresolved =
        |mention: &&Mention| mention.schema.is_none() && (policy.is_set() || mention.written);
    let mentions: Vec<_> = checks.relations.iter().filter(unresolved).collect();
    if !mentions.is_empty() {
        let binds = [json(&mentions)].into_iter().chain(schemas());
        guards.push(Statement::new(include_str!("guard_relations.sql"), binds));
    }
    guards
}

fn is_everyday(call: &Invocation) -> bool {
    call.schema.as_deref() == Some("pg_catalog") || EVERYDAY.contains(&call.name.as_str())
}

fn json(items: &impl serde::Serialize) -> Bind {
    Bind::text(serde_json::to_string(items).expect("names and flags always serialize"))
}

/// The refusal that a guard's error stands for. Any other error passes unchanged.
pub fn refusal(error: Error) -> Error {
    let finding = error.message.split_once(MARK).and_then(|(_, rest)| rest.rsplit_once(';'));
    match finding.and_then(|(finding, _)| finding.split_once(' ')) {
        Some(("function", qualified)) => {
            let name = qualified.rsplit('.').next().unwrap_or(qualified);
            functions::danger(name, 1)
                .map_or_else(|| volatile(qualified), |danger| functions::denied(name, danger))
        }
        Some(("dynamic", name)) => functions::denied(name, functions::HIDDEN_SQL),
        Some(("schema", schema)) => relations::hidden_schema(schema),
        Some(("catalog", schema)) => relations::system_write(schema),
        _ => error,
    }
}

/// The `schema.name` of the function that a guard refused for being volatile, if it did.
pub fn refused_as_volatile(error: &Error) -> Option<&str> {
    let (name, _) = error.message.strip_prefix('`')?.rsplit_once(IS_VOLATILE)?;
    (error.code == Code::SqlRejectedByPolicy(Reason::DisallowedFunction)).then_some(name)
}

fn volatile(name: &str) -> Error {
    let message = format!(
        "`{name}{IS_VOLATILE}, so it may have effects, and this connection's role can write"
    );
    Error::refused(Reason::DisallowedFunction, message).with_hint(
        "Write the query without it. If it is harmless, the operator can declare it STABLE, or name it in `allowed_functions`.",
    )
}
