//! The gate's questions that only the catalog can answer.
//!
//! They travel as statements just ahead of the caller's, in the same round trip. A guard that finds
//! a fault raises an error, and PostgreSQL then skips the rest. So no answer is ever stale.

use super::changes::table_name;
use super::functions::{self, HARMLESS};
use super::policy::Policy;
use super::relations;
use pgwright_postgres::sql::checks::{Checks, Form, Invocation, Mention};
use pgwright_postgres::sql::{Bind, Statement, trusted};
use pgwright_postgres::{Code, Error, Reason};

/// A guard fails by casting text that starts with this to a number.
pub(crate) const MARK: &str = "pgwright refused ";
/// What follows it where a table is not what a statement was written for.
pub(crate) const OUTDATED: &str = "outdated";

/// Where the policy's condition on a schema goes in a guard.
const IS_ALLOWED: &str = ":is_allowed";
/// Where `guard_overloads.sql` goes in `guard_functions.sql`.
const OVERLOADS: &str = "/* overloads */";

const IS_SHARD: &str = "SELECT ('pgwright refused shard ' || found || ';')::pg_catalog.int4
    FROM pg_catalog.to_regclass($1) found WHERE pg_catalog.relation_is_a_known_shard(found)";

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
    /// Whether Citus keeps tables' rows under other names.
    pub has_shards: bool,
}

/// The guards to run before a statement. An ordinary lookup needs none.
pub fn guards(
    checks: &Checks,
    policy: &Policy,
    allowed_functions: &[String],
    exposure: Exposure,
) -> Vec<Statement> {
    let mut guards = Vec::new();
    let under_policy = |mut guard: Statement, schema| {
        *trusted::text_of(&mut guard) =
            guard.text().replace(IS_ALLOWED, &policy.allows_in_sql(schema));
        guard
    };
    let (mut indirect, mut direct): (Vec<_>, Vec<_>) = checks
        .invocations
        .iter()
        .partition(|call| matches!(call.form, Form::Operator | Form::Cast));
    direct.retain(|call| {
        call.denied
            || exposure.is_privileged
            || policy.is_set()
            || call.form == Form::Call && policy.rules.protects()
    });
    if !direct.is_empty() {
        // Only the names in play are sent: the whole list would cost more than the check.
        let harmless = HARMLESS.iter().filter(|name| direct.iter().any(|call| call.name == **name));
        let allowed = Bind::array(allowed_functions);
        let binds =
            [json(&direct), Bind::array(harmless), allowed, Bind::boolean(exposure.is_privileged)];
        let mut guard = Statement::new(include_str!("guard_functions.sql"), binds);
        // Only a probed statement pays for this part.
        if direct.iter().any(|call| call.types.is_some()) {
            *trusted::text_of(&mut guard) =
                guard.text().replace(OVERLOADS, include_str!("guard_overloads.sql"));
        }
        guards.push(under_policy(guard, "f.schema"));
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
        let guard = Statement::new(include_str!("guard_relations.sql"), [json(&mentions)]);
        guards.push(under_policy(guard, "found.schema"));
    }
    // No rule names a shard, which Citus calls by its table's name and a number.
    let is_numbered = |mention: &&Mention| {
        mention.name.rsplit_once('_').is_some_and(|(_, number)| number.parse::<u64>().is_ok())
    };
    let numbered = checks.relations.iter().filter(|_| exposure.has_shards).filter(is_numbered);
    guards.extend(numbered.map(|mention| {
        Statement::new(IS_SHARD, [Bind::text(table_name(mention.schema.as_deref(), &mention.name))])
    }));
    guards
}

pub(super) fn is_everyday(call: &Invocation) -> bool {
    call.schema.as_deref() == Some("pg_catalog") || EVERYDAY.contains(&call.name.as_str())
}

fn json(items: &impl serde::Serialize) -> Bind {
    Bind::text(serde_json::to_string(items).expect("names and flags always serialize"))
}

/// What a guard found that a second try may get past.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// A call may reach this volatile `schema.name`.
    Volatile(String),
    /// A table is not what the statement was written for.
    Outdated,
}

/// The kind of a guard's verdict, and what it is about.
fn verdict(error: &Error) -> Option<(&str, &str)> {
    let (verdict, _) = error.message.split_once(MARK)?.1.rsplit_once(';')?;
    verdict.split_once(' ')
}

fn unqualified(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// What a guard's error tells, if a second try may get past it.
pub fn finding(error: &Error) -> Option<Finding> {
    match verdict(error)? {
        (OUTDATED, _) => Some(Finding::Outdated),
        ("function", name) if functions::danger(unqualified(name), 1).is_none() => {
            Some(Finding::Volatile(name.to_owned()))
        }
        _ => None,
    }
}

/// The refusal that a guard's error stands for. Any other error passes unchanged.
pub fn refusal(error: Error) -> Error {
    match verdict(&error) {
        Some(("function", qualified)) => {
            let name = unqualified(qualified);
            match functions::danger(name, 1) {
                Some(danger) => functions::denied(name, danger),
                None if name == functions::SETTING_READER => functions::unmaskable_setting(),
                None => volatile(qualified),
            }
        }
        Some(("dynamic", name)) => functions::denied(name, functions::HIDDEN_SQL),
        Some(("schema", schema)) => relations::hidden_schema(schema),
        Some(("catalog", schema)) => relations::system_write(schema),
        Some(("shard", name)) => Error::refused(
            Reason::ProtectedColumn,
            format!("`{name}` is a shard, which no mask covers"),
        )
        .with_hint("Use the table that it belongs to."),
        Some((OUTDATED, _)) => outdated(),
        _ => error,
    }
}

/// The error of a call during which one of its tables was altered.
pub fn outdated() -> Error {
    Error::new(Code::PostgresError, "a table was altered while the call ran; nothing was changed")
        .with_hint("Call again.")
}

fn volatile(name: &str) -> Error {
    let message = format!(
        "`{name}` is volatile, so it may have effects, and this connection's role can write"
    );
    Error::refused(Reason::DisallowedFunction, message).with_hint(
        "Write the query without it. If it is harmless, the operator can declare it STABLE, or name it in `allowed_functions`.",
    )
}
