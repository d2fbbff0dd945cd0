//! Checks a call's arguments and chooses its database, without touching that database.

use std::sync::Arc;

use pgwright_language::arguments;
use pgwright_language::model::{Access, Arguments, Format};
use serde_json::Value;

use super::{Call, Caller};
use crate::database::{Database, malformed_claim, required_claim};
use crate::{Error, Result};

impl Call {
    /// Settles the format, the database and the arguments.
    pub(super) fn admit(&mut self, mut given: Arguments) -> Result<()> {
        let entry = Arc::clone(&self.entry);
        let spec = entry.spec();
        self.engine.authorize(spec, &self.caller)?;
        let format =
            take_text(&mut given, "response_format")?.or(take_text(&mut given, "responseFormat")?);
        self.format = match format.as_deref() {
            None => None,
            Some("markdown") => Some(Format::Markdown),
            Some("json") => Some(Format::Json),
            Some(_) => {
                return Err(Error::invalid("`response_format` must be `markdown` or `json`"));
            }
        };
        let connection = if spec.takes_connection() {
            take_text(&mut given, "connection")?
        } else {
            spec.connection.clone()
        };
        if entry.takes_dry_run() {
            self.caller.rehearses |= take_flag(&mut given, "dry_run")?;
        }
        if entry.is_built_in {
            arguments::omit_blanks(spec, &mut given);
        }
        self.settle(given, connection.as_deref(), None)?;
        self.database.iter().try_for_each(|database| database.shared().admit(self.caller.subject()))
    }

    /// The same for the tool that `outer` uses, whose database it has unless it names its own.
    pub(super) fn admit_beneath(&mut self, outer: &Self, given: Arguments) -> Result<()> {
        let entry = Arc::clone(&self.entry);
        let pinned = entry.spec().connection.as_deref();
        self.engine.authorize_use(entry.spec(), &self.caller)?;
        let inherited = outer.database.as_ref().filter(|_| pinned.is_none());
        self.settle(given, pinned, inherited.map(|database| Arc::clone(database.shared())))
    }

    fn settle(
        &mut self,
        given: Arguments,
        connection: Option<&str>,
        inherited: Option<Arc<Database>>,
    ) -> Result<()> {
        let entry = Arc::clone(&self.entry);
        let spec = entry.spec();
        let checked = arguments::check(spec, given);
        // A pinned name is the operator's, so the caller's own database never stands in for it.
        // Its scopes were among the spec's.
        let caller = if spec.connection.is_some() { &Caller::operator() } else { &self.caller };
        let database = (!spec.offline)
            .then(|| inherited.map_or_else(|| self.engine.database(connection, caller), Ok))
            .transpose();
        self.database = database.as_ref().ok().cloned().flatten().map(|found| self.scoped(found));
        self.arguments = checked.map_err(Error::invalid)?;
        for param in &spec.params {
            let Some(claim) = &param.from_claim else { continue };
            let value = required_claim(self.claims(), claim)?.clone();
            // The checker's own words may repeat the value, which the caller need not know.
            let value = arguments::check_value(param, value).map_err(|_| {
                let ty = param.rules.ty.name();
                malformed_claim(claim, format_args!("`{}` takes no such {ty}", spec.name))
            })?;
            self.arguments.insert(param.name.clone(), value);
        }
        let Some(database) = database? else { return Ok(()) };
        if spec.access == Access::Write {
            database.check_writable()?;
        }
        Ok(())
    }
}

/// Removes an argument that every tool has. Null and `""` mean that it was left out.
fn take_text(given: &mut Arguments, name: &str) -> Result<Option<String>> {
    match given.shift_remove(name) {
        Some(Value::String(text)) => Ok(Some(text).filter(|text| !text.is_empty())),
        Some(Value::Null) | None => Ok(None),
        Some(_) => Err(Error::invalid(format!("`{name}` must be a string"))),
    }
}

/// The same for a boolean, which some clients send as text.
fn take_flag(given: &mut Arguments, name: &str) -> Result<bool> {
    match given.shift_remove(name).unwrap_or_default() {
        Value::Null => Ok(false),
        Value::Bool(is_set) => Ok(is_set),
        Value::String(text) if text == "true" || text == "false" => Ok(text == "true"),
        _ => Err(Error::invalid(format!("`{name}` must be true or false"))),
    }
}
