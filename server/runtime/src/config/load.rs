//! Builds the settings from the command line, the chosen source and the defaults.

use std::time::Duration;

use super::claims;
use super::connecting::refuse_programs;
use super::db_hosts::DbHosts;
use super::environment::Environment;
use super::error::ConfigError;
use super::overrides::Overrides;
use super::resolve::apply_file;
use super::settings::{AuditSettings, Defaults, Permission, Settings};
use super::source::Source;

/// What a larger limit on the command line is read as, so that sums and products cannot overflow.
const UNLIMITED: usize = i32::MAX as usize;
const APPROVAL_TIMEOUT: Duration = Duration::from_secs(300);

impl Settings {
    /// Reads the settings of this process. No database is contacted.
    pub fn load(overrides: &Overrides) -> Result<Self, ConfigError> {
        Self::load_in(overrides, Environment::of_process())
    }

    /// Reads the settings that a process with this environment would have.
    pub fn load_in(overrides: &Overrides, environment: Environment) -> Result<Self, ConfigError> {
        let permission = match overrides {
            Overrides { allow_ddl: true, .. } => Permission::Ddl,
            Overrides { allow_writes: true, .. } => Permission::Write,
            _ => Permission::Read,
        };
        let mut warnings = Vec::new();
        let mut settings = Self {
            source: Source::choose(overrides, &environment, &mut warnings)?,
            connections: Vec::new(),
            defaults: Defaults { permission, ..Defaults::default() },
            audit: AuditSettings { path: environment.default_log_path(), ..Default::default() },
            tools: Vec::new(),
            toolsets: Vec::new(),
            structured: overrides.structured,
            claims: None,
            rules: overrides.rules.clone(),
            instructions: None,
            approval_timeout: APPROVAL_TIMEOUT,
            embeddings: overrides.embeddings.clone(),
            export: Default::default(),
            http: Default::default(),
            db_hosts: DbHosts::default(),
            environment,
            referenced_variables: Default::default(),
            warnings,
        };
        settings.read_source(overrides)?;
        settings.apply_flags(overrides)?;
        settings.obey_connection_strings();
        settings.warnings.extend(settings.environment.dotenv_problems());
        Ok(settings)
    }

    fn read_source(&mut self, overrides: &Overrides) -> Result<(), ConfigError> {
        let Source::File { path, .. } = self.source.clone() else {
            self.keep_key_from_dotenv_url(false, false);
            return self.read_sole_connection(overrides);
        };
        refuse_programs(overrides, "a config file; set it as a key of the connection")?;
        apply_file(&path, self).map_err(|mistakes| {
            // Any line of the file may hold a password.
            let mistakes = mistakes.without_snippets();
            ConfigError::new(format!("cannot use the config {}\n{mistakes}", self.source))
        })
    }

    fn apply_flags(&mut self, overrides: &Overrides) -> Result<(), ConfigError> {
        let [row_limit, byte_limit, cell_limit] =
            [overrides.row_limit, overrides.byte_limit, overrides.cell_limit]
                .map(|limit| limit.map(|limit| limit.min(UNLIMITED)));
        let flags = [("row", row_limit), ("byte", byte_limit), ("cell", cell_limit)];
        if let Some((name, _)) = flags.iter().find(|(_, limit)| *limit == Some(0)) {
            return Err(ConfigError::new(format!("--{name}-limit must be 1 or more")));
        }
        let of_connections = self.connections.iter_mut().map(|connection| &mut connection.limits);
        for limits in of_connections.chain([&mut self.defaults.limits]) {
            *limits = limits.with(row_limit, byte_limit, cell_limit);
        }

        let of_connections = self.connections.iter_mut().map(|connection| &mut connection.approve);
        for approve in of_connections.chain([&mut self.defaults.approve]) {
            *approve = overrides.approve.or(*approve);
        }

        self.connections.iter_mut().for_each(|connection| connection.pooler |= overrides.pooler);
        self.connections.iter_mut().for_each(|own| own.policy.rules.extend(&overrides.rules));
        if !overrides.claims.is_empty() {
            self.claims = Some(claims::from_flags(&overrides.claims)?.into());
        }
        self.export = overrides.export.or(&self.export);
        self.http.overlay(&overrides.http);
        self.db_hosts = DbHosts::parse(self.http.allow_db_hosts.as_deref().unwrap_or_default())?;
        self.tools.extend(overrides.tools.iter().cloned());
        if !overrides.toolsets.is_empty() {
            self.toolsets.clone_from(&overrides.toolsets);
        }
        let highest = self.connections.iter().map(|connection| connection.permission).max();
        if highest.is_some_and(|highest| highest < self.defaults.permission) {
            self.warnings.push(
                "--allow-writes and --allow-ddl do not apply to the connections of a config \
                 file; set `access: write` or `access: ddl` on one"
                    .to_owned(),
            );
        }
        Ok(())
    }
}
