//! Leaves one audit line, one span and one count in the metrics, however a call ends.

use std::time::Instant;

use serde_json::Value;

use super::Call;
use crate::lock;
use crate::render::{Presentation, Rendered};
use crate::telemetry::Span;
use crate::{Code, Result, audit};

/// Arguments that the audit log never shows, in any mode.
/// `connection` may hold a handle from `connect_db`, or a URL passed by mistake.
const SECRET_ARGUMENTS: &[&str] = &["password", "connection"];

/// Writes the audit entry when it is dropped, so that a cancelled call leaves one too.
pub(super) struct Audited {
    pub call: Call,
    started: Instant,
    pub outcome: Option<Result<Rendered>>,
}

impl Audited {
    pub fn new(call: Call) -> Self {
        Self { call, started: Instant::now(), outcome: None }
    }

    pub fn presentation(&self) -> Presentation<'_> {
        let call = &self.call;
        let pages = call.spec().paging.is_some() || call.spec().param("offset").is_some();
        Presentation {
            format: call.format(),
            limits: call.limits(),
            connection: call.database.as_ref().map(|database| database.name()),
            duration: self.started.elapsed(),
            offset: pages
                .then(|| call.arguments.get("offset").and_then(Value::as_u64).unwrap_or(0)),
            takes_sql: call.entry.is_built_in || call.takes_statement(),
        }
    }
}

impl Drop for Audited {
    fn drop(&mut self) {
        let (call, trace) = (&self.call, lock(&self.call.trace));
        let rendered = self.outcome.as_ref().and_then(|outcome| outcome.as_ref().ok());
        let error = self.outcome.as_ref().and_then(|outcome| outcome.as_ref().err());
        // Only the end of the process drops a call that is committing.
        let (unfinished, is_outcome_unknown) = match &self.outcome {
            None if call.route.has_sent_commit() => (Some(Code::OutcomeUnknown), true),
            None => (Some(Code::Cancelled), false),
            Some(_) => (None, error.is_some_and(|error| error.is_outcome_unknown)),
        };
        let approval = lock(&call.route.approval);
        let approval = approval.verdict.map(|verdict| audit::Approval {
            id: approval.ticket.as_ref().map(|ticket| ticket.id.as_str()),
            answer: verdict.name(),
            by: person(call),
            client: call.route.client.name.as_deref(),
            effect: approval.ticket.as_ref().map(|ticket| serde_json::json!(ticket.effect)),
        });
        let error_code = unfinished.or(error.map(|error| error.code)).map(Code::name);
        let span = Span {
            parents: &call.caller.spans,
            name: &call.spec().name,
            uri: call.spec().uri.as_deref(),
            connection: call.database.as_ref().map(|database| database.name()),
            duration: self.started.elapsed(),
            rows_returned: rendered.map(|rendered| rendered.rows as u64),
            rows_affected: trace.rows_affected,
            error_code,
            sqlstate: error.and_then(|error| error.sqlstate.as_deref()),
            approval: approval.as_ref().map(|approval| approval.answer),
        };
        let claims = call.engine.settings.audit.claims.iter();
        let entry = audit::Entry {
            tool: span.name,
            connection: span.connection,
            caller: call.caller.name.as_deref(),
            claims: claims
                .filter_map(|name| Some((name.as_str(), call.caller.claim(name)?)))
                .collect(),
            arguments: &call.arguments,
            secret_arguments: SECRET_ARGUMENTS,
            sql: &trace.sql,
            duration: span.duration,
            rows_returned: span.rows_returned,
            rows_affected: span.rows_affected,
            truncated_rows: rendered.is_some_and(|rendered| rendered.cut_by_rows),
            truncated_bytes: rendered.is_some_and(|rendered| rendered.cut_by_bytes),
            error_code,
            sqlstate: span.sqlstate,
            is_outcome_unknown,
            approval,
            trace_id: call.engine.telemetry.as_ref().map(|telemetry| telemetry.record(&span)),
        };
        call.engine.audit.tool_call(&entry);
        let audit::Entry { tool, connection, caller, duration, error_code, .. } = entry;
        tracing::debug!(tool, connection, caller, ?duration, error_code, "a call ended");
        if let Some(metrics) = call.engine.metrics.get() {
            metrics.record(tool, error_code, duration);
        }
    }
}

/// Who answers a question: whoever signed in, or else the user who runs this process.
fn person(call: &Call) -> Option<String> {
    let variable = |name| call.engine.settings.environment.get(name);
    let local = || variable("USER").or_else(|| variable("LOGNAME"));
    call.caller.name.clone().or_else(|| local().filter(|_| !call.caller.is_remote))
}
