//! One write from its first statement to its commit.
//!
//! Invariant: it commits only an effect that was measured, found within the caps, and approved if
//! it must be. DDL is judged before it takes a lock, and long work is never done only to be undone.

use pgwright_language::model::Topic;

use super::losses::Counted;
use super::report::{Report, rows_by_table};
use super::steps::Steps;
use crate::database::{Part, Tables, Writing};
use crate::engine::approval::{Consent, Effect};
use crate::engine::parts::Call;
use crate::gate::changes::{LARGE_TABLE_ROWS, Shape, Size, Step, list};
use crate::result::Table;
use crate::sql::Statement;
use crate::{Code, Error, Missing, Reason, Result};

pub(super) struct Run<'r> {
    call: &'r Call,
    writing: Writing<'r>,
    statements: Vec<Statement>,
    /// What the DDL so far has destroyed, dropped and locked.
    ddl: Effect,
    /// Whether that DDL holds a lock that stalls the application.
    is_blocking: bool,
    /// Whether the effect of the remaining statements has been put to [`Call::approval`].
    has_foreseen: bool,
    /// The rows that had changed when the write was approved with changes still to come, which
    /// could not be rehearsed. The approval is for these, and for as many more as the cap allows.
    rehearsed: Option<Tables>,
    report: Report,
}

/// How the statements ended.
enum End {
    /// All have run.
    Ran,
    /// A dry run stopped before long work, whose effect this is.
    Foreseen(Effect),
    /// The only one must run outside the transaction.
    Alone(Step),
}

impl<'r> Run<'r> {
    pub fn new(
        call: &'r Call,
        writing: Writing<'r>,
        statements: Vec<Statement>,
        is_dry_run: bool,
    ) -> Self {
        let report = Report { is_dry_run, ..Report::default() };
        let (ddl, rehearsed) = Default::default();
        Self {
            call,
            writing,
            statements,
            ddl,
            is_blocking: false,
            has_foreseen: false,
            rehearsed,
            report,
        }
    }

    pub async fn finish(mut self, shapes: &[Shape], steps: &dyn Steps) -> Result<Report> {
        self.ddl.is_ddl = shapes.iter().any(|shape| shape.is_ddl);
        let end = match self.run_all(shapes, steps).await {
            Ok(end) => end,
            Err(error) => {
                // A person may be asked next, and no lock is held meanwhile.
                self.writing.roll_back().await;
                return Err(error);
            }
        };
        let effect = self.effect(self.writing.tables(), self.writing.rows);
        let Self { call, writing, mut statements, mut report, .. } = self;
        report.effect = effect;
        let said = match (end, shapes.first().and_then(|shape| shape.alone), statements.pop()) {
            (End::Alone(step), Some(alone), Some(statement)) => {
                let listen = |number, phase: &str| call.progress(number, None, phase);
                let listener = call.wants_progress().then_some(&listen as _);
                let (table, said) = writing.run_alone(statement, (alone, &step), listener).await?;
                report.tables.push(table);
                report.effect.dropped = step.dropped;
                said
            }
            (End::Foreseen(effect), ..) => {
                report.direct_rows += effect.rows - report.effect.rows;
                report.effect = effect;
                report.tables.resize_with(shapes.len(), Table::default);
                writing.roll_back().await
            }
            _ if report.is_dry_run => writing.roll_back().await,
            _ => call.committing(writing.commit()).await?,
        };
        report.notices.splice(..0, said);
        Ok(report)
    }

    async fn run_all(&mut self, shapes: &[Shape], steps: &dyn Steps) -> Result<End> {
        let mut plan: Vec<Step> = Vec::new();
        for (index, shape) in shapes.iter().enumerate() {
            let Some(statement) = self.statements.get_mut(index) else { break };
            steps.bind(index, statement, &self.report.tables)?;
            if shape.is_ddl {
                // What a statement destroys is always taken from the catalog as it is by then.
                if plan.is_empty() || shape.can_lose {
                    plan = self.writing.plan(self.statements.split_at(index).1).await?;
                }
                if let Some(end) = self.run_ddl(index, shapes, &mut plan).await? {
                    return Ok(end);
                }
            } else {
                plan.clear();
                self.run_one(index, shape, None).await?;
            }
            self.report.tables.last().map_or(Ok(()), |table| steps.check(index, table))?;
        }
        self.writing.settle().await?;
        let effect = self.effect(self.writing.tables(), self.writing.rows);
        self.decide(&effect, None)?;
        Ok(End::Ran)
    }

    /// Runs the first statement of `plan` and takes it off, unless the write ends before it.
    async fn run_ddl(
        &mut self,
        index: usize,
        shapes: &[Shape],
        plan: &mut Vec<Step>,
    ) -> Result<Option<End>> {
        let (Some((shape, later)), Some(step)) =
            (shapes.split_at(index).1.split_first(), plan.first())
        else {
            return Err(Error::internal("a statement has no plan"));
        };
        self.is_blocking |= step.blocking.is_some();
        let is_long = shape.alone.is_some()
            || self.is_blocking && step.worked_rows > Size::About(LARGE_TABLE_ROWS);
        let changes_rows = shape.changes_rows || later.iter().any(|shape| shape.changes_rows);
        let stops = is_long && self.report.is_dry_run;
        // The rest is judged now if all of it can be foreseen, or if to measure it would take long.
        let foresees = stops || !self.has_foreseen && (is_long || !changes_rows);
        let judged = plan.get(..if foresees { plan.len() } else { 1 }).unwrap_or_default();
        if judged.iter().any(|step| step.destroys_hidden) {
            let message = "this would also destroy something that this connection may not see; nothing was changed";
            return Err(
                Error::refused(Reason::DisallowedSchema, message).with_hint("It needs a person.")
            );
        }
        let mut counted = Counted::all(&mut self.writing, judged).await?;
        let mut ahead = self.effect(self.writing.tables(), self.writing.rows);
        for (own, number) in counted.iter().zip(index + 1..) {
            own.add_to(&mut ahead, (shapes.len() > 1).then_some(number));
        }
        self.has_foreseen |= foresees;
        let verdict = match foresees {
            true => self.decide(&ahead, (is_long && changes_rows).then_some(index + 1)),
            false => self.check_cap(&ahead, self.writing.caps.firm),
        };
        verdict.map_err(|error| {
            counted.iter().flat_map(Counted::doubts).fold(error, Error::with_hint)
        })?;
        if stops {
            self.report.notices.push(skipped(self.call, step, shape, index, shapes.len()));
            return Ok(Some(End::Foreseen(ahead)));
        }
        if shape.alone.is_some() {
            return Ok(plan.pop().map(End::Alone));
        }
        self.run_one(index, shape, counted.first_mut()).await?;
        plan.remove(0);
        Ok(None)
    }

    async fn run_one(
        &mut self,
        index: usize,
        shape: &Shape,
        counted: Option<&mut Counted<'_>>,
    ) -> Result<()> {
        let (is_one_of_several, before) =
            (self.statements.len() > 1, self.writing.rows + self.ddl.rows);
        let part = Part {
            statement: self.statements.get(index).cloned().unwrap_or_default(),
            shape,
            step: counted.as_ref().map(|counted| counted.step),
            ahead: counted.as_ref().map(|counted| counted.recounts()).unwrap_or_default(),
            // Among several, the failure of a deferred check would be laid on the last.
            settles: !is_one_of_several,
        };
        let outcome = self.writing.run(part).await;
        let mut tables = outcome
            .map_err(|error| advised(error, shape, is_one_of_several.then_some(index + 1)))?;
        let table = tables.pop().unwrap_or_default();
        if let Some(counted) = counted {
            counted.update(&tables)?;
            counted.add_to(&mut self.ddl, is_one_of_several.then_some(index + 1));
            self.report.notices.extend(counted.doubts());
        }
        // DDL, and a query that writes in a CTE or a function, have no count of their own.
        let rows = self.writing.rows + self.ddl.rows - before;
        self.report.direct_rows += table.rows_affected().unwrap_or(rows);
        self.report.tables.push(table);
        Ok(())
    }

    /// The effect of the DDL so far, and of these changes to rows.
    fn effect(&self, changed: &Tables, rows: u64) -> Effect {
        let mut effect = self.ddl.clone();
        effect.rows += rows;
        for (name, [inserted, updated, deleted]) in changed {
            let table = effect.tables.entry(name.clone()).or_default();
            (table.inserted, table.updated, table.deleted) = (*inserted, *updated, *deleted);
        }
        effect
    }

    /// Holds an effect to the caps, and has it approved if it must be. `unrehearsed` is the number
    /// of the first statement whose changes to rows it lacks.
    fn decide(&mut self, effect: &Effect, unrehearsed: Option<usize>) -> Result<()> {
        let caps = self.writing.caps;
        self.check_cap(effect, caps.firm)?;
        if self.report.is_dry_run {
            let (rows, limit) = (effect.rows, caps.rows);
            let notice = format!(
                "Its {rows} rows are past the limit of {limit}. To run, it needs a person's approval or a higher `max_rows`."
            );
            self.report.notices.retain(|earlier| *earlier != notice);
            self.report.notices.extend((rows > limit).then_some(notice));
            return Ok(());
        }
        let mut shown = Effect { statements: self.statements.clone(), ..effect.clone() };
        if let Some(rehearsed) = &self.rehearsed {
            if self.writing.rows > caps.rows {
                return self.check_cap(effect, caps.rows);
            }
            shown.tables = self.effect(rehearsed, 0).tables;
        } else if let Some(number) = unrehearsed {
            let more = caps.rows.saturating_sub(self.writing.rows);
            shown.rows += more;
            shown.plan.push(format!("From statement {number} on, nothing was rehearsed. The total allows for {more} changed rows there."));
            self.rehearsed = Some(self.writing.tables().clone());
        }
        match self.call.approval(&shown)? {
            Consent::Approved => Ok(()),
            Consent::NotAsked => self.check_cap(effect, caps.rows),
        }
    }

    fn check_cap(&self, effect: &Effect, limit: u64) -> Result<()> {
        let rows = effect.rows;
        if rows <= limit {
            return Ok(());
        }
        let verb = if effect.loses_data { "destroy or change" } else { "change" };
        let mut error = self.writing.caps.refusal(format_args!("{verb} {rows} rows"), rows, limit);
        let tables: Vec<_> =
            rows_by_table(effect).iter().map(|(name, rows)| format!("{rows} in {name}")).collect();
        let dropped = (!effect.dropped.is_empty())
            .then(|| format!(" It would drop {}.", list(&effect.dropped)));
        error.detail =
            Some(format!("The rows are {}.{}", list(&tables), dropped.unwrap_or_default()));
        Err(error)
    }
}

/// Says why a dry run stops at a statement.
fn skipped(call: &Call, step: &Step, shape: &Shape, index: usize, count: usize) -> String {
    let subject = match count - index {
        _ if count == 1 => "The statement was".to_owned(),
        1 => format!("Statement {count} was"),
        _ => format!("Statements {} to {count} were", index + 1),
    };
    let reason = match shape.alone {
        Some(alone) => format!("{} cannot be rolled back.", alone.keyword()),
        None => step
            .stall(LARGE_TABLE_ROWS)
            .unwrap_or_else(|| "It does long work under an earlier statement's lock.".to_owned()),
    };
    let safer =
        step.safer.as_ref().and_then(|_| call.engine.tool_that_shows(Topic::Change, &call.caller));
    let safer = safer.map(|tool| format!(" {tool} gives a safer way.")).unwrap_or_default();
    format!("{subject} planned and not run. {reason}{safer} {}", step.notes.join(" "))
        .trim_end()
        .to_owned()
}

/// Adds to a statement's error what became of the write.
fn advised(mut error: Error, shape: &Shape, number: Option<usize>) -> Error {
    if error.code == Code::QueryTimeout && shape.is_ddl {
        (error.hint, error.missing) = (None, Some(Missing::Change));
        error = error.with_hint("It ran past the statement timeout, and nothing was changed.");
    }
    match number {
        Some(number) => error
            .with_hint(format!("Statement {number} failed, and every statement was rolled back.")),
        None if error.code == Code::ConnectionUnavailable => {
            error.with_hint("Nothing was changed.")
        }
        None => error,
    }
}
