//! What of the catalogue one caller sees, and may use.

use std::collections::BTreeSet;
use std::sync::Arc;

use pgwright_language::model::{Access, Facility, Kind, Spec, Topic};

use super::caller::Caller;
use super::parts::Entry;
use super::{Engine, scopes};
use crate::config::Permission;
use crate::database::{Database, writes_disabled};
use crate::{Code, Error, Result, nearest};

impl Engine {
    /// What a caller can see and use of one kind, in order of name.
    pub fn listed(&self, kind: Kind, caller: &Caller) -> Vec<Arc<Entry>> {
        let catalogue = Arc::clone(&self.catalogue.borrow());
        let is_listed = |spec: &Spec| {
            spec.kind == kind
                && self.authorize(spec, caller).is_ok()
                && self.is_usable(spec, caller)
                && self.is_of_use(spec, caller)
        };
        catalogue.entries().filter(|entry| is_listed(entry.spec())).cloned().collect()
    }

    /// A tool or prompt that the caller may use, by its name.
    pub fn find(&self, kind: Kind, name: &str, caller: &Caller) -> Result<Arc<Entry>> {
        let entry =
            self.catalogue.borrow().get(name).filter(|entry| entry.spec().kind == kind).cloned();
        let Some(entry) = entry else {
            let what = if kind == Kind::Prompt { "prompt" } else { "tool" };
            let shown: String = name.chars().take(64).collect();
            let listed = self.listed(kind, caller);
            let names = listed.iter().map(|entry| entry.spec().name.as_str());
            let error = Error::invalid(format!("unknown {what} `{shown}`"));
            return Err(error.with_suggestions(&nearest(&shown, names)));
        };
        self.authorize(entry.spec(), caller)?;
        // Where another's connection allows writes, the call itself says what this caller lacks.
        if !self.is_usable(entry.spec(), &Caller::operator()) {
            return Err(writes_disabled(format!("`{name}` writes, and writes are switched off")));
        }
        Ok(entry)
    }

    /// The resource with this URI, if there is one. Fails if the caller may not read it.
    pub(crate) fn find_resource(&self, uri: &str, caller: &Caller) -> Result<Option<Arc<Entry>>> {
        let catalogue = Arc::clone(&self.catalogue.borrow());
        let found = catalogue.entries().find(|entry| entry.spec().uri.as_deref() == Some(uri));
        let Some(entry) = found else { return Ok(None) };
        self.authorize(entry.spec(), caller)?;
        // Any other trouble with its connection is for the read to report, and to audit.
        if entry.spec().connection.is_none()
            && let Err(error) = self.database(None, caller)
            && error.code == Code::NotAuthorized
        {
            return Err(error);
        }
        Ok(Some(Arc::clone(entry)))
    }

    /// Fails unless the caller has the scopes of a spec.
    pub(crate) fn authorize(&self, spec: &Spec, caller: &Caller) -> Result<()> {
        let needed = scopes::of_spec(&self.settings, spec, caller);
        scopes::require(caller, needed.iter().copied(), format_args!("`{}`", spec.name))
    }

    /// The same for a tool that another uses. It is not served through a toolset, so none counts.
    pub(crate) fn authorize_use(&self, spec: &Spec, caller: &Caller) -> Result<()> {
        let local = Caller { is_remote: false, ..caller.clone() };
        let needed = scopes::of_spec(&self.settings, spec, &local);
        scopes::require(caller, needed.iter().copied(), format_args!("`{}`", spec.name))
    }

    /// Whether the caller has a tool with which to name a database of its own.
    pub(super) fn can_connect(&self, caller: &Caller) -> bool {
        self.tool_that_shows(Topic::Handle, caller).is_some()
    }

    /// Whether scopes hide any spec or connection from the caller.
    pub(crate) fn hides_anything_from(&self, caller: &Caller) -> bool {
        let catalogue = Arc::clone(&self.catalogue.borrow());
        self.databases_for(caller).count() < self.databases.len()
            || catalogue.entries().any(|entry| self.authorize(entry.spec(), caller).is_err())
    }

    /// Whether the caller's call of this spec could reach a connection that allows writes.
    pub(crate) fn can_write(&self, spec: &Spec, caller: &Caller) -> bool {
        let usable = |database: &&Arc<Database>| {
            spec.connection.as_deref().is_none_or(|pinned| pinned == database.name())
        };
        // The flags also hold for a database that a caller names.
        let flagged = self.settings.defaults.permission >= Permission::Write
            && (self.databases.is_empty()
                || self.can_connect(caller)
                || !self.settings.db_hosts.is_empty());
        flagged && spec.connection.is_none()
            || self.databases_for(caller).filter(usable).any(|found| found.check_writable().is_ok())
    }

    /// Refuses a slip in `http.toolset_scopes`, which would leave the toolset open to everyone.
    pub(crate) fn check_toolset_scopes(&self) -> Result<()> {
        let Some(rules) = &self.settings.http.toolset_scopes else { return Ok(()) };
        let catalogue = Arc::clone(&self.catalogue.borrow());
        let served = catalogue.entries().flat_map(|entry| &entry.spec().toolsets);
        let known: Vec<_> = served
            .map(String::as_str)
            .chain(self.loading.compiled_toolsets.iter().copied())
            .collect();
        let Some(unknown) = rules.keys().find(|name| !known.contains(&name.as_str())) else {
            return Ok(());
        };
        let message = format!(
            "http.toolset_scopes names `{unknown}`, and no spec that is served is in that toolset"
        );
        Err(Error::new(Code::ConfigError, message)
            .with_hint(pgwright_language::suggest(unknown, BTreeSet::from_iter(known))))
    }

    /// Whether a call of this caller's could mean more than one database.
    pub(crate) fn has_choice_of_database(&self, caller: &Caller) -> bool {
        self.databases_for(caller).count() > 1 || self.can_connect(caller)
    }

    /// Whether the server has what a tool is for, or the operator asked for the tool all the same.
    fn is_of_use(&self, spec: &Spec, caller: &Caller) -> bool {
        let is_served = match spec.listed_with {
            None => true,
            Some(Facility::EmbeddingModel) => self.embedder.has_model(),
            Some(Facility::SeveralConnections) => self.has_choice_of_database(caller),
        };
        let names_it = |toolset: &String| {
            toolset == "all" || toolset != "default" && spec.toolsets.contains(toolset)
        };
        is_served || self.settings.toolsets.iter().any(names_it)
    }

    fn is_usable(&self, spec: &Spec, caller: &Caller) -> bool {
        spec.access == Access::Read || self.can_write(spec, caller)
    }
}
