//! Sends a statement that PostgreSQL will not run inside a transaction.
//!
//! Invariant: it runs under the call's role and settings, or not at all, and never without a limit
//! on its time.

use std::time::{Duration, Instant};

use crate::database::advice::{self, Timing};
use crate::database::control::Extent;
use crate::database::opening::Opening;
use crate::database::timeouts;
use crate::database::transaction::Transaction;
use crate::result::Table;
use crate::sql::Statement;
use crate::{Code, Error, Reason, Result};

/// How long past its limit a statement that the server should have stopped is waited for.
const GRACE: Duration = Duration::from_secs(2);

impl Transaction<'_> {
    /// Fails if the statement could not have the settings that it needs. A pooler keeps them only
    /// within a transaction.
    pub(super) fn check_can_run_alone(&self, needs_lock_timeout: bool) -> Result<()> {
        let (database, settings) = (self.database, &self.database.settings);
        let has_settings = settings.search_path.is_some()
            || settings.session.is_some()
            || !settings.target.settings().is_empty()
            || !database.local_settings.is_empty();
        if self.lease.direct || !has_settings && !needs_lock_timeout {
            return Ok(());
        }
        let message =
            "this runs outside a transaction, where a pooler cannot keep the call's settings";
        Err(Error::refused(Reason::DisallowedStatement, message)
            .with_hint("It needs a person, or a connection that goes to PostgreSQL directly."))
    }

    /// Ends the transaction, and then runs the statement on its session. Without a `lock_timeout`
    /// it waits for locks as long as it may run.
    pub(super) async fn run_alone(
        &mut self,
        statement: Statement,
        lock_timeout: Option<Duration>,
    ) -> Result<Table> {
        self.restart().await?;
        let lock_timeout = lock_timeout.map_or("0".to_owned(), timeouts::milliseconds);
        let patient =
            self.database.clone().with_timeout(self.database.settings.writes.maintenance_timeout);
        let patient = patient.with_setting(timeouts::LOCK, &lock_timeout);
        let opening = Opening { database: &patient, ..self.settings()? };
        let (limit, is_direct) = (opening.statement_timeout(), self.lease.direct);
        let settings =
            if is_direct { opening.pin_call(Extent::Session, true, None)? } else { Vec::new() };
        // The session is reset before its next use.
        self.lease.soiled = true;
        let (started, interruption) = (Instant::now(), self.database.shared.interruption());
        let running = async {
            self.lease.run(&settings.iter().collect::<Vec<_>>(), None, &mut self.notices).await?;
            self.lease.run(&[&statement.unprepared()], None, &mut self.notices).await
        };
        // Behind a pooler the limit is kept by the cancel that the lease sends when it ends.
        let patience = if is_direct { limit + GRACE } else { limit };
        let error = match interruption
            .run_until_cancelled(tokio::time::timeout(patience, running))
            .await
        {
            Some(Ok(Ok(tables))) => return pgwright_postgres::result::only(tables),
            Some(Ok(Err(failure))) => failure.error,
            Some(Err(_)) => Error::new(Code::QueryTimeout, "the statement ran out of time"),
            None => Error::new(Code::ConnectionUnavailable, "the call was stopped by `reconnect`"),
        };
        let mut error = advice::advise(
            error,
            Timing { taken: started.elapsed(), limit, is_deadline: true },
            true,
        );
        Box::pin(self.withhold_detail(&mut error, None)).await;
        if error.code == Code::QueryTimeout {
            let limit = limit.as_millis();
            (error.hint, error.missing) = (None, None);
            error = error.with_hint(format!("The limit is {limit} ms: `maintenance_timeout_ms`, or the role's own `statement_timeout` if that is lower."));
        }
        Err(error)
    }
}
