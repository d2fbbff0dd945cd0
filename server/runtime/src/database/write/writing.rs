//! A transaction that changes rows, and counts every row that it changes.
//!
//! Invariant: `COMMIT` is sent alone, once, and only after the count was found within the cap.

use std::sync::Arc;

use pgwright_postgres::result::only;

use super::caps::{Caps, MaxRows};
use super::holders::Needs;
use super::remote;
use super::tally::{Tables, Tally};
use super::upkeep::Listener;
use crate::database::profile::Profile;
use crate::database::scoped::ScopedDatabase;
use crate::database::timeouts;
use crate::database::transaction::Transaction;
use crate::gate::changes::{Alone, Lock, Planning, Shape, Step, table_name};
use crate::result::Table;
use crate::sql::Statement;
use crate::{Code, Error, Result};

/// Fires the deferred triggers ahead of the commit, so that their rows count.
const FIRE_DEFERRED: &str = "SET CONSTRAINTS ALL IMMEDIATE";
/// The share of a write's time that the count of one very large table may take.
const SHARE_OF_A_LONG_COUNT: u32 = 4;

/// A write transaction. Unless it is committed, it is rolled back, as it is after any error.
pub struct Writing<'d> {
    transaction: Transaction<'d>,
    profile: Arc<Profile>,
    pub(crate) caps: Caps,
    tally: Tally,
    /// The rows that were changed, by cascades and triggers too.
    pub(crate) rows: u64,
    /// Those of them that DDL made, as `CREATE TABLE AS` does. Their cap is for the engine to hold.
    pub(crate) rows_of_ddl: u64,
    /// Whether the deferred triggers have fired since the last statement.
    is_settled: bool,
}

/// One statement of a write.
pub(crate) struct Part<'p> {
    pub statement: Statement,
    pub shape: &'p Shape,
    /// Its plan, if it is DDL.
    pub step: Option<&'p Step>,
    /// Statements of pgwright's own that run just before it.
    pub ahead: Vec<Statement>,
    /// Whether the deferred triggers fire with it, which spares a round trip.
    pub settles: bool,
}

impl Part<'_> {
    fn needs(&self) -> Needs {
        let Some(step) = self.step else {
            let mentions = self.statement.checks.relations.iter();
            let lock = |is_written| if is_written { Lock::RowExclusive } else { Lock::AccessShare };
            return mentions
                .map(|own| (table_name(own.schema.as_deref(), &own.name), lock(own.written)))
                .collect();
        };
        step.touches.iter().filter_map(|touch| Some((touch.table.clone(), touch.lock?))).collect()
    }
}

impl ScopedDatabase {
    /// Starts a transaction that may change up to `max_rows` rows.
    pub async fn begin_write(&self, max_rows: impl Into<MaxRows>) -> Result<Writing<'_>> {
        self.check_writable()?;
        let (caps, profile) =
            (Caps::new(max_rows.into(), &self.settings.writes), self.profile().await?);
        let mut transaction = Transaction::new(self, Arc::clone(&profile)).await?;
        transaction.writes = true;
        let tally = Tally::default();
        Ok(Writing { transaction, profile, caps, tally, rows: 0, rows_of_ddl: 0, is_settled: true })
    }
}

impl Writing<'_> {
    /// Runs the last statement, or the only one. It must be no DDL, whose losses are not counted here.
    pub async fn run_last(&mut self, statement: Statement) -> Result<Table> {
        let shape = &Shape::of(&statement)?;
        only(
            self.run(Part { statement, shape, step: None, ahead: Vec::new(), settles: true })
                .await?,
        )
    }

    /// Runs one statement. Gives the results of those ahead of it, and then its own.
    pub(crate) async fn run(&mut self, part: Part<'_>) -> Result<Vec<Table>> {
        let outcome = self.run_and_count(part).await;
        if outcome.is_err() {
            self.transaction.lease.roll_back().await;
        }
        outcome
    }

    async fn run_and_count(&mut self, part: Part<'_>) -> Result<Vec<Table>> {
        let needs = part.needs();
        let Part { statement, shape, ahead, settles, .. } = part;
        let changed = self.rows - self.rows_of_ddl;
        let counted = self.transaction.count_ahead(&statement, shape, self.caps, changed).await;
        self.blamed(counted, &needs).await?;

        // What a statement that fails has written stays unknown.
        let lease = &mut self.transaction.lease;
        let written = lease.pooled_mut().written.take();
        let backend = lease.direct.then_some(lease.announced_pid);
        let lone = shape.target.as_ref().filter(|_| settles && backend.is_none());
        let opening = self.tally.opening(&self.profile, backend, written, lone);
        let is_first = opening.is_some();
        let mut batch: Vec<_> = opening.into_iter().chain(ahead).collect();
        batch.push(statement.unprepared());
        batch.extend(settles.then(|| Statement::new(FIRE_DEFERRED, [])));
        batch.push(Tally::question(&self.profile));
        let mut tables = self.transaction.run_watched(batch, &needs).await?;
        self.is_settled = settles;
        if is_first {
            self.tally.open(&tables.remove(0))?;
        }
        let answer = tables.pop();
        tables.pop_if(|_| settles);
        let (Some(answer), Some(result)) = (answer, tables.last()) else {
            return Err(Error::internal("a write gave no result"));
        };
        let counted =
            self.tally.add(&answer, result, shape, &self.transaction.database.settings.policy)?;
        self.transaction.lease.pooled_mut().written = Some(self.tally.written());
        remote::check(&mut self.transaction, shape, result, &counted).await?;
        self.rows += counted.rows;
        self.rows_of_ddl += if shape.is_ddl { counted.rows } else { 0 };
        let changed = self.rows - self.rows_of_ddl;
        if changed > self.caps.rows {
            return Err(self.caps.refusal_of_rows(changed, changed));
        }
        Ok(tables)
    }

    /// Runs statements of pgwright's own, which change nothing, on the way to a planned one.
    pub(crate) async fn ask(
        &mut self,
        questions: Vec<Statement>,
        steps: &[Step],
    ) -> Result<Vec<Table>> {
        let touches = steps.iter().flat_map(|step| &step.touches);
        let needs = touches.map(|touch| (touch.table.clone(), Lock::AccessShare)).collect();
        self.transaction.run_watched(questions, &needs).await
    }

    /// Runs a count that could outlast the write. `None` if it is given up.
    pub(crate) async fn count_briefly(
        &mut self,
        table: &str,
        count: Statement,
    ) -> Result<Option<u64>> {
        let limit = self.transaction.statement_timeout() / SHARE_OF_A_LONG_COUNT;
        let outcome = self.transaction.aside(&[(timeouts::STATEMENT, limit)], count).await;
        match self.blamed(outcome, &vec![(table.to_owned(), Lock::AccessShare)]).await? {
            Ok(answer) => answer.one()?.get(0).map(Some),
            Err(error) if error.code == Code::QueryTimeout || error.is_lock_timeout() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Names the holder, if a question on the side ended the write for want of a lock.
    async fn blamed<T>(&mut self, outcome: Result<T>, needs: &Needs) -> Result<T> {
        let error = match outcome {
            Err(error) if error.is_lock_timeout() => error,
            outcome => return outcome,
        };
        Err(Box::pin(self.transaction.blame(error, None, needs)).await)
    }

    /// What these statements would do next.
    pub(crate) async fn plan(&mut self, statements: &[Statement]) -> Result<Vec<Step>> {
        // The line break ends a trailing comment.
        let script = statements.iter().map(Statement::text).collect::<Vec<_>>().join("\n;");
        let mut planning = Planning::new(true);
        planning.add(&script)?;
        loop {
            let answer = only(self.transaction.run(planning.questions(), false).await?)?;
            if let Some(steps) =
                planning.answer(&answer, &self.transaction.database.settings.policy)?
            {
                return Ok(steps);
            }
        }
    }

    /// Runs the only statement, which commits by itself. Gives the server's notices too.
    pub(crate) async fn run_alone(
        self,
        statement: Statement,
        (alone, step): (Alone, &Step),
        listener: Option<Listener<'_>>,
    ) -> Result<(Table, Vec<String>)> {
        let shape = &Shape::default();
        let part = Part { statement, shape, step: Some(step), ahead: Vec::new(), settles: false };
        let needs = part.needs();
        Box::pin(self.transaction.run_upkeep(part.statement, (alone, step), &needs, listener)).await
    }

    /// The rows that were changed in each table.
    pub(crate) fn tables(&self) -> &Tables {
        &self.tally.tables
    }

    /// Fires the deferred triggers, and counts their rows.
    pub(crate) async fn settle(&mut self) -> Result<()> {
        if !self.is_settled {
            let (statement, shape) = (
                Statement::new(FIRE_DEFERRED, []),
                &Shape { changes_rows: true, ..Shape::default() },
            );
            self.run(Part { statement, shape, step: None, ahead: Vec::new(), settles: false })
                .await?;
            self.is_settled = true;
        }
        Ok(())
    }

    /// Makes the changes last. Gives what the server said meanwhile.
    pub async fn commit(mut self) -> Result<Vec<String>> {
        self.settle().await?;
        if let Err(failure) = self.transaction.commit().await
            && failure.index == 0
        {
            return Err(match self.transaction.lease.is_idle() {
                true => failure.error.with_hint("Nothing was changed."),
                false => failure.error.with_unknown_outcome(),
            });
        }
        Ok(self.transaction.notices.into())
    }

    /// Undoes the changes, and gives up their locks. Gives what the server said meanwhile.
    pub(crate) async fn roll_back(mut self) -> Vec<String> {
        self.transaction.lease.roll_back().await;
        self.transaction.notices.into()
    }
}
