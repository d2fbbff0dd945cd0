//! `pgwright spec test`: runs the examples of specs.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail};
use pgwright_language::{Origin, read_sources};
use pgwright_runtime::config::{Overrides, Settings};
use pgwright_runtime::engine::{Engine, Entry};
use pgwright_runtime::specs;
use pgwright_runtime::specs::examples::{self, Outcome};

use super::inputs::{Paths, bare_engine, counted, no_specs};
use crate::commands::{block_on, print};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    paths: Paths,
    /// Run only the examples of one spec, or only its Nth
    #[arg(long, value_name = "NAME[:N]")]
    only: Option<String>,
    /// The connection for specs that name none
    #[arg(long, value_name = "NAME")]
    connection: Option<String>,
    /// Run the examples of the built-ins, which expect the demo's database
    #[arg(long, conflicts_with = "paths")]
    built_in: bool,
}

/// A spec, and where each of its examples is written if that is known.
type Subject = (Arc<Entry>, Vec<String>);

pub fn run(arguments: Arguments, overrides: &Overrides) -> Result<ExitCode> {
    let Arguments { paths, only, connection, built_in } = arguments;
    let (engine, subjects) =
        if built_in { built_ins(overrides)? } else { loaded(paths, overrides)? };
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    block_on(async {
        for (entry, places) in &subjects {
            let spec = entry.spec();
            for (index, example) in spec.examples.iter().enumerate() {
                let label = format!("{}:{}", spec.name, index + 1);
                if only.as_ref().is_some_and(|only| *only != spec.name && *only != label) {
                    continue;
                }
                let (tally, line) = match examples::run(
                    &engine,
                    entry,
                    example,
                    connection.as_deref(),
                )
                .await?
                {
                    Outcome::Passed => (&mut passed, format!("ok      {label}")),
                    Outcome::Skipped => (
                        &mut skipped,
                        format!(
                            "skipped {label}: it writes; pass --allow-writes, and it is rolled back"
                        ),
                    ),
                    Outcome::Failed(difference) => {
                        let place = places
                            .get(index)
                            .map(|place| format!(" at {place}"))
                            .unwrap_or_default();
                        (
                            &mut failed,
                            format!("FAILED  {label}{place}\n{difference}")
                                .replace('\n', "\n        "),
                        )
                    }
                };
                *tally += 1;
                print(line)?;
            }
        }
        engine.shut_down().await;
        Ok(())
    })?;
    let all = passed + failed + skipped;
    if let (Some(only), 0) = (only, all) {
        bail!("there is no example `{only}`");
    }
    print(format!(
        "{}: {passed} passed, {failed} failed, {skipped} skipped.",
        counted(all, "example")
    ))?;
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn built_ins(overrides: &Overrides) -> Result<(Arc<Engine>, Vec<Subject>)> {
    let engine =
        bare_engine(Settings { toolsets: vec!["all".to_owned()], ..Settings::load(overrides)? })?;
    let subjects =
        engine.library().compiled().map(|entry| (Arc::clone(entry), Vec::new())).collect();
    Ok((engine, subjects))
}

fn loaded(paths: Paths, overrides: &Overrides) -> Result<(Arc<Engine>, Vec<Subject>)> {
    let engine = bare_engine(paths.settings(overrides)?)?;
    let sources = read_sources(&engine.settings.tools)?;
    let (all, mistakes) = specs::analyse(&sources, Origin::Loaded, Some(engine.library()));
    let subject = |found: pgwright_language::Analysed<'_>| {
        let places =
            (0..found.spec.examples.len()).map(|index| found.places.of_example(index)).collect();
        (found.spec, places)
    };
    let (specs, places): (_, Vec<Vec<_>>) = mistakes.or(all)?.into_iter().map(subject).unzip();
    let subjects: Vec<_> = Entry::all_loaded(specs).into_iter().zip(places).collect();
    no_specs(&engine.settings.tools, subjects.is_empty()).or(())?;
    Ok((engine, subjects))
}
