//! Starts other people's programs so that they reach only what the test has set up.

use std::process::Command;

use crate::support::*;

/// What would otherwise send traces, ask for updates or open the user's keyring.
const KEPT_LOCAL: [(&str, &str); 9] = [
    ("FASTMCP_CHECK_FOR_UPDATES", "off"),
    ("FASTMCP_TELEMETRY_MODE", "off"),
    ("LANGSMITH_TRACING", "false"),
    ("MCP_INSPECTOR_SECRET_STORE", "memory"),
    ("OPENAI_AGENTS_DISABLE_TRACING", "true"),
    ("OTEL_SDK_DISABLED", "true"),
    ("npm_config_audit", "false"),
    ("npm_config_offline", "true"),
    ("npm_config_update_notifier", "false"),
];

/// An [`external`] program in this folder, with none of the developer's keys, proxies or settings.
pub fn isolated(program: &str, home: &Home) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(KEPT_LOCAL).env("HOME", home.root()).current_dir(home.root());
    command.envs(external(program).get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}

/// Runs it to its end.
#[track_caller]
pub fn run(command: &mut Command) -> Output {
    Process::spawn(command).finish()
}

/// The arguments of a server that lists all that these toolsets hold, and a spec of the user's
/// with a parameter of each type.
pub fn serving(db: &Database, home: &Home, toolsets: &str) -> Vec<String> {
    let own = repository("tests/fixtures/frameworks/every_type.yaml").display().to_string();
    let flags = ["--allow-ddl", "--export-dir", &home.path("exports"), "--tools", &own];
    let serve = ["serve", &db.url(), "--toolset", toolsets];
    serve.iter().chain(&flags).map(|word| (*word).to_owned()).collect()
}

/// The tools that pgwright lists when it is started with these arguments.
pub fn listed(home: &Home, args: &[String]) -> Vec<Value> {
    home.pgwright(&Vec::from_iter(args.iter().map(String::as_str))).mcp().tools()
}
