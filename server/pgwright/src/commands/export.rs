//! `pgwright export`: writes the rows of a statement, or of a read tool, to a file.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};
use pgwright_language::model::{Access, Arguments as Given, Kind};
use pgwright_runtime::config::Overrides;
use pgwright_runtime::engine::{Caller, Client, Progress, Reply};
use pgwright_tools::export::{Destination, to_file};
use serde::Deserialize;
use serde_json::Value;

use super::startup::{EXIT_INTERRUPTED, block_on, engine, interrupted, print};

/// A tool that cannot be streamed is held in memory, and this bounds it in place of a reply's limits.
const HELD_BYTES: usize = 128 << 20;
const REDRAW: Duration = Duration::from_millis(100);
/// The bar has no end, since only running the statement twice would tell how many rows are to come.
const FRAMES: [&str; 7] =
    ["[==    ]", "[ ==   ]", "[  ==  ]", "[   == ]", "[    ==]", "[=    =]", ""];

#[derive(clap::Args)]
pub struct Arguments {
    /// One read-only SQL statement, or the name of a tool
    #[arg(value_name = "SQL|TOOL")]
    what: String,
    /// The values of $1, $2… as a JSON array, or the tool's arguments as a JSON object
    json: Option<String>,
    /// The new file, ending in .csv, .jsonl or .parquet
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The connection, if the config has several
    #[arg(long, value_name = "NAME")]
    connection: Option<String>,
}

pub fn run(arguments: Arguments, overrides: Overrides) -> Result<ExitCode> {
    let Arguments { what, json, output, connection } = arguments;
    let held = Some(HELD_BYTES);
    let engine =
        engine(&Overrides { row_limit: held, byte_limit: held, cell_limit: held, ..overrides })?;
    let caller = Caller::local(&engine.settings);
    let is_name =
        what.chars().all(|character| character.is_ascii_alphanumeric() || "_-".contains(character));
    let (tool, mut given) = if is_name {
        let given = serde_json::from_str(json.as_deref().unwrap_or("{}")).context(
            r#"a tool's arguments must be a JSON object, such as '{"table": "orders"}'"#,
        )?;
        (engine.find(Kind::Tool, &what, &caller)?, given)
    } else {
        let params: Vec<Value> = serde_json::from_str(json.as_deref().unwrap_or("[]"))
            .context(r#"a statement's values must be a JSON array, such as '[7, "open"]'"#)?;
        let given = [("sql".to_owned(), what.into()), ("params".to_owned(), params.into())];
        (
            engine.library().compiled_as("run_query").context("run_query is not built in")?,
            Given::from_iter(given),
        )
    };
    let spec = tool.spec();
    ensure!(spec.access == Access::Read, "`{}` writes, and only a read is exported", spec.name);
    given.extend(connection.map(|name| ("connection".to_owned(), name.into())));
    given.insert("response_format".to_owned(), "json".into());
    let outlet = to_file(Destination::at(&output)?);

    let style = ProgressStyle::with_template("{spinner} {human_pos} rows in {elapsed}")?;
    let bar = ProgressBar::new_spinner().with_style(style.tick_strings(&FRAMES));
    bar.enable_steady_tick(REDRAW);
    let moved = bar.clone();
    let progress = Box::new(move |progress: Progress| moved.set_position(progress.done));
    let client = Client { progress: Some(progress), ..Client::default() };
    block_on(async {
        let interrupted = interrupted()?;
        let reply = tokio::select! {
            reply = engine.call_into(Some(outlet), client, tool, given, caller) => Some(reply),
            () = interrupted => None,
        };
        bar.finish_and_clear();
        engine.shut_down().await;
        reply.map_or(Ok(ExitCode::from(EXIT_INTERRUPTED)), report)
    })
}

fn report(reply: Reply) -> Result<ExitCode> {
    #[derive(Deserialize)]
    struct Written {
        rows: [(String, u64, u64); 1],
        #[serde(default)]
        notices: Vec<String>,
    }
    if let Some(error) = reply.error {
        eprintln!("{error}");
        return Ok(ExitCode::FAILURE);
    }
    let Written { rows: [(path, rows, bytes)], notices } = serde_json::from_str(&reply.text)?;
    notices.iter().for_each(|notice| eprintln!("note: {}", notice.replace(char::is_control, " ")));
    print(format_args!("Wrote {rows} row(s), {}, to {path}", DecimalBytes(bytes)))
}
