//! Makes the one connection of a URL or of variables, and lets each connection string have its say.

use super::environment::Origin;
use super::error::ConfigError;
use super::gathering::{Gathered, gather};
use super::overrides::Overrides;
use super::settings::{ConnectionSettings, Permission, Settings};
use super::source::Source;
use crate::connect::{Bastion, ParameterError, Parameters, PasswordCommand, Programs, Target};

impl Settings {
    /// What `check` mentions, although nothing is wrong.
    pub fn notes(&self) -> Vec<String> {
        let beaten = self.source.beaten(&self.environment).into_iter();
        let beaten =
            beaten.map(|family| format!("{family} is not used: what is exported beats it"));
        let passed_over =
            self.connections.iter().filter_map(|ConnectionSettings { name, target, .. }| {
                let list = Some(target.passed_over().join(", ")).filter(|list| !list.is_empty())?;
                Some(format!("`{name}` passes over what is meant for another driver: {list}"))
            });
        beaten.chain(passed_over).collect()
    }

    /// Adds the connection of any source but a file.
    pub(super) fn read_sole_connection(
        &mut self,
        overrides: &Overrides,
    ) -> Result<(), ConfigError> {
        let exported = |parameters| Gathered { parameters, ..Gathered::default() };
        let gathered = match &self.source {
            Source::None | Source::File { .. } => return Ok(()),
            Source::Argument => Parameters::parse(overrides.url.as_deref().unwrap_or_default())
                .map(exported)
                .map_err(|error| error.to_string()),
            Source::Variables(family) => gather(family, &self.environment),
            Source::Libpq => Ok(exported(Parameters::default())),
        };
        let variables = |name: &str| {
            self.environment.in_process(name).filter(|_| !overrides.ignores_libpq_variables)
        };
        let Gathered { parameters, has_address_from_dotenv, warnings } = match gathered {
            Ok(gathered) => gathered,
            Err(cause) => return self.reject_source(&cause),
        };
        let target = if has_address_from_dotenv {
            refuse_programs(overrides, "an address from .env; export it, or pass it as the URL")?;
            Target::without_secrets(parameters, &variables, self.environment.dotenv_folder())
        } else {
            Target::with_programs(parameters, &variables, programs(overrides)?)
        };
        self.warnings.extend(warnings);
        match target {
            Ok(target) => self.connections.push(ConnectionSettings::sole(target, &self.defaults)),
            Err(error) => match error.variable() {
                Some(name) => return Err(ConfigError::new(format!("cannot use {name}: {error}"))),
                None => self.reject_source(&error.to_string())?,
            },
        }
        Ok(())
    }

    fn reject_source(&mut self, cause: &str) -> Result<(), ConfigError> {
        if !matches!(&self.source, Source::Variables(family) if family.is_in_dotenv()) {
            return Err(ConfigError::new(format!("cannot use {}: {cause}", self.source)));
        }
        // The file may be another program's. No later source stands in for it, since that could be
        // a database that the operator did not mean.
        self.warnings.push(format!("{} is ignored: {cause}", self.source));
        self.source = Source::None;
        Ok(())
    }

    /// Holds each connection to the limits in its connection string, which no setting lifts.
    pub(super) fn obey_connection_strings(&mut self) {
        for connection in &mut self.connections {
            let target = &connection.target;
            if let Some(limit) = target.statement_timeout() {
                connection.statement_timeout = connection.statement_timeout.min(limit);
            }
            connection.pooler |= target.is_pooled();
            if target.is_read_only() && connection.permission > Permission::Read {
                connection.permission = Permission::Read;
                self.warnings.push(format!(
                    "`{}` allows no writes, since its connection string says that it is read-only",
                    connection.name
                ));
            }
        }
    }

    /// Gives an embeddings endpoint that `.env` names no key but that of `.env`. The two
    /// flags say that the config file took its `url` or its `api_key` from there.
    pub(super) fn keep_key_from_dotenv_url(&mut self, is_url_filed: bool, is_key_filed: bool) {
        const KEY: &str = "EMBEDDING_API_KEY";
        let (options, environment) = (&mut self.embeddings, &self.environment);
        let has_own_key = match &options.api_key {
            Some(_) => !is_key_filed,
            None => environment.in_process(KEY).is_some(),
        };
        if has_own_key
            && (is_url_filed
                || options.url.is_none() && environment.is_from_dotenv("EMBEDDING_URL"))
        {
            let filed = environment.value(Origin::Dotenv, KEY).ok().flatten();
            options.api_key = Some(filed.unwrap_or_default().to_owned());
            self.warnings.push(format!(
                "EMBEDDING_URL in .env gets no {KEY} but the one in .env; export the URL to use yours"
            ));
        }
    }
}

/// Passing `--ssh` over would connect without the tunnel, so these flags apply or stop us.
pub(super) fn refuse_programs(overrides: &Overrides, subject: &str) -> Result<(), ConfigError> {
    let flags = [
        ("--password-command", overrides.password_command.is_some()),
        ("--ssh", overrides.ssh.is_some()),
    ];
    match flags.into_iter().find(|(_, is_given)| *is_given) {
        Some((flag, _)) => Err(ConfigError::new(format!("{flag} does not apply to {subject}"))),
        None => Ok(()),
    }
}

fn programs(overrides: &Overrides) -> Result<Programs, ConfigError> {
    let invalid = |error: ParameterError| ConfigError::new(error.to_string());
    let command = overrides.password_command.clone().map(PasswordCommand::new);
    Ok(Programs {
        password_command: command.transpose().map_err(invalid)?,
        bastion: overrides.ssh.as_deref().map(Bastion::new).transpose().map_err(invalid)?,
    })
}
