//! Stands in for the charts in a build without the feature `charts`, and says so.

use pgwright_generated::chart_query::{Args, Hook};
use pgwright_runtime::engine::Call;
use pgwright_runtime::result::Output;
use pgwright_runtime::{Code, Error, Result};

impl Hook for crate::Hooks {
    async fn call(&self, _: &Call, _: Args) -> Result<Output> {
        Err(Error::new(Code::ConfigError, "this build draws no charts")
            .with_hint("The operator can build pgwright with the cargo feature `charts`."))
    }
}
