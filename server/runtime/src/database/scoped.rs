//! A database as one call sees it.
//!
//! Invariant: a statement runs only through a [`ScopedDatabase`], so a call's lookups, hints and
//! SQL all run under the same settings.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::identity::Identity;
use super::profile::{Extension, Profile};
use super::shapes::Outlook;
use super::shared::Database;
use crate::config::{Claims, ConnectionSettings};
use crate::gate::masks::Lens;
use crate::sql::Statement;
use crate::{Code, Error, Result, lock};

/// One call's route to its database.
#[derive(Clone)]
pub struct ScopedDatabase {
    pub(super) shared: Arc<Database>,
    /// The operator's rules for the connection.
    pub settings: Arc<ConnectionSettings>,
    /// Replaces the connection's statement timeout.
    pub(super) timeout: Option<Duration>,
    /// PostgreSQL's settings, by name, for each transaction.
    pub(super) local_settings: Vec<(String, String)>,
    /// `None` where the connection has no `session`, and an error for a caller whom it refuses.
    identity: Result<Option<Arc<Identity>>>,
    /// Which of the connection's rules hold.
    lens: Lens,
    /// What the reply must say, whichever statement or hook came upon it.
    remarks: Arc<Mutex<Vec<String>>>,
    /// What makes the rows of a view that the call has read differ in each call.
    pub(crate) chance: Arc<OnceLock<String>>,
    record: Option<StatementRecord>,
}

/// The statements of a call in order, without pgwright's guards and settings, for a person to read.
pub type StatementRecord = Arc<Mutex<Vec<Statement>>>;

/// All that decides what a scope can see. Whatever is remembered of a database is keyed by it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScopeKey {
    database: u64,
    identity: Option<Arc<Identity>>,
    local_settings: Vec<(String, String)>,
    lens: Lens,
}

impl Database {
    /// The route of a command that the operator runs. A tool has its call's, and never this.
    pub fn for_operator(self: &Arc<Self>) -> ScopedDatabase {
        let identity =
            self.settings.session.as_ref().map(|rules| Arc::new(Identity::of_operator(rules)));
        ScopedDatabase { identity: Ok(identity), ..ScopedDatabase::new(Arc::clone(self), None) }
    }
}

impl ScopedDatabase {
    /// The route of a caller with these claims.
    pub(crate) fn new(shared: Arc<Database>, claims: Option<&Claims>) -> Self {
        let settings = Arc::clone(&shared.settings);
        let identity = settings
            .session
            .as_ref()
            .map(|rules| Identity::of_caller(rules, claims).map(Arc::new))
            .transpose();
        Self {
            shared,
            settings,
            timeout: None,
            identity,
            local_settings: Vec::new(),
            lens: Lens::BuiltIn,
            remarks: Arc::default(),
            chance: Arc::default(),
            record: None,
        }
    }

    /// The same as another of the roles that the connection's `session` allows.
    pub(crate) fn with_role(mut self, role: &str) -> Self {
        if let Ok(Some(identity)) = &mut self.identity {
            Arc::make_mut(identity).role = Some(role.to_owned());
        }
        self
    }

    /// The same, with another statement timeout.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// The same, with one of PostgreSQL's settings for each transaction.
    #[must_use]
    pub fn with_setting(mut self, name: &str, value: &str) -> Self {
        self.local_settings.push((name.to_owned(), value.to_owned()));
        self
    }

    /// The same, under the rules that hold for one kind of tool.
    #[must_use]
    pub fn with_lens(self, lens: Lens) -> Self {
        Self { lens, ..self }
    }

    /// The same, adding each statement that it runs to a record.
    #[must_use]
    pub fn with_record(self, record: Option<StatementRecord>) -> Self {
        Self { record, ..self }
    }

    pub(super) fn record(&self, statements: &[Statement]) {
        self.record.iter().for_each(|record| lock(record).extend_from_slice(statements));
    }

    /// The connection's name.
    pub fn name(&self) -> &str {
        &self.settings.name
    }

    /// The pool and the status, which all calls share.
    pub fn shared(&self) -> &Arc<Database> {
        &self.shared
    }

    /// The key under which to remember what this scope has read.
    pub fn key(&self) -> ScopeKey {
        ScopeKey {
            database: self.shared.serial,
            identity: self.identity.clone().unwrap_or_default(),
            local_settings: self.local_settings.clone(),
            lens: self.lens.clone(),
        }
    }

    pub(super) fn outlook(&self) -> Outlook {
        let identity = self.identity().ok().flatten();
        let setting = |name: &str| {
            let all = self
                .local_settings
                .iter()
                .chain(identity.into_iter().flat_map(|own| &own.settings));
            all.rev()
                .find(|(own, _)| own.eq_ignore_ascii_case(name))
                .map(|(_, value)| value.clone())
        };
        Outlook {
            role: identity.and_then(|own| own.role.clone()).or_else(|| setting("role")),
            search_path: setting("search_path"),
            lens: self.lens.clone(),
        }
    }

    /// What is known of the role and the server. Fails for a connection that is unsafe.
    pub async fn profile(&self) -> Result<Arc<Profile>> {
        let role = self.identity()?.and_then(|identity| identity.role.as_deref());
        let profile = self.shared.profile().await?;
        profile.check_caller(role, &self.settings).map(|()| profile)
    }

    /// Fails for a caller who lacks what the connection's `session` needs.
    pub(crate) fn authorize(&self) -> Result<()> {
        self.identity().map(drop)
    }

    pub(super) fn identity(&self) -> Result<Option<&Identity>> {
        self.identity.as_ref().map(Option::as_deref).map_err(Error::clone)
    }

    /// An extension that a tool cannot do without. One installed a moment ago is found.
    pub async fn require_extension(&self, name: &str) -> Result<Extension> {
        if let Some(extension) = self.profile().await?.extension(name) {
            return Ok(extension.clone());
        }
        self.shared.inspect().await?.extension(name).cloned().ok_or_else(|| {
            let preload = if name == "pg_stat_statements" {
                ", add it to shared_preload_libraries and restart"
            } else {
                ""
            };
            Error::new(
                Code::ExtensionMissing,
                format!("the extension `{name}` is not installed in this database"),
            )
            .with_hint(format!("The operator can run CREATE EXTENSION {name}{preload}."))
        })
    }

    /// Adds a notice to the call's reply, unless it has that one.
    pub fn remark(&self, notice: impl Into<String>) {
        let (notice, mut remarks) = (notice.into(), lock(&self.remarks));
        if !remarks.contains(&notice) {
            remarks.push(notice);
        }
    }

    /// The notices for the reply.
    pub fn take_remarks(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.remarks))
    }
}
