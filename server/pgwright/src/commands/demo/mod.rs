//! `pgwright demo`: starts `pgwright serve --demo`, and shows real MCP calls against it.

mod client;
pub mod database;
mod semantic;
mod tour;
pub mod ui;

use std::env;
use std::ffi::OsString;
use std::path::{self, Path};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use self::client::Client;
use super::{EXIT_INTERRUPTED, print};

/// `is_demo` says whether a command line names this command.
pub fn run(search: bool, is_demo: fn(&[OsString]) -> bool) -> Result<ExitCode> {
    let (program, arguments) = (env::current_exe()?, serve_arguments(is_demo)?);
    print("Starting pgwright and a private PostgreSQL that holds a small bicycle shop.")?;
    super::block_on(async {
        let interrupted = super::interrupted()?;
        let mut client = Client::spawn(&program, &arguments)?;
        let outcome = tokio::select! {
            biased;
            () = interrupted => Ok(ExitCode::from(EXIT_INTERRUPTED)),
            shown = show_tour(&mut client, search) => shown.and_then(|()| print(next_steps(&program, &arguments)?)),
        };
        client.stop().await?;
        outcome
    })
}

/// Our own arguments with `serve --demo` in place of the command, so that every option carries over.
fn serve_arguments(is_demo: fn(&[OsString]) -> bool) -> Result<Vec<OsString>> {
    let ours: Vec<OsString> = env::args_os().collect();
    // An option's value may be the same word, so the parser says which one is the command.
    let is_command = |&end: &usize| is_demo(&ours[..=end]);
    let command = (1..ours.len()).find(is_command).context("the demo command was not given")?;
    Ok([&["serve".into(), "--demo".into()], &ours[1..command], &ours[command + 1..]].concat())
}

async fn show_tour(client: &mut Client, search: bool) -> Result<()> {
    client.initialize().await?;
    let listed = client.request("tools/list", json!({})).await?;
    let tools = listed["tools"].as_array().into_iter().flatten();
    let names: Vec<&str> = tools.filter_map(|tool| tool["name"].as_str()).collect();
    print(format_args!("\n# What can an agent call?\n\n→ tools/list\n\n{}", names.join(", ")))?;

    let steps = if search { tour::search_steps() } else { tour::steps() };
    for step in steps.into_iter().filter(|step| names.contains(&step.tool)) {
        print(format_args!("\n# {}\n\n→ {} {}\n", step.heading, step.tool, step.arguments))?;
        let call = json!({"name": step.tool, "arguments": step.arguments});
        let result = client.request("tools/call", call).await?;
        print(result["content"][0]["text"].as_str().unwrap_or_default().trim_end())?;
        ensure!(
            (result["isError"] == true) == step.fails,
            "{} did not answer as the demo expects",
            step.tool
        );
    }
    Ok(())
}

/// The lines that add this very binary to Claude Code.
fn next_steps(program: &Path, arguments: &[OsString]) -> Result<String> {
    let quote = |word: &str| shlex::try_quote(word).map(|quoted| quoted.into_owned());
    let program = quote(&program.to_string_lossy())?;
    let mut words = Vec::new();
    // A client starts the server with an environment of its own.
    for name in ["PGWRIGHT_PG_BIN", "PGWRIGHT_CACHE"] {
        if let Some(folder) = env::var_os(name).filter(|folder| !folder.is_empty()) {
            words.push(format!(
                "--env {name}={}",
                quote(&path::absolute(folder)?.to_string_lossy())?
            ));
        }
    }
    words.push(format!("-- {program}"));
    for argument in arguments {
        words.push(quote(&argument.to_string_lossy())?);
    }
    Ok(format!(
        "\n# Next\n\n\
         Give Claude Code this sample database:\n\n    \
         claude mcp add pgwright-demo {}\n\n\
         Or your own:\n\n    \
         claude mcp add pgwright -- {program} serve postgresql://USER@HOST/DATABASE",
        words.join(" ")
    ))
}
