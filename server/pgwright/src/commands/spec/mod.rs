//! `pgwright spec`: the commands for people who write tools.

mod check;
mod draft;
mod inputs;
mod new;
mod routine;
mod test;
mod toolbox;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use pgwright_language::{Diagnostics, language_schema, read_sources};
use pgwright_runtime::config::Overrides;
use pgwright_runtime::specs;

use self::inputs::{Paths, counted, no_specs};

const CHECK_EXAMPLES: &str = "Examples:
  pgwright spec check tools
  pgwright spec check --live tools --url postgresql://reader@localhost/shop";
const TEST_EXAMPLES: &str = "Examples:
  pgwright spec test tools
  pgwright spec test tools --only find_orders:1";
const DOCS_EXAMPLES: &str = "Examples:
  pgwright spec docs tools
  pgwright spec docs tools --out reference";
const NEW_EXAMPLES: &str = "Examples:
  pgwright spec new --table orders > tools/orders.yaml
  pgwright spec new order_status --query 'SELECT status FROM orders WHERE id = $1'
  pgwright spec new --function close_account";
const IMPORT_EXAMPLES: &str = "Examples:
  pgwright spec import toolbox tools.yaml > tools/imported.yaml";
const SCHEMA_EXAMPLES: &str = "Examples:
  pgwright spec schema > spec.schema.json";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Report every mistake in specs, each with its file, line and column
    #[command(after_help = CHECK_EXAMPLES)]
    Check(check::Arguments),
    /// Run the examples of specs against the database
    #[command(after_help = TEST_EXAMPLES)]
    Test(test::Arguments),
    /// Write the markdown reference of specs
    #[command(after_help = DOCS_EXAMPLES)]
    Docs {
        #[command(flatten)]
        paths: Paths,
        /// Write a page for each spec, and an index, into this folder instead of printing
        #[arg(long, short, alias = "output", value_name = "FOLDER")]
        out: Option<PathBuf>,
    },
    /// Print a first spec for a table, a query, a function or a procedure
    #[command(after_help = NEW_EXAMPLES)]
    New(new::Arguments),
    /// Print the tools of another server as specs
    #[command(subcommand, after_help = IMPORT_EXAMPLES)]
    Import(Import),
    /// Print the JSON Schema of the spec language, for editors
    #[command(after_help = SCHEMA_EXAMPLES)]
    Schema,
}

#[derive(clap::Subcommand)]
pub enum Import {
    /// Convert the tools.yaml of MCP Toolbox; what cannot be carried over is named on standard error
    #[command(after_help = IMPORT_EXAMPLES)]
    Toolbox {
        /// The file to convert, in either of its layouts
        #[arg(default_value = "tools.yaml")]
        file: PathBuf,
    },
}

/// Mistakes in the files that a command was given exit with 1, like a failed example.
pub fn run(command: Command, overrides: &Overrides) -> Result<ExitCode> {
    dispatch(command, overrides).or_else(|error| {
        eprintln!("{}", error.downcast::<Diagnostics>()?);
        Ok(ExitCode::FAILURE)
    })
}

fn dispatch(command: Command, overrides: &Overrides) -> Result<ExitCode> {
    match command {
        Command::Check(arguments) => check::run(arguments, overrides),
        Command::Test(arguments) => test::run(arguments, overrides),
        Command::Docs { paths, out } => {
            let paths = paths.settings(overrides)?.tools;
            let specs = specs::check(&read_sources(&paths)?)?;
            no_specs(&paths, specs.is_empty()).or(())?;
            let Some(folder) = out else {
                return super::print(pgwright_codegen::document(&specs).trim_end());
            };
            for (name, page) in pgwright_codegen::pages(&specs) {
                fs::create_dir_all(&folder)
                    .and_then(|()| fs::write(folder.join(name), page))
                    .with_context(|| format!("cannot write to {}", folder.display()))?;
            }
            super::print(format!(
                "Wrote {} and an index to {}.",
                counted(specs.len(), "page"),
                folder.display()
            ))
        }
        Command::New(arguments) => new::run(&arguments, overrides),
        Command::Import(Import::Toolbox { file }) => {
            let imported = toolbox::import(&file)?;
            imported.notes.iter().for_each(|note| eprintln!("{note}"));
            eprintln!("Converted {}.", counted(imported.count, "spec"));
            super::print(imported.yaml.trim_end())
        }
        Command::Schema => super::print(format!("{:#}", language_schema().as_value())),
    }
}
