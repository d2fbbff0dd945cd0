//! Names, in an error's hint, a tool that shows what the caller lacked.

use std::cmp::Reverse;
use std::sync::Arc;

use pgwright_language::model::{Access, Topic};

use super::Engine;
use super::caller::Caller;
use crate::{Error, Missing};

impl Engine {
    /// Adds the hint, if the caller has such a tool.
    pub(super) fn with_next_call(&self, error: Error, caller: &Caller) -> Error {
        let (what, topic) = match error.missing {
            Some(Missing::Schemas) => ("schemas", Topic::Schemas),
            Some(Missing::Tables) => ("tables", Topic::Tables),
            Some(Missing::Columns) => ("columns", Topic::Columns),
            Some(Missing::Table) => ("table", Topic::Table),
            Some(Missing::View) => ("view", Topic::View),
            Some(Missing::Statistics) => ("statistics", Topic::Statistics),
            Some(Missing::Plan) => ("plan", Topic::Plan),
            Some(Missing::Change) => ("shorter steps, if there are any", Topic::Change),
            Some(Missing::Rows) => ("rows", Topic::Rows),
            Some(Missing::Handle) => ("handle", Topic::Handle),
            None => return error,
        };
        match self.tool_that_shows(topic, caller) {
            Some(tool) => error.with_hint(format!("Call {tool} for the {what}.")),
            None => error,
        }
    }

    /// Of the caller's tools that only read, the one whose chief topic it is, or else that shows most besides.
    pub fn tool_that_shows(&self, topic: Topic, caller: &Caller) -> Option<String> {
        let catalogue = Arc::clone(&self.catalogue.borrow());
        let reads = catalogue.entries().map(|entry| entry.spec());
        let reads = reads.filter(|spec| spec.access == Access::Read);
        let ranked = reads.filter_map(|spec| {
            let place = spec.shows.iter().position(|shown| *shown == topic)?;
            self.authorize(spec, caller).ok()?;
            Some((place, Reverse(spec.shows.len()), spec.cases.len(), &spec.name))
        });
        ranked.min().map(|(.., name)| name.clone())
    }
}
