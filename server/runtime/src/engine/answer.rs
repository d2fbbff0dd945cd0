//! Takes a call from its raw arguments to its reply.

use std::sync::Arc;

use pgwright_language::arguments;
use pgwright_language::model::{Arguments, Format};
use serde_json::Value;

use super::asking::Asked;
use super::audited::Audited;
use super::client::{Client, Question};
use super::parts::Outlet;
use super::route::Route;
use super::stopping::{Droppable, until_halted};
use super::{Audience, Call, Caller, Engine, Entry};
use crate::database::ScopedDatabase;
use crate::lock;
use crate::render::{self, Presentation, Rendered};
use crate::result::{Attachment, Output};
use crate::{Code, Error, Result};

/// A tool's answer.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// The result or the error, in the call's format.
    pub text: String,
    /// Why the call failed, if it did.
    pub error: Option<Error>,
    /// The result as JSON, under `--structured`.
    pub structured: Option<Value>,
    /// What follows the text.
    pub attachments: Vec<Attachment>,
    /// For a client that asks in a round trip: what a person must approve. Nothing else counts then.
    pub question: Option<Question>,
}

impl Engine {
    /// Calls a tool for a client that takes no progress and can ask nobody.
    pub async fn call(
        self: &Arc<Self>,
        tool: Arc<Entry>,
        given: Arguments,
        caller: Caller,
    ) -> Reply {
        self.call_from(Client::default(), tool, given, caller).await
    }

    /// Calls a tool. Dropping the future stops its statement in PostgreSQL, unless that is `COMMIT`.
    pub async fn call_from(
        self: &Arc<Self>,
        client: Client,
        tool: Arc<Entry>,
        given: Arguments,
        caller: Caller,
    ) -> Reply {
        self.call_into(None, client, tool, given, caller).await
    }

    /// The same, but an outlet takes the tool's rows and gives the reply.
    pub async fn call_into(
        self: &Arc<Self>,
        outlet: Option<Outlet>,
        client: Client,
        tool: Arc<Entry>,
        given: Arguments,
        caller: Caller,
    ) -> Reply {
        let route = Arc::new(Route::new(client));
        let call = Call { route: Arc::clone(&route), outlet, ..Call::new(self, tool, caller) };
        Droppable::new(Box::pin(Arc::clone(self).reply(call, given)), &route, &self.cleanups).await
    }

    async fn reply(self: Arc<Self>, call: Call, given: Arguments) -> Reply {
        let route = Arc::clone(&call.route);
        let (mut audited, mut question) = (Audited::new(call), None);
        let answer = async {
            tokio::select! {
                biased;
                output = audited.call.answer(given, &mut question) => output,
                never = route.beat() => never,
            }
        };
        let output = until_halted(answer, &route, &self.halted).await;
        let output = output.map_err(|error| self.with_next_call(error, &audited.call.caller));
        let (call, presentation) = (&audited.call, audited.presentation());
        let (mut structured, mut attachments) = (None, Vec::new());
        let mut rendered = output.and_then(|mut output| {
            if self.settings.structured {
                let json = render::output(
                    &output,
                    &Presentation { format: Format::Json, ..presentation },
                )?;
                structured = Some(serde_json::from_str(&json.text).map_err(Error::internal)?);
            }
            let (spec, arguments) = (call.spec(), &call.arguments);
            let plain = call
                .format
                .is_none()
                .then(|| render::template::reply(spec, &output, arguments, presentation.limits));
            attachments = std::mem::take(&mut output.attachments);
            let mut rendered = render::output(&output, &presentation)?;
            rendered.text = plain.flatten().unwrap_or(rendered.text);
            Ok(rendered)
        });
        let reply = match &mut rendered {
            Ok(rendered) => Reply {
                text: std::mem::take(&mut rendered.text),
                structured,
                attachments,
                ..Reply::default()
            },
            Err(error) => Reply {
                text: render::failure(error, &presentation),
                error: Some(error.clone()),
                question,
                ..Reply::default()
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
            call.format = Some(Format::Markdown);
            let output = call.run(Audience::Hook).await?;
            let lone_cell = match output.groups.as_slice() {
                [group] if group.table.len() == 1 && group.table.columns.len() == 1 => {
                    group.table.one()?.text(0)
                }
                _ => None,
            };
            match output.markdown.as_deref().or(lone_cell) {
                Some(body) => Ok(body.to_owned()),
                None => {
                    let presentation = Presentation::new(Format::Json, call.limits());
                    render::output(&output, &presentation).map(|rendered| rendered.text)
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
        let arguments = arguments::check(spec, given).map_err(Error::invalid)?;
        render::template::prompt(spec.render.as_deref().unwrap_or_default(), &arguments)
    }
}

impl Call {
    async fn answer(
        &mut self,
        given: Arguments,
        question: &mut Option<Question>,
    ) -> Result<Output> {
        self.admit(given)?;
        self.receive_answer()?;
        // After a yes no write asks again, so this goes round at most twice.
        loop {
            let mut outcome = self.attempt().await;
            if outcome.as_ref().is_err_and(|error| error.is_outdated)
                && !self.route.has_sent_commit()
            {
                *lock(&self.trace) = Default::default();
                outcome = Box::pin(self.attempt()).await;
            }
            let wanted = lock(&self.route.approval).wanted.take();
            let Some(effect) = wanted.filter(|_| !self.route.has_sent_commit()) else {
                return outcome;
            };
            if let Asked::Later(asked) = Box::pin(self.ask(effect)).await? {
                *question = Some(asked);
                return Err(Error::new(Code::ApprovalRequired, "a person is being asked"));
            }
            *lock(&self.trace) = Default::default();
        }
    }

    async fn attempt(&self) -> Result<Output> {
        // This runs when the call first waits, and so while PostgreSQL works.
        let summarise = async {
            lock(&self.trace).sql.summary();
        };
        futures_util::future::join(self.run(Audience::Caller), summarise).await.0
    }

    /// The output of this call's tool, or of the one that it uses, through the outermost `render`.
    async fn run(&self, audience: Audience) -> Result<Output> {
        self.prepare().await?;
        let used = match self.spec().cases.is_empty() {
            true => Vec::new(),
            false => Box::pin(self.calls_beneath()).await?,
        };
        let mut output = used.last().unwrap_or(self).run_own(audience).await?;
        output.export_tool.take_if(|_| !self.takes_statement());
        let rendering = [self].into_iter().chain(&used).find(|call| call.spec().render.is_some());
        if let Some(call) = rendering.filter(|_| self.format() == Format::Markdown) {
            render::template::apply(call.spec(), &mut output, &call.arguments, call.limits())?;
        }
        Ok(output)
    }

    /// Does what a spec asks for before anything answers. SQL does the checks on its own way.
    pub(super) async fn prepare(&self) -> Result<()> {
        let spec = self.spec();
        self.confirm()?;
        if self.entry.hook.is_none() && spec.cases.is_empty() {
            return Ok(());
        }
        if !spec.requires.is_empty() {
            self.require(spec).await?;
        }
        if spec.params.iter().any(|param| param.values_from.is_some()) {
            Box::pin(async {
                self.check_values(&self.plain_filling(&self.arguments).await?).await
            })
            .await?;
        }
        Ok(())
    }

    /// The answer of a tool that uses no other, by way of the call's outlet if it has one.
    pub(super) async fn run_own(&self, audience: Audience) -> Result<Output> {
        let mut output = match &self.outlet {
            Some(outlet) => Box::pin(self.pour(outlet)).await?,
            None => self.produce(audience).await?,
        };
        output.notices.extend(self.database.iter().flat_map(ScopedDatabase::take_remarks));
        Ok(output)
    }

    /// Has the spec's hook answer, or else its SQL.
    pub(super) async fn produce(&self, audience: Audience) -> Result<Output> {
        match &self.entry.hook {
            Some(hook) => hook(self).await,
            None => self.run_spec(self.spec(), &self.arguments, audience).await,
        }
    }
}
