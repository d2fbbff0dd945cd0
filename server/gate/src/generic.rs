//! The plan of a statement whose parameters have no values.
//!
//! The extended protocol wants a value for every `$n`, and plans for that value even under
//! `EXPLAIN (GENERIC_PLAN)`. So the statement is prepared in SQL, and that is explained.

use super::analysis::Bound;
use super::gated::Gated;
use super::statements::Command;
use super::tokens::without_explain;
use pgwright_postgres::sql::checks::Checks;
use pgwright_postgres::sql::{Statement, trusted};

/// The steps of such a plan. A prepared statement outlives a rollback, so run all three or disconnect.
pub struct GenericPlan {
    /// Prepares the statement.
    pub prepare: Statement,
    /// Gives the plan. It is generic only under `plan_cache_mode = force_generic_plan`.
    pub explain: Gated,
    /// Removes what was prepared.
    pub deallocate: Statement,
}

impl Gated {
    /// Whether it is an `EXPLAIN (GENERIC_PLAN)` of a statement with parameters.
    pub fn wants_generic_plan(&self) -> bool {
        self.is_generic && self.parameters > 0
    }

    /// Plans the statement for any values. `explain` goes in front, unless it is an `EXPLAIN` itself.
    pub fn generic_plan(self, explain: &'static str) -> GenericPlan {
        let mut statement = self.statement;
        let query = without_explain(statement.text());
        let own = statement.text().strip_suffix(query).filter(|own| !own.is_empty());
        let nulls = vec!["NULL"; self.parameters].join(", ");
        let text = format!("{}EXECUTE pgwright_generic({nulls})", own.unwrap_or(explain));
        *trusted::text_of(&mut statement) = query.to_owned();
        GenericPlan {
            prepare: statement.prefixed("PREPARE pgwright_generic AS ").unprepared(),
            explain: Self {
                statement: trusted::statement(text, Checks::default()),
                command: Command::Explain,
                bound: Bound::Unknown,
                parameters: 0,
                is_generic: false,
            },
            deallocate: Statement::new("DEALLOCATE pgwright_generic", []).unprepared(),
        }
    }
}
