//! The `OTEL_*` variables that pgwright reads itself. The library reads the others.

use crate::config::Environment;

/// Whether the operator wants spans sent.
pub(super) fn asks_for_spans(environment: &Environment) -> bool {
    let is_disabled = environment.get("OTEL_SDK_DISABLED");
    let is_disabled = is_disabled.is_some_and(|value| value.trim().eq_ignore_ascii_case("true"));
    !is_disabled
        && match environment.get("OTEL_TRACES_EXPORTER") {
            Some(names) => names.split(',').any(|name| name.trim().eq_ignore_ascii_case("otlp")),
            None => exporter(environment, "ENDPOINT").is_some(),
        }
}

/// A setting of the exporter: the one for traces, or else the one for all signals.
pub(super) fn exporter(environment: &Environment, setting: &str) -> Option<String> {
    let get = |signal: &str| environment.get(&format!("OTEL_EXPORTER_OTLP_{signal}{setting}"));
    get("TRACES_").or_else(|| get(""))
}
