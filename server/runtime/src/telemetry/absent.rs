//! Stands in for the exporter in a build without the feature `telemetry`.

use super::span::Span;
use super::variables;
use crate::config::Environment;

pub(crate) enum Telemetry {}

impl Telemetry {
    pub fn start(environment: &Environment) -> Option<Self> {
        if variables::asks_for_spans(environment) {
            tracing::warn!("no spans are sent: this build lacks the feature `telemetry`");
        }
        None
    }

    pub fn record(&self, _: &Span<'_>) -> String {
        match *self {}
    }

    pub async fn finish(&self) {}
}
