//! Answers every request but a tool call, on either transport.

use std::sync::Arc;

use axum::http::request::Parts;
use pgwright_language::model::Kind;
use rmcp::model::{
    CacheScope, CompleteRequestParams, CompleteResult, CustomRequest, CustomResult, DiscoverResult,
    ErrorCode, GetPromptRequestParams, GetPromptResponse, GetPromptResult, Implementation,
    InitializeRequestParams, InitializeResult, ListPromptsResult, ListResourceTemplatesResult,
    ListResourcesResult, ListToolsResult, MetaObject, PaginatedRequestParams, PromptMessage,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, ResourceContents, Role,
    ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio_util::sync::CancellationToken;

use super::changes::{self, Changes};
use super::listing;
use super::results::{self, SERVER_NAME, SERVER_VERSION, protocol_error};
use crate::engine::{Caller, Engine};
use crate::telemetry::TraceParent;

type Context = RequestContext<RoleServer>;
type Answer<T> = Result<T, ErrorData>;

/// An engine as an MCP server.
#[derive(Clone)]
pub(super) struct Handler {
    engine: Arc<Engine>,
    /// The one client of a stream. Over HTTP the caller comes with each request.
    client: Option<Caller>,
    /// Made with the handler, so that an edit during the handshake is not missed.
    changes: Changes,
    /// Ends the subscriptions, which never end by themselves.
    stop: CancellationToken,
}

impl Handler {
    pub fn new(engine: Arc<Engine>, client: Option<Caller>, stop: CancellationToken) -> Self {
        Self { changes: Changes::new(&engine), engine, client, stop }
    }

    fn greeting(&self, context: &Context) -> Answer<Greeting> {
        Ok(Greeting::new(listing::instructions(&self.engine, &self.caller(context)?)))
    }

    fn caller(&self, context: &Context) -> Answer<Caller> {
        let of_request = || context.extensions.get::<Parts>()?.extensions.get();
        let caller = self.client.as_ref().or_else(of_request).cloned();
        caller.ok_or_else(|| ErrorData::internal_error("the request has no caller", None))
    }
}

/// Answers the two requests in which a server describes itself, to one caller.
struct Greeting(ServerConfig);

impl Greeting {
    fn new(instructions: String) -> Self {
        let capabilities = ServerCapabilities::builder()
            .enable_completions()
            .enable_prompts()
            .enable_resources()
            .enable_tools()
            .enable_prompts_list_changed()
            .enable_resources_list_changed()
            .enable_tool_list_changed();
        let server = Implementation::new(SERVER_NAME, SERVER_VERSION);
        Self(
            ServerConfig::new(capabilities.build())
                .with_server_info(server)
                .with_instructions(instructions),
        )
    }
}

impl ServerHandler for Greeting {
    fn get_info(&self) -> ServerConfig {
        self.0.clone()
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        Greeting::new(String::new()).0
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Answer<InitializeResult> {
        self.greeting(&context)?.initialize(request, context).await
    }

    async fn discover(&self, context: Context) -> Answer<DiscoverResult> {
        self.greeting(&context)?.discover(context).await
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        // Over HTTP this peer ends with its request, and the transport notifies its sessions itself.
        if self.client.is_some() {
            changes::to_session(self.changes.clone(), context.peer);
        }
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(changes::offered())
    }

    async fn listen(&self, context: SubscriptionContext) -> Answer<()> {
        self.stop.run_until_cancelled(changes::to_subscriber(self.changes.clone(), context)).await;
        Ok(())
    }

    async fn on_custom_request(&self, request: CustomRequest, _: Context) -> Answer<CustomResult> {
        let message = format!(
            "this server has no method `{:.100}`; `tools/list` names its tools, and `tools/call` runs one",
            request.method
        );
        Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, message, None))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListToolsResult> {
        let tools = listing::tools_with_values(&self.engine, &self.caller(&context)?).await;
        Ok(ListToolsResult { meta: meta(&context), ..ListToolsResult::with_all_items(tools) })
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListResourcesResult> {
        let resources = self.engine.listed(Kind::Resource, &self.caller(&context)?);
        let resources = resources.iter().map(|entry| listing::resource(entry.spec())).collect();
        Ok(ListResourcesResult {
            meta: meta(&context),
            ..ListResourcesResult::with_all_items(resources)
        })
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListResourceTemplatesResult> {
        Ok(ListResourceTemplatesResult { meta: meta(&context), ..Default::default() })
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Answer<ReadResourceResponse> {
        let mut caller = self.caller(&context)?;
        caller.spans.extend(TraceParent::read(|field| context.meta.get(field)?.as_str()));
        let resource =
            self.engine.find_resource(&request.uri, &caller).map_err(protocol_error)?.ok_or_else(
                || {
                    ErrorData::resource_not_found(
                        "there is no such resource",
                        Some(serde_json::json!({ "uri": format!("{:.2000}", request.uri) })),
                    )
                },
            )?;
        let mime_type = listing::mime_type(resource.spec());
        let read = Box::pin(self.engine.read_resource(resource, caller));
        let body = until_cancelled(&context, read).await?.map_err(protocol_error)?;
        let contents = ResourceContents::text(body, request.uri).with_mime_type(mime_type);
        let mut result = ReadResourceResult::new(vec![contents]);
        result.meta = meta(&context);
        Ok(result.with_cache_scope(CacheScope::Private).into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListPromptsResult> {
        let prompts = self.engine.listed(Kind::Prompt, &self.caller(&context)?);
        let prompts = prompts.iter().map(|entry| listing::prompt(entry.spec())).collect();
        Ok(ListPromptsResult { meta: meta(&context), ..ListPromptsResult::with_all_items(prompts) })
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        context: Context,
    ) -> Answer<CompleteResult> {
        let mut result = CompleteResult::default();
        result.meta = meta(&context);
        if let Some(name) = request.r#ref.as_prompt_name() {
            let prompt = self
                .engine
                .find(Kind::Prompt, name, &self.caller(&context)?)
                .map_err(protocol_error)?;
            result.completion = listing::completions(prompt.spec(), &request.argument);
        }
        Ok(result)
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> Answer<GetPromptResponse> {
        let prompt = self
            .engine
            .find(Kind::Prompt, &request.name, &self.caller(&context)?)
            .map_err(protocol_error)?;
        let text = self
            .engine
            .prompt(&prompt, request.arguments.unwrap_or_default())
            .map_err(protocol_error)?;
        let mut result = GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]);
        result.meta = meta(&context);
        Ok(result.with_description(&prompt.spec().description).into())
    }
}

fn meta(context: &Context) -> Option<MetaObject> {
    context
        .protocol_version()
        .filter(|version| !version.has_initialize())
        .map(|_| results::server_meta())
}

/// rmcp only signals a cancellation. Dropping the work is what stops it.
async fn until_cancelled<T>(context: &Context, work: impl Future<Output = T>) -> Answer<T> {
    context.ct.run_until_cancelled(work).await.ok_or_else(results::cancelled)
}
