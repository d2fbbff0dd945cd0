//! Has a database prepare and plan each branch of a spec, without running any.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use pgwright_language::model::{ERROR_FIELDS, Param, Piece, Slot, Spec, Type};
use pgwright_language::{Analysed, Diagnostics, Mistake, Soundness, branches, suggest};

use super::branch::{Expansion, Finding, Findings};
use super::refusals::{MISSING_GRANT, mistake};
use super::samples::{self, Samples};
use super::{columns, lint, notes, used};
use crate::database::Profile;
use crate::engine::{Call, Caller, Engine, Results};
use crate::gate::{Command, Gated};
use crate::result::{Column, Scalar, Table};
use crate::sql::{Bind, Statement};
use crate::{Error, Result};

/// A template with more branches than this has only some of them prepared.
const PREPARED_BRANCHES: usize = 32;

/// Adds the mistakes that the database finds in a spec, and gives notes on what it could not check.
///
/// A spec that names no connection is tried on `connection`. It fails if that cannot be reached.
pub async fn check_live(
    engine: &Arc<Engine>,
    found: &Analysed<'_>,
    connection: Option<&str>,
    mistakes: &mut Diagnostics,
) -> Result<Vec<String>> {
    let (spec, document) = (&found.spec, &found.places.document);
    if spec.queries().next().is_none() && spec.cases.is_empty() && spec.tables.is_empty() {
        return Ok(Vec::new());
    }
    let database = match engine
        .database(spec.connection.as_deref().or(connection), &Caller::operator())
    {
        Err(error) if spec.connection.is_some() => {
            let names = engine.databases().iter().map(|database| database.name());
            let help = suggest(spec.connection.as_deref().unwrap_or_default(), names);
            mistakes.push(
                document
                    .at(&["connection"], Mistake::new("unknown_connection", &error.message, help)),
            );
            return Ok(Vec::new());
        }
        other => other?,
    };
    let profile = database.profile().await?;
    if let Some(missing) = spec.requires.iter().find(|name| profile.extension(name).is_none()) {
        let message = format!("the extension `{missing}` is not installed");
        let help = format!("run `CREATE EXTENSION {missing}`, or correct its name");
        mistakes.push(document.at(&["requires"], Mistake::new("extension_missing", message, help)));
        return Ok(Vec::new());
    }
    notes::check(found, &database.for_operator(), mistakes).await?;
    used::check(engine, found, &database, mistakes).await?;
    let trial = || Call::trial(engine, samples::for_trial(spec), Arc::clone(&database));
    let mut outcome = Trial::run(trial(), found, &profile).await?;
    // A tool may be meant for only one of the callers' roles.
    let rules = database.settings.session.as_ref().filter(|_| engine.settings.claims.is_none());
    for role in rules.iter().flat_map(|rules| rules.roles()).skip(1) {
        let lacks_grant = |(found, _): &(Diagnostics, _)| {
            found.as_slice().iter().any(|found| found.mistake.code == MISSING_GRANT)
        };
        if lacks_grant(&outcome) {
            let other = Trial::run(trial().with_role(role), found, &profile).await?;
            outcome = if lacks_grant(&other) { outcome } else { other };
        }
    }
    mistakes.extend(outcome.0);
    Ok(outcome.1)
}

struct Trial<'a, 's> {
    call: Call,
    found: &'a Analysed<'s>,
    mistakes: Diagnostics,
    notes: Vec<String>,
    results: Results<'a>,
    /// The columns of each section that has been described, by its title.
    returned: HashMap<String, Vec<String>>,
}

impl<'a, 's> Trial<'a, 's> {
    /// The mistakes in all of a spec's queries, and the notes.
    async fn run(
        call: Call,
        found: &'a Analysed<'s>,
        profile: &Profile,
    ) -> Result<(Diagnostics, Vec<String>)> {
        let mut trial = Self {
            call,
            found,
            mistakes: Diagnostics::default(),
            notes: Vec::new(),
            results: Results::for_trial(&found.spec),
            returned: HashMap::new(),
        };
        let is_exact = |index: &usize| found.places.soundness(*index) == Soundness::Exact;
        for index in (0..found.spec.queries().count()).filter(is_exact) {
            trial.section(index, profile).await?;
        }
        trial.notes.sort();
        trial.notes.dedup();
        Ok((trial.mistakes, trial.notes))
    }

    async fn section(&mut self, index: usize, profile: &Profile) -> Result<()> {
        let (spec, places) = (&self.found.spec, &self.found.places);
        let Some(section) = spec.queries().nth(index) else { return Ok(()) };
        let database = self.call.database()?;
        let mut findings = Findings::default();
        let (mut undescribed, mut returned) = (0, BTreeSet::new());
        for branch in branches(spec, &section.sql, Some(profile), PREPARED_BRANCHES) {
            undescribed += 1;
            let pieces = section.sql.expand(&branch);
            let sketch = lint::sketch(spec, pieces.clone());
            if sketch.is_lone_slot()
                || !lint::judge(spec, index, &sketch, Soundness::Exact).is_empty()
            {
                continue;
            }
            let unknown = self.unknown_cells(&sketch);
            if !unknown.is_empty() {
                findings.add(self.found, &branch, &sketch, unknown);
                continue;
            }
            let samples = match Samples::new(spec, &branch, database).await {
                Ok(samples) => samples,
                Err((name, error)) => {
                    let keys = [["params", name, "default"], ["params", name, "of"]];
                    let key = keys.iter().find(|path| places.document.has(*path));
                    let path = key.map_or(&["params", name][..], |path| &path[..]).to_vec();
                    self.mistakes.push(places.document.at(&path, mistake(error)?));
                    continue;
                }
            };
            let guess = first_guess(spec, &pieces, &samples);
            self.notes.extend(guess.map(|param| {
                format!(
                    "`{}` is not fully checked: give `{}` a default or an example",
                    spec.name, param.name
                )
            }));
            if guess.is_some_and(|param| !matches!(param.rules.item_type(), Type::Column { .. })) {
                continue;
            }
            let (gated, starts) = match self
                .call
                .traced_statement(&pieces, &samples.arguments, &self.results)
                .await
            {
                Ok(Some(traced)) => traced,
                Ok(None) => continue,
                Err(error) => {
                    findings.add(
                        self.found,
                        &branch,
                        &sketch,
                        vec![(sketch.find(""), mistake(error)?)],
                    );
                    continue;
                }
            };
            let text = gated.clone().into_statement().text().to_owned();
            let sql = Expansion { sql: text, pieces: starts.into_iter().zip(pieces).collect() };
            let (mut new, described) = self.prepare(gated, &sql).await?;
            // A guessed column may be of the wrong type, which says nothing about the spec.
            new.retain(|(_, mistake)| {
                guess.is_none()
                    || mistake.code.starts_with("unknown_") && mistake.code != "unknown_function"
            });
            findings.add(self.found, &branch, &sql, new);
            if let (Some(described), None) = (described, guess) {
                undescribed -= 1;
                returned.extend(described.columns.iter().map(|column| column.name.clone()));
                self.results.keep(index, &described);
                let names = described.columns.iter().map(|column| column.name.clone());
                self.returned.extend(section.title.clone().map(|title| (title, names.collect())));
                if index >= spec.sections.len() && described.columns.is_empty() {
                    let mistake = Mistake::new(
                        "columns_differ",
                        "this returns no column",
                        "select the values",
                    );
                    self.mistakes.push(places.in_sql(index, 0..0, mistake));
                }
                for (column, mistake) in
                    columns::compare(database, &section.columns, &described).await?
                {
                    self.mistakes.push(places.at_column(index, column, mistake));
                }
            }
        }
        self.mistakes.extend(findings.place(self.found, index));
        // Declared columns were checked offline, and a branch that was not described may return any.
        if index == 0
            && spec.sections.len() == 1
            && !spec.hook
            && section.columns.is_empty()
            && undescribed == 0
        {
            let returned: Vec<_> = returned.iter().map(String::as_str).collect();
            self.mistakes.extend(self.found.check_render(&returned));
        }
        Ok(())
    }

    /// Each `{{ section.column }}` whose section returns no such column.
    fn unknown_cells(&self, sql: &Expansion<'_>) -> Vec<Finding> {
        let unknown = |(slot, before, _): (&Slot, &str, _)| {
            let Slot::Result(title, column) = slot else { return None };
            let names = self.returned.get(title).filter(|names| !names.contains(column))?;
            let source =
                self.found.spec.sections.iter().find(|own| own.title.as_ref() == Some(title))?;
            let help = match names.as_slice() {
                _ if source.may_fail.is_some() && ERROR_FIELDS.contains(&column.as_str()) => {
                    return None;
                }
                [] => format!("add `RETURNING {column}` to its SQL"),
                _ => suggest(column, names.iter().map(String::as_str)),
            };
            let message = format!("the section `{title}` returns no column `{column}`");
            Some((before.len(), Mistake::new("unknown_column", message, help)))
        };
        sql.slots().filter_map(unknown).collect()
    }

    /// The mistakes of one branch, and its description if it has one.
    async fn prepare(
        &self,
        gated: Gated,
        sql: &Expansion<'_>,
    ) -> Result<(Vec<Finding>, Option<Table>)> {
        let can_plan = matches!(gated.command(), Command::Select | Command::Write(_));
        let mut statement = gated.into_statement();
        let described = match self.call.fetch(statement.clone().describe_only()).await {
            Ok(described) => described,
            Err(error) => return Ok((vec![(locate(&error, sql), mistake(error)?)], None)),
        };
        let mut found = Vec::new();
        for (slot, before, from) in sql.slots() {
            let param = slot.param().and_then(|name| self.found.spec.param(name));
            let param = match slot {
                Slot::Field(_, field) => {
                    param.and_then(|param| param.rules.item_type().field(field))
                }
                Slot::Attribute(..) => None,
                _ => param,
            };
            let digits = from.strip_prefix('$').unwrap_or_default();
            let (digits, after) =
                digits.split_at(digits.bytes().take_while(u8::is_ascii_digit).count());
            let inferred = digits
                .parse()
                .ok()
                .and_then(|n: usize| described.parameters.get(n.checked_sub(1)?));
            let is_first = !sql
                .slots()
                .any(|(other, earlier, _)| other == slot && earlier.len() < before.len());
            // A later use has the type of the first, but a vector may still be cast to text there.
            let param = param.filter(|param| {
                is_first || *param.rules.item_type() == Type::Embedding && after.starts_with("::")
            });
            if let (Some(param), Some(inferred)) = (param, inferred) {
                found.extend(self.misfit(param, inferred, after).await?.map(|m| (before.len(), m)));
            }
        }
        // PostgreSQL checks privileges only when it starts a plan, which EXPLAIN does and then stops.
        if can_plan {
            statement.binds = described
                .parameters
                .iter()
                .map(|ty| Bind::null().declared_as(ty.type_oid))
                .collect();
            let planned = self.call.fetch(statement.unprepared().prefixed("EXPLAIN ")).await;
            if let Some(error) = planned.err().filter(|error| error.has_sqlstate("42501")) {
                found.push((locate(&error, sql), mistake(error)?));
            }
        }
        Ok((found, Some(described)))
    }

    /// Text takes its type from where it stands, so a misfit would show only at a call.
    async fn misfit(
        &self,
        param: &Param,
        inferred: &Column,
        after: &str,
    ) -> Result<Option<Mistake>> {
        let (name, sql_type) = (&param.name, &inferred.ty.name);
        let values = match param.rules.item_type() {
            Type::Enum { values } => values,
            Type::Embedding => {
                let is_vector = |ty: &str| {
                    ["vector", "halfvec"].iter().any(|own| ty.contains(own))
                        && !ty.contains("tsvector")
                };
                let cast = after.split(|c: char| c.is_whitespace() || ",)".contains(c)).next();
                let cast = cast.and_then(|cast| cast.strip_prefix("::"));
                let read_as = cast.unwrap_or(sql_type);
                let message =
                    format!("`{name}` is a vector, but PostgreSQL reads it as {read_as} here");
                let help = format!(
                    "cast it with `::vector`; for its text too, make it a `string`, and add an `embedding` with `of: {name}`"
                );
                let is_text = |ty: &str| ["text", "varchar"].iter().any(|own| ty.starts_with(own));
                let fits = is_vector(read_as) || is_vector(sql_type) && !is_text(read_as);
                return Ok((!fits).then(|| Mistake::new("parameter_type", message, help)));
            }
            Type::String => {
                let fits = match inferred.ty.scalar {
                    Scalar::Integer => "integer",
                    Scalar::Boolean => "boolean",
                    Scalar::Float => "number",
                    _ if sql_type.starts_with("numeric") => "number",
                    _ => return Ok(None),
                };
                let after = after.trim_start().to_ascii_lowercase();
                let is_meant = param.rules.item().pattern.is_some()
                    || after.starts_with("::")
                    || after.starts_with("as ");
                let message = format!("`{name}` is text, but PostgreSQL needs {sql_type} here");
                let help = format!("declare it as `{fits}`, or cast it with `::{sql_type}`");
                return Ok((!is_meant).then(|| Mistake::new("parameter_type", message, help)));
            }
            _ => return Ok(None),
        };
        let is_array = inferred.ty.array_delimiter.is_some() && param.rules.is_list();
        let read = |value: &String| {
            let bind = if is_array { Bind::array([value]) } else { Bind::text(value) };
            Statement::new("SELECT $1", [bind.declared_as(inferred.type_oid)]).unprepared()
        };
        match self.call.read(values.iter().map(read).collect()).await {
            Ok(_) => Ok(None),
            Err(error) => {
                let message =
                    format!("a value of `{name}` does not fit: {}", mistake(error)?.message);
                Ok(Some(Mistake::new("parameter_type", message, "correct its `values`")))
            }
        }
    }
}

/// The first name in the text of a branch that was only guessed, a table before any column.
fn first_guess<'s>(spec: &'s Spec, pieces: &[Piece<'_>], samples: &Samples) -> Option<&'s Param> {
    let written = pieces.iter().filter_map(|piece| match piece {
        Piece::Slot { slot: Slot::Param(name) | Slot::Item(name), .. } => spec.param(name),
        _ => None,
    });
    let guessed = written.filter(|param| samples.guessed.contains(&param.name));
    guessed.min_by_key(|param| matches!(param.rules.item_type(), Type::Column { .. }))
}

/// An error with no position, such as a missing grant, ends with the name that it is about.
fn locate(error: &Error, sql: &Expansion<'_>) -> usize {
    let name = || sql.find(error.message.rsplit(' ').next().unwrap_or_default().trim_matches('"'));
    error.position.map_or_else(name, |position| sql.byte_of(position))
}
