//! What a span says of a call, and where it stands in the caller's trace.

use std::time::Duration;

/// A span of the caller's, in the two fields of W3C Trace Context. They are checked on use.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "telemetry"), expect(dead_code))]
pub struct TraceParent {
    pub(super) traceparent: String,
    pub(super) tracestate: Option<String>,
}

impl TraceParent {
    /// Reads it from whatever has the fields `traceparent` and `tracestate`.
    pub fn read<T: Into<String>>(field: impl Fn(&str) -> Option<T>) -> Option<Self> {
        let traceparent = field("traceparent")?.into();
        Some(Self { traceparent, tracestate: field("tracestate").map(Into::into) })
    }
}

/// A call that has just ended.
#[cfg_attr(not(feature = "telemetry"), expect(dead_code))]
pub(crate) struct Span<'s> {
    /// The spans in which the call was made, the innermost last.
    pub parents: &'s [TraceParent],
    pub name: &'s str,
    /// Present for a resource.
    pub uri: Option<&'s str>,
    pub connection: Option<&'s str>,
    pub duration: Duration,
    pub rows_returned: Option<u64>,
    pub rows_affected: Option<u64>,
    pub error_code: Option<&'s str>,
    pub sqlstate: Option<&'s str>,
    pub approval: Option<&'static str>,
}
