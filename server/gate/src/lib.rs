//! The gate: reads a caller's SQL with PostgreSQL's own parser, and refuses what it may not do.
//!
//! Invariant: a caller's text becomes a [`Statement`] or a [`Predicate`] only here, and what the
//! text alone cannot settle goes with it, to be settled by a guard before it runs.

#![warn(missing_docs)]

mod analysis;
mod ddl;
mod functions;
mod generic;
mod guard;
mod overloads;
mod policy;
mod relations;
mod statements;
mod statistics;
#[cfg(test)]
mod tests;
pub mod tokens;
mod tree;

use std::borrow::Cow;

use analysis::Bound;
pub use analysis::{Analysis, analyse};
pub use generic::GenericPlan;
pub use guard::{Exposure, guards, refusal, refused_as_volatile};
pub use overloads::Probe;
pub use relations::is_catalog;
pub use relations::{check_nameable, check_visible};
pub use statements::Command;
pub use tokens::{Lexeme, significant, unquoted, without_explain, words};

use pgwright_postgres::Limits;
use pgwright_postgres::sql::checks::{Checks, Form, Mention};
use pgwright_postgres::sql::{Bind, Predicate, Statement, trusted};
use pgwright_postgres::{Error, Reason, Result};
pub use policy::{Permission, SchemaPolicy};

/// The longest SQL that a caller may send.
const MAX_SQL_CHARS: usize = 100_000;

/// A caller's statement that passed the gate.
#[derive(Clone, Debug)]
pub struct Gated {
    statement: Statement,
    command: Command,
    bound: Bound,
    parameters: usize,
    is_generic: bool,
}

/// Gates one statement. With `numbered`, each `?` in a value's place becomes a `$n` first.
pub fn statement(
    sql: &str,
    numbered: bool,
    permission: Permission,
    policy: &SchemaPolicy,
) -> Result<Gated> {
    check_length(sql)?;
    let sql = if numbered { tokens::number_placeholders(sql) } else { Cow::Borrowed(sql) };
    let analysis = analyse(&sql, permission)?;
    if analysis.command == Command::Procedure {
        return Err(statements::not_allowed("CALL", permission));
    }
    let checks = judge(&analysis, policy)?;
    let text =
        statistics::masked(analysis.own_text(&sql)?.as_ref(), &analysis.relations)?.into_owned();
    Ok(Gated::new(trusted::statement(text, checks), &analysis))
}

/// Gates one expression, such as the `where` of a tool.
pub fn predicate(expression: &str, policy: &SchemaPolicy) -> Result<Predicate> {
    const FRAME: &str = "SELECT WHERE ";
    check_length(expression)?;
    // With no parentheses around it here, the expression cannot close those that it gets later.
    let framed = format!("{FRAME}{expression}");
    let analysed = tree::with_statements(&framed, |all| {
        let analysis = analysis::analyse_statements(&framed, all, Permission::Read)?;
        let mut clauses = all.iter().flat_map(|raw| raw.get("stmt").get("SelectStmt").fields());
        let alone = clauses.all(|(key, _)| ["whereClause", "limitOption", "op"].contains(key));
        if !alone || analysis.span.end < framed.len() || analysis.parameters > 0 {
            return Err(Error::refused(
                Reason::DisallowedStatement,
                "the condition is not one expression",
            )
            .with_hint("Send only what would follow WHERE, with its values written in."));
        }
        Ok(analysis)
    });
    let mut analysis = analysed.map_err(|mut error| {
        error.position = error.position.and_then(|position| position.checked_sub(FRAME.len()));
        error
    })?;
    // The aliases in scope belong to a statement that the gate has not seen.
    analysis.doubt_rows(|_| true);
    let checks = judge(&analysis, policy)?;
    let text = statistics::masked(&framed, &analysis.relations)?.replacen(FRAME, "", 1);
    Ok(trusted::predicate(text, checks))
}

/// Applies the schema policy to a spec's own SQL. Its functions are the operator's choice.
pub fn spec_statement(
    mut statement: Statement,
    analysis: &Analysis,
    policy: &SchemaPolicy,
) -> Result<Gated> {
    check_schemas(analysis, policy)?;
    *trusted::text_of(&mut statement) = analysis.own_text(statement.text())?.into_owned();
    statement.checks.relations.extend_from_slice(&analysis.relations);
    statement.reusable &= !analysis.reads_clock;
    if analysis.reads_only_catalogs() {
        statement = statement.own();
    }
    Ok(Gated::new(statement, analysis))
}

impl Analysis {
    fn reads_only_catalogs(&self) -> bool {
        let in_catalog = |mention: &Mention| {
            mention.schema.as_deref().map_or(mention.name.starts_with("pg_"), is_catalog)
        };
        !self.relations.is_empty() && self.relations.iter().all(in_catalog)
    }

    /// The statement alone. What came before it turns to blanks, so that positions hold.
    fn own_text<'s>(&self, sql: &'s str) -> Result<Cow<'s, str>> {
        let whole =
            sql.get(..self.span.end).and_then(|text| text.split_at_checked(self.span.start));
        match whole
            .ok_or_else(|| Error::internal("the parser placed a statement outside its text"))?
        {
            (before, own) if before.contains(';') => Ok(Cow::Owned(" ".repeat(before.len()) + own)),
            _ => Ok(Cow::Borrowed(&sql[..self.span.end])),
        }
    }
}

impl Gated {
    fn new(statement: Statement, analysis: &Analysis) -> Self {
        Self {
            statement,
            command: analysis.command,
            bound: analysis.bound,
            parameters: analysis.parameters,
            is_generic: analysis.is_generic,
        }
    }

    /// What kind of statement it is.
    pub fn command(&self) -> Command {
        self.command
    }

    /// How many values it takes.
    pub fn parameters(&self) -> usize {
        self.parameters
    }

    /// Gives the values of `$1`, `$2`…
    pub fn bind(mut self, binds: Vec<Bind>) -> Result<Self> {
        if binds.len() != self.parameters {
            let message = format!(
                "the SQL takes {} parameter(s), and `params` has {}",
                self.parameters,
                binds.len()
            );
            return Err(Error::invalid(message)
                .with_hint("Give one value for each of $1, $2… or for each ?."));
        }
        self.statement.binds = binds;
        Ok(self)
    }

    /// The statement as it was written.
    pub fn into_statement(self) -> Statement {
        self.statement
    }

    /// The statement for one page of its rows, with one more to tell whether the page is the last.
    ///
    /// The cap is a `LIMIT`, since a cursor or the protocol's row count turns parallel query off.
    pub fn page(self, limits: Limits, offset: usize) -> Statement {
        let mut statement = self.statement.within(limits);
        let rows = limits.rows + 1;
        match self.bound {
            _ if self.command != Command::Select => statement.budget.skip_rows = offset,
            Bound::AtMost(own) if own <= rows && offset == 0 => {}
            Bound::NoLimit if offset == 0 => {
                *trusted::text_of(&mut statement) += &format!("\nLIMIT {rows}")
            }
            _ => {
                statement = statement.prefixed("SELECT * FROM (");
                *trusted::text_of(&mut statement) +=
                    &format!("\n) AS page LIMIT {rows} OFFSET {offset}");
            }
        }
        statement
    }
}

fn check_length(sql: &str) -> Result<()> {
    if sql.len() > MAX_SQL_CHARS && sql.chars().nth(MAX_SQL_CHARS).is_some() {
        return Err(Error::refused(
            Reason::SqlTooLong,
            format!("the SQL is longer than {MAX_SQL_CHARS} characters"),
        )
        .with_hint("Pass long values in `params`, or split the work."));
    }
    Ok(())
}

fn check_schemas(analysis: &Analysis, policy: &SchemaPolicy) -> Result<()> {
    for mention in &analysis.relations {
        if let Some(schema) = &mention.schema {
            relations::check_schema(schema, mention.written, policy)?;
        }
    }
    analysis.schemas.iter().try_for_each(|schema| relations::check_schema(schema, true, policy))
}

/// Refuses what the text alone condemns, and lists what the catalog must still confirm.
fn judge(analysis: &Analysis, policy: &SchemaPolicy) -> Result<Checks> {
    check_schemas(analysis, policy)?;
    for mention in &analysis.relations {
        relations::check_readable(mention.schema.as_deref(), &mention.name, policy)?;
    }
    let mut invocations = analysis.invocations.clone();
    if analysis.command.needs() > Permission::Read {
        // A write may draw from a sequence by name, as a `serial` column does unasked.
        invocations.retain(|call| {
            let built_in = call.schema.as_deref().is_none_or(is_catalog);
            !(call.form == Form::Call && call.name == "nextval" && built_in)
        });
    }
    for call in &mut invocations {
        let danger = functions::danger(&call.name, call.arguments);
        match (call.form, danger) {
            (Form::Call, Some(danger)) => return Err(denied(&call.name, danger)),
            // A column may have such a name, so the catalog decides.
            (Form::Field | Form::RowField, Some(_)) => call.denied = true,
            _ => {}
        }
    }
    Ok(Checks { invocations, relations: analysis.relations.clone() })
}

fn denied(name: &str, danger: &str) -> Error {
    Error::refused(Reason::DisallowedFunction, format!("`{name}` {danger}"))
        .with_hint("Write the query without it.")
}
