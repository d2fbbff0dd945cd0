//! `pgwright init`: a starter config, or the settings that add pgwright to a client.

mod client;
mod http;
mod launch;
mod stdio;

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use pgwright_runtime::config::{Environment, Overrides, Settings, file_schema};

use self::client::Client;
use self::launch::Launch;
use super::transport::Address;

const STARTER: &str = include_str!("starter.yaml");
/// The first line of the starter points editors to this file.
const SCHEMA_FILE: &str = "pgwright.schema.json";

#[derive(clap::Args)]
#[command(mut_group("address", |group| group.requires("client")))]
pub struct Arguments {
    /// Where to write the config [default: ~/.config/pgwright/config.yaml]
    #[arg(long)]
    path: Option<PathBuf>,
    /// Replace a config that exists
    #[arg(long)]
    force: bool,
    /// Write nothing, and print the settings that add pgwright to this client
    #[arg(long, value_name = "NAME", conflicts_with_all = ["path", "force"])]
    client: Option<Client>,
    #[command(flatten)]
    address: Address,
}

/// `options` are the flags to carry into a client's settings.
pub fn run(arguments: Arguments, overrides: Overrides, options: Vec<String>) -> Result<ExitCode> {
    if let Some(client) = arguments.client {
        return print_settings(client, &arguments.address, overrides, options);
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

/// Standard output holds only the settings; where they go is said on standard error.
fn print_settings(
    client: Client,
    address: &Address,
    mut overrides: Overrides,
    options: Vec<String>,
) -> Result<ExitCode> {
    overrides.http = address.http_options();
    let settings = Settings::load(&overrides)?;
    let mut launch = Launch::new(&settings, options)?;
    let chosen = address.chooses_http(false, &settings.environment)?;
    let entry = if chosen.unwrap_or_else(|| http::is_set_up(&settings.http)) {
        launch.args.extend(address.flags());
        http::entry(client, &settings, &launch)?
    } else {
        stdio::entry(client, &settings, &launch)?
    };
    eprintln!();
    super::print(client.document(&entry))
}

fn write(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    // A password may be typed into it.
    let mut file =
        OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path)?;
    file.write_all(STARTER.as_bytes())?;
    fs::write(path.with_file_name(SCHEMA_FILE), format!("{:#}\n", file_schema()))
}
