//! A statement that passed the gate, and what is known of it.

use super::analysis::{Analysis, Bound};
use super::placement::array_parameters;
use super::statements::Command;
use pgwright_postgres::sql::{Bind, Statement};
use pgwright_postgres::{Error, Result};

/// A caller's statement that passed the gate.
#[derive(Clone, Debug)]
pub struct Gated {
    pub(crate) statement: Statement,
    pub(crate) command: Command,
    pub(crate) bound: Bound,
    pub(crate) parameters: usize,
    pub(crate) is_generic: bool,
}

impl Gated {
    pub(crate) fn new(statement: Statement, analysis: &Analysis) -> Self {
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
    pub fn bind(mut self, mut binds: Vec<Bind>) -> Result<Self> {
        if binds.len() != self.parameters {
            let message = format!(
                "the SQL takes {} parameter(s), and `params` has {}",
                self.parameters,
                binds.len()
            );
            return Err(Error::invalid(message)
                .with_hint("Give one value for each of $1, $2… or for each ?."));
        }
        if binds.iter().any(Bind::may_be_json_array) {
            for index in array_parameters(self.statement.text()) {
                _ = binds.get_mut(index).is_some_and(Bind::rewrite_as_array);
            }
        }
        self.statement.binds = binds;
        Ok(self)
    }

    /// The statement as it was written.
    pub fn into_statement(self) -> Statement {
        self.statement
    }
}
