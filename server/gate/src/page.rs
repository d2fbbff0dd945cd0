//! One page of a statement's rows.

use super::analysis::Bound;
use super::gated::Gated;
use super::statements::Command;
use pgwright_postgres::Limits;
use pgwright_postgres::sql::{Statement, trusted};

impl Gated {
    /// The statement for one page of its rows, with one more to tell whether the page is the last.
    ///
    /// The cap is a `LIMIT`, since a cursor or the protocol's row count turns parallel query off.
    pub fn page(self, limits: Limits, offset: usize) -> Statement {
        let mut statement = self.statement.within(limits);
        let (rows, named_columns) = (limits.rows + 1, statement.checks.named_columns.take());
        match self.bound {
            _ if self.command != Command::Select => statement.budget.skip_rows = offset,
            Bound::AtMost(own) if own <= rows && offset == 0 => {}
            Bound::NoLimit if offset == 0 => {
                *trusted::text_of(&mut statement) += &format!("\nLIMIT {rows}")
            }
            // Citus would lose the order of a subquery that has no limit of its own.
            Bound::NoLimit => {
                *trusted::text_of(&mut statement) += &format!("\nLIMIT {rows} OFFSET {offset}")
            }
            _ => {
                statement = statement.prefixed("SELECT * FROM (");
                *trusted::text_of(&mut statement) +=
                    &format!("\n) AS page LIMIT {rows} OFFSET {offset}");
            }
        }
        statement.checks.named_columns = named_columns;
        statement
    }
}
