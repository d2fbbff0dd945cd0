//! `pgwright init`: a starter config, or the settings that add pgwright to a client.

mod client;

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use pgwright_runtime::config::{Environment, Overrides, file_schema};

const STARTER: &str = include_str!("starter.yaml");
/// The first line of the starter points editors to this file.
const SCHEMA_FILE: &str = "pgwright.schema.json";

#[derive(clap::Args)]
pub struct Arguments {
    /// Where to write the config [default: ~/.config/pgwright/config.yaml]
    #[arg(long)]
    path: Option<PathBuf>,
    /// Replace a config that exists
    #[arg(long)]
    force: bool,
    /// Write nothing, and print the settings that add pgwright to this client
    #[arg(long, value_name = "NAME", conflicts_with_all = ["path", "force"])]
    client: Option<client::Client>,
}

/// `options` are the flags to carry into a client's settings.
pub fn run(arguments: Arguments, overrides: Overrides, options: Vec<String>) -> Result<ExitCode> {
    if let Some(client) = arguments.client {
        return client::print_settings(client, &overrides, options);
    }
    let chosen = arguments.path.or_else(|| overrides.config.clone());
    let path = chosen
        .clone()
        .or_else(|| Environment::of_process().default_config_path())
        .context("there is no home folder for the config; pass --path")?;
    if path.exists() && !arguments.force {
        eprintln!("{} exists already; pass --force to replace it", path.display());
        return Ok(ExitCode::FAILURE);
    }
    write(&path).with_context(|| format!("cannot write {}", path.display()))?;
    let path = path.display();
    let flag = if chosen.is_some() { ", with --config and that path" } else { "" };
    super::print(format_args!(
        "Wrote {path}. Describe your database in it, and then run{flag}:\n  \
         pgwright grants              the SQL for a role that can only read\n  \
         pgwright check               test the connection\n  \
         pgwright init --client NAME  the settings for your client"
    ))
}

fn write(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    // A password may be typed into it.
    let mut file =
        OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path)?;
    file.write_all(STARTER.as_bytes())?;
    fs::write(path.with_file_name(SCHEMA_FILE), format!("{:#}\n", file_schema()))
}
