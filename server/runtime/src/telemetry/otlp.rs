//! Gives a call's span the names of OpenTelemetry's conventions for MCP, and queues it for OTLP.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{
    Link, Span as _, SpanBuilder, SpanContext, SpanKind, Status, TraceContextExt, TracerProvider,
};
use opentelemetry::{Context, KeyValue, Value};
use opentelemetry_http::HttpError;
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::resource::EnvResourceDetector;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};

use super::sender::Sender;
use super::span::{Span, TraceParent};
use super::variables;
use crate::config::Environment;

const SERVICE: &str = "pgwright";
/// How long the end of the process waits for a collector.
const LAST_EXPORT_TIME: Duration = Duration::from_secs(2);

pub(crate) struct Telemetry {
    provider: SdkTracerProvider,
    tracer: SdkTracer,
}

impl Telemetry {
    /// `None` unless the variables ask for spans. A mistake in them never stops the server.
    pub fn start(environment: &Environment) -> Option<Self> {
        let provider = variables::asks_for_spans(environment).then(|| provider(environment))?;
        let provider =
            provider.inspect_err(|error| tracing::warn!("no spans are sent: {error}")).ok()?;
        Some(Self { tracer: provider.tracer(SERVICE), provider })
    }

    /// Queues the span, or drops it if the queue is full. Gives the id of its trace.
    pub fn record(&self, span: &Span<'_>) -> String {
        let mut parents: Vec<_> = span.parents.iter().filter_map(parsed).collect();
        let parent = parents.pop();
        parents.retain(|outer| Some(outer) != parent.as_ref());
        let within = parent
            .into_iter()
            .fold(Context::new(), |none, parent| none.with_remote_span_context(parent));
        let now = SystemTime::now();
        let mut started = SpanBuilder::from_name(format!("{} {}", method(span), span.name))
            .with_kind(SpanKind::Server)
            .with_start_time(now.checked_sub(span.duration).unwrap_or(now))
            .with_attributes(attributes(span))
            .with_links(parents.into_iter().map(Link::with_context).collect())
            .start_with_context(&self.tracer, &within);
        if let Some(code) = span.error_code {
            started.set_status(Status::error(code.to_owned()));
        }
        started.end_with_timestamp(now);
        started.span_context().trace_id().to_string()
    }

    /// Sends what is queued.
    pub async fn finish(&self) {
        let provider = self.provider.clone();
        let sent =
            tokio::task::spawn_blocking(move || provider.shutdown_with_timeout(LAST_EXPORT_TIME));
        if let Ok(Err(error)) = sent.await {
            tracing::warn!("the last spans were not sent: {error}");
        }
    }
}

fn provider(environment: &Environment) -> Result<SdkTracerProvider, HttpError> {
    let protocol = match variables::exporter(environment, "PROTOCOL").as_deref().map(str::trim) {
        None | Some("http/protobuf") => Protocol::HttpBinary,
        Some("http/json") => Protocol::HttpJson,
        Some(other) => {
            let advice = "set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf, and use the collector's HTTP port";
            return Err(format!("pgwright does not speak `{other}`; {advice}").into());
        }
    };
    let exporter = SpanExporter::builder().with_http().with_protocol(protocol);
    let exporter = exporter.with_http_client(Sender::new(environment)?).build()?;
    // Each step beats those before it.
    let resource = Resource::builder()
        .with_service_name(SERVICE)
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
        .with_detector(Box::new(EnvResourceDetector::new()))
        .with_attributes(
            environment.get("OTEL_SERVICE_NAME").map(|name| KeyValue::new("service.name", name)),
        );
    Ok(SdkTracerProvider::builder()
        .with_resource(resource.build())
        .with_batch_exporter(exporter)
        .build())
}

fn parsed(parent: &TraceParent) -> Option<SpanContext> {
    let mut fields = HashMap::from([("traceparent".to_owned(), parent.traceparent.clone())]);
    fields.extend(parent.tracestate.clone().map(|state| ("tracestate".to_owned(), state)));
    let context = TraceContextPropagator::new().extract_with_context(&Context::new(), &fields);
    Some(context.span().span_context().clone()).filter(SpanContext::is_valid)
}

fn method(span: &Span<'_>) -> &'static str {
    if span.uri.is_some() { "resources/read" } else { "tools/call" }
}

fn attributes(span: &Span<'_>) -> impl Iterator<Item = KeyValue> {
    let text = |text: Option<&str>| text.map(|text| Value::from(text.to_owned()));
    let count = |count: Option<u64>| i64::try_from(count?).ok().map(Value::from);
    let tool = span.uri.is_none().then_some(span.name);
    let all = [
        ("mcp.method.name", text(Some(method(span)))),
        ("mcp.resource.uri", text(span.uri)),
        ("gen_ai.operation.name", text(tool.and(Some("execute_tool")))),
        ("gen_ai.tool.name", text(tool)),
        ("db.system.name", text(span.connection.and(Some("postgresql")))),
        ("db.response.returned_rows", count(span.rows_returned)),
        ("db.response.status_code", text(span.sqlstate)),
        ("error.type", text(span.error_code)),
        ("pgwright.connection", text(span.connection)),
        ("pgwright.rows_affected", count(span.rows_affected)),
        ("pgwright.approval", text(span.approval)),
    ];
    all.into_iter().filter_map(|(key, value)| Some(KeyValue::new(key, value?)))
}
