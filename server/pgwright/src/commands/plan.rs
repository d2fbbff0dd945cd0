//! `pgwright plan`: what migration files would lock and rewrite, for a person or for CI.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use pgwright_runtime::config::Overrides;
use pgwright_runtime::engine::Caller;
use pgwright_runtime::gate::changes::{LARGE_TABLE_ROWS, Planning, Step, Work};

use super::findings::{self, Finding, Level};

#[derive(clap::Args)]
pub struct Arguments {
    /// The files of SQL, in the order in which they will run. `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Take each file to run as one transaction, as most migration tools run it
    #[arg(long)]
    single_transaction: bool,
    /// The most rows that may be scanned or rewritten under a blocking lock
    #[arg(long, default_value_t = LARGE_TABLE_ROWS, value_name = "ROWS")]
    large_rows: u64,
    /// The connection, if the config has several
    #[arg(long, value_name = "NAME")]
    connection: Option<String>,
}

pub fn run(arguments: &Arguments, overrides: &Overrides) -> Result<ExitCode> {
    let read = |path: &PathBuf| {
        let is_stdin = path.as_os_str() == "-";
        let text = if is_stdin {
            std::io::read_to_string(std::io::stdin())
        } else {
            std::fs::read_to_string(path)
        };
        text.map(|text| plain_sql(&text)).with_context(|| format!("cannot read {}", path.display()))
    };
    let scripts: Vec<_> = arguments.files.iter().map(read).collect::<Result<_>>()?;
    let mut planning = Planning::new(arguments.single_transaction);
    for (script, path) in scripts.iter().zip(&arguments.files) {
        planning.add(script).map_err(|error| {
            let before = script.chars().take(error.position.unwrap_or(0));
            let line = 1 + before.filter(|character| *character == '\n').count();
            anyhow::anyhow!("{}:{line}: {}", path.display(), error.message)
        })?;
    }
    let engine = super::engine(overrides)?;
    let steps = super::block_on(async {
        let database = engine.database(arguments.connection.as_deref(), &Caller::operator())?;
        let steps = database.for_operator().plan(planning).await;
        engine.shut_down().await;
        Ok(steps?)
    })?;

    let mut findings = Vec::new();
    for (step, path) in
        steps.iter().filter_map(|step| Some((step, arguments.files.get(step.script)?)))
    {
        findings.extend(finding(
            &format!("{}:{}", path.display(), step.line),
            step,
            arguments.large_rows,
        ));
    }
    findings::print(&findings)?;
    let failures = findings.iter().filter(|finding| finding.level == Level::Failure).count();
    super::print(format_args!(
        "{failures} of {} statements would block a large table while they scan or rewrite.",
        steps.len()
    ))?;
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A file's text without a byte order mark, and without the commands of psql that run no SQL.
fn plain_sql(text: &str) -> String {
    let is_idle = |line: &str| {
        let command = line.split_whitespace().next().and_then(|word| word.strip_prefix('\\'));
        command
            .is_some_and(|name| ["set", "echo", "timing", "restrict", "unrestrict"].contains(&name))
    };
    let lines = text.trim_start_matches('\u{feff}').split_inclusive('\n');
    lines.map(|line| if is_idle(line) { "\n" } else { line }).collect()
}

/// `None` for a statement of which there is nothing to say.
fn finding(place: &str, step: &Step, large_rows: u64) -> Option<Finding> {
    let stall = step.stall(large_rows);
    let level = match &stall {
        Some(_) if step.work() > Work::Unknown => Level::Failure,
        _ if stall.is_some()
            || step.is_unjudged
            || step.touches.iter().any(|own| own.loses_data) =>
        {
            Level::Warning
        }
        _ if step.notes.is_empty() => Level::Ok,
        _ => Level::Note,
    };
    let (partitions, tables): (Vec<_>, Vec<_>) =
        step.touches.iter().partition(|own| own.is_partition);
    let partitions =
        (!partitions.is_empty()).then(|| format!("It locks {} partitions too.", partitions.len()));
    let safer = step
        .safer
        .as_ref()
        .map(|safer| format!("Safer, each statement in a transaction of its own: {safer}"));
    let lines = tables.iter().map(|table| table.to_string()).chain(partitions).chain(stall);
    let lines: Vec<_> =
        lines.chain(step.notes.clone()).chain(step.what_goes()).chain(safer).collect();
    (!lines.is_empty()).then(|| Finding::new(level, place, lines.join("\n")))
}
