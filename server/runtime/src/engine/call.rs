//! One call under way: what a hook is given.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use pgwright_language::model::{Arguments, Format, Spec};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::caller::Caller;
use super::parts::{Call, Engine, Entry};
use crate::config::{Claims, Limits, Permission};
use crate::database::{Database, ScopedDatabase};
use crate::embeddings::ScopedEmbedder;
use crate::gate::masks::Lens;
use crate::gate::{self, Gated, Pattern};
use crate::lock;
use crate::result::{Output, Table};
use crate::sql::{Bind, Predicate, Statement};
use crate::{Error, Result};

impl Call {
    pub(super) fn new(engine: &Arc<Engine>, entry: Arc<Entry>, caller: Caller) -> Self {
        let (format, engine) = (None, Arc::clone(engine));
        Self {
            engine,
            entry,
            caller,
            arguments: Arguments::new(),
            format,
            database: None,
            trace: Arc::default(),
            route: Arc::default(),
            outlet: None,
        }
    }

    /// A call that no caller made, for trying a spec's SQL on a database.
    pub(crate) fn trial(engine: &Arc<Engine>, spec: Spec, database: Arc<Database>) -> Self {
        let call = Self::new(engine, Arc::new(Entry::loaded(spec)), Caller::default());
        let claimed = ScopedDatabase::new(Arc::clone(&database), engine.settings.claims.as_deref());
        let database = if claimed.authorize().is_ok() { claimed } else { database.for_operator() };
        Self { database: Some(call.under_spec(database)), ..call }
    }

    /// The database as this call's caller sees it, under its spec's timeout and settings.
    pub(super) fn scoped(&self, database: Arc<Database>) -> ScopedDatabase {
        self.under_spec(ScopedDatabase::new(database, self.claims()))
    }

    /// Those of the caller's token, or else those of `--claim`.
    pub(super) fn claims(&self) -> Option<&Claims> {
        self.caller.claims.as_deref().or(self.engine.settings.claims.as_deref())
    }

    fn under_spec(&self, mut scoped: ScopedDatabase) -> ScopedDatabase {
        scoped = scoped.with_record(self.route.client.statements.clone()).with_lens(self.lens());
        self.with_own_settings(scoped)
    }

    /// The database under the timeout and the settings of this call's spec.
    pub(super) fn with_own_settings(&self, mut scoped: ScopedDatabase) -> ScopedDatabase {
        let spec = self.spec();
        if let Some(ms) = spec.timeout_ms {
            scoped = scoped.with_timeout(Duration::from_millis(ms.into()));
        }
        spec.settings.iter().fold(scoped, |scoped, (name, value)| scoped.with_setting(name, value))
    }

    /// A spec that runs its caller's statements shows credentials no more than `run_query` does.
    fn lens(&self) -> Lens {
        let spec = self.spec();
        if self.entry.is_built_in || spec.reveals.is_empty() && self.takes_statement() {
            return Lens::BuiltIn;
        }
        Lens::Spec(spec.reveals.iter().filter_map(|name| Pattern::column(name).ok()).collect())
    }

    /// The engine that runs the call.
    pub fn engine(&self) -> &Arc<Engine> {
        &self.engine
    }

    /// Who is calling.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// The tool's spec.
    pub fn spec(&self) -> &Spec {
        self.entry.spec()
    }

    /// The checked arguments, with their defaults.
    pub fn arguments(&self) -> &Arguments {
        &self.arguments
    }

    /// The arguments as the tool's generated struct.
    pub fn typed_arguments<A: DeserializeOwned>(&self) -> Result<A> {
        A::deserialize(&self.arguments).map_err(Error::internal)
    }

    /// The format that the reply will have.
    pub fn format(&self) -> Format {
        self.format.unwrap_or(self.spec().format)
    }

    /// The call's database. Only an `offline` tool has none.
    pub fn database(&self) -> Result<&ScopedDatabase> {
        self.database
            .as_ref()
            .ok_or_else(|| Error::internal("an offline tool asked for its database"))
    }

    /// The limits of the reply.
    pub fn limits(&self) -> Limits {
        self.database
            .as_ref()
            .map_or(self.engine.settings.defaults.limits, |database| database.settings.limits)
    }

    /// Runs statements on one snapshot, read-only and in one round trip.
    pub async fn read(&self, statements: Vec<Statement>) -> Result<Vec<Table>> {
        self.database()?.read(statements).await
    }

    /// Runs one statement read-only.
    pub async fn fetch(&self, statement: Statement) -> Result<Table> {
        self.read(vec![statement]).await.and_then(crate::database::only)
    }

    /// Runs one statement read-only, and gives its rows with the server's notices.
    pub async fn show(&self, statement: Statement) -> Result<Output> {
        let (tables, notices) =
            self.database()?.begin_read().await?.finish_with(vec![statement]).await?;
        Ok(Output { notices, ..crate::database::only(tables)?.into() })
    }

    /// Gates a caller's statement, and binds `params` to its `$n` or `?` placeholders.
    pub fn gate(&self, sql: &str, params: &[Value], permission: Permission) -> Result<Gated> {
        self.gate_unbound(sql, !params.is_empty(), permission)?
            .bind(params.iter().map(Bind::from_json).collect())
    }

    /// Gates a caller's statement. With `numbered`, a `?` in a value's place is a parameter.
    pub fn gate_unbound(&self, sql: &str, numbered: bool, permission: Permission) -> Result<Gated> {
        self.note_sql(sql);
        gate::statement(sql, numbered, permission, &self.database()?.settings.policy)
    }

    /// Gates a caller's expression.
    pub fn predicate(&self, expression: &str) -> Result<Predicate> {
        gate::predicate(expression, &self.database()?.settings.policy)
    }

    /// The source of embeddings, as this caller uses it. Use it while no transaction is open.
    pub fn embedder(&self) -> Result<ScopedEmbedder<'_>> {
        Ok(self.engine.embedder().scoped((self.database()?.key(), self.caller.subject())))
    }

    /// Tells the client how far the call has come. `done` must grow, or the report is dropped.
    ///
    /// `message` is formatted only if the client listens, so pass `format_args!`.
    pub fn progress(&self, done: u64, total: Option<u64>, message: impl Display) {
        self.route.progress(done, total, &message);
    }

    /// Whether the client listens, for progress that takes work to find out.
    pub fn wants_progress(&self) -> bool {
        self.route.client.progress.is_some()
    }

    /// Awaits a `COMMIT`. From here on a cancel lets the call finish, since it could not undo it.
    pub async fn committing<T>(&self, commit: impl Future<Output = T>) -> T {
        self.route.note_commit();
        commit.await
    }

    /// Gives the audit log the SQL of this call. Further statements are added to it.
    pub fn note_sql(&self, sql: &str) {
        lock(&self.trace).sql.push(sql);
    }

    /// Gives the audit log the number of rows that this call changed.
    pub fn note_rows_affected(&self, rows: u64) {
        lock(&self.trace).rows_affected = Some(rows);
    }
}
