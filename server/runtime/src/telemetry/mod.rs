//! A span for each call, sent to an OpenTelemetry collector if the standard variables name one.
//!
//! Invariant: a span holds no SQL, no argument and no error's text. A `Span` has no place for them.

#[cfg_attr(feature = "telemetry", path = "otlp.rs")]
#[cfg_attr(not(feature = "telemetry"), path = "absent.rs")]
mod exporter;
#[cfg(feature = "telemetry")]
mod sender;
mod span;
mod variables;

pub(crate) use exporter::Telemetry;
pub(crate) use span::Span;
pub use span::TraceParent;
