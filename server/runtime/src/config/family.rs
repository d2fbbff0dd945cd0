//! Puts one connection together from variables of the process and of `.env`.
//!
//! Invariants: what is exported beats `.env`; an address from `.env` gets no exported password; and
//! no default stands in for a value that `.env` seems to hold under a name that is not read.

use std::fmt;

use super::environment::{Environment, Origin};
use super::variables::{PREFIXES, PRIMARY, Part, URL, describes_connection};
use crate::connect::Parameters;

/// Without one of these, variables name no database.
const LOCATORS: [Part; 4] = [Part::Host, Part::Port, Part::User, Part::Database];
const OPTIONS: [Part; 4] = [Part::Schema, Part::SslMode, Part::Ssl, Part::RootCertificate];
const MYSQL_PORT: &str = "3306";

/// Variables that together describe one connection.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Family {
    prefix: &'static str,
    /// The variable that holds its URL, unless it has one for each part.
    url: Option<String>,
    origin: Origin,
}

/// What a family says.
pub(super) struct Described {
    pub parameters: Parameters,
    pub has_address_from_dotenv: bool,
}

impl Family {
    /// The family of the first primary variable that is exported, with that variable.
    pub(super) fn primary(environment: &Environment) -> Option<(Self, &'static str)> {
        let name = PRIMARY.into_iter().find(|name| environment.in_process(name).is_some())?;
        let prefix = PREFIXES.into_iter().find(|prefix| name.starts_with(prefix))?;
        let url = (name == URL).then(|| name.to_owned());
        Some((Self { prefix, url, origin: Origin::Process }, name))
    }

    /// The families that `origin` holds, in the order in which they win. Containers export stray
    /// parts such as `POSTGRES_PORT`, so there a family needs a URL or a host.
    pub(super) fn all(environment: &Environment, origin: Origin) -> Vec<Self> {
        let mut ranked = Vec::new();
        for (index, prefix) in PREFIXES.into_iter().enumerate() {
            let is_set = |name: &String| environment.mentions(origin, name);
            let has = |part: Part| part.names(prefix).any(|name| is_set(&name));
            for url in Part::Url.names(prefix).filter(is_set) {
                ranked.push((
                    if url == URL { 0 } else { 2 },
                    Self { prefix, url: Some(url), origin },
                ));
            }
            let rank = match (has(Part::Host), origin) {
                (true, _) if index < 2 && !has(Part::Url) => 1,
                (true, _) => 3,
                (false, Origin::Dotenv) if LOCATORS.into_iter().any(has) => 4,
                (false, _) => continue,
            };
            ranked.push((rank, Self { prefix, url: None, origin }));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, family)| family).collect()
    }

    /// Whether it stands in `.env`.
    pub fn is_in_dotenv(&self) -> bool {
        self.origin == Origin::Dotenv
    }

    /// Whether `other` supplies the parts that this one lacks.
    pub(super) fn fills_from(&self, other: &Self) -> bool {
        self.prefix == other.prefix && self.url.is_none() && other.url.is_none()
    }

    /// Why the values seem meant for another kind of database, if they do.
    pub(super) fn foreign_sign(&self, environment: &Environment) -> Option<String> {
        let value = |name: &str| environment.value(self.origin, name).ok().flatten();
        if let Some(url) = &self.url {
            let is_foreign = !Parameters::is_connection_string(value(url)?);
            return is_foreign.then(|| "it does not start with postgresql://".to_owned());
        }
        let first = |part: Part| part.names(self.prefix).find_map(|n| Some((value(&n)?, n)));
        let (name, is_foreign) = match (first(Part::Driver), first(Part::Port)) {
            (Some((driver, name)), _) => (
                name,
                !["pg", "postg", "psql", "psycopg"]
                    .iter()
                    .any(|s| driver.to_lowercase().contains(s)),
            ),
            (None, Some((port, name))) => (name, port == MYSQL_PORT),
            (None, None) => return None,
        };
        is_foreign.then(|| format!("{name} names another kind of database"))
    }

    /// Reads the family. The error says what to mend, and quotes no value.
    pub(super) fn describe(&self, environment: &Environment) -> Result<Described, String> {
        match &self.url {
            Some(url) => self.describe_url(url, environment),
            None => self.describe_parts(environment),
        }
    }

    fn describe_url(&self, url: &str, environment: &Environment) -> Result<Described, String> {
        let text = environment.value(self.origin, url)?.unwrap_or_default();
        let mut parameters = Parameters::parse(text).map_err(|error| error.to_string())?;
        // Spring and its kin keep the credentials beside the URL.
        let anywhere = PREFIXES.into_iter().filter(|_| text.starts_with("jdbc:"));
        let prefixes: Vec<_> = std::iter::once(self.prefix).chain(anywhere).collect();
        for (part, keyword) in [(Part::User, "user"), (Part::Password, "password")] {
            for prefix in &prefixes {
                if parameters.get(keyword).is_none()
                    && let Some(value) = first_value(environment, self.origin, prefix, part)?
                {
                    parameters.set(keyword, value).map_err(|error| error.to_string())?;
                }
            }
        }
        Ok(Described { parameters, has_address_from_dotenv: self.is_in_dotenv() })
    }

    fn describe_parts(&self, environment: &Environment) -> Result<Described, String> {
        let mut has_address_from_dotenv = self.is_in_dotenv();
        let mut pairs = Vec::new();
        for part in LOCATORS.into_iter().chain([Part::Password]).chain(OPTIONS) {
            let is_withheld = part == Part::Password && has_address_from_dotenv;
            let exported = first_value(environment, Origin::Process, self.prefix, part)?;
            let exported = exported.filter(|_| !is_withheld);
            // How an exported address is secured is not for `.env` to say.
            let is_open =
                exported.is_none() && (has_address_from_dotenv || !OPTIONS.contains(&part));
            let filed =
                is_open.then(|| first_value(environment, Origin::Dotenv, self.prefix, part));
            let filed = filed.transpose()?.flatten();
            let libpqs = part.libpq_locator().and_then(|name| environment.in_process(name));
            let value = match (exported, filed, libpqs) {
                (Some(value), ..) => Some(value.to_owned()),
                (None, Some(_), Some(exported)) => Some(exported),
                (None, Some(value), None) => {
                    has_address_from_dotenv |= matches!(part, Part::Host | Part::Port);
                    Some(value.to_owned())
                }
                (None, None, _) if OPTIONS.contains(&part) => None,
                (None, None, Some(_)) => None,
                (None, None, _)
                    if part == Part::Password
                        && !self.is_in_dotenv()
                        && (is_withheld || environment.in_process("PGPASSWORD").is_some()) =>
                {
                    None
                }
                (None, None, _) => self.under_another_name(environment, part)?,
            };
            pairs.extend(part.parameter().zip(value));
        }
        let mut parameters = Parameters::from_parts(&pairs).map_err(|error| error.to_string())?;
        let is_docker = self.prefix.starts_with("POSTGRES");
        for (keyword, default, applies) in [
            ("host", "localhost", self.prefix != "PG"),
            ("port", "5432", true),
            ("user", "postgres", self.prefix == "DB_" || is_docker),
            ("dbname", "postgres", self.prefix == "DB_"),
        ] {
            if applies {
                parameters.fill(keyword, default).map_err(|error| error.to_string())?;
            }
        }
        Ok(Described { parameters, has_address_from_dotenv })
    }

    /// Files mix prefixes, as in `DB_HOST` beside the `POSTGRES_DB` that a container reads.
    fn under_another_name(
        &self,
        environment: &Environment,
        part: Part,
    ) -> Result<Option<String>, String> {
        let value = |prefix, part| first_value(environment, self.origin, prefix, part);
        let own_host = value(self.prefix, Part::Host)?;
        let mut found = Vec::new();
        for prefix in PREFIXES {
            let sibling = Self { prefix, ..self.clone() };
            let is_elsewhere =
                value(prefix, Part::Host)?.is_some_and(|host| Some(host) != own_host);
            if !is_elsewhere && sibling.foreign_sign(environment).is_none() {
                // Kubernetes exports `tcp://…` as the port of every service.
                found.extend(value(prefix, part)?.filter(|value| !value.starts_with("tcp://")));
            }
        }
        found.dedup();
        let own_name = part.names(self.prefix).next().unwrap_or_default();
        match (&found[..], self.lookalike(environment, part)) {
            ([only], _) => Ok(Some((*only).to_owned())),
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
    fn lookalike<'e>(&self, environment: &'e Environment, part: Part) -> Option<&'e str> {
        let may_hold_it = |name: &&str| {
            let value = environment.value(Origin::Dotenv, name).ok().flatten().unwrap_or_default();
            let is_word = value.starts_with(char::is_alphabetic) && value.parse::<bool>().is_err();
            let is_own = name.starts_with(self.prefix) && is_word;
            part.is_suggested_by(name)
                || part == Part::Database && (is_own || Parameters::is_connection_string(value))
        };
        let names = self.is_in_dotenv().then(|| environment.names_in(Origin::Dotenv))?;
        names.into_iter().filter(|name| !describes_connection(name)).find(may_hold_it)
    }
}

/// The value under the first of a part's names that is set.
fn first_value<'e>(
    environment: &'e Environment,
    origin: Origin,
    prefix: &str,
    part: Part,
) -> Result<Option<&'e str>, String> {
    part.names(prefix).find_map(|name| environment.value(origin, &name).transpose()).transpose()
}

/// The variables that seem to name a database, under names that are not read.
pub(super) fn unread(environment: &Environment) -> Vec<String> {
    let of = |origin| {
        let seems_so = move |name: &&str| {
            let value = environment.value(origin, name).ok().flatten().unwrap_or_default();
            let is_url = value.contains("://") && Parameters::is_connection_string(value);
            !describes_connection(name) && (is_url || Part::Host.is_suggested_by(name))
        };
        let names = environment.names_in(origin).into_iter().filter(seems_so);
        names.map(move |name| format!("{name} in {origin}"))
    };
    of(Origin::Process).chain(of(Origin::Dotenv)).collect()
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.url {
            Some(name) => write!(f, "{name} in {}", self.origin),
            None => write!(f, "{}* in {}", self.prefix, self.origin),
        }
    }
}
