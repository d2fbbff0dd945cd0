//! `pgwright doctor`: everything that `check` finds, and the usual reasons why a tool falls short.

mod database;
mod personal;

use std::process::ExitCode;

use anyhow::Result;
use pgwright_language::model::Kind;
use pgwright_runtime::audit::AuditLog;
use pgwright_runtime::config::{AuditSettings, Overrides, Settings, SqlLogging};
use pgwright_runtime::embeddings::EmbeddingOptions;
use pgwright_runtime::engine::Caller;
use pgwright_runtime::engine::Engine;

use super::findings::{self, Finding, Level, Probe};

const EXIT_WARNING: u8 = 1;
const EXIT_FAILURE: u8 = 2;

pub fn run(overrides: &Overrides) -> Result<ExitCode> {
    let version = format!("{} on {}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    let mut report = vec![Finding::new(Level::Note, "pgwright", version)];
    if let Err(error) = examine(overrides, &mut report) {
        report.push(Finding::new(Level::Failure, "settings", format_args!("{error:#}")));
    }
    findings::print(&report)?;
    Ok(match report.iter().map(|finding| finding.level).max() {
        Some(Level::Failure) => EXIT_FAILURE.into(),
        Some(Level::Warning) => EXIT_WARNING.into(),
        _ => ExitCode::SUCCESS,
    })
}

fn examine(overrides: &Overrides, report: &mut Vec<Finding>) -> Result<()> {
    let settings = Settings::load(overrides)?;
    report.extend(findings::of_source(&settings));
    let engine = super::engine_of(settings)?;
    let tools = format!("{} are listed", engine.listed(Kind::Tool, &Caller::operator()).len());
    report.push(Finding::new(Level::Ok, "tools", tools));
    report.extend([audit_log(&engine.settings.audit), embeddings(&engine)]);
    super::block_on(async {
        for probe in Probe::all(engine.databases()).await {
            report.extend(probe.findings());
            report.extend(super::inventory::examine(&probe, engine.secret()).await);
            report.extend(database::examine(&probe).await);
        }
        engine.shut_down().await;
        Ok(())
    })
}

fn audit_log(settings: &AuditSettings) -> Finding {
    const SUBJECT: &str = "audit log";
    let path = settings.path.clone().unwrap_or_default();
    match AuditLog::open(&AuditSettings { is_required: true, ..settings.clone() }) {
        Err(error) => Finding::new(Level::Warning, SUBJECT, error),
        Ok(_) if settings.sql == SqlLogging::Full => {
            let text = format!("{} records every literal and argument", path.display());
            Finding::new(Level::Warning, SUBJECT, text)
                .remedy("Set `log_sql: redacted`, unless the log may hold your data.")
        }
        Ok(_) => Finding::new(Level::Ok, SUBJECT, path.display()),
    }
}

fn embeddings(engine: &Engine) -> Finding {
    const SUBJECT: &str = "embeddings";
    let Settings { embeddings, environment, .. } = &engine.settings;
    let is_wanted = *embeddings != EmbeddingOptions::default()
        || ["EMBEDDING_URL", "EMBEDDING_MODEL"].iter().any(|name| environment.get(name).is_some());
    match engine.embedder().describe() {
        Ok(source) => Finding::new(Level::Ok, SUBJECT, format!("{source} (not tried)")),
        Err(error) if is_wanted => Finding::new(Level::Failure, SUBJECT, error),
        Err(error) => Finding::new(Level::Note, SUBJECT, error),
    }
}
