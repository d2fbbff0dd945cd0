//! Hands a call to the tool that its spec uses.
//!
//! Invariant: that tool runs as the same caller, and checks its arguments as if the caller had
//! sent them.

use std::sync::Arc;

use pgwright_language::model::{Access, Action, Format};

use super::parts::Call;
use super::spec_read::Audience;
use crate::result::Output;
use crate::{Code, Error, Result, render};

/// How many tools a call may pass through.
const MAX_DEPTH: usize = 16;

impl Call {
    /// Follows `uses` to a tool that has SQL or a hook, and runs that.
    pub(super) async fn delegate(&self, audience: Audience) -> Result<Output> {
        let mut inner = self.beneath(&[self])?;
        let mut between = Vec::new();
        inner.prepare().await?;
        while !inner.spec().cases.is_empty() {
            let above: Vec<_> = [self].into_iter().chain(&between).chain([&inner]).collect();
            let next = inner.beneath(&above)?;
            next.prepare().await?;
            between.push(std::mem::replace(&mut inner, next));
        }
        let mut output = inner.run_own(audience).await?;
        output.is_exportable &= self.takes_statement();
        let has_render = |call: &&Call| call.spec().render.is_some();
        let rendering =
            between.iter().chain([&inner]).find(has_render).filter(|_| !has_render(&self));
        if let Some(call) = rendering.filter(|_| self.format() == Format::Markdown) {
            render::template::apply(call.spec(), &mut output, &call.arguments, call.limits())?;
        }
        Ok(output)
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
