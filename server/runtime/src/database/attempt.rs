//! Sends one batch behind its guards and its masks.

use std::time::Instant;

use pgwright_postgres::result::only;
use pgwright_postgres::wire::BatchError;

use super::covered::Covered;
use super::retry::Failed;
use super::shield::Trust;
use super::transaction::Transaction;
use crate::Error;
use crate::gate::Finding;
use crate::gate::masks::{self, Name, Shapes};
use crate::result::Table;
use crate::sql::Statement;

/// How often a batch is sent, if its tables keep changing under it.
const MAX_TRIES: usize = 3;

impl Transaction<'_> {
    /// One round trip, once the statements' tables are known.
    pub async fn attempt(
        &mut self,
        statements: &[Statement],
        last: bool,
    ) -> Result<Vec<Table>, Failed> {
        let analysed = self.shield.survey(statements, self.writes)?;
        let is_first = self.begun.is_none();
        let trust = if is_first { Trust::Guesses } else { Trust::Memory };
        let (several, mut tries) = (statements.len() > 1 || !last, 0);
        loop {
            let unknown = self.shield.unknown(&analysed, trust);
            if !unknown.is_empty() {
                Box::pin(self.look_up(&unknown)).await?;
            }
            let (outcome, is_sent) =
                match self.shield.cover(&analysed, self.may_keep_snapshot(several)) {
                    Ok(covered) => (self.send_covered(statements, covered, last).await, true),
                    Err(refusal) => (Err(refusal), false),
                };
            let mut failed = match outcome {
                Err(failed) if failed.finding == Some(Finding::Outdated) => failed,
                outcome => return outcome,
            };
            self.shield.doubt(&analysed);
            tries += 1;
            if tries == MAX_TRIES || is_sent && !is_first {
                failed.error.is_outdated = true;
                return Err(failed);
            } else if is_first
                && self.lease.direct
                && self.lease.is_open()
                && !self.fragile
                && !self.shield.unknown(&analysed, trust).is_empty()
            {
                // The lookup's own opening rolls back, which spares a round trip.
                self.begun = None;
            } else if is_first {
                Box::pin(self.restart()).await?;
            }
        }
    }

    /// Asks the catalog what some names are. A transaction that has not begun stays so.
    pub async fn look_up(&mut self, names: &[Name]) -> Result<Shapes, Failed> {
        let (lookup, is_first) = (self.shield.lookup(names)?, self.begun.is_none());
        let answers = self.send_covered(&lookup, Covered::bare(&lookup), is_first).await;
        let answers = answers.map_err(|failed| Failed { statement: None, ..failed })?;
        if is_first {
            (self.begun, self.notices) = Default::default();
        }
        Ok(self.shield.learn(names, &only(answers)?)?)
    }

    /// Takes from the error of a broken constraint any protected value that it quotes.
    pub async fn withhold_detail(&mut self, error: &mut Error, statement: Option<&Statement>) {
        // A view's check option quotes the row of a table that the error does not name.
        if error.has_sqlstate("44000") {
            return masks::withhold_detail(error, None);
        }
        let is_constraint = |state: &str| state.starts_with("23");
        if error.detail.is_none() || !error.sqlstate.as_deref().is_some_and(is_constraint) {
            return;
        }
        let names = self.shield.quoted_by(error, statement);
        let shapes = match self.restart().await {
            Ok(()) => self.look_up(&names).await.ok(),
            Err(_) => None,
        };
        self.lease.roll_back().await;
        masks::withhold_detail(error, shapes.as_ref());
    }

    async fn send_covered(
        &mut self,
        statements: &[Statement],
        mut covered: Covered<'_>,
        last: bool,
    ) -> Result<Vec<Table>, Failed> {
        let opening = self.opening(statements.len() > 1 || !last)?;
        let guards = self.guards(statements, &mut covered);
        let is_inert = last && self.is_inert(&covered);
        let closing = if last { self.closing(statements, is_inert) } else { Vec::new() };
        let own = opening.len() + guards.len()..opening.len() + guards.len() + statements.len();
        self.begun.get_or_insert_with(Instant::now);
        self.lease.fragile = self.fragile;
        self.lease.soiled |= self.writes;

        let expendable = own.end.checked_sub(1).filter(|_| last);
        let batch = opening.iter().chain(&guards).chain(&covered.statements).chain(&closing);
        let sent: Vec<_> = batch.map(AsRef::as_ref).collect();
        let outcome = self.send(&sent, statements.len(), expendable).await;
        if outcome.as_ref().err().is_none_or(|failure| failure.index >= opening.len()) {
            self.lease.pooled_mut().is_pinned = self.lease.direct;
        }
        match outcome {
            Ok(mut tables) => {
                self.note_closing(tables.get(own.end..).unwrap_or_default());
                tables.truncate(own.end);
                let results = tables.split_off(own.start);
                let confirmed = self.shield.confirm(&covered, &tables);
                // The first policy that is met may have left something after all.
                if is_inert && self.may_run_others_code() {
                    Box::pin(self.lease.tidy()).await;
                }
                confirmed.map(|()| results)
            }
            // The statements have run by the time that the closing ones fail.
            Err(BatchError { index, error, .. }) if index >= own.end => Err(error.into()),
            Err(BatchError { index, stage, error }) if index < opening.len() => {
                Err(Failed { stage, ..error.into() })
            }
            Err(failure) => Err(covered.failure(statements, own.start, failure)),
        }
    }
}
