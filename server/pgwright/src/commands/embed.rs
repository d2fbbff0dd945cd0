//! `pgwright embed`: fills a table's vector column from its text.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use pgwright_runtime::config::Overrides;
use pgwright_runtime::engine::{Caller, Engine};
use pgwright_tools::search::{Backfill, Context, Memory, Progress, Refusal, Target};

/// Counting the rows of a large table takes longer than a tool's call may.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub struct Arguments {
    /// The table to fill
    #[arg(long)]
    table: String,
    /// Its schema [default: the search path]
    #[arg(long)]
    schema: Option<String>,
    /// The column that holds the text; repeat it to embed several as one text
    #[arg(long, required = true, value_name = "COLUMN")]
    text_column: Vec<String>,
    /// The column to fill where it is null [default: the table's only vector column]
    #[arg(long, visible_alias = "vector-column", value_name = "COLUMN")]
    embedding_column: Option<String>,
    /// The column that names a row in messages, and identifies it in a view or a foreign table
    #[arg(long, default_value = "id", value_name = "COLUMN")]
    id_column: String,
    /// Fill only the rows that meet this SQL condition
    #[arg(long = "where", value_name = "SQL")]
    condition: Option<String>,
    /// How many rows are committed together
    #[arg(long, default_value = "64", value_name = "ROWS", value_parser = clap::value_parser!(u16).range(1..=2048))]
    batch_size: u16,
    /// The connection, if the config has several
    #[arg(long, value_name = "NAME")]
    connection: Option<String>,
}

pub fn run(arguments: &Arguments, overrides: &Overrides) -> Result<ExitCode> {
    let engine = super::engine(overrides)?;
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} rows, {eta} left")?;
    let bar = ProgressBar::no_length().with_style(style);
    let text_columns: Vec<_> = arguments.text_column.iter().map(String::as_str).collect();
    let backfill = Backfill {
        target: Target { schema: arguments.schema.as_deref(), table: &arguments.table },
        text_columns: &text_columns,
        vector_column: arguments.embedding_column.as_deref(),
        id_column: &arguments.id_column,
        condition: arguments.condition.as_deref(),
        batch_rows: arguments.batch_size.into(),
    };
    let mut progress = None;
    let report = |now: Progress, refused: &[Refusal]| {
        progress = Some(now);
        bar.set_length(now.total);
        bar.set_position(now.written + now.refused + now.changed);
        refused.iter().for_each(|refusal| bar.suspend(|| eprintln!("Not embedded, {refusal}")));
    };
    let outcome = super::block_on(async {
        let interrupted = super::interrupted()?;
        let outcome = tokio::select! {
            outcome = fill(&engine, arguments.connection.as_deref(), backfill, report) => outcome.map(|()| ExitCode::SUCCESS),
            () = interrupted => Ok(ExitCode::from(super::EXIT_INTERRUPTED)),
        };
        engine.shut_down().await;
        outcome
    });
    bar.finish_and_clear();
    // A run that failed before its first row has only its error to tell.
    let told = progress.filter(|progress| outcome.is_ok() || progress.written > 0);
    told.map(summary).map(super::print).transpose()?;
    match outcome {
        Ok(code) if !progress.is_some_and(has_failed) => return Ok(code),
        Ok(_) => {}
        Err(error) => eprintln!("{error}"),
    }
    Ok(ExitCode::FAILURE)
}

/// Runs a backfill on one of the engine's connections.
pub(super) async fn fill(
    engine: &Engine,
    connection: Option<&str>,
    backfill: Backfill<'_>,
    report: impl FnMut(Progress, &[Refusal]),
) -> Result<()> {
    let database = engine.database(connection, &Caller::default())?;
    let database = database.for_operator().with_timeout(STATEMENT_TIMEOUT);
    let context = Context {
        database: &database,
        memory: &Memory::default(),
        limits: database.settings.limits,
        embedder: engine.embedder().scoped(database.key()),
    };
    Ok(backfill.run(context, report).await?)
}

/// Whether rows were left that another run is unlikely to fill.
fn has_failed(progress: Progress) -> bool {
    progress.refused > 0 || progress.has_row_security && progress.changed > 0
}

fn summary(
    Progress { total, written, refused, changed, cut, has_row_security }: Progress,
) -> String {
    let sentences = [
        Some(format!("Embedded {written} of {total} rows.")),
        (refused > 0).then(|| format!("The model refused {refused}.")),
        (changed > 0).then(|| match has_row_security {
            true => format!("{changed} changed meanwhile, or this role may not update them."),
            false => format!("{changed} changed meanwhile."),
        }),
        (written + refused < total).then(|| "Run the command again for the rest.".to_owned()),
        cut.notice(),
        has_row_security.then(|| {
            "Row security applies, so rows that this role cannot see were not counted.".to_owned()
        }),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
