//! Which connections one caller sees, and which of them a call means.

use std::fmt;
use std::sync::Arc;

use pgwright_language::model::Topic;

use super::caller::Caller;
use super::{Engine, scopes};
use crate::database::Database;
use crate::{Code, Error, Result, nearest};

impl Engine {
    /// All the operator's connections, in the order of the config. Show a caller only its own.
    pub fn databases(&self) -> &[Arc<Database>] {
        &self.databases
    }

    /// The operator's connections whose scopes the caller has.
    pub fn databases_for(&self, caller: &Caller) -> impl Iterator<Item = &Arc<Database>> {
        let is_open = |scopes: &[String]| scopes.iter().all(|scope| caller.has_scope(scope));
        self.databases.iter().filter(move |database| is_open(&database.settings.scopes))
    }

    /// The connection that a call means: the one that it names, else the caller's own, else the
    /// only one that the caller sees, else the one called `default`.
    pub fn database(&self, name: Option<&str>, caller: &Caller) -> Result<Arc<Database>> {
        let own = self.own_database(caller)?;
        if let Some(own) = own.filter(|own| name.is_none_or(|name| name == own.name())) {
            return Ok(own);
        }
        let named = |name: &str| self.databases.iter().find(|database| database.name() == name);
        let mut seen = self.databases_for(caller);
        let found = match (name, seen.next(), seen.next()) {
            (Some(name), ..) => match named(name) {
                None if let Some(found) = self.caller_databases.by_handle(caller, name)? => {
                    return Ok(found);
                }
                found => found,
            },
            (None, Some(only), None) => Some(only),
            (None, Some(_), Some(_)) => {
                self.databases_for(caller).find(|found| found.name() == "default")
            }
            // The refusal says which scopes would open one.
            (None, None, _) => named("default").or(self.databases.first()),
        };
        let found = found.ok_or_else(|| self.no_such_connection(name, caller))?;
        let needed = found.settings.scopes.iter().map(String::as_str);
        let what = fmt::from_fn(|out| match name {
            Some(name) => write!(out, "the connection `{name}`"),
            None => out.write_str("the connection"),
        });
        scopes::require(caller, needed, what)?;
        Ok(Arc::clone(found))
    }

    /// The database that a caller's calls use because it said so, with `connect_db` or in headers.
    pub fn own_database(&self, caller: &Caller) -> Result<Option<Arc<Database>>> {
        self.caller_databases.own(caller)
    }

    fn no_such_connection(&self, name: Option<&str>, caller: &Caller) -> Error {
        let unknown = |message: &str| Error::new(Code::UnknownConnection, message);
        if self.databases.is_empty() {
            let error = unknown("no database is configured");
            if let Some(tool) = self.tool_that_shows(Topic::Handle, caller) {
                return error.with_hint(format!(
                    "Call {tool}, and set `connection` to the handle that it gives."
                ));
            }
            // Most clients hide standard error, where it says what was passed over.
            let mut hint = "The operator can pass a URL, set DATABASE_URL, or write a config with `pgwright init`.".to_owned();
            hint.extend(self.settings.warnings.iter().map(|warning| format!(" {warning}.")));
            return error.with_hint(hint);
        }
        let names: Vec<_> = self.databases_for(caller).map(|database| database.name()).collect();
        let error = match name {
            // Such a name may be a URL with its password.
            Some(name) if name.contains([':', '=']) => {
                unknown("`connection` takes a name, not a URL")
            }
            Some(name) => unknown(&format!("there is no connection `{name}`"))
                .with_suggestions(&nearest(name, names.iter().copied())),
            None => Error::invalid("there are several connections"),
        };
        match names.as_slice() {
            [] => error.with_hint("Every connection needs a scope that this caller lacks."),
            names => error.with_hint(format!("Set `connection` to one of: {}.", names.join(", "))),
        }
    }
}
