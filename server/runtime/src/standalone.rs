//! Runs compiled specs as a server of their own, for a crate that has no command line to write.

use std::error::Error;
use std::process::ExitCode;
use std::sync::Arc;

use tokio::runtime::{Builder, Runtime};

use crate::compiled::Compiled;
use crate::config::{Overrides, Settings};
use crate::engine::Engine;
use crate::mcp::{self, CancellationToken};
use crate::specs::examples::{self, Outcome};

/// Serves on standard input and output until the client goes, with the settings that pgwright
/// itself would find.
pub fn serve(overrides: &Overrides, tools: Vec<Compiled>) -> ExitCode {
    let served = with_engine(overrides, tools, async |engine| {
        crate::specs::load(&engine)?;
        crate::specs::watch(&engine);
        Ok(mcp::stdio::serve(engine, CancellationToken::new()).await?)
    });
    served
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Runs one example as a test, for the generated `example_tests!`.
///
/// # Panics
///
/// Unless the example passes.
pub fn test_example(overrides: &Overrides, tools: Vec<Compiled>, name: &str, index: usize) {
    let overrides = Overrides { toolsets: vec!["all".to_owned()], ..overrides.clone() };
    let outcome = with_engine(&overrides, tools, async |engine| {
        let entry = engine
            .built_in
            .compiled()
            .find(|entry| entry.spec().name == name)
            .ok_or("there is no such spec")?;
        let example = entry.spec().examples.get(index).ok_or("there is no such example")?;
        Ok(examples::run(&engine, entry, example, None).await?)
    });
    match outcome {
        Ok(Outcome::Passed) => {}
        Ok(Outcome::Failed(difference)) => panic!("{difference}"),
        Ok(Outcome::Skipped) => panic!("the example writes, so it needs `allow_writes`"),
        Err(error) => panic!("{error}"),
    }
}

fn with_engine<T>(
    overrides: &Overrides,
    tools: Vec<Compiled>,
    work: impl AsyncFnOnce(Arc<Engine>) -> Result<T, Box<dyn Error>>,
) -> Result<T, Box<dyn Error>> {
    let engine = Engine::new(Settings::load(overrides)?, tools)?;
    let runtime = Builder::new_current_thread().enable_all().build()?;
    run_last(runtime, work(engine))
}

/// Runs the last work of a program, and leaves behind whatever else the runtime is doing.
pub fn run_last<T>(runtime: Runtime, work: impl Future<Output = T>) -> T {
    let outcome = runtime.block_on(work);
    // A read of a terminal or a lookup of a host cannot be interrupted, and must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
