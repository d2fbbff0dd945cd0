//! Opens a pool's sessions, and makes a used one fit for its next call.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use deadpool::managed::{self, Metrics, RecycleError, RecycleResult};
use pgwright_postgres::Encoding;
use pgwright_postgres::result::only;
use pgwright_postgres::wire::{Notices, Session};

use super::baseline::Baseline;
use super::control;
use crate::config::ConnectionSettings;
use crate::result::Table;
use crate::sql::Statement;
use crate::{Code, Error, Result};

/// The time allowed for pgwright's own statements that open or tidy a session.
const HOUSEKEEPING_TIME: Duration = Duration::from_secs(10);

pub(super) struct Connector {
    pub settings: Arc<ConnectionSettings>,
    /// Counts the times that a session was lost. Those opened before are not trusted again.
    losses: AtomicU64,
}

/// A session, with what the pool knows of it.
pub(super) struct Pooled {
    pub session: Session,
    /// `None` until it has been asked, which the inspection of the role does on its way.
    pub baseline: Option<Baseline>,
    /// Whether it holds the connection's settings, as only a direct session may.
    pub is_pinned: bool,
    /// The only tables whose counters its earlier writes can have moved, if that is known.
    pub written: Option<Vec<u32>>,
    losses_before: u64,
}

impl Connector {
    pub fn new(settings: Arc<ConnectionSettings>) -> Self {
        Self { settings, losses: AtomicU64::new(0) }
    }

    /// What silenced one session, such as a failover or a NAT, has probably silenced them all.
    pub fn distrust_sessions(&self) {
        self.losses.fetch_add(1, Ordering::Relaxed);
    }

    /// A session of its own, outside the pool.
    pub async fn connect(&self) -> Result<Session> {
        self.settings.target.connect().await.map(Session::new).map_err(|cause| {
            let mut error = Error::new(Code::ConnectionUnavailable, cause.to_string());
            error.sqlstate = cause.sqlstate().map(str::to_owned);
            error
        })
    }
}

impl Pooled {
    /// Takes in the answer to [`Baseline::question`].
    pub fn learn_baseline(&mut self, answer: &Table, settings: &ConnectionSettings) -> Result<()> {
        let baseline = Baseline::read(answer)?;
        self.session.direct = baseline.is_greeter && !settings.pooler;
        if let Some(name) = settings.target.client_encoding().filter(|_| baseline.is_sql_ascii) {
            self.session.encoding = Encoding::named(name).ok_or_else(|| {
                let message = format!("`client_encoding={name}` cannot be used with SQL_ASCII");
                Error::new(Code::ConfigError, message)
                    .with_hint("Use UTF8 or a single-byte encoding, such as LATIN1 or WIN1252.")
            })?;
        }
        self.baseline = Some(baseline);
        Ok(())
    }
}

impl managed::Manager for Connector {
    type Type = Pooled;
    type Error = Error;

    fn create(&self) -> impl Future<Output = Result<Pooled>> + Send {
        // Boxed, or every call's future would carry the state of a TLS handshake.
        Box::pin(async {
            let session = self.connect().await?;
            let losses_before = self.losses.load(Ordering::Relaxed);
            Ok(Pooled { session, baseline: None, is_pinned: false, written: None, losses_before })
        })
    }

    async fn recycle(&self, pooled: &mut Pooled, _: &Metrics) -> RecycleResult<Error> {
        let session = &mut pooled.session;
        if pooled.losses_before != self.losses.load(Ordering::Relaxed) || !session.is_alive() {
            return Err(RecycleError::message("the connection may be lost"));
        }
        if std::mem::take(&mut session.soiled) && session.direct {
            let discard = control::DISCARD.clone().unprepared();
            Box::pin(housekeep(session, &[&discard]))
                .await
                .inspect_err(|_| self.distrust_sessions())?;
            session.forget_prepared();
            pooled.is_pinned = false;
        }
        Ok(())
    }
}

/// Runs statements that take no time, and gives the last one's result.
pub(super) async fn housekeep(session: &mut Session, statements: &[&Statement]) -> Result<Table> {
    let mut notices = Notices::default();
    let running = session.run(statements, None, &mut notices);
    match tokio::time::timeout(HOUSEKEEPING_TIME, running).await {
        Ok(outcome) => outcome.map_err(|failure| failure.error).and_then(only),
        Err(_) => Err(Error::new(
            Code::ConnectionUnavailable,
            "the server accepted the connection, but does not answer",
        )),
    }
}
