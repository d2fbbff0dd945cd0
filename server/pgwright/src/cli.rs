//! The command line's grammar.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ContextValue;
use clap::parser::ValueSource;
use clap::{Args, CommandFactory, Parser, Subcommand};
use pgwright_runtime::config::{Approve, ExportSettings, Overrides};

use crate::commands::arguments::{NameArgument, UrlArgument};
use crate::commands::{call, embed, export, grants, init, plan, serve, spec, tools, ui};

const EXAMPLES: &str = r#"Examples:
  pgwright demo
  pgwright serve postgresql://reader@localhost/shop
  pgwright call run_query '{"sql": "SELECT now()"}' --url postgresql://reader@localhost/shop
  pgwright tools --toolset admin"#;

const SERVE_EXAMPLES: &str = "Examples:
  pgwright serve --demo
  pgwright serve postgresql://reader@localhost/shop --toolset minimal
  pgwright serve --config pgwright.yaml --tools my-tools/
  pgwright serve --http --port 3000 --public-url https://mcp.example.com";

const CALL_EXAMPLES: &str = r#"Examples:
  pgwright call list_tables
  pgwright call describe_table '{"table": "orders"}'
  pgwright call run_query '{"sql": "SELECT now()", "response_format": "json"}'"#;

const INIT_EXAMPLES: &str = "Examples:
  pgwright init
  pgwright init --client cursor --toolset minimal";

const GRANTS_EXAMPLES: &str = "Examples:
  pgwright grants
  pgwright grants shop --role agent";

const SPEC_EXAMPLES: &str = "Examples:
  pgwright spec new --table orders > tools/orders.yaml
  pgwright spec check --live tools
  pgwright spec test tools
  pgwright spec import toolbox tools.yaml > tools/imported.yaml";

const EMBED_EXAMPLES: &str = r#"Examples, with EMBEDDING_MODEL=local:sentence-transformers/all-MiniLM-L6-v2:
  pgwright embed --allow-writes --table articles --text-column body
  pgwright embed --allow-writes --table articles --text-column body --where "topic = 'repair'""#;

const PLAN_EXAMPLES: &str = "Examples:
  pgwright plan migrations/0042_index_orders.sql
  pgwright plan --single-transaction --url postgresql://reader@localhost/shop 0042.sql 0043.sql";

const EXPORT_EXAMPLES: &str = r#"Examples:
  pgwright export 'SELECT * FROM orders' -o orders.parquet
  pgwright export 'SELECT * FROM orders WHERE status = $1' '["placed"]' -o open.csv
  pgwright export list_tables -o tables.jsonl"#;

const UI_EXAMPLES: &str = "Examples:
  pgwright ui postgresql://reader@localhost/shop
  pgwright ui --config pgwright.yaml --tools my-tools/";

const DEMO_EXAMPLES: &str = "Examples:
  pgwright demo
  pgwright demo --ui
  pgwright demo --search";
const TOOLS_EXAMPLES: &str = "Examples:
  pgwright tools --toolset all
  pgwright tools --toolset none --tools my-tools/ --json";
const CHECK_EXAMPLES: &str = "Examples:
  pgwright check postgresql://reader@localhost/shop
  pgwright check --config pgwright.yaml";
const DOCTOR_EXAMPLES: &str = "Examples:
  pgwright doctor
  pgwright doctor postgresql://reader@localhost/shop";
const INFO_EXAMPLES: &str = "Examples:
  pgwright info
  pgwright info shop";
const VERSION_EXAMPLES: &str = "Examples:
  pgwright version";
const COMPLETIONS_EXAMPLES: &str = "Examples:
  pgwright completions bash > ~/.local/share/bash-completion/completions/pgwright
  pgwright completions zsh > ~/.zfunc/_pgwright
  pgwright completions fish > ~/.config/fish/completions/pgwright.fish";

/// A PostgreSQL server for AI agents (MCP), in which every tool is a YAML spec.
#[derive(Parser)]
#[command(name = "pgwright", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// With no command, pgwright serves.
    #[command(flatten)]
    pub serve: serve::Arguments,
    #[command(flatten)]
    pub options: Options,
}

impl Cli {
    /// Reads the command line, or exits with a message that repeats no password.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|mut error| {
            let hide = |text: &str| text.contains("://") || text.contains("password=");
            let kinds: Vec<_> =
                error.context().filter(|(_, v)| hide(&v.to_string())).map(|c| c.0).collect();
            for kind in kinds {
                error.insert(kind, ContextValue::String("<a connection string>".to_owned()));
            }
            error.exit()
        })
    }

    /// The options for all commands that were given, as another run would take them from any
    /// folder. Those that name the database are left out.
    pub fn repeated_options() -> anyhow::Result<Vec<String>> {
        let grammar = Self::command();
        let given = grammar.clone().try_get_matches()?;
        let mut words = Vec::new();
        for option in grammar.get_arguments().filter(|option| option.is_global_set()) {
            let (id, flag) = (option.get_id().as_str(), option.get_long().unwrap_or_default());
            if ["url", "config"].contains(&id)
                || given.value_source(id) != Some(ValueSource::CommandLine)
            {
                continue;
            }
            let is_path = given.try_get_one::<PathBuf>(id).is_ok();
            for value in given.get_raw(id).into_iter().flatten() {
                words.push(format!("--{flag}"));
                let value = if is_path { std::path::absolute(value)? } else { value.into() };
                let value = value.to_string_lossy().into_owned();
                words.extend(option.get_action().takes_values().then_some(value));
            }
        }
        Ok(words)
    }

    /// Refuses a slip in a command's name, which the parser has taken for the URL.
    pub fn check_command(&self) -> anyhow::Result<()> {
        let url = self.serve.database.database.as_deref();
        let Some(word) = url.filter(|url| !url.contains([':', '='])) else { return Ok(()) };
        let grammar = Self::command();
        let commands = grammar.get_subcommands().map(clap::Command::get_name);
        match pgwright_language::nearest(word, commands).first() {
            Some(meant) => anyhow::bail!("there is no such command; did you mean `{meant}`?"),
            None => Ok(()),
        }
    }
}

// Only the chosen command's arguments are built. A doc comment on their struct would then replace
// the command's own summary, so those structs have plain comments.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Serve MCP (the default)
    #[command(after_help = SERVE_EXAMPLES)]
    Serve(serve::Arguments),
    /// Start a private sample database, and show real MCP calls against it
    #[command(after_help = DEMO_EXAMPLES)]
    Demo {
        /// Show semantic search, with a 90 MB model that is downloaded once and run in process
        #[arg(long)]
        search: bool,
        /// Serve the workbench on the sample database, with a spec to edit
        #[arg(long)]
        ui: bool,
    },
    /// Serve the workbench: a page for trying tools, checking specs and reading the schema
    #[command(after_help = UI_EXAMPLES)]
    Ui(ui::Arguments),
    /// Make one tool call, and print its result
    #[command(after_help = CALL_EXAMPLES)]
    Call(call::Arguments),
    /// Write the rows of a statement, or of a read tool, to a CSV, JSON Lines or Parquet file
    #[command(after_help = EXPORT_EXAMPLES)]
    Export(export::Arguments),
    /// Tell what migration files would lock and rewrite. Exits 1 if one would block a large table
    #[command(after_help = PLAN_EXAMPLES)]
    Plan(plan::Arguments),
    /// List the tools
    #[command(after_help = TOOLS_EXAMPLES)]
    Tools(tools::Arguments),
    /// Print a script that completes pgwright's commands and options in a shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
    /// Write a starter config, or print the settings for a client
    #[command(after_help = INIT_EXAMPLES)]
    Init(init::Arguments),
    /// Test the settings and each connection. Exits 1 if unavailable, 2 if invalid, 3 if unsafe
    #[command(after_help = CHECK_EXAMPLES)]
    Check(UrlArgument),
    /// Look for whatever could get in the way, and say how to mend it
    #[command(after_help = DOCTOR_EXAMPLES)]
    Doctor(UrlArgument),
    /// Show a connection's settings and state
    #[command(after_help = INFO_EXAMPLES)]
    Info(NameArgument),
    /// Print the SQL that makes a role which can only read
    #[command(after_help = GRANTS_EXAMPLES)]
    Grants(grants::Arguments),
    /// Check, test, document and draft your own tools
    #[command(subcommand, after_help = SPEC_EXAMPLES)]
    Spec(spec::Command),
    /// Fill a table's vector column from its text; needs --allow-writes
    #[command(after_help = EMBED_EXAMPLES)]
    Embed(embed::Arguments),
    /// Print the version
    #[command(after_help = VERSION_EXAMPLES)]
    Version,
}

/// The options that every command takes.
#[derive(Args, Clone)]
#[command(next_help_heading = "Options for all commands")]
pub struct Options {
    /// The config file
    #[arg(long, global = true, value_name = "PATH")]
    pub config: Option<PathBuf>,
    /// Ignore the config file, and connect as the environment says
    #[arg(long, global = true, conflicts_with = "config")]
    pub no_config: bool,
    /// The database, as a URL or a libpq connection string
    #[arg(long, global = true)]
    pub url: Option<String>,
    /// A spec file or a folder of specs to load; repeatable
    #[arg(long, global = true, value_name = "PATH")]
    pub tools: Vec<PathBuf>,
    /// The built-in tools: default, minimal, admin, charts, pgvector, cloudberry, all or none
    #[arg(long, global = true, value_delimiter = ',', value_name = "NAMES")]
    pub toolset: Vec<String>,
    /// Allow changes to rows, on a connection that is not from the config file
    #[arg(long, global = true)]
    pub allow_writes: bool,
    /// Also allow DDL, on a connection that is not from the config file
    #[arg(long, global = true)]
    pub allow_ddl: bool,
    /// Before which writes a person is asked [default: destructive ones, if the client can ask]
    #[arg(long, global = true, value_name = "WHEN", value_parser = approve_parser())]
    pub approve: Option<Approve>,
    #[command(flatten)]
    pub rules: crate::commands::rules::Flags,
    /// A claim of the caller, as a token would give it; repeatable. Not with HTTP
    #[arg(long, global = true, value_name = "NAME=VALUE")]
    pub claim: Vec<String>,
    /// A command whose output is the password, such as a cloud's token. No shell reads it
    #[arg(long, global = true, value_name = "COMMAND", value_parser = command_line)]
    pub password_command: Option<String>,
    /// Reach the database through this bastion, with the system's ssh
    #[arg(long, global = true, value_name = "[USER@]HOST[:PORT]")]
    pub ssh: Option<String>,
    /// Treat every session as one that a pooler shares, where that cannot be detected
    #[arg(long, global = true)]
    pub pooler: bool,
    /// The most rows in a result [default: 1000]
    #[arg(long, global = true, value_name = "ROWS")]
    pub row_limit: Option<usize>,
    /// The most bytes in a result [default: 40000]
    #[arg(long, global = true, value_name = "BYTES")]
    pub byte_limit: Option<usize>,
    /// The most characters in a cell [default: 8192]
    #[arg(long, global = true, value_name = "CHARS")]
    pub cell_limit: Option<usize>,
    /// List export_query, which writes whole results to files in this folder
    #[arg(long, global = true, value_name = "DIR")]
    pub export_dir: Option<PathBuf>,
    /// The most bytes in an exported file [default: 4 GiB]
    #[arg(long, global = true, value_name = "BYTES", value_parser = clap::value_parser!(u64).range(1..))]
    pub export_byte_limit: Option<u64>,
    /// The longest that an export may run [default: 300000, or the config's statement_timeout_ms]
    #[arg(long, global = true, value_name = "MS", value_parser = clap::value_parser!(u64).range(1..=i32::MAX as u64))]
    pub export_timeout_ms: Option<u64>,
    /// Add `outputSchema` to tools and `structuredContent` to results
    #[arg(long, global = true)]
    pub structured: bool,
    #[command(flatten)]
    pub logging: crate::logging::Options,
}

fn command_line(line: &str) -> Result<String, &'static str> {
    shlex::split(line).map(|_| line.to_owned()).ok_or("a quote is not closed")
}

fn approve_parser() -> impl TypedValueParser<Value = Approve> {
    PossibleValuesParser::new(["destructive", "writes", "never"])
        .try_map(|name| serde_json::from_value::<Approve>(name.into()))
}

impl From<Options> for Overrides {
    fn from(options: Options) -> Self {
        Self {
            url: options.url,
            ignores_libpq_variables: false,
            embeddings: Default::default(),
            config: options.config,
            no_config: options.no_config,
            tools: options.tools,
            toolsets: options.toolset,
            allow_writes: options.allow_writes,
            allow_ddl: options.allow_ddl,
            approve: options.approve,
            rules: options.rules.into(),
            claims: options.claim,
            password_command: options.password_command.as_deref().and_then(shlex::split),
            ssh: options.ssh,
            pooler: options.pooler,
            row_limit: options.row_limit,
            byte_limit: options.byte_limit,
            cell_limit: options.cell_limit,
            structured: options.structured,
            export: ExportSettings {
                dir: options.export_dir,
                byte_limit: options.export_byte_limit,
                timeout: options.export_timeout_ms.map(Duration::from_millis),
            },
            http: Default::default(),
        }
    }
}
