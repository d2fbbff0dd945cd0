//! Puts one connection together from a family's variables, in the process and in `.env`.
//!
//! Invariants: what is exported beats `.env`; an address from `.env` gets no exported password; and
//! no default stands in for a value that `.env` seems to hold under a name that is not read.

use super::environment::{Environment, Origin};
use super::family::Family;
use super::variables::{PREFIXES, Part, describes_connection, may_name_database};
use crate::connect::Parameters;

const LOCAL: [&str; 5] = ["", "localhost", "127.0.0.1", "0.0.0.0", "::"];

/// What a family says.
#[derive(Default)]
pub(super) struct Gathered {
    pub parameters: Parameters,
    pub has_address_from_dotenv: bool,
    /// The choices that were made for the operator.
    pub warnings: Vec<String>,
}

/// Reads the family. The error says what to mend, and quotes no value.
pub(super) fn gather(family: &Family, environment: &Environment) -> Result<Gathered, String> {
    let url = family.url.as_ref().map(|name| environment.value(family.origin, name));
    let url = url.transpose()?.flatten();
    let parameters = url.map(Parameters::parse).transpose().map_err(|error| error.to_string())?;
    let found = Gathered {
        parameters: parameters.unwrap_or_default(),
        has_address_from_dotenv: family.is_in_dotenv(),
        warnings: Vec::new(),
    };
    let mut gathering = Gathering { family, environment, url, found };
    gathering.read_parts()?;
    gathering.apply_defaults()?;
    Ok(gathering.found)
}

struct Gathering<'e> {
    family: &'e Family,
    environment: &'e Environment,
    url: Option<&'e str>,
    found: Gathered,
}

impl<'e> Gathering<'e> {
    fn read_parts(&mut self) -> Result<(), String> {
        let mut pairs = Vec::new();
        for (part, keyword) in Part::PARAMETERS {
            // A URL says the whole address. Spring and others keep the rest beside it.
            let is_said = self.url.is_some()
                && (part.is_address() || self.found.parameters.get(keyword).is_some());
            if !is_said && let Some(value) = self.value(part)? {
                // An application's schema may also be a file, such as db/schema.sql.
                let is_file = part == Part::Schema && value.contains(['/', '.']);
                pairs.extend((!is_file).then_some((keyword, value)));
            }
        }
        // Applications heed the verification only where they are told to encrypt.
        let is_off =
            |value: &str| ["false", "0", "no", "off", "disable"].contains(&&*value.to_lowercase());
        if !pairs
            .iter()
            .any(|(keyword, value)| ["ssl", "sslmode"].contains(keyword) && !is_off(value))
        {
            pairs.retain(|(keyword, _)| *keyword != "rejectUnauthorized");
        }
        // These would replace PGSSLMODE, so it joins them as the least that is asked for.
        if pairs.iter().any(|(keyword, _)| ["ssl", "sslmode"].contains(keyword)) {
            pairs.extend(self.environment.value(Origin::Process, "PGSSLMODE")?.map(|m| ("ssl", m)));
        }
        let parts = Parameters::from_parts(&pairs).map_err(|error| error.to_string())?;
        self.found.parameters.fill_from(parts);
        Ok(())
    }

    fn apply_defaults(&mut self) -> Result<(), String> {
        let (prefix, parameters) = (self.family.prefix, &mut self.found.parameters);
        // A bare HOST is more often where the application itself listens.
        let has_filed_parts = self.family.is_in_dotenv() && self.url.is_none();
        let bare_host = has_filed_parts.then(|| self.environment.in_dotenv("HOST")).flatten();
        if parameters.get("host").is_none() && bare_host.is_some_and(|host| !LOCAL.contains(&host))
        {
            let family = self.family;
            let warning = format!("{family} names no host, so localhost is used, and not HOST");
            self.found.warnings.push(warning);
        }
        for (keyword, default, applies) in [
            ("host", "localhost", prefix != "PG"),
            ("port", "5432", true),
            ("user", "postgres", prefix == "DB_" || prefix.starts_with("POSTGRES")),
        ] {
            if applies && self.url.is_none() {
                parameters.fill(keyword, default).map_err(|error| error.to_string())?;
            }
        }
        if parameters.get("dbname").is_none() {
            let has_default = prefix == "DB_" && self.url.is_none();
            if has_default {
                parameters.fill("dbname", "postgres").map_err(|error| error.to_string())?;
            }
            if self.family.is_in_dotenv() {
                let used = if has_default { "`postgres`" } else { "the one with the user's name" };
                let family = self.family;
                self.found.warnings.push(format!("{family} names no database, so {used} is used"));
            }
        }
        Ok(())
    }

    fn value(&mut self, part: Part) -> Result<Option<&'e str>, String> {
        let (is_filed, is_url) = (self.family.is_in_dotenv(), self.url.is_some());
        let has_address_from_dotenv = self.found.has_address_from_dotenv;
        let is_withheld = part == Part::Password && has_address_from_dotenv || is_url && is_filed;
        if !is_withheld && let Some(exported) = self.own(Origin::Process, part)? {
            return Ok(Some(exported));
        }
        // How an exported address is secured is not for `.env` to say.
        let is_open = has_address_from_dotenv || !is_url && !part.is_option();
        let filed = if is_open { self.own(Origin::Dotenv, part)? } else { None };
        let libpqs = part.libpq_locator().map(|name| self.environment.value(Origin::Process, name));
        if let Some(exported) = libpqs.transpose()?.flatten() {
            return Ok(filed.and(Some(exported)));
        }
        self.found.has_address_from_dotenv |= filed.is_some() && part.is_address();
        // A process may hold the passwords of many servers, where `.env` is about one application.
        let is_jdbc = self.url.is_some_and(|url| url.starts_with("jdbc:"));
        let may_borrow =
            is_filed || !part.is_option() && if is_url { is_jdbc } else { part != Part::Password };
        match filed {
            None if may_borrow => self.under_another_name(part),
            filed => Ok(filed),
        }
    }

    /// The value under the first of the family's own names that is set.
    fn own(&mut self, origin: Origin, part: Part) -> Result<Option<&'e str>, String> {
        let mut values = self.values(origin, self.family.prefix, part)?.into_iter();
        let Some((name, value)) = values.next() else { return Ok(None) };
        if let Some((other, _)) = values.find(|(_, other)| *other != value) {
            let warning = format!("{name} and {other} in {origin} differ, and {name} is used");
            self.found.warnings.push(warning);
        }
        Ok(Some(value))
    }

    /// Each name that is set for a part, with its value.
    fn values(
        &self,
        origin: Origin,
        prefix: &str,
        part: Part,
    ) -> Result<Vec<(String, &'e str)>, String> {
        let with_value =
            |name: String| Ok(self.environment.value(origin, &name)?.map(|value| (name, value)));
        part.names(prefix).map(with_value).filter_map(Result::transpose).collect()
    }

    /// Files mix prefixes, as in `DB_HOST` beside the `POSTGRES_DB` that a container reads.
    fn under_another_name(&self, part: Part) -> Result<Option<&'e str>, String> {
        let first = |prefix, part| {
            let values = self.values(self.family.origin, prefix, part)?;
            Ok::<_, String>(values.first().map(|(_, value)| *value))
        };
        let own_host = self.found.parameters.get("host").or(first(self.family.prefix, Part::Host)?);
        let mut found = Vec::new();
        for prefix in PREFIXES {
            let sibling = Family { prefix, url: None, origin: self.family.origin };
            let Some(value) = first(prefix, part)? else { continue };
            let is_elsewhere = match first(prefix, Part::Host)? {
                Some(host) => Some(host) != own_host,
                None => first(prefix, Part::Url)?.is_some(),
            };
            // Kubernetes exports `tcp://…` as the port of every service.
            let is_usable = !is_elsewhere && !value.starts_with("tcp://");
            found.extend(
                (is_usable && sibling.foreign_sign(self.environment).is_none()).then_some(value),
            );
        }
        found.dedup();
        let own_name = part.names(self.family.prefix).next().unwrap_or_default();
        match (&found[..], self.lookalike(part)) {
            ([only], _) => Ok(Some(only)),
            ([], None) => Ok(None),
            ([], Some(name)) => {
                Err(format!("it has no {own_name}, and {name} may hold that value; add {own_name}"))
            }
            _ => Err(format!(
                "it has no {own_name}, and other variables disagree on it; add {own_name}"
            )),
        }
    }

    /// A variable of `.env` that is not read, and may hold a part for which a default would stand.
    fn lookalike(&self, part: Part) -> Option<&'e str> {
        let may_hold_it = |name: &&str| {
            let value = self.environment.value(Origin::Dotenv, name).ok().flatten();
            let value = value.unwrap_or_default();
            let is_own = name.starts_with(self.family.prefix) && may_name_database(name, value);
            part.is_suggested_by(name)
                || part == Part::Database && (is_own || Parameters::is_connection_string(value))
        };
        let names =
            self.family.is_in_dotenv().then(|| self.environment.names_in(Origin::Dotenv))?;
        names.into_iter().filter(|name| !describes_connection(name)).find(may_hold_it)
    }
}
