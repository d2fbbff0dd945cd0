//! All that a search must find out before it can be written, asked in one round trip.

use super::table::SearchedTable;
use pgwright_runtime::result::Table;
use pgwright_runtime::sql::Statement;
use pgwright_runtime::{Error, Result};

/// Those that have been put so far.
#[derive(Default)]
pub(super) struct Questions(Vec<Statement>);

/// The place of a question's answer.
#[derive(Clone, Copy)]
pub(super) struct Question(usize);

pub(super) struct Answers(Vec<Table>);

impl Questions {
    /// A question that several queries share is asked once.
    pub fn ask(&mut self, statement: Statement) -> Question {
        let is_same =
            |asked: &Statement| asked.text() == statement.text() && asked.binds == statement.binds;
        Question(self.0.iter().position(is_same).unwrap_or_else(|| {
            self.0.push(statement);
            self.0.len() - 1
        }))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub async fn run(self, table: &SearchedTable<'_>) -> Result<Answers> {
        Ok(Answers(if self.is_empty() { Vec::new() } else { table.read(self.0).await? }))
    }
}

impl Answers {
    pub fn to(&self, question: Question) -> Result<&Table> {
        self.0.get(question.0).ok_or_else(|| Error::internal("a statement gave no result"))
    }
}
