//! Carries the planner's questions to the database.

use pgwright_postgres::result::only;

use super::scoped::ScopedDatabase;
use crate::Result;
use crate::gate::changes::{Planning, Step};

impl ScopedDatabase {
    /// What each statement of some scripts would do, in at most two round trips. None is run.
    pub async fn plan(&self, mut planning: Planning<'_>) -> Result<Vec<Step>> {
        loop {
            let answer = only(self.read(planning.questions()).await?)?;
            if let Some(steps) = planning.answer(&answer, &self.settings.policy)? {
                return Ok(steps);
            }
        }
    }
}
