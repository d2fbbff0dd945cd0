//! `pgwright info`: one connection's settings and state.

use std::process::ExitCode;

use anyhow::Result;
use pgwright_runtime::config::Overrides;
use pgwright_runtime::engine::Caller;
use pgwright_runtime::gate::{Mask, Pattern, Rule};
use pgwright_runtime::sql::Statement;
use postgres_protocol::escape::escape_identifier;

use super::arguments::NameArgument;
use super::findings::{self, Probe};

/// With no name, shows every connection.
pub fn run(name: NameArgument, overrides: Overrides) -> Result<ExitCode> {
    let (name, overrides) = name.apply(overrides);
    let engine = super::engine(&overrides)?;
    let databases = match (name.as_deref(), engine.databases()) {
        (None, all @ [_, ..]) => all.to_vec(),
        (name, _) => vec![engine.database(name, &Caller::operator())?],
    };
    super::block_on(async {
        let probes = Probe::all(&databases).await;
        for probe in &probes {
            let source = ("source", engine.settings.source.to_string());
            for (label, value) in facts(probe).await.into_iter().chain([source]) {
                super::print(format_args!("{:23}{value}", format!("{label}:")))?;
            }
            findings::print(&probe.findings())?;
            super::print("")?;
        }
        engine.shut_down().await;
        Ok(Probe::exit_code(&probes))
    })
}

async fn facts(probe: &Probe) -> Vec<(&'static str, String)> {
    let settings = &probe.database.settings;
    let none = || "(none)".to_owned();
    let list = |names: &[String]| if names.is_empty() { none() } else { names.join(", ") };
    let rules = &settings.policy.rules;
    let columns = |key| {
        let own = rules.columns().iter().filter(|rule| Mask::key(rule.mask) == key);
        let written = own.map(|Rule { pattern, mask }| match mask {
            None | Some(Mask::Denied) => pattern.to_string(),
            Some(mask) => format!("{pattern}={}", mask.name()),
        });
        (key, list(&written.collect::<Vec<_>>()))
    };
    let pool = probe.database.pool_use();
    let mut facts = vec![
        ("name", settings.name.clone()),
        ("description", settings.description.clone().unwrap_or_else(none)),
        ("status", probe.status.name().to_owned()),
        ("dsn", settings.target.to_string()),
        ("sslmode", settings.target.sslmode().to_owned()),
        ("access", settings.permission.name().to_owned()),
        ("allowed_schemas", settings.policy.allowed.as_deref().map_or("(all)".to_owned(), list)),
        ("denied_schemas", list(&settings.policy.denied)),
        ("denied_tables", list(&rules.tables().iter().map(Pattern::to_string).collect::<Vec<_>>())),
        columns("denied_columns"),
        columns("masked_columns"),
        columns("revealed_columns"),
        ("allowed_functions", list(&settings.allowed_functions)),
        ("search_path", search_path(probe).await),
        ("pool", format!("{} open, min {}, max {}", pool.open, settings.pool_min, pool.max)),
        ("statement_timeout_ms", settings.statement_timeout.as_millis().to_string()),
        ("row_limit", settings.limits.rows.to_string()),
        ("byte_limit", settings.limits.bytes.to_string()),
        ("cell_limit", settings.limits.cell_chars.to_string()),
        ("max_changed_rows", settings.writes.most_rows().to_string()),
        ("lock_timeout_ms", settings.writes.lock_timeout.as_millis().to_string()),
        (
            "rate_limit_per_minute",
            settings.rate_limit_per_minute.map_or_else(none, |n| n.to_string()),
        ),
    ];
    if let Ok(profile) = &probe.outcome {
        let extensions = profile.extensions.iter().map(|e| format!("{} {}", e.name, e.version));
        facts.push(("server", profile.banner.clone()));
        facts.push(("extensions", list(&extensions.collect::<Vec<_>>())));
    }
    facts
}

/// The path in the settings, or else the one that calls really get.
async fn search_path(probe: &Probe) -> String {
    if let Some(path) = &probe.database.settings.search_path {
        let quoted = path.iter().map(|schema| escape_identifier(schema));
        return quoted.collect::<Vec<_>>().join(", ");
    }
    if probe.outcome.is_ok()
        && let Ok(table) =
            probe.database.for_operator().fetch(Statement::new("SHOW search_path", [])).await
        && let Ok(path) = table.one().and_then(|row| row.get(0))
    {
        return path;
    }
    "(the role's)".to_owned()
}
