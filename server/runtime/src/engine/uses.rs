//! Hands a call to the tool that its spec uses.
//!
//! Invariant: that tool runs as the same caller, and checks its arguments as if the caller had
//! sent them.

use std::sync::Arc;

use pgwright_language::model::{Access, Action};

use super::parts::Call;
use crate::{Code, Error, Result};

/// How many tools a call may pass through.
const MAX_DEPTH: usize = 16;

impl Call {
    /// Follows `uses`, and gives a call for each tool on the way. The last has SQL or a hook.
    pub(super) async fn calls_beneath(&self) -> Result<Vec<Self>> {
        let mut calls = Vec::<Self>::new();
        loop {
            let last = calls.last().unwrap_or(self);
            if last.spec().cases.is_empty() {
                return Ok(calls);
            }
            let above: Vec<_> = [self].into_iter().chain(&calls).collect();
            let next = last.beneath(&above)?;
            next.prepare().await?;
            calls.push(next);
        }
    }

    /// The call of the tool that this one uses. The settings of those `above` it hold for it too.
    fn beneath(&self, above: &[&Self]) -> Result<Self> {
        let (spec, arguments) = (self.spec(), &self.arguments);
        let case = spec.cases.iter().find(|case| case.applies(arguments));
        let used = match case.map(|case| &case.action) {
            Some(Action::Use(used)) if above.len() < MAX_DEPTH => used,
            Some(Action::Refuse { message, hint }) => {
                let error = Error::invalid(message.fill(arguments));
                return Err(hint
                    .iter()
                    .fold(error, |error, hint| error.with_hint(hint.fill(arguments))));
            }
            _ => {
                return Err(Error::new(
                    Code::ConfigError,
                    format!("over {MAX_DEPTH} tools use each other"),
                ));
            }
        };
        let entry = self.engine.built_in.used_by(&self.entry, &used.tool)?;
        let mut inner = Self {
            format: Some(self.format()),
            trace: Arc::clone(&self.trace),
            route: Arc::clone(&self.route),
            outlet: self.outlet.clone(),
            ..Self::new(&self.engine, entry, self.caller.clone())
        };
        if inner.spec().access == Access::Write && !used.may_write {
            let message = format!("`{}` may only read, and `{}` writes", spec.name, used.tool);
            return Err(Error::new(Code::ConfigError, message));
        }
        inner.admit_beneath(self, used.arguments(arguments))?;
        inner.database = inner.database.map(|database| {
            above.iter().rev().fold(database, |database, outer| outer.with_own_settings(database))
        });
        Ok(inner)
    }
}
