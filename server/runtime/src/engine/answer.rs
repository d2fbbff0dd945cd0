//! Takes a call from its raw arguments to its reply, and audits it however it ends.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pgwright_codegen::arguments;
use pgwright_codegen::model::{Access, Arguments, Format};
use serde_json::Value;

use super::{Call, Caller, Engine, Entry, Reach};
use crate::locking::lock;
use crate::render::{self, Rendered, Setting};
use crate::result::Output;
use crate::{Error, Result, audit};

/// Arguments that the audit log never shows, in any mode.
/// `connection` may hold a handle from `connect_db`, or a URL passed by mistake.
const SECRET_ARGUMENTS: &[&str] = &["password", "connection"];

/// A tool's answer.
#[derive(Clone, Debug)]
pub struct Reply {
    /// The result or the error, in the call's format.
    pub text: String,
    /// Why the call failed, if it did.
    pub error: Option<Error>,
    /// The result as JSON, under `--structured`.
    pub structured: Option<Value>,
}

/// Writes the audit entry when it is dropped, so that a cancelled call leaves one too.
struct Audited {
    call: Call,
    started: Instant,
    outcome: Option<Result<Rendered>>,
}

impl Engine {
    /// Calls a tool. Dropping the future stops its statement in PostgreSQL.
    pub async fn call(
        self: &Arc<Self>,
        tool: Arc<Entry>,
        given: Arguments,
        caller: Caller,
    ) -> Reply {
        let mut audited = Audited::new(Call::new(self, tool, caller));
        let output = audited.call.answer(given).await;
        let (call, setting) = (&audited.call, audited.setting());
        let mut structured = None;
        let mut rendered = output.and_then(|mut output| {
            if self.settings.structured {
                let json = render::output(&output, &Setting { format: Format::Json, ..setting })?;
                structured = Some(serde_json::from_str(&json.text).map_err(Error::internal)?);
            }
            if let (Some(template), Format::Markdown) = (&call.spec().render, call.format()) {
                render::template::apply(template, &mut output, &call.arguments, setting.limits)?;
            }
            let mut rendered = render::output(&output, &setting)?;
            let bare = output
                .bare
                .filter(|bare| call.format.is_none() && bare.len() <= setting.limits.bytes);
            rendered.text = bare.unwrap_or(rendered.text);
            Ok(rendered)
        });
        let reply = match &mut rendered {
            Ok(rendered) => {
                Reply { text: std::mem::take(&mut rendered.text), error: None, structured }
            }
            Err(error) => Reply {
                text: render::failure(error, &setting),
                error: Some(error.clone()),
                structured: None,
            },
        };
        audited.outcome = Some(rendered);
        reply
    }

    /// A resource's body: its `render` template over its rows, else its only cell, else its rows as JSON.
    pub(crate) async fn read_resource(
        self: &Arc<Self>,
        resource: Arc<Entry>,
        caller: Caller,
    ) -> Result<String> {
        let mut audited = Audited::new(Call::new(self, resource, caller));
        let call = &mut audited.call;
        let body = async {
            call.admit(Arguments::new())?;
            let mut output = call.run(Reach::Whole).await?;
            if let Some(template) = &call.spec().render {
                render::template::apply(template, &mut output, &call.arguments, call.limits())?;
            }
            let lone_cell = match output.groups.as_slice() {
                [group] if group.table.len() == 1 && group.table.columns.len() == 1 => {
                    group.table.one()?.text(0)
                }
                _ => None,
            };
            match output.markdown.as_deref().or(lone_cell) {
                Some(body) => Ok(body.to_owned()),
                None => {
                    let setting = Setting {
                        format: Format::Json,
                        limits: call.limits(),
                        connection: None,
                        duration: Duration::ZERO,
                        offset: None,
                    };
                    render::output(&output, &setting).map(|rendered| rendered.text)
                }
            }
        }
        .await;
        let rendered =
            Rendered { text: String::new(), rows: 1, cut_by_rows: false, cut_by_bytes: false };
        audited.outcome = Some(body.as_ref().map(|_| rendered).map_err(Error::clone));
        body
    }

    /// A prompt's text.
    pub(crate) fn prompt(&self, prompt: &Entry, given: Arguments) -> Result<String> {
        let spec = prompt.spec();
        let arguments = arguments::check(spec, given)?;
        render::template::prompt(spec.render.as_deref().unwrap_or_default(), &arguments)
    }
}

impl Call {
    async fn answer(&mut self, given: Arguments) -> Result<Output> {
        self.admit(given)?;
        self.run(Reach::Limited).await
    }

    /// Settles the format, the database and the arguments, without touching the database.
    fn admit(&mut self, mut given: Arguments) -> Result<()> {
        let entry = Arc::clone(&self.entry);
        let spec = entry.spec();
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
        let checked = arguments::check(spec, given);
        // A pinned name is the operator's, so the caller's own database never stands in for it.
        let caller = if spec.connection.is_some() { &Caller::default() } else { &self.caller };
        let database = (!spec.offline)
            .then(|| self.engine.database(connection.as_deref(), caller))
            .transpose();
        self.database = database.as_ref().ok().cloned().flatten();
        self.arguments = checked?;
        for param in &spec.params {
            let Some(claim) = &param.from_claim else { continue };
            let value = self
                .caller
                .claims
                .as_ref()
                .and_then(|claims| claims.get(claim))
                .filter(|value| !value.is_null())
                .ok_or_else(|| {
                    Error::invalid(format!(
                        "`{}` needs a verified token with the claim `{claim}`",
                        spec.name
                    ))
                    .with_hint("Call it over HTTP, signed in with the server's token issuer.")
                })?;
            let value = arguments::check_value(param, value.clone())?;
            self.arguments.insert(param.name.clone(), value);
        }
        let Some(database) = database? else { return Ok(()) };
        if spec.access == Access::Write {
            database.check_writable()?;
        }
        database.admit()
    }

    async fn run(&self, reach: Reach) -> Result<Output> {
        match &self.entry.hook {
            Some(hook) => {
                if !self.spec().requires.is_empty() {
                    self.require(self.spec()).await?;
                }
                hook(self).await
            }
            None => self.run_spec(self.spec(), &self.arguments, reach).await,
        }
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

impl Audited {
    fn new(call: Call) -> Self {
        Self { call, started: Instant::now(), outcome: None }
    }

    fn setting(&self) -> Setting<'_> {
        let call = &self.call;
        Setting {
            format: call.format(),
            limits: call.limits(),
            connection: call.database.as_ref().map(|database| database.name()),
            duration: self.started.elapsed(),
            offset: call
                .spec()
                .param("offset")
                .map(|_| call.arguments.get("offset").and_then(Value::as_u64).unwrap_or(0)),
        }
    }
}

impl Drop for Audited {
    fn drop(&mut self) {
        let (call, trace) = (&self.call, lock(&self.call.trace));
        let rendered = self.outcome.as_ref().and_then(|outcome| outcome.as_ref().ok());
        let error = self.outcome.as_ref().and_then(|outcome| outcome.as_ref().err());
        let entry = audit::Entry {
            tool: &call.spec().name,
            connection: call.database.as_ref().map(|database| database.name()),
            caller: call.caller.name.as_deref(),
            arguments: &call.arguments,
            secret_arguments: SECRET_ARGUMENTS,
            sql: trace.sql.as_deref(),
            duration: self.started.elapsed(),
            rows_returned: rendered.map(|rendered| rendered.rows as u64),
            rows_affected: trace.rows_affected,
            truncated_rows: rendered.is_some_and(|rendered| rendered.cut_by_rows),
            truncated_bytes: rendered.is_some_and(|rendered| rendered.cut_by_bytes),
            error_code: if self.outcome.is_none() {
                Some("cancelled")
            } else {
                error.map(|error| error.code.name())
            },
            sqlstate: error.and_then(|error| error.sqlstate.as_deref()),
        };
        call.engine.audit.tool_call(&entry);
        let audit::Entry { tool, connection, caller, duration, error_code, .. } = entry;
        tracing::debug!(tool, connection, caller, ?duration, error_code, "a call ended");
        if let Some(metrics) = call.engine.metrics.get() {
            metrics.record(tool, error_code, duration);
        }
    }
}
