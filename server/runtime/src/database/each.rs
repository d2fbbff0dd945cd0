//! Runs the statements of a read so that one that fails spoils no other.

use std::borrow::Cow;
use std::time::Instant;

use pgwright_postgres::result::only;

use super::advice;
use super::control;
use super::retry::Failed;
use super::scoped::ScopedDatabase;
use super::shield::{Analysed, Trust};
use super::transaction::{Transaction, interrupted};
use crate::Result;
use crate::gate::Finding;
use crate::result::Table;
use crate::sql::Statement;

impl ScopedDatabase {
    /// [`Self::read_each`] for tables that are believed to be plain and unprotected, which are then not
    /// looked up first. If one is not, all the statements run again.
    pub async fn read_each_plain(&self, statements: Vec<Statement>) -> Result<Vec<Result<Table>>> {
        let transaction = Transaction::new(self, self.profile().await?).await?;
        transaction.run_each_on(Trust::Guesses, statements).await
    }
}

impl Transaction<'_> {
    /// Runs the only statements of a read, each behind a savepoint, in one round trip.
    pub async fn run_each(self, statements: Vec<Statement>) -> Result<Vec<Result<Table>>> {
        self.run_each_on(Trust::Memory, statements).await
    }

    async fn run_each_on(
        mut self,
        trust: Trust,
        statements: Vec<Statement>,
    ) -> Result<Vec<Result<Table>>> {
        let statements: Vec<_> = statements.into_iter().map(Statement::unprepared).collect();
        self.database.record(&statements);
        let analysed = self.shield.survey(&statements, false)?;
        let mut outcomes = self.send_each(&statements, &analysed, trust).await?;
        let is_outdated = |failed: &Failed| failed.finding == Some(Finding::Outdated);
        if outcomes.iter().any(|outcome| outcome.as_ref().is_err_and(is_outdated)) {
            self.shield.doubt(&analysed);
            self.restart().await?;
            outcomes = Box::pin(self.send_each(&statements, &analysed, Trust::Memory)).await?;
        }
        let (timing, mut results) = (self.timing(), Vec::with_capacity(outcomes.len()));
        for outcome in outcomes {
            results.push(match outcome {
                Ok(mut own) => self.complete(&mut own, true).await.and_then(|()| only(own)),
                Err(failed) => Err(advice::advise(failed.error, timing, false)),
            });
        }
        Ok(results)
    }

    async fn send_each(
        &mut self,
        statements: &[Statement],
        analysed: &[Analysed<'_>],
        trust: Trust,
    ) -> Result<Vec<Result<Vec<Table>, Failed>>> {
        let unknown = self.shield.unknown(analysed, trust);
        if !unknown.is_empty() {
            Box::pin(self.look_up(&unknown)).await.map_err(|failed| failed.error)?;
        }
        let (mut first, keeps_snapshot) = (self.opening(false)?, self.may_keep_snapshot(false));
        first.push(Cow::Borrowed(&*control::SAVEPOINT));
        let (mut batches, again) =
            (vec![first], || Cow::Borrowed(&*control::ROLLBACK_TO_SAVEPOINT));
        self.begun = Some(Instant::now());
        let mut covers: Vec<_> =
            analysed.chunks(1).map(|one| self.shield.cover(one, keeps_snapshot)).collect();
        for (statement, covered) in statements.chunks(1).zip(&mut covers) {
            let mut batch = vec![again()];
            if let Ok(covered) = covered {
                batch.extend(self.guards(statement, covered));
                batch.append(&mut covered.statements);
            }
            batches.push(batch);
        }
        batches.push([again()].into_iter().chain(self.closing(statements, false)).collect());

        let sent: Vec<Vec<_>> =
            batches.iter().map(|batch| batch.iter().map(AsRef::as_ref).collect()).collect();
        let (patience, interruption) =
            (self.patience(statements.len()), self.database.shared.interruption());
        let running = tokio::time::timeout(patience, self.lease.run_each(&sent, &mut self.notices));
        let mut outcomes = match interruption.run_until_cancelled(running).await {
            Some(Ok(outcomes)) => outcomes.into_iter(),
            Some(Err(_)) => {
                return Err(self.database.shared.pool.cause_of_silence(&self.lease).await);
            }
            None => return Err(interrupted()),
        };
        let (opened, closed) = (outcomes.next(), outcomes.next_back());
        opened.transpose().map_err(|failure| failure.error)?;
        self.lease.pooled_mut().is_pinned = self.lease.direct;
        self.note_closing(
            &closed.transpose().map_err(|failure| failure.error)?.unwrap_or_default(),
        );

        let places = sent.iter().skip(1).map(|batch| batch.len() - 1);
        let each = outcomes.zip(covers).zip(statements.chunks(1).zip(places));
        let results = each.map(|((outcome, covered), (statement, place))| {
            let covered = covered?;
            let mut tables =
                outcome.map_err(|failure| covered.failure(statement, place, failure))?;
            let own = tables.split_off(place);
            self.shield.confirm(&covered, &tables).map(|()| own)
        });
        Ok(results.collect())
    }
}
