//! Decides whether a batch, having failed before any effect, is sent again.

use pgwright_postgres::wire::Stage;

use crate::Error;
use crate::gate::{self, Finding};
use crate::sql::{Bind, Statement};

/// How many kinds of place a statement may have in which a parameter's type cannot be inferred.
const MAX_TYPE_RETRIES: usize = 16;

/// A batch that did not finish.
pub(super) struct Failed {
    pub stage: Stage,
    /// Which statement failed, if it is one of the call's own.
    pub statement: Option<usize>,
    pub error: Error,
    /// What a guard found, if a second try may get past it.
    pub finding: Option<Finding>,
}

/// What has been tried for one batch.
#[derive(Default)]
pub(super) struct Retries {
    reconnected: bool,
    prepared_again: bool,
    types: usize,
    /// The binds that were made arrays.
    arrays: Vec<usize>,
    /// The error that the author's own text gave, before any parameter was given a type.
    original: Option<Error>,
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        Self { stage: Stage::Later, statement: None, error, finding: None }
    }
}

impl Failed {
    /// That of a statement which went ahead of the call's own.
    pub fn of_guard(stage: Stage, error: Error) -> Self {
        Self { stage, finding: gate::finding(&error), ..gate::refusal(error).into() }
    }
}

impl Retries {
    /// Whether to try again. The statements are mended where that may help.
    pub fn allow(&mut self, failed: &Failed, statements: &mut [Statement], writes: bool) -> bool {
        match failed.stage {
            Stage::Unanswered => !writes && !std::mem::replace(&mut self.reconnected, true),
            Stage::Outdated if writes && failed.statement.is_some_and(|index| index > 0) => false,
            Stage::Outdated => !std::mem::replace(&mut self.prepared_again, true),
            Stage::Parsing => {
                let statement = failed.statement.and_then(|index| statements.get_mut(index));
                statement.is_some_and(|statement| self.settle_types(statement, &failed.error))
            }
            // A list is sent as JSON, which `jsonb` and `vector` read and no array does.
            Stage::Binding(index) => {
                let statement = failed.statement.and_then(|index| statements.get_mut(index));
                let bind = statement.and_then(|statement| statement.binds.get_mut(index));
                let is_rewritten = bind.is_some_and(Bind::rewrite_as_array);
                self.arrays.extend(is_rewritten.then_some(index));
                is_rewritten && self.arrays.len() <= MAX_TYPE_RETRIES
            }
            Stage::Unexpected | Stage::Later => false,
        }
    }

    /// The error to give, once nothing more is tried.
    pub fn last_word(self, failed: Failed) -> Error {
        if self.types > MAX_TYPE_RETRIES {
            return failed.error.with_hint("Cast the parameters, as in $1::text.");
        }
        if let Stage::Binding(index) = failed.stage
            && self.arrays.contains(&index)
        {
            let number = index + 1;
            return failed.error.with_hint(format!(
                "${number} is a list, which is one array. To match any of its items, write `= ANY(${number})`."
            ));
        }
        // If a fallback type did not help, the first error is the clearer.
        self.original.filter(|_| failed.stage == Stage::Parsing).unwrap_or(failed.error)
    }

    fn settle_types(&mut self, statement: &mut Statement, error: &Error) -> bool {
        let Some(first) = statement.settle_type(error) else { return false };
        let is_undetermined = error.has_sqlstate("42P18");
        // PostgreSQL names one parameter at a time, and logs the whole statement for each.
        for index in gate::parameters_placed_like(statement.text(), first, is_undetermined) {
            _ = statement.binds.get_mut(index).is_some_and(Bind::fall_back);
        }
        if !is_undetermined {
            self.original.get_or_insert_with(|| error.clone());
        }
        self.types += 1;
        self.types <= MAX_TYPE_RETRIES
    }
}
