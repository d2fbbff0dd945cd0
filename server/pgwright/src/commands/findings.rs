//! What `check`, `doctor` and `info` find out about the settings and each connection.

use std::fmt;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use pgwright_runtime::config::{Permission, Settings, Source};
use pgwright_runtime::database::{Database, Profile, Status};
use tokio::task::JoinSet;

use super::EXIT_CONFIG_ERROR;

const EXIT_UNAVAILABLE: u8 = 1;
const EXIT_UNSAFE: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Ok,
    Note,
    Warning,
    Failure,
}

/// One line of a report.
pub struct Finding {
    pub level: Level,
    subject: String,
    text: String,
    remedy: Option<String>,
}

impl Finding {
    pub fn new(level: Level, subject: &str, text: impl fmt::Display) -> Self {
        Self { level, subject: subject.to_owned(), text: text.to_string(), remedy: None }
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const INDENT: &str = "\n       ";
        let mark = match self.level {
            Level::Ok => "[OK]",
            Level::Note => "[NOTE]",
            Level::Warning => "[WARN]",
            Level::Failure => "[FAIL]",
        };
        // Names come from the database, and must not steer the terminal.
        let text = self.text.replace(|c: char| c.is_control() && c != '\n', " ");
        write!(f, "{mark:6} {}: {}", self.subject, text.trim_end().replace('\n', INDENT))?;
        self.remedy.iter().try_for_each(|remedy| write!(f, "{INDENT}{remedy}"))
    }
}

pub fn print(findings: &[Finding]) -> Result<()> {
    findings.iter().try_for_each(|finding| super::print(finding).map(drop))
}

/// Which source won, and what was passed over.
pub fn of_source(settings: &Settings) -> Vec<Finding> {
    let source = match settings.source {
        Source::None => Finding::new(Level::Failure, "source", "no database is configured")
            .remedy("Pass --url, set DATABASE_URL, or write a config with `pgwright init`."),
        _ => Finding::new(Level::Note, "source", &settings.source),
    };
    let warnings =
        settings.warnings.iter().map(|text| Finding::new(Level::Warning, "settings", text));
    let notes =
        settings.notes().into_iter().map(|text| Finding::new(Level::Note, "settings", text));
    std::iter::once(source).chain(notes).chain(warnings).collect()
}

/// The outcome of signing in to one database and inspecting its role.
pub struct Probe {
    pub database: Arc<Database>,
    pub outcome: pgwright_runtime::Result<Arc<Profile>>,
    pub status: Status,
}

impl Probe {
    /// Probes the databases at the same time, so that their timeouts do not add up.
    pub async fn all(databases: &[Arc<Database>]) -> Vec<Self> {
        let tasks = databases.iter().cloned().enumerate().map(async |(index, database)| {
            let outcome = database.inspect().await;
            let status = match &outcome {
                Ok(profile) if profile.check_session(&database.settings).is_err() => Status::Unsafe,
                Ok(_) => database.status().0,
                Err(_) => Status::Unavailable,
            };
            (index, Self { database, outcome, status })
        });
        let mut probes = JoinSet::from_iter(tasks).join_all().await;
        probes.sort_by_key(|(index, _)| *index);
        probes.into_iter().map(|(_, probe)| probe).collect()
    }

    /// pg-mcp's exit codes. The gravest outcome decides.
    pub fn exit_code(probes: &[Self]) -> ExitCode {
        let codes = probes.iter().map(|probe| match probe.status {
            Status::Available => 0,
            Status::Pending | Status::Unavailable => EXIT_UNAVAILABLE,
            Status::Unsafe => EXIT_UNSAFE,
        });
        codes.max().unwrap_or(EXIT_CONFIG_ERROR).into()
    }

    /// Whether the connection works, and what its role could change.
    pub fn findings(&self) -> Vec<Finding> {
        let (name, settings) = (self.database.name(), &self.database.settings);
        let profile = match &self.outcome {
            Ok(profile) => profile,
            Err(error) => {
                let text = format!("unavailable: {}", error.message);
                let finding = Finding::new(Level::Failure, name, text);
                return vec![Finding { remedy: error.hint.clone(), ..finding }];
            }
        };
        if let Err(error) = profile.check_session(settings) {
            let finding = Finding::new(Level::Failure, name, &error.message);
            return vec![Finding { remedy: error.hint.clone(), ..finding }];
        }
        let can_write =
            format!("the role `{}` can write: it {}", profile.role, profile.privileges.join("; "));
        let make_role = match profile.revocation() {
            Some(revocation) => format!("A new role would have the same right, so {revocation}"),
            None => format!("Make a role that can only read with `pgwright grants {name}`"),
        };
        if self.status == Status::Unsafe {
            let text = format!("unsafe, and so unused: `access` is read, but {can_write}");
            let remedy = format!("{make_role}, or set `allow_privileged_role: true`.");
            return vec![Finding::new(Level::Failure, name, text).remedy(remedy)];
        }

        let (version, access) = (version(profile), settings.permission.name());
        let works = format!("{}, PostgreSQL {version}, access {access}", settings.target);
        let role = match (settings.permission, profile.is_privileged()) {
            (Permission::Read, false) => {
                let text = format!("{works}; the role can only read");
                return vec![Finding::new(Level::Ok, name, text)];
            }
            (Permission::Read, true) => Finding::new(Level::Warning, name, can_write).remedy(format!(
                "The gate and the read-only transaction stop writes, but PostgreSQL's grants do \
                 not. {make_role}."
            )),
            (_, true) => Finding::new(Level::Note, name, can_write),
            (_, false) => {
                let text = format!("writes are allowed, but the role `{}` can only read", profile.role);
                Finding::new(Level::Warning, name, text)
                    .remedy("Grant it INSERT, UPDATE or DELETE on the tables that it may change.")
            }
        };
        vec![Finding::new(Level::Ok, name, works), role]
    }
}

fn version(profile: &Profile) -> String {
    format!("{}.{}", profile.version / 10_000, profile.version % 10_000)
}
