//! The ways through the gate: for a caller's statement, a caller's expression, and a spec's SQL.

use std::borrow::Cow;

use super::analysis::Analysis;
use super::gated::Gated;
use super::masks::{OWN_SCHEMA, settings};
use super::policy::{Permission, Policy};
use super::relations::{self, is_catalog};
use super::statements::{self, Command};
use super::tree::{self, MAX_SQL_CHARS};
use super::walk::{self, analyse};
use super::{functions, guard, tokens};
use pgwright_postgres::sql::checks::{Checks, Form, Mention};
use pgwright_postgres::sql::{Predicate, Statement, trusted};
use pgwright_postgres::{Error, Reason, Result};

/// Gates one statement. With `numbered`, each `?` in a value's place becomes a `$n` first.
pub fn statement(
    sql: &str,
    numbered: bool,
    permission: Permission,
    policy: &Policy,
) -> Result<Gated> {
    check_length(sql)?;
    let sql = if numbered { tokens::number_placeholders(sql) } else { Cow::Borrowed(sql) };
    let analysis = analyse(&sql, permission)?;
    if analysis.command == Command::Procedure {
        return Err(statements::not_allowed("CALL", permission));
    }
    let mut checks = judge(&analysis, policy)?;
    let own = analysis.own_text(&sql)?;
    let text = settings::masked(&own, &analysis)?;
    // Its masks may read a catalog that the caller did not name.
    (checks.is_whole, checks.is_ddl) = (text == own, analysis.command.is_ddl());
    checks.is_everyday = analysis.is_everyday();
    checks.named_columns = analysis.named_columns.clone().filter(|_| checks.is_whole);
    Ok(Gated::new(trusted::statement(text.into_owned(), checks), &analysis))
}

/// Gates one expression, such as the `where` of a tool.
pub fn predicate(expression: &str, policy: &Policy) -> Result<Predicate> {
    const FRAME: &str = "SELECT WHERE ";
    check_length(expression)?;
    // With no parentheses around it here, the expression cannot close those that it gets later.
    let framed = format!("{FRAME}{expression}");
    let analysed = tree::with_statements(&framed, |all| {
        let analysis = walk::analyse_statements(&framed, all, Permission::Read)?;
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
    let text = settings::masked(&framed, &analysis)?.replacen(FRAME, "", 1);
    Ok(trusted::predicate(text, checks))
}

/// Applies the schema policy to a spec's own SQL. Its functions are the operator's choice.
pub fn spec_statement(
    mut statement: Statement,
    analysis: &Analysis,
    policy: &Policy,
) -> Result<Gated> {
    check_schemas(analysis, policy, true)?;
    *trusted::text_of(&mut statement) = analysis.own_text(statement.text())?.into_owned();
    statement.checks.relations.extend_from_slice(&analysis.relations);
    (statement.checks.is_whole, statement.checks.is_ddl) = (true, analysis.command.is_ddl());
    statement.checks.is_everyday = analysis.is_everyday();
    statement.checks.named_columns.clone_from(&analysis.named_columns);
    statement.reusable &= !analysis.reads_clock;
    if analysis.reads_only_catalogs() {
        statement = statement.own();
    } else {
        // PostgreSQL keeps a prepared call even when a function that fits better has been made.
        statement.reusable &= !analysis.invocations.iter().any(functions::may_be_displaced);
    }
    Ok(Gated::new(statement, analysis))
}

impl Analysis {
    fn is_everyday(&self) -> bool {
        self.invocations.iter().all(|call| match call.form {
            Form::Operator | Form::Cast => guard::is_everyday(call),
            Form::Call => call.schema.is_none() && !functions::may_be_displaced(call),
            Form::Field | Form::RowField => false,
        })
    }

    fn reads_only_catalogs(&self) -> bool {
        let in_catalog = |mention: &Mention| {
            let is_own = |schema| is_catalog(schema) || schema == OWN_SCHEMA;
            mention.schema.as_deref().map_or(mention.name.starts_with("pg_"), is_own)
                || mention.name == "pg_stat_statements"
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

fn check_schemas(analysis: &Analysis, policy: &Policy, is_spec: bool) -> Result<()> {
    // The masks cut its text as they do a catalog's, so a tool may read it wherever it was installed.
    let is_workload = |name: &str| is_spec && name == "pg_stat_statements";
    for mention in analysis.relations.iter().filter(|mention| !is_workload(&mention.name)) {
        if let Some(schema) = mention.schema.as_ref().filter(|schema| *schema != OWN_SCHEMA) {
            relations::check_schema(schema, mention.written, policy)?;
        }
    }
    analysis.schemas.iter().try_for_each(|schema| relations::check_schema(schema, true, policy))
}

/// Refuses what the text alone condemns, and lists what the catalog must still confirm.
fn judge(analysis: &Analysis, policy: &Policy) -> Result<Checks> {
    check_schemas(analysis, policy, false)?;
    for mention in &analysis.relations {
        if mention.schema.as_deref() == Some(OWN_SCHEMA) {
            return Err(relations::hidden_schema(OWN_SCHEMA));
        }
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
        let passes_masks =
            policy.rules.protects() && functions::READ_STATISTICS.contains(&&*call.name);
        let danger = functions::danger(&call.name, call.arguments)
            .or(passes_masks.then_some(functions::HIDDEN_SQL));
        match (call.form, danger) {
            (Form::Call, Some(danger)) => return Err(functions::denied(&call.name, danger)),
            // A column may have such a name, so the catalog decides.
            (Form::Field | Form::RowField, Some(_)) => call.denied = true,
            (Form::Field | Form::RowField, None) => {
                call.denied = call.name == functions::SETTING_READER
            }
            _ => {}
        }
    }
    let mut checks = Checks::default();
    (checks.invocations, checks.relations) = (invocations, analysis.relations.clone());
    checks.is_callers = true;
    Ok(checks)
}
