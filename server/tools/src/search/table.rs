//! One call's access to its table, whose description is remembered between calls.
//!
//! Invariant: no answer rests on an outdated description. A remembered one is checked in the same
//! round trip as the first statements that use it, so remembering costs no round trip of its own.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::memory::{Described, Memory, Name, Unembedded};
use super::request::Target;
use super::source::{DESCRIBE, Shape, Source};
use pgwright_runtime::config::Limits;
use pgwright_runtime::database::{Extension, Profile, ScopedDatabase, only};
use pgwright_runtime::embeddings::ScopedEmbedder;
use pgwright_runtime::engine::Call;
use pgwright_runtime::lock;
use pgwright_runtime::result::Table;
use pgwright_runtime::sql::Statement;
use pgwright_runtime::{Code, Error, Result};

/// The fingerprint does not see an index that is built on one partition alone.
const LIFETIME: Duration = Duration::from_secs(30);

/// What a search or a vector write runs with.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    /// Where the table is.
    pub database: &'c ScopedDatabase,
    /// What earlier searches learnt.
    pub memory: &'c Memory,
    /// How much of a result is kept.
    pub limits: Limits,
    /// Turns text into vectors.
    pub embedder: ScopedEmbedder<'c>,
}

impl<'c> Context<'c> {
    /// That of a tool's call.
    pub(super) fn of(call: &'c Call, memory: &'c Memory) -> Result<Self> {
        let embedder =
            call.engine().embedder().scoped((call.database()?.key(), call.caller().subject()));
        Ok(Self { database: call.database()?, memory, limits: call.limits(), embedder })
    }
}

/// The table that a call works on, and the way to read it.
pub(super) struct SearchedTable<'c> {
    pub context: Context<'c>,
    pub profile: Arc<Profile>,
    described: Arc<Described>,
    confirmed: AtomicBool,
}

impl<'c> SearchedTable<'c> {
    /// Looks the table up now.
    pub async fn open(context: Context<'c>, target: Target<'_>) -> Result<Self> {
        let database = context.database;
        let (found, shape, masks) =
            database.relation_with_protections(target.schema, target.table, DESCRIBE).await?;
        let dropped =
            || Error::new(Code::ObjectNotFound, format!("{} was just dropped", found.name));
        let mut shape: Shape =
            serde_json::from_str(&shape.ok_or_else(dropped)?).map_err(Error::internal)?;
        let profile = database.profile().await?;
        // The coordinator of Citus holds none of a distributed table's pages.
        shape.pages = shape.pages.filter(|_| !shape.is_in_citus);
        shape.is_protected = masks.is_protected();
        for column in &mut shape.columns {
            let own = masks.protections().find(|(name, _)| *name == column.name.name());
            column.protection = own.map(|(_, protection)| protection.clone());
        }
        let source = Source { oid: found.oid, schema: found.schema, name: found.name, shape };
        let described = Arc::new(Described { source, gaps: Mutex::default(), at: Instant::now() });
        lock(&context.memory.sources).put(target.key(context), Arc::clone(&described));
        Ok(Self { context, profile, described, confirmed: true.into() })
    }

    /// The table as an earlier call found it. If the work then fails, ask [`Self::is_outdated`].
    pub async fn recall(context: Context<'c>, target: Target<'_>) -> Result<Option<Self>> {
        let described = lock(&context.memory.sources).get(&target.key(context)).cloned();
        let Some(described) = described.filter(|described| described.at.elapsed() < LIFETIME)
        else {
            return Ok(None);
        };
        let profile = context.database.profile().await?;
        Ok(Some(Self { context, profile, described, confirmed: false.into() }))
    }

    /// Whether a change to the table may be the cause of this error.
    pub async fn is_outdated(&self, error: &Error) -> bool {
        !matches!(
            error.code,
            Code::QueryTimeout | Code::ConnectionUnavailable | Code::ConnectionPoolExhausted
        ) && !self.confirmed.load(Ordering::Relaxed)
            && self.read(Vec::new()).await.is_err()
    }

    pub fn source(&self) -> &Source {
        &self.described.source
    }

    /// An extension that the call has already required.
    pub fn extension(&self, name: &str) -> Result<&Extension> {
        self.profile.extension(name).ok_or_else(|| Error::internal("an extension was just dropped"))
    }

    /// See [`Described::gaps`].
    pub fn gaps(&self) -> &Mutex<HashMap<String, Unembedded>> {
        &self.described.gaps
    }

    /// Whether its rows may lie on other servers, to which not every statement can be sent.
    pub fn may_be_distributed(&self) -> bool {
        self.profile.is_cloudberry() || self.source().shape.is_in_citus
    }

    /// Whether some of its pages are a fair sample. A policy may hide every row of those, and
    /// which rows they hold depends on the size of masked values.
    pub fn can_be_sampled(&self) -> bool {
        let source = self.source();
        let is_hiding = source.hides_rows() || source.shape.is_protected;
        source.has_pages() && !is_hiding && !self.may_be_distributed()
    }

    /// Runs statements in one round trip and one transaction, which has ended when this returns.
    pub async fn read(&self, mut statements: Vec<Statement>) -> Result<Vec<Table>> {
        let database = self.context.database;
        if self.confirmed.load(Ordering::Relaxed) {
            return database.read(statements).await;
        }
        statements.insert(0, self.source().fingerprint());
        let mut tables = database.read(statements).await?.into_iter();
        if tables.next().as_ref().and_then(first_cell) != Some(&self.source().shape.fingerprint) {
            return Err(Error::internal("the table has changed"));
        }
        self.confirmed.store(true, Ordering::Relaxed);
        Ok(tables.collect())
    }

    /// Runs one statement, planned for its own values.
    pub async fn fetch(&self, statement: Statement) -> Result<Table> {
        self.read(vec![statement.unprepared()]).await.and_then(only)
    }
}

impl Target<'_> {
    fn key(&self, context: Context<'_>) -> Name {
        (context.database.key(), self.schema.map(str::to_owned), self.table.to_owned())
    }
}

/// The statement whose rows are the lines of another's plan.
pub(super) fn explained(statement: Statement) -> Statement {
    statement.prefixed("EXPLAIN (VERBOSE, COSTS OFF) ").own().unprepared()
}

fn first_cell(table: &Table) -> Option<&str> {
    table.rows().next()?.text(0)
}
