//! Counts the rows that DDL destroys or overwrites.
//!
//! They are counted first with no lock that blocks anyone, so that a refusal or a question to a
//! person costs the application nothing. They are counted again under the statement's own lock.

use crate::database::Writing;
use crate::engine::approval::Effect;
use crate::gate::changes::{Loss, Step};
use crate::result::Table;
use crate::sql::Statement;
use crate::{Error, Reason, Result};

/// To count a larger table again would hold its lock for too long, so the first count stands.
const MOST_ROWS_COUNTED_UNDER_LOCK: u64 = 1_000_000;

/// A statement's plan, with the rows of each of its losses.
pub(super) struct Counted<'c> {
    pub step: &'c Step,
    /// `None` where the table's statistics stand for the count.
    rows: Vec<Option<u64>>,
}

impl<'c> Counted<'c> {
    /// Counts the losses of each step. All but those of very large tables share a round trip.
    pub async fn all(writing: &mut Writing<'_>, steps: &'c [Step]) -> Result<Vec<Self>> {
        let losses = steps.iter().flat_map(|step| &step.losses).filter(|loss| !is_huge(loss));
        let counts: Vec<_> = losses.filter_map(|loss| loss.count.clone()).collect();
        let answers =
            if counts.is_empty() { Vec::new() } else { writing.ask(counts, steps).await? };
        let (mut answers, mut all) = (answers.iter(), Vec::new());
        for step in steps {
            let mut rows = Vec::new();
            for loss in &step.losses {
                rows.push(match &loss.count {
                    Some(count) if is_huge(loss) => {
                        writing.count_briefly(&loss.table, count.clone()).await?
                    }
                    Some(_) => answers.next().map(|answer| answer.one()?.get(0)).transpose()?,
                    None if loss.estimate.is_none() => return Err(unmeasured(loss)),
                    None => None,
                });
            }
            all.push(Self { step, rows });
        }
        Ok(all)
    }

    /// The statements that lock the tables and count again, to run just before the DDL.
    pub fn recounts(&self) -> Vec<Statement> {
        let counted = || self.step.losses.iter().zip(&self.rows);
        let losses =
            || counted().filter(|(loss, rows)| is_recounted(loss, **rows)).map(|(loss, _)| loss);
        let locks = losses().filter_map(|loss| loss.lock.clone());
        locks.chain(losses().filter_map(|loss| loss.count.clone())).collect()
    }

    /// Takes in the results of [`Self::recounts`].
    pub fn update(&mut self, answers: &[Table]) -> Result<()> {
        let recounted = self
            .step
            .losses
            .iter()
            .zip(&mut self.rows)
            .filter(|(loss, rows)| is_recounted(loss, **rows));
        for ((_, rows), answer) in recounted.zip(answers.iter().filter(|answer| !answer.is_empty()))
        {
            *rows = Some(answer.one()?.get(0)?);
        }
        Ok(())
    }

    /// Adds what the statement does to an effect. `number` is its place, where there are several.
    pub fn add_to(&self, effect: &mut Effect, number: Option<usize>) {
        let losses = self.step.losses.iter().zip(&self.rows);
        let losses = losses.map(|(loss, rows)| (loss, rows.or(loss.estimate).unwrap_or(0)));
        for (loss, rows) in losses.filter(|(_, rows)| *rows > 0) {
            effect.tables.entry(loss.table.clone()).or_default().destroyed += rows;
            effect.rows += rows;
            effect.loses_data = true;
        }
        effect.dropped.extend(self.step.dropped.iter().cloned());
        let place = number.map(|number| format!("Statement {number}, ")).unwrap_or_default();
        let touches = self.step.touches.iter().filter(|touch| !touch.is_partition);
        effect.plan.extend(touches.map(|touch| format!("{place}{touch}")));
        effect.plan.extend(self.doubts());
    }

    /// Says which rows are an estimate.
    pub fn doubts(&self) -> impl Iterator<Item = String> {
        let estimated = self.step.losses.iter().zip(&self.rows).filter(|(_, rows)| rows.is_none());
        estimated.map(|(Loss { table, count, .. }, _)| {
            let cause = match count {
                Some(_) => format!("To count {table} took too long"),
                None => format!("The role cannot read every row of {table}"),
            };
            format!("{cause}, so its statistics stand for the count.")
        })
    }
}

fn is_huge(loss: &Loss) -> bool {
    loss.estimate > Some(MOST_ROWS_COUNTED_UNDER_LOCK)
}

/// `rows` is its first count.
fn is_recounted(loss: &Loss, rows: Option<u64>) -> bool {
    !is_huge(loss) && rows.is_some_and(|rows| rows <= MOST_ROWS_COUNTED_UNDER_LOCK)
}

fn unmeasured(Loss { table, .. }: &Loss) -> Error {
    let message = format!(
        "this would destroy rows of {table}, which the role cannot count and no statistics give; nothing was changed"
    );
    Error::refused(Reason::DisallowedStatement, message).with_hint("It needs a person.")
}
